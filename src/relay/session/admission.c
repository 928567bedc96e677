#include "relay/session/admission.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "match/teams.h"
#include "relay/cluster/quorum.h"
#include "relay/session/authentication.h"
#include "relay/session/entrance.h"
#include "relay/session/lookup.h"
#include "relay/session/numbers.h"
#include "relay/session/quotas.h"
#include "relay/session/seating.h"
#include "relay/session/snapshots.h"

typedef struct admission {
    ls_shard *shard;
    const ls_connection *connection;
    const ls_join_request *request;
    const ls_pb_claim *claim;
    ls_room *room;
    ls_member *member; /* NULL for a newcomer */
    uint32_t number;   /* of the place that the credential leads to; 0 if it names none */
    uint32_t seat;
    const ls_reservation *reservation;
    ls_visitor visitor; /* all zeros for a ticket, and outside a queue */
} admission;

static bool is_spectator_by_token(const ls_join_request *request) {
    return request->kind == LS_CREDENTIAL_TOKEN && request->claims.role == LS_ROLE(SPECTATOR);
}

static uint32_t number_claimed(const admission *entry) {
    const ls_join_request *request = entry->request;
    return is_spectator_by_token(request) ? ls_number_of_spectator(entry->room, request->claims.player)
                                          : request->member;
}

static bool is_banned(const admission *entry) {
    if (entry->visitor.person) {
        return ls_match_bans_person(entry->room->match, entry->visitor.person);
    }
    return (entry->number && ls_match_bans_number(entry->room->match, entry->number)) ||
           (entry->request->kind != LS_CREDENTIAL_TICKET &&
            ls_match_bans_name(entry->room->match, entry->request->claims.player,
                               entry->request->claims.role));
}

static bool is_same_person(const ls_member *member, const admission *entry) {
    const ls_join_request *request = entry->request;
    bool has_number = member->number == entry->number;
    bool has_name = member->role == request->claims.role &&
                    strcmp(member->participant->name, request->claims.player) == 0;
    if (request->kind == LS_CREDENTIAL_TICKET) {
        return has_number;
    }
    if (entry->visitor.person) {
        return member->role == request->claims.role && member->participant->person == entry->visitor.person;
    }
    /* Without a token a spectator may have chosen its name, which must not keep out the token for that name.
     */
    return entry->number && !member->participant->has_token ? has_number : has_name;
}

static ls_member *find_member(const admission *entry) {
    ls_member *member = ls_room_first_member(entry->room);
    while (member && !is_same_person(member, entry)) {
        member = ls_member_next(member);
    }
    return member;
}

static bool is_same_process(const ls_member *member, const ls_pb_claim *claim) {
    return member->participant->instance_hash == ls_instance_hash(claim->instance);
}

static ls_refusal check_return(const admission *entry) {
    const ls_member *member = entry->member;
    ls_credential_kind kind = entry->request->kind;
    bool same_process = is_same_process(member, entry->claim);
    /* A name alone proves nothing, unless the process that gave it before is still waiting for its ticket. */
    if (!same_process && member->number != entry->number && !entry->visitor.person &&
        !(kind == LS_CREDENTIAL_TOKEN && member->participant->has_token)) {
        return LS_REFUSE(NAME_TAKEN);
    }
    /* A process that does not know it was replaced would number its inputs as its successor does. */
    if (entry->connection->serial < member->connection_serial ||
        (!same_process && entry->claim->input_sequence > 0)) {
        return LS_REFUSE(REPLACED);
    }
    return LS_NO_REFUSAL;
}

/* A report stands, so its seat is not given to somebody who might make another. */
static bool is_free(const ls_seat *seat) {
    return !seat->occupant && !seat->has_result;
}

static ls_refusal take_reserved_seat(admission *entry) {
    const ls_match *match = entry->room->match;
    entry->reservation = ls_match_roster_find_player(match->origin.roster, entry->request->claims.player);
    if (!entry->reservation) {
        return LS_REFUSE(NOT_ON_ROSTER);
    }
    if (match->phase != LS_LOBBY && !match->settings.late_join) {
        return LS_REFUSE(MATCH_STARTED);
    }
    entry->seat = entry->reservation->seat;
    return is_free(&match->seats[entry->seat]) ? LS_NO_REFUSAL : LS_REFUSE(SEAT_TAKEN);
}

static ls_refusal choose_seat(admission *entry) {
    const ls_match *match = entry->room->match;
    const ls_claims *claims = &entry->request->claims;
    if (claims->has_seat && claims->seat >= match->settings.players) {
        return ls_refuse_with(LOCKSTEP_REASON_TOKEN_MISMATCH, "its seat is %u, and the room has %u",
                              claims->seat, match->settings.players);
    }
    while (entry->seat < match->settings.players && !is_free(&match->seats[entry->seat])) {
        entry->seat++;
    }
    if (entry->seat == match->settings.players) {
        return LS_REFUSE(ROOM_FULL);
    }
    if (match->phase != LS_LOBBY && !match->settings.late_join) {
        return LS_REFUSE(MATCH_STARTED);
    }
    entry->seat = claims->has_seat ? claims->seat : entry->seat;
    return is_free(&match->seats[entry->seat]) ? LS_NO_REFUSAL : LS_REFUSE(SEAT_TAKEN);
}

/* A spectator has nothing that a lost place, or a restart, could take from it. */
static bool is_returning_spectator(const ls_join_request *request) {
    return request->kind == LS_CREDENTIAL_TICKET && (request->member & LS_SPECTATOR_BIT);
}

/* Once the place is found this is its role, since a ticket leads there whatever the client asks to be. */
static ls_role role_of(const admission *entry) {
    return entry->member ? entry->member->role : entry->request->claims.role;
}

static ls_refusal check_newcomer(admission *entry) {
    const ls_match *match = entry->room->match;
    const ls_join_request *request = entry->request;
    if (!is_returning_spectator(request) &&
        (request->kind == LS_CREDENTIAL_TICKET || entry->claim->input_sequence > 0)) {
        return LS_REFUSE(SEAT_LOST);
    }
    if (match->phase == LS_ENDED && role_of(entry) != LS_ROLE(SPECTATOR)) {
        return ls_refuse_with(LOCKSTEP_REASON_MATCH_GONE, "it has ended");
    }
    if (match->lobby.is_private && entry->visitor.is_stranger) { /* its pass was for the match before */
        return LS_REFUSE(MATCH_GONE);
    }
    if (match->lobby.is_locked && role_of(entry) != LS_ROLE(REFEREE) && !is_returning_spectator(request)) {
        return LS_REFUSE(LOBBY_LOCKED);
    }
    ls_refusal refusal = ls_quota_check_newcomer(entry->room, request, &entry->connection->path);
    if (refusal.reason) {
        return refusal;
    }
    if (!ls_lookup_make_space(entry->shard, entry->room, request)) {
        return LS_REFUSE(SERVER_FULL);
    }
    if (role_of(entry) == LS_ROLE(PLAYER)) {
        return ls_match_roster_count(match->origin.roster) > 0 ? take_reserved_seat(entry)
                                                               : choose_seat(entry);
    }
    if (role_of(entry) == LS_ROLE(REFEREE)) {
        entry->seat = LOCKSTEP_SEAT_REFEREE;
        return ls_match_seat(match, entry->seat)->occupant
                   ? ls_refuse_with(LOCKSTEP_REASON_ROOM_FULL, "it has a referee")
                   : LS_NO_REFUSAL;
    }
    if (entry->room->spectator_count >= match->settings.spectators) {
        return ls_refuse_with(LOCKSTEP_REASON_ROOM_FULL, "it takes %u spectators",
                              match->settings.spectators);
    }
    return LS_NO_REFUSAL;
}

/* Check the offset before the checksum. Otherwise a delayed spectator could try checksums for bytes that it
 * may not see yet, and learn them one at a time. A restore knows only roughly how much had been shown. */
static bool is_beyond_delay(const admission *entry) {
    const ls_commit_log *log = &entry->room->log;
    return role_of(entry) == LS_ROLE(SPECTATOR) &&
           entry->claim->log_offset > ls_max(ls_commit_log_delayed(log).offset, log->restored_offset);
}

static bool claims_unsealed_inputs(const admission *entry) {
    return entry->claim->input_sequence > (entry->member ? ls_member_inputs_sealed(entry->member) : 0) + 1;
}

static ls_refusal check_cursors(const admission *entry) {
    const ls_pb_claim *claim = entry->claim;
    const ls_commit_log *log = &entry->room->log;
    if (claim->instance == 0 || claim->input_offset > LS_STREAM_OFFSET_MAX) {
        return ls_refuse_with(LOCKSTEP_REASON_PROTOCOL_ERROR, "the claim is malformed");
    }
    /* The match may have started since the search. */
    if (entry->visitor.lobby_only && entry->room->phase != LS_LOBBY &&
        !(entry->member && is_same_process(entry->member, claim))) {
        return LS_REFUSE(MATCH_STARTED);
    }
    if (entry->room->match->is_compressed && !claim->compact) {
        return ls_refuse_with(LOCKSTEP_REASON_PROTOCOL_VERSION,
                              "this client cannot read the match's compressed inputs: update it, or turn off "
                              "the room's compress_inputs");
    }
    if (is_beyond_delay(entry) || !ls_commit_log_may_match(log, claim->log_offset, claim->log_checksum) ||
        claims_unsealed_inputs(entry)) {
        return LS_REFUSE(HISTORY_MISMATCH);
    }
    bool has_way_in = ls_commit_log_reaches(log, claim->log_offset) ||
                      (claim->snapshots && ls_snapshots_are_possible(entry->room));
    return has_way_in ? LS_NO_REFUSAL : LS_REFUSE(HISTORY_GONE);
}

/* The first player or referee sets a lobby's game version. Until one comes, the first spectator does. */
static bool takes_over_lobby(const admission *entry) {
    return entry->room->match->last_member == 0 &&
           (entry->request->claims.role != LS_ROLE(SPECTATOR) || entry->room->member_count == 0);
}

static void take_over_lobby(const admission *entry) {
    ls_room *room = entry->room;
    const char *version = entry->request->game_version;
    room->opened_ns = entry->shard->now.ns;
    if (strcmp(room->match->game_version, version) != 0) {
        ls_room_apply(room, (ls_match_record){.type = LS_MATCH_GAME_VERSION, .game_version = version});
        for (ls_member *spectator = NULL; (spectator = ls_room_first_member(room));) {
            ls_seating_remove(spectator, LOCKSTEP_REASON_GAME_VERSION);
        }
    }
}

static ls_refusal find_room(admission *entry) {
    const ls_join_request *request = entry->request;
    ls_refusal refusal = ls_lookup_room(entry->shard, request, &entry->room);
    if (refusal.reason || request->kind == LS_CREDENTIAL_TICKET) {
        return refusal;
    }
    const ls_room_settings *settings =
        entry->room ? &entry->room->match->settings
                    : ls_settings_find_room(entry->shard->settings, request->claims.room);
    if (settings->queue[0]) {
        return ls_entrance_pass(entry->connection, entry->claim, &entry->visitor, &entry->room);
    }
    return entry->room ? refusal
                       : ls_lookup_open(entry->shard, request, settings, (ls_match_origin){0}, &entry->room);
}

static ls_refusal decide(admission *entry) {
    ls_refusal refusal = find_room(entry);
    if (refusal.reason) {
        return refusal;
    }
    const ls_match *match = entry->room->match;
    if (match->was_interrupted || entry->room->failure) {
        return LS_REFUSE(MATCH_INTERRUPTED);
    }
    entry->number = number_claimed(entry);
    if (is_banned(entry)) {
        return LS_REFUSE(KICKED);
    }
    if (!takes_over_lobby(entry) || match->settings.game_version[0]) {
        refusal = ls_lookup_check_version(entry->request, match->game_version);
    }
    if (!refusal.reason) {
        entry->member = find_member(entry);
        refusal = entry->member ? check_return(entry) : check_newcomer(entry);
    }
    return refusal.reason ? refusal : check_cursors(entry);
}

static bool is_spectator_name_free(const ls_room *room, const char *name) {
    LS_EACH_MEMBER(room, member) {
        if (member->role == LS_ROLE(SPECTATOR) && strcmp(member->participant->name, name) == 0) {
            return false;
        }
    }
    return name[0] && !ls_match_bans_name(room->match, name, LS_ROLE(SPECTATOR));
}

/* A ticket holds no name. The HELLO's name is believed if the number proves it, or if anybody could have
 * taken it. */
static bool is_name_believed(const admission *entry) {
    const char *name = entry->request->claims.player;
    return !is_returning_spectator(entry->request) ||
           entry->number == ls_number_of_spectator(entry->room, name) ||
           (entry->room->match->settings.access == LS_ACCESS_OPEN &&
            is_spectator_name_free(entry->room, name));
}

static ls_member *add_member(const admission *entry) {
    const ls_claims *claims = &entry->request->claims;
    const ls_reservation *reserved = entry->reservation;
    bool keeps_number = entry->number && !ls_room_find_member(entry->room, entry->number);
    ls_participant newcomer = {.number =
                                   keeps_number ? entry->number : ls_number_draw(entry->room, claims->role),
                               .role = claims->role,
                               .seat = entry->seat,
                               .has_token = entry->request->kind == LS_CREDENTIAL_TOKEN,
                               .person = entry->visitor.person,
                               .team = reserved ? reserved->team : claims->team,
                               .data_size = reserved ? reserved->data_size : claims->data_size};
    memcpy(newcomer.data, reserved ? (const void *)reserved->data : claims->data, newcomer.data_size);
    ls_label_copy(newcomer.name, claims->player);
    if (entry->room->match->settings.teams > 0 && newcomer.role == LS_ROLE(PLAYER)) {
        newcomer.team = ls_teams_deal(entry->room->match);
    }
    if (entry->visitor.came_by_code && newcomer.role == LS_ROLE(PLAYER)) {
        ls_lobby lobby = entry->room->match->lobby;
        lobby.has_friends = true;
        ls_room_apply(entry->room, (ls_match_record){.type = LS_MATCH_LOBBY, .lobby = &lobby});
    }
    if (!is_name_believed(entry)) {
        snprintf(newcomer.name, sizeof newcomer.name, "#%08" PRIx32, newcomer.number);
    }
    ls_member *member = ls_seating_add(entry->room, &newcomer);
    if (member) {
        member->is_stranger = entry->visitor.is_stranger;
    }
    return member;
}

/* Each admission but a spectator's costs a checkpoint. The room's budget has a whole room of newcomers to
 * spare. */
static bool is_within_budget(const admission *entry) {
    ls_member *member = entry->member;
    uint64_t spare_ns = member ? 0 : entry->room->match->settings.players * LS_CHANGE_SPACING_NS;
    return role_of(entry) == LS_ROLE(SPECTATOR) ||
           ls_budget_take(member ? &member->connection_budget : &entry->room->newcomer_budget,
                          entry->shard->now.ns, LS_CHANGE_SPACING_NS, LS_CHANGE_BURST_NS + spare_ns);
}

/* After a crash, a client that has more of the log than the disk had gets no answer until the match knows
 * whether it can go on. */
static bool holds_back(const admission *entry) {
    ls_room *room = entry->room;
    if (!room || !room->match->is_unconfirmed ||
        (entry->claim->log_offset <= room->log.restored_offset && !claims_unsealed_inputs(entry))) {
        return false;
    }
    if (entry->member && !entry->member->connected) {
        entry->member->is_ahead = true;
        ls_room_wake(room);
    }
    return true;
}

/* A match that may be going on elsewhere neither judges anybody nor gives a new place. It admits no new
 * process either, which would number its inputs from an outdated count. At an heir such a process votes, and
 * waits. Returns whether the claim gets no answer yet, and may change the refusal. */
static bool defers(const admission *entry, ls_refusal *refusal) {
    ls_room *room = entry->room;
    ls_member *member = entry->member;
    bool is_heir = room && ls_room_is_inherited(room);
    bool is_held = room && ls_quorum_holds(room);
    if (refusal->reason == LOCKSTEP_REASON_HISTORY_MISMATCH && (is_heir || !is_held) && holds_back(entry)) {
        return true;
    }
    bool is_returning = member && !refusal->reason;
    if (!is_held || (is_returning && is_same_process(member, entry->claim))) {
        return false;
    }
    if (is_heir && is_returning) {
        member->waiting_ns = entry->shard->now.ns;
        ls_room_wake(room);
        return true;
    }
    *refusal = LS_REFUSE(CLUSTER_UNAVAILABLE);
    return is_heir && !room->ownership.is_stalled;
}

static void refuse(ls_connection *connection, const ls_refusal *refusal) {
    ls_notify_refusal(connection, refusal);
    ls_connection_close(connection, refusal, NULL, (ls_barrier){0});
}

/* Returns whether the room is this shard's business. A claim that gets no answer is repeated. */
static bool is_here(ls_connection *connection, const ls_pb_claim *claim) {
    ls_relay_address relay;
    ls_whereabouts answer = ls_lookup_locate(connection, claim->epoch, &relay);
    if (answer == LS_ELSEWHERE) {
        ls_connection_redirect(connection, &relay, 0);
    } else if (answer == LS_UNAVAILABLE) {
        refuse(connection, &LS_REFUSE(CLUSTER_UNAVAILABLE));
    }
    return answer == LS_HERE;
}

void ls_admit(ls_connection *connection, const ls_pb_claim *claim) {
    if (connection->shard->cluster && !is_here(connection, claim)) {
        return;
    }
    const ls_join_request *request = &connection->handshake->request;
    admission entry = {
        .shard = connection->shard, .connection = connection, .request = request, .claim = claim};
    ls_refusal refusal = decide(&entry);
    if (defers(&entry, &refusal) || (!refusal.reason && !is_within_budget(&entry))) {
        return;
    }
    if (!refusal.reason && !entry.member) {
        if (takes_over_lobby(&entry)) {
            take_over_lobby(&entry);
        }
        entry.member = add_member(&entry);
        refusal = entry.member ? LS_NO_REFUSAL : LS_REFUSE(OUT_OF_MEMORY);
    }
    if (refusal.reason) {
        refuse(connection, &refusal);
        return;
    }
    if (is_spectator_by_token(request) && entry.member->role == LS_ROLE(SPECTATOR)) {
        /* The spectator may have come by its ticket first, which holds no name. */
        ls_label_copy(entry.member->spectator->name, request->claims.player);
    }
    ls_room_apply(entry.room,
                  (ls_match_record){.type = LS_MATCH_TOKEN_USED,
                                    .token = {request->claims.issued_s, request->claims.expires_s}});
    ls_quota_charge(entry.member, &connection->path);
    ls_seating_attach(entry.member, connection, claim);
}
