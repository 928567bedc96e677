#include "log/commit_log.h"

#include <sodium.h>
#include <string.h>
#include <time.h>

#include "base/crc32.h"
#include "log/checkpoint.h"
#include "match/apply.h"

#define POINTS_PER_CHECKPOINT 8       /* bounds the frames that a restore has to decode */
#define DELAY_CHECKPOINT_NS LS_SECOND /* a restore dates frames by checkpoints, for the spectators */

static size_t point_count(const ls_commit_log *log) {
    return LS_ITEM_COUNT(&log->seek_index, ls_seek_point);
}

static ls_seek_point *point_at(const ls_commit_log *log, size_t index) {
    return &LS_ITEMS(&log->seek_index, ls_seek_point)[index];
}

bool ls_commit_log_init(ls_commit_log *log, const ls_match *match) {
    *log = (ls_commit_log){.is_recorded = match->settings.record,
                           .delay = {.delay_ns = match->settings.spectator_delay_ns}};
    struct tm date;
    time_t seconds = (time_t)(match->origin.created_unix_ns / LS_SECOND);
    size_t size = strftime(log->name, sizeof log->name, "%Y%m%dT%H%M%SZ-", gmtime_r(&seconds, &date));
    sodium_bin2hex(log->name + size, sizeof log->name - size, match->origin.id, sizeof match->origin.id);
    ls_seek_point first = {.replay_offset = LS_FILE_HEADER_SIZE};
    return ls_buffer_append(&log->seek_index, &first, sizeof first);
}

void ls_commit_log_free(ls_commit_log *log) {
    ls_byte_log_free(&log->tail);
    ls_buffer_free(&log->seek_index);
    ls_buffer_free(&log->block);
    ls_buffer_free(&log->delay.steps);
    ls_input_history_free(&log->history);
    ls_copy_give_up(&log->copy);
}

/* ---- Writing ---- */

bool ls_commit_log_append(ls_commit_log *log, ls_bytes record, uint32_t frames) {
    if (!ls_byte_log_append(&log->tail, record.data, record.size)) {
        return false;
    }
    log->checksum = ls_crc32(log->checksum, record.data, record.size);
    log->has_lost_bytes |= log->is_recorded && !ls_buffer_append(&log->block, record.data, record.size);
    if (frames != log->frame_index.frames) {
        ls_frame_index_add(&log->frame_index, frames, log->tail.end);
    }
    return true;
}

void ls_commit_log_note(ls_commit_log *log, ls_record_kind kind, const ProtobufCMessage *message) {
    log->has_lost_bytes |= log->is_recorded && !ls_record_encode(&log->block, kind, message);
}

bool ls_commit_log_has_news(const ls_commit_log *log, const ls_match *match) {
    return log->tail.end > log->submitted_offset || log->block.size > 0 ||
           match->version != log->submitted_version;
}

static ls_wal_entry entry_for(const ls_commit_log *log, ls_wal_target target, uint64_t offset,
                              const ls_buffer *data, bool truncates) {
    ls_wal_entry entry = {target, truncates, "", offset, {data->data, data->size}};
    memcpy(entry.name, log->name, sizeof entry.name);
    return entry;
}

void ls_commit_log_remove_state(ls_commit_log *log, ls_wal *wal, uint64_t now_ns) {
    ls_copy_give_up(&log->copy);
    if (log->has_state_file) {
        ls_wal_entry removal = entry_for(log, LS_TARGET_STATE, 0, &(ls_buffer){0}, true);
        ls_wal_remove(wal, now_ns, &removal);
        log->has_state_file = false;
        log->lsn = ls_wal_end(wal);
    }
}

bool ls_commit_log_write_replay(ls_commit_log *log, ls_wal *wal, uint64_t now_ns, ls_bytes replay) {
    /* Retention spares a replay only while it has a state file. A bare header restores nothing. */
    uint8_t header[LS_FILE_HEADER_SIZE];
    ls_file_header_write(header, LS_FILE_STATE);
    ls_wal_entry placeholder = entry_for(log, LS_TARGET_STATE, 0, &(ls_buffer){0}, true);
    placeholder.data = (ls_bytes){header, sizeof header};
    if (!ls_wal_append(wal, now_ns, &placeholder, 1)) {
        return false;
    }
    uint64_t size = ls_min(log->replay_size, replay.size); /* a damaged copy may lack its end */
    for (size_t at = 0; at < size; at += LS_COPY_PIECE_SIZE) {
        ls_wal_entry entry = entry_for(log, LS_TARGET_REPLAY, at, &(ls_buffer){0}, at == 0);
        entry.data = (ls_bytes){replay.data + at, (size_t)ls_min(size - at, LS_COPY_PIECE_SIZE)};
        if (!ls_wal_append(wal, now_ns, &entry, 1)) {
            return false;
        }
    }
    log->file_lsn = log->copy.start_lsn = ls_wal_request(wal, ls_wal_end(wal), LS_JOB_APPLY).lsn;
    return true;
}

void ls_commit_log_remove_replay(const ls_commit_log *log, ls_wal *wal, uint64_t now_ns) {
    ls_wal_entry removal = entry_for(log, LS_TARGET_REPLAY, 0, &(ls_buffer){0}, true);
    if (log->replay_size > 0) {
        ls_wal_append(wal, now_ns, &removal, 1);
    }
}

static bool needs_checkpoint(const ls_commit_log *log, const ls_match *match, uint64_t now_ns) {
    return match->version != log->submitted_version ||
           point_count(log) - log->state_file.seek_points >= POINTS_PER_CHECKPOINT ||
           (log->delay.delay_ns > 0 && now_ns - log->state_file.written_ns >= DELAY_CHECKPOINT_NS);
}

/* False if out of memory. */
static bool write_transaction(ls_commit_log *log, const ls_match *match, ls_wal *wal, ls_instant now,
                              ls_commit_scratch *scratch) {
    ls_buffer *replay = &scratch->replay;
    ls_state_progress state_file = log->state_file;
    ls_wal_entry entries[2];
    size_t count = 0;
    ls_file_kind kind = match->is_compressed ? LS_FILE_COMPRESSED_REPLAY : LS_FILE_REPLAY;
    ls_buffer_clear(replay);
    if (log->has_lost_bytes ||
        (log->block.size > 0 && ((log->replay_size == 0 && !ls_file_header_append(replay, kind)) ||
                                 !ls_block_append(replay, ls_buffer_bytes(&log->block))))) {
        return false;
    }
    log->replay_size += replay->size;
    if (!ls_commit_log_add_seek_point(log, LS_SEEK_SPACING)) {
        return false;
    }
    if (needs_checkpoint(log, match, now.ns)) {
        if (!ls_checkpoint_write(match, log, now, &state_file, scratch)) {
            return false;
        }
        ls_input_history_clear(&log->history);
        uint64_t offset = state_file.size - scratch->state.size;
        entries[count++] = entry_for(log, LS_TARGET_STATE, offset, &scratch->state, offset == 0);
    }
    if (replay->size > 0 || log->has_stale_bytes) {
        entries[count++] =
            entry_for(log, LS_TARGET_REPLAY, log->replay_size - replay->size, replay, log->has_stale_bytes);
    }
    if (!ls_wal_append(wal, now.ns, entries, count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        ls_copy_follow(&log->copy, &entries[i], ls_wal_end(wal));
    }
    ls_seek_point *last = point_at(log, point_count(log) - 1);
    log->lsn = ls_wal_end(wal);
    last->lsn = last->log_offset > log->submitted_offset ? log->lsn : last->lsn;
    log->state_file = state_file;
    log->has_state_file = true;
    log->has_stale_bytes = false;
    ls_buffer_clear(&log->block);
    return true;
}

/* Commits that will share a write also share a slot. */
static void add_in_flight(ls_commit_log *log, const ls_wal *wal, ls_commit commit) {
    size_t count = log->in_flight_count;
    bool is_shared = count == LS_COUNT(log->in_flight) ||
                     (count > 0 && log->in_flight[count - 1].lsn > wal->stages[LS_JOB_WRITE].job_end);
    log->in_flight_count += !is_shared;
    log->in_flight[log->in_flight_count - 1] = commit;
}

const char *ls_commit_log_commit(ls_commit_log *log, const ls_match *match, ls_wal *wal, ls_instant now,
                                 uint64_t max_backlog, ls_commit_scratch *scratch) {
    const char *problem = NULL;
    if (log->is_recorded && ls_wal_backlog(wal) >= max_backlog) {
        problem = "the disk is behind by more than replays.max_backlog";
    } else if (log->is_recorded && !write_transaction(log, match, wal, now, scratch)) {
        problem = ls_out_of_memory;
    }
    /* Once the end is saved the replay is whole, and a checkpoint that is left out does not matter. */
    problem = log->state_file.has_end ? NULL : problem;
    if (problem) {
        log->is_recorded = false;
        ls_buffer_free(&log->block);
    }
    if (!log->is_recorded) {
        ls_commit_log_add_seek_point(log, LS_SEEK_SPACING);
        ls_commit_log_remove_state(log, wal, now.ns);
    }
    log->submitted_offset = log->tail.end;
    log->submitted_version = match->version;
    add_in_flight(log, wal, (ls_commit){{log->tail.end, match->frames}, log->lsn});
    return problem;
}

bool ls_commit_log_advance(ls_commit_log *log, const ls_wal *wal, uint64_t now_ns) {
    size_t count = log->in_flight_count;
    while (log->in_flight_count > 0 &&
           ls_wal_has_passed(wal, (ls_barrier){log->in_flight[0].lsn, LS_JOB_WRITE})) {
        log->committed = log->in_flight[0].position;
        log->in_flight[0] = log->in_flight[1];
        log->in_flight_count--;
        ls_delay_add(&log->delay, now_ns, log->committed, 0);
    }
    return log->in_flight_count < count;
}

/* ---- Reading back ---- */

bool ls_commit_log_add_seek_point(ls_commit_log *log, uint64_t spacing) {
    ls_seek_point point = {log->tail.end, log->replay_size, log->checksum, 0};
    return log->tail.end - point_at(log, point_count(log) - 1)->log_offset < spacing ||
           ls_buffer_append(&log->seek_index, &point, sizeof point);
}

const ls_seek_point *ls_commit_log_seek(const ls_commit_log *log, uint64_t offset) {
    size_t low = 0;
    for (size_t high = point_count(log); low < high;) {
        size_t middle = (low + high) / 2;
        if (point_at(log, middle)->log_offset <= offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0 ? point_at(log, low - 1) : NULL;
}

bool ls_commit_log_reaches(const ls_commit_log *log, uint64_t offset) {
    return offset >= log->tail.start || log->is_recorded;
}

bool ls_commit_log_may_match(const ls_commit_log *log, uint64_t offset, uint32_t checksum) {
    if (offset < log->tail.start || offset > log->committed.offset) {
        return offset < log->tail.start;
    }
    const ls_seek_point *point = ls_commit_log_seek(log, offset);
    uint32_t own = point->checksum;
    uint8_t piece[4096];
    for (uint64_t at = point->log_offset; at < offset; at += sizeof piece) {
        size_t size = (size_t)ls_min(sizeof piece, offset - at);
        ls_byte_log_read(&log->tail, at, piece, size);
        own = ls_crc32(own, piece, size);
    }
    return own == checksum;
}

uint64_t ls_commit_log_trim_offset(const ls_commit_log *log, const ls_wal *wal, uint64_t limit) {
    const ls_seek_point *point = point_at(log, log->tail_point);
    const ls_seek_point *last = point_at(log, point_count(log) - 1);
    while (point < last && point[1].log_offset <= limit &&
           (!log->is_recorded || ls_wal_has_passed(wal, (ls_barrier){point[1].lsn, LS_JOB_APPLY}))) {
        point++;
    }
    return point->log_offset;
}

void ls_commit_log_trim(ls_commit_log *log, uint64_t offset) {
    log->tail_point = (size_t)(ls_commit_log_seek(log, offset) - point_at(log, 0));
    ls_byte_log_drop_before(&log->tail, offset);
    if (!log->is_recorded) {
        ls_buffer_consume(&log->seek_index, log->tail_point * sizeof(ls_seek_point));
        log->tail_point = 0;
    }
}
