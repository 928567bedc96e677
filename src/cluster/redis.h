/* A client of the cluster's Redis. It connects when it is first used and again after any failure, which is
 * how it follows a failover. Its calls block, so they are for a thread of the pool, one at a time. */
#ifndef LS_CLUSTER_REDIS_H
#define LS_CLUSTER_REDIS_H

#include "cluster/connection.h"

/* Set `settings` and `script`, and leave the rest zero. */
typedef struct ls_redis {
    ls_cluster_settings settings;
    const char *script; /* for ls_redis_run(), or NULL */

    ls_redis_connection connection; /* its `problem` says why a call failed */
    char script_id[41];
    /* Why this Redis could lose our keys, or why that is unknown, as of the latest connect. Empty if it is
     * sound. */
    char risk[LS_REDIS_PROBLEM_SIZE];
    bool evicts;
} ls_redis;

/* `head` ends with NULL, and `tail` is the bytes of an ls_strings. A command that blocks in Redis must end
 * well within LS_REDIS_TIMEOUT_S. */
ls_redis_result ls_redis_call(ls_redis *redis, const char *const *head, ls_bytes tail, ls_strings *reply);

/* Runs the script, with no keys. */
ls_redis_result ls_redis_run(ls_redis *redis, ls_bytes arguments, ls_strings *reply);

/* Also wipes the settings, which hold the password. */
void ls_redis_free(ls_redis *redis);

#endif
