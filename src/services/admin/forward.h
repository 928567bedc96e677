/* Has another relay of the cluster serve a request, and serves the requests of the others. */
#ifndef LS_SERVICES_ADMIN_FORWARD_H
#define LS_SERVICES_ADMIN_FORWARD_H

#include "services/admin/exchange.h"

/* Sets admin->forwarder. False if out of memory or threads. */
bool ls_forwarder_open(ls_admin *admin);
void ls_forwarder_heartbeat(ls_forwarder *forwarder);

/* Gives up on every reply that is still awaited. */
void ls_forwarder_close(ls_forwarder *forwarder);
void ls_forwarder_free(ls_forwarder *forwarder);

/* Takes ownership of `body`, which is NULL if that relay did not answer in time. */
typedef void ls_reply_handler(ls_request *request, const char *relay, unsigned status, json_t *body);

/* Sends a copy of the request to that relay, and calls `handle` once, later. If it returns false, nothing
 * was sent and `handle` is not called. */
bool ls_forward_copy(ls_request *request, const char *relay, uint64_t timeout_ns, ls_reply_handler *handle);

/* Answers the request with what that relay answers. */
void ls_forward(ls_request *request, const char *relay);

#endif
