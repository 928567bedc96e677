/* Outages, new addresses, new processes and catching up. */
#include "sim/world.h"

#define PERIOD_NS (LS_SECOND / 30)

static bool note_first_through(sim_player *player, bool upward, ls_bytes datagram) {
    (void)datagram;
    uint64_t *first_ns = player->tap_context;
    if (!(upward ? player->up.down : player->down.down)) {
        *first_ns = ls_min(*first_ns, player->world->now_ns);
    }
    return true;
}

/* Returns the time from when the first datagram to get through was sent until a frame holds a value set
 * after the outage, and checks how many stale ones came before it. */
static uint64_t steer_through_outage(uint64_t seed, uint64_t round_trip_ns) {
    sim_world *world = sim_create(seed);
    sim_player *players[2];
    sim_fill(world, sim_add_room(world, "room", 2, 30), 0, players);
    sim_player *driver = players[0];
    sim_player *witness = players[1];
    sim_set_link(driver, round_trip_ns / 2, 0);
    driver->steer_interval_ns = 5 * LS_MS;
    sim_run(world, 10 * LS_SECOND + seeded_below(&world->random, LS_SECOND));
    sim_set_down(driver, true);
    sim_run(world, 8 * LS_SECOND + seeded_below(&world->random, 200 * LS_MS));

    uint32_t applied_before = driver->steers_applied;
    uint64_t healed_ns = world->now_ns;
    uint64_t first_ns = LS_NEVER;
    driver->tap = note_first_through;
    driver->tap_context = &first_ns;
    driver->network += (uint32_t)(seed % 2);
    sim_set_down(driver, false);
    SIM_RUN_UNTIL(world, driver->steer_applied_ns >= healed_ns, 10 * LS_SECOND)
    uint64_t took_ns = sim_frame_time(witness, driver->steer_frame) - first_ns;
    assert_in_range(driver->steers_applied - applied_before, 1, 2 * round_trip_ns / PERIOD_NS + 8);
    assert_string_equal(sim_events_text(witness), "disconnected:0 reconnected:0");
    sim_destroy(world);
    return took_ns;
}

static void after_8_s_in_a_tunnel_a_fresh_value_lands_within_two_trips_and_two_ticks(void **state) {
    (void)state;
    static const uint64_t round_trips_ms[] = {2, 20, 100, 300, 2000};
    for (size_t i = 0; i < LS_COUNT(round_trips_ms); i++) {
        uint64_t round_trip_ns = round_trips_ms[i] * LS_MS;
        uint64_t worst_ns = 0;
        for (uint64_t seed = 0; seed < 30; seed++) {
            worst_ns = ls_max(worst_ns, steer_through_outage(seed, round_trip_ns));
        }
        print_message("round trip %u ms: at worst %u ms\n", (unsigned)round_trips_ms[i],
                      (unsigned)(worst_ns / LS_MS));
        assert_in_range(worst_ns, 0, 2 * round_trip_ns + 2 * PERIOD_NS);
    }
}

static void the_slot_sends_once_a_tick_and_its_last_value_always(void **state) {
    (void)state;
    static const uint64_t round_trips_ms[] = {0, 100, 2000};
    for (size_t i = 0; i < LS_COUNT(round_trips_ms); i++) {
        sim_world *world = sim_create(i);
        sim_player *player;
        sim_fill(world, sim_add_room(world, "room", 1, 30), round_trips_ms[i] * LS_MS / 2, &player);
        player->render_ns = LS_SECOND / 60 - 1;
        player->steer_interval_ns = 1;
        sim_run(world, 10 * LS_SECOND);
        uint32_t before = player->steers_applied;
        sim_run(world, 10 * LS_SECOND);
        assert_in_range(player->steers_applied - before, 298, 301);
        player->steer_interval_ns = 0;
        SIM_RUN_UNTIL(world, player->steer_applied_ns == player->steered_ns, 3 * LS_SECOND)
        sim_destroy(world);
    }
}

static void a_change_of_address_costs_a_few_round_trips_and_no_handshake(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_player *players[2];
    sim_fill(world, sim_add_room(world, "room", 2, 30), 50 * LS_MS, players);
    players[0]->input_interval_ns = PERIOD_NS;
    for (int change = 0; change < 10; change++) {
        sim_run(world, 1234 * LS_MS);
        players[0]->network++;
        players[1]->network++;
    }
    sim_run(world, LS_SECOND);
    sim_drain(players[0], LS_SECOND);
    assert_in_range(sim_longest_gap(players[0], 0), 200 * LS_MS, 400 * LS_MS);
    assert_in_range(sim_longest_gap(players[1], 0), 200 * LS_MS, 400 * LS_MS);
    assert_int_equal(world->notices[LS_NOTICE_MOVED], 20);
    assert_int_equal(world->notices[LS_NOTICE_REJOINED], 0);
    assert_string_equal(sim_events_text(players[0]), "");
    sim_destroy(world);
}

static void one_way_outages_lose_nothing(void **state) {
    (void)state;
    for (int upward = 0; upward < 2; upward++) {
        sim_world *world = sim_create(1);
        sim_player *players[2];
        sim_fill(world, sim_add_room(world, "room", 2, 30), 40 * LS_MS, players);
        players[0]->input_interval_ns = PERIOD_NS;
        sim_run(world, LS_SECOND);
        (upward ? &players[0]->up : &players[0]->down)->down = true;
        sim_run(world, 20 * LS_SECOND);
        assert_true(players[0]->reconnecting);
        assert_in_range(lockstep_client_path_generation(players[0]->client), 5, 10);
        sim_set_down(players[0], false);
        sim_drain(players[0], 2 * LS_SECOND);
        assert_false(players[0]->reconnecting);
        assert_string_equal(sim_events_text(players[1]), upward ? "disconnected:0 reconnected:0" : "");
        sim_destroy(world);
    }
}

static bool drop_old_connection(sim_player *player, bool upward, ls_bytes datagram) {
    ls_header header = ls_header_read(datagram.data);
    return upward || header.type != LS_DATA || header.connection != *(uint32_t *)player->tap_context;
}

static void a_new_handshake_sends_waiting_inputs_again_without_doubling_them(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_player *players[2];
    sim_fill(world, sim_add_room(world, "room", 2, 30), 40 * LS_MS, players);
    players[0]->input_interval_ns = 10 * LS_MS;
    uint32_t connection = 0;
    players[0]->tap = drop_old_connection;
    players[0]->tap_context = &connection;
    for (uint32_t round = 1; round <= 5; round++) {
        sim_run(world, LS_SECOND);
        connection = (uint32_t)(players[0]->last_packet[true] >> 32);
        SIM_RUN_UNTIL(world, world->notices[LS_NOTICE_REJOINED] == round, 2 * LS_SECOND)
    }
    sim_drain(players[0], LS_SECOND);
    assert_int_equal(sim_counters(world).inputs, sim_input_count(world));
    assert_string_equal(sim_events_text(players[1]), "");
    sim_destroy(world);
}

static void a_suspended_game_goes_on_where_it_was(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_player *players[2];
    sim_fill(world, sim_add_room(world, "room", 2, 30), 40 * LS_MS, players);
    players[0]->input_interval_ns = PERIOD_NS;
    sim_run(world, LS_SECOND);
    players[0]->frozen_until_ns = world->now_ns + 100 * LS_SECOND;
    sim_run(world, 101 * LS_SECOND);
    assert_in_range(sim_frames(players[1]) - sim_frames(players[0]), 0, 1);
    assert_in_range(sim_stats(players[0])->round_trip_ns, 80 * LS_MS, 120 * LS_MS);
    sim_drain(players[0], LS_SECOND);
    sim_destroy(world);
}

static void catching_up_on_a_slow_link_keeps_its_queue_short(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_player *player;
    sim_fill(world, sim_add_room(world, "room", 1, 30), 0, &player);
    player->input_size = 400;
    player->input_interval_ns = PERIOD_NS;
    sim_run(world, 2 * LS_MINUTE);
    player->input_size = 8;
    sim_player *late = sim_watch(world, "room", "late");
    sim_set_link(late, 40 * LS_MS, 0.02);
    late->down.bandwidth = 100000;
    late->down.queue_size = 1000000;
    sim_run(world, 5 * LS_SECOND);
    while (sim_frames(late) + 10 < sim_frames(player)) {
        assert_in_range(ls_excess(late->down.busy_until_ns, world->now_ns), 0, 200 * LS_MS);
        assert_in_range(world->now_ns - sim_frame_time(late, 0), 0, 22 * LS_SECOND); /* 15 s at full speed */
        sim_run(world, 10 * LS_MS);
    }
    sim_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(after_8_s_in_a_tunnel_a_fresh_value_lands_within_two_trips_and_two_ticks),
        cmocka_unit_test(the_slot_sends_once_a_tick_and_its_last_value_always),
        cmocka_unit_test(a_change_of_address_costs_a_few_round_trips_and_no_handshake),
        cmocka_unit_test(one_way_outages_lose_nothing),
        cmocka_unit_test(a_new_handshake_sends_waiting_inputs_again_without_doubling_them),
        cmocka_unit_test(a_suspended_game_goes_on_where_it_was),
        cmocka_unit_test(catching_up_on_a_slow_link_keeps_its_queue_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
