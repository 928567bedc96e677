/* Listens to the other relays of the cluster, and serves their requests. forward.c has the format. */
#ifndef LS_SERVICES_ADMIN_FORWARDER_H
#define LS_SERVICES_ADMIN_FORWARDER_H

#include "services/admin/forward.h"

/* Sets admin->forwarder. False if out of memory or threads. */
bool ls_forwarder_open(ls_admin *admin);
void ls_forwarder_heartbeat(ls_forwarder *forwarder);

/* Gives up on every reply that is still awaited. */
void ls_forwarder_close(ls_forwarder *forwarder);
void ls_forwarder_free(ls_forwarder *forwarder);

#endif
