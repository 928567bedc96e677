/* Who is named when state hashes differ, and what each policy then does. */
#include <string.h>

#include "sim/world.h"

typedef struct table {
    sim_world *world;
    sim_player *players[5];
} table;

/* Runs up to frame 40, so that the next hash is that of frame 60. */
static table sit_down(uint32_t count, ls_desync_policy policy) {
    table self = {.world = sim_create(count)};
    ls_room_settings *room = sim_add_room(self.world, "room", count, 30);
    room->desync = policy;
    self.world->snapshots = true;
    sim_fill(self.world, room, 20 * LS_MS, self.players);
    for (uint32_t i = 0; i < count; i++) {
        self.players[i]->input_interval_ns = 100 * LS_MS;
    }
    SIM_RUN_UNTIL(self.world, sim_frames(self.players[0]) >= 40, 2 * LS_SECOND)
    return self;
}

/* `seats` is a text of digits. */
static void assert_told(const sim_player *player, size_t index, uint32_t frame, bool undecided,
                        const char *seats) {
    const lockstep_desync *desync = sim_desync_at(player, index);
    assert_int_equal(desync->frame, frame);
    assert_int_equal(desync->undecided, undecided);
    assert_int_equal(desync->seat_count, strlen(seats));
    for (size_t i = 0; i < desync->seat_count; i++) {
        assert_int_equal(desync->seats[i], seats[i] - '0');
    }
}

static void the_majority_names_the_first_frame_and_who_diverged_once_to_everyone(void **state) {
    (void)state;
    table t = sit_down(5, LS_DESYNC_REPORT);
    sim_player *spectator = sim_watch(t.world, "room", "spectator");
    sim_diverge(t.players[0], 1);
    sim_diverge(t.players[3], 2);
    sim_run(t.world, 10 * LS_SECOND);
    for (size_t i = 0; i < 5; i++) {
        assert_int_equal(sim_desync_count(t.players[i]), 1);
        assert_told(t.players[i], 0, 60, false, "03");
    }
    assert_told(spectator, 0, 60, false, "03");
    assert_int_equal(sim_counters(t.world).desyncs, 1);
    assert_string_equal(sim_events_text(spectator), "");
    sim_destroy(t.world);
}

static void the_first_desync_keeps_a_snapshot_of_each_side(void **state) {
    (void)state;
    table t = sit_down(5, LS_DESYNC_REPORT);
    sim_diverge(t.players[1], 1);
    sim_diverge(t.players[2], 1);
    sim_run(t.world, 5 * LS_SECOND);
    sim_diverge(t.players[0], 2);
    sim_run(t.world, 5 * LS_SECOND);
    const sim_evidence *kept = LS_ITEMS(&t.world->disk.evidence, sim_evidence);
    assert_int_equal(sim_counters(t.world).desyncs, 2);
    assert_int_equal(LS_ITEM_COUNT(&t.world->disk.evidence, sim_evidence), 2);
    assert_true(kept[0].state != kept[1].state);
    /* Of one frame, so that they can be compared. */
    assert_memory_equal(kept[0].name, kept[1].name, (size_t)(strstr(kept[0].name, ".seat-") - kept[0].name));
    sim_destroy(t.world);
}

static void a_tie_is_undecided_and_kicks_nobody(void **state) {
    (void)state;
    table t = sit_down(2, LS_DESYNC_KICK);
    sim_diverge(t.players[0], 1);
    sim_run(t.world, 10 * LS_SECOND);
    assert_int_equal(sim_desync_count(t.players[0]), 1);
    assert_told(t.players[0], 0, 60, true, "1");
    assert_string_equal(sim_events_text(t.players[1]), "");
    sim_destroy(t.world);
}

static void the_referee_overrules_a_majority(void **state) {
    (void)state;
    table t = sit_down(3, LS_DESYNC_REPORT);
    sim_player *referee = sim_referee(t.world, "room");
    sim_run(t.world, 200 * LS_MS);
    sim_diverge(t.players[0], 1);
    sim_diverge(t.players[1], 1);
    sim_run(t.world, 5 * LS_SECOND);
    assert_int_equal(lockstep_client_role(referee->client), LOCKSTEP_ROLE_REFEREE);
    assert_int_equal(sim_desync_count(referee), 1);
    assert_told(t.players[2], 0, 60, false, "01");
    assert_true(sim_desync_at(t.players[2], 0)->by_referee);
    sim_destroy(t.world);
}

static void a_silent_player_delays_the_verdict_and_nothing_else(void **state) {
    (void)state;
    table t = sit_down(5, LS_DESYNC_REPORT);
    t.players[4]->game.silent = true;
    sim_diverge(t.players[1], 1);
    sim_run(t.world, 5 * LS_SECOND);
    assert_told(t.players[0], 0, 60, false, "1");
    assert_in_range(sim_longest_gap(t.players[0], 1), 0, LS_SECOND / 30 + LS_US);
    sim_destroy(t.world);
}

static void a_late_hash_still_counts_and_settles_a_tie(void **state) {
    (void)state;
    table t = sit_down(3, LS_DESYNC_REPORT);
    t.players[2]->hoards = true;
    sim_diverge(t.players[0], 1);
    sim_run(t.world, 8 * LS_SECOND);
    assert_told(t.players[1], 0, 60, true, "1");
    t.players[2]->hoards = false;
    sim_run(t.world, 2 * LS_SECOND);
    assert_int_equal(sim_desync_count(t.players[1]), 2);
    assert_told(t.players[1], 1, 60, false, "0");
    sim_destroy(t.world);
}

static void the_kick_policy_bars_the_player_after_taking_its_evidence(void **state) {
    (void)state;
    table t = sit_down(3, LS_DESYNC_KICK);
    sim_diverge(t.players[1], 1);
    SIM_EXPECT_CLOSE(t.players[1], LOCKSTEP_REASON_KICKED, 4 * LS_SECOND);
    assert_int_equal(LS_ITEM_COUNT(&t.world->disk.evidence, sim_evidence), 2);
    SIM_EXPECT_CLOSE(sim_return(t.players[1]), LOCKSTEP_REASON_KICKED, LS_SECOND);
    SIM_EXPECT_CLOSE(sim_join(t.world, "room", "p1"), LOCKSTEP_REASON_KICKED, LS_SECOND);
    sim_run(t.world, LS_SECOND);
    assert_string_equal(sim_events_text(t.players[0]), "kicked:1");
    sim_destroy(t.world);
}

static void withholding_evidence_does_not_put_a_kick_off_for_long(void **state) {
    (void)state;
    table t = sit_down(3, LS_DESYNC_KICK);
    t.players[1]->game.ignores_asks = true;
    sim_diverge(t.players[1], 1);
    SIM_EXPECT_CLOSE(t.players[1], LOCKSTEP_REASON_KICKED, LS_SECOND + LS_EVIDENCE_WAIT_NS);
    sim_destroy(t.world);
}

static void the_end_policy_ends_even_a_tie(void **state) {
    (void)state;
    table t = sit_down(2, LS_DESYNC_END);
    sim_diverge(t.players[1], 1);
    SIM_EXPECT_CLOSE(t.players[0], LOCKSTEP_REASON_MATCH_ENDED, 4 * LS_SECOND);
    assert_int_equal(t.players[0]->end_cause, LOCKSTEP_END_DESYNC);
    assert_told(t.players[0], 0, 60, true, "1");
    sim_destroy(t.world);
}

static void resync_brings_the_diverged_back_to_the_majority_each_time(void **state) {
    (void)state;
    table t = sit_down(3, LS_DESYNC_RESYNC);
    for (uint32_t round = 1; round <= 3; round++) {
        sim_diverge(t.players[0], round);
        SIM_RUN_UNTIL(t.world, t.players[0]->game.taken == round, 6 * LS_SECOND)
        sim_run(t.world, 5 * LS_SECOND);
        assert_true(sim_in_step(t.players[0]));
        assert_int_equal(sim_desync_count(t.players[0]), round);
    }
    assert_int_equal(sim_snapshot_count(t.players[1]) + sim_snapshot_count(t.players[2]), 0);
    sim_drain(t.players[0], LS_SECOND);
    sim_destroy(t.world);
}

static void resync_follows_the_lowest_seat_in_a_tie_and_the_referee_over_all(void **state) {
    (void)state;
    for (int has_referee = 0; has_referee < 2; has_referee++) {
        table t = sit_down(2, LS_DESYNC_RESYNC);
        if (has_referee) {
            sim_referee(t.world, "room");
            sim_run(t.world, 200 * LS_MS);
        }
        sim_diverge(t.players[0], 1);
        sim_run(t.world, 10 * LS_SECOND);
        SIM_RUN_UNTIL(t.world, sim_frames(t.players[0]) == sim_frames(t.players[1]), LS_SECOND)
        assert_true(t.players[0]->game.state == t.players[1]->game.state);
        assert_int_equal(t.players[0]->game.taken, has_referee);
        assert_int_equal(t.players[1]->game.taken, !has_referee);
        sim_destroy(t.world);
    }
}

static void a_dispute_waits_for_a_referee_who_is_late(void **state) {
    (void)state;
    table t = sit_down(3, LS_DESYNC_KICK);
    sim_player *referee = sim_referee(t.world, "room");
    sim_run(t.world, 200 * LS_MS);
    referee->frozen_until_ns = t.world->now_ns + 10 * LS_SECOND;
    sim_diverge(t.players[0], 1);
    sim_diverge(t.players[1], 1);
    sim_run(t.world, 15 * LS_SECOND);
    assert_told(t.players[2], 0, 60, false, "01");
    assert_string_equal(sim_events_text(t.players[2]), "kicked:0 kicked:1");
    sim_destroy(t.world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_majority_names_the_first_frame_and_who_diverged_once_to_everyone),
        cmocka_unit_test(the_first_desync_keeps_a_snapshot_of_each_side),
        cmocka_unit_test(a_tie_is_undecided_and_kicks_nobody),
        cmocka_unit_test(the_referee_overrules_a_majority),
        cmocka_unit_test(a_silent_player_delays_the_verdict_and_nothing_else),
        cmocka_unit_test(a_late_hash_still_counts_and_settles_a_tie),
        cmocka_unit_test(the_kick_policy_bars_the_player_after_taking_its_evidence),
        cmocka_unit_test(withholding_evidence_does_not_put_a_kick_off_for_long),
        cmocka_unit_test(the_end_policy_ends_even_a_tie),
        cmocka_unit_test(resync_brings_the_diverged_back_to_the_majority_each_time),
        cmocka_unit_test(resync_follows_the_lowest_seat_in_a_tie_and_the_referee_over_all),
        cmocka_unit_test(a_dispute_waits_for_a_referee_who_is_late),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
