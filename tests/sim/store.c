#include <lauxlib.h>
#include <lualib.h>
#include <string.h>

#include "sim/world.h"

static void require(sim_store *store, int error) {
    if (error) {
        sim_fail(store->world, __FILE__, __LINE__, lua_tostring(store->lua, -1));
    }
}

/* The script stays at the bottom of Lua's stack. */
void sim_store_open(sim_store *store, sim_world *world) {
    *store = (sim_store){.latency_ns = 200 * LS_US, .world = world, .lua = luaL_newstate()};
    SIM_CHECK(world, store->lua);
    luaL_openlibs(store->lua);
    require(store, luaL_dofile(store->lua, SOURCE_DIR "/tests/sim/redis.lua"));
    require(store, luaL_loadbuffer(store->lua, ls_store_script, strlen(ls_store_script), "store.lua"));
}

void sim_store_close(sim_store *store) {
    lua_close(store->lua);
}

void sim_store_run(sim_store *store, ls_bytes arguments, ls_strings *reply) {
    lua_State *lua = store->lua;
    lua_settop(lua, 1);
    lua_pushboolean(lua, store->is_full);
    lua_setglobal(lua, "is_full");
    lua_getglobal(lua, "run");
    lua_pushvalue(lua, 1);
    lua_newtable(lua);
    int count = 0;
    for (ls_bytes each; ls_strings_next(&arguments, &each);) {
        lua_pushlstring(lua, (const char *)each.data, each.size);
        lua_rawseti(lua, -2, ++count);
    }
    uint64_t now_ms = SIM_UNIX_START_S * 1000 + (store->world->now_ns - store->world->start_ns) / LS_MS;
    lua_pushnumber(lua, (lua_Number)now_ms);
    require(store, lua_pcall(lua, 3, 1, 0));
    ls_strings_clear(reply);
    for (int i = 1; i <= (int)lua_objlen(lua, 2); i++, lua_pop(lua, 1)) {
        size_t size = 0;
        lua_rawgeti(lua, 2, i);
        SIM_CHECK(store->world, lua_type(lua, -1) == LUA_TSTRING);
        const char *text = lua_tolstring(lua, -1, &size);
        ls_strings_add(reply, (ls_bytes){(const uint8_t *)text, size});
    }
}

const char *sim_store_call(sim_store *store, const char *function) {
    lua_settop(store->lua, 1);
    lua_getglobal(store->lua, function);
    require(store, lua_pcall(store->lua, 0, 1, 0));
    return lua_tostring(store->lua, -1);
}
