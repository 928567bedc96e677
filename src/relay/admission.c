#include "relay/admission.h"

#include <string.h>

#include "relay/connection.h"
#include "relay/match.h"
#include "relay/member.h"

#define REFUSE(NAME) ((ls_verdict){.reason = LOCKSTEP_REASON_##NAME})
#define CONSENT ((ls_verdict){0})

typedef struct admission {
    ls_relay *relay;
    const ls_connection *connection;
    const ls_applicant *applicant;
    const ls_pb_claim *claim;
    ls_match *match;
    ls_member *member; /* NULL for a newcomer */
    uint32_t seat;
} admission;

static ls_verdict find_match(admission *entry) {
    ls_relay *relay = entry->relay;
    const ls_claims *claims = &entry->applicant->claims;
    if (claims->has_match) {
        entry->match = ls_match_by_id(relay, claims->match_id);
        return entry->match && strcmp(entry->match->room, claims->room) == 0 ? CONSENT : REFUSE(MATCH_GONE);
    }
    entry->match = ls_match_by_room(relay, claims->room);
    if (entry->match) {
        return CONSENT;
    }
    if (relay->rooms.count >= relay->settings->max_rooms) {
        return REFUSE(SERVER_FULL);
    }
    entry->match = ls_match_create(relay, claims->room, entry->applicant->game_version);
    return entry->match ? CONSENT : REFUSE(OUT_OF_MEMORY);
}

static bool is_same_person(const ls_member *member, const ls_applicant *applicant) {
    if (applicant->kind == LS_CREDENTIAL_TICKET) {
        return member->number == applicant->member;
    }
    return member->role == applicant->claims.role && strcmp(member->name, applicant->claims.player) == 0;
}

static ls_member *find_member(const ls_match *match, const ls_applicant *applicant) {
    for (ls_list *node = match->members.next; node != &match->members; node = node->next) {
        ls_member *member = LS_OWNER(node, ls_member, in_match);
        if (is_same_person(member, applicant)) {
            return member;
        }
    }
    return NULL;
}

static ls_verdict check_return(const admission *entry) {
    const ls_member *member = entry->member;
    ls_credential_kind kind = entry->applicant->kind;
    bool same_process = member->instance == entry->claim->instance;
    /* A name alone proves nothing, unless the process that gave it before is still waiting for its ticket. */
    if (!same_process && kind != LS_CREDENTIAL_TICKET &&
        !(kind == LS_CREDENTIAL_TOKEN && member->has_token)) {
        return REFUSE(NAME_TAKEN);
    }
    /* A process that was replaced unawares numbers its inputs as its successor does. */
    if (entry->connection->serial < member->connection_serial ||
        (!same_process && entry->claim->input_sequence > 0)) {
        return REFUSE(REPLACED);
    }
    return CONSENT;
}

static ls_verdict choose_seat(admission *entry) {
    const ls_match *match = entry->match;
    const ls_claims *claims = &entry->applicant->claims;
    if (claims->has_seat && claims->seat >= match->settings.players) {
        return ls_verdict_with(LOCKSTEP_REASON_TOKEN_MISMATCH, "its seat is %u, and the room has %u",
                               claims->seat, match->settings.players);
    }
    if (match->player_count == match->settings.players) {
        return REFUSE(ROOM_FULL);
    }
    if (match->phase != LS_LOBBY && !match->settings.late_join) {
        return REFUSE(MATCH_STARTED);
    }
    if (claims->has_seat) {
        entry->seat = claims->seat;
        return match->seats[entry->seat].member ? REFUSE(SEAT_TAKEN) : CONSENT;
    }
    while (match->seats[entry->seat].member) {
        entry->seat++;
    }
    return CONSENT;
}

static ls_verdict check_newcomer(admission *entry) {
    const ls_match *match = entry->match;
    if (entry->applicant->kind == LS_CREDENTIAL_TICKET || entry->claim->input_sequence > 0) {
        return REFUSE(SEAT_LOST);
    }
    if (match->phase == LS_ENDED) {
        return REFUSE(MATCH_GONE);
    }
    if (entry->relay->counters.members >= entry->relay->settings->max_members) {
        return REFUSE(SERVER_FULL);
    }
    if (entry->applicant->claims.role == LS_ROLE(PLAYER)) {
        return choose_seat(entry);
    }
    if (match->spectator_count >= match->settings.spectators) {
        return ls_verdict_with(LOCKSTEP_REASON_ROOM_FULL, "it takes %u spectators",
                               match->settings.spectators);
    }
    return CONSENT;
}

static ls_verdict check_cursors(const admission *entry) {
    const ls_pb_claim *claim = entry->claim;
    const ls_byte_log *log = &entry->match->log;
    uint64_t sealed = entry->member ? ls_member_inputs_sealed(entry->member) : 0;
    if (claim->instance == 0 || claim->log_offset > log->end || claim->input_sequence > sealed + 1 ||
        claim->input_offset > LS_STREAM_OFFSET_MAX) {
        return ls_verdict_with(LOCKSTEP_REASON_PROTOCOL_ERROR, "the claim does not fit the match");
    }
    return claim->log_offset < log->start ? REFUSE(HISTORY_GONE) : CONSENT;
}

static ls_verdict decide(admission *entry) {
    ls_verdict verdict = find_match(entry);
    if (!verdict.reason) {
        verdict = ls_proof_check_version(entry->applicant, entry->match->game_version);
    }
    if (!verdict.reason) {
        entry->member = find_member(entry->match, entry->applicant);
        verdict = entry->member ? check_return(entry) : check_newcomer(entry);
    }
    return verdict.reason ? verdict : check_cursors(entry);
}

void ls_admit(ls_connection *connection, const ls_pb_claim *claim) {
    admission entry = {
        connection->relay, connection, &connection->handshake->applicant, claim, NULL, NULL, 0};
    ls_verdict verdict = decide(&entry);
    if (!verdict.reason && !entry.member) {
        entry.member = ls_member_create(entry.match, entry.applicant, entry.seat);
        verdict = entry.member ? CONSENT : REFUSE(OUT_OF_MEMORY);
    }
    if (!verdict.reason) {
        ls_member_attach(entry.member, connection, claim);
        return;
    }
    ls_proof_notify_refusal(entry.relay, entry.applicant, &connection->path, &verdict);
    ls_connection_close(connection, &verdict, NULL);
    if (entry.match) {
        ls_match_review(entry.match);
    }
}
