/* Compressed matches: the size of a replay, and readers that start in the middle of the log. The contract
 * checks every input of every frame, in the clients and in the replay. */
#include "sim/world.h"

#define PLAYERS 10
#define PERIOD_NS (LS_SECOND / 30)
#define BURST 200 /* inputs of a seat in a frame */

static ls_buffer play;

static size_t replay_size(sim_world *world) {
    assert_true(sim_flush(world));
    return world->players[0]->history->recording->replay.bytes.size;
}

/* Ten players, who each play their own tenth of Freedoom's recordings, one input a tick. */
static sim_world *play_freedoom(bool compresses, bool snapshots) {
    sim_world *world = sim_create(1);
    world->has_true_labels = true;
    world->play = &play;
    world->snapshots = snapshots;
    ls_room_settings *room = sim_add_room(world, "room", PLAYERS, 30);
    room->compress_inputs = compresses;
    sim_player *players[PLAYERS];
    sim_fill(world, room, 50 * LS_MS, players);
    for (size_t i = 0; i < PLAYERS; i++) {
        players[i]->ticks.played = i * LS_ITEM_COUNT(&play, uint32_t) / PLAYERS;
        players[i]->input_interval_ns = PERIOD_NS;
        players[i]->next_input_ns = world->now_ns + seeded_below(&world->random, PERIOD_NS);
    }
    return world;
}

/* For each player. The file's header and its Start count as if they came every two minutes. */
static uint64_t replay_bytes_an_hour(bool compresses) {
    sim_world *world = play_freedoom(compresses, false);
    sim_run(world, 2 * LS_MINUTE);
    uint64_t size = replay_size(world) * 30 / PLAYERS;
    assert_true(sim_input_count(world) >= PLAYERS * 3590);
    assert_int_equal(world->rooms[0].hash_interval, 30);
    print_message("a replay of recorded play, %s: %u bytes an hour for each player\n",
                  compresses ? "compressed" : "in columns", (unsigned)size);
    sim_destroy(world);
    return size;
}

static void a_replay_takes_at_most_300_kb_an_hour_for_each_player(void **state) {
    (void)state;
    assert_true(replay_bytes_an_hour(false) > 1000000);
    assert_in_range(replay_bytes_an_hour(true), 1, 300000);
}

static void send_bursts(sim_world *world, sim_player *const *players, size_t count, uint64_t duration_ns) {
    for (uint64_t passed_ns = 0; passed_ns < duration_ns; passed_ns += PERIOD_NS) {
        for (size_t i = 0; i < count * BURST; i++) {
            assert_int_equal(sim_send(players[i / BURST], 8), LOCKSTEP_OK);
        }
        sim_run(world, PERIOD_NS);
    }
}

/* A restore decodes the frames after the last checkpoint, and each of these expands about twentyfold. */
static void a_match_of_many_repeated_inputs_survives_crashes(void **state) {
    (void)state;
    ls_buffer held = {0};
    assert_true(ls_buffer_append(&held, &(uint32_t){0x01020304}, sizeof(uint32_t)));
    sim_world *world = sim_create(1);
    world->has_true_labels = true;
    world->play = &held;
    ls_room_settings *room = sim_add_room(world, "room", 4, 30);
    room->frame_budget_inputs = BURST;
    room->frame_budget_size = 8 * BURST;
    room->spectator_delay_ns = LS_SECOND; /* which brings a checkpoint every second */
    sim_player *players[4];
    sim_fill(world, room, 10 * LS_MS, players);
    for (uint32_t crashes = 1; crashes <= 3; crashes++) {
        send_bursts(world, players, LS_COUNT(players), 1200 * LS_MS + crashes * 5 * PERIOD_NS);
        sim_restart_server(world);
        assert_int_equal(world->disk.restores[LS_RESTORED], crashes);
        for (size_t i = 0; i < LS_COUNT(players); i++) {
            sim_drain(players[i], 5 * LS_SECOND);
        }
    }
    for (size_t i = 0; i < sim_input_count(world); i++) {
        assert_true(sim_input_at(world, i)->echoed_ns);
    }
    assert_in_range(replay_size(world), 1, sim_input_count(world) * 2); /* columns take 11 bytes for each */
    sim_player *late = sim_watch(world, "room", "late");
    uint32_t frames = sim_frames(players[0]);
    SIM_RUN_UNTIL(world, sim_frames(late) >= frames, 5 * LS_SECOND)
    assert_true(sim_in_step(late));
    sim_destroy(world);
    ls_buffer_free(&held);
}

static void whoever_joins_by_a_snapshot_reads_on(void **state) {
    (void)state;
    sim_world *world = play_freedoom(true, true);
    sim_run(world, world->rooms[0].snapshot_age_ns + LS_SECOND);
    /* The second is served the first's snapshot, and so starts further behind. */
    for (int i = 0; i < 2; i++) {
        sim_player *late = sim_watch(world, "room", i == 0 ? "first" : "second");
        size_t size = replay_size(world);
        size_t inputs = sim_input_count(world);
        sim_run(world, 10 * LS_SECOND);
        assert_int_equal(late->game.taken, 1);
        assert_int_equal(sim_frame_time(late, 0), 0);
        assert_true(sim_frames(late) >= sim_frames(world->players[0]) && sim_in_step(late));
        assert_in_range(replay_size(world) - size, 1, 4 * (sim_input_count(world) - inputs));
    }
    sim_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replay_takes_at_most_300_kb_an_hour_for_each_player),
        cmocka_unit_test(a_match_of_many_repeated_inputs_survives_crashes),
        cmocka_unit_test(whoever_joins_by_a_snapshot_reads_on),
    };
    sim_read_recorded_play(&play);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ls_buffer_free(&play);
    return failures;
}
