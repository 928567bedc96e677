/* What an operator and a backend do in a scenario. */
#include "sim/scenario.h"

#include <stdio.h>
#include <string.h>

#define ORDERED_ROOMS 2

static void name_room(sim_world *world, ls_name room) {
    const ls_room_settings *rule = &world->rooms[below(world, world->settings.room_count)];
    memcpy(room, rule->name, sizeof(ls_name));
    const char *known = rule->queue[0] ? world->players[below(world, world->player_count)]->room : "";
    char *star = strchr(room, '*');
    if (known[0]) {
        memcpy(room, known, sizeof(ls_name));
    } else if (star) {
        *star = (char)('0' + below(world, ORDERED_ROOMS));
    }
}

/* From so few values that an order is often a repeat. */
static void order_room(sim_world *world, const char *room) {
    ls_reservation roster[] = {{"player1", 2, 7, "sword", 5}, {"player0", 0, 8, "", 0}};
    uint64_t kind = below(world, 4);
    ls_create_request order = {.room = room,
                               .seats = kind == 1 ? 4 : 0,
                               .seed = {kind % 2 == 0, 42},
                               .metadata = kind == 2 ? "островок" : NULL,
                               .roster = roster,
                               .roster_count = kind < 2 ? 2 : 0};
    if (sim_create_room(world, order).status != LS_COMMAND_DONE) {
        return;
    }
    uint32_t players = order.roster_count ? 2 : sim_view(world, room).seats;
    for (uint32_t i = chance(world, 0.2); i < players; i++) {
        scenario_launch_newcomer(world, room, i, LS_ROLE(PLAYER));
    }
}

/* A key stands for its bytes, as it does for a backend that tries again. */
static void put_inputs(sim_world *world, const char *room) {
    for (uint64_t left = 1 + (chance(world, 0.2) ? skewed(world, 300) : 0); left > 0; left--) {
        uint8_t data[LOCKSTEP_INPUT_MAX];
        char key[24];
        bool has_key = chance(world, 0.6);
        size_t number = has_key ? skewed(world, 200) : seeded_32(&world->random);
        size_t size = number % 16 == 15 ? number * 977 % (sizeof data + 1) : number % 16 * 9;
        snprintf(key, sizeof key, "k%zu", number);
        sim_fill_input(number, data, size);
        ls_command command = {
            .type = LS_COMMAND_INPUT, .room = room, .input = {data, size}, .key = has_key ? key : NULL};
        SIM_CHECK(world, sim_command(world, command).status != LS_COMMAND_INVALID);
    }
}

static void give_command(sim_world *world, const char *room) {
    static const ls_command_type types[] = {LS_COMMAND_START,  LS_COMMAND_PAUSE,  LS_COMMAND_PAUSE,
                                            LS_COMMAND_RESUME, LS_COMMAND_RESUME, LS_COMMAND_RESUME,
                                            LS_COMMAND_SPEED,  LS_COMMAND_SPEED,  LS_COMMAND_KICK,
                                            LS_COMMAND_START,  LS_COMMAND_END};
    const char *role = chance(world, 0.9) ? "player" : "referee";
    char player[24];
    snprintf(player, sizeof player, "%s%u", role, (unsigned)below(world, 6));
    ls_command command = {.type = types[below(world, LS_COUNT(types))], .room = room};
    command.speed = LOCKSTEP_SPEED_MIN + (uint32_t)skewed(world, LOCKSTEP_SPEED_MAX);
    command.player = chance(world, 0.5) ? player : NULL;
    command.seat = (uint32_t)below(world, 5);
    sim_command(world, command);
}

static void reload(sim_world *world) {
    scenario_shake_room(world, &world->rooms[below(world, world->settings.room_count)]);
    (chance(world, 0.5) ? sim_rotate_secret : sim_reload)(world);
}

void scenario_operate(sim_world *world) {
    ls_name room;
    name_room(world, room);
    /* Several at once, so that they meet in one frame and on the way to the disk. */
    do {
        uint64_t kind = below(world, 50);
        if (!sim_focus(world, room, kind < 12) || sim_has_dead_frames(world)) {
            return;
        }
        if (kind == 0 && !world->cluster) {
            sim_drain_server(world);
        } else if (kind == 1 && chance(world, 0.5)) {
            ls_shard_set_load(world->relay, chance(world, 0.5) ? 1000 : 0);
        } else if (kind < 4) {
            reload(world);
        } else {
            (kind < 12 ? order_room : kind < 32 ? put_inputs : give_command)(world, room);
        }
        sim_check_views(world);
        sim_run(world, chance(world, 0.5) ? skewed(world, 100 * LS_MS) : 0);
    } while (chance(world, 0.6));
}

static void steer_relay(sim_world *world, ls_command_type type) {
    ls_room_view views[64];
    ls_room_page page = {.rooms = views, .capacity = LS_COUNT(views)};
    ls_shard_list(world->relay, &page);
    for (size_t i = 0; i < page.count; i++) {
        if (!world->cluster || (sim_owner_of(world, views[i].room) &&
                                sim_owner_of(world, views[i].room)->shard == world->relay)) {
            sim_steer(world, views[i].room, type);
        }
    }
}

void scenario_steer_all(sim_world *world, ls_command_type type) {
    for (size_t i = 0; i < (world->cluster ? SIM_NODES : 1); i++) {
        ls_shard *relay = world->cluster ? world->cluster->nodes[i].shard : world->relay;
        if (relay) {
            world->relay = relay;
            steer_relay(world, type);
        }
    }
}
