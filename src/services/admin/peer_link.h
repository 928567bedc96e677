/* Carries messages between the admin services of a cluster's relays, whose admin ports need not reach each
 * other. Each relay has an inbox, a list in Redis. A message is encrypted with a key from the ticket secret,
 * so whoever has only Redis can neither read one, nor forge, redirect or replay one. */
#ifndef LS_SERVICES_ADMIN_PEER_LINK_H
#define LS_SERVICES_ADMIN_PEER_LINK_H

#include "base/string_list.h"
#include "daemon/daemon.h"

typedef struct ls_peer_link ls_peer_link;

/* Neither is called after ls_peer_link_close(), or from within ls_peer_link_send(). */
typedef struct ls_peer_output {
    void *context;
    void (*received)(void *context, ls_bytes message);
    void (*undelivered)(void *context, uint64_t tag); /* Redis did not confirm the message with this tag */
} ls_peer_output;

/* `address` names this relay. NULL if out of memory or threads. */
ls_peer_link *ls_peer_link_open(ls_daemon *daemon, const char *address, ls_peer_output output);

/* Starts to read the inbox, or starts again after a failure. Call it regularly. */
void ls_peer_link_listen(ls_peer_link *link);

/* False if out of memory, or if too many messages wait for Redis. */
bool ls_peer_link_send(ls_peer_link *link, const char *address, const ls_strings *message, uint64_t tag);

/* Stops reading. Messages that were queued still go out. */
void ls_peer_link_close(ls_peer_link *link);

/* After the loop has ended. */
void ls_peer_link_free(ls_peer_link *link);

#endif
