/* Estimates a path's round-trip time (RTT), its loss, and the bytes delivered over it. */
#ifndef LS_TRANSPORT_ESTIMATOR_H
#define LS_TRANSPORT_ESTIMATOR_H

#include "base/recent_min.h"

#define LS_ESTIMATOR_PACKETS 512
#define LS_IP_OVERHEAD 48
#define LS_MIN_RTT_WINDOW_NS (15 * LS_SECOND)

/* Estimates loss from two counters: the highest packet number received, and the count of packets received. */
typedef struct ls_loss {
    uint32_t latest;
    uint32_t received;
    float average; /* reordering can take it a little below 0 */
    float weight;  /* how many packets `average` is based on */
} ls_loss;

/* The outgoing loss over a longer time: sums in which old packets count less and less. */
typedef struct ls_loss_runs {
    float sent;
    float lost;
    float runs; /* of packets that were lost one after another */
} ls_loss_runs;

/* A two-state model of loss, after Gilbert. */
typedef struct ls_loss_model {
    float first; /* the chance that a packet is lost */
    float next;  /* the same, if the packet before it was lost */
} ls_loss_model;

typedef struct ls_estimator {
    uint64_t round_trip_ns; /* smoothed; 0 until measured */
    uint64_t jitter_ns;
    ls_recent_min min_rtt;      /* the round trip with empty queues */
    ls_recent_min min_trip_out; /* the least time to the peer, plus the unknown offset between our clocks */
    uint64_t queue_out_ns; /* how far the latest such time lay above it; LS_NEVER if the peer tells no time */
    ls_loss loss_out;
    ls_loss loss_in;
    ls_loss_runs runs_out;
    float assumed_loss_out;  /* what is left of the loss that a new path is assumed to have */
    uint64_t delivered_size; /* bytes in all packets up to the latest acked, lost or not */
    uint32_t last_sent;
    uint32_t sent_us[LS_ESTIMATOR_PACKETS];     /* send times by packet number; may wrap */
    uint8_t sent_eighths[LS_ESTIMATOR_PACKETS]; /* packet sizes, in units of 8 bytes */
} ls_estimator;

void ls_estimator_init(ls_estimator *estimator);
void ls_estimator_sent(ls_estimator *estimator, uint64_t now_ns, uint32_t packet, size_t size);

/* The size of a recent packet, with IP's and UDP's headers, to the nearest 8 bytes. */
size_t ls_estimator_sent_size(const ls_estimator *estimator, uint64_t packet);

/* What a packet from the peer says about ours. */
typedef struct ls_packet_report {
    uint32_t latest;
    uint32_t received;
    uint32_t delay_us;
    uint64_t peer_us; /* the peer's clock when it sent the report, or 0 */
} ls_packet_report;

/* Returns a new RTT sample, or 0 if the report gives none. */
uint64_t ls_estimator_acknowledged(ls_estimator *estimator, uint64_t now_ns, ls_packet_report report);

/* Call after a change of path: the old min RTT would make a longer path look congested. */
void ls_estimator_forget_min_rtt(ls_estimator *estimator);

uint64_t ls_estimator_min_rtt_ns(const ls_estimator *estimator);

/* The outgoing loss to send repeats for. It includes the assumed loss, so it is not a figure to report. */
ls_loss_model ls_estimator_expected_loss(const ls_estimator *estimator);

/* Returns how much the new packets count in the average, from 0 to 1. */
float ls_loss_update(ls_loss *loss, uint32_t latest, uint32_t received);
float ls_loss_share(const ls_loss *loss);

#endif
