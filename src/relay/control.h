/* A member's control stream: its admission and the roster go down, its readiness comes up. */
#ifndef LS_RELAY_CONTROL_H
#define LS_RELAY_CONTROL_H

#include "relay/core.h"

/* The first record of a connection. False if out of memory. */
bool ls_control_admit(ls_member *member);

/* Writes the seats that the member has not been told of, as far as it keeps up, and offers the stream. A
 * slow member so gets each seat's latest state, not its history. */
void ls_control_update(ls_member *member);

/* Acts on the records that have arrived. Returns why the connection cannot go on, if so. */
lockstep_reason ls_control_read(ls_member *member);

#endif
