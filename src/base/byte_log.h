/* An append-only run of bytes, addressed by offset, whose old end can be dropped. It is kept in pages, so a
 * long match never causes one large copy. */
#ifndef LS_BASE_BYTE_LOG_H
#define LS_BASE_BYTE_LOG_H

#include "base/buffer.h"

/* All zeros is an empty log. */
typedef struct ls_byte_log {
    uint64_t start; /* the first offset that can be read */
    uint64_t end;
    ls_buffer pages; /* uint8_t *, from the page that holds `start` */
} ls_byte_log;

/* After this, appending `size` more bytes cannot fail. False if out of memory. */
bool ls_byte_log_reserve(ls_byte_log *log, size_t size);

/* False, and no change, if out of memory. */
bool ls_byte_log_append(ls_byte_log *log, const void *data, size_t size);

/* The bytes must lie between start and end. */
void ls_byte_log_read(const ls_byte_log *log, uint64_t offset, void *out, size_t size);

/* The same without a copy, if the bytes lie in one page. Otherwise they are copied to `spare`. */
const uint8_t *ls_byte_log_view(const ls_byte_log *log, uint64_t offset, uint8_t *spare, size_t size);

void ls_byte_log_drop_before(ls_byte_log *log, uint64_t offset);

/* Like ls_byte_log_drop_before(), but frees all memory once the log is empty. For a log that is seldom
 * written. */
void ls_byte_log_shed(ls_byte_log *log, uint64_t offset);

void ls_byte_log_free(ls_byte_log *log);

#endif
