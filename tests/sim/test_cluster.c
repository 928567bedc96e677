/* What survives which fault in a cluster, one fault at a time. */
#include <string.h>

#include "relay/session/directory.h"
#include "sim/world.h"

#define DELAY_NS (50 * LS_MS)
#define TICK_NS (LS_SECOND / 30)
#define PLAYERS 5

typedef struct game {
    sim_world *world;
    sim_player *players[PLAYERS];
    sim_node *owner;
} game;

static sim_world *create_cluster(uint64_t seed) {
    sim_world *world = sim_create(seed);
    sim_cluster_start(world);
    return world;
}

/* Its players have come through different relays. */
static game start_game(uint64_t seed) {
    game self = {.world = create_cluster(seed)};
    sim_fill(self.world, sim_add_room(self.world, "room", PLAYERS, 30), DELAY_NS, self.players);
    for (size_t i = 0; i < PLAYERS; i++) {
        self.players[i]->input_interval_ns = TICK_NS;
    }
    sim_run(self.world, 2 * LS_SECOND + seed * 7 * LS_MS);
    self.owner = sim_owner_of(self.world, "room");
    return self;
}

static sim_node *other_than(const sim_node *node) {
    sim_node *nodes = node->world->cluster->nodes;
    return &nodes[(node - nodes + 1) % SIM_NODES];
}

static uint64_t longest_gap_ms(const game *self) {
    uint64_t longest_ns = 0;
    for (size_t i = 0; i < PLAYERS; i++) {
        longest_ns = ls_max(longest_ns, sim_longest_gap(self->players[i], 1));
    }
    return longest_ns / LS_MS;
}

/* The contract checks that all saw one history, with each input once. */
static void finish_whole(const game *self) {
    for (size_t i = 0; i < PLAYERS; i++) {
        sim_drain(self->players[i], 5 * LS_SECOND);
        assert_false(self->players[i]->closed);
    }
    assert_false(sim_has_dead_frames(self->world));
    assert_true(sim_focus(self->world, "room", false));
    assert_int_equal(sim_steer(self->world, "room", LS_COMMAND_END), LS_COMMAND_DONE);
    SIM_RUN_UNTIL(self->world, self->world->notices[LS_NOTICE_MATCH_SETTLED] == 1, LS_MINUTE)
    sim_run(self->world, self->world->acknowledge_latency_ns + LS_SECOND);
    assert_null(strstr(sim_store_call(&self->world->cluster->store, "lasting_keys"), "replay:"));
    sim_destroy(self->world);
}

static void a_match_outlives_its_host(void **state) {
    (void)state;
    uint64_t worst_ms = 0;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        game self = start_game(seed);
        sim_node_lose_host(self.owner);
        sim_run(self.world, 5 * LS_SECOND);
        assert_int_equal(self.world->notices[LS_NOTICE_MATCH_TAKEN], 1);
        worst_ms = ls_max(worst_ms, longest_gap_ms(&self));
        finish_whole(&self);
    }
    print_message("a lost host: a gap of %u ms at worst\n", (unsigned)worst_ms);
    assert_in_range(worst_ms, 1000, 2000);
}

static void a_move_takes_one_handshake(void **state) {
    (void)state;
    uint64_t worst_ms = 0;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        game self = start_game(seed);
        sim_node *heir = other_than(self.owner);
        sim_player *spectator = sim_joined(sim_watch(self.world, "room", "sam"));
        assert_true(sim_focus(self.world, "room", false));
        sim_put(self.world, "room", "still waiting", "key");
        ls_command move = {.type = LS_COMMAND_MOVE, .room = "room", .relay = heir->relay.address};
        assert_int_equal(sim_command(self.world, move).status, LS_COMMAND_DONE);
        sim_run(self.world, 2 * LS_SECOND);
        assert_ptr_equal(sim_owner_of(self.world, "room"), heir);
        assert_in_range(sim_frames(spectator), sim_frames(self.players[0]), sim_frames(self.players[0]) + 3);
        assert_true(sim_focus(self.world, "room", false));
        assert_int_equal(sim_put(self.world, "room", "still waiting", "key").status, LS_COMMAND_REPEATED);
        worst_ms = ls_max(worst_ms, longest_gap_ms(&self));
        finish_whole(&self);
    }
    print_message("a move at a round trip of 100 ms: a gap of %u ms at worst\n", (unsigned)worst_ms);
    assert_in_range(worst_ms, 300, 3 * 100 + 100); /* KNOCK, HELLO and the claim */
}

static void a_move_that_the_players_cannot_follow_is_taken_back(void **state) {
    (void)state;
    game self = start_game(1);
    other_than(self.owner)->deaf_to = SIM_ALL_PLAYERS;
    assert_true(sim_focus(self.world, "room", false));
    ls_command move = {
        .type = LS_COMMAND_MOVE, .room = "room", .relay = other_than(self.owner)->relay.address};
    assert_int_equal(sim_command(self.world, move).status, LS_COMMAND_DONE);
    sim_run(self.world, 8 * LS_SECOND);
    assert_ptr_equal(sim_owner_of(self.world, "room"), self.owner);
    assert_int_equal(self.world->notices[LS_NOTICE_MATCH_TAKEN], 0);
    finish_whole(&self);
}

static void a_drain_hands_over_matches_and_lobbies(void **state) {
    (void)state;
    game self = start_game(1);
    sim_add_room(self.world, "lobby", 2, 30);
    sim_player *first = sim_join(self.world, "lobby", "ann");
    first->door = self.owner;
    sim_joined(first);
    assert_ptr_equal(sim_owner_of(self.world, "lobby"), self.owner);
    sim_node_drain(self.owner);
    SIM_RUN_UNTIL(self.world, !self.owner->shard, LS_SECOND)
    assert_int_equal(self.world->notices[LS_NOTICE_MATCH_MOVED], 2);
    sim_player *second = sim_join(self.world, "lobby", "bob");
    SIM_RUN_UNTIL(self.world, sim_frames(first) > 0 && sim_frames(second) > 0, 2 * LS_SECOND)
    assert_ptr_equal(first->history, second->history);
    sim_destroy(self.world);
}

static void a_frozen_relay_wakes_to_find_its_match_gone(void **state) {
    (void)state;
    game self = start_game(1);
    self.owner->frozen_until_ns = self.world->now_ns + 4 * LS_SECOND;
    sim_run(self.world, 6 * LS_SECOND);
    assert_int_equal(self.world->notices[LS_NOTICE_MATCH_FENCED], 1);
    assert_ptr_not_equal(sim_owner_of(self.world, "room"), self.owner);
    finish_whole(&self);
}

static void a_match_that_nobody_comes_back_to_is_announced(void **state) {
    (void)state;
    game self = start_game(1);
    sim_node_lose_host(self.owner);
    for (size_t i = 0; i < PLAYERS; i++) {
        sim_kill(self.players[i]);
    }
    SIM_RUN_UNTIL(self.world, self.world->notices[LS_NOTICE_MATCH_SETTLED] == 1, 3 * LS_MINUTE)
    assert_int_equal(self.players[0]->history->ledger->cause, LOCKSTEP_END_ABANDONED);
    sim_destroy(self.world);
}

static void no_fault_of_the_store_holds_up_a_match(void **state) {
    (void)state;
    for (int fault = 0; fault < 5; fault++) {
        game self = start_game(1);
        sim_store *store = &self.world->cluster->store;
        store->is_down = fault == 0;
        store->is_full = fault == 1;
        store->latency_ns = fault == 2 ? 300 * LS_MS : store->latency_ns;
        self.owner->loses_replies = fault == 3;
        if (fault == 4) {
            sim_cluster_lose_data(self.world, "wipe");
        }
        sim_run(self.world, 20 * LS_SECOND);
        assert_in_range(longest_gap_ms(&self), 33,
                        (self.world->settings.write_deadline_ns + 2 * TICK_NS) / LS_MS);
        sim_cluster_heal(self.world);
        sim_run(self.world, 3 * LS_SECOND);
        assert_int_equal(ls_shard_counters(self.owner->shard).behind_workers, 0);
        sim_node_lose_host(self.owner); /* the copy has caught up */
        sim_run(self.world, 5 * LS_SECOND);
        finish_whole(&self);
    }
}

/* An idle match writes nothing, so only that reply makes its owner upload it again. */
static void an_owner_learns_of_a_wipe_though_the_first_reply_is_lost(void **state) {
    (void)state;
    game self = start_game(1);
    assert_true(sim_focus(self.world, "room", false));
    assert_int_equal(sim_steer(self.world, "room", LS_COMMAND_PAUSE), LS_COMMAND_DONE);
    sim_run(self.world, LS_SECOND);
    self.world->cluster->store.latency_ns = 10 * LS_MS;
    SIM_RUN_UNTIL(self.world, self.owner->step == SIM_IDLE, LS_SECOND)
    sim_cluster_lose_data(self.world, "wipe");
    SIM_RUN_UNTIL(self.world, self.owner->step == SIM_TO_RELAY, LS_SECOND)
    self.owner->step = SIM_FAILING; /* as when the connection is reset */
    sim_run(self.world, 5 * LS_SECOND);
    assert_non_null(strstr(sim_store_call(&self.world->cluster->store, "lasting_keys"), "replay:"));
    sim_destroy(self.world);
}

static void what_needs_the_store_is_refused_by_name(void **state) {
    (void)state;
    for (int is_full = 0; is_full < 2; is_full++) {
        sim_world *world = create_cluster(1);
        sim_add_room(world, "room", 2, 30);
        world->cluster->store.is_full = is_full;
        world->cluster->store.is_down = !is_full;
        SIM_EXPECT_CLOSE(sim_join(world, "room", "ann"), LOCKSTEP_REASON_CLUSTER_UNAVAILABLE, LS_SECOND);
        sim_destroy(world);
    }
}

static void a_relay_that_only_the_store_cannot_hear_keeps_its_match(void **state) {
    (void)state;
    game self = start_game(1);
    self.owner->loses_requests = true;
    sim_run(self.world, 5 * LS_MINUTE);
    sim_cluster_heal(self.world);
    sim_run(self.world, 2 * LS_SECOND);
    assert_int_equal(self.world->notices[LS_NOTICE_MATCH_TAKEN], 0);
    assert_in_range(longest_gap_ms(&self), 33, 200);
    finish_whole(&self);
}

static void a_host_that_is_lost_while_behind_ends_its_match(void **state) {
    (void)state;
    game self = start_game(1);
    self.owner->loses_requests = true;
    sim_run(self.world, 500 * LS_MS);
    sim_node_lose_host(self.owner);
    for (size_t i = 0; i < PLAYERS; i++) {
        SIM_RUN_UNTIL(self.world, self.players[i]->closed, 3 * LS_MINUTE)
        assert_string_equal(lockstep_reason_name(self.players[i]->reason), "match_interrupted");
    }
    sim_destroy(self.world);
}

/* Only the first player still reaches the owner, which the store does not hear either. */
static game split_game(void) {
    game self = start_game(1);
    self.owner->loses_requests = true;
    self.owner->deaf_to = self.owner->mute_to = ~(UINT64_C(1) << self.players[0]->index);
    sim_run(self.world, 5 * LS_SECOND);
    assert_int_equal(self.world->notices[LS_NOTICE_MATCH_TAKEN], 1);
    return self;
}

static void the_few_who_stay_with_a_relay_that_is_cut_off_are_told(void **state) {
    (void)state;
    game self = split_game();
    sim_cluster_heal(self.world);
    SIM_EXPECT_CLOSE(self.players[0], LOCKSTEP_REASON_HISTORY_MISMATCH, 10 * LS_SECOND);
    uint64_t returns = self.world->notices[LS_NOTICE_REJOINED];
    sim_return(self.players[0]);
    SIM_RUN_UNTIL(self.world, self.world->notices[LS_NOTICE_REJOINED] > returns, LS_SECOND)
    sim_destroy(self.world);
}

static void no_time_out_makes_the_few_a_majority(void **state) {
    (void)state;
    game self = split_game();
    uint64_t frames = ls_shard_counters(self.owner->shard).frames;
    sim_run(self.world, 5 * LS_MINUTE);
    assert_int_equal(ls_shard_counters(self.owner->shard).frames, frames);
    assert_int_equal(ls_shard_counters(self.owner->shard).members, PLAYERS);
    self.owner->deaf_to = self.owner->mute_to = 0;
    for (size_t i = 1; i < PLAYERS; i++) { /* nor do new processes, which remember nothing */
        sim_kill(self.players[i]);
        sim_return(self.players[i])->door = self.owner;
    }
    sim_run(self.world, LS_SECOND);
    assert_int_equal(ls_shard_counters(self.owner->shard).frames, frames);
    sim_destroy(self.world);
}

/* The owner logs each of them as gone, but the store's copy does not, and there they are a majority. */
static void players_who_go_one_by_one_do_not_make_the_rest_a_majority(void **state) {
    (void)state;
    for (int have_left = 0; have_left < 2; have_left++) {
        game self = start_game(1);
        self.owner->loses_requests = true;
        for (size_t i = 2; i < PLAYERS; i++) {
            if (have_left) {
                lockstep_client_leave(self.players[i]->client);
            } else {
                sim_kill(self.players[i]);
            }
            sim_run(self.world, 10 * LS_SECOND);
        }
        uint64_t frames = ls_shard_counters(self.owner->shard).frames;
        sim_run(self.world, LS_SECOND);
        /* Those who said goodbye will not turn up at an heir. */
        assert_int_equal(ls_shard_counters(self.owner->shard).frames - frames, have_left ? 30 : 0);
        sim_destroy(self.world);
    }
}

/* Each time, the store still has five voters, of whom three may be at an heir. */
static void a_voter_counts_until_the_store_knows_better(void **state) {
    (void)state;
    for (int is_kicked = 0; is_kicked < 2; is_kicked++) {
        game self = start_game(1);
        assert_true(sim_focus(self.world, "room", false));
        sim_kill(self.players[4]);
        if (is_kicked) {
            self.owner->loses_requests = true;
            sim_run(self.world, 2 * LS_SECOND);
            ls_command kick = {.type = LS_COMMAND_KICK, .room = "room", .seat = 4};
            assert_int_equal(ls_shard_command(self.owner->shard, sim_instant(self.world), &kick).status,
                             LS_COMMAND_DONE);
        } else { /* the request that tells of the dropout is the first to be lost */
            self.world->cluster->store.latency_ns = 2 * LS_MS;
            const ls_room *room = ls_directory_by_name(self.owner->shard, "room");
            SIM_RUN_UNTIL(self.world, !room->match->seats[4].logged_connected, 10 * LS_SECOND)
            self.owner->loses_requests = true;
        }
        sim_kill(self.players[3]);
        sim_kill(self.players[2]);
        sim_run(self.world, 3 * LS_SECOND);
        uint64_t frames = ls_shard_counters(self.owner->shard).frames;
        sim_run(self.world, LS_SECOND);
        assert_int_equal(ls_shard_counters(self.owner->shard).frames, frames);
        sim_destroy(self.world);
    }
}

static void half_of_the_players_do_not_go_on_at_an_heir(void **state) {
    (void)state;
    sim_world *world = create_cluster(1);
    sim_player *players[2];
    sim_fill(world, sim_add_room(world, "room", 2, 30), DELAY_NS, players);
    sim_run(world, LS_SECOND);
    sim_node_lose_host(sim_owner_of(world, "room"));
    sim_kill(players[1]); /* for all that the heir knows, it is playing on */
    sim_run(world, LS_SECOND);
    uint32_t frames = sim_frames(players[0]);
    SIM_RUN_UNTIL(world, players[0]->closed, 3 * LS_MINUTE)
    assert_int_equal(players[0]->history->ledger->cause, LOCKSTEP_END_INTERRUPTED);
    assert_int_equal(sim_frames(players[0]), frames);
    sim_destroy(world);
}

/* Both players of a duel reach the heir, but one finds its way back to the owner before it gets a frame. Half
 * of the players would be enough there. */
static void a_player_whom_an_heir_has_counted_does_not_go_on_at_the_owner(void **state) {
    (void)state;
    sim_world *world = create_cluster(1);
    sim_player *players[2];
    sim_fill(world, sim_add_room(world, "room", 2, 30), DELAY_NS, players);
    sim_run(world, LS_SECOND);
    sim_node *owner = sim_owner_of(world, "room");
    owner->loses_requests = true;
    owner->deaf_to = owner->mute_to = SIM_ALL_PLAYERS;
    SIM_RUN_UNTIL(world, world->notices[LS_NOTICE_MATCH_TAKEN] == 1, 5 * LS_SECOND)
    sim_node *heir = sim_owner_of(world, "room");
    uint64_t frames = ls_shard_counters(owner->shard).frames;
    heir->deaf_to = heir->mute_to = UINT64_C(1) << players[0]->index;
    owner->deaf_to = owner->mute_to = 0;
    sim_run(world, LS_MINUTE);
    assert_int_equal(ls_shard_counters(owner->shard).frames, frames);
    assert_true(ls_shard_counters(owner->shard).refused[LOCKSTEP_REASON_CLUSTER_UNAVAILABLE] > 0);
    heir->deaf_to = heir->mute_to = 0;
    SIM_RUN_UNTIL(world, sim_frames(players[0]) >= sim_frames(players[1]), 20 * LS_SECOND)
    assert_false(sim_has_dead_frames(world));
    sim_destroy(world);
}

static void a_late_heir_cannot_revive_a_match_that_has_ended(void **state) {
    (void)state;
    game self = start_game(1);
    sim_node *heir = other_than(self.owner);
    self.owner->loses_requests = true;
    sim_run(self.world, 1500 * LS_MS);
    sim_watch(self.world, "room", "sam")->door = heir;
    SIM_RUN_UNTIL(self.world, ls_shard_counters(heir->shard).rooms == 1, LS_SECOND)
    heir->frozen_until_ns = self.world->now_ns + 10 * LS_MINUTE;
    sim_cluster_heal(self.world);
    sim_run(self.world, 2 * LS_SECOND);
    self.world->relay = self.owner->shard;
    assert_int_equal(sim_steer(self.world, "room", LS_COMMAND_END), LS_COMMAND_DONE);
    sim_run(self.world, 12 * LS_MINUTE);
    assert_int_equal(self.world->notices[LS_NOTICE_MATCH_TAKEN], 0);
    assert_int_equal(self.world->notices[LS_NOTICE_MATCH_SETTLED], 1);
    sim_destroy(self.world);
}

static void new_processes_vote_and_learn_their_count_only_from_the_new_owner(void **state) {
    (void)state;
    game self = start_game(1);
    sim_node_lose_host(self.owner);
    for (size_t i = 0; i < PLAYERS; i++) {
        sim_kill(self.players[i]);
        self.players[i] = sim_return(self.players[i]);
        self.players[i]->input_interval_ns = TICK_NS;
        sim_set_link(self.players[i], DELAY_NS, 0);
    }
    SIM_RUN_UNTIL(self.world, self.players[0]->joined, 3 * LS_SECOND)
    assert_int_equal(self.world->notices[LS_NOTICE_MATCH_TAKEN], 1);
    sim_run(self.world, 2 * LS_SECOND);
    finish_whole(&self);
}

static void a_lobby_that_has_lost_its_relay_holds_up_no_search(void **state) {
    (void)state;
    sim_world *world = create_cluster(1);
    sim_add_queue(world, 3);
    sim_player *first = sim_search(world, LOCKSTEP_SEARCH_QUICK, 1, "");
    sim_lobby(first);
    sim_run(world, LS_SECOND);
    sim_node_lose_host(sim_owner_of(world, first->room));
    sim_kill(first);
    sim_player *second = sim_search(world, LOCKSTEP_SEARCH_QUICK, 2, "");
    SIM_RUN_UNTIL(world, second->joined, 6 * LS_SECOND)
    sim_destroy(world);
}

static void a_search_waits_until_its_relay_has_read_the_listings(void **state) {
    (void)state;
    sim_world *world = create_cluster(1);
    sim_add_queue(world, 2);
    sim_player *first = sim_search(world, LOCKSTEP_SEARCH_QUICK, 1, "");
    sim_search(world, LOCKSTEP_SEARCH_QUICK, 2, "");
    SIM_RUN_UNTIL(world, sim_frames(first) > 0, 5 * LS_SECOND)
    sim_node *door = other_than(sim_owner_of(world, first->room));
    sim_kill(first);
    sim_node_kill(door);
    uint64_t usual_ns = world->cluster->store.latency_ns;
    world->cluster->store.latency_ns = 800 * LS_MS; /* for its first request */
    sim_node_start(door);
    sim_run(world, LS_MS);
    world->cluster->store.latency_ns = usual_ns;
    sim_player *again = sim_search(world, LOCKSTEP_SEARCH_RETURN, 1, "");
    again->door = door;
    SIM_RUN_UNTIL(world, again->joined || again->closed, 5 * LS_SECOND)
    assert_true(again->joined);
    sim_destroy(world);
}

/* The watcher's time-out makes the ended match list itself again, after its rematch has left. */
static void a_rematch_that_has_moved_keeps_its_code(void **state) {
    (void)state;
    sim_world *world = create_cluster(1);
    sim_add_queue(world, 1)->spectators = 1;
    sim_player *first = sim_search(world, LOCKSTEP_SEARCH_QUICK, 1, "");
    SIM_RUN_UNTIL(world, sim_frames(first) > 0, 5 * LS_SECOND)
    char identity[LOCKSTEP_GUEST_SIZE];
    lockstep_search search = sim_search_of(LOCKSTEP_SEARCH_CODE, 2, identity);
    lockstep_client_options options = sim_options(NULL, "sam");
    search.code = first->code;
    options.spectate = true;
    sim_kill(sim_joined(sim_search_with(world, options, &search)));
    assert_true(sim_focus(world, first->room, false));
    sim_steer(world, first->room, LS_COMMAND_END);
    SIM_EXPECT_CLOSE(first, LOCKSTEP_REASON_MATCH_ENDED, LS_SECOND);
    sim_player *second = sim_search(world, LOCKSTEP_SEARCH_REMATCH, 1, NULL);
    SIM_RUN_UNTIL(world, sim_frames(second) > 0, 2 * LS_SECOND)
    assert_int_equal(sim_steer(world, first->room, LS_COMMAND_MOVE), LS_COMMAND_DONE);
    sim_run(world, 10 * LS_SECOND);
    assert_int_equal(world->notices[LS_NOTICE_MATCH_TAKEN], 1);
    sim_kill(second);
    sim_player *third = sim_search(world, LOCKSTEP_SEARCH_RETURN, 1, NULL);
    SIM_RUN_UNTIL(world, third->joined || third->closed, 2 * LS_SECOND)
    assert_true(third->joined);
    sim_destroy(world);
}

static void searchers_at_different_relays_meet(void **state) {
    (void)state;
    sim_world *world = create_cluster(1);
    sim_add_queue(world, SIM_NODES);
    sim_player *players[SIM_NODES];
    for (uint32_t i = 0; i < SIM_NODES; i++) {
        players[i] = sim_search(world, LOCKSTEP_SEARCH_QUICK, i + 1, "");
        players[i]->door = &world->cluster->nodes[i];
    }
    SIM_RUN_UNTIL(world, players[0]->history && players[1]->history && players[2]->history, 5 * LS_SECOND)
    assert_ptr_equal(players[0]->history, players[1]->history);
    assert_ptr_equal(players[0]->history, players[2]->history);
    sim_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_match_outlives_its_host),
        cmocka_unit_test(a_move_takes_one_handshake),
        cmocka_unit_test(a_move_that_the_players_cannot_follow_is_taken_back),
        cmocka_unit_test(a_drain_hands_over_matches_and_lobbies),
        cmocka_unit_test(a_frozen_relay_wakes_to_find_its_match_gone),
        cmocka_unit_test(a_match_that_nobody_comes_back_to_is_announced),
        cmocka_unit_test(no_fault_of_the_store_holds_up_a_match),
        cmocka_unit_test(an_owner_learns_of_a_wipe_though_the_first_reply_is_lost),
        cmocka_unit_test(what_needs_the_store_is_refused_by_name),
        cmocka_unit_test(a_relay_that_only_the_store_cannot_hear_keeps_its_match),
        cmocka_unit_test(a_host_that_is_lost_while_behind_ends_its_match),
        cmocka_unit_test(the_few_who_stay_with_a_relay_that_is_cut_off_are_told),
        cmocka_unit_test(no_time_out_makes_the_few_a_majority),
        cmocka_unit_test(players_who_go_one_by_one_do_not_make_the_rest_a_majority),
        cmocka_unit_test(a_voter_counts_until_the_store_knows_better),
        cmocka_unit_test(half_of_the_players_do_not_go_on_at_an_heir),
        cmocka_unit_test(a_player_whom_an_heir_has_counted_does_not_go_on_at_the_owner),
        cmocka_unit_test(a_late_heir_cannot_revive_a_match_that_has_ended),
        cmocka_unit_test(new_processes_vote_and_learn_their_count_only_from_the_new_owner),
        cmocka_unit_test(a_lobby_that_has_lost_its_relay_holds_up_no_search),
        cmocka_unit_test(a_search_waits_until_its_relay_has_read_the_listings),
        cmocka_unit_test(a_rematch_that_has_moved_keeps_its_code),
        cmocka_unit_test(searchers_at_different_relays_meet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
