#include "daemon/log.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/log_format.h"
#include "storage/thread.h"

#define BUFFER_SIZE (256 * LS_KIB)
#define HEAD_SIZE offsetof(ls_log_line, fields)
#define VALUE_MAX 1000
#define FLUSH_WAIT_NS (LS_SECOND / 2)

struct ls_log {
    int descriptor;
    ls_log_style style;
    _Atomic ls_log_level level;
    uv_thread_t thread;
    uv_mutex_t lock; /* guards all below */
    uv_cond_t changed;
    bool closing;
    bool is_writing;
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

static void write_lines(const ls_log *log, const char *lines, size_t size) {
    char text[2 * LS_LOG_TEXT_SIZE];
    size_t used = 0;
    ls_log_line line;
    for (size_t at = 0; at < size;) {
        memcpy(&line, lines + at, HEAD_SIZE);
        memcpy(line.fields, lines + at + HEAD_SIZE, line.size);
        at += HEAD_SIZE + line.size;
        used += ls_log_render(&line, log->style, text + used);
        if (used > LS_LOG_TEXT_SIZE || at == size) {
            write_all(log->descriptor, text, used);
            used = 0;
        }
    }
}

static bool put(ls_log *log, const ls_log_line *line) {
    size_t size = HEAD_SIZE + line->size;
    if (log->size + size > BUFFER_SIZE) {
        return false;
    }
    memcpy(log->filling + log->size, line, size);
    log->size += size;
    return true;
}

/* Call this just after swapping the buffers, so that the warning stands where the dropped lines would have.
 */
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
        log->is_writing = true;
        uv_mutex_unlock(&log->lock);
        write_lines(log, full, size);
        uv_mutex_lock(&log->lock);
        log->is_writing = false;
        uv_cond_broadcast(&log->changed);
    }
    uv_mutex_unlock(&log->lock);
}

ls_log *ls_log_open(int descriptor, ls_log_level level, ls_log_format format) {
    ls_log *log = calloc(1, sizeof *log);
    if (!log) {
        return NULL;
    }
    log->descriptor = descriptor;
    log->style = ls_log_style_for(descriptor, format);
    log->level = level;
    log->filling = log->buffers[0];
    if (uv_mutex_init(&log->lock) || uv_cond_init(&log->changed) ||
        ls_thread_start(&log->thread, "log", run_writer, log)) {
        free(log);
        return NULL;
    }
    return log;
}

/* The caller holds the lock. */
static bool wait_until_written(ls_log *log) {
    while (log->size > 0 || log->is_writing) {
        if (uv_cond_timedwait(&log->changed, &log->lock, FLUSH_WAIT_NS) != 0) {
            return false;
        }
    }
    return true;
}

void ls_log_flush(ls_log *log) {
    if (log) {
        uv_mutex_lock(&log->lock);
        wait_until_written(log);
        uv_mutex_unlock(&log->lock);
    }
}

void ls_log_close(ls_log *log) {
    if (!log) {
        return;
    }
    uv_mutex_lock(&log->lock);
    log->closing = true;
    uv_cond_broadcast(&log->changed);
    bool finished = wait_until_written(log);
    uv_mutex_unlock(&log->lock);
    /* A writer thread that is stuck still uses the log, so free nothing then. */
    if (finished) {
        uv_thread_join(&log->thread);
        uv_cond_destroy(&log->changed);
        uv_mutex_destroy(&log->lock);
        free(log);
    }
}

void ls_log_set_level(ls_log *log, ls_log_level level) {
    log->level = level;
}

bool ls_log_wants(const ls_log *log, ls_log_level level) {
    return level <= log->level;
}

void ls_log_start(ls_log_line *line, ls_log_level level, const char *event) {
    clock_gettime(CLOCK_REALTIME, &line->time);
    line->level = level;
    line->event = event;
    line->size = 0;
}

/* A field that does not fit is left out. */
static void add_field(ls_log_line *line, ls_field_kind kind, const char *key, const char *value) {
    size_t capacity = sizeof line->fields - line->size;
    int size =
        snprintf(line->fields + line->size, capacity, "%c%s%c%.*s", (char)kind, key, '\0', VALUE_MAX, value);
    line->size += size > 0 && (size_t)size < capacity ? (size_t)size + 1 : 0;
}

void ls_log_word(ls_log_line *line, const char *key, const char *word) {
    add_field(line, LS_FIELD_WORD, key, word);
}

void ls_log_text(ls_log_line *line, const char *key, const char *text) {
    if (text) {
        add_field(line, LS_FIELD_TEXT, key, text);
    }
}

void ls_log_number(ls_log_line *line, const char *key, uint64_t number) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, number);
    add_field(line, LS_FIELD_NUMBER, key, digits);
}

void ls_log_path(ls_log_line *line, const ls_disk *disk, const ls_file *file) {
    char path[VALUE_MAX + 1];
    ls_log_text(line, "path", ls_disk_path(disk, file, path, sizeof path));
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

void ls_log_event(ls_log *log, ls_log_level level, const char *event, const char *detail) {
    ls_log_line line;
    ls_log_start(&line, level, event);
    ls_log_text(&line, "detail", detail);
    ls_log_write(log, &line);
}
