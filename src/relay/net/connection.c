#include "relay/net/connection.h"

#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "relay/cluster/node.h"

#define CHALLENGE_SPACING_NS (10 * LS_MS)
#define CLOSE_COPIES 3             /* a stopping server is not there to be asked again */
#define REFUSAL_BURST_NS LS_SECOND /* after a restart every client needs a refusal at once */

ls_refusal ls_refuse_with(lockstep_reason reason, const char *format, ...) {
    ls_refusal refusal = {.reason = reason};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(refusal.detail, sizeof refusal.detail, format, arguments);
    va_end(arguments);
    return refusal;
}

void ls_refuse_datagram(ls_shard *shard, const ls_path *path, ls_bytes datagram, lockstep_reason reason) {
    uint8_t refusal[LS_REFUSAL_SIZE];
    if (ls_budget_take(&shard->refusal_budget, shard->now.ns, LS_SECOND / LS_REFUSALS_PER_SECOND,
                       REFUSAL_BURST_NS)) {
        ls_shard_send(shard, path, refusal, ls_refusal_write(refusal, ls_echo_of(datagram), reason));
    }
}

/* ---- States ---- */

static ls_timers *timers_of(const ls_connection *connection) {
    return &connection->shard->timers[LS_CONNECTION_TIMERS];
}

static void leave_unclaimed(ls_connection *connection) {
    connection->shard->unclaimed_count -= !ls_list_empty(&connection->in_unclaimed);
    ls_list_remove(&connection->in_unclaimed);
}

static void join_unclaimed(ls_connection *connection) {
    leave_unclaimed(connection);
    ls_shard *shard = connection->shard;
    ls_list_append(connection->state == LS_CLOSING ? &shard->closing : &shard->unclaimed,
                   &connection->in_unclaimed);
    shard->unclaimed_count++;
}

ls_connection *ls_connection_create(ls_shard *shard, const ls_path *path, ls_bytes hello,
                                    uint64_t hello_hash) {
    if (shard->unclaimed_count >= LS_UNCLAIMED_MAX) {
        /* Refused connections make way first, so that a flood cannot push out a slow player's handshake. */
        ls_list *list = ls_list_empty(&shard->closing) ? &shard->unclaimed : &shard->closing;
        ls_connection_destroy(LS_OWNER(list->next, ls_connection, in_unclaimed));
    }
    ls_connection *connection = malloc(sizeof *connection);
    if (!connection) {
        return NULL;
    }
    *connection = (ls_connection){
        .shard = shard, .serial = ++shard->handshakes, .hello_hash = hello_hash, .path = *path};
    ls_list_init(&connection->in_unclaimed);
    ls_list_init(&connection->in_held_closes);
    join_unclaimed(connection);
    uint32_t id = 0;
    while (id == 0 || ls_map_get(&shard->connections, id)) {
        id = (uint32_t)ls_random_nonzero(&shard->random);
    }
    connection->channel.connection = id;
    connection->handshake = calloc(1, sizeof *connection->handshake);
    if (!connection->handshake || !ls_timers_add(timers_of(connection), &connection->timer, NULL) ||
        !ls_map_put(&shard->connections, id, connection) ||
        !ls_map_put(&shard->hellos, hello_hash, connection)) {
        ls_connection_destroy(connection);
        return NULL;
    }
    memcpy(connection->handshake->datagram, hello.data, hello.size);
    connection->handshake->size = hello.size;
    return connection;
}

static void close_streams(ls_connection *connection) {
    connection->member = NULL;
    ls_link_free(&connection->link);
    ls_byte_log_free(&connection->control);
    ls_byte_log_free(&connection->side);
    ls_buffer_free(&connection->aims.arrivals);
    for (size_t i = 0; i < LS_COUNT(connection->receivers); i++) {
        ls_receiver_free(&connection->receivers[i]);
    }
}

void ls_connection_destroy(ls_connection *connection) {
    ls_shard *shard = connection->shard;
    close_streams(connection);
    leave_unclaimed(connection);
    ls_list_remove(&connection->in_held_closes);
    ls_timers_remove(timers_of(connection), &connection->timer);
    ls_map_remove(&shard->connections, connection->channel.connection, connection);
    ls_map_remove(&shard->hellos, connection->hello_hash, connection);
    free(connection->handshake);
    ls_buffer_free(&connection->answer);
    sodium_memzero(&connection->channel, sizeof connection->channel);
    free(connection);
}

void ls_connection_wait(ls_connection *connection, ls_connection_state state) {
    connection->state = state;
    join_unclaimed(connection);
    ls_timers_move(timers_of(connection), &connection->timer,
                   connection->shard->now.ns + LS_UNCLAIMED_LIFE_NS);
}

static bool is_reliable(const ls_connection *connection) {
    return connection->path.socket == LS_SOCKET_STREAM;
}

void ls_connection_serve(ls_connection *connection, ls_member *member, ls_role role, uint64_t input_offset,
                         uint64_t max_bandwidth) {
    connection->state = LS_SERVING;
    connection->member = member;
    leave_unclaimed(connection);
    ls_timers_move(timers_of(connection), &connection->timer, LS_NEVER);
    free(connection->handshake);
    connection->handshake = NULL;

    ls_link *link = &connection->link;
    ls_receiver *receivers = connection->receivers;
    ls_link_init(link, &connection->channel, connection->shard->now.ns, max_bandwidth);
    link->is_reliable = is_reliable(connection);
    link->shared_backlog = &connection->shard->backlog_budget;
    ls_sender_init(&link->senders[LS_STREAM_CONTROL], LS_STREAM_CONTROL, &connection->control, 0);
    ls_sender_init(&link->senders[LS_STREAM_SIDE], LS_STREAM_SIDE, &connection->side, 0);
    ls_receiver_init(&receivers[LS_STREAM_CONTROL], 0, LS_CONTROL_WINDOW);
    ls_receiver_init(&receivers[LS_STREAM_GAME], input_offset, LS_INPUT_WINDOW);
    ls_receiver_init(&receivers[LS_STREAM_SIDE], 0, LS_CONTROL_WINDOW);
    link->receivers[LS_STREAM_CONTROL] = &receivers[LS_STREAM_CONTROL];
    link->receivers[LS_STREAM_GAME] = role == LS_ROLE(PLAYER) ? &receivers[LS_STREAM_GAME] : NULL;
    link->receivers[LS_STREAM_SIDE] = role != LS_ROLE(SPECTATOR) ? &receivers[LS_STREAM_SIDE] : NULL;
}

void ls_connection_charge(ls_connection *connection) {
    ls_budget_spend(&connection->packet_budget, connection->shard->now.ns, LS_SECOND / LS_PACKETS_PER_SECOND);
}

/* ---- Closing ---- */

static bool is_redirected(const ls_connection *connection) {
    return connection->refusal.reason == LOCKSTEP_REASON_MOVED;
}

ls_pb_close ls_connection_close_message(const ls_connection *connection) {
    ls_pb_close message = LS_PB_INIT(CLOSE);
    message.reason = (ls_pb_reason)connection->refusal.reason;
    message.detail = ls_pb_text(connection->refusal.detail);
    message.inputs_known = connection->inputs_known;
    message.inputs_sealed = connection->inputs_sealed;
    message.answer =
        ls_pb_bytes(connection->answer.data, is_redirected(connection) ? 0 : connection->answer.size);
    return message;
}

static bool is_close_held(const ls_connection *connection) {
    return !ls_wal_has_passed(&connection->shard->wal, connection->barrier);
}

/* Returns the bytes sent. */
static size_t send_close(ls_connection *connection, const ls_path *path, size_t size_max) {
    if (is_close_held(connection)) {
        return 0;
    }
    ls_pb_close message = ls_connection_close_message(connection);
    ls_pb_relay relay;
    if (is_redirected(connection)) {
        relay = ls_relay_message(LS_ITEMS(&connection->answer, ls_relay_address));
        message.relay = &relay;
        message.epoch = connection->epoch;
    }
    ls_pb_packet packet = LS_PB_INIT(PACKET);
    packet.close = &message;
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX];
    size_t size = ls_channel_encrypt(&connection->channel, &packet, datagram);
    if (size > size_max || (message.answer.len > 0 && size > connection->heard_size)) {
        return 0;
    }
    ls_shard_send(connection->shard, path, datagram, size);
    return size;
}

static void send_first_close(ls_connection *connection) {
    bool needs_copies =
        connection->refusal.reason == LOCKSTEP_REASON_SERVER_STOPPED && !is_reliable(connection);
    for (int i = 0; i < (needs_copies ? CLOSE_COPIES : 1); i++) {
        send_close(connection, &connection->path, SIZE_MAX);
    }
}

void ls_connection_close(ls_connection *connection, const ls_refusal *refusal, const uint64_t *inputs_sealed,
                         ls_barrier barrier) {
    close_streams(connection);
    connection->refusal = *refusal;
    connection->inputs_known = inputs_sealed != NULL;
    connection->inputs_sealed = inputs_sealed ? *inputs_sealed : 0;
    connection->barrier = barrier;
    ls_connection_wait(connection, LS_CLOSING);
    if (is_close_held(connection)) {
        ls_list_append(&connection->shard->held_closes, &connection->in_held_closes);
    } else {
        send_first_close(connection);
    }
}

void ls_connection_redirect(ls_connection *connection, const ls_relay_address *relay, uint32_t epoch) {
    bool has_memory = ls_buffer_append(&connection->answer, relay, sizeof *relay);
    connection->epoch = epoch;
    ls_connection_close(connection, has_memory ? &LS_REFUSE(MOVED) : &LS_REFUSE(CLUSTER_UNAVAILABLE), NULL,
                        (ls_barrier){0});
}

void ls_connections_send_held_closes(ls_shard *shard) {
    for (ls_list *node = shard->held_closes.next; node != &shard->held_closes;) {
        ls_connection *connection = LS_OWNER(node, ls_connection, in_held_closes);
        node = node->next;
        if (!is_close_held(connection)) {
            ls_list_remove(&connection->in_held_closes);
            send_first_close(connection);
        }
    }
}

/* ---- Receiving ---- */

static bool same_path(const ls_path *a, const ls_path *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

/* Credits a packet from a new address, and says whether that address is the candidate. Only the newest packet
 * can name a candidate, so that stragglers from an old address change nothing. */
static bool credit_candidate(ls_connection *connection, const ls_path *from, ls_bytes datagram) {
    ls_candidate_path *candidate = &connection->candidate;
    if (!candidate->challenge || !same_path(from, &candidate->path)) {
        if (ls_header_read(datagram.data).packet_number != connection->channel.latest_received) {
            return false;
        }
        *candidate =
            (ls_candidate_path){.path = *from, .challenge = ls_random_nonzero(&connection->shard->random)};
    }
    candidate->credit += datagram.size;
    return true;
}

ls_reject ls_connection_decrypt(ls_shard *shard, const ls_path *from, ls_bytes datagram,
                                ls_arrival *arrival) {
    if (datagram.size < LS_DATA_OVERHEAD) {
        return LS_REJECT_SIZE;
    }
    ls_connection *connection = ls_map_get(&shard->connections, ls_header_read(datagram.data).connection);
    if (!connection || connection->state == LS_QUEUED) {
        ls_refuse_datagram(shard, from, datagram, LOCKSTEP_REASON_UNKNOWN_CONNECTION);
        return LS_REJECT_UNKNOWN_CONNECTION;
    }
    if (ls_budget_open_at(&connection->packet_budget, LS_PACKET_BURST_NS) > shard->now.ns) {
        return LS_REJECT_BUSY;
    }
    ls_reject reject = ls_channel_decrypt(&connection->channel, shard->now.ns, datagram, &shard->packet_arena,
                                          &arrival->packet);
    if (reject) {
        return reject;
    }
    ls_connection_charge(connection); /* only after authentication, or a forger could spend the budget */
    bool is_known_path = same_path(from, &connection->path);
    if (connection->state != LS_SERVING) {
        connection->heard_size = datagram.size;
    }
    arrival->connection = connection;
    arrival->is_from_candidate = !is_known_path && credit_candidate(connection, from, datagram);
    connection->link.is_moving = arrival->is_from_candidate;
    arrival->repeats_close = is_known_path && connection->state == LS_CLOSING;
    return LS_ACCEPTED;
}

/* Acknowledgements go along, so that the client's inputs move a round trip before its frames do. */
static void send_challenge(ls_connection *connection) {
    ls_candidate_path *candidate = &connection->candidate;
    uint64_t now_ns = connection->shard->now.ns;
    ls_packet_builder builder;
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX];
    ls_packet_builder_init(&builder);
    builder.packet.path_challenge = candidate->challenge;
    size_t size = ls_link_transmit_acks(&connection->link, now_ns, &builder, candidate->credit, datagram);
    candidate->credit -= size;
    candidate->next_challenge_ns = size > 0 ? now_ns + CHALLENGE_SPACING_NS : 0;
    ls_shard_send(connection->shard, &candidate->path, datagram, size);
}

bool ls_connection_answer(const ls_arrival *arrival) {
    ls_connection *connection = arrival->connection;
    ls_candidate_path *candidate = &connection->candidate;
    if (arrival->repeats_close) {
        send_close(connection, &connection->path, SIZE_MAX);
    }
    if (!arrival->is_from_candidate || connection->state == LS_WELCOMED) {
        return false;
    }
    if (connection->state == LS_CLOSING) {
        candidate->credit -= send_close(connection, &candidate->path, candidate->credit);
    } else if (arrival->packet->path_response == candidate->challenge) {
        connection->path = candidate->path;
        *candidate = (ls_candidate_path){0};
        ls_link_move(&connection->link, connection->shard->now.ns, is_reliable(connection));
        return true;
    } else if (connection->shard->now.ns >= candidate->next_challenge_ns) {
        send_challenge(connection);
    }
    return false;
}
