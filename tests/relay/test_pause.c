/* Pause and speed, as events in the frames. */
#include "sim/world.h"

static sim_world *start_duel(sim_player *players[2], uint32_t tick_rate) {
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 2, tick_rate);
    room->min_speed = LOCKSTEP_SPEED_MIN;
    room->max_speed = LOCKSTEP_SPEED_MAX;
    room->pause_limit_ns = 20 * LS_SECOND;
    room->max_duration_ns = 10 * LS_MINUTE;
    sim_fill(world, room, 10 * LS_MS, players);
    sim_run(world, LS_SECOND);
    return world;
}

static void ask(lockstep_status (*request)(sim_player *), sim_player *player) {
    assert_int_equal(request(player), LOCKSTEP_OK);
    sim_run(player->world, 200 * LS_MS);
}

static uint32_t frames_within(const sim_player *player, uint64_t duration_ns) {
    uint32_t before = sim_frames(player);
    sim_run(player->world, duration_ns);
    return sim_frames(player) - before;
}

static void a_pause_seals_nothing_drops_nobody_and_keeps_inputs_for_the_next_frame(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_duel(players, 30);
    ask(sim_pause, players[0]);
    uint32_t next = sim_frames(players[1]);
    assert_int_equal(sim_send(players[1], 8), LOCKSTEP_OK);
    assert_int_equal(frames_within(players[1], 15 * LS_SECOND), 0);
    ask(sim_resume, players[0]);
    assert_in_range(sim_frames(players[1]) - next, 4, 6); /* no burst makes up for the pause */
    assert_true(sim_input_at(world, 0)->applied);
    assert_int_equal(sim_input_at(world, 0)->frame, next);
    assert_string_equal(sim_events_text(players[1]), "paused:0 resumed:0");
    assert_int_equal(players[1]->reconnects + sim_counters(world).stalls, 0);
    sim_destroy(world);
}

static void another_player_can_neither_end_nor_double_a_pause(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_duel(players, 30);
    ask(sim_resume, players[1]);
    ask(sim_pause, players[0]);
    ask(sim_resume, players[1]);
    ask(sim_pause, players[1]);
    assert_int_equal(players[1]->game.denials, 3);
    assert_int_equal(players[0]->game.denials, 0);
    assert_int_equal(frames_within(players[1], LS_SECOND), 0);
    sim_destroy(world);
}

static void the_time_limit_ends_a_pause_in_the_server_s_name(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_duel(players, 30);
    ask(sim_pause, players[0]);
    sim_run(world, 21 * LS_SECOND);
    assert_string_equal(sim_events_text(players[1]), "paused:0 resumed:255");
    assert_in_range(sim_longest_gap(players[1], 0), 19900 * LS_MS, 20100 * LS_MS);
    sim_destroy(world);
}

static void a_pause_ends_when_its_owner_loses_the_seat(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_duel(players, 30);
    ask(sim_pause, players[0]);
    lockstep_client_leave(players[0]->client);
    sim_wake(players[0]);
    assert_in_range(frames_within(players[1], LS_SECOND), 28, 30);
    sim_destroy(world);
}

static void each_seat_has_a_quota_that_a_new_process_does_not_refill(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_duel(players, 30);
    for (int i = 0; i < 2; i++) {
        ask(sim_pause, players[0]);
        ask(sim_resume, players[0]);
    }
    sim_player *successor = sim_return(players[0]);
    sim_run(world, LS_SECOND);
    ask(sim_pause, successor);
    assert_int_equal(successor->game.denials, 1);
    ask(sim_pause, players[1]);
    assert_string_equal(sim_events_text(players[1]), "paused:0 resumed:0 paused:0 resumed:0 paused:1");
    sim_destroy(world);
}

static void the_referee_has_no_quota_and_ends_any_pause(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_duel(players, 30);
    sim_player *referee = sim_referee(world, "room");
    sim_run(world, LS_SECOND);
    ask(sim_pause, players[0]);
    for (int i = 0; i < 3; i++) {
        ask(sim_resume, referee);
        ask(sim_pause, referee);
    }
    assert_string_equal(sim_events_text(players[1]),
                        "paused:0 resumed:254 paused:254 resumed:254 paused:254 resumed:254 paused:254");
    sim_destroy(world);
}

static void a_player_who_comes_back_during_a_pause_gets_every_frame(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_duel(players, 30);
    ask(sim_pause, players[0]);
    sim_kill(players[1]);
    sim_player *successor = sim_return(players[1]);
    SIM_RUN_UNTIL(world, sim_frames(successor) == sim_frames(players[0]), LS_SECOND)
    assert_true(sim_in_step(successor));
    sim_destroy(world);
}

static void every_speed_gives_its_rate(void **state) {
    (void)state;
    static const uint32_t speeds[] = {250, 8000, 333, 1000, 1500};
    sim_player *players[2];
    sim_world *world = start_duel(players, 30);
    for (size_t i = 0; i < LS_COUNT(speeds); i++) {
        assert_int_equal(sim_set_speed(players[i % 2], speeds[i]), LOCKSTEP_OK);
        sim_run(world, LS_SECOND);
        assert_int_equal(players[0]->history->speed, speeds[i]);
        uint32_t expected = speeds[i] * 30 * 20 / 1000;
        assert_in_range(frames_within(players[0], 20 * LS_SECOND), expected - 1, expected + 1);
    }
    sim_destroy(world);
}

static void no_speed_takes_a_room_past_240_hz(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_duel(players, 60);
    sim_set_speed(players[0], 4000);
    sim_run(world, LS_SECOND);
    sim_set_speed(players[0], 8000);
    sim_run(world, LS_SECOND);
    assert_in_range(frames_within(players[0], LS_SECOND), 239, 241);
    sim_destroy(world);
}

static void a_room_allows_no_other_speed_by_default(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_player *player;
    sim_fill(world, sim_add_room(world, "room", 1, 30), LS_MS, &player);
    sim_set_speed(player, 1001);
    sim_set_speed(player, 999);
    assert_in_range(frames_within(player, LS_SECOND), 29, 31);
    assert_int_equal(player->game.denials, 2);
    assert_string_equal(sim_events_text(player), "");
    sim_destroy(world);
}

static void the_match_s_time_limit_does_not_count_a_pause(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 1, 30);
    room->max_duration_ns = 2 * LS_SECOND;
    sim_player *player;
    sim_fill(world, room, LS_MS, &player);
    ask(sim_pause, player);
    sim_run(world, 10 * LS_SECOND);
    ask(sim_resume, player);
    SIM_EXPECT_CLOSE(player, LOCKSTEP_REASON_MATCH_ENDED, 2 * LS_SECOND);
    assert_int_equal(sim_frames(player), 60);
    sim_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pause_seals_nothing_drops_nobody_and_keeps_inputs_for_the_next_frame),
        cmocka_unit_test(another_player_can_neither_end_nor_double_a_pause),
        cmocka_unit_test(the_time_limit_ends_a_pause_in_the_server_s_name),
        cmocka_unit_test(a_pause_ends_when_its_owner_loses_the_seat),
        cmocka_unit_test(each_seat_has_a_quota_that_a_new_process_does_not_refill),
        cmocka_unit_test(the_referee_has_no_quota_and_ends_any_pause),
        cmocka_unit_test(a_player_who_comes_back_during_a_pause_gets_every_frame),
        cmocka_unit_test(every_speed_gives_its_rate),
        cmocka_unit_test(no_speed_takes_a_room_past_240_hz),
        cmocka_unit_test(a_room_allows_no_other_speed_by_default),
        cmocka_unit_test(the_match_s_time_limit_does_not_count_a_pause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
