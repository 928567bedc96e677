#include "relay/session/lookup.h"

#include <string.h>

#include "relay/cluster/inquiries.h"
#include "relay/session/capacity.h"
#include "relay/session/directory.h"
#include "relay/session/phases.h"
#include "relay/session/spent.h"

static const ls_spent_room *spent_for(const ls_shard *shard, const ls_join_request *request) {
    return request->kind == LS_CREDENTIAL_TOKEN ? ls_spent_find(shard, request->claims.room) : NULL;
}

/* An ended match of that name whose end delayed spectators have not seen yet. */
static ls_room *find_broadcast(const ls_shard *shard, const char *name) {
    for (ls_list *node = shard->ended.previous; node != &shard->ended; node = node->previous) {
        ls_room *room = LS_OWNER(node, ls_room, in_ended);
        const ls_match *match = room->match;
        if (shard->now.ns - room->ended_ns < match->settings.spectator_delay_ns && !room->is_closed &&
            !match->was_interrupted && strcmp(match->origin.room, name) == 0) {
            return room;
        }
    }
    return NULL;
}

static ls_room *find_by_name(const ls_shard *shard, const ls_join_request *request) {
    const ls_claims *claims = &request->claims;
    const ls_spent_room *spent = spent_for(shard, request);
    ls_room *room = ls_directory_by_name(shard, claims->room);
    /* While an ended match lingers, even a fresh token leads back to it. That is how a crashed game returns.
     */
    if (!room && spent) {
        room = ls_directory_by_id(shard, spent->match_id);
    }
    return !room && claims->role == LS_ROLE(SPECTATOR) ? find_broadcast(shard, claims->room) : room;
}

static ls_refusal check_access(const ls_room_settings *settings, uint64_t token_floor_s,
                               const ls_join_request *request) {
    bool has_token = request->kind == LS_CREDENTIAL_TOKEN;
    if (settings->access == LS_ACCESS_TOKEN && !has_token) {
        return LS_REFUSE(TOKEN_REQUIRED);
    }
    if (request->claims.queue[0] && strcmp(request->claims.queue, settings->queue) != 0) {
        return ls_refuse_with(LOCKSTEP_REASON_TOKEN_MISMATCH, "its queue is \"%s\"", request->claims.queue);
    }
    if (has_token && token_floor_s > 0 && request->claims.issued_s <= token_floor_s) {
        return ls_refuse_with(
            LOCKSTEP_REASON_MATCH_GONE,
            "this room has had its match; only a token whose iat is after %llu opens it again",
            (unsigned long long)token_floor_s);
    }
    return LS_NO_REFUSAL;
}

ls_refusal ls_lookup_check_version(const ls_join_request *request, const char *expected) {
    if (strcmp(request->game_version, expected) == 0) {
        return LS_NO_REFUSAL;
    }
    return ls_refuse_with(LOCKSTEP_REASON_GAME_VERSION, "the room has \"%s\" and the client \"%s\"", expected,
                          request->game_version);
}

ls_refusal ls_lookup_room(const ls_shard *shard, const ls_join_request *request, ls_room **room) {
    const ls_claims *claims = &request->claims;
    if (claims->has_match && !claims->queue[0]) {
        *room = ls_directory_by_id(shard, claims->match_id);
        return *room && strcmp((*room)->match->origin.room, claims->room) == 0 ? LS_NO_REFUSAL
                                                                               : LS_REFUSE(MATCH_GONE);
    }
    *room = find_by_name(shard, request);
    if (*room) {
        return check_access(&(*room)->match->settings, (*room)->match->origin.token_floor_s, request);
    }
    const ls_room_settings *settings = ls_settings_find_room(shard->settings, claims->room);
    const ls_spent_room *spent = spent_for(shard, request);
    if (!settings) {
        return LS_REFUSE(UNKNOWN_ROOM);
    }
    ls_refusal refusal = check_access(settings, spent ? spent->token_floor_s : 0, request);
    if (refusal.reason || settings->queue[0]) {
        return refusal;
    }
    if (shard->is_draining) {
        return LS_REFUSE(DRAINING);
    }
    if (settings->api_only) {
        return ls_refuse_with(LOCKSTEP_REASON_UNKNOWN_ROOM,
                              "it opens only when the game's backend creates it");
    }
    return settings->game_version[0] ? ls_lookup_check_version(request, settings->game_version)
                                     : LS_NO_REFUSAL;
}

ls_whereabouts ls_lookup_locate(const ls_connection *connection, uint32_t epoch, ls_relay_address *relay) {
    ls_shard *shard = connection->shard;
    const ls_claims *claims = &connection->handshake->request.claims;
    const ls_room_settings *rule = ls_settings_find_room(shard->settings, claims->room);
    bool names_match = claims->has_match && !claims->queue[0];
    ls_inquiry inquiry = {.room = claims->room,
                          .match_id = names_match ? claims->match_id : NULL,
                          .opens = !names_match && rule && !rule->api_only,
                          .epoch = epoch,
                          .since = connection->handshake->inquired};
    ls_whereabouts answer = ls_inquire(shard, &inquiry);
    connection->handshake->inquired = inquiry.since;
    *relay = inquiry.relay;
    return answer;
}

ls_refusal ls_lookup_queue(const ls_shard *shard, const ls_join_request *request,
                           const ls_room_settings **rule) {
    *rule = ls_settings_find_queue(shard->settings, request->claims.room);
    return *rule ? check_access(*rule, 0, request) : LS_REFUSE(UNKNOWN_QUEUE);
}

static bool is_anonymous(const ls_room_settings *settings, const ls_join_request *request) {
    return settings->access == LS_ACCESS_OPEN && request->kind != LS_CREDENTIAL_TOKEN;
}

ls_refusal ls_lookup_open(ls_shard *shard, const ls_join_request *request, const ls_room_settings *settings,
                          ls_match_origin origin, ls_room **room) {
    if (shard->is_draining) {
        return LS_REFUSE(DRAINING);
    }
    const ls_spent_room *spent = spent_for(shard, request);
    const char *lack = ls_capacity_lack_of_room(shard, settings, is_anonymous(settings, request));
    if (lack) {
        return ls_refuse_with(LOCKSTEP_REASON_SERVER_FULL, "it %s", lack);
    }
    origin.token_floor_s = spent && !settings->queue[0] ? spent->token_floor_s : 0;
    ls_label_copy(origin.room, request->claims.room);
    *room = ls_phases_open(shard, settings, &origin, request->game_version);
    return *room ? LS_NO_REFUSAL : LS_REFUSE(OUT_OF_MEMORY);
}

static bool is_attended(const ls_room *room) {
    LS_EACH_MEMBER(room, member) {
        if (member->participant->is_present) {
            return true;
        }
    }
    return false;
}

bool ls_lookup_make_space(ls_shard *shard, const ls_room *spared, const ls_join_request *request) {
    bool is_without_token = is_anonymous(&spared->match->settings, request);
    for (ls_list *node = shard->ended.next;
         !ls_capacity_has_place(shard, is_without_token) && node != &shard->ended; node = node->next) {
        ls_room *room = LS_OWNER(node, ls_room, in_ended);
        if (room != spared && room->member_count > 0 && !is_attended(room)) {
            ls_phases_close(room, LOCKSTEP_REASON_MATCH_GONE);
        }
    }
    return ls_capacity_has_place(shard, is_without_token);
}
