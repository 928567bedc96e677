/* A member's control stream: its admission and the roster go down; its status, hashes, result and
 * requests come up. */
#ifndef LS_RELAY_CONTROL_H
#define LS_RELAY_CONTROL_H

#include "relay/core.h"

/* The first record of a connection. False if out of memory. */
bool ls_control_admit(ls_member *member);

/* Any other record. False if there is no room for it. */
bool ls_control_send(ls_member *member, ls_record_kind kind, const ProtobufCMessage *message);

/* Writes the seats that the member has not been told of, as far as it keeps up, and offers the stream. A
 * slow member so gets each seat's latest state, not its history. */
void ls_control_update(ls_member *member);

/* Acts on the records that have arrived. Returns why the connection cannot go on, if so. */
lockstep_reason ls_control_read(ls_member *member);

#endif
