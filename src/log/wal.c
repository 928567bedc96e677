#include "log/wal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "log/block.h"

#define WRITE_SIZE LS_MIB /* of one job, give or take a transaction, so that catching up delays no tick */
#define REMOVAL_SIZE (LS_STEM_SIZE + 40) /* of its transaction and a segment's header, at most */
#define SPARE_SEGMENTS 4
#define RETRY_NS (100 * LS_MS)

/* An apply writes to every running match's replay, so it pauses for this many times its own duration. */
#define APPLY_REST_FACTOR 10
#define APPLY_REST_MAX_NS LS_SECOND

static const uint64_t intervals_ns[LS_WAL_STAGES] = {
    [LS_JOB_SYNC] = LS_WAL_SYNC_NS, [LS_JOB_APPLY] = LS_WAL_APPLY_NS};

void ls_wal_init(ls_wal *wal) {
    *wal = (ls_wal){.gate = LS_NEVER, .writing_since_ns = LS_NEVER, .queued_since_ns = LS_NEVER};
    for (size_t i = 0; i < LS_WAL_STAGES; i++) {
        wal->stages[i].trying_since_ns = LS_NEVER;
    }
}

void ls_wal_free(ls_wal *wal) {
    ls_byte_log_free(&wal->bytes);
    ls_buffer_free(&wal->segments);
    ls_buffer_free(&wal->scratch);
}

/* ---- Segments ---- */

void ls_wal_segment_name(char name[LS_STEM_SIZE], uint32_t worker, uint64_t lsn) {
    snprintf(name, LS_STEM_SIZE, "%02" PRIu32 "-%016" PRIx64, worker, lsn);
}

bool ls_wal_parse_segment_name(const char *name, uint32_t *worker, uint64_t *lsn) {
    char *rest = NULL;
    char canonical[LS_STEM_SIZE];
    *worker = (uint32_t)strtoul(name, &rest, 10);
    *lsn = *rest ? strtoull(rest + 1, NULL, 16) : 0;
    ls_wal_segment_name(canonical, *worker, *lsn);
    return strcmp(name, canonical) == 0;
}

typedef struct segment {
    uint64_t start;
    uint64_t end;
} segment;

/* The segment that holds this LSN, which must not be retired. */
static segment segment_at(const ls_wal *wal, uint64_t lsn) {
    const uint64_t *starts = LS_ITEMS(&wal->segments, uint64_t);
    segment found = {.end = ls_wal_end(wal)};
    size_t index = LS_ITEM_COUNT(&wal->segments, uint64_t) - 1;
    for (; starts[index] > lsn; index--) {
        found.end = starts[index];
    }
    found.start = starts[index];
    return found;
}

static bool open_segment(ls_wal *wal, uint64_t now_ns) {
    uint8_t header[LS_FILE_HEADER_SIZE];
    uint64_t start = ls_wal_end(wal);
    ls_file_header_write(header, LS_FILE_WAL);
    if (!ls_buffer_append(&wal->segments, &start, sizeof start)) {
        return false;
    }
    if (!ls_byte_log_append(&wal->bytes, header, sizeof header)) {
        wal->segments.size -= sizeof start;
        return false;
    }
    wal->segment_closes_ns = now_ns + LS_WAL_SEGMENT_NS;
    return true;
}

/* ---- Appending and waiting ---- */

static void fall_behind(ls_wal *wal) {
    wal->is_behind = true;
    wal->stages[LS_JOB_WRITE].passed = ls_wal_end(wal);
    wal->writing_since_ns = wal->queued_since_ns = LS_NEVER;
}

/* Makes sure of the memory for a new segment and for every match's removal. */
static bool reserve(ls_wal *wal) {
    return ls_buffer_reserve(&wal->segments, SPARE_SEGMENTS * sizeof(uint64_t)) &&
           ls_byte_log_reserve(&wal->bytes, LS_FILE_HEADER_SIZE + wal->matches * REMOVAL_SIZE);
}

static void note_append(ls_wal *wal, uint64_t now_ns) {
    if (wal->is_behind) {
        fall_behind(wal);
    } else {
        wal->queued_since_ns = ls_min(wal->queued_since_ns, now_ns);
    }
}

bool ls_wal_append(ls_wal *wal, uint64_t now_ns, const ls_wal_entry *entries, size_t count) {
    uint64_t end = ls_wal_end(wal);
    bool is_open = now_ns < wal->segment_closes_ns && end - segment_at(wal, end).start < LS_WAL_SEGMENT_SIZE;
    if (!is_open && !(reserve(wal) && open_segment(wal, now_ns))) {
        return false;
    }
    bool is_appended = ls_wal_encode(&wal->bytes, entries, count, wal->matches * REMOVAL_SIZE);
    if (ls_wal_end(wal) > end) {
        note_append(wal, now_ns);
    }
    return is_appended;
}

bool ls_wal_reserve_removal(ls_wal *wal) {
    wal->matches++;
    return reserve(wal);
}

void ls_wal_remove(ls_wal *wal, uint64_t now_ns, const ls_wal_entry *removal) {
    if (wal->segment_closes_ns == 0) {
        open_segment(wal, now_ns);
    }
    ls_wal_encode(&wal->bytes, removal, 1, 0);
    note_append(wal, now_ns);
}

ls_barrier ls_wal_request(ls_wal *wal, uint64_t lsn, ls_job_type stage) {
    for (ls_wal_stage *each = wal->stages; each <= &wal->stages[stage]; each++) {
        each->first_wanted = each->first_wanted > each->done ? each->first_wanted : lsn;
        each->last_wanted = ls_max(each->last_wanted, lsn);
    }
    return (ls_barrier){lsn, stage};
}

uint64_t ls_wal_backlog(const ls_wal *wal) {
    return ls_wal_end(wal) - wal->stages[LS_JOB_APPLY].passed;
}

uint64_t ls_wal_exposure(const ls_wal *wal) {
    return wal->stages[LS_JOB_WRITE].passed - wal->stages[LS_JOB_WRITE].done;
}

bool ls_wal_is_stuck(const ls_wal *wal, uint64_t now_ns) {
    bool is_stuck = false;
    for (size_t i = LS_JOB_WRITE; i <= LS_JOB_APPLY; i++) {
        is_stuck |= ls_excess(now_ns, wal->stages[i].trying_since_ns) >= LS_WAL_STUCK_NS;
    }
    return is_stuck;
}

static uint64_t commit_deadline(const ls_wal *wal, uint64_t write_deadline_ns) {
    uint64_t since_ns = ls_min(wal->writing_since_ns, wal->queued_since_ns);
    return since_ns == LS_NEVER ? LS_NEVER : since_ns + write_deadline_ns;
}

void ls_wal_watch(ls_wal *wal, uint64_t now_ns, uint64_t write_deadline_ns) {
    if (commit_deadline(wal, write_deadline_ns) <= now_ns) {
        fall_behind(wal);
    }
}

/* ---- The stages ---- */

/* A stage only takes bytes that the one before it has finished. In particular only synced bytes are applied,
 * so whatever a power cut tears in a file, the log can write again. */
static uint64_t available(const ls_wal *wal, ls_job_type type) {
    return type == LS_JOB_WRITE ? ls_wal_end(wal) : wal->stages[type - 1].done;
}

static uint64_t stage_due(const ls_wal *wal, ls_job_type type) {
    const ls_wal_stage *stage = &wal->stages[type];
    uint64_t limit = available(wal, type);
    if (stage->is_busy || stage->done >= limit ||
        (type == LS_JOB_RETIRE && segment_at(wal, stage->done).end > limit)) {
        return LS_NEVER;
    }
    bool is_wanted = stage->first_wanted > stage->done && stage->first_wanted <= limit;
    /* Matches keep their frames in memory until they are applied, so busy ones do not wait the interval. */
    bool is_large = type == LS_JOB_APPLY && limit - stage->done >= (wal->matches + 1) * LS_TAIL_SIZE;
    bool is_urgent = is_wanted || is_large || stage->trying_since_ns != LS_NEVER;
    return ls_max(stage->rest_until_ns, is_urgent ? 0 : stage->started_ns + intervals_ns[type]);
}

uint64_t ls_wal_deadline(const ls_wal *wal, uint64_t write_deadline_ns) {
    uint64_t due_ns = commit_deadline(wal, write_deadline_ns);
    for (ls_job_type type = 0; type < LS_WAL_STAGES; type++) {
        due_ns = ls_min(due_ns, stage_due(wal, type));
    }
    return due_ns;
}

/* Shortens the write to about WRITE_SIZE, at the end of a transaction, and copies its bytes. */
static bool prepare_write(ls_wal *wal, ls_job *job) {
    ls_wal_stage *stage = &wal->stages[LS_JOB_WRITE];
    if (job->size > WRITE_SIZE) {
        job->size = job->offset == 0 ? LS_FILE_HEADER_SIZE : 0;
        while (job->size < WRITE_SIZE) {
            job->size += ls_wal_transaction_size(&wal->bytes, stage->job_start + job->size);
        }
        stage->job_end = stage->job_start + job->size;
    }
    wal->is_write_last = stage->job_end == ls_wal_end(wal);
    wal->writing_since_ns = wal->queued_since_ns;
    wal->queued_since_ns = wal->is_write_last ? LS_NEVER : wal->queued_since_ns;
    if (wal->scratch.capacity > 4 * WRITE_SIZE) {
        ls_buffer_free(&wal->scratch);
    }
    ls_buffer_clear(&wal->scratch);
    uint8_t *copy = ls_buffer_grow(&wal->scratch, (size_t)job->size);
    if (copy) {
        ls_byte_log_read(&wal->bytes, stage->job_start, copy, (size_t)job->size);
        job->data = (ls_bytes){copy, (size_t)job->size};
    }
    return copy != NULL;
}

bool ls_wal_next_job(ls_wal *wal, uint64_t now_ns, ls_job *job) {
    for (ls_job_type type = 0; type < LS_WAL_STAGES; type++) {
        ls_wal_stage *stage = &wal->stages[type];
        if (stage_due(wal, type) > now_ns) {
            continue;
        }
        segment within = segment_at(wal, stage->done);
        /* A job ends with its segment. Ask for the rest now, so that it does not wait for an interval. */
        ls_wal_request(wal, available(wal, type), type);
        stage->is_busy = true;
        stage->job_start = stage->done;
        stage->job_end = ls_min(available(wal, type), within.end);
        stage->started_ns = now_ns;
        stage->trying_since_ns = ls_min(stage->trying_since_ns, now_ns);
        *job = (ls_job){.type = type,
                        .offset = stage->job_start - within.start,
                        .size = stage->job_end - stage->job_start};
        job->is_overdue = now_ns - stage->trying_since_ns >= LS_WAL_OVERDUE_NS;
        ls_wal_segment_name(job->name, wal->worker, within.start);
        if (type == LS_JOB_RETIRE && within.end == ls_wal_end(wal)) {
            wal->segment_closes_ns = 0;
        }
        if (type != LS_JOB_WRITE || prepare_write(wal, job)) {
            return true;
        }
        ls_wal_complete(wal, now_ns, 0, type, false);
    }
    return false;
}

/* After a failed sync the kernel may have dropped the bytes, and a second sync would succeed without them. So
 * the stage that wrote them goes back and writes them again. */
static void fail(ls_wal *wal, uint64_t now_ns, ls_job_type type) {
    wal->stages[type].rest_until_ns = now_ns + RETRY_NS;
    if (type == LS_JOB_WRITE) {
        fall_behind(wal);
    } else if (type == LS_JOB_SYNC || type == LS_JOB_RETIRE) {
        wal->stages[type - 1].done = wal->stages[type].done;
    }
}

void ls_wal_complete(ls_wal *wal, uint64_t now_ns, uint64_t write_deadline_ns, ls_job_type type,
                     bool succeeded) {
    ls_wal_stage *stage = &wal->stages[type];
    uint64_t duration_ns = now_ns - stage->started_ns;
    stage->is_busy = false;
    if (!succeeded) {
        fail(wal, now_ns, type);
        return;
    }
    stage->trying_since_ns = LS_NEVER;
    stage->done = stage->done == stage->job_start ? stage->job_end : stage->done;
    stage->passed = ls_max(stage->passed, stage->job_end);
    stage->first_wanted = stage->first_wanted > stage->done ? stage->first_wanted : stage->last_wanted;
    if (type == LS_JOB_WRITE) {
        wal->writing_since_ns = LS_NEVER;
        /* A byte may have to wait for two writes: the one under way, and its own. */
        wal->is_behind &= !wal->is_write_last || 2 * duration_ns >= write_deadline_ns;
    } else if (type == LS_JOB_SYNC) {
        ls_byte_log_drop_before(&wal->bytes, stage->done);
    } else if (type == LS_JOB_APPLY) {
        bool is_flushing = wal->stages[LS_JOB_RETIRE].last_wanted >= ls_wal_end(wal);
        stage->rest_until_ns =
            is_flushing ? 0 : now_ns + ls_min(APPLY_REST_FACTOR * duration_ns, APPLY_REST_MAX_NS);
    } else {
        ls_buffer_consume(&wal->segments, sizeof(uint64_t));
    }
}
