/* Connects the client to an offline server: a replay, or a local match. */
#include "client/core.h"

void ls_client_serve_offline(lockstep_client *client) {
    if (!client->offline) {
        return;
    }
    if (client->phase == LS_ACTIVE && client->joined) {
        if (ls_client_control_is_stale(client) && !ls_client_write_control(client)) {
            ls_client_close(client, LOCKSTEP_REASON_OUT_OF_MEMORY, NULL);
        } else if (ls_latest_due(client) <= client->now_ns) {
            ls_latest_commit(client);
        }
    }
    client->offline->serve(client);
}

static void close_if(lockstep_client *client, lockstep_reason failure) {
    if (failure) {
        ls_client_close(client, failure, NULL);
    }
}

void ls_client_take_control(lockstep_client *client, ls_record_kind kind, const ProtobufCMessage *message) {
    ls_buffer encoded = {0};
    ls_record record;
    bool has_record =
        ls_record_encode(&encoded, kind, message) &&
        ls_record_parse((ls_bytes){encoded.data, encoded.size}, encoded.size, &record) == LS_PARSED;
    close_if(client,
             has_record ? ls_client_read_control_record(client, &record) : LOCKSTEP_REASON_OUT_OF_MEMORY);
    ls_buffer_free(&encoded);
}

bool ls_client_take_log(lockstep_client *client, ls_bytes bytes) {
    ls_receiver *log = &client->feed.log;
    if (bytes.size > 0 && !ls_receiver_add(log, log->received, bytes)) {
        return false;
    }
    close_if(client, ls_client_read_log(client));
    if (client->feed.ended) {
        client->outbox.sealed_is_final = true;
        ls_client_close(client, LOCKSTEP_REASON_MATCH_ENDED, NULL);
    }
    return true;
}
