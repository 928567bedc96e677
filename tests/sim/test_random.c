/* Random rooms, habits and faults; then network and disk heal, and all must reach one history.
 * SIM_SEED=N runs that seed alone, and SIM_SEEDS=N that many; SIM_TRACE=1 tells what happens.
 * With SIM_CLUSTER=1 the relay is three relays and a store. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/allocator.h"
#include "sim/cipher.h"
#include "sim/scenario.h"

#define SEEDS_DEFAULT 100

static void heal(sim_player *player) {
    /* A black hole and a stale port stay, since the client must get past them by itself. */
    player->up = (sim_pipe){.delay_ns = 20 * LS_MS, .mtu = player->up.mtu};
    player->down = (sim_pipe){.delay_ns = 20 * LS_MS, .mtu = player->down.mtu};
    player->input_interval_ns = player->steer_interval_ns = 0;
    player->ticks.timing = SIM_UNTIMED;
    player->hoards = false;
    sim_wake(player);
}

static bool is_settled(const sim_player *player) {
    if (!player->client || player->closed || sim_has_dead_frames(player->world)) {
        return true;
    }
    if (!player->history) {
        return player->joined && !player->reconnecting && sim_stats(player)->server_frame == 0;
    }
    const sim_history *history = player->history;
    uint64_t lag_ns = 100 * LS_MS + (sim_is_spectator(player) ? history->settings.spectator_delay_ns : 0);
    uint64_t lag_frames = 1 + lag_ns * history->settings.tick_rate * history->speed / 1000 / LS_SECOND;
    return !player->reconnecting && !history->ended && !history->paused &&
           history->server_inputs >= history->ledger->inputs_known &&
           sim_stats(player)->inputs_waiting == 0 && player->steer_applied_ns == player->steered_ns &&
           sim_seen_count(history) - sim_frames(player) <= lag_frames;
}

/* After a crash, a match that has no player back cannot tell whether it would fork. */
static bool awaits_a_player(sim_world *world, const sim_player *player) {
    const sim_node *owner = world->cluster ? sim_owner_of(world, player->room) : NULL;
    ls_room_view view;
    return ls_shard_inspect(owner ? owner->shard : world->relay, player->room, &view, NULL, &(size_t){0}) &&
           view.connected == 0 &&
           world->notices[LS_NOTICE_MATCH_RESTORED] + world->notices[LS_NOTICE_MATCH_TAKEN] > 0;
}

/* A match that nobody ended or lost goes on for all who are still in it. */
static void check_still_playing(sim_world *world, const sim_player *player) {
    uint32_t frames = sim_frames(player);
    SIM_RUN_UNTIL(world,
                  !player->client || player->closed || frames == 0 || sim_frames(player) != frames ||
                      awaits_a_player(world, player) || sim_has_dead_frames(world),
                  (world->cluster ? 100 : 20) * LS_SECOND)
}

static bool has_landed_on_aim(const sim_world *world, size_t first) {
    for (size_t i = first; i < sim_input_count(world); i++) {
        if (sim_input_at(world, i)->applied && sim_input_at(world, i)->frame == sim_input_at(world, i)->aim) {
            return true;
        }
    }
    return false;
}

/* Whatever has happened to it, a player who predicts gets its inputs into their frames again. */
static void check_still_predicting(sim_world *world, sim_player *player) {
    if (!player->ticks.rollbacks || !player->client || player->closed || player->seat < 0) {
        return;
    }
    size_t first = sim_input_count(world);
    player->ticks.timing = SIM_PREDICTED;
    SIM_RUN_UNTIL(world,
                  player->closed || player->history->paused || awaits_a_player(world, player) ||
                      has_landed_on_aim(world, first) || sim_has_dead_frames(world),
                  LS_MINUTE)
    player->ticks.timing = SIM_UNTIMED;
}

/* Each of these needs a fault that the disk's records show. */
static void check_reason(const sim_world *world, const sim_player *player) {
    const sim_recording *recording = player->history ? player->history->recording : NULL;
    bool is_whole = recording && sim_recording_is_whole(recording);
    SIM_CHECK(world, player->reason != LOCKSTEP_REASON_PROTOCOL_ERROR);
    SIM_CHECK(world, player->reason != LOCKSTEP_REASON_OUT_OF_MEMORY || sim_heap.failures > 0);
    SIM_CHECK(world, player->reason != LOCKSTEP_REASON_HISTORY_MISMATCH);
    SIM_CHECK(world, player->reason != LOCKSTEP_REASON_HANDSHAKE_TOO_LARGE || player->up.mtu > 0);
    SIM_CHECK(world,
              player->reason != LOCKSTEP_REASON_WRONG_RELAY_KEY ||
                  (player->is_pinned && (player->was_offered_no_key || player->was_offered_another_key)));
    SIM_CHECK(world, player->reason != LOCKSTEP_REASON_SERVER_STOPPED || !is_whole);
    SIM_CHECK(world, player->reason != LOCKSTEP_REASON_MATCH_INTERRUPTED || !is_whole);
    SIM_CHECK(world, player->reason != LOCKSTEP_REASON_MATCH_GONE || !is_whole || recording->released ||
                         player->history->ledger->settlings > 0);
}

/* What the scenarios reached, so that they cannot fall silent unnoticed. */
enum reached {
    FRAMES,
    INPUTS,
    RESTORES,
    UNRECORDED,
    READS,
    DISK_FAILURES,
    INTERRUPTED,
    EVIDENCE,
    DESYNCS,
    SNAPSHOTS,
    MESSAGES,
    PAUSES,
    SPEEDS,
    KICKS,
    RESULTS,
    UNCONFIRMED,
    ROSTERS,
    SERVER_INPUTS,
    OPERATOR_ENDS,
    SETTLED_AGAIN,
    DRAINS,
    DATAGRAMS,
    WEBSOCKETS,
    MOVES,
    SPENT_ROOMS,
    FULL,
    CLOCK_JUMPS,
    FAILED_ALLOCATIONS,
    MEDDLED,
    BAD_TOKENS,
    EXPIRED_TOKENS,
    OTHER_VERSIONS,
    PINNED_JOINS,
    BARE_JOINS,
    WRONG_RELAY_KEYS,
    ROLLBACKS,
    RIGHT_GUESSES,
    CANCELLED_EFFECTS,
    PREDICTED_SNAPSHOTS,
    QUEUED_PLAYERS,
    CODES,
    REMATCHES,
    REQUEUES,
    IDLERS,
    TAKEOVERS, /* from here on, only in a cluster */
    HANDOVERS,
    FENCED,
    DEAD_FRAMES,
    REACHED_COUNT
};

static const char *const reached_names[REACHED_COUNT] = {"frames",
                                                         "inputs",
                                                         "restores",
                                                         "unrecorded",
                                                         "reads",
                                                         "disk failures",
                                                         "interrupted",
                                                         "evidence",
                                                         "desyncs",
                                                         "snapshots",
                                                         "messages",
                                                         "pauses",
                                                         "speeds",
                                                         "kicks",
                                                         "results",
                                                         "unconfirmed",
                                                         "rosters",
                                                         "server inputs",
                                                         "operator's ends",
                                                         "settled again",
                                                         "drains",
                                                         "datagrams",
                                                         "WebSockets",
                                                         "moves",
                                                         "spent rooms",
                                                         "refusals as full",
                                                         "seeds with clock jumps",
                                                         "failed allocations",
                                                         "datagrams sent again",
                                                         "bad tokens",
                                                         "expired tokens",
                                                         "other versions",
                                                         "joins with a pin",
                                                         "joins without an envelope",
                                                         "wrong relay keys",
                                                         "rollbacks",
                                                         "right guesses",
                                                         "cancelled effects",
                                                         "snapshots of predicting players",
                                                         "players from a queue",
                                                         "joins by code",
                                                         "rematches",
                                                         "moves between lobbies",
                                                         "idle players",
                                                         "matches taken",
                                                         "of them moved",
                                                         "owners fenced",
                                                         "seeds that ended at dead frames"};

static void count_search(const sim_player *player, uint64_t *totals) {
    totals[QUEUED_PLAYERS] += player->searches && player->history;
    totals[CODES] += player->search_kind == LOCKSTEP_SEARCH_CODE && player->joined;
    totals[REMATCHES] += player->search_kind == LOCKSTEP_SEARCH_REMATCH && player->history;
    totals[REQUEUES] += player->moves;
    totals[IDLERS] += player->reason == LOCKSTEP_REASON_IDLE;
}

static void count_reached(const sim_world *world, uint64_t *totals) {
    totals[RESTORES] += world->disk.restores[LS_RESTORED];
    totals[UNRECORDED] += world->notices[LS_NOTICE_UNRECORDED];
    totals[READS] += world->disk.jobs[LS_JOB_READ];
    totals[DISK_FAILURES] += world->disk.failures;
    totals[EVIDENCE] += LS_ITEM_COUNT(&world->disk.evidence, sim_evidence);
    totals[DESYNCS] += world->notices[LS_NOTICE_DESYNC];
    totals[WEBSOCKETS] += world->websockets;
    totals[MOVES] += world->notices[LS_NOTICE_MOVED];
    totals[SPENT_ROOMS] += world->disk.entries[LS_TARGET_SPENT_ROOMS];
    totals[CLOCK_JUMPS] += world->clock_error_ns != 0;
    totals[FAILED_ALLOCATIONS] += sim_heap.failures;
    totals[TAKEOVERS] += world->notices[LS_NOTICE_MATCH_TAKEN];
    totals[HANDOVERS] += world->notices[LS_NOTICE_MATCH_MOVED];
    totals[FENCED] += world->notices[LS_NOTICE_MATCH_FENCED];
    totals[DEAD_FRAMES] += sim_has_dead_frames(world);
    totals[MEDDLED] += scenario_forget_overheard();
    for (size_t i = 0; i < sim_input_count(world); i++) {
        totals[INPUTS] += sim_input_at(world, i)->applied;
    }
    for (uint32_t i = 0; i < world->player_count; i++) {
        totals[SNAPSHOTS] += world->players[i]->game.taken;
        totals[FULL] += world->players[i]->reason == LOCKSTEP_REASON_SERVER_FULL;
        totals[BAD_TOKENS] += world->players[i]->reason == LOCKSTEP_REASON_BAD_TOKEN;
        totals[EXPIRED_TOKENS] += world->players[i]->reason == LOCKSTEP_REASON_TOKEN_EXPIRED;
        totals[OTHER_VERSIONS] += world->players[i]->reason == LOCKSTEP_REASON_GAME_VERSION;
        totals[PINNED_JOINS] += world->players[i]->joined && world->players[i]->is_pinned;
        totals[BARE_JOINS] += world->players[i]->joined && world->players[i]->gets_no_relay_key;
        totals[WRONG_RELAY_KEYS] += world->players[i]->reason == LOCKSTEP_REASON_WRONG_RELAY_KEY;
        totals[ROLLBACKS] += world->players[i]->ticks.rollbacks;
        totals[RIGHT_GUESSES] += world->players[i]->ticks.right_guesses;
        totals[CANCELLED_EFFECTS] += world->players[i]->ticks.cancellations;
        totals[PREDICTED_SNAPSHOTS] += world->players[i]->ticks.rollbacks ? world->players[i]->game.taken : 0;
        count_search(world->players[i], totals);
        totals[MESSAGES] += sim_message_count(world->players[i]);
    }
    for (size_t i = 0; i < LS_ITEM_COUNT(&world->histories, sim_history *); i++) {
        const sim_history *history = LS_ITEMS(&world->histories, sim_history *)[i];
        totals[FRAMES] += sim_seen_count(history);
        totals[ROSTERS] += history->ledger->roster.size > 0;
        totals[SERVER_INPUTS] += history->server_inputs;
        totals[OPERATOR_ENDS] += history->end_cause == LOCKSTEP_END_OPERATOR;
        totals[INTERRUPTED] += history->ledger->cause == LOCKSTEP_END_INTERRUPTED;
        totals[SETTLED_AGAIN] += history->ledger->settlings > 1;
        totals[UNCONFIRMED] += history->outcome == LOCKSTEP_OUTCOME_UNCONFIRMED;
        totals[RESULTS] += history->end_cause == LOCKSTEP_END_RESULT;
        for (size_t at = 0; at < LS_ITEM_COUNT(&history->events, sim_event); at++) {
            uint32_t type = LS_ITEMS(&history->events, sim_event)[at].type;
            totals[PAUSES] += type == LOCKSTEP_FRAME_PAUSED;
            totals[SPEEDS] += type == LOCKSTEP_FRAME_SPEED;
            totals[KICKS] += type == LOCKSTEP_FRAME_KICKED;
        }
    }
}

/* Once it is drained the server may go, and nobody who is in a match is left short of its end. */
static void drain(sim_world *world) {
    sim_drain_server(world);
    scenario_steer_all(world, LS_COMMAND_END);
    SIM_RUN_UNTIL(world, ls_shard_is_drained(world->relay), LS_MINUTE)
    sim_stop_server(world);
    sim_run(world, LS_SECOND);
    for (uint32_t i = 0; i < world->player_count; i++) {
        const sim_player *player = world->players[i];
        SIM_CHECK(world, !player->client || player->closed || !player->history || player->end);
    }
}

static void set_up(sim_world *world) {
    world->has_true_labels = chance(world, 0.5);
    scenario_shake_server(world);
    bool is_pattern = chance(world, 0.4);
    scenario_add_room(world, is_pattern ? "duel-*" : "the one");
    scenario_gather(world, is_pattern ? "duel-0" : "the one");
    if (chance(world, 0.2)) {
        scenario_add_room(world, "第二间");
        scenario_gather(world, "第二间");
    }
    if (has_queue(world)) {
        scenario_add_queue(world);
    }
    if (is_operated(world)) {
        scenario_add_room(world, "made-*")->api_only = true;
    }
}

/* Runs until the last freeze is over. */
static void heal_all(sim_world *world) {
    uint64_t thawed_ns = ls_max(world->stalled_until_ns, world->disk.stalled_until_ns);
    sim_heap.failing_count = 0;
    sim_disk_heal(&world->disk);
    for (uint32_t i = 0; i < world->player_count; i++) {
        heal(world->players[i]);
        thawed_ns = ls_max(thawed_ns, world->players[i]->frozen_until_ns);
    }
    for (size_t i = 0; world->cluster && i < SIM_NODES; i++) {
        thawed_ns = ls_max(thawed_ns, world->cluster->nodes[i].frozen_until_ns);
    }
    if (world->cluster) {
        sim_cluster_heal(world);
    } else if (is_operated(world)) {
        scenario_steer_all(world, LS_COMMAND_RESUME);
    }
    sim_run(world, ls_excess(thawed_ns, world->now_ns) + 2 * LS_SECOND);
}

/* A match that is changing hands takes no command, so a cluster's operator keeps trying. */
static bool resume_all(sim_world *world) {
    if (world->cluster && (world->now_ns - world->start_ns) / LS_MS % 1000 == 0) {
        scenario_steer_all(world, LS_COMMAND_RESUME);
    }
    return false;
}

static bool has_only_nodes(sim_world *world) {
    const char *keys = sim_store_call(&world->cluster->store, "lasting_keys");
    return !strstr(keys, "sim:match:") && !strstr(keys, "sim:replay:") && !strstr(keys, "sim:state:") &&
           !strstr(keys, "sim:name:") && !strstr(keys, "sim:games") && !strstr(keys, "sim:owned:");
}

/* Every match is announced, also one that nobody came back to, and the store then lets go of it. */
static void wind_down(sim_world *world) {
    for (uint32_t i = 0; i < world->player_count; i++) {
        if (world->players[i]->client) {
            lockstep_client_leave(world->players[i]->client);
            sim_wake(world->players[i]);
        }
    }
    for (int turn = 0;
         !sim_has_dead_frames(world) && !(sim_cluster_has_announced_all(world) && has_only_nodes(world));
         turn++) {
        sim_trace(world, "the store holds %s", sim_store_call(&world->cluster->store, "lasting_keys"));
        SIM_CHECK(world, turn < 100);
        sim_cluster_heal(world);
        for (size_t i = 0; i < SIM_NODES; i++) {
            ls_shard_set_load(world->cluster->nodes[i].shard, 0);
        }
        scenario_steer_all(world, LS_COMMAND_END);
        sim_run(world, 5 * LS_SECOND);
    }
}

static void run_scenario(uint64_t seed, bool is_cluster, uint64_t *totals) {
    sim_world *world = sim_create(seed);
    if (is_cluster) {
        sim_cluster_start(world);
    }
    sim_heap = (sim_allocator){.watched = world};
    sim_cipher_watch(world, THROUGH_DRIVER || seed % 11 == 0);
    set_up(world);
    sim_run(world, below(world, 4 * LS_SECOND));
    for (uint64_t faults = below(world, 80); faults > 0 && !sim_has_dead_frames(world); faults--) {
        sim_run(world, skewed(world, 2 * LS_SECOND) + below(world, 200 * LS_MS));
        scenario_disturb(world);
    }
    heal_all(world);
    uint64_t healed_ns = world->now_ns + 10 * LS_SECOND; /* a retry may be that far off */
    for (uint32_t i = 0; i < world->player_count; i++) {
        sim_player *player = world->players[i];
        sim_trace(world, "waiting for player %u, at frame %u", i, sim_frames(player));
        /* A backlog of inputs drains by the frame, and so four times as slowly at the lowest speed. */
        SIM_RUN_UNTIL(world, is_settled(player) || resume_all(world), 4 * (3 * LS_MINUTE))
        check_still_playing(world, player);
        check_still_predicting(world, player);
        if (sim_has_dead_frames(world)) {
            break;
        }
        check_reason(world, player);
        if (is_cluster) {
            sim_check_cluster_close(player);
        }
        /* A list comes in one datagram of 1,000 bytes. */
        bool may_time_out =
            player->search_kind == LOCKSTEP_SEARCH_LIST && (player->up.mtu || player->down.mtu);
        /* After a loss of data a name can have two matches, and an heir takes the second only after the
         * first. */
        may_time_out |= is_cluster && world->cluster->forgot_ns && player->joined && !player->history;
        may_time_out |=
            is_cluster && player->joined && player->closed_ns < world->cluster->stalled_ns + LS_SECOND;
        SIM_CHECK(world, player->reason != LOCKSTEP_REASON_TIMED_OUT || player->closed_ns < healed_ns ||
                             may_time_out);
    }
    sim_check_views(world);
    SIM_CHECK(world, world->disk.restores[LS_RESTORE_DAMAGED] == 0);
    if (is_cluster) {
        wind_down(world);
    } else if (is_operated(world) && chance(world, 0.5)) {
        drain(world);
        totals[DRAINS]++;
    }
    count_reached(world, totals);
    sim_heap.watched = NULL;
    sim_destroy(world);
    totals[DATAGRAMS] += sim_cipher_forget();
}

static uint64_t from_environment(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    assert_true(!text || ls_parse_whole(text, UINT64_MAX, &otherwise));
    return otherwise;
}

static void every_scenario_keeps_the_contract(void **state) {
    (void)state;
    bool is_cluster = from_environment("SIM_CLUSTER", 0);
    uint64_t first = from_environment("SIM_SEED", 1);
    uint64_t count = from_environment("SIM_SEEDS", getenv("SIM_SEED") ? 1 : SEEDS_DEFAULT);
    uint64_t totals[REACHED_COUNT] = {0};
    for (uint64_t i = 0; i < count; i++) {
        run_scenario(first + i, is_cluster, totals);
    }
    for (size_t i = 0; i < REACHED_COUNT; i++) {
        print_message("%u %s%s", (unsigned)totals[i], reached_names[i], i + 1 < REACHED_COUNT ? ", " : "\n");
        assert_true(count < SEEDS_DEFAULT || totals[i] > 0 || is_cluster != (i >= TAKEOVERS));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_scenario_keeps_the_contract)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
