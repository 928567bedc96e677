/* The players are the witnesses that keep a match from forking when the store cannot. An heir needs more than
 * half of them, and an owner that the store does not answer needs half. A client has one connection at a
 * time, so the two cannot both have enough at once. An heir counts a player only once its client has the
 * heir's epoch, with which the owner does not take it back unless the store agrees. */
#ifndef LS_RELAY_CLUSTER_QUORUM_H
#define LS_RELAY_CLUSTER_QUORUM_H

#include "relay/cluster/node.h"

/* The voters are the players who are connected as far as the copy knows, or in a lobby all who have come.
 * Owner and heir must count the same ones, so a player who drops out later remains a voter. Call the first
 * function when the match is sent to the store, and the second once the store has it. In between, an heir
 * might load either version, so the voters of both count, against the smaller total. */
void ls_quorum_offer_voters(ls_room *room);
void ls_quorum_confirm_voters(ls_room *room);

/* Whether over half of the voters have been heard from just now, or there are none. */
bool ls_quorum_has_majority(const ls_room *room);

static inline bool ls_room_is_inherited(const ls_room *room) {
    return room->ownership.state == LS_HEIR || room->ownership.state == LS_TAKING;
}

/* The epoch that the room has, or that an heir asks for. 0 outside a cluster. */
static inline uint32_t ls_quorum_epoch(const ls_room *room) {
    return room->shard->cluster ? (uint32_t)room->log.copy.epoch + ls_room_is_inherited(room) : 0;
}

/* Whether the match must stand still, because it is changing hands or may have. */
bool ls_quorum_holds(const ls_room *room);

#endif
