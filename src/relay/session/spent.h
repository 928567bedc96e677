/* Pattern rooms that have had their match. A token is valid until it expires, so without this record a token
 * that was left over would open a new lobby under the old name. */
#ifndef LS_RELAY_SESSION_SPENT_H
#define LS_RELAY_SESSION_SPENT_H

#include "relay/session/room.h"

typedef struct ls_spent_room {
    ls_list in_order;
    ls_name room;
    uint8_t match_id[LOCKSTEP_MATCH_ID_SIZE];
    uint64_t token_floor_s; /* only a token issued later opens the room again */
    uint64_t until_s;
    ls_list in_unshared;
    bool is_news;  /* it replaces what a cluster's store has */
    uint64_t told; /* the serial of the exchange that last had it */
} ls_spent_room;

/* NULL if the room is not spent. */
const ls_spent_room *ls_spent_find(const ls_shard *shard, const char *room);

/* Call it at the start and at the end of a match, or when its lobby is closed for good. It does nothing for
 * other kinds of room. */
void ls_spent_note(ls_room *room);

/* Writes the whole file again if memory was lacking for an earlier write. */
void ls_spent_retry(ls_shard *shard);

/* False if the file could not be read to its end. */
bool ls_spent_restore(ls_shard *shard, ls_bytes file);

/* ---- In a cluster ---- */

/* Takes a record from the store, which may be empty. False if out of memory. */
bool ls_spent_import(ls_shard *shard, ls_bytes record);

/* Adds some that the store lacks to the request, and follows that exchange's end. */
void ls_spent_tell(ls_shard *shard);
void ls_spent_finish(ls_shard *shard, bool succeeded);

/* The store may have forgotten any of them. */
void ls_spent_start_over(ls_shard *shard);

void ls_spent_free(ls_shard *shard);

#endif
