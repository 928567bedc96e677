/* The cluster as the API shows it. */
#ifndef LS_SERVICES_ADMIN_RELAYS_H
#define LS_SERVICES_ADMIN_RELAYS_H

#include "services/admin/exchange.h"

/* On a worker's thread. In a cluster, sets request->cluster unless an earlier shard has. */
void ls_note_cluster(ls_request *request, const ls_shard *shard);

/* In a cluster, adds `relay` to a room's JSON: this relay, or null if the room is empty. */
json_t *ls_with_relay(const ls_request *request, json_t *room);

#endif
