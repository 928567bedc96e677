#include "relay/session/cursor.h"

#include <string.h>

#include "base/crc32.h"
#include "log/block.h"

#define READ_AHEAD (3 * LS_SEEK_SPACING)
#define HOLD_MAX (4 * LS_MIB) /* of tail that one member can keep in memory: a largest frame and a window */

static ls_sender *sender_of(const ls_member *member) {
    return &member->connection->link.senders[LS_STREAM_GAME];
}

static bool is_open(const ls_member *member) {
    return member->cursor.state == LS_CURSOR_IN_TAIL || member->cursor.state == LS_CURSOR_ON_DISK;
}

uint32_t ls_cursor_frames_acknowledged(const ls_member *member) {
    if (!is_open(member)) {
        return member->acked_frames;
    }
    return ls_frame_index_count_before(&member->room->log.frame_index, sender_of(member)->acked);
}

bool ls_cursor_has_all(const ls_member *member) {
    return is_open(member) && sender_of(member)->acked >= member->room->log.tail.end;
}

void ls_cursor_close(ls_member *member) {
    member->acked_frames = ls_cursor_frames_acknowledged(member);
    ls_cursor *cursor = &member->cursor;
    ls_sender_free(sender_of(member));
    ls_byte_log_free(&cursor->window);
    *cursor = (ls_cursor){.reads = cursor->reads + 1};
}

static void lose(ls_member *member) {
    ls_cursor_close(member);
    member->cursor.state = LS_CURSOR_LOST;
}

static void open_window(ls_member *member, uint64_t offset) {
    member->cursor.state = LS_CURSOR_ON_DISK;
    member->cursor.window = (ls_byte_log){.start = offset, .end = offset};
    sender_of(member)->log = &member->cursor.window;
}

void ls_cursor_open(ls_member *member, uint32_t stream, uint64_t offset, uint32_t checksum) {
    const ls_byte_log *tail = &member->room->log.tail;
    ls_cursor *cursor = &member->cursor;
    ls_cursor_close(member);
    ls_sender_init(sender_of(member), stream, tail, offset);
    cursor->state = LS_CURSOR_IN_TAIL;
    cursor->checksum = checksum;
    cursor->is_checked = offset >= tail->start;
    if (offset < tail->start) {
        open_window(member, offset);
    }
}

static bool copy_from_tail(ls_member *member, uint64_t end) {
    ls_byte_log *window = &member->cursor.window;
    uint8_t piece[4096];
    while (window->end < end) {
        size_t size = (size_t)ls_min(sizeof piece, end - window->end);
        ls_byte_log_read(&member->room->log.tail, window->end, piece, size);
        if (!ls_byte_log_append(window, piece, size)) {
            return false;
        }
    }
    return true;
}

static bool read_ahead(ls_member *member, uint64_t visible) {
    ls_room *room = member->room;
    const ls_commit_log *log = &room->log;
    ls_cursor *cursor = &member->cursor;
    uint64_t wanted = ls_min(sender_of(member)->sent + READ_AHEAD, visible);
    if (cursor->is_reading || (cursor->window.end >= wanted && cursor->is_checked)) {
        return true;
    }
    if (cursor->window.end >= log->tail.start) {
        return copy_from_tail(member, wanted);
    }
    if (!ls_commit_log_reaches(log, cursor->window.end)) {
        return false;
    }
    if (!ls_wal_has_passed(&room->shard->wal, (ls_barrier){log->file_lsn, LS_JOB_APPLY})) {
        return true;
    }
    const ls_seek_point *point = ls_commit_log_seek(log, cursor->window.end);
    ls_job job = {.type = LS_JOB_READ};
    memcpy(job.name, log->name, sizeof job.name);
    memcpy(job.match_id, room->match->origin.id, sizeof job.match_id);
    job.tag = (uint64_t)member->number << 32 | ++cursor->reads;
    job.offset = point[0].replay_offset;
    job.size = point[1].replay_offset - point[0].replay_offset;
    cursor->is_reading = true;
    return ls_shard_submit(room->shard, &job);
}

void ls_cursor_update(ls_member *member) {
    ls_room *room = member->room;
    ls_link *link = &member->connection->link;
    ls_cursor *cursor = &member->cursor;
    ls_sender *sender = sender_of(member);
    uint64_t visible = ls_member_visible(member).offset;
    if (cursor->state == LS_CURSOR_IN_TAIL) {
        ls_link_offer(link, room->shard->now.ns, LS_STREAM_GAME, visible);
    } else if (cursor->state != LS_CURSOR_ON_DISK) {
        return;
    } else if (sender->acked >= room->log.tail.start) {
        ls_byte_log_free(&cursor->window);
        *cursor = (ls_cursor){.state = LS_CURSOR_IN_TAIL, .is_checked = true, .reads = cursor->reads + 1};
        sender->log = &room->log.tail;
        ls_link_offer_backlog(link, LS_STREAM_GAME, visible);
    } else if (read_ahead(member, visible)) {
        ls_byte_log_drop_before(&cursor->window, sender->acked);
        ls_link_offer_backlog(link, LS_STREAM_GAME, ls_min(cursor->window.end, visible));
    } else {
        lose(member);
    }
}

/* Appends the log's records in these blocks of the replay to the window, skipping what it has already. */
static lockstep_reason fill_window(ls_cursor *cursor, const ls_seek_point *point, ls_bytes blocks) {
    uint64_t at = point[0].log_offset;
    uint32_t checksum = point[0].checksum;
    ls_bytes records;
    ls_record record;
    while (ls_block_next(&blocks, &records) == LS_PARSED) {
        while (ls_record_next(&records, &record)) {
            ls_bytes bytes = ls_record_bytes(&record);
            if (record.kind >= LS_FIRST_NOTE_KIND) {
                continue;
            }
            size_t known = (size_t)ls_min(cursor->window.end - at, bytes.size);
            checksum = cursor->is_checked ? 0 : ls_crc32(checksum, bytes.data, known);
            at += bytes.size;
            if (known < bytes.size && !cursor->is_checked && checksum != cursor->checksum) {
                return LOCKSTEP_REASON_HISTORY_MISMATCH;
            }
            cursor->is_checked |= known < bytes.size;
            if (!ls_byte_log_append(&cursor->window, bytes.data + known, bytes.size - known)) {
                return LOCKSTEP_REASON_OUT_OF_MEMORY;
            }
        }
    }
    return at == point[1].log_offset ? LOCKSTEP_REASON_NONE : LOCKSTEP_REASON_HISTORY_GONE;
}

ls_member *ls_cursor_complete(ls_room *room, const ls_job *job, bool succeeded) {
    ls_member *member = ls_room_find_member(room, (uint32_t)(job->tag >> 32));
    if (!member || !member->cursor.is_reading || member->cursor.reads != (uint32_t)job->tag) {
        return NULL;
    }
    ls_cursor *cursor = &member->cursor;
    const ls_seek_point *point = ls_commit_log_seek(&room->log, cursor->window.end);
    lockstep_reason failure =
        succeeded && point ? fill_window(cursor, point, job->data) : LOCKSTEP_REASON_HISTORY_GONE;
    cursor->is_reading = false;
    if (failure == LOCKSTEP_REASON_HISTORY_GONE) {
        lose(member);
    } else if (failure) {
        ls_member_fail(member, failure);
    }
    return member;
}

/* ---- The tail ---- */

/* From where the tail should stay in memory for this member; LS_NEVER if the member does not keep up. */
static uint64_t needed_from(const ls_member *member) {
    bool keeps_up = member->connected && member->cursor.state == LS_CURSOR_IN_TAIL &&
                    ls_excess(ls_member_visible(member).offset, sender_of(member)->acked) < HOLD_MAX &&
                    ls_shard_awake_ns(member->room->shard) - member->heard_ns < LS_SECOND;
    return keeps_up ? sender_of(member)->acked : LS_NEVER;
}

static void leave_tail(ls_member *member) {
    ls_sender *sender = sender_of(member);
    /* What is in flight may have to be sent again before the disk could give it back. */
    ls_sender_withdraw(sender);
    open_window(member, sender->acked);
    if (!copy_from_tail(member, sender->sent)) {
        lose(member);
    }
}

void ls_cursors_trim_tail(ls_room *room) {
    ls_commit_log *log = &room->log;
    const ls_wal *wal = &room->shard->wal;
    uint64_t capped_from = ls_excess(log->committed.offset, room->match->settings.max_history_size);
    uint64_t kept_from = log->is_recorded ? ls_excess(log->committed.offset, LS_TAIL_SIZE) : capped_from;
    if (ls_commit_log_trim_offset(log, wal, kept_from) == log->tail.start) {
        return;
    }
    kept_from = ls_min(kept_from, ls_excess(ls_commit_log_delayed(log).offset, LS_TAIL_SIZE));
    LS_EACH_MEMBER(room, member) {
        kept_from = ls_min(kept_from, needed_from(member));
    }
    uint64_t start = ls_commit_log_trim_offset(log, wal, ls_max(kept_from, capped_from));
    LS_EACH_MEMBER(room, member) {
        if (member->cursor.state == LS_CURSOR_IN_TAIL && sender_of(member)->acked < start) {
            leave_tail(member);
        }
    }
    ls_commit_log_trim(log, start);
}
