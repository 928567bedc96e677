/* Carries datagrams from one thread to another in batches. Like a socket's buffer it is bounded, and drops
 * what does not fit. */
#ifndef LS_DAEMON_FERRY_H
#define LS_DAEMON_FERRY_H

#include "relay/relay.h"

typedef struct ls_ferry ls_ferry;

typedef void ls_ferry_receiver(void *context, const ls_path *path, ls_bytes datagram);

/* NULL if out of memory or descriptors. Closing accepts NULL. */
ls_ferry *ls_ferry_open(void);
void ls_ferry_close(ls_ferry *ferry);

/* From any thread. The datagram is copied, and the other side woken by the next ls_ferry_depart(). */
bool ls_ferry_load(ls_ferry *ferry, const ls_path *path, ls_bytes datagram);
void ls_ferry_depart(ls_ferry *ferry);

/* For the receiving thread: readable when there is something to unload. */
int ls_ferry_descriptor(const ls_ferry *ferry);
void ls_ferry_unload(ls_ferry *ferry, ls_ferry_receiver *receive, void *context);

#endif
