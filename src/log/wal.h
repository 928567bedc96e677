/* One worker's write-ahead log, as a state machine that does no I/O. All of the worker's matches append to
 * it, so that one write serves a whole wake-up and no match needs a file descriptor.
 *
 * The log is one stream of bytes, and an LSN (log sequence number) is an offset in it. On the disk it is cut
 * into segments. Each byte passes four stages in order: it is written, synced, applied to the file that it
 * is meant for, and retired. A stage that fails tries again, so disk trouble only makes the stages lag.
 *
 * Bytes are committed, and members may learn of them, once they are written. If a write fails or misses the
 * deadline, the log is "behind": bytes are then committed at once, and wait in memory for the disk. */
#ifndef LS_LOG_WAL_H
#define LS_LOG_WAL_H

#include "log/job.h"
#include "log/wal_format.h"

#define LS_WAL_STAGES (LS_JOB_RETIRE + 1)

/* The one way to wait for the disk: until everything up to `lsn` has passed `stage`. For LS_JOB_WRITE that
 * means committed. All zeros is always passed. */
typedef struct ls_barrier {
    uint64_t lsn;
    ls_job_type stage;
} ls_barrier;

typedef struct ls_wal_stage {
    uint64_t passed;       /* what barriers see; it never goes back */
    uint64_t done;         /* where the next job starts; it goes back if the next stage loses these bytes */
    uint64_t first_wanted; /* the nearest and the furthest barrier that somebody waits for */
    uint64_t last_wanted;
    bool is_busy;
    uint64_t job_start;
    uint64_t job_end;
    uint64_t started_ns; /* the latest job */
    uint64_t rest_until_ns;
    uint64_t trying_since_ns; /* the first attempt that has not yet succeeded, or LS_NEVER */
} ls_wal_stage;

typedef struct ls_wal {
    uint32_t worker;            /* names the segments */
    ls_byte_log bytes;          /* all that is not yet synced; its end is the latest LSN */
    ls_buffer segments;         /* uint64_t: the first LSN of each that is not retired */
    uint64_t segment_closes_ns; /* from then on, an append starts a new segment */
    ls_wal_stage stages[LS_WAL_STAGES];
    /* No barrier beyond this LSN is passed. A cluster holds it back until Redis has the bytes. */
    uint64_t gate;
    bool is_behind;
    bool is_write_last;        /* the write under way took all that there was */
    uint64_t writing_since_ns; /* when the oldest uncommitted byte in that write was appended, or LS_NEVER */
    uint64_t queued_since_ns;  /* the same for the bytes that wait for the next write */
    size_t matches;            /* each has memory reserved for a removal */
    ls_buffer scratch;
} ls_wal;

void ls_wal_init(ls_wal *wal);
void ls_wal_free(ls_wal *wal);

/* Appends one transaction. False if out of memory. */
bool ls_wal_append(ls_wal *wal, uint64_t now_ns, const ls_wal_entry *entries, size_t count);

/* A match that goes on unrecorded must lose its state file, or a restart would fork it. So that the removal
 * cannot fail, each match reserves its memory beforehand. The reservation raises `matches` even if it returns
 * false, and the match lowers that count when it is freed. */
bool ls_wal_reserve_removal(ls_wal *wal);
void ls_wal_remove(ls_wal *wal, uint64_t now_ns, const ls_wal_entry *removal);

static inline uint64_t ls_wal_end(const ls_wal *wal) {
    return wal->bytes.end;
}

static inline bool ls_wal_has_passed(const ls_wal *wal, ls_barrier barrier) {
    return wal->stages[barrier.stage].passed >= barrier.lsn && wal->gate >= barrier.lsn;
}

/* Hurries the stages up to the barrier, which would otherwise keep to their intervals. Returns it. */
ls_barrier ls_wal_request(ls_wal *wal, uint64_t lsn, ls_job_type stage);

/* The bytes that are not yet in their files. The matches keep about as much again in memory. */
uint64_t ls_wal_backlog(const ls_wal *wal);

/* The bytes that are committed but not written: what a crash would now take back. */
uint64_t ls_wal_exposure(const ls_wal *wal);

/* Whether a write, a sync or an apply has hung or kept failing for LS_WAL_STUCK_NS. */
bool ls_wal_is_stuck(const ls_wal *wal, uint64_t now_ns);

/* Falls behind if the oldest uncommitted byte has waited for `write_deadline_ns`. */
void ls_wal_watch(ls_wal *wal, uint64_t now_ns, uint64_t write_deadline_ns);

/* Gives a job that is due, if there is one. Each must be completed. */
bool ls_wal_next_job(ls_wal *wal, uint64_t now_ns, ls_job *job);
void ls_wal_complete(ls_wal *wal, uint64_t now_ns, uint64_t write_deadline_ns, ls_job_type type,
                     bool succeeded);

/* When ls_wal_watch() or ls_wal_next_job() next has work, or LS_NEVER. */
uint64_t ls_wal_deadline(const ls_wal *wal, uint64_t write_deadline_ns);

/* Segments are named by their worker and their first LSN, and sort in that order. */
void ls_wal_segment_name(char name[LS_STEM_SIZE], uint32_t worker, uint64_t lsn);
bool ls_wal_parse_segment_name(const char *name, uint32_t *worker, uint64_t *lsn);

#endif
