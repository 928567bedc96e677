#include "daemon/worker.h"

#include <errno.h>
#include <poll.h>
#include <sodium.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#define REPORT_INTERVAL_MS 60000
#define BATCHES_PER_WAKE 2
#define BATCHES_PER_DRAIN 256 /* about a full socket buffer; a flood cannot put a tick off for longer */
#define STOP_WAIT_MS 100
#define STOP_WAITS 10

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
        ls_relay_run(worker->relay, worker->now);
    }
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

static void on_report(uv_timer_t *timer) {
    ls_worker *worker = timer->data;
    ls_report_trouble(&worker->report, worker->relay, worker->sockets);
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
    worker->timer_poll.data = worker->report_timer.data = worker;
    uv_timer_init(loop, &worker->report_timer);
    uv_timer_start(&worker->report_timer, on_report, REPORT_INTERVAL_MS, REPORT_INTERVAL_MS);
    int error = uv_poll_init(loop, &worker->timer_poll, worker->timer_descriptor);
    return error ? error : uv_poll_start(&worker->timer_poll, UV_READABLE, on_deadline);
}

int ls_worker_start(ls_worker *worker, uv_loop_t *loop, ls_sockets *sockets,
                    const ls_relay_settings *settings, const ls_secrets *secrets, ls_log *log) {
    *worker = (ls_worker){.sockets = sockets, .report = {.log = log}, .armed_ns = LS_NEVER};
    worker->timer_descriptor = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (worker->timer_descriptor < 0) {
        return uv_translate_sys_error(errno);
    }
    uint8_t seed[LS_SEED_SIZE];
    randombytes_buf(seed, sizeof seed);
    worker->relay = ls_relay_create(settings, secrets, seed, (ls_relay_output){worker, on_send, on_notice});
    sodium_memzero(seed, sizeof seed);
    return worker->relay ? start_handles(worker, loop) : UV_ENOMEM;
}

void ls_worker_stop(ls_worker *worker, const char *signal_name) {
    ls_relay_stop(worker->relay, read_time(worker));
    for (size_t i = 0; i < worker->sockets->count; i++) {
        ls_udp *udp = worker->sockets->items[i];
        for (int wait = 0; !ls_udp_flush(udp) && wait < STOP_WAITS; wait++) {
            poll(&(struct pollfd){.fd = ls_udp_descriptor(udp), .events = POLLOUT}, 1, STOP_WAIT_MS);
        }
    }
    ls_report_trouble(&worker->report, worker->relay, worker->sockets);
    ls_report_stopped(&worker->report, worker->relay, signal_name);
}

void ls_worker_free(ls_worker *worker) {
    ls_relay_destroy(worker->relay);
    if (worker->timer_descriptor >= 0) {
        close(worker->timer_descriptor);
    }
}
