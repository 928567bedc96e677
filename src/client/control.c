/* The client's end of the control stream. */
#include "client/core.h"

#include <string.h>

static bool admitted_valid(const ls_pb_admitted *message) {
    return message && message->match_id.len == LOCKSTEP_MATCH_ID_SIZE &&
           message->ticket_key.len == LS_KEY_SIZE && message->seats >= 1 &&
           message->seats <= LOCKSTEP_SEATS_MAX && message->seat < message->seats &&
           message->tick_rate >= 1 && message->tick_rate <= LOCKSTEP_TICK_RATE_MAX;
}

static lockstep_reason join(lockstep_client *client, const ls_pb_admitted *message) {
    if (!ls_roster_init(&client->roster, message->seats)) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    ls_credential_from_ticket(&client->identity.credential, message->match_id.data, message->member,
                              message->ticket_key.data);
    client->identity.role = message->role;
    client->seat = message->role == LS_ROLE(PLAYER) ? (int32_t)message->seat : -1;
    client->tick_rate = message->tick_rate;
    client->max_input_size = (uint32_t)ls_min(message->max_input_size, LOCKSTEP_INPUT_MAX);
    client->outbox.settled = message->inputs_sealed;
    if (client->reconnect_timeout_ns == 0) {
        client->reconnect_timeout_ns = message->hold_ms * LS_MS + LS_DEAD_NS;
    }
    client->joined = true;
    return LOCKSTEP_REASON_NONE;
}

static lockstep_reason read_admitted(lockstep_client *client, ls_bytes body) {
    const ls_pb_admitted *message = LS_DECODE(admitted, &client->record_arena, body);
    if (!admitted_valid(message) ||
        (client->joined &&
         memcmp(client->identity.credential.shown, message->match_id.data, LOCKSTEP_MATCH_ID_SIZE) != 0)) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    client->session.admitted = true;
    client->give_up_ns = client->phase == LS_ACTIVE ? LS_NEVER : client->give_up_ns;
    client->outbox.known_sealed = message->inputs_sealed;
    return client->joined ? LOCKSTEP_REASON_NONE : join(client, message);
}

static lockstep_reason read_record(lockstep_client *client, const ls_record *record) {
    if (client->session.admitted == (record->kind == LS_RECORD(ADMITTED))) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    if (!ls_arena_reset_for_record(&client->record_arena, record->size)) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    switch (record->kind) {
    case LS_RECORD(ADMITTED):
        return read_admitted(client, record->body);
    case LS_RECORD(SEAT):
        client->told.roster_is_stale = true;
        return ls_roster_update(&client->roster, &client->record_arena, record->body);
    default:
        return LOCKSTEP_REASON_NONE;
    }
}

lockstep_reason ls_client_read_control(lockstep_client *client) {
    ls_receiver *stream = &client->session.control_in;
    ls_record record;
    ls_parse_result result = LS_PARSED;
    while ((result = ls_receiver_peek(stream, stream->consumed, &record)) == LS_PARSED) {
        lockstep_reason failure = read_record(client, &record);
        if (failure) {
            return failure;
        }
        ls_receiver_consume(stream, record.size);
    }
    return result == LS_MALFORMED ? LOCKSTEP_REASON_PROTOCOL_ERROR : LOCKSTEP_REASON_NONE;
}

/* Every connection says it once, since the last may have died with a change on its way. */
bool ls_client_control_is_stale(const lockstep_client *client) {
    return client->session.control_out.end == 0 || client->session.told_ready != client->ready;
}

bool ls_client_write_control(lockstep_client *client) {
    ls_pb_ready message = LS_PB_INIT(READY);
    message.ready = client->session.told_ready = client->ready;
    return ls_record_append(&client->session.control_out, &client->outbox.scratch, LS_RECORD(READY),
                            &message.base);
}
