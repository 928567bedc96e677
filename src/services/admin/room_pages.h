/* Merges the pages of rooms that the relays of a cluster give for one query. */
#ifndef LS_SERVICES_ADMIN_ROOM_PAGES_H
#define LS_SERVICES_ADMIN_ROOM_PAGES_H

#include "services/admin/exchange.h"

/* Must be the first member of request->work. */
typedef struct ls_room_pages {
    json_t *merged;
    size_t limit;
    size_t awaited;
} ls_room_pages;

/* Asks the other relays in request->cluster, and answers the request. Takes ownership of `own`, this relay's
 * page. */
void ls_room_pages_gather(ls_request *request, json_t *own, size_t limit);

#endif
