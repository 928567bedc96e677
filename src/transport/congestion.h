/* Delay-based congestion control for redundant copies. When the RTT shows a queue, the measured delivery rate
 * is taken as the path's capacity, `rate`. `allowed_rate` then drops below it, and rises again until the
 * limit is lifted or the queue returns. A queue that other traffic caused therefore limits us only
 * briefly. */
#ifndef LS_TRANSPORT_CONGESTION_H
#define LS_TRANSPORT_CONGESTION_H

#include "base/budget.h"
#include "transport/estimator.h"

typedef struct ls_delivery_sample {
    uint64_t at_ns;
    uint64_t size;
} ls_delivery_sample;

/* All zeros means that no congestion has been seen. */
typedef struct ls_congestion {
    uint64_t recent_rtts_ns[2];
    ls_recent_min min_rtt; /* unlike the estimator's, it outlasts a change of path */
    /* The mean fall from one RTT sample to the next: large under jitter, and near 0 while a queue grows. */
    uint64_t rtt_drop_ns;
    ls_delivery_sample samples[2]; /* the older first */

    uint64_t rate;         /* the path's capacity, in bytes a second; 0 while unknown */
    uint64_t allowed_rate; /* bytes a second */
    ls_budget budget;
    uint64_t recovery_ns; /* from the end of a queue until `allowed_rate` reaches `rate` */
    bool has_queue;
    uint64_t since_ns; /* when the queue began, last shrank by a quarter, or ended */
    uint64_t peak_ns;
    uint64_t observed_ns;
    uint64_t cautious_until_ns; /* after an outage both ends send all that waited, before a queue can show */
    uint64_t spacing_ns;        /* the least time between two rounds; 0 unless the queue is long */
} ls_congestion;

/* Call with each new RTT sample. */
void ls_congestion_observe(ls_congestion *self, ls_estimator *estimator, uint64_t now_ns,
                           uint64_t round_trip_ns);

void ls_congestion_spend(ls_congestion *self, uint64_t now_ns, size_t size);

/* How many steps of redundancy to drop now. The count grows with the bytes sent beyond `allowed_rate`. */
unsigned ls_congestion_steps_down(const ls_congestion *self, uint64_t now_ns);

#endif
