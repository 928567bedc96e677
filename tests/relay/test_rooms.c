/* Where a room's name leads: before, during and after its match, and across a change of config. */
#include "sim/world.h"

static sim_player *join_with_fresh_token(sim_world *world, const char *name, const char *version) {
    char token[LOCKSTEP_TOKEN_MAX + 1];
    ls_claims claims = sim_claims(world, "m-1", name);
    claims.issued_s = sim_instant(world).unix_ns / LS_SECOND;
    lockstep_client_options options = sim_options("m-1", name);
    options.token = sim_mint(world, &claims, token);
    options.game_version = version;
    return sim_join_with(world, options);
}

static ls_room_settings *add_token_pattern(sim_world *world) {
    ls_room_settings *room = sim_add_room(world, "m-*", 1, 30);
    room->access = LS_ACCESS_TOKEN;
    return room;
}

static void a_fresh_token_leads_back_to_a_match_that_lingers_and_not_to_a_lobby(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    add_token_pattern(world)->max_duration_ns = LS_SECOND;
    sim_player *first = join_with_fresh_token(world, "a", NULL);
    sim_run(world, 500 * LS_MS);
    sim_kill(first);
    sim_run(world, 5 * LS_SECOND);
    SIM_EXPECT_CLOSE(join_with_fresh_token(world, "stranger", NULL), LOCKSTEP_REASON_MATCH_GONE, LS_SECOND);
    sim_player *back = join_with_fresh_token(world, "a", NULL);
    SIM_EXPECT_CLOSE(back, LOCKSTEP_REASON_MATCH_ENDED, LS_SECOND);
    assert_ptr_equal(back->history, first->history);
    sim_destroy(world);
}

static void a_running_match_admits_by_its_own_settings_whatever_the_config_has_become(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    ls_room_settings *room = add_token_pattern(world);
    ls_label_copy(room->game_version, "v1");
    sim_player *first = join_with_fresh_token(world, "a", "v1");
    sim_run(world, LS_SECOND);
    sim_stop_server(world);
    ls_label_copy(room->game_version, "v2");
    sim_start_server(world);
    SIM_EXPECT_CLOSE(join_with_fresh_token(world, "a", "v2"), LOCKSTEP_REASON_GAME_VERSION, LS_SECOND);
    for (int is_removed = 0; is_removed < 2; is_removed++) {
        ls_label_copy(room->name, is_removed ? "other" : "m-*");
        sim_player *back = join_with_fresh_token(world, "a", "v1");
        SIM_RUN_UNTIL(world, back->history, LS_SECOND)
        assert_ptr_equal(back->history, first->history);
    }
    sim_destroy(world);
}

static void a_match_that_a_stop_cut_short_frees_its_name_for_later_tokens(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    add_token_pattern(world)->record = false;
    join_with_fresh_token(world, "a", NULL);
    sim_run(world, LS_SECOND);
    sim_stop_server(world);
    sim_start_server(world);
    sim_run(world, 2 * LS_SECOND);
    sim_player *again = join_with_fresh_token(world, "a", NULL);
    SIM_RUN_UNTIL(world, again->history, LS_SECOND)
    sim_destroy(world);
}

static void ended_matches_make_way_at_the_cap_on_members(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 2, 30);
    room->max_duration_ns = LS_SECOND;
    world->settings.max_members = 2;
    for (int round = 0; round < 3; round++) {
        sim_player *players[2];
        sim_fill(world, room, LS_MS, players);
        SIM_EXPECT_CLOSE(sim_watch(world, "room", "third"), LOCKSTEP_REASON_SERVER_FULL, LS_SECOND);
        sim_run(world, 2 * LS_SECOND);
        assert_int_equal(players[1]->reason, LOCKSTEP_REASON_MATCH_ENDED);
    }
    sim_destroy(world);
}

static void a_spectator_who_comes_first_sets_neither_the_version_nor_the_clock(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 3, 30);
    room->min_players = 1;
    sim_player *spectator = sim_watch(world, "room", "early");
    sim_run(world, 2 * room->start_timeout_ns);
    lockstep_client_options options = sim_options("room", "a");
    options.game_version = "v1";
    sim_player *player = sim_join_with(world, options);
    SIM_EXPECT_CLOSE(spectator, LOCKSTEP_REASON_GAME_VERSION, LS_SECOND);
    sim_run(world, room->start_timeout_ns - LS_SECOND);
    assert_true(player->joined && !player->history);
    sim_kill_server(world);
    sim_start_server(world);
    SIM_RUN_UNTIL(world, player->history, 2 * room->start_timeout_ns)
    assert_string_equal(player->match->game_version, "v1");
    sim_destroy(world);
}

static void a_delayed_spectator_may_come_after_the_end_that_it_has_not_reached(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 1, 30);
    room->max_duration_ns = LS_SECOND;
    room->spectator_delay_ns = 10 * LS_SECOND;
    sim_player *player;
    sim_fill(world, room, LS_MS, &player);
    sim_run(world, 3 * LS_SECOND);
    sim_player *spectator = sim_watch(world, "room", "late");
    SIM_EXPECT_CLOSE(spectator, LOCKSTEP_REASON_MATCH_ENDED, 9 * LS_SECOND);
    assert_ptr_equal(spectator->history, player->history);
    sim_destroy(world);
}

static void a_seat_that_has_reported_is_not_given_to_a_newcomer(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 2, 30);
    room->late_join = true;
    sim_player *players[2];
    sim_fill(world, room, LS_MS, players);
    assert_int_equal(sim_report(players[0], "A"), LOCKSTEP_OK);
    lockstep_client_leave(players[0]->client);
    SIM_EXPECT_CLOSE(players[0], LOCKSTEP_REASON_LEFT, LS_SECOND);
    SIM_EXPECT_CLOSE(sim_join(world, "room", "newcomer"), LOCKSTEP_REASON_ROOM_FULL, LS_SECOND);
    assert_int_equal(sim_report(players[1], "B"), LOCKSTEP_OK);
    SIM_EXPECT_CLOSE(players[1], LOCKSTEP_REASON_MATCH_ENDED, LS_SECOND);
    assert_int_equal(players[1]->end->outcome, LOCKSTEP_OUTCOME_DISPUTED);
    sim_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fresh_token_leads_back_to_a_match_that_lingers_and_not_to_a_lobby),
        cmocka_unit_test(a_running_match_admits_by_its_own_settings_whatever_the_config_has_become),
        cmocka_unit_test(a_match_that_a_stop_cut_short_frees_its_name_for_later_tokens),
        cmocka_unit_test(ended_matches_make_way_at_the_cap_on_members),
        cmocka_unit_test(a_spectator_who_comes_first_sets_neither_the_version_nor_the_clock),
        cmocka_unit_test(a_delayed_spectator_may_come_after_the_end_that_it_has_not_reached),
        cmocka_unit_test(a_seat_that_has_reported_is_not_given_to_a_newcomer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
