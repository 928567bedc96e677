/* What happens to the relays and the store of a cluster in a scenario. */
#include "sim/scenario.h"

static sim_node *pick_node(sim_world *world) {
    sim_node *owner = sim_owner_of(world, world->players[below(world, world->player_count)]->room);
    return owner && chance(world, 0.7) ? owner : &world->cluster->nodes[below(world, SIM_NODES)];
}

static void disturb_store(sim_world *world) {
    sim_store *store = &world->cluster->store;
    switch (below(world, 6)) {
    case 0:
        store->is_down = true;
        break;
    case 1:
        store->is_full = true;
        break;
    case 2:
        store->latency_ns = skewed(world, 300 * LS_MS);
        break;
    case 3:
        sim_cluster_lose_data(world, "wipe");
        break;
    default:
        sim_store_call(store, "save");
        sim_run(world, skewed(world, 2 * LS_SECOND));
        sim_cluster_lose_data(world, "go_back");
    }
}

static void partition(sim_world *world, sim_node *node) {
    uint64_t players = chance(world, 0.5) ? SIM_ALL_PLAYERS : seeded_64(&world->random);
    uint64_t kind = below(world, 6);
    node->loses_requests = kind % 3 == 0;
    node->loses_replies = kind % 3 == 1;
    node->deaf_to = chance(world, 0.6) ? players : 0;
    node->mute_to = chance(world, 0.6) ? players : 0;
}

static void move_room(sim_world *world) {
    const char *room = world->players[below(world, world->player_count)]->room;
    const char *relay =
        chance(world, 0.5) ? world->cluster->nodes[below(world, SIM_NODES)].relay.address : NULL;
    if (room[0] && sim_focus(world, room, false)) {
        sim_command(world, (ls_command){.type = LS_COMMAND_MOVE, .room = room, .relay = relay});
    }
}

static size_t count_staying(const sim_world *world) {
    size_t count = 0;
    for (size_t i = 0; i < SIM_NODES; i++) {
        count += world->cluster->nodes[i].shard && !world->cluster->nodes[i].is_draining;
    }
    return count;
}

void scenario_disturb_cluster(sim_world *world) {
    sim_node *node = pick_node(world);
    uint64_t kind = below(world, 20);
    bool may_go = node->shard && count_staying(world) > 1;
    sim_trace(world, "fault %u at %s", (unsigned)kind, node->relay.address);
    if (kind < 3 && may_go) {
        sim_node_lose_host(node);
    } else if (kind < 5 && may_go) {
        sim_node_kill(node);
        sim_run(world, skewed(world, 4 * LS_SECOND));
        sim_node_start(node);
    } else if (kind < 6 && may_go && node->frozen_until_ns <= world->now_ns) {
        sim_node_drain(node);
    } else if (kind < 8) {
        node->frozen_until_ns = world->now_ns + skewed(world, 16 * LS_SECOND);
    } else if (kind < 10) {
        partition(world, node);
    } else if (kind < 12) {
        disturb_store(world);
    } else if (kind < 15) {
        move_room(world);
    } else {
        sim_cluster_heal(world);
    }
    sim_cluster_wake(world);
}
