/* Gives a connection its place: a new one, or one that it proves to be its own. */
#ifndef LS_RELAY_ADMISSION_H
#define LS_RELAY_ADMISSION_H

#include "relay/core.h"

/* Leaves the connection serving or closing; or as it was, for a client that comes too often to claim again.
 */
void ls_admit(ls_connection *connection, const ls_pb_claim *claim);

#endif
