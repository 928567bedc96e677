/* Asks the matchmaker for a room, on a connection of its own, and sends the client there. */
#include "client/core.h"

#include <sodium.h>
#include <string.h>

#define ASKING_NS (2 * LS_SECOND)       /* plus two round trips */
#define SEARCH_BACKOFF_NS (250 * LS_MS) /* for each refusal so far */

/* The answer may be no larger than the datagram that asks. */
#define PADDING_SIZE 256
#define LIST_PADDING_SIZE 920

/* Starts a handshake for another name, with the whole time for joining ahead of it. */
static void knock(lockstep_client *client, const char *name, bool searches) {
    ls_label_copy(client->identity.room, name);
    client->identity.searches = searches;
    client->joining_step = 0;
    client->give_up_ns = client->now_ns + client->connect_timeout_ns;
    ls_attempt_knock(&client->attempt, client->now_ns, &client->identity, &client->random);
}

static void stop_asking(ls_search *search) {
    search->is_asking = false;
    sodium_memzero(&search->channel, sizeof search->channel);
}

/* ---- Asking ---- */

void ls_search_meet_relay(ls_search *search, ls_bytes relay_key) {
    uint8_t hash[LS_KEY_SIZE];
    if (search->guest[0]) {
        ls_hmac(ls_text_bytes(search->guest), relay_key, (ls_bytes){relay_key.data, 0}, hash);
        sodium_bin2hex(search->alias, sizeof search->alias, hash, sizeof hash / 2);
    }
}

void ls_search_ask(lockstep_client *client, const ls_channel *channel, uint64_t handshake_rtt_ns) {
    ls_search *search = &client->search;
    search->is_asking = true;
    search->channel = *channel;
    search->due_ns = client->now_ns;
    search->give_up_ns = client->now_ns + ASKING_NS + 2 * handshake_rtt_ns;
}

uint64_t ls_search_due(const lockstep_client *client) {
    return client->search.is_asking && client->phase == LS_ACTIVE ? client->search.due_ns : LS_NEVER;
}

size_t ls_search_transmit(lockstep_client *client, uint8_t out[LOCKSTEP_DATAGRAM_MAX]) {
    static const uint8_t zeros[LIST_PADDING_SIZE] = {0};
    ls_search *search = &client->search;
    if (client->now_ns >= search->give_up_ns) {
        stop_asking(search);
        ls_attempt_knock(&client->attempt, client->now_ns, &client->identity, &client->random);
        return ls_attempt_transmit(&client->attempt, client->now_ns, client->path_is_reliable, out);
    }
    bool is_list = search->kind == LOCKSTEP_SEARCH_LIST;
    ls_pb_search message = LS_PB_INIT(SEARCH);
    message.kind = (ls_pb_search_kind)search->kind;
    message.guest = ls_pb_text(is_list ? "" : search->alias);
    message.attributes = search->attributes;
    message.code = ls_pb_text(is_list ? "" : search->code);
    message.after = search->after;
    message.lobby_only = ls_outbox_count(&client->outbox) > 0;
    message.padding = ls_pb_bytes(zeros, is_list ? LIST_PADDING_SIZE : PADDING_SIZE);
    ls_pb_packet packet = LS_PB_INIT(PACKET);
    packet.search = &message;
    search->due_ns =
        client->now_ns + (client->path_is_reliable ? LS_RELIABLE_RETRY_NS : LS_HANDSHAKE_RETRY_NS);
    return ls_channel_encrypt(&search->channel, &packet, out);
}

/* ---- The answer ---- */

static lockstep_reason take_page(ls_search *search) {
    const ls_pb_answer *answer = search->answer;
    lockstep_lobby *lobbies = ls_buffer_grow(&search->lobbies, answer->n_lobbies * sizeof *lobbies);
    if (!lobbies) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < answer->n_lobbies; i++) {
        lobbies[i] = ls_lobby_view(answer->lobbies[i]);
    }
    search->page = (lockstep_lobby_page){lobbies, (uint32_t)answer->n_lobbies, answer->next};
    return LOCKSTEP_REASON_ANSWERED;
}

/* Returns why the client must close, or 0. */
static lockstep_reason take_answer(lockstep_client *client, ls_bytes body) {
    ls_search *search = &client->search;
    if (!ls_arena_reset_for_record(&search->arena, body.size)) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    const ls_pb_answer *answer = search->answer = LS_DECODE(answer, &search->arena, body);
    if (answer && search->kind == LOCKSTEP_SEARCH_LIST) {
        return take_page(search);
    }
    if (!answer || !ls_name_valid(answer->room, strlen(answer->room)) || answer->pass.len > LS_PASS_MAX) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    knock(client, answer->room, false);
    return LOCKSTEP_REASON_NONE;
}

bool ls_search_receive(lockstep_client *client, ls_bytes datagram) {
    const ls_pb_packet *packet = NULL;
    LS_STACK_ARENA(arena, LS_PACKET_ARENA_SIZE);
    if (ls_channel_decrypt(&client->search.channel, client->now_ns, datagram, &arena, &packet) !=
            LS_ACCEPTED ||
        !packet->close) {
        return false;
    }
    stop_asking(&client->search);
    lockstep_reason reason = (lockstep_reason)packet->close->reason;
    if (reason != LOCKSTEP_REASON_ANSWERED ||
        (reason = take_answer(client, ls_bytes_of(packet->close->answer)))) {
        ls_client_close(client, reason, packet->close->detail);
    }
    return true;
}

/* ---- Searching again ---- */

/* A seat may also be lost while the REQUEUED that explains it is lost too. The match may then have started
 * with the client's inputs, which must not go into a second one. */
static bool is_worth_another_search(const lockstep_client *client, lockstep_reason reason) {
    switch (reason) {
    case LOCKSTEP_REASON_REQUEUED:
        return true;
    case LOCKSTEP_REASON_SERVER_FULL:
    case LOCKSTEP_REASON_ROOM_FULL:
    case LOCKSTEP_REASON_MATCH_STARTED:
    case LOCKSTEP_REASON_LOBBY_LOCKED:
    case LOCKSTEP_REASON_MATCH_GONE:
    case LOCKSTEP_REASON_SEAT_LOST:
    case LOCKSTEP_REASON_CLUSTER_UNAVAILABLE:
        return !client->joined || ls_outbox_count(&client->outbox) == 0;
    default:
        return false;
    }
}

bool ls_search_again(lockstep_client *client, lockstep_reason reason) {
    ls_search *search = &client->search;
    search->refusals = client->joined ? 0 : search->refusals + 1;
    if (!search->queue[0] || search->kind != LOCKSTEP_SEARCH_QUICK || client->phase != LS_ACTIVE ||
        client->feed.started || search->refusals > LS_SEARCH_RETRIES_MAX ||
        !is_worth_another_search(client, reason)) {
        return false;
    }
    ls_session_free(&client->session);
    ls_roster_free(&client->roster);
    client->roster = (ls_roster){0};
    client->lobby = (lockstep_lobby){0};
    client->status.revision = 0;
    client->outbox.sent_offset = client->outbox.settled_offset;
    client->joined = client->reconnecting = false;
    client->reported.joined = client->reported.lobby_is_stale = false;
    client->seat = -1;
    client->identity.credential = search->credential;
    knock(client, search->queue, true);
    /* A crowd's own handshakes can make the server too busy for a moment. */
    uint64_t backoff_ns = reason == LOCKSTEP_REASON_SERVER_FULL ? search->refusals * SEARCH_BACKOFF_NS : 0;
    ls_attempt_hold(&client->attempt, client->now_ns + backoff_ns);
    client->give_up_ns += backoff_ns;
    return true;
}
