/* The random parts of a scenario. All choices come from the world's seed. */
#ifndef TESTS_SIM_SCENARIO_H
#define TESTS_SIM_SCENARIO_H

#include "sim/world.h"

static inline uint64_t below(sim_world *world, uint64_t limit) {
    return seeded_below(&world->random, limit);
}

static inline bool chance(sim_world *world, double probability) {
    return sim_chance(&world->random, probability);
}

/* Mostly small, sometimes up to the limit. */
static inline uint64_t skewed(sim_world *world, uint64_t limit) {
    return below(world, (limit >> below(world, 8)) + 1);
}

static inline double share(sim_world *world, double probability, double most) {
    return chance(world, probability) ? (double)below(world, 1001) / 1000 * most : 0;
}

/* Two seeds in three have an operator. */
static inline bool is_operated(const sim_world *world) {
    return world->seed % 3 != 0;
}

/* On half of the seeds, players may aim inputs, send one a tick, and predict. */
static inline bool has_ticks(const sim_world *world) {
    return world->seed % 4 < 2;
}

/* One seed in three has a queue. */
static inline bool has_queue(const sim_world *world) {
    return world->seed % 9 < 3;
}

/* A room or a pattern with random settings, and the first members of a room. */
ls_room_settings *scenario_add_room(sim_world *world, const char *name);
void scenario_gather(sim_world *world, const char *name);

/* Random settings for the whole server, before the first room. */
void scenario_shake_server(sim_world *world);

/* Random settings in place of its present ones. */
void scenario_shake_room(sim_world *world, ls_room_settings *room);

/* A process with random habits and a random link. The search may be NULL. */
sim_player *scenario_launch(sim_world *world, lockstep_client_options options, const lockstep_search *search);
void scenario_launch_newcomer(sim_world *world, const char *room, uint64_t name_number, ls_role role);

/* One fault, or one thing that a member or the operator does. */
void scenario_disturb(sim_world *world);

/* ---- scenario_meddler.c ---- */

/* A player's tap. */
bool scenario_overhear(sim_player *player, bool upward, ls_bytes datagram);

/* Sends a few of the overheard datagrams again, either way. */
void scenario_meddle(sim_world *world);

/* After a scenario. Returns how many were sent again. */
uint64_t scenario_forget_overheard(void);

/* ---- scenario_cluster.c ---- */

/* One fault of a relay, the network or the store; or a move; or the end of all faults. */
void scenario_disturb_cluster(sim_world *world);

/* ---- scenario_queue.c ---- */

/* A queue with random settings, and its first players. */
void scenario_add_queue(sim_world *world);

/* A search, some rematches, and some requests by hosts and by those who are not. */
void scenario_search(sim_world *world);

/* ---- scenario_operator.c ---- */

/* A few orders, commands, reloads or a drain. */
void scenario_operate(sim_world *world);

/* One command for each lobby and running match. */
void scenario_steer_all(sim_world *world, ls_command_type type);

#endif
