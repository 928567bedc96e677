#include "transport/pacer.h"

#define CAP_BURST (32 * (uint64_t)LOCKSTEP_DATAGRAM_MAX)
#define PACE_BURST (8 * (uint64_t)LOCKSTEP_DATAGRAM_MAX)
#define WINDOW_MIN (6 * (uint64_t)LOCKSTEP_DATAGRAM_MAX)
#define WINDOW_INITIAL (16 * (uint64_t)LOCKSTEP_DATAGRAM_MAX)
#define WINDOW_MAX LS_MIB
#define RTT_MIN_NS (20 * LS_MS) /* a peer that polls once a render acks no faster than this */
#define RTT_UNKNOWN_NS (200 * LS_MS)

#define BACKLOG_QUEUE_NS (25 * LS_MS) /* the queueing delay that a backlog may cause */
#define AT_CAP_NS (100 * LS_MS)       /* a link that is this far into its bandwidth cap sends no repeats */
#define CHEAP_REPEATS_SIZE 48         /* bytes; repeats smaller than the headers are not worth dropping */

/* A traffic policer drops packets without queueing them, so the RTT does not reveal it. Heavy loss therefore
 * starts a trial with few repeats: if the loss falls, our own repeats were causing it. */
#define HEAVY_LOSS 0.4F
#define LASTING_LOSS 0.35F /* over a longer time, or else the heavy loss may be chance */
#define TRIAL_MIN_NS (4 * LS_SECOND)
#define TRIAL_MAX_NS (60 * LS_SECOND)
#define TRIAL_PAUSE_NS (30 * LS_SECOND)

#define EXTRAS_MAX 3
#define COPIES_MAX 20
#define LATE_SHARE 0.002F      /* of segments, that may lose every copy up to that of the next round */
#define REPAIRED_SHARE 0.0001F /* that may lose all copies, and so hold the stream up for a round trip */

static uint64_t cap_cost_ns(const ls_pacer *pacer, uint64_t size) {
    return size * LS_SECOND / pacer->max_bandwidth;
}

void ls_pacer_init(ls_pacer *pacer, uint64_t max_bandwidth) {
    *pacer = (ls_pacer){
        .max_bandwidth = max_bandwidth,
        .window = WINDOW_INITIAL,
        .interval_min_rtt_ns = LS_NEVER,
        .backlog_base_rtt_ns = LS_NEVER,
    };
    pacer->cap_burst_ns = ls_min(cap_cost_ns(pacer, CAP_BURST), LS_SECOND / 4);
}

static uint64_t pacing_rtt_ns(const ls_estimator *estimator) {
    return estimator->round_trip_ns ? ls_max(estimator->round_trip_ns, RTT_MIN_NS) : RTT_UNKNOWN_NS;
}

/* Called once for each interval of one RTT. */
static void resize_window(ls_pacer *pacer, const ls_estimator *estimator) {
    /* With no backlog, or the smallest window, any delay has another cause and becomes the new base RTT. */
    bool is_idle = pacer->interval_paced == 0 && pacer->last_interval_paced == 0;
    uint64_t base_rtt_ns = ls_min(pacer->backlog_base_rtt_ns, pacer->interval_min_rtt_ns);
    pacer->backlog_base_rtt_ns =
        is_idle || pacer->window == WINDOW_MIN ? pacer->interval_min_rtt_ns : base_rtt_ns;
    if (pacer->interval_paced < pacer->window / 4) {
        return;
    }
    bool queueing = pacer->interval_min_rtt_ns - base_rtt_ns > ls_max(BACKLOG_QUEUE_NS, base_rtt_ns / 4);
    if (queueing || ls_loss_share(&estimator->loss_out) > HEAVY_LOSS) {
        pacer->window = ls_max(pacer->window * 3 / 4, WINDOW_MIN);
        pacer->queue_seen = true;
    } else if (pacer->interval_paced >= pacer->window / 2) {
        pacer->window = ls_min(pacer->window + pacer->window / (pacer->queue_seen ? 8 : 1), WINDOW_MAX);
    }
}

static void run_trial(ls_pacer *pacer, const ls_estimator *estimator, uint64_t now_ns) {
    float loss = ls_loss_share(&estimator->loss_out);
    bool is_lasting = estimator->runs_out.lost > LASTING_LOSS * estimator->runs_out.sent;
    if (pacer->trial_until_ns == 0) {
        if (loss > HEAVY_LOSS && is_lasting && now_ns >= pacer->next_trial_ns) {
            pacer->loss_before_trial = loss;
            pacer->trial_length_ns = TRIAL_MIN_NS;
            pacer->trial_until_ns = now_ns + TRIAL_MIN_NS;
        }
    } else if (now_ns >= pacer->trial_until_ns) {
        bool helped = loss < pacer->loss_before_trial * 2 / 3;
        pacer->trial_length_ns *= 2;
        bool goes_on = helped && pacer->trial_length_ns <= TRIAL_MAX_NS;
        pacer->trial_until_ns = goes_on ? now_ns + pacer->trial_length_ns : 0;
        pacer->next_trial_ns = helped ? now_ns : now_ns + TRIAL_PAUSE_NS;
    }
}

/* How many copies in a row make the chance of losing all of them `share` or less. */
static unsigned copies_needed(ls_loss_model loss, float share) {
    unsigned copies = 1;
    float chance = loss.first;
    while (chance > share && copies < COPIES_MAX) {
        chance *= loss.next;
        copies++;
    }
    return copies;
}

static ls_redundancy redundancy_for(ls_loss_model loss) {
    return (ls_redundancy){(uint8_t)ls_max(copies_needed(loss, REPAIRED_SHARE), 2),
                           (uint8_t)ls_min(ls_excess(copies_needed(loss, LATE_SHARE), 2), EXTRAS_MAX)};
}

void ls_pacer_observe(ls_pacer *pacer, ls_estimator *estimator, uint64_t now_ns, uint64_t round_trip_ns) {
    pacer->interval_min_rtt_ns = ls_min(pacer->interval_min_rtt_ns, round_trip_ns);
    if (now_ns - pacer->interval_start_ns >= pacing_rtt_ns(estimator)) {
        resize_window(pacer, estimator);
        pacer->interval_start_ns = now_ns;
        pacer->interval_min_rtt_ns = LS_NEVER;
        pacer->last_interval_paced = pacer->interval_paced;
        pacer->interval_paced = 0;
    }
    ls_congestion_observe(&pacer->congestion, estimator, now_ns, round_trip_ns);
    run_trial(pacer, estimator, now_ns);
}

ls_redundancy ls_pacer_redundancy(const ls_pacer *pacer, const ls_estimator *estimator, uint64_t now_ns,
                                  uint64_t live_size) {
    if (pacer->cap.earned_at_ns > now_ns + AT_CAP_NS) {
        return (ls_redundancy){.copies = 1};
    }
    ls_redundancy wanted =
        redundancy_for(pacer->trial_until_ns ? (ls_loss_model){0} : ls_estimator_expected_loss(estimator));
    unsigned steps_down = ls_congestion_steps_down(&pacer->congestion, now_ns);
    if (steps_down <= wanted.extras) {
        return (ls_redundancy){wanted.copies, (uint8_t)(wanted.extras - steps_down)};
    }
    /* Once the extra copies are gone, the steps go down to three copies at most, then to two and one. */
    uint64_t copies = ls_excess(ls_min(wanted.copies, 4), steps_down - wanted.extras);
    uint64_t cheap_copies = 1 + CHEAP_REPEATS_SIZE / ls_max(live_size, 1);
    return (ls_redundancy){.copies = (uint8_t)ls_clamp(cheap_copies, copies, wanted.copies)};
}

/* Paces at 1.25 windows an RTT, so that the window, and not the pacing, limits the throughput. */
static uint64_t pace_cost_ns(const ls_pacer *pacer, const ls_estimator *estimator, uint64_t size) {
    return size * pacing_rtt_ns(estimator) / (pacer->window + pacer->window / 4);
}

uint64_t ls_pacer_cap_open_at(const ls_pacer *pacer) {
    return ls_budget_open_at(&pacer->cap, pacer->cap_burst_ns);
}

uint64_t ls_pacer_pace_open_at(const ls_pacer *pacer, const ls_estimator *estimator) {
    /* A backlog may use only half of the bandwidth cap's burst. The other half is kept for live bytes. */
    return ls_max(ls_budget_open_at(&pacer->pace, pace_cost_ns(pacer, estimator, PACE_BURST)),
                  (ls_pacer_cap_open_at(pacer) + pacer->cap.earned_at_ns) / 2);
}

void ls_pacer_spend(ls_pacer *pacer, const ls_estimator *estimator, uint64_t now_ns, size_t size,
                    size_t paced_size) {
    ls_budget_spend(&pacer->cap, now_ns, cap_cost_ns(pacer, size + LS_IP_OVERHEAD));
    ls_congestion_spend(&pacer->congestion, now_ns, size + LS_IP_OVERHEAD);
    if (paced_size > 0) {
        ls_budget_spend(&pacer->pace, now_ns, pace_cost_ns(pacer, estimator, paced_size));
        pacer->interval_paced += paced_size;
    }
}
