#include "relay/session/authentication.h"

#include <inttypes.h>
#include <string.h>

#include "relay/net/handshake.h"
#include "relay/session/lookup.h"
#include "relay/session/numbers.h"

#define NOT_BEFORE_LEEWAY_S 60 /* libraries set nbf to their own "now" */

static ls_refusal check_token(const ls_shard *shard, const ls_hello *hello, ls_join_request *request) {
    ls_claims *claims = &request->claims;
    ls_claims token;
    const char *problem = ls_token_read(hello->shown, shard->settings->token_audience, &token);
    uint64_t now_s = shard->now.unix_ns / LS_SECOND;
    if (problem) {
        return ls_refuse_with(LOCKSTEP_REASON_BAD_TOKEN, "%s", problem);
    }
    if (now_s >= token.expires_s) {
        return ls_refuse_with(LOCKSTEP_REASON_TOKEN_EXPIRED, "%" PRIu64 " s ago, by the server's clock",
                              now_s - token.expires_s);
    }
    if (now_s + NOT_BEFORE_LEEWAY_S < token.not_before_s) {
        return ls_refuse_with(LOCKSTEP_REASON_BAD_TOKEN,
                              "the claim nbf is %" PRIu64 " s ahead of the server's clock",
                              token.not_before_s - now_s);
    }
    if (!token.queue[0] && (request->searches || strcmp(token.room, claims->room) != 0)) {
        return ls_refuse_with(LOCKSTEP_REASON_TOKEN_MISMATCH, "its room is \"%s\"", token.room);
    }
    memcpy(token.room, claims->room, sizeof token.room); /* the look-up checks a queue's token */
    if (claims->player[0] && strcmp(token.player, claims->player) != 0) {
        return ls_refuse_with(LOCKSTEP_REASON_TOKEN_MISMATCH, "its player is \"%s\"", token.player);
    }
    /* A client may ask for less than its token gives, never for more. */
    token.role = claims->role == LS_ROLE(SPECTATOR) ? claims->role : token.role;
    *claims = token;
    return LS_NO_REFUSAL;
}

static bool read_payload(ls_shard *shard, ls_bytes payload, ls_join_request *request) {
    ls_arena *arena = &shard->packet_arena;
    const ls_pb_hello *hello =
        ls_arena_reset(arena, LS_PACKET_ARENA_SIZE) ? LS_DECODE(hello, arena, payload) : NULL;
    if (!hello || (uint32_t)hello->role > LS_ROLE(REFEREE)) {
        return false;
    }
    /* Only a token makes a referee, and a ticket leads to whatever place it names. */
    request->claims.role = hello->role == LS_ROLE(SPECTATOR) ? hello->role : LS_ROLE(PLAYER);
    request->searches = hello->searches && request->kind != LS_CREDENTIAL_TICKET;
    return ls_label_copy(request->claims.player, hello->player) &&
           ls_label_copy(request->game_version, hello->game_version) &&
           ls_label_copy(request->platform, hello->platform) &&
           (request->claims.player[0] || request->searches || request->kind != LS_CREDENTIAL_OPEN);
}

static ls_refusal check_hello(ls_shard *shard, const ls_hello *hello, ls_bytes payload,
                              ls_join_request *request) {
    ls_claims *claims = &request->claims;
    *request = (ls_join_request){.kind = hello->kind};
    memcpy(claims->room, hello->room, sizeof(ls_name));
    if (!read_payload(shard, payload, request)) {
        return ls_refuse_with(LOCKSTEP_REASON_PROTOCOL_ERROR, "the Hello has a bad name, label or role");
    }
    if (hello->kind == LS_CREDENTIAL_TICKET) {
        claims->has_match = true;
        memcpy(claims->match_id, hello->shown.data, LOCKSTEP_MATCH_ID_SIZE);
        request->member = (uint32_t)ls_get_be(hello->shown.data + LOCKSTEP_MATCH_ID_SIZE, 4);
        claims->role = request->member & LS_SPECTATOR_BIT ? LS_ROLE(SPECTATOR) : claims->role;
        return LS_NO_REFUSAL;
    }
    ls_refusal refusal =
        hello->kind == LS_CREDENTIAL_TOKEN ? check_token(shard, hello, request) : LS_NO_REFUSAL;
    if (refusal.reason) {
        return refusal;
    }
    ls_room *room = NULL;
    const ls_room_settings *rule = NULL;
    if (request->searches) {
        return ls_lookup_queue(shard, request, &rule);
    }
    refusal = ls_lookup_room(shard, request, &room);
    /* In a cluster, only what the config says holds wherever the room is. The rest waits for the claim. */
    bool is_final = refusal.reason == LOCKSTEP_REASON_TOKEN_REQUIRED ||
                    refusal.reason == LOCKSTEP_REASON_TOKEN_MISMATCH ||
                    (refusal.reason == LOCKSTEP_REASON_UNKNOWN_ROOM &&
                     !ls_settings_find_room(shard->settings, claims->room));
    return !shard->cluster || is_final ? refusal : LS_NO_REFUSAL;
}

void ls_authenticate(ls_connection *connection) {
    ls_hello hello;
    ls_noise noise;
    uint8_t payload[LOCKSTEP_DATAGRAM_MAX];
    if (!ls_handshake_decrypt(connection, &hello, &noise, payload)) {
        return;
    }
    ls_refusal refusal = check_hello(connection->shard, &hello,
                                     (ls_bytes){payload, hello.noise_message.size - LS_NOISE_OVERHEAD},
                                     &connection->handshake->request);
    if (refusal.reason) {
        ls_notify_refusal(connection, &refusal);
    } else if (connection->shard->cluster && !connection->handshake->request.searches) {
        /* Ask now, so that the answer is there when the claim comes. */
        ls_lookup_locate(connection, 0, &(ls_relay_address){0});
    }
    ls_handshake_welcome(connection, &noise, &refusal);
}

void ls_notify_refusal(const ls_connection *connection, const ls_refusal *refusal) {
    const ls_claims *claims = &connection->handshake->request.claims;
    ls_shard_notify(connection->shard, &(ls_notice){
                                           .type = LS_NOTICE_REFUSED,
                                           .room = claims->room,
                                           .player = claims->player[0] ? claims->player : NULL,
                                           .path = &connection->path,
                                           .reason = refusal->reason,
                                           .detail = refusal->detail[0] ? refusal->detail : NULL,
                                       });
}
