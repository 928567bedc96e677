/* Acts on what the server sends: control records, the match's log, and the packets that carry them. */
#include "client/core.h"

#include <stdio.h>
#include <string.h>

#define REDIRECT_PAUSE_NS (100 * LS_MS)
#define DENIALS_MAX 64 /* bounds the memory if a game makes requests and never polls */

/* ---- Control records ---- */

static bool admitted_valid(const ls_pb_admitted *message) {
    return message && message->match_id.len == LOCKSTEP_MATCH_ID_SIZE &&
           message->ticket_key.len == LS_KEY_SIZE && message->seats >= 1 &&
           message->seats <= LOCKSTEP_SEATS_MAX && message->seat < message->seats &&
           message->tick_rate >= 1 && message->tick_rate <= LOCKSTEP_TICK_RATE_MAX;
}

static lockstep_reason join(lockstep_client *client, const ls_pb_admitted *message) {
    if (!ls_roster_init(&client->roster, message->seats)) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    ls_credential_from_ticket(&client->identity.credential, message->match_id.data, message->member,
                              message->ticket_key.data);
    client->identity.role = message->role;
    client->seat = message->role == LS_ROLE(PLAYER) ? (int32_t)message->seat : -1;
    client->tick_rate = message->tick_rate;
    client->message_rate = message->message_rate;
    client->max_snapshot_size = (uint32_t)ls_min(message->max_snapshot_size, LOCKSTEP_SNAPSHOT_MAX);
    snprintf(client->metadata, sizeof client->metadata, "%s", message->metadata);
    client->max_input_size = (uint32_t)ls_min(message->max_input_size, LOCKSTEP_INPUT_MAX);
    client->outbox.settled = client->fates_reported = message->inputs_sealed;
    if (client->reconnect_timeout_ns == 0) {
        client->reconnect_timeout_ns = message->hold_ms * LS_MS + LS_DEAD_NS;
    }
    client->joined = true;
    return LOCKSTEP_REASON_NONE;
}

static lockstep_reason read_admitted(lockstep_client *client, ls_bytes body) {
    const ls_pb_admitted *message = LS_DECODE(admitted, &client->record_arena, body);
    if (!admitted_valid(message) ||
        (client->joined &&
         memcmp(client->identity.credential.shown, message->match_id.data, LOCKSTEP_MATCH_ID_SIZE) != 0)) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    client->session.admitted = true;
    client->relays.epoch = message->epoch;
    client->give_up_ns = client->phase == LS_ACTIVE ? LS_NEVER : client->give_up_ns;
    client->outbox.known_sealed = message->inputs_sealed;
    return client->joined ? LOCKSTEP_REASON_NONE : join(client, message);
}

static lockstep_reason read_denial(lockstep_client *client, ls_bytes body) {
    const ls_pb_denial *message = LS_DECODE(denial, &client->record_arena, body);
    if (!message) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    if (client->denials.size == DENIALS_MAX * sizeof client->denial) {
        return LOCKSTEP_REASON_NONE;
    }
    char *text = ls_buffer_grow(&client->denials, sizeof client->denial);
    if (!text) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    ls_text_printable(text, sizeof client->denial, message->detail);
    return LOCKSTEP_REASON_NONE;
}

lockstep_reason ls_client_read_control_record(lockstep_client *client, const ls_record *record) {
    if (client->session.admitted == (record->kind == LS_RECORD(ADMITTED))) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    if (!ls_arena_reset_for_record(&client->record_arena, record->size)) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    switch (record->kind) {
    case LS_RECORD(ADMITTED):
        return read_admitted(client, record->body);
    case LS_RECORD(SEAT):
        client->reported.roster_is_stale = true;
        return ls_roster_update(&client->roster, &client->record_arena, record->body);
    case LS_RECORD(LOBBY):
        return ls_client_read_lobby(client, record->body);
    case LS_RECORD(RELAYS):
        return ls_relays_read(&client->relays, &client->record_arena, record->body);
    case LS_RECORD(DENIAL):
        return read_denial(client, record->body);
    case LS_RECORD(SNAPSHOT_ASK):
        return ls_client_read_snapshot_ask(client, record->body);
    case LS_RECORD(SNAPSHOT_OFFER):
        return ls_client_read_snapshot_offer(client, record->body);
    default:
        return LOCKSTEP_REASON_NONE;
    }
}

static lockstep_reason read_control(lockstep_client *client) {
    ls_receiver *stream = &client->session.control_in;
    ls_record record;
    ls_parse_result result = LS_PARSED;
    while ((result = ls_receiver_peek(stream, stream->consumed, &record)) == LS_PARSED) {
        lockstep_reason failure = ls_client_read_control_record(client, &record);
        if (failure) {
            return failure;
        }
        ls_receiver_consume(stream, record.size);
    }
    return result == LS_MALFORMED ? LOCKSTEP_REASON_PROTOCOL_ERROR : LOCKSTEP_REASON_NONE;
}

/* ---- Packets ---- */

/* Returns whether the client goes on, with a new handshake. A member waits out a relay whose store is down,
 * since its match may be running elsewhere. */
static bool try_again(lockstep_client *client, const ls_pb_close *message) {
    ls_relays *relays = &client->relays;
    ls_known_relay relay;
    bool is_moved =
        (uint32_t)message->reason == LOCKSTEP_REASON_MOVED && ls_known_relay_read(&relay, message->relay);
    bool waits = (uint32_t)message->reason == LOCKSTEP_REASON_CLUSTER_UNAVAILABLE && client->joined;
    if (!is_moved && !waits) {
        return false;
    }
    if (client->phase != LS_ACTIVE) {
        ls_client_close(client, client->reason, NULL);
        return true;
    }
    relays->epoch = message->epoch ? message->epoch : relays->epoch;
    ls_session_free(&client->session);
    ls_attempt_knock(&client->attempt, client->now_ns, &client->identity, &client->random);
    /* Relays may disagree for a moment, and send a client back and forth. */
    uint64_t pause_ns =
        waits ? LS_SILENCE_NS : ls_min(relays->redirects / 2 * REDIRECT_PAUSE_NS, LS_SILENCE_NS);
    ls_attempt_hold(&client->attempt, client->now_ns + pause_ns);
    client->path_generation += is_moved && ls_relays_follow(relays, client->now_ns, &relay);
    return true;
}

static void take_close(lockstep_client *client, const ls_pb_close *message) {
    if (try_again(client, message) || ls_search_again(client, (lockstep_reason)message->reason)) {
        return;
    }
    if (message->inputs_known) {
        client->outbox.known_sealed = message->inputs_sealed;
        client->outbox.sealed_is_final = true;
    }
    ls_client_close(client, (lockstep_reason)message->reason, message->detail);
}

lockstep_reason ls_client_read_log(lockstep_client *client) {
    ls_outbox *outbox = &client->outbox;
    lockstep_reason failure = ls_feed_scan(&client->feed, client->seat);
    if (!ls_outbox_settle(outbox, client->feed.own_inputs)) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    uint64_t acked = client->offline ? outbox->log.end : client->session.link.senders[LS_STREAM_GAME].acked;
    ls_byte_log_drop_before(&outbox->log, ls_min(outbox->settled_offset, acked));
    return failure;
}

static lockstep_reason take_packet(lockstep_client *client, const ls_pb_packet *packet) {
    ls_session *session = &client->session;
    ls_link *link = &session->link;
    if (!ls_link_accept(link, client->now_ns, packet)) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    ls_byte_log_drop_before(&session->control_out, link->senders[LS_STREAM_CONTROL].acked);
    ls_byte_log_drop_before(&session->side_out, link->senders[LS_STREAM_SIDE].acked);
    ls_byte_log_drop_before(&session->snapshot_out, link->senders[LS_STREAM_SNAPSHOT].acked);
    if (packet->clock) {
        ls_server_clock_add(&session->clock, client->now_ns, packet->clock);
        ls_link_set_period(link, session->clock.latest.period_ns);
        ls_lead_report(&client->lead, client->now_ns, packet->clock);
        if (packet->clock->aimed_frame) {
            client->stats.input_early_ns = packet->clock->early_us * (int64_t)LS_US;
        }
    }
    if (packet->path_challenge) {
        session->path_response = packet->path_challenge;
        ls_estimator_forget_min_rtt(&link->estimator);
        ls_link_wake(link, client->now_ns);
    }
    lockstep_reason failure = read_control(client);
    failure = failure ? failure : ls_client_read_snapshot(client);
    return failure || !client->joined ? failure : ls_client_read_log(client);
}

bool ls_session_receive(lockstep_client *client, ls_bytes datagram) {
    ls_session *session = &client->session;
    const ls_pb_packet *packet = NULL;
    LS_STACK_ARENA(arena, LS_PACKET_ARENA_SIZE);
    if (!session->open ||
        ls_channel_decrypt(&session->channel, client->now_ns, datagram, &arena, &packet) != LS_ACCEPTED) {
        return false;
    }
    session->confirmed = true;
    if (packet->close) {
        take_close(client, packet->close);
        return true;
    }
    lockstep_reason failure = take_packet(client, packet);
    if (failure) {
        ls_client_close_and_notify(client, failure, "on the client, reading what the server sent");
    } else if (client->feed.ended) {
        client->outbox.sealed_is_final = true;
        ls_client_close_and_notify(client, LOCKSTEP_REASON_MATCH_ENDED, NULL);
    }
    return true;
}
