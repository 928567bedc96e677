#include "relay/session/room.h"

#include <stdlib.h>

#include "relay/cluster/quorum.h"

/* A room has at most this many notices that must not be lost: its start, its end, and that it is settled. */
#define VITAL_NOTICES 3

typedef struct held_notice {
    ls_barrier barrier;
    ls_notice_type type;
    lockstep_reason reason;
    const char *detail;
    ls_desync desync;
} held_notice;

static ls_timers *timers_of(const ls_room *room) {
    return &room->shard->timers[LS_ROOM_TIMERS];
}

ls_room *ls_room_create(ls_shard *shard, ls_match *match) {
    ls_room *room =
        match ? calloc(1, sizeof *room + (match->settings.players + 1) * sizeof(ls_room_seat)) : NULL;
    if (!room) {
        ls_match_free(match);
        return NULL;
    }
    room->shard = shard;
    room->match = match;
    room->opened_ns = shard->now.ns;
    room->active_ns = ls_shard_awake_ns(shard);
    room->deserted_ns = room->result_due_ns = room->reported_ns = room->count_due_ns = LS_NEVER;
    room->enough_since_ns = LS_NEVER;
    ls_list_init(&room->members);
    ls_list_init(&room->in_waiting);
    ls_list_init(&room->in_ended);
    ls_list_init(&room->ownership.in_changed);
    ls_list_init(&room->ownership.in_told);
    shard->counters.lobbies++;
    if (!ls_wal_reserve_removal(&shard->wal) || !ls_commit_log_init(&room->log, match) ||
        !ls_timers_add(timers_of(room), &room->timer, NULL) ||
        !ls_buffer_reserve(&room->notices, VITAL_NOTICES * sizeof(held_notice))) {
        ls_room_free(room);
        return NULL;
    }
    room->log.copy.epoch = shard->cluster != NULL;
    room->log.copy.is_kept = shard->cluster && match->settings.record;
    ls_cluster_describe(room);
    ls_room_wake(room);
    return room;
}

void ls_room_free(ls_room *room) {
    ls_room_set_phase(room, LS_ENDED);
    ls_list_remove(&room->in_waiting);
    ls_timers_remove(timers_of(room), &room->timer);
    ls_cluster_release(room);
    ls_commit_log_free(&room->log);
    room->shard->wal.matches--;
    ls_buffer_free(&room->notices);
    ls_buffer_free(&room->end);
    ls_buffer_free(&room->lobby_record);
    free(room->ballots.ring);
    ls_match_free((ls_match *)room->match);
    free(room);
}

void ls_room_wake(ls_room *room) {
    room->is_woken = true;
    if (room->timer.due_ns > room->shard->now.ns) {
        ls_timers_move(timers_of(room), &room->timer, room->shard->now.ns);
    }
}

void ls_room_fail(ls_room *room, const char *failure) {
    room->failure = room->failure ? room->failure : failure;
    ls_room_wake(room);
}

void ls_room_set_phase(ls_room *room, ls_phase phase) {
    ls_relay_counters *counters = &room->shard->counters;
    counters->lobbies -= room->phase == LS_LOBBY && phase != LS_LOBBY;
    if (room->phase != LS_ENDED && phase == LS_ENDED) {
        counters->members -= room->member_count;
        counters->spectators -= room->spectator_count;
    }
    if (phase != room->phase) {
        ls_cluster_describe(room);
    }
    room->phase = phase;
}

/* ---- Changing the match ---- */

void ls_room_anchor(ls_room *room) {
    ls_schedule_anchor(&room->schedule, room->shard->now.ns, room->match->settings.tick_rate,
                       room->match->speed);
    room->schedule_changed = true;
}

void ls_room_limit_pause(ls_room *room) {
    const ls_match *match = room->match;
    room->resume_ns = match->paused_by == LOCKSTEP_SEAT_SERVER
                          ? LS_NEVER
                          : room->shard->now.ns + match->settings.pause_limit_ns;
}

bool ls_room_apply(ls_room *room, ls_match_record record) {
    const ls_match *match = room->match;
    if (room->failure || room->is_closed) {
        return false;
    }
    uint64_t version = match->version;
    uint32_t speed = match->speed;
    bool was_ticking = ls_match_is_ticking(match);
    bool was_paused = match->paused;
    const char *problem = ls_match_apply((ls_match *)match, &record);
    if (problem) {
        if (problem != ls_out_of_memory) {
            ls_room_fail(room, problem);
        }
        return false;
    }
    ls_room_set_phase(room, match->phase);
    if (match->paused && (!was_paused || record.type == LS_MATCH_PAUSE)) {
        ls_room_limit_pause(room);
    }
    bool has_new_schedule = ls_match_is_ticking(match) != was_ticking || match->speed != speed;
    if (has_new_schedule) {
        ls_room_anchor(room);
    }
    if (has_new_schedule || match->version != version) {
        ls_room_wake(room);
    }
    return true;
}

static bool encode(ls_room *room, ls_record_kind kind, const ProtobufCMessage *message) {
    if (kind != LS_RECORD(FRAME) || !room->match->is_compressed) {
        return ls_record_encode(&room->shard->record, kind, message);
    }
    ls_compressed_frame frame;
    return ls_frame_compress(&room->log.history, (const ls_pb_frame *)(const void *)message, &frame) &&
           ls_record_encode(&room->shard->record, kind, &frame.message.base);
}

bool ls_room_append(ls_room *room, ls_record_kind kind, const ProtobufCMessage *message) {
    ls_buffer *record = &room->shard->record;
    ls_buffer_clear(record);
    if (!encode(room, kind, message) ||
        !ls_commit_log_append(&room->log, (ls_bytes){record->data, record->size},
                              room->match->frames + (kind == LS_RECORD(FRAME))) ||
        !ls_room_apply(room, (ls_match_record){.type = LS_MATCH_LOG, .log = {kind, message}})) {
        ls_room_fail(room, ls_out_of_memory);
    }
    return !room->failure;
}

/* ---- Waiting for the disk ---- */

static void start_waiting(ls_room *room) {
    if (ls_list_empty(&room->in_waiting)) {
        ls_list_append(&room->shard->waiting_rooms, &room->in_waiting);
    }
    ls_room_wake(room); /* in case the barrier is passed already */
}

bool ls_room_is_waiting(const ls_room *room) {
    return room->log.in_flight_count > 0 || room->notices.size > 0;
}

static bool needs_commit(ls_room *room) {
    const ls_match *match = room->match;
    /* A lobby that only spectators have visited is not worth saving. */
    if (room->is_closed || ls_room_is_inherited(room) || (match->last_member == 0 && !match->origin.roster) ||
        !ls_commit_log_has_news(&room->log, match)) {
        return false;
    }
    const char *problem = match->version != room->log.submitted_version ? ls_match_check(match) : NULL;
    if (problem) {
        ls_room_fail(room, problem);
    }
    return !room->failure;
}

ls_barrier ls_room_commit(ls_room *room) {
    ls_shard *shard = room->shard;
    if (needs_commit(room)) {
        uint64_t max_backlog = shard->settings->max_backlog_size / ls_max(shard->partition.count, 1);
        if (room->log.is_recorded) {
            ls_cluster_touch(room, true);
        }
        bool had_copy = room->log.copy.is_kept;
        const char *loss = ls_commit_log_commit(&room->log, room->match, &shard->wal, shard->now, max_backlog,
                                                &shard->commit_scratch);
        if (loss) {
            shard->counters.unrecorded++;
            ls_room_notify(room, (ls_notice){.type = LS_NOTICE_UNRECORDED, .detail = loss});
        } else if (had_copy && !room->log.copy.is_kept) {
            ls_room_notify(room,
                           (ls_notice){.type = LS_NOTICE_UNCOPIED,
                                       .detail = "too large for Redis, so it cannot outlive this relay"});
        }
        start_waiting(room);
    }
    return (ls_barrier){room->log.lsn, LS_JOB_WRITE};
}

ls_barrier ls_room_persist(ls_room *room, ls_job_type stage) {
    uint64_t lsn = ls_max(ls_room_commit(room).lsn, room->spent_lsn);
    bool has_replay = room->log.is_recorded && ls_room_has_replay(room);
    return ls_wal_request(&room->shard->wal, lsn, has_replay ? stage : LS_JOB_SYNC);
}

/* ---- Notices ---- */

void ls_room_notify(ls_room *room, ls_notice notice) {
    const ls_match *match = room->match;
    notice.room = match->origin.room;
    notice.match_id = match->origin.id;
    notice.frames = match->frames;
    notice.replay = ls_room_has_replay(room) ? room->log.name : NULL;
    notice.settings = &match->settings;
    notice.start = (ls_bytes){match->start.data, match->start.size};
    notice.is_recorded = notice.replay && room->log.is_recorded;
    if (notice.type == LS_NOTICE_MATCH_ENDED || notice.type == LS_NOTICE_MATCH_SETTLED) {
        notice.cause = match->cause;
        notice.outcome = match->outcome;
    }
    if (notice.type == LS_NOTICE_MATCH_SETTLED) {
        notice.end = (ls_bytes){room->end.data, room->end.size};
        room->awaits_acknowledgement = true;
    }
    ls_shard_notify(room->shard, &notice);
}

void ls_room_notify_after(ls_room *room, ls_job_type stage, ls_notice notice) {
    /* A player can part and agree again with every hash, and each notice costs a sync and a webhook. */
    if (notice.desync &&
        !ls_budget_take(&room->desync_budget, room->shard->now.ns, LS_DESYNC_NOTICE_NS, LS_DESYNC_BURST_NS)) {
        return;
    }
    held_notice held = {ls_room_persist(room, stage), notice.type, notice.reason, notice.detail, {{0}, {0}}};
    /* A desync may use only memory that the vital notices do not need. */
    if (notice.desync && !ls_buffer_reserve(&room->notices, (1 + VITAL_NOTICES) * sizeof held)) {
        return;
    }
    held.desync = notice.desync ? *notice.desync : held.desync;
    ls_buffer_append(&room->notices, &held, sizeof held);
    start_waiting(room);
}

/* In a cluster a match's end always waits for the store, or an heir could announce another. At an heir it
 * also waits for the replay to reach the disk. */
static bool is_due(const ls_room *room, const held_notice *held) {
    return ls_wal_has_passed(&room->shard->wal, held->barrier) &&
           ls_wal_has_passed(&room->shard->wal, (ls_barrier){room->log.file_lsn, LS_JOB_APPLY}) &&
           (held->type == LS_NOTICE_MATCH_STARTED || held->type == LS_NOTICE_DESYNC ||
            ls_cluster_has_confirmed(room));
}

void ls_room_deliver_notices(ls_room *room) {
    while (room->notices.size > 0 && is_due(room, LS_ITEMS(&room->notices, held_notice))) {
        const held_notice *held = LS_ITEMS(&room->notices, held_notice);
        ls_room_notify(room, (ls_notice){.type = held->type,
                                         .reason = held->reason,
                                         .detail = held->detail,
                                         .desync = held->type == LS_NOTICE_DESYNC ? &held->desync : NULL});
        ls_buffer_consume(&room->notices, sizeof *held);
        ls_room_wake(room);
    }
}
