#include <errno.h>
#include <inttypes.h>
#include <lockstep/socket.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <time.h>

#include "address.h"
#include "crowd_state.h"

#define STEP_NS (BENCH_MS / 2)
#define INPUTS_AT_ONCE 128 /* a crowd that is behind must read first, or it falls further behind */
#define SOCKET_BUFFER_SIZE (4 << 20)
#define JOINING_MAX 32
#define JOINS_A_SECOND 800 /* within what a relay gives one address by default */
#define REVIEW_NS (100 * BENCH_MS)
#define SETTLE_NS (3 * BENCH_SECOND) /* a new link sends more repeats until it has measured its loss */
#define TIMEOUT_NS (30 * BENCH_SECOND)
#define LEAVE_TIMEOUT_NS (3 * BENCH_SECOND)

static uint32_t members_a_room(const bench_plan *plan) {
    return plan->room_size + plan->spectators;
}

/* ---- One turn of the loop ---- */

static bench_member *on_roll(const bench_crowd *crowd, uint32_t index) {
    return &crowd->members[crowd->roll[index]];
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

static void send_input(bench_crowd *crowd, bench_member *member, uint64_t due_ns) {
    uint64_t sequence = bench_pending_next_sequence(&member->pending);
    uint8_t input[BENCH_INPUT_SIZE];
    bench_inputs_get(&crowd->plan->inputs, bench_player_number(member), sequence, input);
    crowd->now_ns = lockstep_now_ns();
    if (bench_is_measured(crowd, crowd->now_ns)) {
        crowd->tally->inputs_sent++;
        bench_spread_add(&crowd->tally->lateness, crowd->now_ns - due_ns);
    }
    if (crowd->protocol->send(member, crowd->now_ns, sequence, input) &&
        !bench_pending_add(&member->pending, crowd->now_ns, input)) {
        bench_member_gone(member, "out of memory", "", false);
    }
}

static void send_inputs(bench_crowd *crowd) {
    uint32_t players = crowd->plan->players;
    uint64_t due_ns = 0;
    for (int sent = 0; sent < INPUTS_AT_ONCE && (due_ns = turn_due_ns(crowd)) <= crowd->now_ns; sent++) {
        bench_member *member = &crowd->members[crowd->turn++ % players];
        if (member + 1 < crowd->members + players) {
            /* The next player's memory has left the cache since its last turn. */
            __builtin_prefetch(member[1].self);
            __builtin_prefetch(member[1].pending.queue.data);
        }
        if (member->stage == BENCH_PLAYING) {
            send_input(crowd, member, due_ns);
        }
    }
}

static void read_ports(bench_crowd *crowd) {
    int ready = poll(crowd->watched, crowd->port_count, 0);
    for (uint32_t i = 0; ready > 0 && i < crowd->port_count; i++) {
        if (crowd->watched[i].revents) {
            crowd->now_ns = lockstep_now_ns();
            crowd->protocol->read(&crowd->ports[i], crowd->now_ns);
        }
    }
    crowd->now_ns = lockstep_now_ns();
}

static void run_those_due(bench_crowd *crowd) {
    crowd->scanned_ns = crowd->now_ns;
    for (uint32_t i = 0; i < crowd->count; i++) {
        if (crowd->due_ns[i] <= crowd->scanned_ns) {
            crowd->now_ns = lockstep_now_ns();
            crowd->due_ns[i] = BENCH_NEVER;
            crowd->protocol->run(&crowd->members[i], crowd->now_ns);
        }
    }
}

/* Never blocks on a socket: on loopback, the cost of waking this thread would be charged to the relay. */
static bool step(bench_crowd *crowd) {
    uint64_t next_ns = lockstep_now_ns() + STEP_NS;
    read_ports(crowd);
    send_inputs(crowd);
    if (crowd->now_ns - crowd->scanned_ns >= BENCH_MS) {
        run_those_due(crowd);
    }
    for (bench_port *port = crowd->ports; port < crowd->ports + crowd->port_count; port++) {
        if (port->has_output) {
            port->has_output = false;
            crowd->protocol->flush(port);
        }
    }
    uint64_t left_ns = next_ns - lockstep_now_ns();
    if (left_ns <= STEP_NS && turn_due_ns(crowd) > crowd->now_ns) {
        nanosleep(&(struct timespec){.tv_nsec = (long)left_ns}, NULL);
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

static bool open_member(bench_crowd *crowd) {
    bench_member *member = on_roll(crowd, crowd->opened++);
    crowd->joining++;
    bench_member_set_due(member, 0);
    return crowd->protocol->open(member, crowd->server);
}

/* Counts the members who are playing, and returns how many may still start. A room that lost a player to a
 * refusal never starts. */
static uint32_t count_waiting(bench_crowd *crowd) {
    bench_tally *tally = crowd->tally;
    uint32_t waiting = crowd->count - crowd->opened;
    uint32_t size = members_a_room(crowd->plan);
    tally->players = tally->spectators = 0;
    for (uint32_t first = 0; first < crowd->opened; first += size) {
        uint32_t joined = 0;
        bool can_start = true;
        for (uint32_t i = first; i < first + size && i < crowd->opened; i++) {
            bench_stage stage = on_roll(crowd, i)->stage;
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
        waiting = count_waiting(crowd);
        progress_ns = waiting < before ? crowd->now_ns : progress_ns;
        if (crowd->now_ns - progress_ns > TIMEOUT_NS) {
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
    /* Keep up the load until the last measured input has come back, or clearly never will. */
    for (uint64_t heard_ns = crowd->now_ns;
         tally->inputs_echoed < tally->inputs_sent && crowd->now_ns - heard_ns < TIMEOUT_NS / 6;) {
        uint64_t echoed = tally->inputs_echoed;
        if (!step(crowd)) {
            return false;
        }
        heard_ns = tally->inputs_echoed > echoed ? crowd->now_ns : heard_ns;
    }
    for (const bench_member *member = crowd->members; member < crowd->members + crowd->count; member++) {
        if (member->stage == BENCH_PLAYING) {
            bench_spread_add(&tally->gap, member->longest_gap_ns);
        }
    }
    return true;
}

/* ---- The whole run ---- */

/* Members leave a few at a time, as they joined. Without leaving, their seats would be held for minutes. */
static void leave_all(bench_crowd *crowd) {
    crowd->is_leaving = true;
    crowd->has_failed = false;
    bench_interrupted = 0;
    uint64_t progress_ns = crowd->now_ns;
    for (uint32_t told = 0; crowd->protocol->leave && crowd->gone < crowd->opened;) {
        uint32_t gone = crowd->gone;
        for (; told < crowd->opened && told < gone + 8 * JOINING_MAX; told++) {
            crowd->protocol->leave(on_roll(crowd, told));
            bench_member_set_due(on_roll(crowd, told), 0);
        }
        if (!step(crowd) || crowd->now_ns - progress_ns > LEAVE_TIMEOUT_NS) {
            return;
        }
        progress_ns = crowd->gone > gone ? crowd->now_ns : progress_ns;
    }
}

/* The players' turns are the same in every run, and unrelated to the rooms. */
static void place_members(bench_crowd *crowd) {
    const bench_plan *plan = crowd->plan;
    unsigned short seed[3] = {1, 2, 3};
    uint32_t size = members_a_room(plan);
    for (uint32_t i = 0, players = 0, spectators = 0; i < crowd->count; i++) {
        bool is_player = i % size < plan->room_size;
        uint32_t last = is_player ? players++ : plan->players + spectators++;
        uint32_t index = is_player ? (uint32_t)nrand48(seed) % players : last;
        crowd->members[last] = crowd->members[index];
        crowd->members[index] = (bench_member){.plan = plan, .room = i / size, .place = i % size};
    }
    for (uint32_t i = 0; i < crowd->count; i++) {
        bench_member *member = &crowd->members[i];
        member->port = &crowd->ports[i / BENCH_PORT_MEMBERS];
        member->port->members = member - member->port->count++;
        crowd->roll[member->room * size + member->place] = i;
        crowd->due_ns[i] = BENCH_NEVER;
    }
}

static bool prepare(bench_crowd *crowd) {
    uint32_t port_count = (crowd->count + BENCH_PORT_MEMBERS - 1) / BENCH_PORT_MEMBERS;
    crowd->members = calloc(crowd->count, sizeof *crowd->members);
    crowd->due_ns = calloc(crowd->count, sizeof *crowd->due_ns);
    crowd->roll = calloc(crowd->count, sizeof *crowd->roll);
    crowd->ports = calloc(port_count, sizeof *crowd->ports);
    crowd->watched = calloc(port_count, sizeof *crowd->watched);
    if (!crowd->members || !crowd->due_ns || !crowd->roll || !crowd->ports || !crowd->watched) {
        bench_fail("cannot start: %s", strerror(errno));
        return false;
    }
    place_members(crowd);
    crowd->server = bench_look_up(crowd->plan->address);
    for (; crowd->server && crowd->port_count < port_count; crowd->port_count++) {
        bench_port *port = &crowd->ports[crowd->port_count];
        port->crowd = crowd;
        if (!crowd->protocol->open_port(port, crowd->server)) {
            return false;
        }
        setsockopt(port->descriptor, SOL_SOCKET, SO_RCVBUF, &(int){SOCKET_BUFFER_SIZE}, sizeof(int));
        crowd->watched[crowd->port_count] = (struct pollfd){.fd = port->descriptor, .events = POLLIN};
    }
    crowd->now_ns = lockstep_now_ns();
    return crowd->server != NULL;
}

static void disperse(bench_crowd *crowd) {
    for (uint32_t i = 0; i < crowd->opened; i++) {
        if (crowd->protocol->close) {
            crowd->protocol->close(on_roll(crowd, i));
        }
        bench_pending_free(&on_roll(crowd, i)->pending);
    }
    for (uint32_t i = 0; i < crowd->port_count; i++) {
        crowd->protocol->close_port(&crowd->ports[i]);
    }
    if (crowd->server) {
        freeaddrinfo(crowd->server);
    }
    free(crowd->members);
    free(crowd->due_ns);
    free(crowd->roll);
    free(crowd->ports);
    free(crowd->watched);
}

bool bench_crowd_run(const bench_plan *plan, const bench_protocol *protocol, bench_tally *tally) {
    bench_crowd crowd = {.plan = plan,
                         .protocol = protocol,
                         .tally = tally,
                         .count = plan->players / plan->room_size * members_a_room(plan)};
    bool has_result = false;
    if (prepare(&crowd)) {
        has_result = join_all(&crowd) && step_until(&crowd, crowd.now_ns + SETTLE_NS) && measure(&crowd);
        leave_all(&crowd);
    }
    disperse(&crowd);
    return has_result;
}
