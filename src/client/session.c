/* Opens and frees one connection, and builds the packets that the client sends on it. */
#include "client/core.h"

#include <sodium.h>
#include <string.h>

#define UPLINK_BANDWIDTH LS_MIB /* twice the largest input at every tick, at 30 Hz */

void ls_session_free(ls_session *session) {
    ls_link_free(&session->link);
    ls_byte_log_free(&session->control_out);
    ls_receiver_free(&session->control_in);
    ls_byte_log_free(&session->side_out);
    ls_receiver_free(&session->side_in);
    ls_byte_log_free(&session->snapshot_out);
    ls_receiver_free(&session->snapshot_in);
    sodium_memzero(session, sizeof *session);
}

void ls_session_open(lockstep_client *client, const ls_channel *channel, uint64_t handshake_rtt_ns) {
    ls_session *session = &client->session;
    ls_link *link = &session->link;
    const ls_outbox *outbox = &client->outbox;
    ls_session_free(session);
    if (!client->joined) {
        /* Until the client has a ticket, a new connection may lead to another match, so drop the log. */
        ls_feed_free(&client->feed);
        ls_feed_init(&client->feed);
    }
    ls_lead_forget_clock(&client->lead);
    ls_relays_note_session(&client->relays, client->now_ns, handshake_rtt_ns);
    session->open = true;
    session->number = ++client->sessions;
    session->channel = *channel;
    session->opened_ns = client->now_ns;
    session->clock_due_ns = client->now_ns + LS_CLOCK_SPACING_NS;
    session->grace_ns = 2 * handshake_rtt_ns;
    session->claim = (ls_pb_claim)LS_PB_INIT(CLAIM);
    session->claim.instance = client->instance;
    session->claim.log_offset = client->feed.scanned;
    session->claim.log_checksum = client->feed.checksum;
    session->claim.snapshots = client->uses_snapshots;
    session->claim.compact = session->claim.follows = true;
    session->claim.epoch = client->joined ? client->relays.epoch : 0;
    session->claim.input_offset = outbox->settled_offset;
    session->claim.input_sequence = client->joined ? outbox->settled + 1 : 0;
    if (client->search.answer && !client->joined) {
        session->claim.guest = client->search.alias;
        session->claim.pass = client->search.answer->pass;
    }

    ls_link_init(link, &session->channel, client->now_ns, UPLINK_BANDWIDTH);
    link->is_reliable = client->path_is_reliable;
    ls_sender_init(&link->senders[LS_STREAM_CONTROL], LS_STREAM_CONTROL, &session->control_out, 0);
    ls_sender_init(&link->senders[LS_STREAM_GAME], LS_STREAM_GAME, &outbox->log, outbox->settled_offset);
    ls_receiver_init(&session->control_in, 0, LS_CONTROL_WINDOW);
    ls_sender_init(&link->senders[LS_STREAM_SIDE], LS_STREAM_SIDE, &session->side_out, 0);
    ls_receiver_init(&session->side_in, 0, LS_CONTROL_WINDOW);
    link->receivers[LS_STREAM_SIDE] = &session->side_in;
    ls_receiver_rewind(&client->feed.log, client->feed.scanned);
    link->receivers[LS_STREAM_CONTROL] = &session->control_in;
    link->receivers[LS_STREAM_GAME] = &client->feed.log;
}

bool ls_session_sent_recently(const ls_session *session, const uint8_t echo[LS_ECHO_SIZE]) {
    for (size_t i = 0; i < ls_min(session->channel.last_sent, LS_RECENT_ECHOES); i++) {
        if (crypto_verify_16(session->echoes[i], echo) == 0) {
            return true;
        }
    }
    return false;
}

static uint64_t inputs_due(const lockstep_client *client) {
    bool has_new = client->outbox.log.end > client->session.link.senders[LS_STREAM_GAME].end;
    return has_new ? client->inputs_due_ns : LS_NEVER;
}

uint64_t ls_session_due(const lockstep_client *client) {
    if (!client->session.open) {
        return LS_NEVER;
    }
    const ls_session *session = &client->session;
    if (ls_client_control_is_stale(client) ||
        session->urgent_control_end > session->link.senders[LS_STREAM_CONTROL].end ||
        session->side_out.end > session->link.senders[LS_STREAM_SIDE].end) {
        return 0;
    }
    return ls_min(ls_link_due(&client->session.link), ls_min(inputs_due(client), ls_latest_due(client)));
}

/* Offers the link the records and inputs that the game has added since the last call. */
static bool offer_pending(lockstep_client *client) {
    ls_link *link = &client->session.link;
    uint64_t now_ns = client->now_ns;
    if (ls_client_control_is_stale(client) && !ls_client_write_control(client)) {
        return false;
    }
    ls_link_offer(link, now_ns, LS_STREAM_CONTROL, client->session.control_out.end);
    ls_link_offer(link, now_ns, LS_STREAM_SIDE, client->session.side_out.end);
    if (ls_latest_due(client) <= now_ns) {
        ls_latest_commit(client);
        ls_outbox_date(&client->outbox, now_ns);
    }
    if (inputs_due(client) <= now_ns || ls_link_is_due(link, now_ns)) {
        client->inputs_due_ns =
            inputs_due(client) == LS_NEVER ? client->inputs_due_ns : now_ns + LS_INPUT_SPACING_NS;
        ls_link_offer(link, now_ns, LS_STREAM_GAME, client->outbox.log.end);
    }
    return true;
}

static void start_packet(ls_session *session, ls_packet_builder *builder) {
    ls_packet_builder_init(builder);
    builder->packet.claim = session->confirmed ? NULL : &session->claim;
    builder->packet.path_response = session->path_response;
    session->path_response = 0;
}

size_t ls_session_transmit(lockstep_client *client, uint8_t out[LOCKSTEP_DATAGRAM_MAX]) {
    ls_session *session = &client->session;
    if (!session->open || (inputs_due(client) > client->now_ns && ls_session_due(client) > client->now_ns)) {
        return 0;
    }
    if (!offer_pending(client)) {
        ls_client_close_and_notify(client, LOCKSTEP_REASON_OUT_OF_MEMORY, "on the client");
        return 0;
    }
    if (!ls_link_is_due(&session->link, client->now_ns)) {
        return 0;
    }
    ls_packet_builder builder;
    start_packet(session, &builder);
    ls_pb_clock clock = LS_PB_INIT(CLOCK);
    if (client->now_ns >=
        session->clock_due_ns) { /* lets the server tell a queue on its way out from one on its way in */
        clock.monotonic_us = (client->now_ns - session->opened_ns) / LS_US;
        builder.packet.clock = &clock;
        session->clock_due_ns = client->now_ns + LS_CLOCK_SPACING_NS;
    }
    size_t size = ls_link_transmit(&session->link, client->now_ns, &builder, out);
    if (size > 0) {
        memcpy(session->echoes[(session->channel.last_sent - 1) % LS_RECENT_ECHOES],
               ls_echo_of((ls_bytes){out, size}), LS_ECHO_SIZE);
    }
    client->outbox.sent_offset =
        ls_max(client->outbox.sent_offset, session->link.senders[LS_STREAM_GAME].sent);
    return size;
}

size_t ls_session_transmit_close(lockstep_client *client, uint8_t out[LOCKSTEP_DATAGRAM_MAX]) {
    ls_pb_close message = LS_PB_INIT(CLOSE);
    message.reason = (ls_pb_reason)client->reason;
    ls_packet_builder builder;
    start_packet(&client->session, &builder);
    builder.packet.close = &message;
    return ls_link_transmit_acks(&client->session.link, client->now_ns, &builder, LOCKSTEP_DATAGRAM_MAX, out);
}
