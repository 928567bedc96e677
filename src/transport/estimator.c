#include "transport/estimator.h"

#define ROUND_TRIP_MAX_NS (30 * LS_SECOND)
#define SURGE_NS (150 * LS_MS)

#define LOSS_WINDOW 128.0F /* packets */
#define LOSS_PRIOR_WEIGHT 16.0F
#define LOSS_PRIOR_OUT 0.02F  /* assume some loss, so that a new path starts with repeats */
#define LOSS_NEGLIGIBLE 1e-6F /* a float that decays for ever becomes subnormal, and slow */
#define OUTAGE_PACKETS 24.0F  /* a longer gap is an outage, which says little about the loss after it */
#define OUTAGE_WEIGHT 2.0F
#define RUNS_WINDOW 1024.0F  /* packets: runs are rare, so it takes many to see them */
#define RUNS_PRIOR_LOST 4.0F /* so that the first few losses do not pass for runs */

void ls_estimator_init(ls_estimator *estimator) {
    *estimator = (ls_estimator){
        .loss_out = {.weight = LOSS_PRIOR_WEIGHT},
        .loss_in = {.weight = LOSS_PRIOR_WEIGHT},
        .runs_out = {.sent = LOSS_PRIOR_WEIGHT},
        .queue_out_ns = LS_NEVER,
        .assumed_loss_out = LOSS_PRIOR_OUT,
    };
}

void ls_estimator_sent(ls_estimator *estimator, uint64_t now_ns, uint32_t packet, size_t size) {
    estimator->last_sent = packet;
    estimator->sent_eighths[packet % LS_ESTIMATOR_PACKETS] = (uint8_t)((size + LS_IP_OVERHEAD + 4) / 8);
    estimator->sent_us[packet % LS_ESTIMATOR_PACKETS] = (uint32_t)(now_ns / LS_US);
}

size_t ls_estimator_sent_size(const ls_estimator *estimator, uint64_t packet) {
    return (size_t)8 * estimator->sent_eighths[packet % LS_ESTIMATOR_PACKETS];
}

static void add_round_trip(ls_estimator *estimator, uint64_t now_ns, uint64_t sample_ns) {
    uint64_t smoothed = estimator->round_trip_ns;
    uint64_t deviation = ls_max(sample_ns, smoothed) - ls_min(sample_ns, smoothed);
    estimator->jitter_ns = smoothed ? (3 * estimator->jitter_ns + deviation) / 4 : sample_ns / 4;
    estimator->round_trip_ns = smoothed ? (7 * smoothed + sample_ns) / 8 : sample_ns;
    ls_recent_min_add(&estimator->min_rtt, now_ns, LS_MIN_RTT_WINDOW_NS, (int64_t)sample_ns);
}

static float larger(float a, float b) {
    return a > b ? a : b;
}

/* A report says how many packets were lost since the last report, but not which. They made one run, and more
 * if further runs began between the packets that arrived. A straggler takes back a loss but not its run, so
 * reordering does not pass for long runs. */
static void count_runs(ls_loss_runs *sums, const ls_loss *before, const ls_loss *after) {
    float sent = (float)(after->latest - before->latest);
    float lost = sent - (float)(after->received - before->received);
    if (sent == 0 || lost > OUTAGE_PACKETS) {
        return;
    }
    float kept = RUNS_WINDOW / (RUNS_WINDOW + sent);
    sums->sent = kept * sums->sent + sent;
    sums->lost = larger(kept * sums->lost + lost, 0); /* an outage that was skipped may have stragglers */
    float further = (sent - lost - 1) / 2 * sums->runs / larger(sums->sent - sums->lost, 1);
    sums->runs = kept * sums->runs + (lost > 0 ? 1 + further : 0);
    if (sums->runs < LOSS_NEGLIGIBLE) {
        sums->lost = sums->runs = 0;
    }
}

uint64_t ls_estimator_acknowledged(ls_estimator *estimator, uint64_t now_ns, ls_packet_report report) {
    uint32_t latest = report.latest;
    uint32_t delay_us = report.delay_us;
    if (latest <= estimator->loss_out.latest || latest > estimator->last_sent) {
        return 0;
    }
    for (uint64_t packet = ls_max(estimator->loss_out.latest, ls_excess(latest, LS_ESTIMATOR_PACKETS));
         packet++ < latest;) {
        estimator->delivered_size += ls_estimator_sent_size(estimator, packet);
    }
    ls_loss before = estimator->loss_out;
    float assumed =
        estimator->assumed_loss_out * (1 - ls_loss_update(&estimator->loss_out, latest, report.received));
    estimator->assumed_loss_out = assumed > LOSS_NEGLIGIBLE ? assumed : 0;
    count_runs(&estimator->runs_out, &before, &estimator->loss_out);
    /* If the acked packet's send time has been overwritten, the oldest time in the ring gives a lower
     * bound. */
    uint64_t timed = ls_max(latest, ls_excess(estimator->last_sent, LS_ESTIMATOR_PACKETS - 1));
    uint32_t elapsed_us = (uint32_t)(now_ns / LS_US) - estimator->sent_us[timed % LS_ESTIMATOR_PACKETS];
    if (delay_us > elapsed_us || delay_us * LS_US > LS_SECOND) {
        return 0; /* The two clocks drift too far over a long ack delay, as across a suspend. */
    }
    if (report.peer_us > 0) {
        uint64_t sent_ns = now_ns - elapsed_us * LS_US;
        int64_t trip_ns = (int64_t)((report.peer_us - delay_us) * LS_US - sent_ns);
        ls_recent_min_add(&estimator->min_trip_out, now_ns, LS_MIN_RTT_WINDOW_NS, trip_ns);
        estimator->queue_out_ns = (uint64_t)trip_ns - (uint64_t)ls_recent_min_get(&estimator->min_trip_out);
    }
    /* Cap the sample: a packet that lay unread while either side was suspended would swamp the average. */
    uint64_t most_ns = estimator->round_trip_ns ? 2 * estimator->round_trip_ns + SURGE_NS : ROUND_TRIP_MAX_NS;
    uint64_t sample_ns = ls_clamp((elapsed_us - delay_us) * LS_US, LS_US, ls_min(most_ns, ROUND_TRIP_MAX_NS));
    add_round_trip(estimator, now_ns, sample_ns);
    return sample_ns;
}

void ls_estimator_forget_min_rtt(ls_estimator *estimator) {
    estimator->min_rtt = (ls_recent_min){0};
}

uint64_t ls_estimator_min_rtt_ns(const ls_estimator *estimator) {
    return (uint64_t)ls_recent_min_get(&estimator->min_rtt);
}

ls_loss_model ls_estimator_expected_loss(const ls_estimator *estimator) {
    const ls_loss_runs *sums = &estimator->runs_out;
    float first = larger(estimator->loss_out.average, sums->lost / sums->sent) + estimator->assumed_loss_out;
    return (ls_loss_model){first, larger(first, (sums->lost - sums->runs) / (sums->lost + RUNS_PRIOR_LOST))};
}

float ls_loss_update(ls_loss *loss, uint32_t latest, uint32_t received) {
    if (latest <= loss->latest || received < loss->received || received > latest) {
        return 0;
    }
    float sent = (float)(latest - loss->latest);
    float lost = sent - (float)(received - loss->received);
    float share = lost / sent;
    float weight = lost > OUTAGE_PACKETS ? OUTAGE_WEIGHT : sent;
    weight = weight < LOSS_WINDOW ? weight : LOSS_WINDOW;
    loss->weight = loss->weight + weight < LOSS_WINDOW ? loss->weight + weight : LOSS_WINDOW;
    loss->average += (share - loss->average) * weight / loss->weight;
    loss->latest = latest;
    loss->received = received;
    return weight / loss->weight;
}

float ls_loss_share(const ls_loss *loss) {
    return loss->average > 0 ? loss->average : 0;
}
