/* One input a tick: tells the game when to sample each, and stops when they would only pile up. */
#include "client/core.h"

/* Without a predictor's window, inputs go on for this long after frames or their echoes have stopped. */
#define PACING_SLACK_NS (200 * LS_MS)
#define PACING_SPARE_FRAMES 3

bool ls_client_is_ticking(const lockstep_client *client) {
    return client->phase == LS_ACTIVE && client->seat >= 0 && client->reported.started &&
           !client->feed.speed_state.paused;
}

bool ls_client_input_due(lockstep_client *client, uint32_t window, uint32_t *frame) {
    const ls_server_clock *clock = &client->session.clock;
    const ls_estimator *estimator = &client->session.link.estimator;
    ls_lead *lead = &client->lead;
    uint64_t period_ns = clock->latest.period_ns;
    if (!ls_client_is_ticking(client) || period_ns == 0) {
        lead->halted_ns = client->now_ns;
        return false;
    }
    uint64_t in_flight = ls_lead_frames_in_flight(lead, clock, estimator);
    uint64_t span =
        ls_max(window, in_flight + ls_max(PACING_SPARE_FRAMES, window ? 0 : PACING_SLACK_NS / period_ns));
    ls_lead_advance(lead, client->now_ns, clock, estimator, client->feed.frames_scanned + span);
    /* Frames may arrive while inputs do not leave, so the oldest waiting input sets a limit too. Its wait in
     * a pause does not count. */
    uint64_t waited_ns =
        ls_min(ls_outbox_oldest_age(&client->outbox, client->now_ns), client->now_ns - lead->halted_ns);
    bool is_blocked = waited_ns >= (span - 1) * period_ns;
    while (ls_lead_take(lead, client->now_ns, clock, frame)) {
        if (!is_blocked && *frame >= ls_server_clock_at(clock, client->now_ns, 0).open_frame) {
            return true;
        }
    }
    return false;
}

bool lockstep_client_input_due(lockstep_client *client, uint32_t *frame) {
    return ls_client_input_due(client, 0, frame);
}
