#include "storage/jobs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "log/block.h"
#include "log/wal.h"
#include "storage/files.h"

#define BATCH_ENTRIES 65536 /* sorted at one time */
#define SINGLE_SYNCS_MAX 32 /* for more files, one sync of the whole file system is quicker */
#define SINGLE_SYNCS_SEGMENT_MAX (2 * LS_MIB) /* a larger segment is not read again to count its files */

static ls_file segment_of(const ls_job *job) {
    return ls_file_in(LS_FOLDER_WAL, job->name, "");
}

static ls_file file_of(const ls_wal_entry *entry) {
    switch (entry->target) {
    case LS_TARGET_STATE:
        return ls_state_file(entry->name);
    case LS_TARGET_REPLAY:
        return ls_replay_file(entry->name);
    case LS_TARGET_EVIDENCE:
        return ls_file_in(LS_FOLDER_REPLAYS, entry->name, "");
    default:
        return ls_file_in(LS_FOLDER_ROOT, LS_SPENT_ROOMS_FILE, entry->name);
    }
}

static bool read_range(ls_disk *disk, const ls_file *file, const ls_job *job, uint8_t *out) {
    int descriptor = ls_disk_open_file(disk, file, O_RDONLY);
    bool is_read = descriptor >= 0 ? ls_disk_read(disk, file, descriptor, job->offset, out, (size_t)job->size)
                                   : ls_disk_fail(disk, "read", file);
    ls_disk_close_file(disk, descriptor);
    return is_read;
}

/* ---- Writing and syncing a segment ---- */

void ls_segment_writer_close(ls_disk *disk, ls_segment_writer *writer) {
    ls_disk_close_file(disk, writer->descriptor);
    writer->descriptor = -1;
}

static bool write_segment(ls_disk *disk, ls_segment_writer *writer, const ls_job *job) {
    if (writer->descriptor < 0 || strcmp(writer->file.name, job->name) != 0) {
        ls_segment_writer_close(disk, writer);
        writer->file = segment_of(job);
        writer->descriptor = ls_disk_open_file(disk, &writer->file, O_WRONLY | O_CREAT);
    }
    return writer->descriptor >= 0
               ? ls_disk_write(disk, &writer->file, writer->descriptor, job->offset, job->data)
               : ls_disk_fail(disk, "create", &writer->file);
}

static bool sync_segment(ls_disk *disk, const ls_job *job) {
    ls_file segment = segment_of(job);
    return ls_disk_sync(disk, &segment) && (job->offset > 0 || ls_disk_sync_folder(disk, LS_FOLDER_WAL));
}

/* ---- Applying entries to one file ---- */

static bool starts_afresh(const ls_wal_entry *entry) {
    return entry->truncates && entry->offset == 0;
}

/* Joins entries that follow one another into one write. */
static bool write_entries(ls_disk *disk, const ls_file *file, int descriptor, const ls_wal_entry *entry,
                          const ls_wal_entry *end) {
    ls_buffer run = {0};
    bool is_written = true;
    for (; is_written && entry < end; entry++) {
        uint64_t run_end = entry->offset + entry->data.size;
        is_written = ls_buffer_append(&run, entry->data.data, entry->data.size);
        if (is_written && (entry->truncates || entry + 1 == end || entry[1].offset != run_end)) {
            is_written =
                ls_disk_write(disk, file, descriptor, run_end - run.size, (ls_bytes){run.data, run.size}) &&
                (!entry->truncates || ls_disk_truncate(disk, file, descriptor, run_end));
            ls_buffer_clear(&run);
        }
    }
    ls_buffer_free(&run);
    return is_written;
}

static const ls_wal_entry *last_fresh_start(const ls_wal_entry *first, const ls_wal_entry *end) {
    for (const ls_wal_entry *entry = first; entry < end; entry++) {
        first = starts_afresh(entry) ? entry : first;
    }
    return first;
}

static bool apply_to_file(ls_disk *disk, const ls_wal_entry *first, const ls_wal_entry *end) {
    first = last_fresh_start(first, end);
    ls_file file = file_of(first);
    if (first + 1 == end && starts_afresh(first) && first->data.size == 0) {
        return ls_disk_remove(disk, &file);
    }
    ls_file_status status = {0};
    if (first->offset > 0 && !ls_disk_stat(disk, &file, &status) && errno != ENOENT) {
        return ls_disk_fail(disk, "open", &file);
    }
    /* Never leave a hole. The file was deleted or left behind, or a later entry has already cut it. */
    if (first->offset > status.size) {
        errno = ENODATA;
        return first->target != LS_TARGET_REPLAY || !ls_disk_fail(disk, "write", &file);
    }
    int descriptor = ls_disk_open_file(disk, &file, O_WRONLY | O_CREAT);
    bool is_written = descriptor >= 0 ? write_entries(disk, &file, descriptor, first, end)
                                      : ls_disk_fail(disk, "create", &file);
    ls_disk_close_file(disk, descriptor);
    return is_written;
}

/* One match's replay that refuses writes must not hold up all the others for ever. A restore finds it short.
 */
static bool apply_or_leave_behind(ls_disk *disk, const ls_wal_entry *first, const ls_wal_entry *end) {
    if (apply_to_file(disk, first, end)) {
        return true;
    }
    int cause = errno;
    ls_file file = file_of(first);
    bool is_its_own_fault = (cause == EACCES || cause == EPERM || cause == EISDIR) &&
                            file.folder == LS_FOLDER_REPLAYS &&
                            ls_disk_stat(disk, &file, &(ls_file_status){0});
    errno = cause;
    return is_its_own_fault;
}

/* ---- Applying and retiring a segment ---- */

static int compare_files(const ls_wal_entry *a, const ls_wal_entry *b) {
    return a->target != b->target ? (a->target < b->target ? -1 : 1) : strcmp(a->name, b->name);
}

/* State files come first, because retention spares a replay only while its state file exists. */
static int compare_entries(const void *left, const void *right) {
    const ls_wal_entry *a = left;
    const ls_wal_entry *b = right;
    int order = compare_files(a, b);
    return order ? order : (a->data.data > b->data.data) - (a->data.data < b->data.data);
}

/* Reads the next batch of entries, sorted by file. False if out of memory. */
static bool read_batch(ls_wal_reader *reader, ls_buffer *batch) {
    ls_wal_entry entry;
    ls_buffer_clear(batch);
    while (LS_ITEM_COUNT(batch, ls_wal_entry) < BATCH_ENTRIES && ls_wal_read(reader, &entry)) {
        if (!ls_buffer_append(batch, &entry, sizeof entry)) {
            return false;
        }
    }
    if (batch->size > 0) {
        qsort(batch->data, LS_ITEM_COUNT(batch, ls_wal_entry), sizeof entry, compare_entries);
    }
    return true;
}

typedef bool file_action(ls_disk *disk, const ls_wal_entry *first, const ls_wal_entry *end);

/* Goes on after a failure, so that one file's trouble delays no other. Returns the number of files. */
static size_t for_each_file(ls_disk *disk, const ls_buffer *batch, file_action *action, int *failure) {
    const ls_wal_entry *entries = LS_ITEMS(batch, ls_wal_entry);
    size_t count = LS_ITEM_COUNT(batch, ls_wal_entry);
    size_t files = 0;
    for (size_t first = 0, next = 0; first < count; first = next, files++) {
        while (next < count && compare_files(&entries[first], &entries[next]) == 0) {
            next++;
        }
        if (action && !action(disk, &entries[first], &entries[next])) {
            *failure = errno;
        }
    }
    return files;
}

static bool apply_entries(ls_disk *disk, ls_wal_reader *reader, bool is_overdue) {
    ls_buffer batch = {0};
    int failure = 0;
    do {
        failure = read_batch(reader, &batch) ? 0 : ENOMEM;
        for_each_file(disk, failure ? &(ls_buffer){0} : &batch,
                      is_overdue ? apply_or_leave_behind : apply_to_file, &failure);
    } while (!failure && LS_ITEM_COUNT(&batch, ls_wal_entry) == BATCH_ENTRIES);
    ls_buffer_free(&batch);
    errno = failure;
    return !failure;
}

/* A segment that somebody has deleted or damaged cannot be applied by trying again. That is reported, and the
 * replays that it was for are found to be cut. */
static bool apply_segment(ls_disk *disk, const ls_job *job) {
    ls_file segment = segment_of(job);
    uint8_t *bytes = malloc((size_t)job->size);
    bool is_done = false;
    if (bytes && read_range(disk, &segment, job, bytes)) {
        ls_wal_reader reader = ls_wal_reader_of((ls_bytes){bytes, (size_t)job->size}, job->offset == 0);
        is_done = apply_entries(disk, &reader, job->is_overdue);
        if (is_done && reader.rest.size > 0) {
            errno = EBADMSG;
            ls_disk_fail(disk, "read", &segment);
        }
    } else {
        is_done = errno == ENOENT || errno == ENODATA;
    }
    free(bytes);
    return is_done;
}

static bool sync_file(ls_disk *disk, const ls_wal_entry *first, const ls_wal_entry *end) {
    (void)end;
    ls_file file = file_of(first);
    return ls_disk_sync(disk, &file);
}

static bool sync_files(ls_disk *disk, const ls_job *job) {
    ls_file segment = segment_of(job);
    uint8_t *bytes = job->size <= SINGLE_SYNCS_SEGMENT_MAX ? malloc((size_t)job->size + 1) : NULL;
    ls_buffer batch = {0};
    int failure = 0;
    bool is_few = bytes && read_range(disk, &segment, job, bytes);
    if (is_few) {
        ls_wal_reader reader = ls_wal_reader_of((ls_bytes){bytes, (size_t)job->size}, true);
        is_few = read_batch(&reader, &batch) && reader.rest.size == 0 &&
                 for_each_file(disk, &batch, NULL, &failure) <= SINGLE_SYNCS_MAX;
    }
    if (is_few) {
        for_each_file(disk, &batch, sync_file, &failure);
    }
    ls_buffer_free(&batch);
    free(bytes);
    errno = failure;
    /* A file that cannot be opened is synced with all the rest. The replays may be on a mount of their own.
     */
    return is_few && failure != EACCES ? !failure
                                       : ls_disk_sync_file_system(disk, LS_FOLDER_RUNNING) &&
                                             ls_disk_sync_file_system(disk, LS_FOLDER_REPLAYS);
}

/* The removal is synced too. Otherwise a power cut could bring this segment back without its successors. */
static bool retire_segment(ls_disk *disk, const ls_job *job) {
    ls_file segment = segment_of(job);
    return sync_files(disk, job) && ls_disk_sync_folder(disk, LS_FOLDER_ROOT) &&
           ls_disk_sync_folder(disk, LS_FOLDER_RUNNING) && ls_disk_sync_folder(disk, LS_FOLDER_REPLAYS) &&
           ls_disk_remove(disk, &segment) && ls_disk_sync_folder(disk, LS_FOLDER_WAL);
}

bool ls_job_run(ls_disk *disk, ls_segment_writer *writer, const ls_job *job) {
    switch (job->type) {
    case LS_JOB_WRITE:
        return write_segment(disk, writer, job);
    case LS_JOB_SYNC:
        return sync_segment(disk, job);
    case LS_JOB_APPLY:
        return apply_segment(disk, job);
    case LS_JOB_RETIRE:
        return retire_segment(disk, job);
    default: {
        ls_file replay = ls_replay_file(job->name);
        return read_range(disk, &replay, job, (uint8_t *)job->data.data);
    }
    }
}

/* ---- Recovery ---- */

/* Where the worker's log goes on. */
typedef struct recovery {
    uint32_t worker;
    uint64_t next_lsn;
} recovery;

static bool recover_segment(ls_disk *disk, const ls_file *segment, recovery *at, ls_buffer *retirements) {
    ls_job job = {.type = LS_JOB_RETIRE};
    uint32_t worker = 0;
    uint64_t lsn = 0;
    if (!ls_wal_parse_segment_name(segment->name, &worker, &lsn)) {
        return true;
    }
    /* After a gap that a power cut left, nothing counts: it was never synced, and so never reported. */
    if (worker == at->worker && lsn != at->next_lsn) {
        return ls_disk_remove(disk, segment) && ls_disk_sync_folder(disk, LS_FOLDER_WAL);
    }
    ls_bytes content;
    ls_wal_segment_name(job.name, worker, lsn);
    if (!sync_segment(disk, &job) || !ls_disk_map(disk, segment, &content)) {
        return false;
    }
    ls_wal_reader reader = ls_wal_reader_of(content, true);
    errno = EPROTONOSUPPORT;
    bool is_applied = ls_file_check(content, LS_FILE_WAL) != LS_FILE_NEWER
                          ? apply_entries(disk, &reader, true)
                          : ls_disk_fail(disk, "read", segment);
    job.size = content.size - reader.rest.size;
    *at = (recovery){worker, lsn + job.size};
    ls_disk_unmap(content);
    return is_applied && ls_buffer_append(retirements, &job, sizeof job);
}

bool ls_wal_recover(ls_disk *disk) {
    ls_buffer segments = {0};
    ls_buffer retirements = {0};
    recovery at = {.worker = UINT32_MAX};
    bool is_done = ls_disk_list(disk, LS_FOLDER_WAL, &segments);
    for (size_t i = 0; is_done && i < LS_ITEM_COUNT(&segments, ls_file); i++) {
        is_done = recover_segment(disk, &LS_ITEMS(&segments, ls_file)[i], &at, &retirements);
    }
    for (size_t i = 0; is_done && i < LS_ITEM_COUNT(&retirements, ls_job); i++) {
        is_done = retire_segment(disk, &LS_ITEMS(&retirements, ls_job)[i]);
    }
    ls_buffer_free(&segments);
    ls_buffer_free(&retirements);
    return is_done;
}
