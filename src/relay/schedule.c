#include "relay/schedule.h"

/* 2^32 over the golden ratio: each multiple falls into the widest gap that the earlier ones left. */
#define GOLDEN_STEP UINT32_C(2654435769)

ls_schedule ls_schedule_make(uint32_t tick_rate, uint32_t ordinal) {
    ls_schedule schedule = {.tick_rate = tick_rate};
    /* Whole milliseconds, so that rooms of one rate share wake-ups. */
    uint64_t slots = ls_schedule_period_ns(&schedule) / LS_MS;
    schedule.phase_ns = ((uint32_t)(ordinal * GOLDEN_STEP) * slots >> 32) * LS_MS;
    return schedule;
}

static uint64_t time_of(const ls_schedule *schedule, uint64_t ticks) {
    return schedule->anchor_ns + ticks * LS_SECOND / schedule->tick_rate;
}

void ls_schedule_anchor(ls_schedule *schedule, uint64_t now_ns) {
    uint64_t since_ns = (now_ns + LS_SECOND - schedule->phase_ns) % LS_SECOND;
    schedule->anchor_ns = now_ns - since_ns;
    schedule->ticks = since_ns * schedule->tick_rate / LS_SECOND + 1;
    schedule->ticks += ls_schedule_deadline(schedule) == now_ns;
}

uint64_t ls_schedule_deadline(const ls_schedule *schedule) {
    return time_of(schedule, schedule->ticks);
}

uint64_t ls_schedule_opened(const ls_schedule *schedule) {
    return time_of(schedule, schedule->ticks - 1);
}

uint64_t ls_schedule_period_ns(const ls_schedule *schedule) {
    return LS_SECOND / schedule->tick_rate;
}
