/* A cluster's store: the product's script, in Lua, on a Redis in memory (redis.lua). */
#ifndef TESTS_SIM_STORE_H
#define TESTS_SIM_STORE_H

#include "base/string_list.h"

typedef struct sim_world sim_world;

/* A test sets the first group, at any time. */
typedef struct sim_store {
    uint64_t latency_ns; /* each way */
    bool is_down;
    bool is_full;

    sim_world *world;
    struct lua_State *lua;
} sim_store;

void sim_store_open(sim_store *store, sim_world *world);
void sim_store_close(sim_store *store);

/* Runs the script. */
void sim_store_run(sim_store *store, ls_bytes arguments, ls_strings *reply);

/* Calls a function of redis.lua without arguments. Returns its text, which is valid until the next call. */
const char *sim_store_call(sim_store *store, const char *function);

#endif
