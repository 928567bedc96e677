#include "daemon/log.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

#define BUFFER_SIZE (256 * LS_KIB)
#define CLOSE_WAIT_NS LS_SECOND

struct ls_log {
    int descriptor;
    ls_log_level level;
    uv_thread_t thread;
    uv_mutex_t lock; /* guards all below */
    uv_cond_t changed;
    bool closing;
    bool finished;
    uint64_t dropped;
    size_t size;
    char *filling;
    char buffers[2][BUFFER_SIZE];
};

static void write_all(int descriptor, const char *text, size_t size) {
    while (size > 0) {
        ssize_t written = write(descriptor, text, size);
        if (written >= 0) {
            text += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return;
        }
    }
}

static bool put(ls_log *log, const ls_log_line *line) {
    if (log->size + line->size >= BUFFER_SIZE) {
        return false;
    }
    memcpy(log->filling + log->size, line->text, line->size);
    log->size += line->size;
    log->filling[log->size++] = '\n';
    return true;
}

/* Into an empty buffer, which is where the lines are missing. */
static void put_gap(ls_log *log) {
    if (log->dropped > 0) {
        ls_log_line gap;
        ls_log_start(&gap, LS_LOG_WARNING, "log_blocked");
        ls_log_number(&gap, "lines_dropped", log->dropped);
        put(log, &gap);
        log->dropped = 0;
    }
}

static void run_writer(void *argument) {
    ls_log *log = argument;
    uv_mutex_lock(&log->lock);
    while (log->size > 0 || !log->closing) {
        if (log->size == 0) {
            uv_cond_wait(&log->changed, &log->lock);
            continue;
        }
        const char *full = log->filling;
        size_t size = log->size;
        log->filling = log->buffers[full == log->buffers[0]];
        log->size = 0;
        put_gap(log);
        uv_mutex_unlock(&log->lock);
        write_all(log->descriptor, full, size);
        uv_mutex_lock(&log->lock);
    }
    log->finished = true;
    uv_cond_broadcast(&log->changed);
    uv_mutex_unlock(&log->lock);
}

ls_log *ls_log_open(int descriptor, ls_log_level level) {
    ls_log *log = calloc(1, sizeof *log);
    if (!log) {
        return NULL;
    }
    log->descriptor = descriptor;
    log->level = level;
    log->filling = log->buffers[0];
    /* The writer inherits this mask, which leaves every signal to the thread that waits for it. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool failed = uv_mutex_init(&log->lock) || uv_cond_init(&log->changed) ||
                  uv_thread_create(&log->thread, run_writer, log);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failed) {
        free(log);
        return NULL;
    }
    return log;
}

void ls_log_close(ls_log *log) {
    if (!log) {
        return;
    }
    uv_mutex_lock(&log->lock);
    log->closing = true;
    uv_cond_broadcast(&log->changed);
    while (!log->finished && uv_cond_timedwait(&log->changed, &log->lock, CLOSE_WAIT_NS) == 0) {
    }
    bool finished = log->finished;
    uv_mutex_unlock(&log->lock);
    /* A writer that is stuck still uses the log, and ends with the process. */
    if (finished) {
        uv_thread_join(&log->thread);
        uv_cond_destroy(&log->changed);
        uv_mutex_destroy(&log->lock);
        free(log);
    }
}

bool ls_log_wants(const ls_log *log, ls_log_level level) {
    return level <= log->level;
}

LS_PRINTF(2, 3) static void append(ls_log_line *line, const char *format, ...) {
    size_t room = sizeof line->text - line->size;
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(line->text + line->size, room, format, arguments);
    va_end(arguments);
    line->size += size > 0 && (size_t)size < room ? (size_t)size : 0;
}

void ls_log_start(ls_log_line *line, ls_log_level level, const char *event) {
    static const char *const level_names[] = {"error", "warning", "info", "debug"};
    struct timespec now;
    struct tm parts;
    clock_gettime(CLOCK_REALTIME, &now);
    line->level = level;
    line->size = strftime(line->text, sizeof line->text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    append(line, ".%03ldZ %s %s", now.tv_nsec / (long)LS_MS, level_names[level], event);
}

void ls_log_word(ls_log_line *line, const char *key, const char *word) {
    append(line, " %s=%s", key, word);
}

void ls_log_text(ls_log_line *line, const char *key, const char *text) {
    char quoted[1024];
    if (text) {
        ls_log_word(line, key, ls_text_quoted(quoted, sizeof quoted, text));
    }
}

void ls_log_number(ls_log_line *line, const char *key, uint64_t number) {
    append(line, " %s=%" PRIu64, key, number);
}

void ls_log_write(ls_log *log, const ls_log_line *line) {
    if (!ls_log_wants(log, line->level)) {
        return;
    }
    uv_mutex_lock(&log->lock);
    log->dropped += log->dropped > 0 || !put(log, line);
    uv_cond_broadcast(&log->changed);
    uv_mutex_unlock(&log->lock);
}
