/* What the game is told, and in which order. */
#include "client/core.h"

/* Whether the game still had to be told this; it now has been. */
static bool tell(bool *told, bool is_so) {
    bool is_news = is_so && !*told;
    *told |= is_so;
    return is_news;
}

static bool describe_close(lockstep_client *client, lockstep_event *event) {
    ls_outbox *outbox = &client->outbox;
    /* The end waits behind the frames, so that a loop which stops at the close loses none. */
    if (client->feed.ended && ls_feed_frames_ready(&client->feed) > 0) {
        return false;
    }
    if (tell(&client->told.ended, client->feed.ended)) {
        event->type = LOCKSTEP_EVENT_ENDED;
        return true;
    }
    if (ls_outbox_count(outbox) > 0) {
        event->type = LOCKSTEP_EVENT_INPUT_FATE;
        event->sequence = outbox->settled + 1;
        event->fate = ls_outbox_fate(outbox);
        return ls_outbox_settle(outbox, event->sequence);
    }
    event->type = LOCKSTEP_EVENT_CLOSED;
    event->reason = client->reason;
    event->detail = client->detail;
    return tell(&client->told.closed, true);
}

const lockstep_event *lockstep_client_poll(lockstep_client *client) {
    ls_told *told = &client->told;
    lockstep_event *event = &client->event;
    *event = (lockstep_event){.seat = client->seat, .end_cause = client->feed.end_cause, .detail = ""};
    if (tell(&told->joined, client->joined)) {
        event->type = LOCKSTEP_EVENT_JOINED;
    } else if (told->roster_is_stale) {
        told->roster_is_stale = false;
        event->type = LOCKSTEP_EVENT_ROSTER;
    } else if (tell(&told->started, client->feed.started)) {
        event->type = LOCKSTEP_EVENT_STARTED;
    } else if (client->phase != LS_CLOSED && told->reconnecting != client->reconnecting) {
        told->reconnecting = client->reconnecting;
        event->type = client->reconnecting ? LOCKSTEP_EVENT_RECONNECTING : LOCKSTEP_EVENT_RECONNECTED;
    } else if (client->phase != LS_CLOSED || !describe_close(client, event)) {
        return NULL;
    }
    event->match = told->started ? &client->feed.match : NULL;
    return event;
}

const lockstep_frame *lockstep_client_next_frame(lockstep_client *client) {
    return client->told.started ? ls_feed_next(&client->feed) : NULL;
}

uint32_t lockstep_client_frames_ready(const lockstep_client *client) {
    return client->told.started ? ls_feed_frames_ready(&client->feed) : 0;
}
