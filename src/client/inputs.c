/* Queues the game's inputs: each one that it sends, and the latest-value slot once a tick. */
#include "client/core.h"

/* How many inputs beyond one RTT's worth may be unacked before the latest value is held back. The margin is
 * needed because an ack waits for a tick, and may be lost. */
#define BACKLOG_MARGIN 4

static lockstep_status check_input(const lockstep_client *client, const void *data, size_t size) {
    if (!data && size > 0) {
        return LOCKSTEP_ERROR_ARGUMENT;
    }
    if (client->identity.role != LS_ROLE(PLAYER)) {
        return LOCKSTEP_ERROR_SPECTATOR;
    }
    if (client->phase != LS_ACTIVE) {
        return LOCKSTEP_ERROR_CLOSED;
    }
    if (size > (client->joined ? client->max_input_size : LOCKSTEP_INPUT_MAX)) {
        return LOCKSTEP_ERROR_INPUT_SIZE;
    }
    return client->joined ? LOCKSTEP_OK : LOCKSTEP_TRY_LATER;
}

static bool queue_is_full(const lockstep_client *client) {
    return ls_outbox_size(&client->outbox) >= client->send_queue_size;
}

static uint64_t period_ns(const lockstep_client *client) {
    return LS_SECOND * LOCKSTEP_SPEED_NORMAL / client->tick_rate /
           ls_speed_state_get(&client->feed.speed_state);
}

static lockstep_status queue_input(lockstep_client *client, uint32_t client_frame, uint32_t earliest_frame,
                                   const void *data, size_t size, uint64_t *sequence) {
    lockstep_status status = check_input(client, data, size);
    if (status != LOCKSTEP_OK) {
        return status;
    }
    if (queue_is_full(client)) {
        return LOCKSTEP_TRY_LATER;
    }
    if (client->offline) { /* the input reaches a local match now, so its longest wait is known */
        uint64_t wait_max = ls_excess(LS_AIM_MAX_NS / period_ns(client), 1);
        earliest_frame = (uint32_t)ls_min(earliest_frame, client->feed.frames_scanned + wait_max);
    }
    if (!ls_outbox_add(&client->outbox, client_frame, earliest_frame, (ls_bytes){data, size})) {
        return LOCKSTEP_ERROR_MEMORY;
    }
    if (sequence) {
        *sequence = client->outbox.settled + ls_outbox_count(&client->outbox);
    }
    return LOCKSTEP_OK;
}

lockstep_status lockstep_client_send(lockstep_client *client, const void *data, size_t size,
                                     uint64_t *sequence) {
    return queue_input(client, client->feed.reader.next_number, 0, data, size, sequence);
}

lockstep_status lockstep_client_send_labelled(lockstep_client *client, uint32_t client_frame,
                                              const void *data, size_t size, uint64_t *sequence) {
    return queue_input(client, client_frame, 0, data, size, sequence);
}

lockstep_status lockstep_client_send_at(lockstep_client *client, uint32_t frame, const void *data,
                                        size_t size, uint64_t *sequence) {
    return queue_input(client, frame, frame, data, size, sequence);
}

uint32_t lockstep_client_waiting_inputs(lockstep_client *client, const lockstep_input **inputs) {
    return ls_outbox_list(&client->outbox, (uint32_t)client->seat, &client->outbox.list, inputs);
}

lockstep_status lockstep_client_set_latest(lockstep_client *client, const void *data, size_t size) {
    ls_buffer *value = &client->latest.value;
    lockstep_status status = check_input(client, data, size);
    if (status != LOCKSTEP_OK) {
        return status;
    }
    size_t old_size = value->size;
    if (!ls_buffer_append(value, data, size)) {
        return LOCKSTEP_ERROR_MEMORY;
    }
    ls_buffer_consume(value, old_size);
    client->latest.is_set = true;
    return LOCKSTEP_OK;
}

static bool backlog_is_short(const lockstep_client *client) {
    const ls_link *link = &client->session.link;
    size_t limit = (size_t)(link->estimator.round_trip_ns / period_ns(client)) + BACKLOG_MARGIN;
    /* The second limit covers inputs that the server has acked but not yet sealed, as after a burst. */
    return !ls_outbox_has_beyond(&client->outbox, link->senders[LS_STREAM_GAME].acked, limit) &&
           ls_outbox_count(&client->outbox) < 2 * limit;
}

uint64_t ls_latest_due(const lockstep_client *client) {
    const ls_latest *latest = &client->latest;
    bool may_go = latest->is_set && client->feed.started && !client->feed.speed_state.paused &&
                  !queue_is_full(client) && (latest->may_pass || backlog_is_short(client));
    return may_go ? latest->due_ns : LS_NEVER;
}

void ls_latest_commit(lockstep_client *client) {
    ls_latest *latest = &client->latest;
    latest->is_set =
        lockstep_client_send(client, latest->value.data, latest->value.size, NULL) != LOCKSTEP_OK;
    latest->may_pass = false;
    /* Allow half a period of slack. Renders never fall exactly on ticks, and a strict period would skip some
     * ticks. */
    latest->due_ns =
        ls_max(latest->due_ns, ls_excess(client->now_ns, period_ns(client) / 2)) + period_ns(client);
}
