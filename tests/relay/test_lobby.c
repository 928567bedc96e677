/* The roster, side messages, and when a lobby starts or closes. */
#include <string.h>

#include "sim/world.h"

static sim_player *join_unready(sim_world *world, const char *name) {
    sim_player *player = sim_join(world, "room", name);
    lockstep_client_set_ready(player->client, false);
    SIM_RUN_UNTIL(world, player->joined, LS_SECOND)
    return player;
}

static void get_ready(sim_player *player) {
    lockstep_client_set_ready(player->client, true);
    sim_wake(player);
}

static void the_roster_shows_what_players_and_tokens_say(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    strcpy(sim_add_room(world, "room", 3, 30)->metadata, "map=峡谷");
    ls_claims claims = sim_claims(world, "room", "ranked");
    claims.team = 7;
    claims.data_size = 5;
    memcpy(claims.data, "sword", 5);
    sim_player *ranked = sim_join_by_token(world, claims);
    lockstep_client_set_team(ranked->client, 1);
    SIM_RUN_UNTIL(world, ranked->joined, LS_SECOND)
    sim_player *casual = join_unready(world, "casual");
    assert_int_equal(lockstep_client_set_choice(casual->client, "mage", 4), LOCKSTEP_OK);
    assert_int_equal(lockstep_client_set_choice(casual->client, "", LOCKSTEP_CHOICE_MAX + 1),
                     LOCKSTEP_ERROR_SIZE);
    lockstep_client_set_team(casual->client, 2);
    lockstep_client_set_progress(casual->client, 40);
    sim_wake(casual);
    sim_player *spectator = sim_watch(world, "room", "spectator");
    sim_run(world, LS_SECOND);

    const lockstep_seat *first = lockstep_client_seat(spectator->client, 0);
    const lockstep_seat *second = lockstep_client_seat(ranked->client, 1);
    assert_true(first && second && first->ready && !second->ready);
    assert_int_equal(first->player.team, 7);
    assert_int_equal(first->player.data_size, 5);
    assert_memory_equal(first->player.data, "sword", 5);
    assert_int_equal(second->player.team, 2);
    assert_int_equal(second->progress, 40);
    assert_int_equal(second->player.choice_size, 4);
    assert_memory_equal(second->player.choice, "mage", 4);
    assert_null(lockstep_client_seat(casual->client, 2));
    assert_string_equal(lockstep_client_metadata(casual->client), "map=峡谷");
    sim_destroy(world);
}

static void the_start_has_the_roster_and_fixes_the_choices(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    strcpy(sim_add_room(world, "room", 1, 30)->metadata, "map=2");
    sim_player *player = join_unready(world, "a");
    lockstep_client_set_choice(player->client, "mage", 4);
    get_ready(player);
    SIM_RUN_UNTIL(world, player->history, LS_SECOND)
    lockstep_client_set_choice(player->client, "rogue", 5);
    sim_wake(player);
    sim_run(world, LS_SECOND);
    assert_int_equal(lockstep_client_seat(player->client, 0)->player.choice_size, 4);

    sim_player *spectator = sim_watch(world, "room", "spectator");
    SIM_RUN_UNTIL(world, spectator->history, LS_SECOND)
    assert_ptr_equal(spectator->history, player->history);
    assert_string_equal(spectator->match->metadata, "map=2");
    assert_int_equal(spectator->match->players[0].choice_size, 4);
    assert_memory_equal(spectator->match->players[0].choice, "mage", 4);
    sim_destroy(world);
}

static void messages_reach_a_seat_a_team_or_the_room_in_every_phase(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_add_room(world, "room", 3, 30);
    sim_player *players[] = {join_unready(world, "a"), join_unready(world, "b"), join_unready(world, "c")};
    sim_player *spectator = sim_watch(world, "room", "spectator");
    for (size_t i = 0; i < LS_COUNT(players); i++) {
        lockstep_client_set_team(players[i]->client, i == 2 ? 2 : 1);
        sim_set_link(players[i], 30 * LS_MS, 0.2);
        sim_wake(players[i]);
    }
    for (size_t phase = 1; phase <= 3; phase++) {
        sim_run(world, LS_SECOND);
        assert_int_equal(sim_say(players[0], LOCKSTEP_TO_ROOM, 0), LOCKSTEP_OK);
        assert_int_equal(sim_say(players[0], LOCKSTEP_TO_TEAM, 1), LOCKSTEP_OK);
        assert_int_equal(sim_say(players[1], LOCKSTEP_TO_SEAT, 0), LOCKSTEP_OK);
        sim_run(world, LS_SECOND);
        assert_int_equal(sim_message_count(players[0]), phase);
        assert_int_equal(sim_message_count(players[1]), 2 * phase);
        assert_int_equal(sim_message_count(players[2]), phase);
        assert_int_equal(sim_message_count(spectator), phase);
        for (size_t i = 0; i < LS_COUNT(players); i++) {
            get_ready(players[i]);
        }
        if (phase == 2) {
            assert_int_equal(sim_pause(players[0]), LOCKSTEP_OK);
        }
    }
    assert_string_equal(sim_events_text(spectator), "paused:0");
    assert_int_equal(sim_counters(world).inputs, 0);
    assert_int_equal(sim_say(players[0], LOCKSTEP_TO_SEAT, 3), LOCKSTEP_ERROR_ARGUMENT);
    assert_int_equal(sim_say(spectator, LOCKSTEP_TO_ROOM, 0), LOCKSTEP_ERROR_SPECTATOR);
    sim_destroy(world);
}

static void messages_keep_to_the_room_s_rate_even_from_a_client_that_does_not(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_player *players[2];
    sim_fill(world, sim_add_room(world, "room", 2, 30), LS_MS, players);
    sim_run(world, 3 * LS_SECOND);
    size_t taken = 0;
    while (sim_say(players[0], LOCKSTEP_TO_ROOM, 0) == LOCKSTEP_OK) {
        taken++;
    }
    assert_int_equal(taken, 10);
    /* A clock that races lets it say 100 in two seconds. */
    for (int i = 0; i < 100; i++) {
        players[0]->clock_offset_ns += 180 * LS_MS;
        sim_wake(players[0]);
        sim_run(world, 20 * LS_MS);
        assert_int_equal(sim_say(players[0], LOCKSTEP_TO_ROOM, 0), LOCKSTEP_OK);
    }
    assert_in_range(sim_message_count(players[1]), 19, 21);
    sim_run(world, 20 * LS_SECOND);
    assert_int_equal(sim_message_count(players[1]), 110);
    sim_destroy(world);
}

static void min_players_start_after_the_time_out_and_the_slow_keep_their_seats(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 4, 30);
    room->min_players = 2;
    room->late_join = true;
    sim_player *players[] = {join_unready(world, "a"), join_unready(world, "b"), join_unready(world, "slow")};
    get_ready(players[0]);
    get_ready(players[1]);
    sim_run(world, room->start_timeout_ns - LS_SECOND);
    assert_null(players[0]->history);
    sim_run(world, 2 * LS_SECOND);
    assert_non_null(players[2]->history);
    assert_int_equal(players[2]->match->player_count, 3);
    sim_player *late = sim_join(world, "room", "late");
    sim_run(world, LS_SECOND);
    assert_string_equal(sim_events_text(late), "joined:3");
    sim_destroy(world);
}

static void too_few_wait_past_the_start_time_out_until_the_lobby_is_idle(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 3, 30);
    room->min_players = 2;
    room->lobby_timeout_ns = 2 * LS_MINUTE;
    sim_player *first = sim_join(world, "room", "a");
    sim_run(world, LS_MINUTE);
    sim_player *second = join_unready(world, "b");
    for (int second_number = 0; second_number < 119; second_number++) {
        lockstep_client_set_ready(first->client, second_number % 2); /* fidgeting is not activity */
        sim_wake(first);
        sim_run(world, LS_SECOND);
    }
    assert_false(first->closed || first->history);
    SIM_EXPECT_CLOSE(first, LOCKSTEP_REASON_LOBBY_EXPIRED, 2 * LS_SECOND);
    SIM_EXPECT_CLOSE(second, LOCKSTEP_REASON_LOBBY_EXPIRED, LS_SECOND);
    assert_int_equal(sim_counters(world).rooms, 0);
    sim_destroy(world);
}

static void a_game_that_loads_without_polling_keeps_its_seat_for_the_loading_time_out(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 3, 30);
    sim_player *waiting = join_unready(world, "waiting");
    sim_player *loading = join_unready(world, "loading");
    sim_player *hung = join_unready(world, "hung");
    loading->frozen_until_ns = world->now_ns + room->loading_timeout_ns;
    hung->frozen_until_ns = loading->frozen_until_ns + 7 * LS_SECOND;
    sim_run(world, room->loading_timeout_ns + 8 * LS_SECOND);
    assert_true(lockstep_client_seat(waiting->client, 1)->connected);
    assert_null(lockstep_client_seat(waiting->client, 2));
    SIM_EXPECT_CLOSE(hung, LOCKSTEP_REASON_SEAT_LOST, LS_SECOND);
    sim_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_roster_shows_what_players_and_tokens_say),
        cmocka_unit_test(the_start_has_the_roster_and_fixes_the_choices),
        cmocka_unit_test(messages_reach_a_seat_a_team_or_the_room_in_every_phase),
        cmocka_unit_test(messages_keep_to_the_room_s_rate_even_from_a_client_that_does_not),
        cmocka_unit_test(min_players_start_after_the_time_out_and_the_slow_keep_their_seats),
        cmocka_unit_test(too_few_wait_past_the_start_time_out_until_the_lobby_is_idle),
        cmocka_unit_test(a_game_that_loads_without_polling_keeps_its_seat_for_the_loading_time_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
