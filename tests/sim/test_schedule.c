/* When frames are sealed. A member on a perfect link has each at the moment of its seal. */
#include <stdio.h>

#include "sim/world.h"

static void no_rate_drifts(void **state) {
    (void)state;
    static const uint32_t rates[] = {1, 7, 30, 60, 90, 144, 239, 240};
    sim_world *world = sim_create(1);
    sim_player *players[LS_COUNT(rates)];
    for (size_t i = 0; i < LS_COUNT(rates); i++) {
        char name[8];
        snprintf(name, sizeof name, "%u", rates[i]);
        sim_fill(world, sim_add_room(world, name, 1, rates[i]), 0, &players[i]);
    }
    sim_run(world, 100 * LS_SECOND);
    for (size_t i = 0; i < LS_COUNT(rates); i++) {
        assert_in_range(sim_frames(players[i]), 100 * rates[i], 101 * rates[i]);
        for (uint32_t frame = 0; frame < sim_frames(players[i]); frame++) {
            uint64_t ideal_ns = sim_frame_time(players[i], 0) + frame * LS_SECOND / rates[i];
            assert_in_range(sim_frame_time(players[i], frame), ideal_ns - 10, ideal_ns + 10);
        }
    }
    sim_destroy(world);
}

static void assert_spread(sim_player *const *players, size_t count) {
    size_t in_each_slot[17] = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t tick_ns = sim_frame_time(players[i], sim_frames(players[i]) - 1) + LS_US;
        size_t *sharing = &in_each_slot[tick_ns * 30 % LS_SECOND / 30 / (2 * LS_MS)];
        assert_in_range(++*sharing, 1, 8); /* 100 rooms in 16 slots */
    }
}

static void rooms_that_start_together_tick_apart_also_after_a_stall(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_player *players[100];
    sim_add_room(world, "*", 1, 30);
    world->settings.handshake_rate = 100000;
    for (size_t i = 0; i < LS_COUNT(players); i++) {
        char name[8];
        snprintf(name, sizeof name, "%zu", i);
        players[i] = sim_join(world, name, "p");
    }
    sim_run(world, LS_SECOND);
    assert_spread(players, LS_COUNT(players));
    sim_stall(world, LS_SECOND);
    sim_run(world, 2 * LS_SECOND);
    assert_spread(players, LS_COUNT(players));
    sim_destroy(world);
}

static void a_short_stall_is_made_up_in_one_datagram(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_player *player;
    sim_fill(world, sim_add_room(world, "room", 1, 30), 0, &player);
    SIM_RUN_UNTIL(world, sim_frames(player) == 300, 11 * LS_SECOND)
    uint64_t datagrams = player->down.datagrams;
    sim_stall(world, 210 * LS_MS);
    sim_run(world, 211 * LS_MS);
    assert_int_equal(sim_frames(player), 306);
    assert_in_range(player->down.datagrams - datagrams, 1, 2); /* and perhaps a keep-alive before it */
    sim_run(world, LS_SECOND);
    assert_in_range(sim_frame_time(player, 330) - sim_frame_time(player, 0), 11 * LS_SECOND - 10,
                    11 * LS_SECOND + 10);
    assert_int_equal(sim_counters(world).stalls, 0);
    sim_destroy(world);
}

static void a_long_stall_sets_a_new_anchor_and_drops_nobody(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_player *players[2];
    sim_fill(world, sim_add_room(world, "room", 2, 30), 0, players);
    SIM_RUN_UNTIL(world, sim_frames(players[0]) == 30, 2 * LS_SECOND)
    sim_stall(world, 40 * LS_SECOND);
    sim_set_down(players[1], true); /* as if its datagrams had overflowed the socket's buffer */
    assert_int_equal(sim_send(players[0], 8), LOCKSTEP_OK);
    sim_run(world, 40 * LS_SECOND);
    sim_set_down(players[1], false);
    sim_run(world, LS_SECOND);
    assert_in_range(sim_frames(players[0]), 60, 62);
    assert_int_equal(sim_input_at(world, 0)->frame, 30);
    assert_int_equal(sim_counters(world).stalls, 1);
    assert_string_equal(sim_events_text(players[0]), "");
    sim_destroy(world);
}

static void a_stall_adds_only_its_own_length_to_a_time_out(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_add_room(world, "room", 2, 30)->lobby_timeout_ns = 3 * LS_SECOND;
    sim_player *lonely = sim_joined(sim_join(world, "room", "ann"));
    uint64_t joined_ns = world->now_ns;
    for (int stalls = 0; stalls < 10; stalls++) {
        sim_stall(world, 400 * LS_MS);
        sim_run(world, 2 * LS_SECOND);
    }
    assert_int_equal(lonely->reason, LOCKSTEP_REASON_LOBBY_EXPIRED);
    assert_in_range(lonely->closed_ns - joined_ns, 2999 * LS_MS, 3800 * LS_MS);
    sim_destroy(world);
}

static void a_time_limit_gives_exactly_its_frames(void **state) {
    (void)state;
    for (uint32_t rate = 1; rate <= LOCKSTEP_TICK_RATE_MAX; rate += 7) {
        sim_world *world = sim_create(rate);
        ls_room_settings *room = sim_add_room(world, "room", 1, rate);
        room->max_duration_ns = 2 * LS_SECOND;
        sim_player *player;
        sim_fill(world, room, LS_MS, &player);
        SIM_RUN_UNTIL(world, player->closed, 3 * LS_SECOND)
        assert_int_equal(sim_frames(player), 2 * rate);
        assert_int_equal(player->end_cause, LOCKSTEP_END_TIME_LIMIT);
        assert_int_equal(player->reason, LOCKSTEP_REASON_MATCH_ENDED);
        sim_destroy(world);
    }
}

static void a_server_with_nobody_on_it_holds_nothing_and_never_wakes(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_player *players[2];
    sim_fill(world, sim_add_room(world, "room", 2, 30), LS_MS, players);
    sim_kill(players[0]);
    sim_kill(players[1]);
    sim_run(world, 3 * LS_MINUTE);
    ls_relay_counters counters = sim_counters(world);
    assert_int_equal(counters.rooms + counters.places + counters.connections, 0);
    assert_true(ls_shard_deadline(world->relay) == LS_NEVER);
    sim_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_rate_drifts),
        cmocka_unit_test(rooms_that_start_together_tick_apart_also_after_a_stall),
        cmocka_unit_test(a_short_stall_is_made_up_in_one_datagram),
        cmocka_unit_test(a_long_stall_sets_a_new_anchor_and_drops_nobody),
        cmocka_unit_test(a_stall_adds_only_its_own_length_to_a_time_out),
        cmocka_unit_test(a_time_limit_gives_exactly_its_frames),
        cmocka_unit_test(a_server_with_nobody_on_it_holds_nothing_and_never_wakes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
