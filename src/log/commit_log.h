/* A match's log: its records, each encoded once, and their way into the write-ahead log. Members are sent the
 * log only up to `committed`, so a crash does not take back what somebody saw.
 *
 * Only a tail of the log is in memory. The seek index says where in the replay the rest can be read back. */
#ifndef LS_LOG_COMMIT_LOG_H
#define LS_LOG_COMMIT_LOG_H

#include "base/instant.h"
#include "log/copy.h"
#include "log/delay.h"
#include "log/frame_index.h"
#include "log/wal.h"
#include "match/compression.h"
#include "match/match.h"

/* The start of a block of the replay. */
typedef struct ls_seek_point {
    uint64_t log_offset;
    uint64_t replay_offset;
    uint32_t checksum; /* of the log before it */
    uint64_t lsn;      /* once this is applied, the replay holds all before it */
} ls_seek_point;

typedef struct ls_commit {
    ls_log_position position;
    uint64_t lsn;
} ls_commit;

/* What the state file holds so far. All zeros makes the next checkpoint start the file afresh. */
typedef struct ls_state_progress {
    uint64_t size;
    uint64_t first_size; /* up to the end of its first checkpoint */
    size_t seek_points;
    uint64_t server_inputs;
    bool has_start;
    bool has_end;
    uint64_t written_ns;
} ls_state_progress;

typedef struct ls_commit_log {
    ls_byte_log tail;
    uint32_t checksum; /* of the whole log */
    ls_log_position committed;
    ls_commit in_flight[2]; /* for the write under way, and for the next one */
    size_t in_flight_count;
    uint64_t lsn;              /* the end of this match's latest transaction */
    uint64_t submitted_offset; /* the log's end and the match's version at the latest commit */
    uint64_t submitted_version;
    ls_buffer seek_index; /* ls_seek_point */
    size_t tail_point;    /* the one at tail.start */
    ls_delay delay;
    ls_input_history history; /* cleared wherever a reader may start: at a checkpoint, or a snapshot */

    bool is_recorded;
    bool has_lost_bytes;  /* `block` could not take a record */
    bool has_state_file;  /* on the disk or on its way there */
    bool has_stale_bytes; /* an earlier process may have left bytes after `replay_size` */
    ls_buffer block;      /* the replay's records since the latest commit */
    uint64_t replay_size;
    ls_state_progress state_file;
    uint64_t restored_offset; /* the end of the log that an earlier process left */
    char name[LS_STEM_SIZE];  /* of the match's files; it sorts by the match's age */
    uint64_t file_lsn;        /* the replay of an inherited match can be read back once this is applied */
    ls_copy copy;
    ls_frame_index frame_index;
} ls_commit_log;

/* Buffers that all of a worker's logs share, so that a commit allocates nothing. */
typedef struct ls_commit_scratch {
    ls_buffer record;
    ls_buffer replay;
    ls_buffer state;
} ls_commit_scratch;

/* False if out of memory. The log must be freed either way. */
bool ls_commit_log_init(ls_commit_log *log, const ls_match *match);
void ls_commit_log_free(ls_commit_log *log);

/* Appends an encoded record, after which the match has `frames` frames. False if out of memory. */
bool ls_commit_log_append(ls_commit_log *log, ls_bytes record, uint32_t frames);

/* Adds a record to the replay alone. */
void ls_commit_log_note(ls_commit_log *log, ls_record_kind kind, const ProtobufCMessage *message);

/* Has the next commit write a checkpoint, though the match has not changed. */
static inline void ls_commit_log_want_checkpoint(ls_commit_log *log) {
    log->submitted_version = UINT64_MAX;
}

bool ls_commit_log_has_news(const ls_commit_log *log, const ls_match *match);

/* Appends the new records, and a checkpoint if the match needs one, to the write-ahead log as one
 * transaction. If its backlog is `max_backlog` or more, or memory runs out, the recording is given up: the
 * match then goes on from memory and cannot be restored. Returns NULL, or a static phrase that says why it
 * was given up. */
const char *ls_commit_log_commit(ls_commit_log *log, const ls_match *match, ls_wal *wal, ls_instant now,
                                 uint64_t max_backlog, ls_commit_scratch *scratch);

/* Moves `committed` past the commits that the write-ahead log has committed. Says whether there were any. */
bool ls_commit_log_advance(ls_commit_log *log, const ls_wal *wal, uint64_t now_ns);

/* After this the match cannot be restored. */
void ls_commit_log_remove_state(ls_commit_log *log, ls_wal *wal, uint64_t now_ns);

/* For a match that has come from another relay, or gone to one. The first gives false if out of memory. */
bool ls_commit_log_write_replay(ls_commit_log *log, ls_wal *wal, uint64_t now_ns, ls_bytes replay);
void ls_commit_log_remove_replay(const ls_commit_log *log, ls_wal *wal, uint64_t now_ns);

/* What a spectator may see. */
static inline ls_log_position ls_commit_log_delayed(const ls_commit_log *log) {
    return log->delay.delay_ns > 0 ? log->delay.shown : log->committed;
}

/* ---- Reading back ---- */

/* Makes the log's end a seek point, if the last one is at least `spacing` bytes back. False if out of memory.
 */
bool ls_commit_log_add_seek_point(ls_commit_log *log, uint64_t spacing);

/* The last seek point at or before the offset, or NULL if that is forgotten. Unless the point is in the tail,
 * another one follows it. */
const ls_seek_point *ls_commit_log_seek(const ls_commit_log *log, uint64_t offset);

/* Whether the log can be read from this offset, in memory or on the disk. */
bool ls_commit_log_reaches(const ls_commit_log *log, uint64_t offset);

/* False if a client with this offset and checksum surely has another log. Before the tail it cannot tell. */
bool ls_commit_log_may_match(const ls_commit_log *log, uint64_t offset, uint32_t checksum);

/* The furthest offset up to `limit` at which the tail could start. That is always a seek point, so that any
 * checksum within the tail can be worked out, and never past what the replay can give back. */
uint64_t ls_commit_log_trim_offset(const ls_commit_log *log, const ls_wal *wal, uint64_t limit);
void ls_commit_log_trim(ls_commit_log *log, uint64_t offset);

#endif
