/* Creates and destroys a client, and answers the game's queries about its seat. */
#include "client/core.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "base/reserved.h"
#include "crypto/relay_key.h"

lockstep_client_options lockstep_client_defaults(void) {
    return (lockstep_client_options){.connect_timeout_ms = 10000, .send_queue_size = 256 * LS_KIB};
}

static bool is_given(const char *text) {
    return text && text[0];
}

/* `search` is NULL for a client that is given its room. */
static lockstep_status read_identity(const lockstep_client_options *options, const lockstep_search *search,
                                     ls_identity *identity) {
    identity->searches = search != NULL;
    if (!ls_label_copy(identity->room, search ? search->queue : options->room) || !identity->room[0]) {
        return LOCKSTEP_ERROR_ROOM_NAME;
    }
    bool needs_no_name = is_given(options->token) || is_given(options->ticket) ||
                         (search && search->kind == LOCKSTEP_SEARCH_LIST);
    if (!ls_label_copy(identity->player, options->player) || (!identity->player[0] && !needs_no_name)) {
        return LOCKSTEP_ERROR_PLAYER_NAME;
    }
    if (!ls_label_copy(identity->game_version, options->game_version) ||
        !ls_label_copy(identity->platform, options->platform)) {
        return LOCKSTEP_ERROR_LABEL;
    }
    /* An empty key is an error, so that a setting which went missing cannot turn the pin off. */
    identity->is_pinned = options->relay_key != NULL;
    if (identity->is_pinned && !ls_relay_key_parse(options->relay_key, identity->relay_key)) {
        return LOCKSTEP_ERROR_RELAY_KEY;
    }
    identity->role = options->spectate ? LS_ROLE(SPECTATOR) : LS_ROLE(PLAYER);
    if (is_given(options->ticket)) {
        return ls_credential_from_ticket_text(&identity->credential, options->ticket);
    }
    return is_given(options->token) ? ls_credential_from_token(&identity->credential, options->token)
                                    : LOCKSTEP_OK;
}

static lockstep_status read_search(const lockstep_client_options *options, const lockstep_search *given,
                                   lockstep_client *client) {
    ls_search *search = &client->search;
    const char *attributes = given->attributes ? given->attributes : "";
    bool is_by_code = given->kind == LOCKSTEP_SEARCH_CODE;
    bool is_list = given->kind == LOCKSTEP_SEARCH_LIST;
    if (is_given(options->room) || is_given(options->ticket) ||
        (uint32_t)given->kind > LOCKSTEP_SEARCH_LIST || (is_by_code ? !given->code : is_given(given->code)) ||
        !ls_label_copy(search->code, given->code) || (options->spectate && !is_by_code && !is_list) ||
        !LS_RESERVED_IS_ZERO(given)) {
        return LOCKSTEP_ERROR_ARGUMENT;
    }
    if (strlen(attributes) > LOCKSTEP_ATTRIBUTES_MAX) {
        return LOCKSTEP_ERROR_SIZE;
    }
    if (!is_given(options->token) && !is_list &&
        (!ls_label_copy(search->guest, given->guest) || strlen(search->guest) < LOCKSTEP_GUEST_MIN)) {
        return LOCKSTEP_ERROR_GUEST;
    }
    memcpy(search->attributes, attributes, strlen(attributes));
    ls_label_copy(search->queue, given->queue);
    search->kind = given->kind;
    search->after = given->after;
    search->credential = client->identity.credential;
    return LOCKSTEP_OK;
}

lockstep_status lockstep_client_create(const lockstep_client_options *options, lockstep_client **client) {
    return lockstep_client_search(options, NULL, client);
}

lockstep_status lockstep_client_search(const lockstep_client_options *options, const lockstep_search *search,
                                       lockstep_client **client) {
    if (client) {
        *client = NULL;
    }
    if (!client || !options || options->connect_timeout_ms == 0 || options->send_queue_size == 0 ||
        !LS_RESERVED_IS_ZERO(options)) {
        return LOCKSTEP_ERROR_ARGUMENT;
    }
    if (sodium_init() < 0) {
        return LOCKSTEP_ERROR_SYSTEM;
    }
    lockstep_client *made = calloc(1, sizeof *made);
    if (!made) {
        return LOCKSTEP_ERROR_MEMORY;
    }
    lockstep_status status = read_identity(options, search, &made->identity);
    status = status || !search ? status : read_search(options, search, made);
    if (status != LOCKSTEP_OK) {
        lockstep_client_destroy(made);
        return status;
    }
    if (options->entropy) {
        memcpy(made->random.seed, options->entropy, LOCKSTEP_ENTROPY_SIZE);
    } else {
        randombytes_buf(made->random.seed, sizeof made->random.seed);
    }
    made->instance = ls_random_nonzero(&made->random);
    made->connect_timeout_ns = options->connect_timeout_ms * LS_MS;
    made->reconnect_timeout_ns = options->reconnect_timeout_ms * LS_MS;
    made->send_queue_size = options->send_queue_size;
    made->uses_snapshots = options->snapshots;
    made->seat = -1;
    made->close_due_ns = LS_NEVER;
    ls_feed_init(&made->feed);
    *client = made;
    return LOCKSTEP_OK;
}

void lockstep_client_destroy(lockstep_client *client) {
    if (!client) {
        return;
    }
    if (client->offline) {
        client->offline->destroy(client);
    }
    ls_buffer_free(&client->result);
    ls_buffer_free(&client->denials);
    ls_buffer_free(&client->offered.bytes);
    ls_arena_free(&client->offered.arena);
    ls_arena_free(&client->message_arena);
    ls_session_free(&client->session);
    ls_roster_free(&client->roster);
    ls_feed_free(&client->feed);
    ls_buffer_free(&client->relays.others);
    ls_outbox_free(&client->outbox);
    ls_buffer_free(&client->latest.value);
    ls_arena_free(&client->record_arena);
    ls_arena_free(&client->lobby_arena);
    ls_arena_free(&client->search.arena);
    ls_buffer_free(&client->search.lobbies);
    sodium_memzero(client, sizeof *client);
    free(client);
}

const lockstep_seat *lockstep_client_seat(const lockstep_client *client, uint32_t seat) {
    return ls_roster_get(&client->roster, seat);
}

int32_t lockstep_client_own_seat(const lockstep_client *client) {
    return client->seat;
}

lockstep_role lockstep_client_role(const lockstep_client *client) {
    return (lockstep_role)client->identity.role;
}

uint32_t lockstep_client_seat_count(const lockstep_client *client) {
    return client->roster.count;
}

const char *lockstep_client_metadata(const lockstep_client *client) {
    return client->metadata;
}

lockstep_status lockstep_client_ticket(const lockstep_client *client, char ticket[LOCKSTEP_TICKET_SIZE]) {
    if (client->offline) {
        return LOCKSTEP_ERROR_NOT_ALLOWED;
    }
    if (!client->joined) {
        return client->phase == LS_CLOSED ? LOCKSTEP_ERROR_CLOSED : LOCKSTEP_TRY_LATER;
    }
    ls_credential_ticket_text(&client->identity.credential, ticket);
    return LOCKSTEP_OK;
}
