#include "client/lead.h"

#include <string.h>

#include "base/limits.h"

#define LEAD_RANK 3
#define LEAD_MARGIN_NS LS_MS
#define LEAD_STEERING 0.05               /* the position runs this much faster or slower at most */
#define LEAD_ERROR_MAX_NS (100 * LS_MS)  /* beyond this the position stands still, or jumps */
#define LEAD_RENDER_MAX_NS (100 * LS_MS) /* a longer gap between advances is a hitch */
#define LEAD_RENDER_DECAY 64             /* advances */
#define LEAD_REPORT_LIFE_NS (2 * LS_SECOND)
#define LEAD_REPORTS_MIN 8 /* fewer are not trusted over the round trip */
#define LEAD_OUTLIER_NS (150 * LS_MS)
#define LEAD_OUTLIERS_MAX 2              /* more in a row mean a slower route, and not an outage */
#define LEAD_REPAIR_MAX_NS (100 * LS_MS) /* at a slow tick, more would put inputs a frame early */
#define LEAD_LOSSY 0.03F                 /* from this loss on, the lead covers two more copies of an input */

/* The least of the LEAD_RANK worst values. */
static int64_t ranked(const int64_t *values, size_t count) {
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t worse = 0;
        for (size_t j = 0; j < count && worse < LEAD_RANK; j++) {
            worse += values[j] > values[i];
        }
        least = worse < LEAD_RANK && values[i] < least ? values[i] : least;
    }
    return least;
}

void ls_lead_forget_clock(ls_lead *lead) {
    lead->report_count = lead->outliers = 0;
    memset(lead->sent, 0, sizeof lead->sent);
}

void ls_lead_report(ls_lead *lead, uint64_t now_ns, const ls_pb_clock *report) {
    const ls_lead_sent *sent = &lead->sent[report->aimed_frame % LS_LEAD_FRAMES];
    if (report->aimed_frame == 0 || sent->frame != report->aimed_frame) {
        return;
    }
    int64_t transit_ns = (int64_t)((uint64_t)sent->ahead_ns - (uint64_t)report->early_us * LS_US);
    bool is_outlier = lead->report_count > 0 &&
                      (int64_t)((uint64_t)transit_ns - (uint64_t)lead->needed_ns) > (int64_t)LEAD_OUTLIER_NS;
    lead->outliers = is_outlier ? lead->outliers + 1 : 0;
    lead->reported_ns = now_ns;
    if (!is_outlier || lead->outliers > LEAD_OUTLIERS_MAX) {
        lead->transits_ns[lead->report_count++ % LS_LEAD_REPORTS] = transit_ns;
        lead->needed_ns = ranked(lead->transits_ns, (size_t)ls_min(lead->report_count, LS_LEAD_REPORTS));
    }
}

/* The lead, counted as ls_server_clock_at() counts: from when the server sent what arrives now. */
static uint64_t lead_ns(const ls_lead *lead, const ls_server_clock *clock, const ls_estimator *estimator) {
    uint64_t path_ns = lead->report_count >= LEAD_REPORTS_MIN
                           ? ls_estimator_min_rtt_ns(estimator)
                           : estimator->round_trip_ns + 2 * estimator->jitter_ns;
    if (ls_loss_share(&estimator->loss_out) > LEAD_LOSSY) {
        /* The third copy leaves with the next input, or two renders later. */
        path_ns += ls_max(ls_min(clock->latest.period_ns, LEAD_REPAIR_MAX_NS), 2 * lead->render_ns);
    }
    int64_t reported_ns = (int64_t)((uint64_t)lead->needed_ns + (uint64_t)ls_recent_min_get(&clock->offset));
    if (lead->report_count >= LEAD_RANK && reported_ns > (int64_t)path_ns) {
        path_ns = ls_min((uint64_t)reported_ns, estimator->round_trip_ns + LS_AIM_MAX_NS);
    }
    return path_ns + lead->render_ns + LEAD_MARGIN_NS;
}

uint64_t ls_lead_frames_in_flight(const ls_lead *lead, const ls_server_clock *clock,
                                  const ls_estimator *estimator) {
    return ls_max(lead_ns(lead, clock, estimator), estimator->round_trip_ns) / clock->latest.period_ns + 1;
}

void ls_lead_advance(ls_lead *lead, uint64_t now_ns, const ls_server_clock *clock,
                     const ls_estimator *estimator, uint64_t limit) {
    uint64_t elapsed_ns = now_ns - lead->advanced_ns;
    if (elapsed_ns == 0) {
        return;
    }
    lead->advanced_ns = now_ns;
    lead->render_ns = ls_max(elapsed_ns <= LEAD_RENDER_MAX_NS ? elapsed_ns : 0,
                             lead->render_ns - lead->render_ns / LEAD_RENDER_DECAY);
    if (now_ns - lead->reported_ns > LEAD_REPORT_LIFE_NS) {
        lead->report_count = lead->outliers = 0;
    }
    double period_ns = clock->latest.period_ns;
    ls_server_moment arrival = ls_server_clock_at(clock, now_ns, lead_ns(lead, clock, estimator));
    double target = arrival.open_frame - (double)arrival.seal_in_ns / period_ns;
    uint32_t reachable = ls_server_clock_at(clock, now_ns, ls_estimator_min_rtt_ns(estimator)).open_frame;

    double step = (double)ls_min(elapsed_ns, LEAD_RENDER_MAX_NS) / period_ns;
    double error = target - lead->position;
    bool may_stand = elapsed_ns > LEAD_RENDER_MAX_NS || error * period_ns < -(double)LEAD_ERROR_MAX_NS;
    double slowest = may_stand ? 0 : step * (1 - LEAD_STEERING);
    double fastest = step * (1 + LEAD_STEERING);
    double position = lead->position + (error < slowest ? slowest : error > fastest ? fastest : error);
    /* An input that cannot arrive in time would only crowd a later frame, so its frame is skipped. */
    if ((lead->next < reachable || (error - step) * period_ns > LEAD_ERROR_MAX_NS) && reachable < limit) {
        position = position < target ? target : position;
        uint64_t newest = ls_min(position > 0 ? (uint64_t)position : 0, limit - 1);
        lead->next = (uint32_t)ls_max(ls_max(lead->next, reachable), newest);
    }
    double edge = (double)limit - 1e-6;
    position = position < edge ? position : edge;
    lead->position = position > lead->position ? position : lead->position;
}

bool ls_lead_take(ls_lead *lead, uint64_t now_ns, const ls_server_clock *clock, uint32_t *frame) {
    if (lead->next > lead->position) {
        return false;
    }
    *frame = lead->next++;
    const ls_pb_clock *sample = &clock->latest;
    uint64_t seal_ns = (sample->monotonic_us + sample->seal_in_us) * LS_US +
                       ((uint64_t)*frame - sample->open_frame) * sample->period_ns;
    lead->sent[*frame % LS_LEAD_FRAMES] = (ls_lead_sent){*frame, (int64_t)(seal_ns - now_ns)};
    return true;
}
