/* A contiguous queue of bytes, or of structs of one type: grows at the back, is consumed from the front.
 * It keeps its memory, so a steady flow allocates nothing. */
#ifndef LS_BASE_BUFFER_H
#define LS_BASE_BUFFER_H

#include <assert.h>
#include <stdbool.h>

#include "base/bytes.h"

/* All zeros is an empty buffer. */
typedef struct ls_buffer {
    uint8_t *data; /* the front; moves when the buffer grows or is consumed */
    size_t size;
    uint8_t *block;
    size_t capacity;
} ls_buffer;

#define LS_ITEMS(buffer, type) ((type *)(void *)(buffer)->data)
#define LS_ITEM_COUNT(buffer, type) ((buffer)->size / sizeof(type))

/* Valid until the buffer changes. */
static inline ls_bytes ls_buffer_bytes(const ls_buffer *buffer) {
    return (ls_bytes){buffer->data, buffer->size};
}

/* Ensures capacity for `size` more bytes. False, and no change, if out of memory. */
bool ls_buffer_reserve(ls_buffer *buffer, size_t size);

/* Adds `size` unset bytes and returns them. NULL, and no change, if out of memory. */
static inline void *ls_buffer_grow(ls_buffer *buffer, size_t size) {
    bool fits =
        buffer->block && size <= buffer->capacity - (size_t)(buffer->data - buffer->block) - buffer->size;
    if (!fits && !ls_buffer_reserve(buffer, size)) {
        return NULL;
    }
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

static inline void ls_buffer_consume(ls_buffer *buffer, size_t size) {
    assert(size <= buffer->size);
    buffer->size -= size;
    buffer->data = buffer->size > 0 ? buffer->data + size : buffer->block;
}

static inline void ls_buffer_clear(ls_buffer *buffer) {
    ls_buffer_consume(buffer, buffer->size);
}

bool ls_buffer_append(ls_buffer *buffer, const void *data, size_t size);

/* For a buffer of items of `size` bytes. Inserting gives false, and no change, if out of memory. */
bool ls_buffer_insert(ls_buffer *buffer, size_t index, const void *item, size_t size);
void ls_buffer_remove(ls_buffer *buffer, size_t index, size_t size);

void ls_buffer_free(ls_buffer *buffer);

#endif
