#include "relay/session/upload.h"

#include <stdio.h>
#include <stdlib.h>

#include "relay/session/capacity.h"

#define LEAD_NS (300 * LS_MS) /* plus a round trip, so that the request arrives before its frame */
#define DATA_FRAMING_MAX 8

bool ls_upload_is_possible(const ls_member *member) {
    return member->connected && member->uses_snapshots && !member->upload &&
           member->room->match->settings.max_snapshot_size > 0;
}

/* Stream 0 withdraws the request. */
static bool send_request(ls_member *member, uint32_t stream, uint32_t frame) {
    ls_pb_snapshot_ask message = LS_PB_INIT(SNAPSHOT_ASK);
    message.stream = stream;
    message.frame = frame;
    return ls_member_send(member, LS_RECORD(SNAPSHOT_ASK), &message.base);
}

uint32_t ls_upload_stream(const ls_upload *upload) {
    return LS_STREAM_SNAPSHOT + upload->stream.restarts * LS_STREAM_STRIDE;
}

static bool ask(ls_member *member, uint32_t frame, bool is_evidence) {
    const ls_room *room = member->room;
    const ls_room_settings *settings = &room->match->settings;
    ls_upload *upload = ls_capacity_has_snapshot_memory(room->shard, settings)
                            ? calloc(1, sizeof *upload + settings->players * sizeof(uint64_t))
                            : NULL;
    if (!upload) {
        return false;
    }
    upload->is_evidence = is_evidence;
    upload->deadline_ns = room->shard->now.ns + settings->snapshot_timeout_ns +
                          (frame + 1 - room->match->frames) * ls_schedule_period_ns(&room->schedule);
    upload->header = (ls_pb_snapshot)LS_PB_INIT(SNAPSHOT);
    upload->header.frame = frame;
    ls_receiver_init(&upload->stream, 0, settings->max_snapshot_size + DATA_FRAMING_MAX);
    upload->stream.restarts = ++member->uploads_asked;
    if (!send_request(member, ls_upload_stream(upload), frame)) {
        free(upload);
        return false;
    }
    member->upload = upload;
    room->shard->snapshot_memory += settings->max_snapshot_size;
    member->connection->link.receivers[LS_STREAM_SNAPSHOT] = &upload->stream;
    return true;
}

static uint32_t earliest_frame(const ls_member *member) {
    const ls_room *room = member->room;
    return room->match->frames +
           ls_schedule_frames_in(&room->schedule, LEAD_NS + ls_member_quality(member).round_trip_ns);
}

bool ls_upload_ask(ls_member *member) {
    uint32_t interval = member->room->match->settings.hash_interval;
    return ask(member, (earliest_frame(member) + interval - 1) / interval * interval, false);
}

void ls_upload_ask_for_evidence(ls_room *room, ls_member *const *members, size_t count) {
    uint32_t frame = 0;
    for (size_t i = 0; i < count; i++) {
        frame = members[i] ? (uint32_t)ls_max(frame, earliest_frame(members[i])) : frame;
    }
    for (size_t i = 0; i < count; i++) {
        if (members[i]) {
            ask(members[i], frame, true);
        }
    }
    room->evidence_until_ns = room->shard->now.ns + LS_EVIDENCE_WAIT_NS;
}

static ls_upload *upload_at(const ls_room *room, uint32_t index) {
    return room->seats[index].member ? room->seats[index].member->upload : NULL;
}

bool ls_uploads_are_running(const ls_room *room, bool for_evidence) {
    for (uint32_t i = 0; i <= room->match->settings.players; i++) {
        if (upload_at(room, i) && upload_at(room, i)->is_evidence == for_evidence) {
            return true;
        }
    }
    return false;
}

void ls_uploads_frame_sealed(ls_room *room) {
    const ls_match *match = room->match;
    for (uint32_t i = 0; i <= match->settings.players; i++) {
        ls_upload *upload = upload_at(room, i);
        if (!upload || upload->header.frame + 1 != match->frames) {
            continue;
        }
        for (uint32_t seat = 0; seat < match->settings.players; seat++) {
            upload->sequences[seat] = match->seats[seat].inputs_sealed;
        }
        ls_input_history_clear(&room->log.history); /* whoever takes the snapshot has no earlier inputs */
        upload->header.n_sequences = match->settings.players;
        upload->header.sequences = upload->sequences;
        upload->header.server_sequence = match->server_inputs.sealed;
        upload->header.log_offset = room->log.tail.end;
        upload->header.log_checksum = room->log.checksum;
        upload->header.speed = match->speed;
        upload->header.paused = match->paused;
        upload->header.start = ls_pb_bytes(match->start.data, match->start.size);
    }
}

uint64_t ls_uploads_deadline(const ls_room *room) {
    bool needs_look = !ls_match_is_ticking(room->match) &&
                      (ls_uploads_are_running(room, true) || ls_uploads_are_running(room, false));
    return needs_look ? room->shard->now.ns + LS_SECOND / 10 : LS_NEVER;
}

/* The upload may outlast the ballot of its frame, so an agreement is remembered. */
static ls_agreement agreement_of(ls_member *member) {
    ls_upload *upload = member->upload;
    if (upload->header.log_offset == 0) {
        return LS_UNCOUNTED;
    }
    if (upload->is_evidence) {
        return LS_AGREES;
    }
    ls_agreement present = ls_ballots_agreement(&member->room->ballots, member->room->match, member->seat,
                                                upload->header.frame, &upload->header.hash);
    if (present != LS_FORGOTTEN || upload->agreement != LS_AGREES) {
        upload->agreement = present;
    }
    return upload->agreement;
}

ls_upload_status ls_upload_poll(ls_member *member, ls_bytes *data) {
    const ls_room *room = member->room;
    ls_record record = {0};
    ls_parse_result result = ls_receiver_peek(&member->upload->stream, 0, &record);
    ls_agreement agreement = agreement_of(member);
    bool is_bad = result == LS_MALFORMED ||
                  (result == LS_PARSED && (record.kind != LS_RECORD(SNAPSHOT_DATA) ||
                                           record.body.size > room->match->settings.max_snapshot_size));
    if (is_bad || agreement == LS_DIFFERS || agreement == LS_FORGOTTEN || !member->connected ||
        room->shard->now.ns >= member->upload->deadline_ns) {
        return LS_UPLOAD_FAILED;
    }
    *data = record.body;
    return result == LS_PARSED && agreement == LS_AGREES ? LS_UPLOAD_DONE : LS_UPLOAD_RUNNING;
}

void ls_upload_save_evidence(const ls_member *member, ls_bytes data) {
    ls_room *room = member->room;
    ls_wal_entry entry = {.target = LS_TARGET_EVIDENCE, .data = data};
    int size = snprintf(entry.name, sizeof entry.name, "%s.frame-%u.seat-%u.snapshot", room->log.name,
                        member->upload->header.frame, member->seat);
    /* Players can cause desyncs at will, and must not push other matches' replays off the disk with these. */
    uint64_t cost_ns = data.size * (LS_EVIDENCE_MIB_NS / LS_MIB) * ls_max(room->shard->partition.count, 1);
    if (room->log.is_recorded && size < (int)sizeof entry.name &&
        ls_budget_take(&room->shard->evidence_budget, room->shard->now.ns, cost_ns, LS_EVIDENCE_BURST_NS) &&
        ls_wal_append(&room->shard->wal, room->shard->now.ns, &entry, 1)) {
        ls_wal_request(&room->shard->wal, ls_wal_end(&room->shard->wal), LS_JOB_APPLY);
    }
}

void ls_upload_end(ls_member *member) {
    send_request(member, 0, 0);
    member->connection->link.receivers[LS_STREAM_SNAPSHOT] = NULL;
    ls_receiver_free(&member->upload->stream);
    member->room->shard->snapshot_memory -= member->room->match->settings.max_snapshot_size;
    free(member->upload);
    member->upload = NULL;
}
