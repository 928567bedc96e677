/* Coming back: to a long match, after a kick, after the end, and to a room that is spent. */
#include "sim/world.h"

#define PERIOD_NS (LS_SECOND / 30)
#define LINGER_NS (2 * LS_MINUTE)

static void restart(sim_world *world) {
    sim_kill_server(world);
    sim_start_server(world);
}

static void half_an_hour_of_ten_players_comes_from_the_disk_in_under_10_s(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    world->has_true_labels = true;
    sim_player *players[10];
    sim_fill(world, sim_add_room(world, "room", 10, 30), LS_MS, players);
    for (size_t i = 0; i < 10; i++) {
        players[i]->input_interval_ns = PERIOD_NS;
    }
    sim_run(world, 30 * LS_MINUTE);
    world->disk.latency_ns = 2 * LS_MS;
    sim_kill(players[9]);
    sim_run(world, LS_SECOND);
    uint32_t first = sim_frames(players[0]);
    uint64_t from_ns = world->now_ns;
    sim_player *late = sim_return(players[9]);
    sim_set_link(late, 50 * LS_MS, 0.05);
    late->down.bandwidth = 20000000 / 8;
    late->down.queue_size = 100000;
    SIM_RUN_UNTIL(world, sim_frames(late) + 5 > sim_frames(players[0]), 10 * LS_SECOND)
    print_message("%u frames in %u ms: %u KiB sent, %u KiB read\n", sim_frames(late),
                  (unsigned)((world->now_ns - from_ns) / LS_MS), (unsigned)(late->down.bytes / LS_KIB),
                  (unsigned)(world->disk.bytes_read / LS_KIB));
    assert_in_range(world->disk.bytes_read, 4 * LS_MIB, 16 * LS_MIB);
    assert_true(sim_in_step(late));
    assert_in_range(sim_longest_gap(players[0], first), 0, PERIOD_NS + LS_US);
    sim_destroy(world);
}

static void a_kick_bars_the_name_and_the_ticket_but_not_the_seat(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 2, 30);
    room->access = LS_ACCESS_TOKEN;
    room->late_join = true;
    sim_player *players[2];
    sim_fill(world, room, LS_MS, players);
    sim_player *referee = sim_referee(world, "room");
    sim_kick(players[1], 0);
    sim_run(world, LS_SECOND);
    assert_int_equal(sim_kick(referee, 1), LOCKSTEP_OK);
    SIM_EXPECT_CLOSE(players[1], LOCKSTEP_REASON_KICKED, LS_SECOND);
    SIM_EXPECT_CLOSE(sim_return(players[1]), LOCKSTEP_REASON_KICKED, LS_SECOND);
    SIM_EXPECT_CLOSE(sim_join_by_token(world, sim_claims(world, "room", "p1")), LOCKSTEP_REASON_KICKED,
                     LS_SECOND);
    sim_join_by_token(world, sim_claims(world, "room", "substitute"));
    sim_run(world, LS_SECOND);
    assert_string_equal(sim_events_text(players[0]), "kicked:1 joined:1");
    sim_destroy(world);
}

/* A match of two seconds in the room "ranked-1". Its first player's process died before the end. */
static sim_world *play_ranked(sim_player *players[2], const char *pattern) {
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, pattern, 2, 30);
    room->access = LS_ACCESS_TOKEN;
    room->max_duration_ns = 2 * LS_SECOND;
    players[0] = sim_join_by_token(world, sim_claims(world, "ranked-1", "a"));
    players[1] = sim_join_by_token(world, sim_claims(world, "ranked-1", "b"));
    sim_run(world, LS_SECOND);
    sim_kill(players[0]);
    SIM_EXPECT_CLOSE(players[1], LOCKSTEP_REASON_MATCH_ENDED, 2 * LS_SECOND);
    return world;
}

static void assert_gets_the_end(const sim_player *player, const sim_player *witness) {
    SIM_EXPECT_CLOSE(player, LOCKSTEP_REASON_MATCH_ENDED, LS_SECOND);
    assert_ptr_equal(player->history, witness->history);
    assert_int_equal(player->end_cause, LOCKSTEP_END_TIME_LIMIT);
    assert_true(sim_in_step(player));
}

static void a_ticket_gets_an_ended_match_for_a_while_and_never_the_next_lobby(void **state) {
    (void)state;
    for (int restarts = 0; restarts < 2; restarts++) {
        sim_player *players[2];
        sim_world *world = play_ranked(players, "ranked-1");
        sim_player *waiting = sim_join_by_token(world, sim_claims(world, "ranked-1", "c"));
        sim_run(world, LINGER_NS - 5 * LS_SECOND);
        if (restarts) {
            restart(world);
        }
        assert_gets_the_end(sim_return(players[0]), players[1]);
        assert_gets_the_end(sim_return(players[1]), players[1]);
        sim_run(world, restarts ? LINGER_NS : 10 * LS_SECOND); /* a restart begins the while afresh */
        SIM_EXPECT_CLOSE(sim_return(players[0]), LOCKSTEP_REASON_MATCH_GONE, LS_SECOND);
        assert_true(waiting->joined && !waiting->history && !waiting->closed);
        assert_int_equal(players[1]->history->recording->state.bytes.size, 0);
        sim_destroy(world);
    }
}

static void a_token_gets_the_end_of_a_pattern_room_only_for_its_players(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = play_ranked(players, "ranked-*");
    assert_gets_the_end(sim_join_by_token(world, sim_claims(world, "ranked-1", "a")), players[1]);
    SIM_EXPECT_CLOSE(sim_join_by_token(world, sim_claims(world, "ranked-1", "c")), LOCKSTEP_REASON_MATCH_GONE,
                     LS_SECOND);
    sim_destroy(world);
}

static void a_leftover_token_never_plays_a_pattern_room_twice(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = play_ranked(players, "ranked-*");
    ls_claims undated = sim_claims(world, "ranked-1", "a");
    ls_claims dated = undated;
    dated.issued_s = SIM_UNIX_START_S + 1;
    for (int round = 0; round < 3; round++) {
        sim_run(world, 2 * LINGER_NS);
        SIM_EXPECT_CLOSE(sim_join_by_token(world, undated), LOCKSTEP_REASON_MATCH_GONE, LS_SECOND);
        SIM_EXPECT_CLOSE(sim_join_by_token(world, dated), LOCKSTEP_REASON_MATCH_GONE, LS_SECOND);
        restart(world);
    }
    ls_claims fresh = sim_claims(world, "ranked-1", "b");
    fresh.issued_s = SIM_UNIX_START_S + 10;
    sim_player *rematch = sim_join_by_token(world, fresh);
    SIM_RUN_UNTIL(world, rematch->joined, LS_SECOND)
    SIM_EXPECT_CLOSE(sim_join_by_token(world, dated), LOCKSTEP_REASON_MATCH_GONE, LS_SECOND);
    sim_destroy(world);
}

static void a_pattern_room_stays_spent_when_its_unrecorded_match_dies_with_the_server(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "ranked-*", 1, 30);
    room->access = LS_ACCESS_TOKEN;
    room->record = false;
    ls_claims claims = sim_claims(world, "ranked-1", "a");
    sim_player *player = sim_join_by_token(world, claims);
    SIM_RUN_UNTIL(world, sim_frames(player) > 0, LS_SECOND)
    restart(world);
    SIM_EXPECT_CLOSE(sim_join_by_token(world, claims), LOCKSTEP_REASON_MATCH_GONE, LS_SECOND);
    sim_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(half_an_hour_of_ten_players_comes_from_the_disk_in_under_10_s),
        cmocka_unit_test(a_kick_bars_the_name_and_the_ticket_but_not_the_seat),
        cmocka_unit_test(a_ticket_gets_an_ended_match_for_a_while_and_never_the_next_lobby),
        cmocka_unit_test(a_token_gets_the_end_of_a_pattern_room_only_for_its_players),
        cmocka_unit_test(a_leftover_token_never_plays_a_pattern_room_twice),
        cmocka_unit_test(a_pattern_room_stays_spent_when_its_unrecorded_match_dies_with_the_server),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
