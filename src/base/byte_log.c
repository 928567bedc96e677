#include "base/byte_log.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

#define PAGE_BYTES 4096

static size_t page_count(const ls_byte_log *log) {
    return LS_ITEM_COUNT(&log->pages, uint8_t *);
}

static size_t page_index(const ls_byte_log *log, uint64_t offset) {
    return (size_t)(offset / PAGE_BYTES - log->start / PAGE_BYTES);
}

/* Returns the address of `offset`, and sets *run to how many of the next `size` bytes are in that page. */
static uint8_t *locate(const ls_byte_log *log, uint64_t offset, size_t size, size_t *run) {
    size_t within = (size_t)(offset % PAGE_BYTES);
    *run = (size_t)ls_min(size, PAGE_BYTES - within);
    return LS_ITEMS(&log->pages, uint8_t *)[page_index(log, offset)] + within;
}

bool ls_byte_log_reserve(ls_byte_log *log, size_t size) {
    while (size > 0 && page_count(log) <= page_index(log, log->end + size - 1)) {
        uint8_t *page = malloc(PAGE_BYTES);
        if (!page || !ls_buffer_append(&log->pages, &page, sizeof page)) {
            free(page);
            return false;
        }
    }
    return true;
}

bool ls_byte_log_append(ls_byte_log *log, const void *data, size_t size) {
    if (!ls_byte_log_reserve(log, size)) {
        return false;
    }
    for (size_t done = 0, run = 0; done < size; done += run) {
        uint8_t *to = locate(log, log->end + done, size - done, &run);
        memcpy(to, (const uint8_t *)data + done, run);
    }
    log->end += size;
    return true;
}

void ls_byte_log_read(const ls_byte_log *log, uint64_t offset, void *out, size_t size) {
    assert(offset >= log->start && offset + size <= log->end);
    for (size_t done = 0, run = 0; done < size; done += run) {
        const uint8_t *from = locate(log, offset + done, size - done, &run);
        memcpy((uint8_t *)out + done, from, run);
    }
}

const uint8_t *ls_byte_log_view(const ls_byte_log *log, uint64_t offset, uint8_t *spare, size_t size) {
    assert(offset >= log->start && offset + size <= log->end);
    size_t run = 0;
    const uint8_t *from = size > 0 ? locate(log, offset, size, &run) : spare;
    if (run == size) {
        return from;
    }
    ls_byte_log_read(log, offset, spare, size);
    return spare;
}

static void free_pages(ls_byte_log *log, size_t count) {
    for (size_t i = 0; i < count; i++) {
        free(LS_ITEMS(&log->pages, uint8_t *)[i]);
    }
    ls_buffer_consume(&log->pages, count * sizeof(uint8_t *));
}

void ls_byte_log_drop_before(ls_byte_log *log, uint64_t offset) {
    assert(offset <= log->end);
    if (offset > log->start) {
        free_pages(log, page_index(log, offset));
        log->start = offset;
    }
}

void ls_byte_log_shed(ls_byte_log *log, uint64_t offset) {
    if (offset < log->end) {
        ls_byte_log_drop_before(log, offset);
    } else if (log->pages.block) {
        ls_byte_log_free(log);
        log->start = log->end = offset;
    }
}

void ls_byte_log_free(ls_byte_log *log) {
    free_pages(log, page_count(log));
    ls_buffer_free(&log->pages);
    *log = (ls_byte_log){0};
}
