#include "transport/congestion.h"

#define QUEUE_NS (50 * LS_MS)
#define SAMPLE_SPACING_NS (300 * LS_MS)
#define QUEUE_DRAIN_NS (500 * LS_MS)    /* `allowed_rate` is set to empty a queue in this time */
#define ROUTE_CHANGE_NS (4 * LS_SECOND) /* a delay that lasts this long is a new route, not a queue */
#define RECOVERY_MIN_NS (2 * LS_SECOND)
#define RECOVERY_MAX_NS (128 * LS_SECOND)
#define STEP_DEBT_NS (15 * LS_MS)
#define DEBT_MAX_NS (150 * LS_MS)
#define LONGER_PATH_NS (150 * LS_MS) /* a new path may be this much longer without seeming queued */
#define JITTER_MAX_NS (150 * LS_MS)  /* a queue that drains also makes the RTT fall */
#define LONG_QUEUE_NS (150 * LS_MS)
#define SPACING_MAX_NS (100 * LS_MS)
#define PATH_OUTAGE_NS LS_SECOND
#define SAFE_SHARE 0.8F
#define LIFTED_SHARE 8.0F

/* The delivery rate in bytes a second, over the last one or two sample spacings; 0 during the first. */
static uint64_t measure_rate(ls_congestion *self, const ls_estimator *estimator, uint64_t now_ns) {
    if (now_ns - self->samples[1].at_ns >= SAMPLE_SPACING_NS || self->samples[1].size == 0) {
        self->samples[0] = self->samples[1];
        self->samples[1] = (ls_delivery_sample){now_ns, estimator->delivered_size};
    }
    ls_delivery_sample from = self->samples[0];
    return from.size > 0 ? (estimator->delivered_size - from.size) * LS_SECOND / (now_ns - from.at_ns) : 0;
}

/* The queueing delay: how far the least of the last three RTT samples lies above the min RTT. Only the part
 * on the way out counts, if the peer's clock tells it. */
static uint64_t measure_queue(ls_congestion *self, const ls_estimator *estimator, uint64_t now_ns,
                              uint64_t round_trip_ns) {
    uint64_t *earlier = self->recent_rtts_ns;
    uint64_t least_ns = ls_min(round_trip_ns, ls_min(earlier[0], earlier[1]));
    self->rtt_drop_ns = (15 * self->rtt_drop_ns + ls_excess(earlier[1], round_trip_ns)) / 16;
    earlier[0] = earlier[1];
    earlier[1] = round_trip_ns;
    /* An outage changes the client's port, and the queue after it must not pass for the new path's own delay.
     */
    ls_recent_min_add(&self->min_rtt, now_ns, LS_MIN_RTT_WINDOW_NS, (int64_t)round_trip_ns);
    uint64_t base_ns = ls_min(ls_estimator_min_rtt_ns(estimator),
                              (uint64_t)ls_recent_min_get(&self->min_rtt) + LONGER_PATH_NS);
    return ls_min(ls_excess(least_ns, base_ns), estimator->queue_out_ns);
}

static void set_allowed_rate(ls_congestion *self, float share) {
    self->allowed_rate = (uint64_t)((float)self->rate * share) + 1;
}

/* Call when a queue appears. If the path congests near the same rate as last time, that rate is a real limit,
 * so `recovery_ns` grows and the next probe beyond the limit comes later. */
static void begin_queue(ls_congestion *self, uint64_t now_ns, uint64_t rate) {
    if (self->rate > 0 && self->allowed_rate < self->rate * 7 / 8) {
        self->rate = ls_max(rate, self->rate * 7 / 8); /* we were well below `rate`, so the path has slowed */
    } else {
        bool is_known = rate < self->rate * 3 / 2;
        self->recovery_ns = is_known ? ls_min(8 * self->recovery_ns, RECOVERY_MAX_NS) : RECOVERY_MIN_NS;
        self->rate = rate;
    }
    self->has_queue = true;
    self->since_ns = now_ns;
    self->peak_ns = 0;
}

static void drain(ls_congestion *self, ls_estimator *estimator, uint64_t now_ns, uint64_t queue_ns) {
    if (queue_ns < self->peak_ns * 3 / 4) {
        self->since_ns = now_ns;
        self->peak_ns = queue_ns;
    }
    self->peak_ns = ls_max(self->peak_ns, queue_ns);
    self->spacing_ns = ls_min(ls_excess(queue_ns, LONG_QUEUE_NS), SPACING_MAX_NS);
    set_allowed_rate(self, SAFE_SHARE * (float)QUEUE_DRAIN_NS / (float)(QUEUE_DRAIN_NS + queue_ns));
    if (now_ns - self->since_ns >= ROUTE_CHANGE_NS + queue_ns) {
        self->recovery_ns = RECOVERY_MIN_NS;
        self->min_rtt = (ls_recent_min){0};
        ls_estimator_forget_min_rtt(estimator);
    }
}

/* Raises `allowed_rate` while there is no queue: slowly up to `rate`, and ever faster beyond it. */
static void raise_allowed_rate(ls_congestion *self, uint64_t now_ns) {
    if (self->has_queue) {
        self->has_queue = false;
        self->spacing_ns = 0;
        self->since_ns = now_ns;
    }
    float time = (float)(now_ns - self->since_ns) / (float)self->recovery_ns;
    float share = SAFE_SHARE + (1 - SAFE_SHARE) * time * time;
    if (share >= LIFTED_SHARE) {
        self->rate = 0;
    } else {
        set_allowed_rate(self, share);
    }
}

void ls_congestion_observe(ls_congestion *self, ls_estimator *estimator, uint64_t now_ns,
                           uint64_t round_trip_ns) {
    if (self->observed_ns > 0 && now_ns - self->observed_ns >= PATH_OUTAGE_NS) {
        self->cautious_until_ns = now_ns + PATH_OUTAGE_NS;
    }
    self->observed_ns = now_ns;
    uint64_t rate = measure_rate(self, estimator, now_ns);
    uint64_t queue_ns = measure_queue(self, estimator, now_ns, round_trip_ns);
    uint64_t least_ns = ls_max(QUEUE_NS, (uint64_t)ls_recent_min_get(&self->min_rtt) / 4);
    uint64_t jitter_ns = ls_min((self->has_queue ? 3 : 6) * self->rtt_drop_ns, JITTER_MAX_NS);
    if (rate > 0 && queue_ns > least_ns + jitter_ns) {
        if (!self->has_queue) {
            begin_queue(self, now_ns, rate);
        }
        self->rate = ls_max(self->rate, (7 * self->rate + rate) / 8);
        drain(self, estimator, now_ns, queue_ns);
    } else if (self->rate > 0) {
        raise_allowed_rate(self, now_ns);
    }
}

void ls_congestion_spend(ls_congestion *self, uint64_t now_ns, size_t size) {
    if (self->rate > 0) {
        ls_budget_spend(&self->budget, now_ns, size * LS_SECOND / self->allowed_rate);
        self->budget.earned_at_ns = ls_min(self->budget.earned_at_ns, now_ns + DEBT_MAX_NS);
    }
}

unsigned ls_congestion_steps_down(const ls_congestion *self, uint64_t now_ns) {
    bool sheds_all = self->spacing_ns > 0 || now_ns < self->cautious_until_ns;
    return (unsigned)((sheds_all ? DEBT_MAX_NS : ls_excess(self->budget.earned_at_ns, now_ns)) /
                      STEP_DEBT_NS);
}
