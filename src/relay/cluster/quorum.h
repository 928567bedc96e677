/* The players are the witnesses that keep a match from forking when the store cannot. An heir needs more than
 * half of them, and an owner that the store does not answer needs half. A client has one connection at a
 * time, so the two cannot both have enough at once. */
#ifndef LS_RELAY_CLUSTER_QUORUM_H
#define LS_RELAY_CLUSTER_QUORUM_H

#include "relay/cluster/node.h"

/* The players who are connected as far as the log knows, or in a lobby all who have come. */
uint32_t ls_quorum_voters(const ls_room *room);

/* Whether over half of `voters` have been heard from just now, or there are none. */
bool ls_quorum_has_majority(const ls_room *room, uint32_t voters);

static inline bool ls_room_is_inherited(const ls_room *room) {
    return room->ownership.state == LS_HEIR || room->ownership.state == LS_TAKING;
}

/* Whether the match must stand still, because it is changing hands or may have. */
bool ls_quorum_holds(const ls_room *room);

#endif
