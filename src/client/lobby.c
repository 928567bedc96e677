/* A queue's lobby as the game sees it, and the host's requests. */
#include "client/core.h"

#include <stdio.h>
#include <string.h>

lockstep_lobby ls_lobby_view(const ls_pb_lobby *message) {
    uint32_t seats = (uint32_t)ls_min(message->seats, LOCKSTEP_SEATS_MAX);
    bool has_host = message->host[0] && message->host_seat < seats;
    return (lockstep_lobby){.room = message->room,
                            .code = message->code,
                            .game_version = message->game_version,
                            .attributes = message->attributes,
                            .metadata = message->metadata,
                            .host = message->host,
                            .host_seat = has_host ? (int32_t)message->host_seat : -1,
                            .revision = message->revision,
                            .seats = seats,
                            .players = (uint32_t)ls_min(message->players, seats),
                            .is_private = message->is_private,
                            .is_locked = message->is_locked,
                            .has_started = message->has_started};
}

lockstep_reason ls_client_read_lobby(lockstep_client *client, ls_bytes body) {
    bool had_lobby = client->lobby.room != NULL;
    client->lobby = (lockstep_lobby){0};
    if (!ls_arena_reset_for_record(&client->lobby_arena, body.size)) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    const ls_pb_lobby *message = LS_DECODE(lobby, &client->lobby_arena, body);
    if (!message) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    if (message->revision != client->status.revision) {
        client->status.revision = message->revision;
        client->status.ready &=
            !had_lobby; /* only a change of the lobby resets `ready`, and not its first record */
        client->session.status_sent = false;
    }
    client->lobby = ls_lobby_view(message);
    client->reported.lobby_is_stale = true;
    snprintf(client->metadata, sizeof client->metadata, "%s", message->metadata);
    return LOCKSTEP_REASON_NONE;
}

const lockstep_lobby *lockstep_client_lobby(const lockstep_client *client) {
    return client->lobby.room ? &client->lobby : NULL;
}

const lockstep_lobby_page *lockstep_client_lobby_page(const lockstep_client *client) {
    return client->search.page.lobbies ? &client->search.page : NULL;
}

lockstep_status lockstep_client_set_metadata(lockstep_client *client, const char *metadata) {
    if (!metadata || !ls_is_utf8(metadata)) {
        return LOCKSTEP_ERROR_ARGUMENT;
    }
    if (strlen(metadata) > LOCKSTEP_LOBBY_METADATA_MAX) {
        return LOCKSTEP_ERROR_SIZE;
    }
    ls_pb_request request = LS_PB_INIT(REQUEST);
    request.type = LS_REQUEST(METADATA);
    request.text = ls_pb_text(metadata);
    lockstep_status status = ls_client_may_send(client);
    return status ? status : ls_client_send_control(client, LS_RECORD(REQUEST), &request.base);
}

lockstep_status lockstep_client_set_locked(lockstep_client *client, bool is_locked) {
    return ls_client_ask(client, LS_REQUEST(LOCK), is_locked);
}

lockstep_status lockstep_client_open_lobby(lockstep_client *client) {
    return ls_client_ask(client, LS_REQUEST(OPEN), 0);
}

lockstep_status lockstep_client_start(lockstep_client *client) {
    return ls_client_ask(client, LS_REQUEST(START), 0);
}
