#include "cluster/redis.h"

#include <sodium.h>
#include <string.h>

#define INFO_VALUE_SIZE 32

static ls_redis_result call(ls_redis *redis, const char *const *head, ls_strings *reply) {
    return ls_redis_connection_call(&redis->connection, head, (ls_bytes){0}, reply);
}

static ls_redis_result authenticate(ls_redis *redis, ls_strings *reply) {
    const ls_redis_url *url = &redis->settings.redis;
    const char *const with_user[] = {"AUTH", url->user, url->password, NULL};
    const char *const without[] = {"AUTH", url->password, NULL};
    char database[INFO_VALUE_SIZE];
    snprintf(database, sizeof database, "%u", (unsigned)url->database);
    ls_redis_result result =
        url->password[0] ? call(redis, url->user[0] ? with_user : without, reply) : LS_REDIS_OK;
    return result || url->database == 0 ? result
                                        : call(redis, (const char *const[]){"SELECT", database, NULL}, reply);
}

/* `name` is as in "\nrole:". Gives an empty text if INFO lacks it. */
static const char *info_value(const ls_strings *info, const char *name, char value[INFO_VALUE_SIZE]) {
    const uint8_t *found = memmem(info->bytes.data, info->bytes.size, name, strlen(name));
    size_t at = found ? (size_t)(found - info->bytes.data) + strlen(name) : info->bytes.size;
    size_t size = 0;
    while (at < info->bytes.size && size + 1 < INFO_VALUE_SIZE && info->bytes.data[at] > ' ') {
        value[size++] = (char)info->bytes.data[at++];
    }
    value[size] = '\0';
    return value;
}

/* Checks that this Redis is a primary that keeps its keys. It asks INFO, since hosted services turn CONFIG
 * off. */
static ls_redis_result inspect(ls_redis *redis, ls_strings *reply) {
    ls_redis_result result = call(redis, (const char *const[]){"INFO", NULL}, reply);
    char value[INFO_VALUE_SIZE];
    redis->evicts = false;
    redis->risk[0] = '\0';
    if (result == LS_REDIS_UNFIT || (!result && reply->count == 0)) {
        snprintf(redis->risk, sizeof redis->risk,
                 "it does not answer INFO, so it is unknown whether it evicts keys");
        return LS_REDIS_OK;
    }
    if (result) {
        return result;
    }
    if (strcmp(info_value(reply, "\ncluster_enabled:", value), "1") == 0) {
        return ls_redis_fail(&redis->connection, LS_REDIS_UNFIT,
                             "it is a node of a Redis Cluster; use a Redis with one primary");
    }
    if (strcmp(info_value(reply, "\nrole:", value), "slave") == 0) {
        return ls_redis_fail(&redis->connection, LS_REDIS_DOWN, "it is a replica");
    }
    redis->evicts = strcmp(info_value(reply, "\nmaxmemory:", value), "0") != 0 &&
                    info_value(reply, "\nmaxmemory_policy:", value)[0] && strcmp(value, "noeviction") != 0;
    if (redis->evicts) {
        snprintf(redis->risk, sizeof redis->risk,
                 "its maxmemory-policy is %s, so it may evict matches or spent tokens; set it to noeviction",
                 value);
    }
    return LS_REDIS_OK;
}

static ls_redis_result load_script(ls_redis *redis, ls_strings *reply) {
    ls_redis_result result = call(redis, (const char *const[]){"SCRIPT", "LOAD", redis->script, NULL}, reply);
    ls_bytes rest = ls_strings_bytes(reply);
    ls_string_copy(redis->script_id, sizeof redis->script_id, ls_strings_take(&rest));
    return result;
}

static ls_redis_result close_on_failure(ls_redis *redis, ls_redis_result result) {
    if (result) {
        ls_redis_connection_close(&redis->connection);
    }
    return result;
}

static ls_redis_result connect_if_closed(ls_redis *redis) {
    if (redis->connection.context) {
        return LS_REDIS_OK;
    }
    ls_strings reply = {0};
    ls_redis_result result = ls_redis_connection_open(&redis->connection, &redis->settings);
    result = result ? result : authenticate(redis, &reply);
    result = result ? result : inspect(redis, &reply);
    result = result || !redis->script ? result : load_script(redis, &reply);
    ls_buffer_free(&reply.bytes);
    return close_on_failure(redis, result);
}

ls_redis_result ls_redis_call(ls_redis *redis, const char *const *head, ls_bytes tail, ls_strings *reply) {
    ls_redis_result result = connect_if_closed(redis);
    return close_on_failure(redis, result ? result
                                          : ls_redis_connection_call(&redis->connection, head, tail, reply));
}

ls_redis_result ls_redis_run(ls_redis *redis, ls_bytes arguments, ls_strings *reply) {
    return ls_redis_call(redis, (const char *const[]){"EVALSHA", redis->script_id, "0", NULL}, arguments,
                         reply);
}

void ls_redis_free(ls_redis *redis) {
    ls_redis_connection_close(&redis->connection);
    sodium_memzero(&redis->settings, sizeof redis->settings);
}
