/* How often the product allocates, how much it holds, and what happens when it cannot. */
#include "sim/allocator.h"

/* What the relay holds is what it frees when destroyed. */
static size_t relay_heap_after(uint64_t duration_ns) {
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 2, 15);
    room->max_duration_ns = 3 * LS_HOUR;
    sim_player *players[2];
    sim_fill(world, room, 20 * LS_MS, players);
    players[0]->input_interval_ns = LS_SECOND / 15;
    players[0]->input_size = 200;
    players[1]->game.silent = true; /* so that no ballot is ever complete */
    sim_run(world, duration_ns);
    assert_in_range(sim_frames(players[1]), duration_ns / LS_SECOND * 15 - 2, UINT32_MAX);
    sim_heap.watched = world;
    sim_heap.freed_size = 0;
    sim_kill_server(world);
    sim_heap.watched = NULL;
    print_message("after %u minutes: %zu KiB of heap, %zu KiB of replay\n",
                  (unsigned)(duration_ns / LS_MINUTE), sim_heap.freed_size / 1024,
                  players[0]->history->recording->replay.bytes.size / 1024);
    sim_destroy(world);
    return sim_heap.freed_size;
}

static void a_recorded_match_holds_no_more_after_2_hours_than_after_12_minutes(void **state) {
    (void)state;
    size_t early = relay_heap_after(12 * LS_MINUTE);
    assert_in_range(relay_heap_after(2 * LS_HOUR), 1, early + 64 * LS_KIB);
}

static void a_running_match_allocates_pages_of_its_log_and_nothing_per_packet(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_player *players[10];
    sim_fill(world, sim_add_room(world, "room", 10, 30), 50 * LS_MS, players);
    for (size_t i = 0; i < 10; i++) {
        players[i]->input_interval_ns = LS_SECOND / 30;
        sim_set_link(players[i], 50 * LS_MS, 0.05);
    }
    sim_run(world, 20 * LS_SECOND);
    uint64_t packets = sim_counters(world).sent;
    sim_heap.watched = world;
    sim_heap.allocations = 0;
    sim_run(world, 60 * LS_SECOND);
    sim_heap.watched = NULL;
    assert_in_range(sim_counters(world).sent - packets, 18000, 50000);
    /* 4 KiB pages: about 60 of the match's log, 90 of the write-ahead log, and 8 of each player's inputs. */
    assert_in_range(sim_heap.allocations, 150, 290);
    sim_destroy(world);
}

static size_t allocations_in_a_minute(sim_timing timing) {
    sim_world *world = sim_create(1);
    ls_buffer play = {0};
    sim_player *players[4];
    sim_read_recorded_play(&play);
    sim_fill(world, sim_add_room(world, "room", 4, 60), 50 * LS_MS, players);
    for (size_t i = 0; i < 4; i++) {
        sim_wake(players[i]);
        players[i]->render_ns = LS_SECOND / 60;
        players[i]->ticks.timing = timing;
        players[i]->ticks.play = &play;
        players[i]->ticks.played = 5000 * i;
    }
    sim_run(world, 20 * LS_SECOND);
    sim_heap.watched = world;
    sim_heap.allocations = 0;
    sim_run(world, 60 * LS_SECOND);
    sim_heap.watched = NULL;
    assert_true(timing == SIM_PACED ||
                (players[0]->ticks.rollbacks > 2000 && players[0]->ticks.cancellations > 0));
    sim_destroy(world);
    ls_buffer_free(&play);
    return sim_heap.allocations;
}

static void a_predictor_allocates_nothing_for_a_frame_or_a_rollback(void **state) {
    (void)state;
    size_t without = allocations_in_a_minute(SIM_PACED);
    assert_in_range(allocations_in_a_minute(SIM_PREDICTED), 1, without + 8); /* a list may still grow */
}

/* Returns whether any allocation failed. */
static bool play_short_of_memory(size_t from, size_t count) {
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 2, 30);
    room->max_duration_ns = LS_SECOND;
    sim_player *players[] = {sim_join(world, "room", "a"), sim_join(world, "room", "b"),
                             sim_watch(world, "room", "c")};
    for (size_t i = 0; i < LS_COUNT(players); i++) {
        sim_set_link(players[i], 10 * LS_MS, 0.1);
        players[i]->input_interval_ns = 100 * LS_MS;
        players[i]->input_size = 1500;
        players[i]->steer_interval_ns = 50 * LS_MS;
    }
    sim_heap.watched = world;
    sim_heap.allocations = 0;
    sim_heap.failing_from = from;
    sim_heap.failing_count = count;
    sim_run(world, 4 * LS_SECOND);
    sim_heap.watched = NULL;
    sim_heap.failing_count = 0;
    sim_run(world, LS_SECOND);
    for (size_t i = 0; i < LS_COUNT(players); i++) {
        /* Somebody may be left waiting for a player who was turned away. */
        lockstep_reason reason = players[i]->reason;

        SIM_CHECK(world, reason == LOCKSTEP_REASON_MATCH_ENDED || sim_heap.allocations > from);
        SIM_CHECK(world, reason == LOCKSTEP_REASON_MATCH_ENDED || reason == LOCKSTEP_REASON_OUT_OF_MEMORY ||
                             !reason);
    }
    sim_destroy(world);
    return sim_heap.allocations > from;
}

static void each_allocation_may_fail_without_breaking_the_contract(void **state) {
    (void)state;
    size_t from = 0;
    while (play_short_of_memory(from, 1) && play_short_of_memory(from, 20)) {
        from++;
    }
    assert_in_range(from, 100, 1000);
}

/* A desync, a resync, a restart and a late spectator. Returns whether any allocation failed. */
static bool recover_short_of_memory(size_t from) {
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 3, 10);
    room->hash_interval = 2;
    room->desync = LS_DESYNC_RESYNC;
    room->snapshot_age_ns = LS_SECOND;
    room->max_duration_ns = 4 * LS_SECOND;
    world->snapshots = true;
    sim_player *players[3];
    sim_fill(world, room, LS_MS, players);
    players[0]->input_interval_ns = 100 * LS_MS;
    sim_run(world, 300 * LS_MS);
    sim_heap.watched = world;
    sim_heap.allocations = 0;
    sim_heap.failing_from = from;
    sim_heap.failing_count = 1;
    sim_diverge(players[2], 1);
    sim_run(world, 1500 * LS_MS);
    sim_kill_server(world);
    sim_start_server(world);
    sim_run(world, 500 * LS_MS);
    sim_player *late = sim_watch(world, "room", "late");
    sim_say(players[1], LOCKSTEP_TO_ROOM, 0);
    sim_report(players[1], "red");
    sim_run(world, 4 * LS_SECOND);
    sim_heap.watched = NULL;
    sim_heap.failing_count = 0;
    SIM_CHECK(world, sim_heap.allocations > from || (late->game.taken == 1 && sim_in_step(players[2])));
    for (size_t i = 0; i < LS_COUNT(players); i++) {
        lockstep_reason reason = players[i]->reason;
        /* A match that was cut off, or whose recording was given up before the kill, is gone. */
        bool is_lost = world->notices[LS_NOTICE_MATCH_FAILED] + world->notices[LS_NOTICE_UNRECORDED] > 0;
        SIM_CHECK(world, reason == LOCKSTEP_REASON_MATCH_ENDED || reason == LOCKSTEP_REASON_OUT_OF_MEMORY ||
                             (reason == LOCKSTEP_REASON_MATCH_GONE && is_lost));
    }
    sim_destroy(world);
    return sim_heap.allocations > from;
}

static void each_allocation_of_a_resync_or_a_restore_may_fail(void **state) {
    (void)state;
    size_t from = 0;
    while (recover_short_of_memory(from)) {
        from++;
    }
    assert_in_range(from, 100, 1000);
}

/* An order, each command and two restarts. Returns whether any allocation failed. */
static bool operate_short_of_memory(size_t from) {
    static const ls_reservation roster[] = {
        {.player = "a"}, {.player = "b", .seat = 1}, {.player = "c", .seat = 2}};
    static const ls_command commands[] = {
        {.type = LS_COMMAND_INPUT, .input = {(const uint8_t *)"gift", 4}, .key = "first"},
        {.type = LS_COMMAND_START},
        {.type = LS_COMMAND_KICK, .player = "b"},
        {.type = LS_COMMAND_SPEED, .speed = 2000},
        {.type = LS_COMMAND_PAUSE},
        {.type = LS_COMMAND_INPUT, .input = {(const uint8_t *)"bomb", 4}, .key = "second"},
        {.type = LS_COMMAND_END},
    };
    sim_world *world = sim_create(1);
    sim_add_room(world, "room", 2, 10);
    sim_heap.watched = world;
    sim_heap.allocations = 0;
    sim_heap.failing_from = from;
    sim_heap.failing_count = 1;
    ls_create_request order = {.room = "room", .roster = roster, .roster_count = LS_COUNT(roster)};
    SIM_CHECK(world, sim_create_room(world, order).status == LS_COMMAND_DONE ||
                         sim_create_room(world, order).status == LS_COMMAND_DONE);
    sim_player *player = sim_join(world, "room", "a");
    sim_join(world, "room", "b");
    for (size_t i = 0; i < LS_COUNT(commands); i++) {
        ls_command command = commands[i];
        command.room = "room";
        sim_run(world, 300 * LS_MS);
        SIM_CHECK(world,
                  sim_command(world, command).status == LS_COMMAND_DONE || sim_heap.allocations > from);
        if (command.type == LS_COMMAND_INPUT) {
            sim_run(world, LS_MS);
            sim_restart_server(world);
            sim_run(world, LS_SECOND);
        }
        sim_check_views(world);
    }
    sim_run(world, LS_SECOND);
    sim_heap.watched = NULL;
    sim_heap.failing_count = 0;
    SIM_CHECK(world, sim_heap.allocations > from || (player->end && player->history->server_inputs == 2));
    sim_destroy(world);
    return sim_heap.allocations > from;
}

static void each_allocation_of_an_order_or_a_command_may_fail(void **state) {
    (void)state;
    size_t from = 0;
    while (operate_short_of_memory(from)) {
        from++;
    }
    assert_in_range(from, 100, 1000);
}

static void spent_rooms_are_never_forgotten_without_a_word(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_add_room(world, "m-*", 1, 10)->access = LS_ACCESS_TOKEN;
    sim_joined(sim_join_by_token(world, sim_claims(world, "m-1", "a")));
    sim_run(world, LS_SECOND);
    size_t from = 0;
    do {
        sim_world *next = sim_create(1);
        sim_heap = (sim_allocator){.watched = next, .failing_from = from++, .failing_count = 1};
        next->in_product = true;
        bool is_read = ls_shard_restore_spent_rooms(next->relay, sim_instant(next), sim_spent_rooms(world));
        sim_heap.watched = NULL;
        assert_int_equal(is_read, sim_heap.failures == 0);
        sim_destroy(next);
    } while (sim_heap.failures > 0);
    assert_in_range(from, 3, 10);
    sim_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recorded_match_holds_no_more_after_2_hours_than_after_12_minutes),
        cmocka_unit_test(a_running_match_allocates_pages_of_its_log_and_nothing_per_packet),
        cmocka_unit_test(a_predictor_allocates_nothing_for_a_frame_or_a_rollback),
        cmocka_unit_test(each_allocation_may_fail_without_breaking_the_contract),
        cmocka_unit_test(each_allocation_of_a_resync_or_a_restore_may_fail),
        cmocka_unit_test(each_allocation_of_an_order_or_a_command_may_fail),
        cmocka_unit_test(spent_rooms_are_never_forgotten_without_a_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
