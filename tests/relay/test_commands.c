/* Start, pause, resume, speed, kick and end, from the operator. */
#include <string.h>

#include "sim/world.h"

static sim_world *create_world(uint64_t seed, uint32_t seats) {
    sim_world *world = sim_create(seed);
    ls_room_settings *room = sim_add_room(world, "room", seats, 30);
    room->pause_limit_ns = 2 * LS_SECOND;
    room->max_speed = 2000;
    world->disk.latency_ns = 5 * LS_MS;
    return world;
}

static sim_world *start_duel(sim_player *players[2]) {
    sim_world *world = create_world(1, 2);
    sim_fill(world, &world->rooms[0], 10 * LS_MS, players);
    sim_run(world, LS_SECOND);
    return world;
}

static ls_answer give(sim_world *world, ls_command_type type) {
    return sim_command(world, (ls_command){.type = type, .room = "room", .speed = 3000});
}

static ls_command_status set_speed(sim_world *world, uint32_t speed) {
    return sim_command(world, (ls_command){.type = LS_COMMAND_SPEED, .room = "room", .speed = speed}).status;
}

static ls_answer kick(sim_world *world, const char *player, uint32_t seat) {
    return sim_command(world,
                       (ls_command){.type = LS_COMMAND_KICK, .room = "room", .player = player, .seat = seat});
}

static uint32_t frames_within(const sim_player *player, uint64_t duration_ns) {
    sim_run(player->world, LS_SECOND);
    uint32_t before = sim_frames(player);
    sim_run(player->world, duration_ns);
    return sim_frames(player) - before;
}

typedef enum stage {
    EMPTY,
    WATCHED,
    LOBBY,
    RUNNING,
    PAUSED,
    ENDED,
    STAGES
} stage;

static sim_world *world_at(stage wanted) {
    sim_world *world = create_world(1, 2);
    if (wanted == WATCHED) {
        sim_joined(sim_watch(world, "room", "eve"));
    } else if (wanted >= LOBBY) {
        sim_joined(sim_join(world, "room", "ada"));
    }
    if (wanted >= RUNNING) {
        give(world, LS_COMMAND_START);
    }
    if (wanted >= PAUSED) {
        give(world, wanted == PAUSED ? LS_COMMAND_PAUSE : LS_COMMAND_END);
    }
    sim_run(world, LS_SECOND);
    return world;
}

static void each_command_has_its_answer_in_each_phase(void **state) {
    (void)state;
    enum {
        DONE = LS_COMMAND_DONE,
        SAME = LS_COMMAND_REPEATED,
        NONE = LS_COMMAND_NO_MATCH,
        WHO = LS_COMMAND_UNKNOWN_MEMBER,
        PHASE = LS_COMMAND_WRONG_PHASE
    };
    static const int expected[][STAGES] = {
        [LS_COMMAND_START] = {NONE, PHASE, DONE, SAME, SAME, PHASE},
        [LS_COMMAND_PAUSE] = {NONE, PHASE, PHASE, DONE, SAME, PHASE},
        [LS_COMMAND_RESUME] = {NONE, PHASE, PHASE, SAME, DONE, PHASE},
        [LS_COMMAND_SPEED] = {NONE, PHASE, PHASE, DONE, DONE, PHASE},
        [LS_COMMAND_KICK] = {NONE, WHO, DONE, DONE, DONE, PHASE},
        [LS_COMMAND_END] = {NONE, DONE, DONE, DONE, DONE, SAME},
        [LS_COMMAND_MOVE] = {NONE, PHASE, PHASE, PHASE, PHASE, PHASE}, /* there is no cluster */
        [LS_COMMAND_INPUT] = {NONE, PHASE, DONE, DONE, DONE, PHASE},
    };
    for (ls_command_type type = 0; type < LS_COUNT(expected); type++) {
        for (stage at = EMPTY; at < STAGES; at++) {
            sim_world *world = world_at(at);
            assert_int_equal(give(world, type).status, expected[type][at]);
            assert_int_equal(sim_steer(world, "elsewhere", type), LS_COMMAND_UNKNOWN_ROOM);
            sim_run(world, LS_SECOND);
            sim_check_views(world);
            sim_destroy(world);
        }
    }
}

static void a_command_that_names_a_match_never_reaches_the_next(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_duel(players);
    ls_answer first = give(world, LS_COMMAND_END);
    sim_create_room(world, (ls_create_request){.room = "room"});
    ls_command end = {.type = LS_COMMAND_END, .room = "room", .match_id = first.match_id};
    assert_int_equal(sim_command(world, end).status, LS_COMMAND_REPEATED);
    end.room = "elsewhere";
    assert_int_equal(sim_command(world, end).status, LS_COMMAND_UNKNOWN_ROOM);
    end.room = "room";
    sim_run(world, 3 * LS_MINUTE);
    assert_int_equal(sim_command(world, end).status, LS_COMMAND_NO_MATCH);
    assert_int_equal(sim_view(world, "room").phase, LS_LOBBY);
    sim_destroy(world);
}

static void a_start_takes_the_players_who_are_there_ready_or_not(void **state) {
    (void)state;
    sim_world *world = create_world(1, 4);
    sim_player *loading = sim_join(world, "room", "ada");
    lockstep_client_set_ready(loading->client, false);
    sim_joined(loading);
    sim_joined(sim_join(world, "room", "bo"));
    sim_await(world, give(world, LS_COMMAND_START));
    sim_restart_server(world);
    assert_int_equal(sim_view(world, "room").phase, LS_RUNNING);
    SIM_RUN_UNTIL(world, sim_frames(loading) > 0, 2 * LS_SECOND)
    assert_int_equal(loading->match->player_count, 2);
    sim_destroy(world);
}

static void the_operator_s_pause_has_no_limit_and_no_member_ends_it(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_duel(players);
    sim_player *referee = sim_joined(sim_referee(world, "room"));
    give(world, LS_COMMAND_PAUSE);
    sim_resume(players[0]);
    sim_resume(referee);
    assert_int_equal(frames_within(players[1], LS_MINUTE), 0);
    assert_int_equal(players[0]->game.denials + referee->game.denials, 2);
    sim_restart_server(world);
    assert_int_equal(frames_within(players[1], LS_MINUTE), 0);
    give(world, LS_COMMAND_RESUME);
    assert_in_range(frames_within(players[1], LS_SECOND), 29, 31);
    assert_string_equal(sim_events_text(players[1]), "paused:255 resumed:255");
    sim_destroy(world);
}

static void the_operator_can_take_over_or_end_a_player_s_pause(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_duel(players);
    sim_pause(players[0]);
    sim_run(world, LS_SECOND);
    assert_int_equal(give(world, LS_COMMAND_RESUME).status, LS_COMMAND_DONE);
    sim_pause(players[0]);
    sim_run(world, LS_SECOND);
    assert_int_equal(give(world, LS_COMMAND_PAUSE).status, LS_COMMAND_DONE);
    sim_resume(players[0]);
    assert_int_equal(frames_within(players[1], 10 * LS_SECOND), 0);
    assert_string_equal(sim_events_text(players[1]), "paused:0 resumed:255 paused:0");
    sim_destroy(world);
}

static void changes_of_pace_that_wait_for_their_frame_survive_a_kill(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = create_world(1, 2);
    world->rooms[0].tick_rate = 1;
    sim_fill(world, &world->rooms[0], 10 * LS_MS, players);
    give(world, LS_COMMAND_PAUSE);
    sim_run(world, 2 * LS_SECOND);
    give(world, LS_COMMAND_RESUME);
    give(world, LS_COMMAND_SPEED);
    sim_await(world, give(world, LS_COMMAND_PAUSE));
    assert_int_equal(sim_view(world, "room").frames, 1);
    sim_restart_server(world);
    sim_run(world, 10 * LS_SECOND);
    assert_string_equal(sim_events_text(players[1]), "paused:255 resumed:255 speed:255 paused:255");
    assert_int_equal(sim_frames(players[1]), 2);
    assert_int_equal(players[1]->history->speed, 3000);
    sim_destroy(world);
}

static void members_cannot_undo_a_speed_outside_the_room_s_range(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_duel(players);
    assert_int_equal(set_speed(world, LOCKSTEP_SPEED_MIN - 1), LS_COMMAND_INVALID);
    assert_int_equal(set_speed(world, LOCKSTEP_SPEED_MAX + 1), LS_COMMAND_INVALID);
    assert_int_equal(set_speed(world, 500), LS_COMMAND_DONE);
    assert_int_equal(set_speed(world, 500), LS_COMMAND_REPEATED);
    sim_run(world, LS_SECOND);
    sim_set_speed(players[0], 1000);
    assert_in_range(frames_within(players[1], 2 * LS_SECOND), 29, 31);
    assert_string_equal(players[0]->game.denial, "the server has set the speed");
    set_speed(world, 1000);
    sim_run(world, LS_SECOND);
    sim_set_speed(players[0], 2000);
    assert_in_range(frames_within(players[1], LS_SECOND), 59, 61);
    sim_destroy(world);
}

static void no_speed_gives_more_than_240_frames_a_second(void **state) {
    (void)state;
    sim_player *player = NULL;
    sim_world *world = create_world(1, 1);
    world->rooms[0].tick_rate = 120;
    sim_fill(world, &world->rooms[0], LS_MS, &player);
    assert_string_equal(give(world, LS_COMMAND_SPEED).text,
                        "at 120 frames a second, the speed must be from 0.25 to 2");
    assert_int_equal(set_speed(world, 2000), LS_COMMAND_DONE);
    sim_destroy(world);
}

static ls_answer kick_in_role(sim_world *world, const char *player, ls_role role) {
    return sim_command(
        world, (ls_command){.type = LS_COMMAND_KICK, .room = "room", .player = player, .role = &role});
}

static void a_spectator_s_kick_never_touches_a_player_of_that_name(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 2, 30);
    room->late_join = true;
    sim_fill(world, room, LS_MS, players);
    sim_player *namesake = sim_joined(sim_watch(world, "room", "p1"));
    assert_int_equal(kick(world, "p1", 0).status, LS_COMMAND_INVALID);
    assert_int_equal(kick_in_role(world, "p0", LS_ROLE(SPECTATOR)).status, LS_COMMAND_UNKNOWN_MEMBER);
    assert_int_equal(kick_in_role(world, "p1", LS_ROLE(SPECTATOR)).status, LS_COMMAND_DONE);
    assert_int_equal(kick_in_role(world, "p1", LS_ROLE(SPECTATOR)).status, LS_COMMAND_REPEATED);
    SIM_EXPECT_CLOSE(namesake, LOCKSTEP_REASON_KICKED, LS_SECOND);
    sim_restart_server(world);
    SIM_EXPECT_CLOSE(sim_watch(world, "room", "p1"), LOCKSTEP_REASON_KICKED, LS_SECOND);
    sim_run(world, 5 * LS_SECOND);
    assert_string_equal(sim_events_text(players[0]), "");

    lockstep_client_leave(players[1]->client);
    sim_wake(players[1]);
    SIM_EXPECT_CLOSE(players[1], LOCKSTEP_REASON_LEFT, LS_SECOND);
    sim_joined(sim_join(world, "room", "p1"));
    assert_int_equal(sim_view(world, "room").players, 2);
    sim_destroy(world);
}

static void a_name_that_tokens_prove_is_kicked_in_every_role(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 2, 30);
    room->access = LS_ACCESS_TOKEN;
    sim_fill(world, room, LS_MS, players);
    ls_claims claims = sim_claims(world, "room", "p1");
    claims.role = LS_ROLE(SPECTATOR);
    sim_player *watching = sim_joined(sim_join_by_token(world, claims));
    assert_int_equal(kick(world, "p1", 0).status, LS_COMMAND_DONE);
    SIM_EXPECT_CLOSE(watching, LOCKSTEP_REASON_KICKED, LS_SECOND);
    SIM_EXPECT_CLOSE(players[1], LOCKSTEP_REASON_KICKED, LS_SECOND);
    sim_destroy(world);
}

static void a_kick_reaches_any_role_and_bars_it_across_a_restart(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_duel(players);
    sim_player *kicked[] = {players[1], sim_joined(sim_watch(world, "room", "p1")),
                            sim_joined(sim_watch(world, "room", "eve")),
                            sim_joined(sim_referee(world, "room"))};
    assert_int_equal(kick(world, "nobody", 0).status, LS_COMMAND_UNKNOWN_MEMBER);
    assert_int_equal(kick(world, NULL, 2).status, LS_COMMAND_UNKNOWN_MEMBER);
    assert_int_equal(kick(world, "", 0).status, LS_COMMAND_INVALID);
    assert_int_equal(kick_in_role(world, "p1", LS_ROLE(SPECTATOR)).status, LS_COMMAND_DONE);
    assert_int_equal(kick(world, "p1", 0).status, LS_COMMAND_DONE);
    assert_int_equal(kick(world, NULL, LOCKSTEP_SEAT_REFEREE).status, LS_COMMAND_DONE);
    sim_await(world, kick(world, "eve", 0));
    sim_restart_server(world);
    assert_int_equal(kick(world, "p1", 0).status, LS_COMMAND_REPEATED);
    for (size_t i = 0; i < LS_COUNT(kicked); i++) {
        SIM_EXPECT_CLOSE(kicked[i], LOCKSTEP_REASON_KICKED, 3 * LS_SECOND);
        SIM_EXPECT_CLOSE(sim_return(kicked[i]), LOCKSTEP_REASON_KICKED, LS_SECOND);
    }
    SIM_EXPECT_CLOSE(sim_watch(world, "room", "eve"), LOCKSTEP_REASON_KICKED, LS_SECOND);
    assert_in_range(frames_within(players[0], LS_SECOND), 29, 31);
    assert_string_equal(sim_events_text(players[0]), "kicked:1");
    sim_destroy(world);
}

static void an_end_keeps_the_reports_made_so_far(void **state) {
    (void)state;
    sim_player *players[3];
    sim_world *world = create_world(1, 3);
    sim_fill(world, &world->rooms[0], 10 * LS_MS, players);
    sim_report(players[0], "red");
    sim_report(players[1], "red");
    sim_run(world, LS_SECOND);
    give(world, LS_COMMAND_END);
    SIM_EXPECT_CLOSE(players[2], LOCKSTEP_REASON_MATCH_ENDED, LS_SECOND);
    assert_int_equal(players[2]->end->cause, LOCKSTEP_END_OPERATOR);
    assert_int_equal(players[2]->end->outcome, LOCKSTEP_OUTCOME_AGREED);
    sim_destroy(world);
}

static void a_lobby_that_was_closed_is_not_brought_back_by_a_kill(void **state) {
    (void)state;
    for (int kills = 0; kills < 2; kills++) {
        sim_world *world = world_at(LOBBY);
        sim_player *waiting = world->players[0];
        ls_answer answer = give(world, LS_COMMAND_END);
        assert_false(ls_shard_is_durable(world->relay, &answer));
        sim_await(world, answer);
        if (kills) {
            sim_restart_server(world);
        }
        assert_int_equal(sim_counters(world).rooms, 0);
        SIM_EXPECT_CLOSE(waiting, LOCKSTEP_REASON_LOBBY_CLOSED, 3 * LS_SECOND);
        sim_run(world, LS_SECOND);
        assert_true(sim_find_recording(world, answer.match_id)->released);
        assert_int_equal(world->notices[LS_NOTICE_MATCH_FAILED], 1);
        assert_int_equal(world->notices[LS_NOTICE_MATCH_SETTLED], 0);
        sim_joined(sim_join(world, "room", "bo"));
        sim_destroy(world);
    }
}

static void an_answer_waits_until_a_disk_that_fails_or_hangs_has_synced_it(void **state) {
    (void)state;
    for (int fault = 0; fault < 3; fault++) {
        for (ls_command_type type = LS_COMMAND_PAUSE; type <= LS_COMMAND_INPUT;
             type += type == LS_COMMAND_END ? 2 : 1) { /* a move needs a cluster */
            sim_world *world = world_at(type == LS_COMMAND_RESUME ? PAUSED : RUNNING);
            world->disk.full = fault == 0;
            world->disk.refuses = fault == 1;
            world->disk.stalled_until_ns = fault == 2 ? world->now_ns + LS_MINUTE : 0;
            ls_answer answer = give(world, type);
            sim_run(world, LS_MINUTE - LS_MS);
            assert_false(ls_shard_is_durable(world->relay, &answer));
            sim_disk_heal(&world->disk);
            sim_await(world, answer);
            assert_int_equal(world->notices[LS_NOTICE_UNRECORDED], 0);
            sim_destroy(world);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_command_has_its_answer_in_each_phase),
        cmocka_unit_test(a_command_that_names_a_match_never_reaches_the_next),
        cmocka_unit_test(a_start_takes_the_players_who_are_there_ready_or_not),
        cmocka_unit_test(the_operator_s_pause_has_no_limit_and_no_member_ends_it),
        cmocka_unit_test(the_operator_can_take_over_or_end_a_player_s_pause),
        cmocka_unit_test(changes_of_pace_that_wait_for_their_frame_survive_a_kill),
        cmocka_unit_test(members_cannot_undo_a_speed_outside_the_room_s_range),
        cmocka_unit_test(no_speed_gives_more_than_240_frames_a_second),
        cmocka_unit_test(a_spectator_s_kick_never_touches_a_player_of_that_name),
        cmocka_unit_test(a_name_that_tokens_prove_is_kicked_in_every_role),
        cmocka_unit_test(a_kick_reaches_any_role_and_bars_it_across_a_restart),
        cmocka_unit_test(an_end_keeps_the_reports_made_so_far),
        cmocka_unit_test(a_lobby_that_was_closed_is_not_brought_back_by_a_kill),
        cmocka_unit_test(an_answer_waits_until_a_disk_that_fails_or_hangs_has_synced_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
