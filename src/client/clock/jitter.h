/* Judges, from the frames that each render finds, how late they are running and what buffer would cover it.
 *
 * Lateness grows with time and falls by a period with each frame, but never below zero. So it is measured
 * against the promptest frame since the count began, and needs neither the server's clock nor the link's
 * delay. On a steady link it saws between zero and one period; what it reaches beyond that is jitter.
 *
 * The count begins anew each second or so, in a "round", which forgets drift and changes of route. The buffer
 * covers the second worst of the recent rounds, so that no single mishap raises it. */
#ifndef LS_CLIENT_CLOCK_JITTER_H
#define LS_CLIENT_CLOCK_JITTER_H

#include <lockstep/api.h>

#include "base/numbers.h"

/* Progress is counted in parts of a frame. A nanosecond is worth `pace` of them, the tick rate times the
 * speed in thousandths, so nothing is rounded whatever the period. */
#define LS_FRAME_PARTS (LS_SECOND * LOCKSTEP_SPEED_NORMAL)

#define LS_JITTER_ROUNDS 16

typedef struct ls_jitter_round {
    uint64_t late_parts;
    uint64_t worst_ns;
    uint64_t age_ns;
    uint32_t arrivals; /* renders that found new frames */
    bool distorted;    /* by a recovery, so it says nothing about the link */
} ls_jitter_round;

typedef struct ls_jitter {
    uint64_t buffer_ns;
    uint64_t
        late_parts; /* counted from the start of the previous round, so it always has a full one behind it */
    uint64_t min_ns;
    uint64_t max_ns;
    uint64_t needed_ns; /* buffer_ns rises to this at once, and sinks to it slowly */
    uint64_t silence_ns;
    ls_jitter_round round;
    uint64_t history_ns[LS_JITTER_ROUNDS];
    size_t oldest;
} ls_jitter;

void ls_jitter_init(ls_jitter *jitter, uint64_t min_ns, uint64_t max_ns);

/* Takes one render's news. Returns whether these frames end an outage or a pause, or are the first. */
bool ls_jitter_observe(ls_jitter *jitter, uint64_t pace, uint64_t elapsed_ns, uint64_t arrived);

/* Forgets the schedule on which frames were coming, and keeps the buffer. */
void ls_jitter_restart(ls_jitter *jitter);

/* Leaves the present round out of the buffer's size. */
void ls_jitter_disregard_round(ls_jitter *jitter);

#endif
