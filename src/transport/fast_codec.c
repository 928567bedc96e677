#include "transport/fast_codec.h"

#include <string.h>

#define NUMBER(field) ((uint8_t)((field) << 3))
#define BYTES(field) ((uint8_t)((field) << 3 | 2))
#define PARTS_MAX 4 /* acks, and chunks, that the fast path reads in one packet */

/* ---- Reading. The usual shape has its fields in order, and repeats only acks and chunks. ---- */

/* A cursor over encoded bytes. After one read has failed, the reader stays failed. */
typedef struct reader {
    const uint8_t *at;
    const uint8_t *end;
    bool has_failed;
} reader;

static reader reader_of(ls_bytes bytes) {
    return (reader){bytes.data, bytes.data + bytes.size, false};
}

static bool is_whole(const reader *from) {
    return from->at == from->end && !from->has_failed;
}

static inline bool take_tag(reader *from, uint8_t tag) {
    bool is_next = from->at < from->end && *from->at == tag;
    from->at += is_next;
    return is_next;
}

/* Fails on a varint longer than `max` needs. protobuf-c reads such overlong numbers differently from type to
 * type, so they are left to it. */
static inline uint64_t take_varint(reader *from, uint64_t max) {
    uint64_t value = 0;
    size_t size = ls_get_varint(from->at, (size_t)(from->end - from->at), &value);
    from->has_failed |= size == 0 || value > max || size > (max > UINT32_MAX ? 9 : 4);
    from->at += size;
    return value;
}

static inline uint64_t take_uint64(reader *from, uint8_t field) {
    return take_tag(from, NUMBER(field)) ? take_varint(from, INT64_MAX) : 0;
}

static inline uint32_t take_uint32(reader *from, uint8_t field) {
    return take_tag(from, NUMBER(field)) ? (uint32_t)take_varint(from, UINT32_MAX) : 0;
}

/* The body of a length-delimited field whose tag was just read. */
static inline ls_bytes take_body(reader *from) {
    size_t size = (size_t)take_varint(from, UINT32_MAX);
    from->has_failed |= size > (size_t)(from->end - from->at);
    ls_bytes body = {from->at, from->has_failed ? 0 : size};
    from->at += body.size;
    return body;
}

static inline ls_bytes take_bytes(reader *from, uint8_t field) {
    return take_tag(from, BYTES(field)) ? take_body(from) : (ls_bytes){from->at, 0};
}

static ProtobufCBinaryData binary_of(ls_bytes bytes) {
    return ls_pb_bytes(bytes.size > 0 ? bytes.data : NULL, bytes.size);
}

static ProtobufCBinaryData take_copy(reader *from, uint8_t field, ls_arena *arena) {
    ls_bytes bytes = take_bytes(from, field);
    void *copy = ls_arena_take(arena, bytes.size);
    from->has_failed |= !copy;
    return binary_of((ls_bytes){copy ? memcpy(copy, bytes.data, bytes.size) : NULL, bytes.size});
}

/* A packed list of 32-bit numbers. */
static uint32_t *take_numbers(reader *from, uint8_t field, ls_arena *arena, size_t *count) {
    reader list = reader_of(take_bytes(from, field));
    if (list.at == list.end) {
        return NULL;
    }
    size_t most = 0;
    for (const uint8_t *at = list.at; at < list.end; at++) {
        most += *at < 0x80;
    }
    uint32_t *numbers = ls_arena_take(arena, most * sizeof *numbers);
    for (size_t i = 0; numbers && i < most; i++) {
        numbers[i] = (uint32_t)take_varint(&list, UINT32_MAX);
    }
    *count = numbers ? most : 0;
    from->has_failed |= !numbers || !is_whole(&list);
    return numbers;
}

typedef struct usual_packet {
    ls_pb_packet packet;
    ls_pb_ack *ack_list[PARTS_MAX];
    ls_pb_chunk *chunk_list[PARTS_MAX];
    ls_pb_ack acks[PARTS_MAX];
    ls_pb_chunk chunks[PARTS_MAX];
    ls_pb_clock clock;
} usual_packet;

static bool read_ack(ls_arena *arena, ls_bytes bytes, ls_pb_ack *ack) {
    reader from = reader_of(bytes);
    *ack = (ls_pb_ack)LS_PB_INIT(RECEIPT);
    ack->stream = take_uint32(&from, 1);
    ack->received = take_uint64(&from, 2);
    ack->window = take_uint32(&from, 3);
    ack->ranges = take_numbers(&from, 4, arena, &ack->n_ranges);
    return is_whole(&from);
}

static bool read_chunk(ls_bytes bytes, ls_pb_chunk *chunk) {
    reader from = reader_of(bytes);
    *chunk = (ls_pb_chunk)LS_PB_INIT(CHUNK);
    chunk->stream = take_uint32(&from, 1);
    chunk->offset = take_uint64(&from, 2);
    chunk->data = binary_of(take_bytes(&from, 3));
    return is_whole(&from);
}

static bool read_clock(ls_bytes bytes, ls_pb_clock *clock) {
    reader from = reader_of(bytes);
    *clock = (ls_pb_clock)LS_PB_INIT(CLOCK);
    clock->monotonic_us = take_uint64(&from, 1);
    clock->unix_us = take_uint64(&from, 2);
    clock->open_frame = take_uint32(&from, 3);
    clock->seal_in_us = take_uint32(&from, 4);
    clock->period_ns = take_uint32(&from, 5);
    clock->aimed_frame = take_uint32(&from, 6);
    clock->early_us = (int32_t)ls_unzigzag(take_uint32(&from, 7));
    return is_whole(&from);
}

static bool read_packet(ls_arena *arena, ls_bytes bytes, usual_packet *usual) {
    reader from = reader_of(bytes);
    ls_pb_packet *packet = &usual->packet;
    *packet = (ls_pb_packet)LS_PB_INIT(PACKET);
    packet->receipts = usual->ack_list;
    packet->chunks = usual->chunk_list;
    packet->latest_packet = take_uint32(&from, 1);
    packet->ack_delay_us = take_uint32(&from, 2);
    packet->packets_received = take_uint32(&from, 3);
    for (size_t i = 0; i < PARTS_MAX && take_tag(&from, BYTES(4)); packet->n_receipts = ++i) {
        packet->receipts[i] = &usual->acks[i];
        from.has_failed = !read_ack(arena, take_body(&from), packet->receipts[i]) || from.has_failed;
    }
    for (size_t i = 0; i < PARTS_MAX && take_tag(&from, BYTES(5)); packet->n_chunks = ++i) {
        packet->chunks[i] = &usual->chunks[i];
        from.has_failed = !read_chunk(take_body(&from), packet->chunks[i]) || from.has_failed;
    }
    if (take_tag(&from, BYTES(6))) {
        packet->clock = &usual->clock;
        from.has_failed = !read_clock(take_body(&from), packet->clock) || from.has_failed;
    }
    packet->game_received = take_uint64(&from, 12);
    packet->game_offset = take_uint64(&from, 13);
    packet->game_data = binary_of(take_bytes(&from, 14));
    packet->packets_missing = take_uint32(&from, 15);
    return is_whole(&from);
}

/* Frees what a failed fast read allocated, so that protobuf-c has the whole arena. */
static ls_arena *rewind_to(ls_arena *arena, size_t used) {
    arena->used = used;
    return arena;
}

const ls_pb_packet *ls_fast_read_packet(ls_arena *arena, ls_bytes bytes) {
    size_t used = arena->used;
    usual_packet *usual = ls_arena_take(arena, sizeof *usual);
    return usual && read_packet(arena, bytes, usual) ? &usual->packet
                                                     : LS_DECODE(packet, rewind_to(arena, used), bytes);
}

const ls_pb_input *ls_fast_read_input(ls_arena *arena, ls_bytes bytes) {
    reader from = reader_of(bytes);
    ls_pb_input read = LS_PB_INIT(INPUT);
    read.client_frame = take_uint32(&from, 1);
    read.data = binary_of(take_bytes(&from, 2));
    read.earliest_frame = take_uint32(&from, 3);
    ls_pb_input *input = is_whole(&from) ? ls_arena_take(arena, sizeof *input) : NULL;
    return input ? memcpy(input, &read, sizeof read) : LS_DECODE(input, arena, bytes);
}

const ls_pb_frame *ls_fast_read_frame(ls_arena *arena, ls_bytes bytes) {
    size_t used = arena->used;
    reader from = reader_of(bytes);
    ls_pb_frame read = LS_PB_INIT(FRAME);
    read.seats = take_copy(&from, 1, arena);
    read.sizes = take_numbers(&from, 2, arena, &read.n_sizes);
    uint32_t *lags = take_numbers(&from, 3, arena, &read.n_lags);
    for (size_t i = 0; lags && i < read.n_lags; i++) {
        lags[i] = ls_unzigzag(lags[i]);
    }
    read.lags = (int32_t *)lags;
    read.data = take_copy(&from, 4, arena);
    read.compressed = take_copy(&from, 6, arena);
    ls_pb_frame *frame = is_whole(&from) ? ls_arena_take(arena, sizeof *frame) : NULL;
    return frame ? memcpy(frame, &read, sizeof read) : LS_DECODE(frame, rewind_to(arena, used), bytes);
}

/* ---- Writing. A field that is zero or empty is left out. ---- */

static size_t number_size(uint64_t value) {
    return value > 0 ? 1 + ls_varint_size(value) : 0;
}

static size_t framed_size(size_t size) {
    return 1 + ls_varint_size(size) + size;
}

static size_t bytes_size(size_t size) {
    return size > 0 ? framed_size(size) : 0;
}

static size_t ranges_size(const ls_pb_ack *ack) {
    size_t size = 0;
    for (size_t i = 0; i < ack->n_ranges; i++) {
        size += ls_varint_size(ack->ranges[i]);
    }
    return size;
}

static size_t ack_size(const ls_pb_ack *ack) {
    return number_size(ack->stream) + number_size(ack->received) + number_size(ack->window) +
           bytes_size(ranges_size(ack));
}

static size_t chunk_size(const ls_pb_chunk *chunk) {
    return number_size(chunk->stream) + number_size(chunk->offset) + bytes_size(chunk->data.len);
}

static size_t clock_size(const ls_pb_clock *clock) {
    return number_size(clock->monotonic_us) + number_size(clock->unix_us) + number_size(clock->open_frame) +
           number_size(clock->seal_in_us) + number_size(clock->period_ns) + number_size(clock->aimed_frame) +
           number_size(ls_zigzag((uint32_t)clock->early_us));
}

static bool is_usual(const ls_pb_packet *packet) {
    return !packet->path_challenge && !packet->path_response && !packet->claim && !packet->close &&
           !packet->search;
}

size_t ls_fast_packet_size(const ls_pb_packet *packet) {
    if (!is_usual(packet)) {
        return protobuf_c_message_get_packed_size(&packet->base);
    }
    size_t size = number_size(packet->latest_packet) + number_size(packet->ack_delay_us) +
                  number_size(packet->packets_received) + number_size(packet->game_received) +
                  number_size(packet->game_offset) + bytes_size(packet->game_data.len) +
                  number_size(packet->packets_missing);
    for (size_t i = 0; i < packet->n_receipts; i++) {
        size += framed_size(ack_size(packet->receipts[i]));
    }
    for (size_t i = 0; i < packet->n_chunks; i++) {
        size += framed_size(chunk_size(packet->chunks[i]));
    }
    return size + (packet->clock ? framed_size(clock_size(packet->clock)) : 0);
}

static inline uint8_t *put_tagged(uint8_t *at, uint8_t tag, uint64_t value) {
    *at = tag;
    return at + 1 + ls_put_varint(at + 1, value);
}

static inline uint8_t *put_unless_zero(uint8_t *at, uint8_t tag, uint64_t value) {
    return value > 0 ? put_tagged(at, tag, value) : at;
}

static uint8_t *put_bytes(uint8_t *at, uint8_t field, ProtobufCBinaryData bytes) {
    at = put_unless_zero(at, BYTES(field), bytes.len);
    memcpy(at, ls_bytes_of(bytes).data, bytes.len);
    return at + bytes.len;
}

static uint8_t *put_ack(uint8_t *at, const ls_pb_ack *ack) {
    at = put_tagged(at, BYTES(4), ack_size(ack));
    at = put_unless_zero(at, NUMBER(1), ack->stream);
    at = put_unless_zero(at, NUMBER(2), ack->received);
    at = put_unless_zero(at, NUMBER(3), ack->window);
    at = put_unless_zero(at, BYTES(4), ranges_size(ack));
    for (size_t i = 0; i < ack->n_ranges; i++) {
        at += ls_put_varint(at, ack->ranges[i]);
    }
    return at;
}

static uint8_t *put_chunk(uint8_t *at, const ls_pb_chunk *chunk) {
    at = put_tagged(at, BYTES(5), chunk_size(chunk));
    at = put_unless_zero(at, NUMBER(1), chunk->stream);
    at = put_unless_zero(at, NUMBER(2), chunk->offset);
    return put_bytes(at, 3, chunk->data);
}

static uint8_t *put_clock(uint8_t *at, const ls_pb_clock *clock) {
    at = put_tagged(at, BYTES(6), clock_size(clock));
    at = put_unless_zero(at, NUMBER(1), clock->monotonic_us);
    at = put_unless_zero(at, NUMBER(2), clock->unix_us);
    at = put_unless_zero(at, NUMBER(3), clock->open_frame);
    at = put_unless_zero(at, NUMBER(4), clock->seal_in_us);
    at = put_unless_zero(at, NUMBER(5), clock->period_ns);
    at = put_unless_zero(at, NUMBER(6), clock->aimed_frame);
    return put_unless_zero(at, NUMBER(7), ls_zigzag((uint32_t)clock->early_us));
}

size_t ls_fast_write_packet(const ls_pb_packet *packet, uint8_t *out) {
    if (!is_usual(packet)) {
        return protobuf_c_message_pack(&packet->base, out);
    }
    uint8_t *at = put_unless_zero(out, NUMBER(1), packet->latest_packet);
    at = put_unless_zero(at, NUMBER(2), packet->ack_delay_us);
    at = put_unless_zero(at, NUMBER(3), packet->packets_received);
    for (size_t i = 0; i < packet->n_receipts; i++) {
        at = put_ack(at, packet->receipts[i]);
    }
    for (size_t i = 0; i < packet->n_chunks; i++) {
        at = put_chunk(at, packet->chunks[i]);
    }
    at = packet->clock ? put_clock(at, packet->clock) : at;
    at = put_unless_zero(at, NUMBER(12), packet->game_received);
    at = put_unless_zero(at, NUMBER(13), packet->game_offset);
    at = put_bytes(at, 14, packet->game_data);
    return (size_t)(put_unless_zero(at, NUMBER(15), packet->packets_missing) - out);
}
