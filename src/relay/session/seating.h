/* Members come and go: taking a place, getting and losing a connection, and leaving. */
#ifndef LS_RELAY_SESSION_SEATING_H
#define LS_RELAY_SESSION_SEATING_H

#include "relay/session/member.h"

/* Gives the newcomer a place, with no connection yet. NULL if out of memory. */
ls_member *ls_seating_add(ls_room *room, const ls_participant *newcomer);

/* The same for somebody who is already in a restored match. The wait for the member's return starts now. */
ls_member *ls_seating_restore(ls_room *room, const ls_participant *occupant);

/* The connection takes over from any earlier one, whose queued inputs are dropped with it. */
void ls_seating_attach(ls_member *member, ls_connection *connection, const ls_pb_claim *claim);

/* For each packet that a member's connection has accepted. */
void ls_seating_hear(ls_member *member, const ls_path *from);

/* These three close the connection with the reason, or silently with LOCKSTEP_REASON_NONE. The first holds
 * the place, and the others free the member. A kick also bans it, memory permitting. */
void ls_seating_disconnect(ls_member *member, lockstep_reason reason);
void ls_seating_remove(ls_member *member, lockstep_reason reason);
void ls_seating_kick(ls_member *member);

/* Bans the member's number, and the name in every role, or in a queue's room the person. False if out of
 * memory. */
bool ls_seating_ban(ls_room *room, ls_ban ban);
bool ls_seating_ban_member(const ls_member *member, const char *name);

/* Does what the member's timer is due for, which may free the member. */
void ls_seating_run(ls_member *member);

/* What is kept of a claim's instance, which in an open room is as good as a password. Never 0. */
uint64_t ls_instance_hash(uint64_t instance);

/* Sends the member's client to another relay. Its place and its presence stay as they are. */
void ls_seating_redirect(ls_member *member, const ls_relay_address *relay, uint32_t epoch);

#endif
