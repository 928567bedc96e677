#include "daemon/worker.h"

#include <errno.h>
#include <poll.h>
#include <sodium.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "daemon/boot.h"
#include "daemon/restore.h"

#define MINUTE_MS 60000
#define BATCHES_PER_WAKE 2
#define BATCHES_PER_DRAIN 256 /* about a full socket buffer; a flood cannot put a tick off for longer */
#define STOP_WAIT_MS 100
#define STOP_WAITS 10
/* With the waits for the sockets and the log, a stop stays within the 10 s that Docker gives it. */
#define SYNC_PATIENCE_NS (6 * LS_SECOND)
#define CLOSE_PATIENCE_NS LS_SECOND

static uint64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * LS_SECOND + (uint64_t)time.tv_nsec;
}

static ls_instant read_time(ls_worker *worker) {
    worker->now = (ls_instant){read_clock(CLOCK_MONOTONIC), read_clock(CLOCK_REALTIME)};
    return worker->now;
}

static void on_send(void *context, const ls_path *path, ls_bytes datagram) {
    ls_worker *worker = context;
    ls_udp_send(worker->sockets->items[path->socket], path, datagram);
}

static void on_notice(void *context, const ls_notice *notice) {
    ls_worker *worker = context;
    ls_report_notice(&worker->report, worker->now.ns, notice);
    if (notice->type == LS_NOTICE_MATCH_ENDED || notice->type == LS_NOTICE_MATCH_FAILED) {
        ls_store_note_end(worker->store, notice->match_id);
    }
}

static bool on_job(void *context, const ls_job *job) {
    ls_worker *worker = context;
    return ls_store_submit(worker->store, job);
}

static void on_completion(void *context, const ls_job *job, bool succeeded) {
    ls_worker *worker = context;
    if (!worker->has_stopped) {
        ls_relay_complete(worker->relay, read_time(worker), job, succeeded);
    }
}

static void receive(ls_worker *worker, ls_udp *udp, int batches_max) {
    size_t count = LS_UDP_BATCH;
    for (int batch = 0; batch < batches_max && count == LS_UDP_BATCH; batch++) {
        count = ls_udp_receive(udp);
        read_time(worker);
        for (size_t i = 0; i < count; i++) {
            ls_path path;
            ls_bytes datagram = ls_udp_received(udp, i, &path);
            ls_relay_receive(worker->relay, worker->now, &path, datagram);
        }
    }
}

/* Setting the timer also clears its expiry, so it is never read. */
static void arm_timer(ls_worker *worker) {
    uint64_t due_ns = ls_relay_deadline(worker->relay);
    if (due_ns == worker->armed_ns) {
        return;
    }
    struct itimerspec setting = {0};
    if (due_ns != LS_NEVER) {
        uint64_t at_ns = ls_max(due_ns, 1); /* zero would disarm it */
        setting.it_value = (struct timespec){(time_t)(at_ns / LS_SECOND), (long)(at_ns % LS_SECOND)};
    }
    timerfd_settime(worker->timer_descriptor, TFD_TIMER_ABSTIME, &setting, NULL);
    worker->armed_ns = due_ns;
}

static void on_socket(uv_poll_t *poll, int status, int events);

static void watch_socket(ls_worker *worker, size_t index, bool awaits_room) {
    worker->awaits_room[index] = awaits_room;
    uv_poll_start(&worker->polls[index], UV_READABLE | (awaits_room ? UV_WRITABLE : 0), on_socket);
}

static void finish_turn(ls_worker *worker) {
    ls_sockets *sockets = worker->sockets;
    if (ls_relay_deadline(worker->relay) <= read_time(worker).ns) {
        /* An input that the kernel already holds belongs in the frame about to be sealed. */
        for (size_t i = 0; i < sockets->count; i++) {
            receive(worker, sockets->items[i], BATCHES_PER_DRAIN);
        }
        /* A commit that is done must not count as late because this thread was. */
        ls_store_collect(worker->store);
        ls_relay_run(worker->relay, worker->now);
    }
    ls_store_flush(worker->store);
    for (size_t i = 0; i < sockets->count; i++) {
        bool awaits_room = !ls_udp_flush(sockets->items[i]);
        if (awaits_room != worker->awaits_room[i]) {
            watch_socket(worker, i, awaits_room);
        }
    }
    arm_timer(worker);
}

static void on_socket(uv_poll_t *poll, int status, int events) {
    ls_worker *worker = poll->data;
    size_t index = (size_t)(poll - worker->polls);
    if (status < 0) {
        watch_socket(worker, index,
                     worker->awaits_room[index]); /* libuv stops at an error; a read clears it */
    }
    if (status < 0 || (events & UV_READABLE)) {
        receive(worker, worker->sockets->items[index], BATCHES_PER_WAKE);
    }
    finish_turn(worker);
}

static void on_deadline(uv_poll_t *poll, int status, int events) {
    (void)status;
    (void)events;
    finish_turn(poll->data);
}

static void on_store(uv_poll_t *poll, int status, int events) {
    (void)status;
    (void)events;
    ls_worker *worker = poll->data;
    ls_store_collect(worker->store);
    finish_turn(worker);
}

static void on_minute(uv_timer_t *timer) {
    ls_worker *worker = timer->data;
    ls_report_trouble(&worker->report, worker->relay, worker->sockets);
    ls_store_sweep(worker->store, worker->retention);
    ls_store_flush(worker->store);
}

static int watch(ls_worker *worker, uv_loop_t *loop, uv_poll_t *poll, int descriptor, uv_poll_cb callback) {
    poll->data = worker;
    int error = uv_poll_init(loop, poll, descriptor);
    return error ? error : uv_poll_start(poll, UV_READABLE, callback);
}

static int start_handles(ls_worker *worker, uv_loop_t *loop) {
    for (size_t i = 0; i < worker->sockets->count; i++) {
        int error = uv_poll_init(loop, &worker->polls[i], ls_udp_descriptor(worker->sockets->items[i]));
        if (error) {
            return error;
        }
        worker->polls[i].data = worker;
        watch_socket(worker, i, false);
    }
    worker->minute_timer.data = worker;
    uv_timer_init(loop, &worker->minute_timer);
    uv_timer_start(&worker->minute_timer, on_minute, 0, MINUTE_MS);
    arm_timer(worker);
    int error = watch(worker, loop, &worker->timer_poll, worker->timer_descriptor, on_deadline);
    return error ? error
                 : watch(worker, loop, &worker->store_poll, ls_store_descriptor(worker->store), on_store);
}

/* The boot file must never vouch for more than the matches' files hold. */
static int restore(ls_worker *worker, ls_disk *disk) {
    char id[LS_BOOT_WORD_SIZE];
    if (!ls_boot_id(id)) {
        ls_report_warning(&worker->report, "no_boot_id",
                          "/proc/sys/kernel/random/boot_id cannot be read, so a crash will end every match");
    }
    bool interrupted = ls_boot_was_interrupted(disk, id);
    /* "Synced" stops being true with the next frame. */
    if (!interrupted && !ls_boot_write(disk, id) && !ls_boot_remove(disk)) {
        return UV_EIO;
    }
    int error = ls_restore_all(disk, worker->relay, read_time(worker), interrupted);
    if (!error && interrupted) {
        /* Under this boot's id, a match that is not yet marked as interrupted would play on after a crash. */
        ls_relay_run(worker->relay, worker->now);
        if (!ls_store_sync(worker->store, id, SYNC_PATIENCE_NS)) {
            ls_report_warning(&worker->report, "not_synced", "a crash may end every match");
        }
    }
    return error;
}

int ls_worker_start(ls_worker *worker, uv_loop_t *loop, const ls_worker_parts *parts) {
    *worker = (ls_worker){.sockets = parts->sockets,
                          .retention = parts->config->retention,
                          .report = {.log = parts->log},
                          .armed_ns = LS_NEVER};
    worker->timer_descriptor = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (worker->timer_descriptor < 0) {
        return uv_translate_sys_error(errno);
    }
    uint8_t seed[LS_SEED_SIZE];
    randombytes_buf(seed, sizeof seed);
    worker->relay = ls_relay_create(&parts->config->relay, parts->secrets, seed,
                                    (ls_relay_output){worker, on_send, on_notice, on_job});
    sodium_memzero(seed, sizeof seed);
    worker->store = ls_store_open(parts->disk, on_completion, worker);
    int error = worker->relay && worker->store ? restore(worker, parts->disk) : UV_ENOMEM;
    return error ? error : start_handles(worker, loop);
}

void ls_worker_stop(ls_worker *worker, const char *signal_name) {
    ls_store_collect(worker->store);
    ls_relay_stop(worker->relay, read_time(worker));
    worker->has_stopped = true;
    for (size_t i = 0; i < worker->sockets->count; i++) {
        ls_udp *udp = worker->sockets->items[i];
        for (int wait = 0; !ls_udp_flush(udp) && wait < STOP_WAITS; wait++) {
            poll(&(struct pollfd){.fd = ls_udp_descriptor(udp), .events = POLLOUT}, 1, STOP_WAIT_MS);
        }
    }
    if (!ls_store_sync(worker->store, LS_BOOT_SYNCED, SYNC_PATIENCE_NS)) {
        ls_report_warning(&worker->report, "not_synced",
                          "a reboot before the next start may end every match");
    }
    ls_report_trouble(&worker->report, worker->relay, worker->sockets);
    ls_report_stopped(&worker->report, worker->relay, signal_name);
}

bool ls_worker_free(ls_worker *worker) {
    ls_relay_destroy(worker->relay);
    if (worker->timer_descriptor >= 0) {
        close(worker->timer_descriptor);
    }
    return ls_store_close(worker->store, CLOSE_PATIENCE_NS);
}
