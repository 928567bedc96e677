/* The limits that all of a server's shards keep together. Somebody is anonymous who joins an open room
 * without a token, and cannot take the server's token_reserve. */
#ifndef LS_RELAY_SESSION_CAPACITY_H
#define LS_RELAY_SESSION_CAPACITY_H

#include "relay/context.h"

/* Lets the other shards see what this one holds now. */
void ls_capacity_publish(ls_shard *shard);

/* NULL, or a phrase about the server that says why it can open no lobby with these settings. */
const char *ls_capacity_lack_of_room(const ls_shard *shard, const ls_room_settings *settings,
                                     bool is_anonymous);

/* Members of other shards' ended matches do not count, since this shard cannot make those give way. */
bool ls_capacity_has_place(const ls_shard *shard, bool is_anonymous);

/* Whether one more snapshot of such a room may be uploaded. A worker may always hold one. */
bool ls_capacity_has_snapshot_memory(const ls_shard *shard, const ls_room_settings *settings);

/* Whether a cluster may send the shard more matches. */
bool ls_capacity_is_open(const ls_shard *shard);

#endif
