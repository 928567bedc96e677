#include "daemon/store.h"

#include <stdio.h>
#include <stdlib.h>

#include "log/wal.h"
#include "storage/boot.h"
#include "storage/jobs.h"
#include "storage/pool.h"

typedef struct store_task {
    ls_task base;
    ls_store *store;
    ls_job job;
    bool succeeded;
} store_task;

struct ls_store {
    ls_disk *disk;
    ls_store_completion *complete; /* NULL once the store closes */
    void *context;
    ls_queue *queues[LS_JOB_TYPE_COUNT];
    store_task stages[LS_WAL_STAGES]; /* each stage has one job at a time */
    store_task boot;
    ls_segment_writer writer;
    uint64_t reads_size;
};

static void run_job(ls_task *base) {
    store_task *task = LS_OWNER(base, store_task, base);
    task->succeeded = ls_job_run(task->store->disk, &task->store->writer, &task->job);
}

static void finish_job(ls_task *base) {
    store_task *task = LS_OWNER(base, store_task, base);
    ls_store *store = task->store;
    ls_job job = task->job; /* the completion may use a stage's task again */
    store->reads_size -= job.type == LS_JOB_READ ? job.size : 0;
    if (store->complete) {
        store->complete(store->context, &job, task->succeeded);
    }
    if (job.type == LS_JOB_READ) {
        free(task);
    }
}

bool ls_store_submit(ls_store *store, const ls_job *job) {
    bool is_read = job->type == LS_JOB_READ;
    if (is_read && job->size > LS_STORE_READS_SIZE - store->reads_size) {
        return false;
    }
    store_task *task = is_read ? malloc(sizeof *task + (size_t)job->size) : &store->stages[job->type];
    if (!task) {
        return false;
    }
    *task = (store_task){.base = {.run = run_job, .done = finish_job}, .store = store, .job = *job};
    if (is_read) {
        task->job.data = (ls_bytes){(const uint8_t *)(task + 1), (size_t)job->size};
        store->reads_size += job->size;
    }
    ls_queue_add(store->queues[job->type], &task->base);
    return true;
}

static void run_boot(ls_task *base) {
    store_task *task = LS_OWNER(base, store_task, base);
    task->succeeded = ls_boot_write(task->store->disk, task->job.name);
}

static void finish_boot(ls_task *base) {
    LS_OWNER(base, store_task, base)->store = NULL;
}

bool ls_store_write_boot(ls_store *store, const char *word, uint64_t timeout_ns) {
    if (store->boot.store) {
        return false; /* an earlier word is still on its way */
    }
    store->boot = (store_task){.base = {.run = run_boot, .done = finish_boot}, .store = store};
    snprintf(store->boot.job.name, sizeof store->boot.job.name, "%s", word);
    ls_queue_add(store->queues[LS_JOB_SYNC], &store->boot.base);
    return ls_queue_wait(store->queues[LS_JOB_SYNC], uv_hrtime() + timeout_ns) && store->boot.succeeded;
}

static void free_store(ls_store *store) {
    for (size_t i = 0; i < LS_JOB_TYPE_COUNT; i++) {
        ls_queue_close(store->queues[i]);
    }
    ls_segment_writer_close(store->disk, &store->writer);
    free(store);
}

ls_store *ls_store_open(ls_disk *disk, ls_mailbox *mailbox, ls_store_completion *complete, void *context) {
    ls_store *store = malloc(sizeof *store);
    if (!store) {
        return NULL;
    }
    *store = (ls_store){.disk = disk, .complete = complete, .context = context, .writer.descriptor = -1};
    for (size_t i = 0; i < LS_JOB_TYPE_COUNT; i++) {
        store->queues[i] = ls_queue_open(mailbox, "disk", 1);
        if (!store->queues[i]) {
            free_store(store);
            return NULL;
        }
    }
    return store;
}

bool ls_store_close(ls_store *store, uint64_t timeout_ns) {
    if (!store) {
        return true;
    }
    uint64_t give_up_ns = uv_hrtime() + timeout_ns;
    store->complete = NULL;
    for (ls_job_type type = 0; type < LS_JOB_TYPE_COUNT; type++) {
        if (!ls_queue_wait(store->queues[type], give_up_ns)) {
            return false;
        }
    }
    free_store(store);
    return true;
}
