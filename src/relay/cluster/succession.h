/* How a match changes hands. A takeover and a planned move are the same for the heir: it loads the copy,
 * admits the players, and takes the match once most of them have come. They differ only in who names the
 * heir. */
#ifndef LS_RELAY_CLUSTER_SUCCESSION_H
#define LS_RELAY_CLUSTER_SUCCESSION_H

#include "relay/cluster/inquiries.h"

/* ---- The owner ---- */

/* Starts to hand the match to that relay, or with NULL to any. Returns NULL, or why it cannot move now. */
const char *ls_succession_give(ls_room *room, const char *address);

/* Takes back a match that its heir has not taken in time. Call it before each put. */
void ls_succession_watch(ls_room *room);

/* The store has the whole match, and knows the heir. */
void ls_succession_given(ls_room *room);

/* Another node has the match. Frees the room, and removes its files. */
void ls_succession_lose(ls_room *room);

/* Moves a few more matches away from a draining shard. */
void ls_succession_drain(ls_shard *shard);

/* ---- The heir ---- */

void ls_succession_inherit(ls_shard *shard, const ls_inheritance *copy);

/* Adds the heir's operation to the request, and takes the fields of its reply. */
void ls_succession_ask(ls_room *room);
void ls_succession_take_answer(ls_room *room, const ls_bytes *fields);

/* The relay at that address is running, though the store does not hear from it. */
void ls_succession_probed(ls_shard *shard, const char *address);

#endif
