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

/* A room with random settings, and its first members. */
void scenario_add_room(sim_world *world, const char *name);

/* One fault, or one thing that a member does. */
void scenario_disturb(sim_world *world);

#endif
