#include <errno.h>
#include <inttypes.h>
#include <lockstep/socket.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "address.h"
#include "crowd_state.h"

#define EVENTS_MAX 128
#define INPUTS_AT_ONCE 32 /* a crowd that is behind must read first, or it falls further behind */
#define JOINING_MAX 32
#define JOINS_A_SECOND 800 /* within what a relay gives one address by default */
#define REVIEW_NS (100 * BENCH_MS)
#define SETTLE_NS (3 * BENCH_SECOND) /* a new link repeats more until it has shown itself clean */
#define PATIENCE_NS (30 * BENCH_SECOND)
#define LEAVE_PATIENCE_NS (3 * BENCH_SECOND)

static uint32_t members_a_room(const bench_plan *plan) {
    return plan->room_size + plan->spectators;
}

/* ---- One turn of the loop ---- */

static void run_member(bench_crowd *crowd, uint32_t index, bool is_readable) {
    crowd->now_ns = lockstep_now_ns();
    crowd->due_ns[index] = crowd->protocol->run(&crowd->members[index], crowd->now_ns, is_readable);
}

/* The turns are spread evenly over each tick. */
static uint64_t turn_due_ns(const bench_crowd *crowd) {
    uint64_t a_second = (uint64_t)crowd->tally->tick_rate * crowd->plan->players;
    if (a_second == 0 || crowd->is_leaving) {
        return BENCH_NEVER;
    }
    return crowd->epoch_ns + crowd->turn / a_second * BENCH_SECOND +
           crowd->turn % a_second * BENCH_SECOND / a_second;
}

static void send_inputs(bench_crowd *crowd) {
    uint64_t due_ns = 0;
    for (int sent = 0; sent < INPUTS_AT_ONCE && (due_ns = turn_due_ns(crowd)) <= crowd->now_ns; sent++) {
        uint32_t index = crowd->turn_order[crowd->turn++ % crowd->plan->players];
        if (crowd->members[index].stage != BENCH_PLAYING) {
            continue;
        }
        uint8_t input[BENCH_INPUT_SIZE];
        crowd->now_ns = lockstep_now_ns();
        memcpy(input, &crowd->now_ns, sizeof input);
        if (bench_is_measured(crowd, crowd->now_ns)) {
            crowd->tally->inputs_sent++;
            bench_spread_add(&crowd->tally->lateness, crowd->now_ns - due_ns);
        }
        crowd->due_ns[index] = crowd->protocol->send(&crowd->members[index], crowd->now_ns, input);
    }
}

static bool step(bench_crowd *crowd) {
    struct epoll_event events[EVENTS_MAX];
    int count = epoll_wait(crowd->poller, events, EVENTS_MAX, turn_due_ns(crowd) <= crowd->now_ns ? 0 : 1);
    for (int i = 0; i < count; i++) {
        run_member(crowd, events[i].data.u32, true);
    }
    crowd->now_ns = lockstep_now_ns();
    send_inputs(crowd);
    if (crowd->now_ns - crowd->scanned_ns >= BENCH_MS) {
        crowd->scanned_ns = crowd->now_ns;
        for (uint32_t i = 0; i < crowd->opened; i++) {
            if (crowd->due_ns[i] <= crowd->scanned_ns) {
                run_member(crowd, i, false);
            }
        }
    }
    return !crowd->has_failed && (!bench_interrupted || bench_fail("interrupted"));
}

static bool step_until(bench_crowd *crowd, uint64_t when_ns) {
    while (crowd->now_ns < when_ns) {
        if (!step(crowd)) {
            return false;
        }
    }
    return true;
}

/* ---- Joining ---- */

bool bench_member_connect(bench_member *member, const struct addrinfo *server) {
    member->descriptor = socket(server->ai_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (member->descriptor >= 0 && connect(member->descriptor, server->ai_addr, server->ai_addrlen) == 0) {
        return true;
    }
    return bench_fail("cannot open a socket: %s%s", strerror(errno),
                      errno == EMFILE ? "; each member needs one, so raise ulimit -n" : "");
}

static bool open_member(bench_crowd *crowd) {
    uint32_t index = crowd->opened++;
    bench_member *member = &crowd->members[index];
    *member = (bench_member){.crowd = crowd,
                             .plan = crowd->plan,
                             .room = index / members_a_room(crowd->plan),
                             .place = index % members_a_room(crowd->plan),
                             .descriptor = -1};
    crowd->joining++;
    struct epoll_event event = {.events = EPOLLIN, .data.u32 = index};
    return crowd->protocol->open(member, crowd->server) &&
           (epoll_ctl(crowd->poller, EPOLL_CTL_ADD, member->descriptor, &event) == 0 ||
            bench_fail("cannot watch a socket: %s", strerror(errno)));
}

/* Counts those who play. Returns how many may yet: a room that lost a player to a refusal never starts. */
static uint32_t take_census(bench_crowd *crowd) {
    bench_tally *tally = crowd->tally;
    uint32_t waiting = crowd->count - crowd->opened;
    uint32_t size = members_a_room(crowd->plan);
    tally->players = tally->spectators = 0;
    for (uint32_t first = 0; first < crowd->opened; first += size) {
        uint32_t joined = 0;
        bool can_start = true;
        for (uint32_t i = first; i < first + size && i < crowd->opened; i++) {
            bench_stage stage = crowd->members[i].stage;
            bool is_player = i - first < crowd->plan->room_size;
            *(is_player ? &tally->players : &tally->spectators) += stage == BENCH_PLAYING;
            waiting += stage == BENCH_JOINING;
            joined += stage == BENCH_JOINED;
            can_start = can_start && !(is_player && stage == BENCH_GONE);
        }
        waiting += can_start ? joined : 0;
    }
    return waiting;
}

static bool join_all(bench_crowd *crowd) {
    uint64_t start_ns = crowd->now_ns;
    uint64_t progress_ns = start_ns;
    uint64_t shown_ns = start_ns;
    for (uint32_t waiting = crowd->count; waiting > 0;) {
        for (uint64_t review_ns = crowd->now_ns + REVIEW_NS; crowd->now_ns < review_ns;) {
            bool may_open = crowd->opened < crowd->count && crowd->joining < JOINING_MAX &&
                            crowd->opened * BENCH_SECOND <= (crowd->now_ns - start_ns) * JOINS_A_SECOND;
            if (!(may_open ? open_member(crowd) : step(crowd))) {
                return false;
            }
        }
        uint32_t before = waiting;
        waiting = take_census(crowd);
        progress_ns = waiting < before ? crowd->now_ns : progress_ns;
        if (crowd->now_ns - progress_ns > PATIENCE_NS) {
            return bench_fail("%u members are still waiting for their matches to start", waiting);
        }
        if (crowd->now_ns - shown_ns >= BENCH_SECOND) {
            shown_ns = crowd->now_ns;
            fprintf(stderr, "joining: %u of %u\n", crowd->count - waiting, crowd->count);
        }
    }
    return crowd->tally->players > 0 || bench_fail("the server is full, and started no match");
}

/* ---- Measuring ---- */

static uint64_t cpu_ns(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * BENCH_SECOND + (uint64_t)used.tv_nsec;
}

static bool measure(bench_crowd *crowd) {
    bench_tally *tally = crowd->tally;
    uint32_t seconds = crowd->plan->seconds;
    uint64_t start_cpu_ns = cpu_ns();
    crowd->from_ns = crowd->now_ns + 1;
    crowd->until_ns = crowd->from_ns + seconds * BENCH_SECOND;
    for (uint32_t second = 0; second <= seconds; second++) {
        if (!step_until(crowd, crowd->from_ns + second * BENCH_SECOND)) {
            return false;
        }
        fprintf(stderr, "measuring: %u of %u s, %" PRIu64 " inputs sent, %" PRIu64 " echoed\n", second,
                seconds, tally->inputs_sent, tally->inputs_echoed);
    }
    tally->cpu_share = (double)(cpu_ns() - start_cpu_ns) / (double)(crowd->now_ns - crowd->from_ns);
    /* The load goes on until the last measured input is back, or plainly never will be. */
    for (uint64_t heard_ns = crowd->now_ns;
         tally->inputs_echoed < tally->inputs_sent && crowd->now_ns - heard_ns < PATIENCE_NS / 6;) {
        uint64_t echoed = tally->inputs_echoed;
        if (!step(crowd)) {
            return false;
        }
        heard_ns = tally->inputs_echoed > echoed ? crowd->now_ns : heard_ns;
    }
    return true;
}

/* ---- The whole run ---- */

/* A few at a time, as they joined. Otherwise the server would hold their seats for minutes. */
static void leave_all(bench_crowd *crowd) {
    crowd->is_leaving = true;
    crowd->has_failed = false;
    bench_interrupted = 0;
    uint64_t progress_ns = crowd->now_ns;
    for (uint32_t told = 0; crowd->protocol->leave && crowd->gone < crowd->opened;) {
        uint32_t gone = crowd->gone;
        for (; told < crowd->opened && told < gone + 8 * JOINING_MAX; told++) {
            crowd->protocol->leave(&crowd->members[told]);
            crowd->due_ns[told] = 0;
        }
        if (!step(crowd) || crowd->now_ns - progress_ns > LEAVE_PATIENCE_NS) {
            return;
        }
        progress_ns = crowd->gone > gone ? crowd->now_ns : progress_ns;
    }
}

/* The same in every run, and unrelated to the rooms. */
static void deal_turns(bench_crowd *crowd) {
    const bench_plan *plan = crowd->plan;
    unsigned short seed[3] = {1, 2, 3};
    for (uint32_t i = 0; i < plan->players; i++) {
        uint32_t other = (uint32_t)nrand48(seed) % (i + 1);
        crowd->turn_order[i] = crowd->turn_order[other];
        crowd->turn_order[other] = i / plan->room_size * members_a_room(plan) + i % plan->room_size;
    }
}

static bool prepare(bench_crowd *crowd) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    crowd->members = calloc(crowd->count, sizeof *crowd->members);
    crowd->due_ns = calloc(crowd->count, sizeof *crowd->due_ns);
    crowd->turn_order = calloc(crowd->plan->players, sizeof *crowd->turn_order);
    if (!crowd->members || !crowd->due_ns || !crowd->turn_order || crowd->poller < 0) {
        bench_fail("cannot start: %s", strerror(errno));
        return false;
    }
    deal_turns(crowd);
    crowd->server = bench_look_up(crowd->plan->address);
    crowd->now_ns = lockstep_now_ns();
    return crowd->server != NULL;
}

bool bench_crowd_run(const bench_plan *plan, const bench_protocol *protocol, bench_tally *tally) {
    bench_crowd crowd = {.plan = plan,
                         .protocol = protocol,
                         .tally = tally,
                         .poller = epoll_create1(EPOLL_CLOEXEC),
                         .count = plan->players / plan->room_size * members_a_room(plan)};
    bool has_result = false;
    if (prepare(&crowd)) {
        has_result = join_all(&crowd) && step_until(&crowd, crowd.now_ns + SETTLE_NS) && measure(&crowd);
        leave_all(&crowd);
        for (uint32_t i = 0; i < crowd.opened; i++) {
            protocol->close(&crowd.members[i]);
        }
        freeaddrinfo(crowd.server);
    }
    close(crowd.poller);
    free(crowd.members);
    free(crowd.due_ns);
    free(crowd.turn_order);
    return has_result;
}
