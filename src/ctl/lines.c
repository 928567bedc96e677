#include "ctl/lines.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"

#define LINE_MAX_SIZE (LOCKSTEP_INPUT_MAX + 1) /* a largest input, and the slash that may escape it */

static const uint8_t *find_newline(const ls_line_reader *reader) {
    return memchr(reader->bytes + reader->start, '\n', reader->end - reader->start);
}

bool ls_lines_peek(const ls_line_reader *reader, ls_bytes *line) {
    const uint8_t *newline = find_newline(reader);
    line->data = reader->bytes + reader->start;
    line->size = newline ? (size_t)(newline - line->data) : reader->end - reader->start;
    return newline || line->size > LINE_MAX_SIZE || (reader->at_eof && line->size > 0);
}

static void drop_line(ls_line_reader *reader) {
    const uint8_t *newline = find_newline(reader);
    reader->start = newline ? (size_t)(newline + 1 - reader->bytes) : reader->end;
    reader->skipping = !newline;
}

void ls_lines_take(ls_line_reader *reader) {
    drop_line(reader);
    reader->lines_taken++;
}

bool ls_lines_wanted(const ls_line_reader *reader) {
    ls_bytes line;
    return !reader->at_eof && !ls_lines_peek(reader, &line);
}

void ls_lines_read(ls_line_reader *reader, int descriptor) {
    reader->end -= reader->start;
    memmove(reader->bytes, reader->bytes + reader->start, reader->end);
    reader->start = 0;
    ssize_t size = read(descriptor, reader->bytes + reader->end, sizeof reader->bytes - reader->end);
    if (size <= 0) {
        reader->at_eof = size == 0 || (errno != EINTR && errno != EAGAIN);
        return;
    }
    reader->end += (size_t)size;
    if (reader->skipping) {
        drop_line(reader);
    }
}

bool ls_lines_write(ls_buffer *queue, int descriptor) {
    /* A pipe that polls writable takes PIPE_BUF bytes without blocking. */
    while (queue->size > 0 && poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, 0) > 0) {
        ssize_t written = write(descriptor, queue->data, (size_t)ls_min(queue->size, PIPE_BUF));
        if (written < 0) {
            return errno == EINTR || errno == EAGAIN;
        }
        ls_buffer_consume(queue, (size_t)written);
    }
    return true;
}
