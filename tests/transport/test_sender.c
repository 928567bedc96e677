/* The sending end of a stream. A sender only tracks offsets, so these tests need no log. */
#include <string.h>

#include "base/seeded.h"
#include "testing.h"
#include "transport/receiver.h"
#include "transport/sender.h"

#define STREAM_SIZE 150000

static ls_packet_builder builder;
static const uint8_t zeros[LS_PACKET_MAX];

/* An empty datagram, whose send time equals its packet number. */
static ls_sending next_packet(uint32_t number) {
    ls_packet_builder_init(&builder);
    ls_packet_builder_measure(&builder);
    return (ls_sending){.builder = &builder, .now_ns = number, .packet = number};
}

/* A sender that has sent `count` segments of 100 bytes, in packets 1 to `count`. */
static ls_sender sender_with_segments(uint32_t count) {
    ls_sender sender;
    ls_sender_init(&sender, LS_STREAM_GAME, NULL, 0);
    for (uint32_t number = 1; number <= count; number++) {
        ls_sending sending = next_packet(number);
        ls_sender_offer(&sender, 100 * number);
        assert_int_equal(ls_sender_add_new(&sender, &sending), 100);
    }
    return sender;
}

static ls_pb_ack ack_of(uint64_t received, uint32_t window, uint32_t *ranges, size_t count) {
    ls_pb_ack ack = LS_PB_INIT(RECEIPT);
    ack.received = received;
    ack.window = window;
    ack.ranges = ranges;
    ack.n_ranges = count;
    return ack;
}

static void assert_only_chunk(uint64_t offset, size_t size) {
    assert_int_equal(builder.packet.n_chunks, 1);
    assert_int_equal(builder.chunks[0].offset, offset);
    assert_int_equal(builder.chunks[0].data.len, size);
}

static void a_ack_for_bytes_never_sent_is_refused(void **state) {
    (void)state;
    ls_sender sender = sender_with_segments(3);
    const ls_pb_ack impossible[] = {
        ack_of(301, 0, NULL, 0),
        ack_of(100, 0, (uint32_t[]){100, 101}, 2),
        ack_of(100, 0, (uint32_t[]){100}, 1),
        ack_of(100, 0, (uint32_t[]){UINT32_MAX, 2}, 2),
        ack_of(UINT64_MAX, 0, (uint32_t[]){1, 1}, 2),
    };
    for (size_t i = 0; i < LS_COUNT(impossible); i++) {
        assert_false(ls_sender_acknowledge(&sender, &impossible[i], 3, LS_NEVER));
    }
    assert_int_equal(sender.acked, 0);
    assert_int_equal(sender.lost_count, 0);
    ls_sender_free(&sender);
}

static void a_gap_is_lost_only_once_overtaken_and_old(void **state) {
    (void)state;
    ls_sender sender = sender_with_segments(4);
    const ls_pb_ack ack = ack_of(100, 0, (uint32_t[]){100, 100}, 2);
    assert_true(ls_sender_acknowledge(&sender, &ack, 3, 2));
    assert_int_equal(sender.lost_count, 0);
    assert_true(ls_sender_acknowledge(&sender, &ack, 3, LS_NEVER));
    ls_sending sending = next_packet(5);
    assert_int_equal(ls_sender_add_lost(&sender, &sending), 100);
    assert_only_chunk(100, 100);
    assert_true(ls_sender_acknowledge(&sender, &ack, 3, LS_NEVER));
    assert_int_equal(sender.lost_count, 0);
    ls_sender_free(&sender);
}

static void a_time_out_repeats_a_datagrams_worth_and_not_everything(void **state) {
    (void)state;
    ls_sender sender = sender_with_segments(50);
    ls_sender_expire(&sender, 1, LS_NEVER, LS_SEGMENT_MAX);
    assert_int_equal(sender.lost_count, 1);
    ls_sender_expire(&sender, 50, 3, LS_SEGMENT_MAX);
    assert_int_equal(sender.lost_count, 2);
    ls_sender_expire(&sender, 50, LS_NEVER, LS_SEGMENT_MAX);
    assert_int_equal(sender.lost_count, LS_SEGMENT_MAX / 100 + 1);
    ls_sender_free(&sender);
}

static void repeats_go_once_a_round_and_stop_at_the_rules_count(void **state) {
    (void)state;
    ls_sender sender = sender_with_segments(2);
    for (uint32_t number = 3; number <= 5; number++) {
        ls_repeat_rule rule = {.first_packet = number, .copies = 3};
        ls_sending sending = next_packet(number);
        assert_int_equal(ls_sender_add_repeats(&sender, &sending, &rule), number < 5 ? 200 : 0);
        assert_int_equal(builder.packet.n_chunks, number < 5);
        assert_false(ls_sender_has_repeat(&sender, &rule));
    }
    ls_sender_free(&sender);
}

static void a_closed_window_is_probed_and_an_old_ack_does_not_close_it_again(void **state) {
    (void)state;
    ls_sender sender;
    ls_sender_init(&sender, LS_STREAM_GAME, NULL, 500);
    ls_sender_offer(&sender, 100000);
    ls_sending sending = next_packet(1);
    while (ls_sender_add_new(&sender, &sending) > 0) {
        sending = next_packet(sending.packet + 1);
    }
    ls_sender_add_probe(&sender, &sending);
    assert_only_chunk(500 + LS_STREAM_INITIAL_WINDOW, 0);

    const ls_pb_ack opening = ack_of(sender.sent, 7, NULL, 0);
    const ls_pb_ack older = ack_of(600, 0, NULL, 0);
    assert_true(ls_sender_acknowledge(&sender, &opening, 0, 0));
    assert_true(ls_sender_acknowledge(&sender, &older, 0, 0));
    sending = next_packet(99);
    assert_int_equal(ls_sender_add_new(&sender, &sending), 7);
    assert_int_equal(sender.acked, opening.received);
    ls_sender_free(&sender);
}

static void unacknowledged_segments_are_bounded(void **state) {
    (void)state;
    ls_sender sender;
    ls_sender_init(&sender, LS_STREAM_GAME, NULL, 0);
    for (uint32_t number = 1; number <= 2 * LS_STREAM_SEGMENTS_MAX; number++) {
        ls_sending sending = next_packet(number);
        ls_sender_offer(&sender, number);
        ls_sender_add_new(&sender, &sending);
    }
    assert_int_equal(sender.sent, LS_STREAM_SEGMENTS_MAX);
    ls_sender_free(&sender);
}

static void fill_packet(ls_sender *sender, uint32_t number, uint64_t *random) {
    ls_sending sending = next_packet(number);
    sending.paced = seeded_below(random, 2);
    ls_sender_expire(sender, number, ls_excess(number, 30), LS_SEGMENT_MAX);
    ls_sender_add_lost(sender, &sending);
    ls_sender_add_new(sender, &sending);
    ls_sender_add_probe(sender, &sending);
    ls_sender_add_repeats(sender, &sending, &(ls_repeat_rule){number, 2});
    for (size_t i = 0; i < builder.packet.n_chunks; i++) {
        builder.chunks[i].data = ls_pb_bytes(zeros, builder.chunks[i].data.len);
    }
    assert_true(protobuf_c_message_get_packed_size(&builder.packet.base) <= LS_PACKET_MAX);
}

/* `reported` has a flag for each byte that an ack has covered. */
static void note_ack(bool *reported, const ls_pb_ack *ack, uint64_t start) {
    size_t at = ack->received - start;
    memset(reported, true, at);
    for (size_t i = 0; i < ack->n_ranges; i += 2) {
        memset(reported + at + ack->ranges[i], true, ack->ranges[i + 1]);
        at += ack->ranges[i] + ack->ranges[i + 1];
    }
}

static void run_lossy_transfer(uint64_t random, uint64_t start, uint64_t loss_percent) {
    static bool reported[STREAM_SIZE];
    memset(reported, false, sizeof reported);
    ls_sender sender;
    ls_receiver receiver;
    ls_sender_init(&sender, LS_STREAM_GAME, NULL, start);
    ls_receiver_init(&receiver, start, LS_STREAM_INITIAL_WINDOW);
    for (uint32_t number = 1; sender.acked < start + STREAM_SIZE; number++) {
        assert_true(number < 50000);
        uint64_t more = seeded_below(&random, seeded_below(&random, 50) ? 60 : 20000);
        ls_sender_offer(&sender, ls_min(sender.end + more, start + STREAM_SIZE));
        fill_packet(&sender, number, &random);
        bool arrives = seeded_below(&random, 100) >= loss_percent;
        for (size_t i = 0; i < builder.packet.n_chunks; i++) {
            ls_pb_chunk chunk = builder.chunks[i];
            assert_true(chunk.offset >= sender.acked);
            assert_true(chunk.offset + chunk.data.len <=
                        ls_min(sender.end, receiver.consumed + receiver.window));
            assert_null(memchr(reported + (chunk.offset - start), true, chunk.data.len));
            ls_receiver_add(&receiver, chunk.offset, (ls_bytes){zeros, arrives ? chunk.data.len : 0});
        }
        if (seeded_below(&random, 100) == 0) {
            ls_receiver_consume(&receiver, receiver.received - receiver.consumed);
        }
        if (arrives && builder.packet.n_chunks > 0 && seeded_below(&random, 100) >= loss_percent) {
            ls_pb_ack ack = ack_of(0, 0, (uint32_t[2 * LS_STREAM_RANGES_MAX]){0}, 0);
            ls_receiver_describe(&receiver, &ack);
            assert_true(ls_sender_acknowledge(&sender, &ack, number, ls_excess(number, 3)));
            assert_int_equal(sender.acked, receiver.received);
            note_ack(reported, &ack, start);
        }
    }
    assert_int_equal(sender.segments.size, 0);
    assert_int_equal(sender.paced_in_flight, 0);
    assert_int_equal(sender.lost_count, 0);
    ls_sender_free(&sender);
    ls_receiver_free(&receiver);
}

static void a_lossy_transfer_ends_within_the_window_and_repeats_nothing_reported(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 24; seed++) {
        run_lossy_transfer(seed, seed % 3 == 0 ? LS_STREAM_OFFSET_MAX : seed % 3 * 16000, seed % 4 * 20);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ack_for_bytes_never_sent_is_refused),
        cmocka_unit_test(a_gap_is_lost_only_once_overtaken_and_old),
        cmocka_unit_test(a_time_out_repeats_a_datagrams_worth_and_not_everything),
        cmocka_unit_test(repeats_go_once_a_round_and_stop_at_the_rules_count),
        cmocka_unit_test(a_closed_window_is_probed_and_an_old_ack_does_not_close_it_again),
        cmocka_unit_test(unacknowledged_segments_are_bounded),
        cmocka_unit_test(a_lossy_transfer_ends_within_the_window_and_repeats_nothing_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
