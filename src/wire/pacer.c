#include "wire/pacer.h"

#define DATAGRAM ((uint64_t)LOCKSTEP_DATAGRAM_MAX)
#define IP_OVERHEAD 48
#define CAP_BURST (32 * DATAGRAM)
#define PACE_BURST (8 * DATAGRAM)
#define WINDOW_MIN (6 * DATAGRAM)
#define WINDOW_INITIAL (16 * DATAGRAM)
#define WINDOW_MAX LS_MIB
#define TRIP_MIN_NS (20 * LS_MS) /* a peer that polls once a render answers no faster */
#define TRIP_UNKNOWN_NS (200 * LS_MS)

/* The queue that a backlog may build, and the larger one that stops repeats: jitter must not pass for it. */
#define BACKLOG_QUEUE_NS (25 * LS_MS)
#define REPEAT_QUEUE_NS (100 * LS_MS)
#define QUEUE_PROOF_NS (150 * LS_MS)
/* A delay that outlasts this without repeats is the route's, not a queue. */
#define DRAIN_NS (4 * LS_SECOND)
#define CLIMB_NS (3 * LS_SECOND)
#define RETRY_FAILED_NS (30 * LS_SECOND)

/* A policer drops without queueing, so heavy loss starts a trial with few repeats, to see whose fault it is.
 */
#define HEAVY_LOSS 0.4F
#define TRIAL_NS (4 * LS_SECOND)
#define THRIFTY_MAX_NS (60 * LS_SECOND)
#define TRIAL_PAUSE_NS (30 * LS_SECOND)

/* From the clean step on, each adds the copy that keeps the loss of all copies within a tick and a half under
 * 1%. The steps with no loss of their own are for backing off. */
static const struct {
    float loss_below;
    ls_redundancy redundancy;
} steps[] = {{0, {1, 0}},     {0.01F, {2, 0}}, {0, {3, 0}}, {0.035F, {8, 0}},
             {0.13F, {8, 1}}, {0.23F, {8, 2}}, {2, {8, 3}}};

#define TOP_STEP ((uint8_t)(LS_COUNT(steps) - 1))

void ls_pacer_init(ls_pacer *pacer, uint64_t max_bandwidth) {
    *pacer = (ls_pacer){
        .max_bandwidth = max_bandwidth,
        .window = WINDOW_INITIAL,
        .trip_least_ns = LS_NEVER,
        .backlog_floor_ns = LS_NEVER,
        .ceiling = TOP_STEP,
        .alarm_ns = LS_NEVER,
    };
}

static uint64_t trip_ns(const ls_meter *meter) {
    return meter->round_trip_ns ? ls_max(meter->round_trip_ns, TRIP_MIN_NS) : TRIP_UNKNOWN_NS;
}

/* Once a round trip. */
static void resize_window(ls_pacer *pacer, const ls_meter *meter) {
    /* With no backlog, or the least, whatever delay there is has another cause. */
    bool is_idle = pacer->trip_paced == 0 && pacer->earlier_trip_paced == 0;
    uint64_t floor_ns = ls_min(pacer->backlog_floor_ns, pacer->trip_least_ns);
    pacer->backlog_floor_ns = is_idle || pacer->window == WINDOW_MIN ? pacer->trip_least_ns : floor_ns;
    if (pacer->trip_paced < pacer->window / 4) {
        return;
    }
    bool queueing = pacer->trip_least_ns - floor_ns > ls_max(BACKLOG_QUEUE_NS, floor_ns / 4);
    if (queueing || ls_loss_share(&meter->loss_out) > HEAVY_LOSS) {
        pacer->window = ls_max(pacer->window * 3 / 4, WINDOW_MIN);
        pacer->queue_seen = true;
    } else if (pacer->trip_paced >= pacer->window / 2) {
        pacer->window = ls_min(pacer->window + pacer->window / (pacer->queue_seen ? 8 : 1), WINDOW_MAX);
    }
}

static void run_trial(ls_pacer *pacer, uint64_t now_ns, float loss) {
    if (pacer->thrifty_until_ns == 0) {
        if (loss > HEAVY_LOSS && now_ns >= pacer->next_trial_ns) {
            pacer->loss_before_trial = loss;
            pacer->thrifty_for_ns = TRIAL_NS;
            pacer->thrifty_until_ns = now_ns + TRIAL_NS;
        }
    } else if (now_ns >= pacer->thrifty_until_ns) {
        bool helped = loss < pacer->loss_before_trial * 2 / 3;
        pacer->thrifty_for_ns *= 2;
        bool goes_on = helped && pacer->thrifty_for_ns <= THRIFTY_MAX_NS;
        pacer->thrifty_until_ns = goes_on ? now_ns + pacer->thrifty_for_ns : 0;
        pacer->next_trial_ns = helped ? now_ns : now_ns + TRIAL_PAUSE_NS;
    }
}

static uint8_t step_in_use(const ls_pacer *pacer, const ls_meter *meter) {
    float loss = pacer->thrifty_until_ns ? 0 : ls_loss_share(&meter->loss_out);
    uint8_t step = 0;
    while (step < pacer->ceiling && loss >= steps[step].loss_below) {
        step++;
    }
    return step;
}

static void climb(ls_pacer *pacer, const ls_meter *meter, uint64_t now_ns) {
    if (now_ns < pacer->climb_ns) {
        return;
    }
    pacer->alarm_ns = LS_NEVER;
    if (pacer->ceiling < TOP_STEP) {
        pacer->ceiling++;
        bool nears_failure = pacer->ceiling + 1 == pacer->failed_step;
        pacer->climb_ns = now_ns + (nears_failure ? RETRY_FAILED_NS : CLIMB_NS);
        /* A step beyond what has worked is watched more closely: waiting for proof would cost a second. */
        if (pacer->failed_step > 0 && pacer->ceiling >= pacer->failed_step) {
            pacer->alarm_ns = meter->round_trip_ns + 2 * meter->jitter_ns + BACKLOG_QUEUE_NS;
        }
    }
}

static void stop_repeats(ls_pacer *pacer, const ls_meter *meter, uint64_t now_ns) {
    if (pacer->ceiling == 0) {
        return;
    }
    /* A backlog's queue is not the fault of the repeats. */
    pacer->failed_step = pacer->earlier_trip_paced < WINDOW_MIN ? step_in_use(pacer, meter) : 0;
    pacer->ceiling = 0;
    pacer->climb_ns = now_ns + (pacer->failed_step == 1 ? RETRY_FAILED_NS : LS_SECOND);
    pacer->alarm_ns = LS_NEVER;
}

/* A queue stops all repeats until it has drained. They then return step by step, and pause for long below
 * the step that built it. */
static void watch_queue(ls_pacer *pacer, ls_meter *meter, uint64_t now_ns) {
    uint64_t queue_ns = ls_meter_queue_ns(meter);
    if (meter->round_trip_ns > pacer->alarm_ns) {
        stop_repeats(pacer, meter, now_ns);
    }
    if (queue_ns <= ls_max(REPEAT_QUEUE_NS, ls_meter_floor_ns(meter) / 4)) {
        pacer->queue_since_ns = 0;
        pacer->draining = false;
        climb(pacer, meter, now_ns);
        return;
    }
    if (pacer->queue_since_ns == 0 || (pacer->draining && queue_ns < pacer->queue_peak_ns * 3 / 4)) {
        pacer->queue_since_ns = now_ns;
        pacer->queue_peak_ns = queue_ns;
    }
    pacer->queue_peak_ns = ls_max(pacer->queue_peak_ns, queue_ns);
    if (!pacer->draining && now_ns - pacer->queue_since_ns >= QUEUE_PROOF_NS) {
        pacer->draining = true;
        stop_repeats(pacer, meter, now_ns);
    } else if (now_ns - pacer->queue_since_ns >= DRAIN_NS + queue_ns) {
        pacer->failed_step = 0;
        pacer->climb_ns = now_ns;
        ls_meter_forget_floor(meter);
    }
}

void ls_pacer_observe(ls_pacer *pacer, ls_meter *meter, uint64_t now_ns, uint64_t round_trip_ns) {
    pacer->trip_least_ns = ls_min(pacer->trip_least_ns, round_trip_ns);
    if (now_ns - pacer->trip_start_ns >= trip_ns(meter)) {
        resize_window(pacer, meter);
        pacer->trip_start_ns = now_ns;
        pacer->trip_least_ns = LS_NEVER;
        pacer->earlier_trip_paced = pacer->trip_paced;
        pacer->trip_paced = 0;
    }
    watch_queue(pacer, meter, now_ns);
    run_trial(pacer, now_ns, ls_loss_share(&meter->loss_out));
}

ls_redundancy ls_pacer_redundancy(const ls_pacer *pacer, const ls_meter *meter, uint64_t now_ns) {
    bool is_at_cap = pacer->cap.earned_at_ns > now_ns + LS_SECOND / 10;
    return steps[is_at_cap ? 0 : step_in_use(pacer, meter)].redundancy;
}

static uint64_t cap_cost_ns(const ls_pacer *pacer, uint64_t size) {
    return size * LS_SECOND / pacer->max_bandwidth;
}

/* A little faster than a window each round trip, so that the window is what limits. */
static uint64_t pace_cost_ns(const ls_pacer *pacer, const ls_meter *meter, uint64_t size) {
    return size * trip_ns(meter) / (pacer->window + pacer->window / 4);
}

uint64_t ls_pacer_cap_open_at(const ls_pacer *pacer) {
    return ls_budget_open_at(&pacer->cap, ls_min(cap_cost_ns(pacer, CAP_BURST), LS_SECOND / 4));
}

uint64_t ls_pacer_pace_open_at(const ls_pacer *pacer, const ls_meter *meter) {
    /* A backlog leaves half of the cap's burst to live data. */
    return ls_max(ls_budget_open_at(&pacer->pace, pace_cost_ns(pacer, meter, PACE_BURST)),
                  (ls_pacer_cap_open_at(pacer) + pacer->cap.earned_at_ns) / 2);
}

void ls_pacer_spend(ls_pacer *pacer, const ls_meter *meter, uint64_t now_ns, size_t size, size_t paced_size) {
    ls_budget_spend(&pacer->cap, now_ns, cap_cost_ns(pacer, size + IP_OVERHEAD));
    if (paced_size > 0) {
        ls_budget_spend(&pacer->pace, now_ns, pace_cost_ns(pacer, meter, paced_size));
        pacer->trip_paced += paced_size;
    }
}
