/* What Redis sends to a relay that signs in, puts a message in an inbox, and then reads its own. A bar ends
 * each read. A read that starts with M stands for a message in the inbox: the one that the relay put, with
 * the rest of the read XORed over its start.
 *
 * This file stands in for the daemon, the pool's queues, the socket and the wall clock: the linker takes its
 * functions before those of the libraries. */
#include <hiredis/hiredis.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>

#include "fuzz/fuzz.h"
#include "services/admin/peer_link.h"
#include "storage/pool.h"

#define TASKS_MAX 40
#define MESSAGE "a message"

struct ls_daemon {
    ls_config config;
    ls_secrets secrets;
};

struct ls_queue {
    ls_task *task;
};

static ls_bytes input;
static ls_queue only_queue;
static uint8_t pushed[256];
static size_t pushed_size;
static size_t deliveries;

/* ---- The daemon and the pool ---- */

const ls_config *ls_daemon_config(const ls_daemon *daemon) {
    return &daemon->config;
}

const ls_secrets *ls_daemon_secrets(const ls_daemon *daemon) {
    return &daemon->secrets;
}

ls_mailbox *ls_daemon_mailbox(ls_daemon *daemon) {
    (void)daemon;
    return NULL;
}

ls_queue *ls_queue_open(ls_mailbox *mailbox, const char *thread_name, size_t limit) {
    (void)mailbox, (void)thread_name, (void)limit;
    return &only_queue;
}

void ls_queue_close(ls_queue *queue) {
    FUZZ_CHECK(!queue->task);
}

void ls_queue_add(ls_queue *queue, ls_task *task) {
    FUZZ_CHECK(!queue->task);
    queue->task = task;
}

size_t ls_queue_pending(const ls_queue *queue) {
    return queue->task != NULL;
}

static void run_task(void) {
    ls_task *task = only_queue.task;
    only_queue.task = NULL;
    if (task) {
        task->run(task);
        task->done(task);
    }
}

/* ---- The socket and the clock ---- */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-*) */
ssize_t __wrap_send(int descriptor, const void *data, size_t size, int flags);
ssize_t __wrap_recv(int descriptor, void *data, size_t capacity, int flags);
int __wrap_clock_gettime(clockid_t clock, struct timespec *now);

redisContext *redisConnectWithTimeout(const char *host, int port, const struct timeval timeout) {
    (void)host, (void)port, (void)timeout;
    return redisConnectFd(eventfd(0, 0));
}

int redisSetTimeout(redisContext *context, const struct timeval timeout) {
    (void)context, (void)timeout;
    return REDIS_OK;
}

/* Keeps the message from: EVALSHA script 0 inbox message life. */
ssize_t __wrap_send(int descriptor, const void *data, size_t size, int flags) {
    (void)descriptor, (void)flags;
    redisReader *reader = redisReaderCreate();
    redisReply *command = NULL;
    FUZZ_CHECK(redisReaderFeed(reader, data, size) == REDIS_OK &&
               redisReaderGetReply(reader, (void **)&command) == REDIS_OK && command);
    if (strcmp(command->element[0]->str, "EVALSHA") == 0) {
        pushed_size = command->element[4]->len;
        memcpy(pushed, command->element[4]->str, pushed_size);
    }
    freeReplyObject(command);
    redisReaderFree(reader);
    return (ssize_t)size;
}

ssize_t __wrap_recv(int descriptor, void *data, size_t capacity, int flags) {
    (void)descriptor, (void)flags;
    ls_bytes read = fuzz_take_until(&input, '|');
    uint8_t *out = data;
    if (read.size == 0 || read.data[0] != 'M') {
        memcpy(out, read.data, ls_min(read.size, capacity));
        return (ssize_t)ls_min(read.size, capacity);
    }
    out += snprintf(data, capacity, "*2\r\n+inbox\r\n$%zu\r\n", pushed_size);
    for (size_t i = 0; i < pushed_size; i++) {
        *out++ = pushed[i] ^ (i + 1 < read.size ? read.data[i + 1] : 0);
    }
    *out++ = '\r';
    *out++ = '\n';
    return out - (uint8_t *)data;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *now) {
    (void)clock;
    *now = (struct timespec){.tv_sec = 1800000000};
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-*) */

/* ---- The link ---- */

/* Only the message that was sent may arrive, and only once. */
static void on_received(void *context, ls_bytes message) {
    (void)context;
    FUZZ_CHECK(ls_string_is(ls_strings_take(&message), MESSAGE) && message.size == 0 && deliveries++ == 0);
}

static void on_undelivered(void *context, uint64_t tag) {
    (void)context;
    FUZZ_CHECK(tag == 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static ls_daemon daemon;
    daemon.config.cluster.redis = (ls_redis_url){.user = "user", .password = "password", .database = 1};
    input = (ls_bytes){data, size};
    pushed_size = deliveries = 0;
    ls_peer_link *link =
        ls_peer_link_open(&daemon, "a:1", (ls_peer_output){NULL, on_received, on_undelivered});
    ls_strings message = {0};
    ls_strings_add_text(&message, MESSAGE);
    FUZZ_CHECK(link && ls_peer_link_send(link, "a:1", &message, 1));
    for (size_t i = 0; i < TASKS_MAX && input.size > 0; i++) {
        run_task();
        ls_peer_link_listen(link);
    }
    ls_peer_link_close(link);
    run_task();
    ls_peer_link_free(link);
    ls_buffer_free(&message.bytes);
    return 0;
}
