/* Streams of bits, with the high bit of each byte first, and Exp-Golomb numbers in them. */
#ifndef LS_BASE_BITS_H
#define LS_BASE_BITS_H

#include <stdbool.h>

#include "base/bytes.h"

/* Bytes beyond `capacity` are counted in `size` and not stored. */
typedef struct ls_bit_writer {
    uint8_t *data;
    size_t capacity;
    size_t size;
    uint64_t pending; /* its low `pending_count` bits do not fill a byte yet */
    unsigned pending_count;
} ls_bit_writer;

/* `count` is at most 33, and the value fits in it. */
static inline void ls_put_bits(ls_bit_writer *writer, uint64_t value, unsigned count) {
    writer->pending = writer->pending << count | value;
    for (writer->pending_count += count; writer->pending_count >= 8; writer->size++) {
        writer->pending_count -= 8;
        if (writer->size < writer->capacity) {
            writer->data[writer->size] = (uint8_t)(writer->pending >> writer->pending_count);
        }
    }
}

/* Fills the last byte with zeros. */
static inline void ls_bits_finish(ls_bit_writer *writer) {
    ls_put_bits(writer, 0, (8 - writer->pending_count) % 8);
}

static inline unsigned ls_golomb_size(uint32_t value) {
    unsigned size = 1;
    for (uint64_t rest = (uint64_t)value + 1; rest > 1; rest >>= 1) {
        size += 2;
    }
    return size;
}

/* value + 1 in binary, after one zero for each of its bits but the first. */
static inline void ls_put_golomb(ls_bit_writer *writer, uint32_t value) {
    unsigned zeros = ls_golomb_size(value) / 2;
    ls_put_bits(writer, 0, zeros);
    ls_put_bits(writer, (uint64_t)value + 1, zeros + 1);
}

/* A read past the end, or of a number above 2^32 - 1, gives some value and sets `has_failed`. */
typedef struct ls_bit_reader {
    ls_bytes bytes;
    size_t at; /* in bits */
    bool has_failed;
} ls_bit_reader;

/* `count` is at most 32. */
static inline uint32_t ls_get_bits(ls_bit_reader *reader, unsigned count) {
    size_t end = reader->at + count;
    if (end > reader->bytes.size * 8) {
        reader->has_failed = true;
        return 0;
    }
    uint64_t window = 0;
    for (size_t i = reader->at / 8; i * 8 < end; i++) {
        window = window << 8 | reader->bytes.data[i];
    }
    reader->at = end;
    return (uint32_t)(window >> (8 - end % 8) % 8 & ((UINT64_C(1) << count) - 1));
}

static inline uint32_t ls_get_golomb(ls_bit_reader *reader) {
    unsigned zeros = 0;
    while (zeros <= 32 && !ls_get_bits(reader, 1)) {
        zeros++;
    }
    uint64_t value = zeros <= 32 ? (UINT64_C(1) << zeros) + ls_get_bits(reader, zeros) - 1 : UINT64_MAX;
    reader->has_failed |= value > UINT32_MAX;
    return (uint32_t)value;
}

/* Whether only the zeros of ls_bits_finish() are left. */
static inline bool ls_bits_are_finished(const ls_bit_reader *reader) {
    ls_bit_reader rest = *reader;
    size_t count = reader->bytes.size * 8 - reader->at;
    return count < 8 && ls_get_bits(&rest, (unsigned)count) == 0;
}

#endif
