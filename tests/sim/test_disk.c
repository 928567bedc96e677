/* A slow, failing or full disk costs a match its replay, and nothing else. */
#include "sim/world.h"

#define PERIOD_NS (LS_SECOND / 30)
#define DEADLINE_NS (500 * LS_MS)
#define REVOKE_WAIT_NS (100 * LS_MS)

static sim_world *start_playing(sim_player *players[2]) {
    sim_world *world = sim_create(1);
    sim_fill(world, sim_add_room(world, "room", 2, 30), 0, players);
    players[0]->input_interval_ns = PERIOD_NS;
    sim_run(world, 2 * LS_SECOND);
    return world;
}

/* Ten seconds on, no frame is missing; and a restart does not bring the match back. */
static void assert_goes_on_unrecorded(sim_world *world, sim_player *players[2], uint64_t gap_ns) {
    uint32_t frames = sim_frames(players[1]);
    sim_run(world, 10 * LS_SECOND);
    assert_in_range(sim_frames(players[1]) - frames, 299, 301);
    assert_in_range(sim_longest_gap(players[1], 0), 0, gap_ns + PERIOD_NS + LS_US);
    assert_string_equal(sim_events_text(players[1]), "");
    assert_int_equal(sim_counters(world).unrecorded, 1);
    assert_int_equal(world->notices[LS_NOTICE_UNRECORDED], 1);
    assert_string_not_equal(world->notice_details[LS_NOTICE_UNRECORDED], "");
    sim_drain(players[0], LS_SECOND);
    sim_kill_server(world);
    sim_start_server(world);
    SIM_EXPECT_CLOSE(players[1], LOCKSTEP_REASON_MATCH_GONE, 2 * LS_SECOND);
    sim_destroy(world);
}

static void a_full_disk_delays_no_frame(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_playing(players);
    world->disk.full = true;
    assert_goes_on_unrecorded(world, players, 0);
}

static void a_queue_that_takes_no_job_delays_no_frame(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_playing(players);
    world->disk.refuses = true;
    assert_goes_on_unrecorded(world, players, 0);
}

static void a_hung_disk_holds_frames_up_until_the_deadline(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_playing(players);
    world->disk.stalled_until_ns = world->now_ns + 5 * LS_SECOND;
    assert_goes_on_unrecorded(world, players, DEADLINE_NS);
}

static void a_hung_revoke_adds_100_ms_at_most(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_playing(players);
    world->disk.stalled_until_ns = world->now_ns + 5 * LS_SECOND;
    world->disk.revoke_latency_ns = 5 * LS_SECOND;
    assert_goes_on_unrecorded(world, players, DEADLINE_NS + REVOKE_WAIT_NS);
}

static void a_slow_disk_within_the_deadline_delays_frames_and_keeps_the_replay(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_playing(players);
    world->disk.latency_ns = 200 * LS_MS;
    size_t first = sim_input_count(world);
    sim_run(world, 10 * LS_SECOND);
    sim_drain(players[0], LS_SECOND);
    for (size_t i = first; i < sim_input_count(world); i++) {
        const sim_input *input = sim_input_at(world, i);
        assert_in_range(input->echoed_ns - input->sent_ns, 200 * LS_MS, DEADLINE_NS);
    }
    assert_int_equal(sim_counters(world).unrecorded, 0);
    sim_destroy(world);
}

static void a_match_starts_on_a_disk_that_was_full_or_hung_all_along(void **state) {
    (void)state;
    for (int hangs = 0; hangs < 2; hangs++) {
        sim_world *world = sim_create(1);
        world->disk.full = !hangs;
        world->disk.stalled_until_ns = hangs ? world->now_ns + LS_MINUTE : 0;
        sim_player *players[2];
        sim_fill(world, sim_add_room(world, "room", 2, 30), 0, players);
        SIM_RUN_UNTIL(world, sim_frames(players[0]) >= 60, 3 * LS_SECOND)
        assert_in_range(world->now_ns - world->start_ns, 0, 3 * LS_SECOND);
        assert_int_equal(sim_counters(world).unrecorded, 1);
        sim_destroy(world);
    }
}

static void a_stop_tells_only_those_whose_match_is_unrecorded(void **state) {
    (void)state;
    sim_player *players[2];
    sim_world *world = start_playing(players);
    world->disk.full = true;
    sim_run(world, LS_SECOND);
    world->disk.full = false;
    sim_player *recorded;
    sim_fill(world, sim_add_room(world, "later", 1, 30), 0, &recorded);
    sim_stop_server(world);
    SIM_EXPECT_CLOSE(players[0], LOCKSTEP_REASON_SERVER_STOPPED, LS_MS);
    sim_start_server(world);
    SIM_RUN_UNTIL(world, sim_frames(recorded) > 30, 3 * LS_SECOND)
    sim_destroy(world);
}

/* About 10 MiB of frames, of which 4 may stay in memory. */
static sim_world *play_past_the_cap(sim_player **player, bool disk_is_full) {
    sim_world *world = sim_create(1);
    world->snapshots = true;
    world->disk.full = disk_is_full;
    ls_room_settings *room = sim_add_room(world, "room", 1, 30);
    room->max_history_size = 4 * LS_MIB;
    sim_fill(world, room, LS_MS, player);
    (*player)->input_interval_ns = PERIOD_NS;
    (*player)->input_size = LOCKSTEP_INPUT_MAX;
    sim_run(world, 20 * LS_SECOND);
    sim_drain(*player, LS_SECOND);
    world->snapshots = false;
    return world;
}

static void frames_older_than_an_unrecorded_tail_get_a_snapshot_or_a_named_reason(void **state) {
    (void)state;
    sim_player *player;
    sim_world *world = play_past_the_cap(&player, true);
    SIM_EXPECT_CLOSE(sim_watch(world, "room", "plain"), LOCKSTEP_REASON_HISTORY_GONE, LS_SECOND);
    world->snapshots = true;
    sim_player *late = sim_watch(world, "room", "late");
    SIM_RUN_UNTIL(world, sim_frames(late) >= sim_frames(player), 5 * LS_SECOND)
    assert_true(late->game.taken == 1 && sim_in_step(late));
    sim_destroy(world);
}

static void a_failing_read_is_named_to_its_reader_and_disturbs_nobody_else(void **state) {
    (void)state;
    sim_player *player;
    sim_world *world = play_past_the_cap(&player, false);
    uint32_t first = sim_frames(player);
    world->disk.read_failure = 1;
    SIM_EXPECT_CLOSE(sim_watch(world, "room", "unlucky"), LOCKSTEP_REASON_HISTORY_GONE, 5 * LS_SECOND);
    world->disk.read_failure = 0;
    sim_player *late = sim_watch(world, "room", "late");
    SIM_RUN_UNTIL(world, sim_frames(late) >= sim_frames(player), 10 * LS_SECOND)
    assert_in_range(sim_longest_gap(player, first), 0, PERIOD_NS + LS_US);
    assert_int_equal(sim_counters(world).unrecorded, 0);
    sim_destroy(world);
}

static void a_room_that_does_not_record_never_touches_the_disk(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 1, 30);
    room->record = false;
    room->max_duration_ns = LS_SECOND;
    sim_player *player;
    sim_fill(world, room, 0, &player);
    sim_run(world, 5 * LS_MINUTE);
    assert_int_equal(sim_frames(player), 30);
    assert_int_equal(world->disk.recordings.size, 0);
    assert_int_equal(sim_counters(world).unrecorded, 0);
    sim_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_disk_delays_no_frame),
        cmocka_unit_test(a_queue_that_takes_no_job_delays_no_frame),
        cmocka_unit_test(a_hung_disk_holds_frames_up_until_the_deadline),
        cmocka_unit_test(a_hung_revoke_adds_100_ms_at_most),
        cmocka_unit_test(a_slow_disk_within_the_deadline_delays_frames_and_keeps_the_replay),
        cmocka_unit_test(a_match_starts_on_a_disk_that_was_full_or_hung_all_along),
        cmocka_unit_test(a_stop_tells_only_those_whose_match_is_unrecorded),
        cmocka_unit_test(frames_older_than_an_unrecorded_tail_get_a_snapshot_or_a_named_reason),
        cmocka_unit_test(a_failing_read_is_named_to_its_reader_and_disturbs_nobody_else),
        cmocka_unit_test(a_room_that_does_not_record_never_touches_the_disk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
