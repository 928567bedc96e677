#include "match/schedule.h"

/* 2^32 over the golden ratio: each multiple falls into the widest gap that the earlier ones left. */
#define GOLDEN_STEP UINT32_C(2654435769)
#define SLOT_NS (2 * LS_MS)
#define CYCLE_NS (1000 * LS_SECOND) /* holds a whole number of frames at every speed */

void ls_schedule_anchor(ls_schedule *schedule, uint64_t now_ns, uint32_t tick_rate, uint32_t speed) {
    schedule->rate = (uint64_t)tick_rate * speed;
    /* Rooms of one rate share wake-ups, since each costs a write on another thread. */
    uint64_t slots = ls_schedule_period_ns(schedule) / SLOT_NS;
    uint64_t phase_ns = ((uint32_t)(schedule->ordinal * GOLDEN_STEP) * slots >> 32) * SLOT_NS;
    uint64_t since_ns = (now_ns + CYCLE_NS - phase_ns) % CYCLE_NS;
    schedule->anchor_ns = now_ns - since_ns;
    schedule->ticks = since_ns * schedule->rate / CYCLE_NS + 1;
    schedule->ticks += ls_schedule_deadline(schedule) == now_ns;
}

void ls_schedule_restart(ls_schedule *schedule, uint64_t now_ns, uint32_t tick_rate, uint32_t speed) {
    *schedule = (ls_schedule){.rate = (uint64_t)tick_rate * speed, .anchor_ns = now_ns, .ticks = 1};
}

void ls_schedule_advance(ls_schedule *schedule) {
    if (++schedule->ticks > schedule->rate) {
        schedule->ticks -= schedule->rate;
        schedule->anchor_ns += CYCLE_NS;
    }
}

uint64_t ls_schedule_deadline(const ls_schedule *schedule) {
    return schedule->anchor_ns + schedule->ticks * CYCLE_NS / schedule->rate;
}

uint64_t ls_schedule_period_ns(const ls_schedule *schedule) {
    return CYCLE_NS / schedule->rate;
}

uint32_t ls_schedule_frames_in(const ls_schedule *schedule, uint64_t duration_ns) {
    return (uint32_t)(duration_ns / ls_schedule_period_ns(schedule) + 1);
}
