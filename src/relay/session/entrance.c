#include "relay/session/entrance.h"

#include <string.h>

#include "relay/session/directory.h"
#include "relay/session/lookup.h"
#include "relay/session/numbers.h"
#include "relay/session/passes.h"
#include "relay/session/quotas.h"
#include "relay/session/seating.h"

static ls_refusal open_planned(ls_shard *shard, const ls_join_request *request, const ls_offer *offer,
                               ls_room **room) {
    ls_match_origin origin = {0};
    memcpy(origin.code, offer->code, sizeof origin.code);
    memcpy(origin.attributes, offer->attributes, sizeof origin.attributes);
    ls_refusal refusal = ls_lookup_open(
        shard, request, ls_settings_find_room(shard->settings, request->claims.room), origin, room);
    if (refusal.reason) {
        ls_matchmaker_withdraw(ls_shard_matchmaker(shard), offer->code, NULL);
        return refusal;
    }
    bool is_private = offer->kind == LOCKSTEP_SEARCH_CREATE;
    ls_lobby lobby = {.is_hosted = is_private, .is_private = is_private};
    ls_room_apply(*room, (ls_match_record){.type = LS_MATCH_LOBBY, .lobby = &lobby});
    return LS_NO_REFUSAL;
}

/* ---- A rematch ----
 *
 * It is a private lobby in which the last match's players have their seats already, and are absent. */

static bool has_seat(const ls_match *match, uint64_t person) {
    for (uint32_t i = 0; i < match->settings.players; i++) {
        if (match->seats[i].occupant && match->seats[i].occupant->person == person) {
            return true;
        }
    }
    return false;
}

/* Returns the player's new number, or 0 if out of memory. */
static uint32_t carry_player(ls_room *room, ls_participant player) {
    player.number = ls_number_draw(room, player.role);
    player.is_present = false;
    player.instance_hash = 0;
    player.disconnects = 0;
    return ls_seating_add(room, &player) ? player.number : 0;
}

static ls_refusal carry_over(const ls_room *last, ls_room *room, const ls_join_request *request) {
    const ls_match *ended = last->match;
    ls_matchmaker *matchmaker = ls_shard_matchmaker(room->shard);
    ls_lobby lobby = {.quorum = ended->lobby.quorum, .is_hosted = ended->lobby.is_hosted, .is_private = true};
    ls_refusal refusal = LS_NO_REFUSAL;
    for (uint32_t i = 0; !refusal.reason && i < ended->settings.players; i++) {
        const ls_participant *earlier = ended->seats[i].occupant;
        if (!earlier || ls_matchmaker_has_moved_on(matchmaker, ended->origin.code, earlier->person)) {
            continue;
        }
        if (!ls_lookup_make_space(room->shard, last, request)) {
            return LS_REFUSE(SERVER_FULL);
        }
        uint32_t number = carry_player(room, *earlier);
        lobby.host = earlier->number == ended->lobby.host ? number : lobby.host;
        refusal = number ? refusal : LS_REFUSE(OUT_OF_MEMORY);
    }
    for (size_t i = 0; !refusal.reason && i < LS_ITEM_COUNT(&ended->bans, ls_ban); i++) {
        ls_ban ban = LS_ITEMS(&ended->bans, ls_ban)[i];
        ban.number = LS_SPECTATOR_BIT | (uint32_t)i; /* a player's old number may be a newcomer's now */
        refusal = ls_seating_ban(room, ban) ? refusal : LS_REFUSE(OUT_OF_MEMORY);
    }
    ls_room_apply(room, (ls_match_record){.type = LS_MATCH_LOBBY, .lobby = &lobby});
    return refusal;
}

static ls_refusal open_rematch(const ls_connection *connection, const ls_room *last, ls_room **room) {
    const ls_match *ended = last->match;
    const ls_join_request *request = &connection->handshake->request;
    ls_room_settings settings = *ls_settings_find_room(connection->shard->settings, ended->origin.room);
    if (settings.players != ended->settings.players || settings.teams != ended->settings.teams) {
        return ls_refuse_with(LOCKSTEP_REASON_MATCH_GONE, "the queue's seats or teams have changed");
    }
    if (ended->lobby.is_hosted) {
        memcpy(settings.metadata, ended->settings.metadata, sizeof settings.metadata);
    }
    ls_refusal refusal = ls_lookup_check_version(request, ended->game_version);
    refusal =
        refusal.reason ? refusal : ls_lookup_open(connection->shard, request, &settings, ended->origin, room);
    if (refusal.reason) {
        return refusal;
    }
    refusal = ls_quota_check_newcomer(*room, request, &connection->path);
    refusal = refusal.reason ? refusal : carry_over(last, *room, request);
    for (ls_member *member = NULL; refusal.reason && (member = ls_room_first_member(*room));) {
        ls_seating_remove(member, LOCKSTEP_REASON_NONE);
    }
    return refusal;
}

ls_refusal ls_entrance_pass(const ls_connection *connection, const ls_pb_claim *claim, ls_visitor *visitor,
                            ls_room **room) {
    ls_shard *shard = connection->shard;
    const ls_join_request *request = &connection->handshake->request;
    visitor->person = ls_person_of(shard, request, claim->guest);
    if (*room && request->kind == LS_CREDENTIAL_TOKEN && !request->claims.queue[0]) {
        visitor->came_by_code = request->claims.role == LS_ROLE(PLAYER); /* the backend has named this room */
        return LS_NO_REFUSAL;
    }
    ls_offer offer;
    ls_refusal refusal = ls_pass_read(shard, request, visitor->person, ls_bytes_of(claim->pass), &offer);
    if (refusal.reason || *room) {
        visitor->came_by_code = !refusal.reason && offer.kind == LOCKSTEP_SEARCH_CODE;
        visitor->is_stranger = !refusal.reason && offer.kind == LOCKSTEP_SEARCH_QUICK;
        visitor->lobby_only = !refusal.reason && offer.lobby_only;
        return refusal;
    }
    const ls_room *ended = ls_directory_latest(shard, request->claims.room);
    if (ended && offer.kind == LOCKSTEP_SEARCH_REMATCH && has_seat(ended->match, visitor->person)) {
        return open_rematch(connection, ended, room);
    }
    return !ended && offer.opens ? open_planned(shard, request, &offer, room) : LS_REFUSE(MATCH_GONE);
}
