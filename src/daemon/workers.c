#include "daemon/workers.h"

#include <stdlib.h>

#include "daemon/restore.h"
#include "daemon/state.h"
#include "storage/boot.h"

/* With the waits for the workers' flushes, the sockets, the services and the log, a stop stays within the 10
 * s that Docker gives it. */
#define BOOT_TIMEOUT_NS LS_SECOND
#define CLOSE_TIMEOUT_NS LS_SECOND

#define EACH_WORKER(daemon, each)                                                                            \
    for (ls_worker * (each) = (daemon)->workers; (each) < (daemon)->workers + (daemon)->worker_count;        \
         (each)++)

int ls_workers_open(ls_daemon *daemon) {
    uint32_t count = daemon->setup->config.workers;
    daemon->outbound = ls_packet_queue_open();
    daemon->workers = calloc(count, sizeof *daemon->workers);
    daemon->matchmaker = ls_matchmaker_create();
    int error = daemon->outbound && daemon->workers && daemon->matchmaker ? 0 : UV_ENOMEM;
    for (uint32_t i = 0; !error && i < count; i++) {
        ls_worker *worker = &daemon->workers[daemon->worker_count++];
        error = ls_worker_open(worker, daemon);
        if (!error) {
            ls_shard_set_partition(worker->shard,
                                   (ls_partition){i, count, &daemon->occupancy, daemon->matchmaker});
        }
        if (!error && ls_config_has_cluster(&daemon->setup->config)) {
            worker->cluster = ls_cluster_link_open(worker, &daemon->setup->config.cluster);
            error = worker->cluster ? 0 : UV_ENOMEM;
        }
    }
    return error;
}

bool ls_workers_listen(ls_daemon *daemon, ls_config_error *error) {
    const ls_config *config = &daemon->setup->config;
    ls_sockets *first = &daemon->workers[0].sockets;
    bool opened = ls_sockets_open(first, config, error);
    for (size_t i = 1; opened && i < daemon->worker_count; i++) {
        opened = ls_sockets_share(first, &daemon->workers[i].sockets, config, error);
    }
    return opened;
}

/* The order matters: at no point may the boot file claim that the matches' files are complete when they are
 * not. */
static int restore(ls_daemon *daemon) {
    ls_disk *disk = daemon->disk;
    char id[LS_BOOT_WORD_SIZE];
    if (!ls_boot_id(id)) {
        ls_log_event(daemon->log, LS_LOG_WARNING, "no_boot_id",
                     "/proc/sys/kernel/random/boot_id cannot be read, so a crash will end every match");
    }
    ls_shutdown shutdown = ls_boot_last_shutdown(disk, id);
    /* Replace LS_BOOT_SYNCED now, because the next frame makes it untrue. */
    if (shutdown != LS_SHUTDOWN_POWER_CUT && !ls_boot_write(disk, id) && !ls_boot_remove(disk)) {
        return UV_EIO;
    }
    ls_shards shards = {0};
    ls_instant now = {0};
    EACH_WORKER(daemon, each) {
        shards.items[shards.count++] = each->shard;
        now = ls_worker_read_time(each);
    }
    int error = ls_restore_all(disk, daemon->log, &shards, now, shutdown);
    if (!error && shutdown == LS_SHUTDOWN_POWER_CUT) {
        /* Record the interrupted matches' ends before writing this boot's id. Otherwise a crash in between
         * would let those matches play on from incomplete files. */
        bool is_flushed = true;
        EACH_WORKER(daemon, each) {
            is_flushed = is_flushed && ls_worker_flush(each);
        }
        if (!is_flushed || !ls_store_write_boot(daemon->workers->store, id, BOOT_TIMEOUT_NS)) {
            ls_log_event(daemon->log, LS_LOG_WARNING, "not_synced", "a crash may end every match");
        }
    }
    return error;
}

int ls_workers_start(ls_daemon *daemon) {
    int error = restore(daemon);
    EACH_WORKER(daemon, each) {
        error = error ? error : ls_worker_start(each);
    }
    return error;
}

bool ls_workers_stop(ls_daemon *daemon) {
    EACH_WORKER(daemon, each) {
        ls_worker_ask_to_stop(each);
    }
    bool has_run = false;
    bool is_flushed = true;
    daemon->status.totals = (ls_totals){0};
    EACH_WORKER(daemon, each) {
        if (ls_worker_join(each)) {
            has_run = true;
            ls_worker_add_totals(each, &daemon->status.totals);
        }
        is_flushed = is_flushed && each->is_flushed;
    }
    daemon->has_stopped = true;
    if (has_run &&
        !(is_flushed && ls_store_write_boot(daemon->workers->store, LS_BOOT_SYNCED, BOOT_TIMEOUT_NS))) {
        ls_log_event(daemon->log, LS_LOG_WARNING, "not_synced",
                     "a reboot before the next start may end every match");
    }
    bool is_closed = true;
    EACH_WORKER(daemon, each) {
        /* Once one is stuck, the process exits without freeing anything, so the others need no wait. */
        uint64_t timeout_ns = is_closed ? CLOSE_TIMEOUT_NS : 0;
        is_closed &= ls_cluster_link_close(each->cluster, timeout_ns) && ls_worker_close(each, timeout_ns);
    }
    while (ls_mailbox_deliver(&daemon->mailbox)) {
    }
    return is_closed;
}

void ls_workers_free(ls_daemon *daemon) {
    EACH_WORKER(daemon, each) {
        ls_packet_queue_close(each->inbound);
    }
    free(daemon->workers);
    ls_matchmaker_destroy(daemon->matchmaker);
    ls_packet_queue_close(daemon->outbound);
}
