#include "relay/control.h"

#include <sodium.h>

#include "relay/match.h"
#include "relay/member.h"

#define UNACKNOWLEDGED_MAX (8 * LS_KIB)

static bool append(ls_member *member, ls_record_kind kind, const ProtobufCMessage *message) {
    return ls_record_append(&member->control, &member->match->relay->record, kind, message);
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
    admitted.seat = member->seat;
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
    seat.connected = holder && holder->connected;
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
    ls_byte_log_drop_before(&member->control, member->link.senders[LS_STREAM_CONTROL].acked);
    member->has_stale_seats = member->has_stale_seats && !append_stale_seats(member);
    ls_link_offer(&member->link, member->match->relay->now.ns, LS_STREAM_CONTROL, member->control.end);
}

static lockstep_reason read_ready(ls_member *member, ls_bytes body) {
    ls_arena *arena = &member->match->relay->record_arena;
    if (!ls_arena_reset_for_record(arena, body.size)) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    const ls_pb_ready *message = LS_DECODE(ready, arena, body);
    if (!message) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    member->ready = message->ready;
    return LOCKSTEP_REASON_NONE;
}

lockstep_reason ls_control_read(ls_member *member) {
    ls_receiver *stream = &member->receivers[LS_STREAM_CONTROL];
    bool was_ready = member->ready;
    ls_record record;
    ls_parse_result result = LS_PARSED;
    lockstep_reason fault = LOCKSTEP_REASON_NONE;
    while (!fault && (result = ls_receiver_peek(stream, stream->consumed, &record)) == LS_PARSED) {
        fault = record.kind == LS_RECORD(READY) ? read_ready(member, record.body) : LOCKSTEP_REASON_NONE;
        ls_receiver_consume(stream, record.size);
    }
    if (member->ready != was_ready && member->role == LS_ROLE(PLAYER)) {
        ls_match_seat_changed(member->match, member->seat);
    }
    return result == LS_MALFORMED ? LOCKSTEP_REASON_PROTOCOL_ERROR : fault;
}
