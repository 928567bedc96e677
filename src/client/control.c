/* The client's end of the control stream. */
#include "client/core.h"

#include <stdio.h>
#include <string.h>

#define UNACKNOWLEDGED_MAX (64 * LS_KIB)
#define DENIALS_MAX 64 /* for a game that asks and never polls */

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
    client->message_rate = message->message_rate;
    client->max_snapshot_size = (uint32_t)ls_min(message->max_snapshot_size, LOCKSTEP_SNAPSHOT_MAX);
    snprintf(client->metadata, sizeof client->metadata, "%s", message->metadata);
    client->max_input_size = (uint32_t)ls_min(message->max_input_size, LOCKSTEP_INPUT_MAX);
    client->outbox.settled = client->inputs_told = message->inputs_sealed;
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

static lockstep_reason read_denial(lockstep_client *client, ls_bytes body) {
    const ls_pb_denial *message = LS_DECODE(denial, &client->record_arena, body);
    if (!message) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    if (client->denials.size == DENIALS_MAX * sizeof client->denial) {
        return LOCKSTEP_REASON_NONE;
    }
    char *text = ls_buffer_grow(&client->denials, sizeof client->denial);
    if (!text) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    ls_text_printable(text, sizeof client->denial, message->detail);
    return LOCKSTEP_REASON_NONE;
}

lockstep_reason ls_client_read_control_record(lockstep_client *client, const ls_record *record) {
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
    case LS_RECORD(DENIAL):
        return read_denial(client, record->body);
    case LS_RECORD(SNAPSHOT_ASK):
        return ls_client_read_snapshot_ask(client, record->body);
    case LS_RECORD(SNAPSHOT_OFFER):
        return ls_client_read_snapshot_offer(client, record->body);
    default:
        return LOCKSTEP_REASON_NONE;
    }
}

lockstep_reason ls_client_read_control(lockstep_client *client) {
    ls_receiver *stream = &client->session.control_in;
    ls_record record;
    ls_parse_result result = LS_PARSED;
    while ((result = ls_receiver_peek(stream, stream->consumed, &record)) == LS_PARSED) {
        lockstep_reason failure = ls_client_read_control_record(client, &record);
        if (failure) {
            return failure;
        }
        ls_receiver_consume(stream, record.size);
    }
    return result == LS_MALFORMED ? LOCKSTEP_REASON_PROTOCOL_ERROR : LOCKSTEP_REASON_NONE;
}

static bool append(lockstep_client *client, ls_record_kind kind, const ProtobufCMessage *message) {
    ls_session *session = &client->session;
    bool appended = ls_record_append(&session->control_out, &client->outbox.scratch, kind, message);
    if (kind != LS_RECORD(HASH)) {
        session->urgent_control_end = session->control_out.end;
    }
    return appended;
}

static bool has_room(const lockstep_client *client) {
    const ls_byte_log *log = &client->session.control_out;
    return client->offline || (client->session.open && log->end - log->start < UNACKNOWLEDGED_MAX);
}

lockstep_status ls_client_tell(lockstep_client *client, ls_record_kind kind,
                               const ProtobufCMessage *message) {
    if (!has_room(client)) {
        return LOCKSTEP_TRY_LATER;
    }
    return append(client, kind, message) ? LOCKSTEP_OK : LOCKSTEP_ERROR_MEMORY;
}

lockstep_status ls_client_request(lockstep_client *client, ls_request_type type, uint32_t value) {
    ls_pb_request request = LS_PB_INIT(REQUEST);
    request.type = type;
    request.value = value;
    return ls_client_tell(client, LS_RECORD(REQUEST), &request.base);
}

/* Every connection says both again, since the last may have died with them on their way. */
bool ls_client_control_is_stale(const lockstep_client *client) {
    return has_room(client) &&
           (!client->session.told_status || client->session.told_result != client->has_result);
}

bool ls_client_write_control(lockstep_client *client) {
    ls_session *session = &client->session;
    ls_pb_status status = LS_PB_INIT(STATUS);
    status.ready = client->status.ready;
    status.progress = client->status.progress;
    status.team = client->status.team;
    status.choice = ls_pb_bytes(client->status.choice, client->status.choice_size);
    session->told_status = session->told_status || append(client, LS_RECORD(STATUS), &status.base);

    ls_pb_result result = LS_PB_INIT(RESULT);
    result.data = ls_pb_bytes(client->result.data, client->result.size);
    session->told_result =
        session->told_result || (client->has_result && append(client, LS_RECORD(RESULT), &result.base));
    return session->told_status && session->told_result == client->has_result;
}
