/* Keeps the store's copy of each of this shard's matches up to date. */
#ifndef LS_RELAY_CLUSTER_COPIES_H
#define LS_RELAY_CLUSTER_COPIES_H

#include "relay/cluster/node.h"

/* Adds an operation for every room that has changed or gone to the request. */
void ls_copies_tell(ls_shard *shard);

/* Each takes the fields of a reply's record. */
void ls_copies_take_put(ls_shard *shard, const ls_bytes *fields);
void ls_copies_take_succession(ls_shard *shard, const ls_bytes *fields);

/* After the reply, or the failure. What the store has not confirmed is told again. */
void ls_copies_finish(ls_shard *shard, bool succeeded);

/* The store may have forgotten anything, or given any match away. */
void ls_copies_start_over(ls_shard *shard);

/* A read of the replay, for a copy that is far behind. Such a job has the tag 0. */
void ls_copies_take_read(ls_room *room, const ls_job *job, bool succeeded);

/* The bytes that the store lacks. */
uint64_t ls_copies_lag(const ls_shard *shard);

#endif
