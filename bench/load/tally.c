#include "crowd_state.h"

/* Short, so that the drift between two hosts' clocks does not pass for jitter. */
#define SPAN_FRAMES 128
#define IPV4_OVERHEAD 28
#define IPV6_OVERHEAD 48

static void set_stage(bench_member *member, bench_stage stage) {
    member->port->crowd->joining -= member->stage == BENCH_JOINING;
    member->stage = stage;
}

void bench_member_set_due(bench_member *member, uint64_t due_ns) {
    bench_crowd *crowd = member->port->crowd;
    crowd->due_ns[member - crowd->members] = due_ns;
}

void bench_member_joined(bench_member *member) {
    set_stage(member, BENCH_JOINED);
}

void bench_member_started(bench_member *member, uint32_t tick_rate) {
    bench_crowd *crowd = member->port->crowd;
    set_stage(member, BENCH_PLAYING);
    member->earliest[0] = member->earliest[1] = INT64_MAX;
    if (crowd->tally->tick_rate == 0) {
        crowd->tally->tick_rate = tick_rate;
        crowd->epoch_ns = crowd->now_ns;
    } else if (crowd->tally->tick_rate != tick_rate) {
        bench_member_gone(member, "the rooms differ in their tick rates", "", false);
    }
}

void bench_member_gone(bench_member *member, const char *reason, const char *advice, bool is_for_being_full) {
    bench_crowd *crowd = member->port->crowd;
    bool was_joining = member->stage == BENCH_JOINING;
    if (member->stage == BENCH_GONE) {
        return;
    }
    set_stage(member, BENCH_GONE);
    crowd->gone++;
    if (was_joining && is_for_being_full) {
        crowd->tally->refused++;
    } else if (!crowd->has_failed && !crowd->is_leaving) {
        crowd->has_failed = true;
        bench_fail("a member %s: %s%s", was_joining ? "cannot join" : "cannot go on", reason, advice);
    }
}

void bench_member_got_frame(bench_member *member, uint64_t now_ns, uint32_t number) {
    bench_tally *tally = member->port->crowd->tally;
    int64_t *earliest = member->earliest;
    int64_t offset_ns = (int64_t)now_ns - (int64_t)(number * BENCH_SECOND / tally->tick_rate);
    if (number % SPAN_FRAMES == 0) {
        earliest[1] = earliest[0];
        earliest[0] = offset_ns;
    }
    earliest[0] = offset_ns < earliest[0] ? offset_ns : earliest[0];
    /* A gap counts even if it outlasts the measured time. */
    if (bench_is_measured(member->port->crowd, member->frame_ns) &&
        now_ns > member->frame_ns + member->longest_gap_ns) {
        member->longest_gap_ns = now_ns - member->frame_ns;
    }
    member->frame_ns = now_ns;
    if (bench_is_measured(member->port->crowd, now_ns)) {
        tally->frames++;
        bench_spread_add(&tally->jitter,
                         (uint64_t)(offset_ns - (earliest[1] < earliest[0] ? earliest[1] : earliest[0])));
    }
}

void bench_member_got_echo(bench_member *member, uint64_t now_ns, uint64_t sequence,
                           const uint8_t input[BENCH_INPUT_SIZE]) {
    bench_tally *tally = member->port->crowd->tally;
    uint64_t sent_ns = 0;
    if (!bench_pending_take(&member->pending, sequence, input, &sent_ns)) {
        tally->inputs_misplaced++;
        return;
    }
    if (bench_is_measured(member->port->crowd, sent_ns)) {
        tally->inputs_echoed++;
        bench_spread_add(&tally->delay, now_ns - sent_ns);
    }
}

void bench_port_count_traffic(bench_port *port, bool is_down, uint64_t datagrams, uint64_t bytes) {
    bench_crowd *crowd = port->crowd;
    if (bench_is_measured(crowd, crowd->now_ns)) {
        bench_traffic *traffic = is_down ? &crowd->tally->down : &crowd->tally->up;
        traffic->datagrams += datagrams;
        traffic->bytes +=
            bytes + datagrams * (crowd->server->ai_family == AF_INET6 ? IPV6_OVERHEAD : IPV4_OVERHEAD);
    }
}
