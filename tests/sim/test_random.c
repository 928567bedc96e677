/* Random rooms, habits and faults; then the network heals, and all must reach one history.
 * SIM_SEED=N runs that seed alone, and SIM_SEEDS=N that many. */
#include <stdio.h>
#include <stdlib.h>

#include "sim/world.h"

#define SEEDS_DEFAULT 120

static uint64_t below(sim_world *world, uint64_t limit) {
    return seeded_below(&world->random, limit);
}

static bool chance(sim_world *world, double probability) {
    return sim_chance(&world->random, probability);
}

/* Mostly small, sometimes up to the limit. */
static uint64_t skewed(sim_world *world, uint64_t limit) {
    return below(world, (limit >> below(world, 8)) + 1);
}

static double share(sim_world *world, double probability, double most) {
    return chance(world, probability) ? (double)below(world, 1001) / 1000 * most : 0;
}

static void shake_pipe(sim_world *world, sim_pipe *pipe) {
    *pipe = (sim_pipe){
        .delay_ns = skewed(world, LS_SECOND),
        .jitter_ns = skewed(world, 200 * LS_MS),
        .loss = share(world, 0.6, 0.4),
        .burst_start = share(world, 0.3, 0.05),
        .burst_end = 0.2,
        .duplication = share(world, 0.3, 0.3),
        .straggling = share(world, 0.3, 0.05),
        .bandwidth = chance(world, 0.2) ? 20000 + below(world, 1000000) : 0,
        .queue_size = 3000 + below(world, 100000),
        .polices = chance(world, 0.3),
    };
}

static sim_player *launch(sim_world *world, lockstep_client_options options) {
    options.send_queue_size = chance(world, 0.3) ? 1 + (uint32_t)below(world, 3000) : 64 * LS_KIB;
    options.connect_timeout_ms = 60000;
    sim_player *player = sim_join_with(world, options);
    shake_pipe(world, &player->up);
    shake_pipe(world, &player->down);
    player->input_interval_ns = chance(world, 0.8) ? 5 * LS_MS + skewed(world, LS_SECOND) : 0;
    player->irregular = chance(world, 0.5);
    player->input_size = (uint32_t)skewed(world, 200);
    player->steer_interval_ns = chance(world, 0.3) ? 15 * LS_MS : 0;
    player->render_ns = chance(world, 0.3) ? 8 * LS_MS + below(world, 50 * LS_MS) : 0;
    return player;
}

/* Tokens let a second process take a place over, by the same name. */
static void launch_newcomer(sim_world *world, const ls_room_settings *room, uint64_t name_number,
                            bool spectates) {
    char name[24];
    char token[LOCKSTEP_TOKEN_MAX + 1];
    snprintf(name, sizeof name, "p%u", (unsigned)name_number);
    ls_claims claims = sim_claims(world, room->name, name);
    lockstep_client_options options = sim_options(room->name, name);
    options.token = room->access == LS_ACCESS_TOKEN ? sim_mint(world, &claims, token) : NULL;
    options.spectate = spectates;
    sim_player *player = launch(world, options);
    player->tap_context = (void *)room;
}

static void launch_successor(sim_player *player) {
    char ticket[LOCKSTEP_TICKET_SIZE];
    const ls_room_settings *room = player->tap_context;
    lockstep_client_options options = sim_options(room->name, NULL);
    options.ticket = ticket;
    if (lockstep_client_ticket(player->client, ticket) == LOCKSTEP_OK) {
        launch(player->world, options)->tap_context = player->tap_context;
    }
}

static void add_room(sim_world *world, const char *name) {
    static const uint32_t rates[] = {1, 5, 15, 30, 30, 60, 144, 240};
    ls_room_settings *room =
        sim_add_room(world, name, 1 + (uint32_t)below(world, 4), rates[below(world, LS_COUNT(rates))]);
    room->access = chance(world, 0.5) ? LS_ACCESS_OPEN : LS_ACCESS_TOKEN;
    room->late_join = chance(world, 0.5);
    room->frame_budget_inputs = 64 / (uint32_t)ls_min(room->tick_rate, 32) + (uint32_t)skewed(world, 190);
    room->frame_budget_size = 8000 / room->tick_rate + skewed(world, 4000);
    room->disconnect_timeout_ns = LS_SECOND + skewed(world, 10 * LS_SECOND);
    if (chance(world, 0.3)) {
        room->rejoin_timeout_ns = room->loading_timeout_ns = LS_SECOND + below(world, 10 * LS_SECOND);
    }
    if (chance(world, 0.3)) {
        room->max_duration_ns = LS_SECOND + below(world, 30 * LS_SECOND);
    }
    for (uint32_t i = 0; i < room->players; i++) {
        launch_newcomer(world, room, i, false);
    }
}

static void disturb_link(sim_world *world, sim_player *player) {
    switch (below(world, 6)) {
    case 0:
        shake_pipe(world, &player->up);
        shake_pipe(world, &player->down);
        break;
    case 1:
        (chance(world, 0.5) ? &player->up : &player->down)->down = true;
        break;
    case 2:
        sim_set_down(player, true);
        break;
    case 3:
        player->network = (uint32_t)below(world, 4);
        break;
    default:
        sim_set_down(player, false);
    }
}

static void disturb_process(sim_world *world, sim_player *player) {
    switch (below(world, 12)) {
    case 0:
        launch_successor(player);
        sim_kill(player);
        break;
    case 1:
        launch_successor(player);
        break;
    case 2:
        lockstep_client_detach(player->client);
        launch_successor(player);
        break;
    case 3:
        lockstep_client_leave(player->client);
        break;
    case 4:
    case 5:
        player->frozen_until_ns = world->now_ns + skewed(world, 10 * LS_SECOND);
        break;
    case 6:
        player->hoards = !player->hoards;
        break;
    case 7:
    case 8:
        sim_send(player, (uint32_t)below(world, LOCKSTEP_INPUT_MAX + 1));
        break;
    default:
        for (uint64_t i = skewed(world, 1000); i > 0; i--) {
            sim_send(player, (uint32_t)below(world, 20));
        }
    }
    sim_wake(player);
}

static void disturb(sim_world *world) {
    sim_player *player = world->players[below(world, world->player_count)];
    uint64_t kind = below(world, 100);
    if (kind < 3) {
        sim_stall(world, skewed(world, 8 * LS_SECOND));
    } else if (kind < 15) {
        launch_newcomer(world, &world->rooms[below(world, world->settings.room_count)], below(world, 6),
                        kind < 7);
    } else if (player->client) {
        (kind < 70 ? disturb_link : disturb_process)(world, player);
    }
}

static void heal(sim_player *player) {
    player->up = player->down = (sim_pipe){.delay_ns = 20 * LS_MS};
    player->input_interval_ns = player->steer_interval_ns = 0;
    player->hoards = false;
    sim_wake(player);
}

static bool is_settled(const sim_player *player) {
    if (!player->client || player->closed) {
        return true;
    }
    if (!player->history) {
        return player->joined && !player->reconnecting && sim_stats(player)->server_frame == 0;
    }
    const sim_history *history = player->history;
    size_t frames = sim_seen_count(history);
    return !player->reconnecting && !history->ended && sim_stats(player)->inputs_waiting == 0 &&
           player->steer_applied_ns == player->steered_ns &&
           frames - sim_frames(player) <= 1 + history->settings.tick_rate / 10;
}

static void run_scenario(uint64_t seed, ls_relay_counters *totals) {
    sim_world *world = sim_create(seed);
    add_room(world, "one");
    if (chance(world, 0.3)) {
        add_room(world, "二");
    }
    sim_run(world, below(world, 10 * LS_SECOND));
    for (uint64_t faults = below(world, 60); faults > 0; faults--) {
        sim_run(world, below(world, LS_SECOND));
        disturb(world);
    }
    for (uint32_t i = 0; i < world->player_count; i++) {
        heal(world->players[i]);
    }
    sim_run(world, 13 * LS_SECOND); /* past the longest freeze */
    uint64_t healed_ns = world->now_ns;
    for (uint32_t i = 0; i < world->player_count; i++) {
        const sim_player *player = world->players[i];
        SIM_RUN_UNTIL(world, is_settled(player), 3 * LS_MINUTE)
        SIM_CHECK(world, player->reason != LOCKSTEP_REASON_PROTOCOL_ERROR);
        SIM_CHECK(world, player->reason != LOCKSTEP_REASON_TIMED_OUT || player->closed_ns < healed_ns);
    }
    totals->frames += sim_counters(world).frames;
    totals->inputs += sim_counters(world).inputs;
    sim_destroy(world);
}

static uint64_t from_environment(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    assert_true(!text || ls_parse_whole(text, UINT64_MAX, &otherwise));
    return otherwise;
}

static void every_scenario_keeps_the_contract(void **state) {
    (void)state;
    uint64_t first = from_environment("SIM_SEED", 1);
    uint64_t count = from_environment("SIM_SEEDS", getenv("SIM_SEED") ? 1 : SEEDS_DEFAULT);
    ls_relay_counters totals = {0};
    for (uint64_t i = 0; i < count; i++) {
        run_scenario(first + i, &totals);
    }
    print_message("%u seeds: %u frames, %u inputs\n", (unsigned)count, (unsigned)totals.frames,
                  (unsigned)totals.inputs);
    assert_true(count < 10 || totals.inputs > 100 * count);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_scenario_keeps_the_contract)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
