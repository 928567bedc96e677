/* Players who come through a queue, and the contract on where it sends them. */
#include "sim/world.h"

#include <stdio.h>
#include <string.h>

ls_room_settings *sim_add_queue(sim_world *world, uint32_t players) {
    ls_room_settings *room = sim_add_room(world, "arena-*", players, 30);
    ls_label_copy(room->queue, SIM_QUEUE);
    room->start_timeout_ns = LS_QUEUE_GRACE_NS;
    return room;
}

lockstep_search sim_search_of(lockstep_search_kind kind, uint32_t guest, ls_name identity) {
    snprintf(identity, sizeof(ls_name), "the secret of guest %u", guest);
    return (lockstep_search){.queue = SIM_QUEUE, .kind = kind, .guest = identity};
}

sim_player *sim_search(sim_world *world, lockstep_search_kind kind, uint32_t guest, const char *text) {
    ls_name identity;
    ls_name name;
    snprintf(name, sizeof name, "g%u", guest);
    lockstep_search search = sim_search_of(kind, guest, identity);
    *(kind == LOCKSTEP_SEARCH_CODE ? &search.code : &search.attributes) = text;
    return sim_search_with(world, sim_options(NULL, name), &search);
}

const lockstep_lobby *sim_lobby(sim_player *player) {
    SIM_RUN_UNTIL(player->world, lockstep_client_lobby(player->client), 5 * LS_SECOND)
    return lockstep_client_lobby(player->client);
}

void sim_check_lobby(sim_player *player) {
    const sim_world *world = player->world;
    const lockstep_lobby *lobby = lockstep_client_lobby(player->client);
    SIM_CHECK(world, lobby && player->joined && lobby->players <= lobby->seats);
    SIM_CHECK(world, lobby->host_seat < (int32_t)lobby->seats && (lobby->host_seat < 0) == !lobby->host[0]);
    bool is_first = strcmp(player->room, lobby->room) != 0;
    bool is_stranger =
        player->searches && player->search_kind == LOCKSTEP_SEARCH_QUICK && !lobby->has_started;
    for (uint32_t i = 0; world->cluster && i < player->index;
         i++) { /* a late listing may lead to its rematch */
        is_stranger &=
            world->players[i]->guest != player->guest || strcmp(world->players[i]->room, lobby->room) != 0;
    }
    bool keeps_strangers_out = !is_first || !is_stranger || !lobby->is_private;
    SIM_CHECK(world, keeps_strangers_out);
    ls_label_copy(player->room, lobby->room);
    ls_label_copy(player->code, lobby->code);
}

void sim_check_teams(const sim_world *world, const ls_room_settings *settings, const lockstep_match *match) {
    uint32_t sizes[LOCKSTEP_SEATS_MAX] = {0};
    for (uint32_t i = 0; settings->teams > 0 && i < match->player_count; i++) {
        uint32_t team = match->players[i].team;
        SIM_CHECK(world, team < settings->teams && ++sizes[team] <= settings->players / settings->teams);
    }
}
