#include "relay/control.h"

#include <sodium.h>
#include <string.h>

#include "relay/connection.h"
#include "relay/match.h"
#include "relay/member.h"
#include "relay/results.h"

#define UNACKNOWLEDGED_MAX (8 * LS_KIB)
#define QUEUE_MAX (32 * LS_KIB) /* for a client that asks and never listens */

static bool append(ls_member *member, ls_record_kind kind, const ProtobufCMessage *message) {
    return ls_record_append(&member->control, &member->match->relay->record, kind, message);
}

bool ls_control_send(ls_member *member, ls_record_kind kind, const ProtobufCMessage *message) {
    ls_member_wake(member, 0);
    return member->control.end - member->control.start < QUEUE_MAX && append(member, kind, message);
}

bool ls_control_admit(ls_member *member) {
    const ls_match *match = member->match;
    const ls_room_settings *settings = &match->settings;
    const ls_secret *secret = &match->relay->secrets->ticket;
    uint8_t shown[LS_TICKET_SHOWN_SIZE];
    uint8_t key[LS_KEY_SIZE];
    ls_ticket_show(match->id, member->number, shown);
    ls_credential_key(LS_CREDENTIAL_TICKET, (ls_bytes){secret->text, secret->size},
                      (ls_bytes){shown, sizeof shown}, match->room, key);
    uint64_t hold_ns =
        settings->disconnect_timeout_ns + ls_max(settings->rejoin_timeout_ns, settings->loading_timeout_ns);

    ls_pb_admitted admitted = LS_PB_INIT(ADMITTED);
    admitted.match_id = ls_pb_bytes(match->id, sizeof match->id);
    admitted.member = member->number;
    admitted.ticket_key = ls_pb_bytes(key, sizeof key);
    admitted.role = member->role;
    admitted.seat = member->role == LS_ROLE(PLAYER) ? member->seat : 0;
    admitted.metadata = ls_pb_text(settings->metadata);
    admitted.message_rate = settings->message_rate;
    admitted.max_snapshot_size = (uint32_t)settings->max_snapshot_size;
    admitted.seats = settings->players;
    admitted.tick_rate = settings->tick_rate;
    admitted.max_input_size = (uint32_t)settings->max_input_size;
    admitted.inputs_sealed = ls_member_inputs_sealed(member);
    admitted.hold_ms = (uint32_t)(hold_ns / LS_MS);
    bool appended = append(member, LS_RECORD(ADMITTED), &admitted.base);
    sodium_memzero(key, sizeof key);
    return appended;
}

static bool append_seat(ls_member *member, uint32_t index) {
    const ls_member *holder = member->match->seats[index].member;
    ls_pb_player player = holder ? ls_member_player(holder) : (ls_pb_player)LS_PB_INIT(PLAYER);
    ls_pb_seat seat = LS_PB_INIT(SEAT);
    player.seat = index;
    seat.player = &player;
    seat.ready = holder && holder->ready;
    seat.connected = holder && ls_member_is_present(holder);
    seat.progress = holder ? holder->progress : 0;
    return append(member, LS_RECORD(SEAT), &seat.base);
}

static bool append_stale_seats(ls_member *member) {
    for (uint32_t seat = 0; seat < member->match->settings.players; seat++) {
        uint8_t bit = (uint8_t)(1U << seat % 8);
        if (!(member->stale_seats[seat / 8] & bit)) {
            continue;
        }
        if (member->control.end - member->control.start > UNACKNOWLEDGED_MAX || !append_seat(member, seat)) {
            return false;
        }
        member->stale_seats[seat / 8] &= (uint8_t)~bit;
    }
    return true;
}

void ls_control_update(ls_member *member) {
    ls_byte_log_shed(&member->control, member->link.senders[LS_STREAM_CONTROL].acked);
    member->has_stale_seats = member->has_stale_seats && !append_stale_seats(member);
    ls_link_offer(&member->link, member->match->relay->now.ns, LS_STREAM_CONTROL, member->control.end);
}

/* ---- Reading. Each of these gives false for a record that breaks the protocol. ---- */

static bool take_status(ls_member *member, const ls_pb_status *status) {
    ls_match *match = member->match;
    if (!status || status->choice.len > LOCKSTEP_CHOICE_MAX) {
        return false;
    }
    if (member->role != LS_ROLE(PLAYER)) {
        return true;
    }
    match->active_ns = status->ready && !member->was_ever_ready ? match->relay->now.ns : match->active_ns;
    member->was_ever_ready |= status->ready;
    member->ready = status->ready;
    member->progress = (uint32_t)ls_min(status->progress, 100);
    if (match->seats[member->seat].logged_member != member->number) {
        bool is_team_given = member->has_token || ls_order_roster_count(match->order) > 0;
        member->team = is_team_given ? member->team : status->team;
        member->choice_size = status->choice.len;
        memcpy(member->choice, ls_bytes_of(status->choice).data, member->choice_size);
    }
    ls_match_seat_changed(match, member->seat);
    return true;
}

static const char *kick(ls_member *referee, uint32_t seat) {
    ls_match *match = referee->match;
    if (referee->role != LS_ROLE(REFEREE)) {
        return "only the referee may kick";
    }
    if (match->phase == LS_ENDED || seat >= match->settings.players || !match->seats[seat].member) {
        return "nobody plays in that seat";
    }
    ls_match_kick(match->seats[seat].member);
    return NULL;
}

/* Returns NULL, or why not. */
static const char *grant(ls_member *member, const ls_pb_request *request) {
    if (request->type == LS_REQUEST(SNAPSHOT_REJECTED)) {
        ls_snapshots_rejected(member, request->value);
        return NULL;
    }
    if (member->role == LS_ROLE(SPECTATOR)) {
        return "a spectator may only watch";
    }
    switch (request->type) {
    case LS_REQUEST(PAUSE):
        return ls_tempo_pause(member->match, member->seat);
    case LS_REQUEST(RESUME):
        return ls_tempo_resume(member->match, member->seat);
    case LS_REQUEST(SPEED):
        return ls_tempo_set_speed(member->match, member->seat, request->value);
    case LS_REQUEST(KICK):
        return kick(member, request->value);
    case LS_REQUEST(SNAPSHOT_DECLINED):
        ls_donation_declined(member, request->value);
        return NULL;
    default:
        return "this server does not know that request";
    }
}

static bool take_request(ls_member *member, const ls_pb_request *request) {
    const char *refusal = request ? grant(member, request) : NULL;
    if (refusal) {
        ls_pb_denial denial = LS_PB_INIT(DENIAL);
        denial.type = request->type;
        denial.detail = ls_pb_text(refusal);
        ls_control_send(member, LS_RECORD(DENIAL), &denial.base);
    }
    return request != NULL;
}

static bool take_hash(ls_member *member, const ls_pb_hash *message) {
    if (message && member->role != LS_ROLE(SPECTATOR)) {
        ls_votes_cast(member, message->frame, message->hash);
    }
    return message != NULL;
}

static bool take_seek(ls_member *member, const ls_pb_seek *seek) {
    return seek && ls_snapshots_accepted(member, seek);
}

static lockstep_reason take_result(ls_member *member, const ls_pb_result *result) {
    if (!result || result->data.len > LOCKSTEP_RESULT_MAX) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    bool is_taken =
        member->role == LS_ROLE(SPECTATOR) || ls_results_report(member, ls_bytes_of(result->data));
    return is_taken ? LOCKSTEP_REASON_NONE : LOCKSTEP_REASON_OUT_OF_MEMORY;
}

static lockstep_reason take_record(ls_member *member, const ls_record *record) {
    ls_arena *arena = &member->match->relay->record_arena;
    bool is_valid = true;
    if (!ls_arena_reset_for_record(arena, record->size)) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    /* A datagram holds a hundred of these, and each may concern the whole room. */
    if (record->kind == LS_RECORD(STATUS) || record->kind == LS_RECORD(REQUEST)) {
        ls_connection_charge(member->connection);
    }
    switch (record->kind) {
    case LS_RECORD(STATUS):
        is_valid = take_status(member, LS_DECODE(status, arena, record->body));
        break;
    case LS_RECORD(HASH):
        is_valid = take_hash(member, LS_DECODE(hash, arena, record->body));
        break;
    case LS_RECORD(REQUEST):
        is_valid = take_request(member, LS_DECODE(request, arena, record->body));
        break;
    case LS_RECORD(SEEK):
        is_valid = take_seek(member, LS_DECODE(seek, arena, record->body));
        break;
    case LS_RECORD(RESULT):
        return take_result(member, LS_DECODE(result, arena, record->body));
    default:
        break;
    }
    return is_valid ? LOCKSTEP_REASON_NONE : LOCKSTEP_REASON_PROTOCOL_ERROR;
}

lockstep_reason ls_control_read(ls_member *member) {
    ls_receiver *stream = &member->receivers[LS_STREAM_CONTROL];
    ls_record record;
    ls_parse_result result = LS_PARSED;
    lockstep_reason fault = LOCKSTEP_REASON_NONE;
    while (!fault && (result = ls_receiver_peek(stream, stream->consumed, &record)) == LS_PARSED) {
        fault = take_record(member, &record);
        ls_receiver_consume(stream, record.size);
    }
    return result == LS_MALFORMED ? LOCKSTEP_REASON_PROTOCOL_ERROR : fault;
}
