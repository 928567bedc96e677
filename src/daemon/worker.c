#include "daemon/worker.h"

#include <errno.h>
#include <poll.h>
#include <sodium.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "daemon/clock.h"
#include "daemon/state.h"
#include "storage/thread.h"

#define BATCHES_PER_WAKE 2
#define BATCHES_PER_DRAIN 4 /* at the least, however slow the machine */
#define STOP_WAIT_MS 100
#define STOP_WAITS 10
#define FLUSH_TIMEOUT_NS (4 * LS_SECOND) /* part of a stop's 10 s: see workers.c */
#define NAP_NS (2 * LS_MS)
#define AWAY_NS (10 * LS_MS) /* the longest that a busy worker stays out of its libuv loop */

ls_instant ls_worker_read_time(ls_worker *worker) {
    worker->now = (ls_instant){ls_read_clock_ns(CLOCK_MONOTONIC), ls_read_clock_ns(CLOCK_REALTIME)};
    return worker->now;
}

static void on_send(void *context, const ls_path *path, ls_bytes datagram) {
    ls_worker *worker = context;
    if (path->socket == LS_SOCKET_STREAM) {
        worker->outbound_drops += !ls_packet_queue_push(worker->daemon->outbound, path, datagram);
    } else {
        ls_udp_send(worker->sockets.items[path->socket], path, datagram);
    }
}

static uint8_t *on_send_buffer(void *context, const ls_path *path) {
    ls_worker *worker = context;
    return path->socket == LS_SOCKET_STREAM ? NULL : ls_udp_send_buffer(worker->sockets.items[path->socket]);
}

static void on_notice(void *context, const ls_notice *notice) {
    ls_worker *worker = context;
    ls_report_notice(&worker->report, worker->now.ns, notice);
    ls_daemon_pass_notice(worker->daemon, notice);
}

static bool on_job(void *context, const ls_job *job) {
    ls_worker *worker = context;
    return ls_store_submit(worker->store, job);
}

static void on_completion(void *context, const ls_job *job, bool succeeded) {
    ls_worker *worker = context;
    ls_shard_complete(worker->shard, ls_worker_read_time(worker), job, succeeded);
}

/* Reads until the socket is empty, or until `batches` batches are read and `until_ns` has passed. */
static void receive(ls_worker *worker, ls_udp *udp, int batches, uint64_t until_ns) {
    size_t count = LS_UDP_BATCH;
    for (int batch = 0; (batch < batches || worker->now.ns < until_ns) && count == LS_UDP_BATCH; batch++) {
        count = ls_udp_receive(udp);
        ls_worker_read_time(worker);
        ls_path paths[LS_UDP_BATCH];
        ls_bytes datagrams[LS_UDP_BATCH];
        for (size_t i = 0; i < count; i++) {
            datagrams[i] = ls_udp_received(udp, i, &paths[i]);
        }
        ls_shard_prefetch(worker->shard, datagrams, count);
        for (size_t i = 0; i < count; i++) {
            ls_shard_receive(worker->shard, worker->now, &paths[i], datagrams[i]);
        }
    }
}

static void on_stream_datagram(void *context, const ls_path *path, ls_bytes datagram) {
    ls_worker *worker = context;
    ls_shard_receive(worker->shard, worker->now, path, datagram);
}

static void drain_inbound(ls_worker *worker) {
    if (worker->has_streams) {
        ls_worker_read_time(worker);
        ls_packet_queue_drain(worker->inbound, on_stream_datagram, worker);
    }
}

void ls_worker_return(ls_worker_request *request) {
    request->message.deliver = request->on_return;
    ls_mailbox_post(&request->worker->daemon->mailbox, &request->message);
}

static void rerun_requests(ls_worker *worker) {
    for (ls_list *node = worker->waiting_requests.next; node != &worker->waiting_requests;
         node = node->next) {
        ls_worker_request *request = LS_OWNER(node, ls_worker_request, message.node);
        if (request->runs_again) {
            request->run(request, worker->shard, ls_worker_read_time(worker));
        }
    }
}

static void return_requests(ls_worker *worker, bool cancels_the_rest) {
    for (ls_list *node = worker->waiting_requests.next; node != &worker->waiting_requests;) {
        ls_worker_request *request = LS_OWNER(node, ls_worker_request, message.node);
        node = node->next;
        bool is_over =
            !request->runs_again && (!request->is_over || request->is_over(request, worker->shard));
        if (is_over || cancels_the_rest) {
            ls_list_remove(&request->message.node);
            request->was_cancelled = !is_over;
            ls_worker_return(request);
        }
    }
}

/* Setting a timerfd also clears its expiry, so the descriptor never needs a read(). */
static void arm_timer(ls_worker *worker) {
    uint64_t due_ns = ls_shard_deadline(worker->shard);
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

static void watch_socket(ls_worker *worker, size_t index, bool awaits_writable) {
    worker->awaits_writable[index] = awaits_writable;
    uv_poll_start(&worker->polls[index], UV_READABLE | (awaits_writable ? UV_WRITABLE : 0), on_socket);
}

static void do_what_is_due(ls_worker *worker) {
    ls_sockets *sockets = &worker->sockets;
    rerun_requests(worker); /* first, since the shard's next exchange outdates Redis's last answers */
    if (ls_shard_deadline(worker->shard) <= ls_worker_read_time(worker).ns) {
        /* An input that the kernel already holds belongs in the frame about to be sealed. The time limit is
         * for a flood, which would never leave the socket empty. */
        uint64_t until_ns = worker->now.ns + LS_DRAIN_NS;
        for (size_t i = 0; i < sockets->count; i++) {
            receive(worker, sockets->items[i], BATCHES_PER_DRAIN, until_ns);
        }
        drain_inbound(worker);
        /* Collect finished writes first. Otherwise one would count as late just because this thread ran late.
         */
        ls_mailbox_deliver(&worker->mailbox);
        ls_shard_run(worker->shard, worker->now);
    }
    for (size_t i = 0; i < sockets->count; i++) {
        bool awaits_writable = !ls_udp_flush(sockets->items[i]);
        if (awaits_writable != worker->awaits_writable[i]) {
            watch_socket(worker, i, awaits_writable);
        }
    }
    if (worker->has_streams) {
        ls_packet_queue_flush(worker->daemon->outbound);
    }
    if (ls_load_update(&worker->load, worker->now.ns)) {
        ls_shard_set_load(worker->shard, worker->load.thousandths);
    }
    return_requests(worker, false);
    arm_timer(worker);
}

/* Sleeps until the timer fires or a message arrives, without watching the sockets. False if poll() was
 * interrupted. */
static bool nap(ls_worker *worker) {
    struct pollfd wakers[] = {{.fd = worker->mailbox.descriptor, .events = POLLIN},
                              {.fd = worker->timer_descriptor, .events = POLLIN}};
    int ready = poll(wakers, LS_COUNT(wakers), -1);
    if (wakers[0].revents) {
        ls_mailbox_deliver(&worker->mailbox);
    }
    return ready > 0;
}

/* Waking for each datagram would cost more than serving it, and gains nothing when a deadline is about to
 * drain the sockets anyway. So a busy worker goes from deadline to deadline, and returns to its libuv loop
 * after AWAY_NS. */
static void finish_turn(ls_worker *worker) {
    do_what_is_due(worker);
    uint64_t until_ns = worker->now.ns + AWAY_NS;
    while (worker->armed_ns <= ls_min(worker->now.ns + NAP_NS, until_ns) && worker->now.ns < until_ns &&
           nap(worker)) {
        do_what_is_due(worker);
    }
}

static void on_socket(uv_poll_t *poll, int status, int events) {
    ls_worker *worker = poll->data;
    size_t index = (size_t)(poll - worker->polls);
    if (status < 0) {
        /* libuv stops the poll at an error. The read below clears that error. */
        watch_socket(worker, index, worker->awaits_writable[index]);
    }
    if (status < 0 || (events & UV_READABLE)) {
        receive(worker, worker->sockets.items[index], BATCHES_PER_WAKE, 0);
    }
    finish_turn(worker);
}

static void on_deadline(uv_poll_t *poll, int status, int events) {
    (void)status;
    (void)events;
    finish_turn(poll->data);
}

static void on_mailbox(uv_poll_t *poll, int status, int events) {
    (void)status;
    (void)events;
    ls_worker *worker = poll->data;
    ls_mailbox_deliver(&worker->mailbox);
    finish_turn(worker);
}

static void on_inbound(uv_poll_t *poll, int status, int events) {
    (void)status;
    (void)events;
    ls_worker *worker = poll->data;
    worker->has_streams = true;
    drain_inbound(worker);
    finish_turn(worker);
}

/* ---- Requests ---- */

static void on_request(ls_message *message) {
    ls_worker_request *request = LS_OWNER(message, ls_worker_request, message);
    ls_worker *worker = request->worker;
    request->run(request, worker->shard, ls_worker_read_time(worker));
    ls_list_append(&worker->waiting_requests, &message->node);
}

void ls_worker_post(ls_worker *worker, ls_worker_request *request) {
    request->message.deliver = on_request;
    ls_mailbox_post(&worker->mailbox, &request->message);
}

void ls_worker_add_totals(const ls_worker *worker, ls_totals *totals) {
    ls_relay_counters counters = ls_shard_counters(worker->shard);
    ls_counters_merge(&totals->relay, &counters);
    for (size_t i = 0; i < worker->sockets.count; i++) {
        ls_udp_counters udp = ls_udp_counters_of(worker->sockets.items[i]);
        totals->udp.kernel_drops += udp.kernel_drops;
        totals->udp.send_failures += udp.send_failures;
    }
    totals->load = ls_max(totals->load, worker->load.thousandths);
    totals->udp.send_failures += worker->outbound_drops;
    totals->lines_suppressed += worker->report.lines_suppressed;
}

/* ---- Starting and stopping ---- */

int ls_worker_open(ls_worker *worker, ls_daemon *daemon) {
    *worker = (ls_worker){.daemon = daemon, .report = {.log = daemon->log}, .armed_ns = LS_NEVER};
    ls_list_init(&worker->waiting_requests);
    worker->timer_descriptor = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    int error = worker->timer_descriptor < 0 ? uv_translate_sys_error(errno) : uv_loop_init(&worker->loop);
    if (error) {
        return error;
    }
    worker->has_loop = true;
    error = ls_mailbox_open(&worker->mailbox, NULL);
    if (error) {
        return error;
    }
    uint8_t seed[LS_SEED_SIZE];
    randombytes_buf(seed, sizeof seed);
    worker->shard = ls_shard_create(&daemon->setup->config.relay, &daemon->setup->secrets, seed,
                                    (ls_shard_output){worker, on_send, on_notice, on_job, on_send_buffer});
    sodium_memzero(seed, sizeof seed);
    worker->store = ls_store_open(daemon->disk, &worker->mailbox, on_completion, worker);
    worker->inbound = ls_packet_queue_open();
    return worker->shard && worker->store && worker->inbound ? 0 : UV_ENOMEM;
}

bool ls_worker_flush(ls_worker *worker) {
    uint64_t give_up_ns = ls_worker_read_time(worker).ns + FLUSH_TIMEOUT_NS;
    ls_shard_flush(worker->shard);
    while (!ls_shard_is_flushed(worker->shard) && worker->now.ns < give_up_ns) {
        ls_shard_run(worker->shard, worker->now);
        ls_mailbox_wait(&worker->mailbox, ls_min(give_up_ns, ls_shard_deadline(worker->shard)));
        ls_worker_read_time(worker);
    }
    return ls_shard_is_flushed(worker->shard);
}

static void shut_down(ls_worker *worker) {
    ls_mailbox_deliver(&worker->mailbox);
    ls_shard_stop(worker->shard, ls_worker_read_time(worker));
    worker->is_flushed = ls_worker_flush(worker);
    return_requests(worker, true);
    ls_packet_queue_flush(worker->daemon->outbound);
    for (size_t i = 0; i < worker->sockets.count; i++) {
        ls_udp *udp = worker->sockets.items[i];
        for (int wait = 0; !ls_udp_flush(udp) && wait < STOP_WAITS; wait++) {
            poll(&(struct pollfd){.fd = ls_udp_descriptor(udp), .events = POLLOUT}, 1, STOP_WAIT_MS);
        }
    }
}

static void run_thread(void *argument) {
    ls_worker *worker = argument;
    ls_load_open(&worker->load, ls_worker_read_time(worker).ns);
    finish_turn(worker);
    uv_run(&worker->loop, UV_RUN_DEFAULT);
    ls_load_close(&worker->load);
    shut_down(worker);
}

static int watch(ls_worker *worker, uv_poll_t *poll, int descriptor, uv_poll_cb callback) {
    poll->data = worker;
    return ls_loop_watch(&worker->loop, poll, descriptor, callback);
}

int ls_worker_start(ls_worker *worker) {
    int error = watch(worker, &worker->timer_poll, worker->timer_descriptor, on_deadline);
    error = error ? error : watch(worker, &worker->mailbox_poll, worker->mailbox.descriptor, on_mailbox);
    error =
        error ? error
              : watch(worker, &worker->inbound_poll, ls_packet_queue_descriptor(worker->inbound), on_inbound);
    for (size_t i = 0; !error && i < worker->sockets.count; i++) {
        error = watch(worker, &worker->polls[i], ls_udp_descriptor(worker->sockets.items[i]), on_socket);
    }
    error = error ? error : ls_thread_start(&worker->thread, "worker", run_thread, worker);
    worker->has_thread = !error;
    return error;
}

static void on_stop(ls_message *message) {
    uv_stop(&LS_OWNER(message, ls_worker, stop_message)->loop);
}

void ls_worker_ask_to_stop(ls_worker *worker) {
    if (worker->has_thread) {
        worker->stop_message.deliver = on_stop;
        ls_mailbox_post(&worker->mailbox, &worker->stop_message);
    }
}

bool ls_worker_join(ls_worker *worker) {
    return worker->has_thread && uv_thread_join(&worker->thread) == 0;
}

bool ls_worker_close(ls_worker *worker, uint64_t timeout_ns) {
    if (worker->has_loop) {
        ls_loop_close(&worker->loop);
    }
    if (worker->timer_descriptor >= 0) {
        close(worker->timer_descriptor);
    }
    ls_sockets_close(&worker->sockets);
    if (!ls_store_close(worker->store, timeout_ns)) {
        return false;
    }
    ls_shard_destroy(worker->shard);
    ls_mailbox_close(&worker->mailbox);
    return true;
}
