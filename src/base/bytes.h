/* Views of bytes, big-endian integers and protobuf varints. */
#ifndef LS_BASE_BYTES_H
#define LS_BASE_BYTES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define LS_VARINT_MAX 10

#if defined(__GNUC__) && !defined(__clang__)
#define LS_UNROLLED _Pragma("GCC unroll 8")
#else
#define LS_UNROLLED
#endif

/* A view of bytes that it does not own. */
typedef struct ls_bytes {
    const uint8_t *data;
    size_t size;
} ls_bytes;

/* Without the terminating zero. */
static inline ls_bytes ls_text_bytes(const char *text) {
    return (ls_bytes){(const uint8_t *)text, strlen(text)};
}

/* Takes `size` bytes off the front of *rest, which must have that many. */
static inline ls_bytes ls_bytes_take(ls_bytes *rest, size_t size) {
    ls_bytes taken = {rest->data, size};
    *rest = (ls_bytes){rest->data + size, rest->size - size};
    return taken;
}

/* With the loop unrolled, the compiler turns each of these two into one load or store and a byte swap. */
static inline void ls_put_be(uint8_t *at, uint64_t value, size_t size) {
    LS_UNROLLED
    for (size_t i = 0; i < size; i++) {
        at[i] = (uint8_t)(value >> (8 * (size - 1 - i)));
    }
}

static inline uint64_t ls_get_be(const uint8_t *at, size_t size) {
    uint64_t value = 0;
    LS_UNROLLED
    for (size_t i = 0; i < size; i++) {
        value = value << 8 | at[i];
    }
    return value;
}

/* Maps 0, -1, 1, -2 and so on, in two's complement, to 0, 1, 2, 3. */
static inline uint32_t ls_zigzag(uint32_t value) {
    return value << 1 ^ (0 - (value >> 31));
}

static inline uint32_t ls_unzigzag(uint32_t value) {
    return value >> 1 ^ (0 - (value & 1));
}

static inline size_t ls_varint_size(uint64_t value) {
    size_t size = 1;
    for (; value >= 0x80; value >>= 7) {
        size++;
    }
    return size;
}

static inline size_t ls_put_varint(uint8_t *at, uint64_t value) {
    size_t size = 0;
    for (; value >= 0x80; value >>= 7) {
        at[size++] = (uint8_t)(value | 0x80);
    }
    at[size++] = (uint8_t)value;
    return size;
}

/* Returns the bytes read, or 0 if no varint ends within `size` or LS_VARINT_MAX bytes. */
static inline size_t ls_get_varint(const uint8_t *at, size_t size, uint64_t *value) {
    if (size > 0 && at[0] < 0x80) {
        *value = at[0];
        return 1;
    }
    *value = 0;
    for (size_t i = 0; i < size && i < LS_VARINT_MAX; i++) {
        *value |= (uint64_t)(at[i] & 0x7f) << (7 * i);
        if (at[i] < 0x80) {
            return i + 1;
        }
    }
    return 0;
}

#endif
