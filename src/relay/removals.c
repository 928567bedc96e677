#include "relay/removals.h"

#include "relay/core.h"

typedef struct removal {
    ls_job job;
    uint64_t added_ns;
} removal;

static uint64_t next_due(const ls_relay *relay) {
    const ls_buffer *waiting = &relay->removals.waiting;
    return ls_relay_time_out(relay, waiting->size > 0 ? LS_ITEMS(waiting, removal)->added_ns : LS_NEVER,
                             LS_SETTLED_HOLD_NS);
}

static void on_timer(ls_timer *timer) {
    ls_relay *relay = LS_OWNER(timer, ls_relay, removals.timer);
    ls_buffer *waiting = &relay->removals.waiting;
    while (next_due(relay) <= relay->now.ns) {
        ls_relay_store(relay, &LS_ITEMS(waiting, removal)->job);
        ls_buffer_consume(waiting, sizeof(removal));
    }
    ls_timers_move(&relay->timers, timer, next_due(relay));
}

bool ls_removals_open(ls_relay *relay) {
    return ls_timers_add(&relay->timers, &relay->removals.timer, on_timer);
}

void ls_removals_close(ls_relay *relay) {
    ls_timers_remove(&relay->timers, &relay->removals.timer);
    ls_buffer_free(&relay->removals.waiting);
}

void ls_removals_add(ls_relay *relay, const ls_job *job) {
    ls_buffer_append(&relay->removals.waiting, &(removal){*job, relay->now.ns}, sizeof(removal));
    ls_timers_move(&relay->timers, &relay->removals.timer, next_due(relay));
}
