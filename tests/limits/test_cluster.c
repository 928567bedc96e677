/* A cluster at and past its limits, in the simulator. */
#include <stdio.h>
#include <string.h>

#include "sim/world.h"

#define BUSIER_MEMBERS 100
#define EXTRA_BANS 10

static sim_world *create_cluster(void) {
    sim_world *world = sim_create(1);
    sim_cluster_start(world);
    return world;
}

static sim_player *join_at(sim_node *door, const char *room, const char *prefix, unsigned number) {
    ls_name name;
    snprintf(name, sizeof name, "%s%u", prefix, number);
    sim_player *player = sim_join(door->world, room, name);
    player->door = door;
    return player;
}

static ls_command_status move(sim_world *world, const char *room) {
    assert_true(sim_focus(world, room, false));
    return sim_steer(world, room, LS_COMMAND_MOVE);
}

static bool has_copy(sim_world *world) {
    return strstr(sim_store_call(&world->cluster->store, "lasting_keys"), "replay:") != NULL;
}

static void a_match_past_the_largest_copy_loses_it_and_plays_on(void **state) {
    (void)state;
    sim_world *world = create_cluster();
    ls_room_settings *room = sim_add_room(world, "room", 1, 30);
    room->frame_budget_size = LOCKSTEP_INPUT_MAX;
    room->compress_inputs = false;
    sim_player *player = NULL;
    sim_fill(world, room, LS_MS, &player);
    sim_run(world, LS_SECOND);
    assert_true(has_copy(world));

    /* The simulator's store would take minutes over so many bytes, so it hears nothing meanwhile. */
    sim_node *owner = sim_owner_of(world, "room");
    for (size_t i = 0; i < SIM_NODES; i++) {
        world->cluster->nodes[i].loses_requests = true;
    }
    player->input_size = LOCKSTEP_INPUT_MAX;
    player->input_interval_ns = LS_SECOND / 30;
    SIM_RUN_UNTIL(world, sim_input_count(world) > LS_COPY_MAX / LOCKSTEP_INPUT_MAX, 10 * LS_MINUTE)
    sim_drain(player, 5 * LS_SECOND);
    sim_cluster_heal(world);
    sim_run(world, 5 * LS_SECOND);

    assert_false(has_copy(world));
    assert_int_equal(world->notices[LS_NOTICE_UNCOPIED], 1);
    assert_int_equal(move(world, "room"), LS_COMMAND_WRONG_PHASE);
    assert_int_equal(sim_send(player, 8), LOCKSTEP_OK);
    sim_drain(player, LS_SECOND);
    assert_false(player->closed);
    assert_ptr_equal(sim_owner_of(world, "room"), owner);
    sim_destroy(world);
}

static void a_move_keeps_the_latest_bans(void **state) {
    (void)state;
    sim_world *world = create_cluster();
    ls_room_settings *room = sim_add_room(world, "room", 2, 1);
    room->late_join = true;
    room->min_players = 1;
    room->start_timeout_ns = LS_SECOND;
    sim_node *owner = world->cluster->nodes;
    sim_player *host = join_at(owner, "room", "host", 0);
    SIM_RUN_UNTIL(world, host->history, 5 * LS_SECOND)
    for (unsigned i = 0; i < LS_BANS_MAX + EXTRA_BANS; i++) {
        sim_player *pest = sim_joined(join_at(owner, "room", "pest", i));
        assert_true(sim_focus(world, "room", false));
        sim_command(world, (ls_command){.type = LS_COMMAND_KICK, .room = "room", .player = pest->name});
        SIM_EXPECT_CLOSE(pest, LOCKSTEP_REASON_KICKED, 2 * LS_SECOND);
        sim_run(world, LS_SECOND);
    }
    assert_int_equal(move(world, "room"), LS_COMMAND_DONE);
    SIM_RUN_UNTIL(world, world->notices[LS_NOTICE_MATCH_TAKEN] == 1, 5 * LS_SECOND)
    assert_ptr_not_equal(sim_owner_of(world, "room"), owner);

    SIM_EXPECT_CLOSE(join_at(owner, "room", "pest", EXTRA_BANS), LOCKSTEP_REASON_KICKED, 2 * LS_SECOND);
    SIM_EXPECT_CLOSE(join_at(owner, "room", "pest", LS_BANS_MAX + EXTRA_BANS - 1), LOCKSTEP_REASON_KICKED,
                     2 * LS_SECOND);
    sim_joined(join_at(owner, "room", "pest", EXTRA_BANS - 1));
    sim_destroy(world);
}

static void a_new_room_leaves_a_relay_only_if_another_is_much_less_busy(void **state) {
    (void)state;
    sim_world *world = create_cluster();
    sim_add_room(world, "r*", LOCKSTEP_SEATS_MAX, 1);
    sim_node *busy = world->cluster->nodes;
    for (unsigned i = 0; i < BUSIER_MEMBERS; i++) {
        sim_joined(join_at(busy, "r-full", "p", i));
    }
    sim_joined(join_at(busy, "r-stays", "p", 0));
    assert_ptr_equal(sim_owner_of(world, "r-stays"), busy);
    sim_joined(join_at(busy, "r-leaves", "p", 0));
    assert_non_null(sim_owner_of(world, "r-leaves"));
    assert_ptr_not_equal(sim_owner_of(world, "r-leaves"), busy);
    sim_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_match_past_the_largest_copy_loses_it_and_plays_on),
        cmocka_unit_test(a_move_keeps_the_latest_bans),
        cmocka_unit_test(a_new_room_leaves_a_relay_only_if_another_is_much_less_busy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
