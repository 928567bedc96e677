/* The hand-written paths of the cipher and the codec give exactly what the libraries do. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "testing.h"
#include "transport/fast_codec.h"
#include "transport/packet_builder.h"

#define CASES 20000
#define SIZE_MOST 2048

static unsigned short seed[3] = {1, 2, 3};

static uint32_t below(uint32_t limit) {
    return (uint32_t)nrand48(seed) % limit;
}

/* A random number of any bit length, and often zero. */
static uint64_t any_number(unsigned bits) {
    uint64_t value = (uint64_t)jrand48(seed) << 32 ^ (uint32_t)jrand48(seed);
    return below(4) == 0 ? 0 : value >> (63 - below(bits));
}

static ProtobufCBinaryData any_bytes(void) {
    static uint8_t bytes[200];
    bytes[below(sizeof bytes)] = (uint8_t)below(256);
    return ls_pb_bytes(bytes, below(3) == 0 ? 0 : below(sizeof bytes));
}

static void the_cipher_is_libsodiums_at_every_length(void **state) {
    (void)state;
    uint8_t key[LS_KEY_SIZE];
    uint8_t plain[LOCKSTEP_DATAGRAM_MAX];
    uint8_t ours[sizeof plain];
    uint8_t theirs[sizeof plain];
    randombytes_buf_deterministic(key, sizeof key, (uint8_t[randombytes_SEEDBYTES]){1});
    randombytes_buf_deterministic(plain, sizeof plain, key);
    for (size_t size = 0; size + LS_TAG_SIZE <= sizeof plain; size++) {
        ls_bytes associated = {plain + 7, size % 33};
        uint64_t counter = any_number(64);
        uint8_t nonce[crypto_aead_chacha20poly1305_ietf_NPUBBYTES] = {0};
        for (size_t i = 0; i < 8; i++) {
            nonce[4 + i] = (uint8_t)(counter >> (8 * i));
        }
        crypto_aead_chacha20poly1305_ietf_encrypt(theirs, NULL, plain, size, associated.data, associated.size,
                                                  NULL, nonce, key);
        memcpy(ours, plain, size);
        ls_noise_encrypt(key, counter, associated, (ls_bytes){ours, size}, ours);
        ls_bytes sealed = {ours, size + LS_TAG_SIZE};
        assert_memory_equal(ours, theirs, sealed.size);

        uint8_t untouched[sizeof plain] = {0};
        assert_false(ls_noise_decrypt(key, counter + 1, associated, sealed, untouched));
        assert_false(
            ls_noise_decrypt(key, counter, (ls_bytes){plain + 7, (size + 1) % 33}, sealed, untouched));
        assert_false(
            ls_noise_decrypt(key, counter, associated, (ls_bytes){ours, sealed.size - 1}, untouched));
        theirs[below((uint32_t)sealed.size)] ^= (uint8_t)(1U << below(8));
        assert_false(ls_noise_decrypt(key, counter, associated, (ls_bytes){theirs, sealed.size}, untouched));
        assert_true(sodium_is_zero(untouched, sizeof untouched));
        assert_true(ls_noise_decrypt(key, counter, associated, sealed, ours));
        assert_int_equal(memcmp(ours, plain, size), 0);
    }
}

typedef const void *fast_reader(ls_arena *arena, ls_bytes bytes);

/* Checks that the fast path and protobuf-c read the same message, by comparing the re-encoded bytes. Returns
 * whether the bytes were a valid message. */
static bool assert_read_alike(const ProtobufCMessageDescriptor *type, fast_reader *read, const uint8_t *data,
                              size_t size) {
    ls_arena arena = {0};
    uint8_t *exact = memcpy(malloc(size + !size), data, size); /* so that a sanitizer sees any read past it */
    assert_true(ls_arena_reset(&arena, 256 * LS_KIB));
    const ProtobufCMessage *ours = read(&arena, (ls_bytes){exact, size});
    const ProtobufCMessage *theirs = ls_message_decode(type, &arena, (ls_bytes){exact, size});
    assert_int_equal(ours != NULL, theirs != NULL);
    if (ours && theirs) {
        uint8_t packed[2][2 * SIZE_MOST];
        size_t packed_size = protobuf_c_message_pack(theirs, packed[0]);
        assert_int_equal(protobuf_c_message_pack(ours, packed[1]), packed_size);
        assert_int_equal(memcmp(packed[0], packed[1], packed_size), 0);
    }
    free(exact);
    ls_arena_free(&arena);
    return theirs != NULL;
}

static void assert_read_alike_whole_and_spoilt(const ProtobufCMessage *message, fast_reader *read) {
    uint8_t bytes[SIZE_MOST + 1];
    size_t size = protobuf_c_message_pack(message, bytes);
    assert_true(assert_read_alike(message->descriptor, read, bytes, size));
    for (int spoilt = 0; spoilt < 3 && size > 0; spoilt++) {
        uint32_t at = below((uint32_t)ls_min(size, below(2) ? 24 : size));
        bytes[at] = (uint8_t)(below(2) ? below(256) : bytes[at] ^ 1U << below(8));
        assert_read_alike(message->descriptor, read, bytes, size);
        assert_read_alike(message->descriptor, read, bytes, below((uint32_t)size));
    }
}

static const void *read_packet(ls_arena *arena, ls_bytes bytes) {
    return ls_fast_read_packet(arena, bytes);
}

static const void *read_input(ls_arena *arena, ls_bytes bytes) {
    return ls_fast_read_input(arena, bytes);
}

static const void *read_frame(ls_arena *arena, ls_bytes bytes) {
    return ls_fast_read_frame(arena, bytes);
}

static void fill_packet(ls_packet_builder *builder, unsigned bits) {
    ls_pb_packet *packet = &builder->packet;
    ls_packet_builder_init(builder);
    packet->latest_packet = (uint32_t)any_number(bits);
    packet->ack_delay_us = (uint32_t)any_number(bits);
    packet->packets_received = (uint32_t)any_number(bits);
    packet->packets_missing = (uint32_t)any_number(bits);
    packet->game_received = any_number(2 * bits);
    packet->game_offset = any_number(2 * bits);
    packet->game_data = any_bytes();
    packet->path_response = below(10) == 0;
    static ls_pb_search search = LS_PB_INIT(SEARCH);
    search.after = any_number(2 * bits);
    packet->search = below(10) == 0 ? &search : NULL;
    static ls_pb_clock clock = LS_PB_INIT(CLOCK);
    clock.monotonic_us = any_number(2 * bits);
    clock.unix_us = any_number(2 * bits);
    clock.open_frame = (uint32_t)any_number(bits);
    clock.seal_in_us = (uint32_t)any_number(bits);
    clock.period_ns = (uint32_t)any_number(bits);
    clock.aimed_frame = (uint32_t)any_number(bits);
    clock.early_us = (int32_t)(uint32_t)any_number(bits);
    packet->clock = below(3) == 0 ? &clock : NULL;
    for (uint32_t left = below(LS_STREAM_COUNT + 1); left > 0; left--) {
        ls_pb_ack *ack = ls_packet_builder_add_ack(builder, left - 1);
        ack->received = any_number(2 * bits);
        ack->window = (uint32_t)any_number(bits);
        for (uint32_t ranges = below(5); ranges > 0; ranges--) {
            ack->ranges[ack->n_ranges++] = (uint32_t)any_number(bits);
        }
    }
    for (uint32_t left = below(7); left > 0; left--) {
        ls_pb_chunk *chunk = packet->chunks[packet->n_chunks++] = &builder->chunks[left];
        *chunk = (ls_pb_chunk)LS_PB_INIT(CHUNK);
        chunk->stream = (uint32_t)any_number(bits);
        chunk->offset = any_number(2 * bits);
        chunk->data = any_bytes();
    }
}

static void packets_are_written_and_read_as_protobuf_c_does(void **state) {
    (void)state;
    for (int i = 0; i < CASES; i++) {
        ls_packet_builder builder;
        uint8_t ours[SIZE_MOST];
        uint8_t theirs[SIZE_MOST];
        fill_packet(&builder, i % 2 ? 32 : 20);
        size_t size = protobuf_c_message_pack(&builder.packet.base, theirs);
        assert_int_equal(ls_fast_packet_size(&builder.packet), size);
        assert_int_equal(ls_fast_write_packet(&builder.packet, ours), size);
        assert_int_equal(memcmp(ours, theirs, size), 0);
        assert_read_alike_whole_and_spoilt(&builder.packet.base, read_packet);
    }
}

static void inputs_and_frames_are_read_as_protobuf_c_does(void **state) {
    (void)state;
    for (int i = 0; i < CASES; i++) {
        ls_pb_input input = LS_PB_INIT(INPUT);
        input.client_frame = (uint32_t)any_number(32);
        input.data = any_bytes();
        assert_read_alike_whole_and_spoilt(&input.base, read_input);

        uint32_t sizes[8];
        int32_t lags[LS_COUNT(sizes)];
        for (size_t k = 0; k < LS_COUNT(sizes); k++) {
            sizes[k] = (uint32_t)any_number(i % 2 ? 32 : 14);
            lags[k] = (int32_t)any_number(i % 2 ? 31 : 14) * (below(2) ? 1 : -1);
        }
        ls_pb_frame frame = LS_PB_INIT(FRAME);
        frame.seats = ls_pb_bytes(sizes, below(4));
        frame.sizes = sizes;
        frame.n_sizes = below(LS_COUNT(sizes));
        frame.lags = lags;
        frame.n_lags = below(LS_COUNT(lags));
        frame.data = any_bytes();
        frame.compressed = any_bytes();
        ls_pb_event event = LS_PB_INIT(EVENT);
        frame.events = (ls_pb_event *[]){&event};
        frame.n_events = below(10) == 0;
        assert_read_alike_whole_and_spoilt(&frame.base, read_frame);
    }
}

/* Tells the two paths apart by their use of the arena: protobuf-c copies all bytes, and allocates a message
 * before its parts. */
static void what_a_tick_brings_is_read_by_the_fast_path(void **state) {
    (void)state;
    static const uint8_t packet[] = {8, 5, 24, 5, 34, 4, 8, 1, 16, 9, 42, 5, 8, 1, 26, 1, 'x', 50, 2, 24, 7};
    static const uint8_t short_forms[] = {8, 5, 96, 9, 104, 7, 114, 1, 'x', 120, 2};
    static const uint8_t compressed[] = {50, 1, 0xc0};
    static const uint8_t input[] = {8, 7, 18, 1, 'x'};
    static const uint8_t frame[] = {10, 1, 0, 18, 1, 1, 26, 1, 3, 34, 1, 'x'};
    ls_arena arena = {0};
    assert_true(ls_arena_reset(&arena, LS_PACKET_ARENA_SIZE));
    assert_ptr_equal(ls_fast_read_packet(&arena, (ls_bytes){packet, sizeof packet})->chunks[0]->data.data,
                     &packet[sizeof packet - 5]);
    assert_ptr_equal(ls_fast_read_input(&arena, (ls_bytes){input, sizeof input})->data.data,
                     &input[sizeof input - 1]);
    const ls_pb_frame *read = ls_fast_read_frame(&arena, (ls_bytes){frame, sizeof frame});
    assert_true(read->data.data < (const uint8_t *)read);
    assert_ptr_equal(ls_fast_read_packet(&arena, (ls_bytes){short_forms, sizeof short_forms})->game_data.data,
                     &short_forms[sizeof short_forms - 3]);
    read = ls_fast_read_frame(&arena, (ls_bytes){compressed, sizeof compressed});
    assert_true(read->compressed.len == 1 && read->compressed.data < (const uint8_t *)read);
    ls_arena_free(&arena);
}

static void a_field_numbered_zero_is_malformed_at_any_depth(void **state) {
    (void)state;
    uint8_t outer[] = {0x80, 0, 1};
    uint8_t in_list[] = {34, 3, 0x80, 0, 1};
    uint8_t in_part[] = {50, 3, 0x80, 0, 1};
    uint8_t *const cases[] = {outer, in_list, in_part};
    ls_arena arena = {0};
    assert_true(ls_arena_reset(&arena, LS_PACKET_ARENA_SIZE));
    for (size_t i = 0; i < LS_COUNT(cases); i++) {
        ls_bytes bytes = {cases[i], i == 0 ? sizeof outer : sizeof in_list};
        assert_null(ls_fast_read_packet(&arena, bytes));
        cases[i][bytes.size - 2] = 9; /* a field of some later release */
        assert_non_null(ls_fast_read_packet(&arena, bytes));
    }
    ls_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cipher_is_libsodiums_at_every_length),
        cmocka_unit_test(packets_are_written_and_read_as_protobuf_c_does),
        cmocka_unit_test(inputs_and_frames_are_read_as_protobuf_c_does),
        cmocka_unit_test(what_a_tick_brings_is_read_by_the_fast_path),
        cmocka_unit_test(a_field_numbered_zero_is_malformed_at_any_depth),
    };
    return sodium_init() < 0 ? EXIT_FAILURE : cmocka_run_group_tests(tests, NULL, NULL);
}
