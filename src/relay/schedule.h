/* When a match seals its frames: absolute deadlines counted from an anchor, so that error never adds up. */
#ifndef LS_RELAY_SCHEDULE_H
#define LS_RELAY_SCHEDULE_H

#include "base/numbers.h"

typedef struct ls_schedule {
    uint32_t tick_rate;
    uint64_t phase_ns;
    uint64_t anchor_ns;
    uint64_t ticks; /* from the anchor to the next deadline */
} ls_schedule;

/* `ordinal` counts the matches started so far, and spreads their ticks over the period. */
ls_schedule ls_schedule_make(uint32_t tick_rate, uint32_t ordinal);

/* Puts the next deadline within one period after now, at the match's own phase. */
void ls_schedule_anchor(ls_schedule *schedule, uint64_t now_ns);

/* The deadline of the open frame, and the moment at which it opened. */
uint64_t ls_schedule_deadline(const ls_schedule *schedule);
uint64_t ls_schedule_opened(const ls_schedule *schedule);

uint64_t ls_schedule_period_ns(const ls_schedule *schedule);

#endif
