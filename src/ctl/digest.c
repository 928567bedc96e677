#include "ctl/digest.h"

#include "ctl/command.h"

#define FNV_PRIME UINT64_C(0x100000001b3)
#define SNAPSHOT_SIZE 8

uint64_t ls_digest_add(uint64_t digest, ls_bytes bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        digest = (digest ^ bytes.data[i]) * FNV_PRIME;
    }
    return digest;
}

void ls_digest_run(uint64_t *digest, lockstep_client *client, const lockstep_frame *frame, ls_bytes line) {
    *digest = ls_digest_add(*digest, line);
    if (frame->hash_due) {
        lockstep_client_report_hash(client, frame->number, *digest);
    }
    if (frame->snapshot_due) {
        uint8_t state[SNAPSHOT_SIZE];
        ls_put_be(state, *digest, sizeof state);
        if (lockstep_client_give_snapshot(client, frame->number, state, sizeof state) == LOCKSTEP_OK) {
            ls_say("gave a snapshot of frame %u", frame->number);
        }
    }
}

void ls_digest_load(uint64_t *digest, lockstep_client *client, const lockstep_snapshot *snapshot) {
    if (snapshot->size != SNAPSHOT_SIZE) {
        ls_say("rejected a snapshot of frame %u: it is another game's", snapshot->frame);
        lockstep_client_reject_snapshot(client);
        return;
    }
    uint32_t frame = snapshot->frame;
    uint64_t loaded = ls_get_be(snapshot->data, SNAPSHOT_SIZE);
    lockstep_status status = lockstep_client_accept_snapshot(client, loaded);
    if (status == LOCKSTEP_OK) {
        *digest = loaded;
        ls_say("loaded a snapshot of frame %u", frame);
    } else {
        ls_say("rejected a snapshot of frame %u: %s", frame, lockstep_status_text(status));
    }
}
