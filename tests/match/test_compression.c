/* Compressed inputs: what holds for any frames, and what they save on typical ones. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/seeded.h"
#include "match/frame.h"
#include "testing.h"

#define SEEDS 200
#define FRAMES 60
#define INPUT_MOST (LS_REFERENCE_MAX + 50)

/* Both ends of a log. */
typedef struct channel {
    uint64_t random;
    ls_frame_builder columns;
    ls_input_history history;
    ls_frame_reader reader;
    ls_buffer body; /* of the last frame, as it is logged */
    bool is_compressed;
    size_t plain_size; /* these two are sums, with the records' framing */
    size_t logged_size;
} channel;

static void close_channel(channel *self) {
    ls_frame_builder_free(&self->columns);
    ls_input_history_free(&self->history);
    ls_frame_reader_free(&self->reader);
    ls_buffer_free(&self->body);
}

static uint32_t below(channel *self, uint32_t limit) {
    return (uint32_t)seeded_below(&self->random, limit);
}

static void add(channel *self, uint32_t seat, uint32_t lag, const void *data, size_t size) {
    assert_true(
        ls_frame_builder_add(&self->columns, seat, self->columns.number - lag, (ls_bytes){data, size}));
}

static size_t record_size(const ls_pb_frame *frame) {
    uint8_t varint[10];
    size_t size = protobuf_c_message_get_packed_size(&frame->base);
    return 1 + ls_put_varint(varint, size) + size;
}

static void write_frame(channel *self) {
    static ls_compressed_frame logged;
    ls_pb_frame plain = ls_frame_builder_message(&self->columns);
    assert_true(ls_frame_compress(&self->history, &plain, &logged));
    assert_in_range(record_size(&logged.message), 2, record_size(&plain));
    self->plain_size += record_size(&plain);
    self->logged_size += record_size(&logged.message);
    self->is_compressed = logged.message.compressed.len > 0;
    ls_buffer_clear(&self->body);
    uint8_t *body = ls_buffer_grow(&self->body, protobuf_c_message_get_packed_size(&logged.message.base));
    assert_non_null(body);
    protobuf_c_message_pack(&logged.message.base, body);
}

/* From a block of exactly that size, so that a sanitizer sees any read past it. */
static lockstep_reason read_body(ls_frame_reader *reader, const uint8_t *body, size_t size) {
    uint8_t *exact = malloc(size + !size);
    assert_non_null(exact);
    lockstep_reason failure = ls_frame_reader_next(reader, (ls_bytes){memcpy(exact, body, size), size});
    free(exact);
    return failure;
}

static void assert_reads_frame(const channel *self, ls_frame_reader *reader) {
    ls_pb_frame plain = ls_frame_builder_message(&self->columns);
    assert_int_equal(read_body(reader, self->body.data, self->body.size), LOCKSTEP_REASON_NONE);
    assert_int_equal(reader->frame.input_count, plain.seats.len);
    const uint8_t *data = ls_bytes_of(plain.data).data;
    for (size_t i = 0; i < plain.seats.len; data += plain.sizes[i++]) {
        const lockstep_input *input = &reader->frame.inputs[i];
        assert_int_equal(input->seat, plain.seats.data[i]);
        assert_int_equal(reader->frame.number - input->client_frame, (uint32_t)plain.lags[i]);
        assert_int_equal(input->size, plain.sizes[i]);
        assert_memory_equal(input->data, data, input->size);
    }
}

static void start_next_frame(channel *self) {
    ls_frame_builder_start(&self->columns, self->columns.number + 1);
}

/* Sends what was added through the log. Returns whether it was compressed. */
static bool pass_frame(channel *self) {
    write_frame(self);
    assert_reads_frame(self, &self->reader);
    start_next_frame(self);
    return self->is_compressed;
}

/* ---- Any frames ---- */

typedef struct habit {
    uint32_t lag;
    uint32_t size;
    uint8_t data[INPUT_MOST];
} habit;

/* Replaces a run of bytes by one of another length, which moves those behind it. */
static void splice(channel *self, habit *input) {
    uint32_t at = below(self, input->size + 1);
    uint32_t removed = below(self, (uint32_t)ls_min(input->size - at, 4) + 1);
    uint32_t added = below(self, (uint32_t)ls_min(INPUT_MOST - input->size, 4) + 1);
    memmove(input->data + at + added, input->data + at + removed, input->size - at - removed);
    memset(input->data + at, (int)below(self, 3), added);
    input->size += added - removed;
}

static void vary(channel *self, habit *input) {
    uint32_t way = below(self, 12);
    if (way == 0) {
        input->lag = below(self, 2) ? seeded_32(&self->random) : input->lag + 0x80000000;
    } else if (way == 1) {
        input->lag += below(self, 5) - 2;
    } else if (way == 2) {
        input->size = below(self, 4) ? below(self, 12) : INPUT_MOST - below(self, 60);
    } else if (way == 3) {
        for (uint32_t i = 0; i < input->size; i++) {
            input->data[i] = (uint8_t)below(self, 256);
        }
    } else if (way <= 5) {
        splice(self, input);
    } else if (way <= 9 && input->size > 0) {
        uint8_t *byte = &input->data[below(self, input->size)];
        *byte = (uint8_t)(*byte + below(self, 13) - 6);
    }
}

static const uint8_t some_seats[] = {0, 1, 2, 5, 126, 127, LOCKSTEP_SEAT_SERVER};

static void add_any_inputs(channel *self, habit habits[LS_COUNT(some_seats)]) {
    uint32_t rarity = 1 + below(self, 6);
    for (size_t i = 0; i < LS_COUNT(some_seats); i++) {
        for (uint32_t left = below(self, rarity) ? 0 : 1 + below(self, 3); left > 0; left--) {
            vary(self, &habits[i]);
            vary(self, &habits[i]);
            add(self, some_seats[i], habits[i].lag, habits[i].data, habits[i].size);
        }
    }
}

static void any_frames_come_back_and_never_grow(void **state) {
    (void)state;
    uint32_t compressed = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        channel log = {.random = seed};
        habit habits[LS_COUNT(some_seats)] = {0};
        for (int frame = 0; frame < FRAMES; frame++) {
            add_any_inputs(&log, habits);
            compressed += pass_frame(&log);
        }
        close_channel(&log);
    }
    assert_in_range(compressed, SEEDS * FRAMES / 2, SEEDS * FRAMES - SEEDS);
}

static void a_reader_may_start_wherever_the_history_was_cleared(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        channel log = {.random = seed};
        habit habits[LS_COUNT(some_seats)] = {0};
        ls_frame_reader late = {0};
        for (int frame = 0; frame < FRAMES; frame++) {
            if (below(&log, 8) == 0) {
                ls_input_history_clear(&log.history);
                ls_frame_reader_free(&late);
                late = (ls_frame_reader){0};
            }
            add_any_inputs(&log, habits);
            write_frame(&log);
            assert_reads_frame(&log, &log.reader);
            assert_reads_frame(&log, &late);
            start_next_frame(&log);
        }
        ls_frame_reader_free(&late);
        close_channel(&log);
    }
}

/* Spreads `size` zeros over `count` inputs of five seats. */
static bool pass_zeros(channel *self, uint32_t count, uint32_t size) {
    static const uint8_t zeros[LS_COMPRESSED_DATA_MAX + 1];
    for (uint32_t i = 0; i < count; i++) {
        add(self, i * 5 / count, 0, zeros, size / count + (i < size % count));
    }
    return pass_frame(self);
}

static void a_frame_past_either_bound_is_in_columns(void **state) {
    (void)state;
    channel log = {0};
    assert_false(pass_zeros(&log, 1, 1));
    assert_true(pass_zeros(&log, LS_COMPRESSED_INPUTS_MAX, LS_COMPRESSED_DATA_MAX));
    assert_false(pass_zeros(&log, LS_COMPRESSED_INPUTS_MAX + 1, 0));
    assert_false(pass_zeros(&log, LS_COMPRESSED_INPUTS_MAX, LS_COMPRESSED_DATA_MAX + 1));
    assert_true(pass_zeros(&log, 1, LS_COMPRESSED_DATA_MAX));
    assert_false(pass_zeros(&log, 2, LS_COMPRESSED_DATA_MAX + 1));
    assert_true(pass_zeros(&log, 5, 5));
    close_channel(&log);
}

/* Lags that jump by 2^31 take eight bytes each, so the bits overflow the writer's buffer. */
static void a_frame_whose_bits_would_be_longer_is_in_columns(void **state) {
    (void)state;
    channel log = {0};
    assert_false(pass_zeros(&log, 1, 1));
    for (uint32_t i = 0; i < LS_COMPRESSED_INPUTS_MAX; i++) {
        uint64_t noise[2] = {seeded_64(&log.random), seeded_64(&log.random)};
        add(&log, i / 256, i << 31, noise, sizeof noise);
    }
    assert_false(pass_frame(&log));
    add(&log, 3, 0x80000000, "", 0); /* which is short only against the lag in those columns */
    assert_true(pass_frame(&log));
    close_channel(&log);
}

/* Returns whether the reader took the bits. */
static bool assert_bounded(ls_frame_reader *reader, const uint8_t *bits, size_t size) {
    ls_pb_frame frame = LS_PB_INIT(FRAME);
    frame.compressed = ls_pb_bytes(bits, size);
    uint8_t body[sizeof(ls_compressed_frame)];
    lockstep_reason failure = read_body(reader, body, protobuf_c_message_pack(&frame.base, body));
    assert_true(!failure || failure == LOCKSTEP_REASON_PROTOCOL_ERROR);
    assert_in_range(reader->decompressor.columns.seats.size, 0, LS_COMPRESSED_INPUTS_MAX);
    assert_in_range(reader->decompressor.columns.data.size, 0, LS_COMPRESSED_DATA_MAX);
    return !failure;
}

static void spoilt_bits_never_expand_past_the_bounds(void **state) {
    (void)state;
    static ls_compressed_frame logged;
    uint32_t counts[2] = {0}; /* refused, and taken */
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        channel log = {.random = seed};
        habit habits[LS_COUNT(some_seats)] = {0};
        pass_zeros(&log, 5, 5 * LS_REFERENCE_MAX);
        for (int frame = 0; frame < FRAMES; frame++) {
            add_any_inputs(&log, habits);
            ls_pb_frame plain = ls_frame_builder_message(&log.columns);
            assert_true(ls_frame_compress(&log.history, &plain, &logged));
            uint32_t size = (uint32_t)logged.message.compressed.len;
            if (below(&log, 4) == 0) { /* each four bits of these repeat an input */
                uint32_t added = below(&log, LS_COMPRESSED_INPUTS_MAX);
                memset(logged.bits + size, below(&log, 2) ? 0x55 : 0xaa, added);
                size += added;
            }
            for (uint32_t flips = size ? below(&log, 3) : 0; flips > 0; flips--) {
                logged.bits[below(&log, size)] ^= (uint8_t)(1U << below(&log, 8));
            }
            counts[assert_bounded(&log.reader, logged.bits, below(&log, 8) ? size : below(&log, size + 1))]++;
            start_next_frame(&log);
        }
        close_channel(&log);
    }
    assert_true(counts[0] > SEEDS && counts[1] > SEEDS);
}

/* ---- The gain ---- */

typedef struct cursor {
    uint32_t x;
    uint32_t y;
    double angles[2];
    double turns[2];
} cursor;

typedef void game(channel *self, uint32_t seat, cursor *at);

/* Two frames, and one time in ten three. */
static uint32_t usual_lag(channel *self) {
    return 2 + (below(self, 10) == 0);
}

/* Each coordinate wanders from 0 to 199, so its length changes as text and as a varint. */
static void wander(channel *self, cursor *at) {
    at->x = (at->x + 197 + below(self, 7)) % 200;
    at->y = (at->y + 197 + below(self, 7)) % 200;
}

static void play_text(channel *self, uint32_t seat, cursor *at) {
    char text[32];
    wander(self, at);
    add(self, seat, usual_lag(self), text, (size_t)snprintf(text, sizeof text, "move %u %u", at->x, at->y));
}

static void play_varints(channel *self, uint32_t seat, cursor *at) {
    wander(self, at);
    const uint32_t fields[] = {at->x, at->y, below(self, 8) == 0, 70000 + seat};
    uint8_t message[32];
    size_t size = 0;
    for (size_t i = 0; i < LS_COUNT(fields); i++) {
        if (fields[i] > 0) { /* as in proto3 */
            message[size++] = (uint8_t)(8 * (i + 1));
            size += ls_put_varint(message + size, fields[i]);
        }
    }
    add(self, seat, usual_lag(self), message, size);
}

/* One order for each of four units. */
static void play_orders(channel *self, uint32_t seat, cursor *at) {
    wander(self, at);
    uint32_t lag = usual_lag(self);
    for (uint8_t unit = 0; unit < 4; unit++) {
        add(self, seat, lag, (uint8_t[8]){1, unit, (uint8_t)at->x, 0, (uint8_t)at->y}, 8);
    }
}

static void play_sticks(channel *self, uint32_t seat, cursor *at) {
    float axes[4];
    for (size_t i = 0; i < 2; i++) {
        at->turns[i] = 0.95 * at->turns[i] + 0.0002 * ((double)below(self, 201) - 100);
        at->angles[i] += at->turns[i];
        axes[2 * i] = (float)cos(at->angles[i]);
        axes[2 * i + 1] = (float)sin(at->angles[i]);
    }
    add(self, seat, usual_lag(self), axes, sizeof axes);
}

static void play_seldom(channel *self, uint32_t seat, cursor *at) {
    if (below(self, 30) == 0) {
        wander(self, at);
        add(self, seat, usual_lag(self), (uint8_t[8]){1, 0, (uint8_t)at->x, 0, (uint8_t)at->y}, 8);
    }
}

static void play_noise(channel *self, uint32_t seat, cursor *at) {
    (void)at;
    uint64_t noise = seeded_64(&self->random);
    add(self, seat, usual_lag(self), &noise, sizeof noise);
}

static void typical_inputs_shrink_as_much_as_they_did(void **state) {
    (void)state;
    static const struct {
        const char *title;
        game *play;
        uint32_t seats;
        size_t percent_most;
    } games[] = {
        {"text such as \"move 12 7\"", play_text, 10, 26},
        {"varints", play_varints, 10, 28},
        {"four inputs a frame", play_orders, 10, 19},
        {"two sticks of float32", play_sticks, 10, 81},
        {"an input a second", play_seldom, LOCKSTEP_SEATS_MAX, 34},
        {"8 random bytes", play_noise, 10, 78},
    };
    for (size_t i = 0; i < LS_COUNT(games); i++) {
        channel log = {.random = 1};
        cursor cursors[LOCKSTEP_SEATS_MAX] = {0};
        for (int frame = 0; frame < 3600; frame++) {
            for (uint32_t seat = 0; seat < games[i].seats; seat++) {
                games[i].play(&log, seat, &cursors[seat]);
            }
            pass_frame(&log);
        }
        print_message("%u seats, %s: %zu of %zu bytes, %.1f%%\n", games[i].seats, games[i].title,
                      log.logged_size, log.plain_size,
                      100.0 * (double)log.logged_size / (double)log.plain_size);
        assert_in_range(100 * log.logged_size, 1, games[i].percent_most * log.plain_size);
        close_channel(&log);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_frames_come_back_and_never_grow),
        cmocka_unit_test(a_reader_may_start_wherever_the_history_was_cleared),
        cmocka_unit_test(a_frame_past_either_bound_is_in_columns),
        cmocka_unit_test(a_frame_whose_bits_would_be_longer_is_in_columns),
        cmocka_unit_test(spoilt_bits_never_expand_past_the_bounds),
        cmocka_unit_test(typical_inputs_shrink_as_much_as_they_did),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
