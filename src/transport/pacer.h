/* Decides how much is sent on a path: how often live bytes are repeated, how fast a backlog flows, and the
 * bandwidth cap over both. The pacer backs off on delay rather than on loss, since mobile links lose packets
 * without being full. */
#ifndef LS_TRANSPORT_PACER_H
#define LS_TRANSPORT_PACER_H

#include "transport/congestion.h"

typedef struct ls_redundancy {
    uint8_t copies; /* how often a segment is sent, unless it is acked first */
    uint8_t extras; /* datagrams between two rounds that only carry such copies */
} ls_redundancy;

typedef struct ls_pacer {
    uint64_t max_bandwidth; /* bytes a second */
    ls_budget cap;
    uint64_t cap_burst_ns;

    ls_budget pace;
    uint64_t window; /* bytes of backlog allowed in flight */
    uint64_t interval_start_ns;
    uint64_t interval_min_rtt_ns;
    uint64_t interval_paced; /* bytes of backlog sent in this interval of one RTT */
    uint64_t last_interval_paced;
    bool queue_seen;              /* ends slow start, in which the window doubles */
    uint64_t backlog_base_rtt_ns; /* the RTT without the queue that the backlog causes */

    ls_congestion congestion;

    uint64_t trial_until_ns; /* the end of the trial with few repeats; 0 outside a trial */
    uint64_t trial_length_ns;
    uint64_t next_trial_ns;
    float loss_before_trial;
} ls_pacer;

void ls_pacer_init(ls_pacer *pacer, uint64_t max_bandwidth);

/* Call with each new RTT sample. */
void ls_pacer_observe(ls_pacer *pacer, ls_estimator *estimator, uint64_t now_ns, uint64_t round_trip_ns);

/* The redundancy for a round that has `live_size` new bytes. */
ls_redundancy ls_pacer_redundancy(const ls_pacer *pacer, const ls_estimator *estimator, uint64_t now_ns,
                                  uint64_t live_size);

/* When the bandwidth cap lets any datagram leave, and when the pacing lets a datagram of backlog leave. */
uint64_t ls_pacer_cap_open_at(const ls_pacer *pacer);
uint64_t ls_pacer_pace_open_at(const ls_pacer *pacer, const ls_estimator *estimator);

/* Charges a sent datagram of `size` bytes, of which `paced_size` were backlog or retransmissions. */
void ls_pacer_spend(ls_pacer *pacer, const ls_estimator *estimator, uint64_t now_ns, size_t size,
                    size_t paced_size);

#endif
