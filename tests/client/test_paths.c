/* Reliable paths, such as a WebSocket: nothing is sent twice on one, and nothing is lost when one closes. */
#include <string.h>

#include "client/core.h"
#include "sim/world.h"

#define SEEDS 12

/* What the packets of one connection carried, each way. */
typedef struct ledger {
    ls_arena arena;
    uint64_t end[2][LS_STREAM_COUNT];
    uint64_t bytes[2];
    uint64_t repeated[2];
    uint32_t drops_left[2];
    uint64_t dropped[2];
    uint32_t knocks;
} ledger;

static bool keep_ledger(sim_player *player, bool upward, ls_bytes datagram) {
    ledger *book = player->tap_context;
    book->knocks += datagram.data[1] == LS_KNOCK;
    if (datagram.data[1] != LS_DATA) {
        return true;
    }
    const ls_channel *keys = &player->client->session.channel;
    ls_channel reader = {0};
    memcpy(reader.receive_key, upward ? keys->send_key : keys->receive_key, LS_KEY_SIZE);
    const ls_pb_packet *packet = NULL;
    assert_int_equal(ls_channel_decrypt(&reader, 0, datagram, &book->arena, &packet), LS_ACCEPTED);
    bool drops = book->drops_left[upward] > 0;
    book->drops_left[upward] -= drops;
    ls_pb_chunk short_chunk = {
        .stream = LS_STREAM_GAME, .offset = packet->game_offset, .data = packet->game_data};
    for (size_t i = 0; i <= packet->n_chunks; i++) {
        const ls_pb_chunk *chunk = i < packet->n_chunks ? packet->chunks[i] : &short_chunk;
        uint64_t *end = &book->end[upward][chunk->stream];
        book->bytes[upward] += chunk->data.len;
        book->dropped[upward] += drops ? chunk->data.len : 0;
        book->repeated[upward] += ls_min(ls_excess(*end, chunk->offset), chunk->data.len);
        *end = ls_max(*end, chunk->offset + chunk->data.len);
    }
    return !drops;
}

/* Seat 0 is busy on a slow path with jitter, and seat 1 is idle on a perfect one. */
static sim_world *start_match(uint64_t seed, lockstep_path_kind path, ledger *book) {
    sim_world *world = sim_create(seed);
    sim_add_room(world, "room", 2, 30);
    sim_player *player = sim_join(world, "room", "busy");
    sim_set_link(player, 40 * LS_MS, 0);
    player->up.jitter_ns = player->down.jitter_ns = 30 * LS_MS;
    player->tap = book ? keep_ledger : NULL;
    player->tap_context = book;
    sim_set_path(player, path);
    SIM_RUN_UNTIL(world, player->joined, 5 * LS_SECOND)
    sim_join(world, "room", "idle");
    player->input_interval_ns = 20 * LS_MS;
    player->input_size = 40;
    sim_run(world, 2 * LS_SECOND + seeded_below(&world->random, LS_SECOND));
    return world;
}

static void finish_match(sim_world *world) {
    sim_drain(world->players[0], 5 * LS_SECOND);
    SIM_RUN_UNTIL(world, sim_frames(world->players[0]) + 4 >= sim_frames(world->players[1]), 5 * LS_SECOND)
    assert_false(world->players[0]->closed);
    assert_true(sim_input_count(world) > 50);
    for (size_t i = 0; i < sim_input_count(world); i++) {
        assert_true(sim_input_at(world, i)->applied);
    }
    sim_destroy(world);
}

static void the_ledger_sees_the_repeats_of_a_lossy_path(void **state) {
    (void)state;
    ledger book = {0};
    finish_match(start_match(0, LOCKSTEP_PATH_LOSSY, &book));
    assert_true(book.repeated[false] > 1000 && book.repeated[true] > 1000);
    ls_arena_free(&book.arena);
}

static void no_byte_goes_twice_through_stalls_and_large_inputs(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        ledger book = {0};
        sim_world *world = start_match(seed, LOCKSTEP_PATH_RELIABLE, &book);
        sim_player *player = world->players[0];
        for (uint64_t stall_ms = 100; stall_ms < 5000; stall_ms *= 3) {
            uint64_t until_ns = world->now_ns + stall_ms * LS_MS;
            player->up.held_until_ns = seed % 3 == 0 ? 0 : until_ns;
            player->down.held_until_ns = seed % 3 == 1 ? 0 : until_ns;
            assert_int_equal(sim_send(player, LOCKSTEP_INPUT_MAX), LOCKSTEP_OK);
            sim_run(world, stall_ms * LS_MS + 2 * LS_SECOND);
        }
        finish_match(world);
        assert_true(book.bytes[false] > 50000 && book.bytes[true] > 50000);
        assert_int_equal(book.repeated[false], 0);
        assert_int_equal(book.repeated[true], 0);
        ls_arena_free(&book.arena);
    }
}

static void what_a_full_queue_drops_goes_again_and_nothing_else(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        ledger book = {0};
        bool upward = seed % 2;
        sim_world *world = start_match(seed, LOCKSTEP_PATH_RELIABLE, &book);
        book.drops_left[upward] = 2 + (uint32_t)seed / 2;
        sim_run(world, 2 * LS_SECOND);
        finish_match(world);
        assert_true(book.dropped[upward] > 0);
        assert_int_equal(book.repeated[upward], book.dropped[upward]);
        ls_arena_free(&book.arena);
    }
}

static void a_last_input_that_is_dropped_arrives_all_the_same(void **state) {
    (void)state;
    ledger book = {0};
    sim_world *world = start_match(0, LOCKSTEP_PATH_RELIABLE, &book);
    sim_drain(world->players[0], LS_SECOND);
    book.drops_left[true] = 1;
    assert_int_equal(sim_send(world->players[0], 100), LOCKSTEP_OK);
    sim_drain(world->players[0], 600 * LS_MS);
    assert_true(book.dropped[true] >= 100);
    finish_match(world);
    ls_arena_free(&book.arena);
}

static void a_move_with_data_in_flight_needs_no_handshake_and_ends_the_repeats(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        ledger book = {0};
        sim_world *world = start_match(seed, (lockstep_path_kind)(seed % 2), &book);
        sim_player *player = world->players[0];
        uint32_t first = sim_frames(player);
        book.knocks = 0;
        static const lockstep_path_kind paths[] = {LOCKSTEP_PATH_RELIABLE, LOCKSTEP_PATH_LOSSY,
                                                   LOCKSTEP_PATH_RELIABLE, LOCKSTEP_PATH_RELIABLE};
        for (size_t i = 0; i < LS_COUNT(paths); i++) {
            sim_set_path(player, paths[i]);
            sim_run(world, LS_SECOND);
            uint64_t before = book.repeated[false] + book.repeated[true];
            sim_run(world, LS_SECOND);
            assert_int_equal(book.repeated[false] + book.repeated[true] == before,
                             paths[i] == LOCKSTEP_PATH_RELIABLE);
        }
        assert_int_equal(book.knocks, 0);
        assert_int_equal(world->notices[LS_NOTICE_MOVED], LS_COUNT(paths));
        assert_in_range(sim_longest_gap(player, first), 0, 450 * LS_MS);
        finish_match(world);
        ls_arena_free(&book.arena);
    }
}

static void nothing_is_lost_through_any_mix_of_moves_drops_stalls_and_restarts(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 4 * SEEDS; seed++) {
        sim_world *world = start_match(seed, LOCKSTEP_PATH_RELIABLE, NULL);
        sim_player *player = world->players[0];
        for (int step = 0; step < 30; step++) {
            uint64_t choice = seeded_below(&world->random, 12);
            if (choice < 5) {
                sim_set_path(player, choice < 2 ? LOCKSTEP_PATH_LOSSY : LOCKSTEP_PATH_RELIABLE);
            } else if (choice < 9) {
                (choice % 2 ? &player->up : &player->down)->loss =
                    (double)seeded_below(&world->random, 3) / 2;
            } else if (choice < 11) {
                (choice % 2 ? &player->up : &player->down)->held_until_ns = world->now_ns + LS_SECOND;
            } else {
                sim_kill_server(world);
                sim_start_server(world);
            }
            sim_run(world, seeded_below(&world->random, 600 * LS_MS));
        }
        player->up.loss = player->down.loss = 0;
        sim_run(world, 2 * LS_SECOND);
        finish_match(world);
    }
}

static void a_handshake_is_not_repeated_within_a_slow_round_trip_and_follows_a_move(void **state) {
    (void)state;
    ledger book = {0};
    sim_world *world = sim_create(0);
    sim_add_room(world, "room", 2, 30);
    sim_player *player = sim_join(world, "room", "slow");
    sim_set_link(player, 300 * LS_MS, 0);
    player->tap = keep_ledger;
    player->tap_context = &book;
    sim_set_path(player, LOCKSTEP_PATH_RELIABLE);
    sim_run(world, 800 * LS_MS);
    assert_int_equal(book.knocks, 1);
    sim_set_path(player, LOCKSTEP_PATH_RELIABLE);
    SIM_RUN_UNTIL(world, player->joined, 1900 * LS_MS)
    assert_int_equal(book.knocks, 2);
    sim_destroy(world);
    ls_arena_free(&book.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ledger_sees_the_repeats_of_a_lossy_path),
        cmocka_unit_test(no_byte_goes_twice_through_stalls_and_large_inputs),
        cmocka_unit_test(what_a_full_queue_drops_goes_again_and_nothing_else),
        cmocka_unit_test(a_last_input_that_is_dropped_arrives_all_the_same),
        cmocka_unit_test(a_move_with_data_in_flight_needs_no_handshake_and_ends_the_repeats),
        cmocka_unit_test(nothing_is_lost_through_any_mix_of_moves_drops_stalls_and_restarts),
        cmocka_unit_test(a_handshake_is_not_repeated_within_a_slow_round_trip_and_follows_a_move),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
