/* Has another relay of the cluster serve a request. */
#ifndef LS_SERVICES_ADMIN_FORWARD_H
#define LS_SERVICES_ADMIN_FORWARD_H

#include "services/admin/exchange.h"
#include "services/admin/peer_link.h"

struct ls_forwarder {
    ls_admin *admin;
    ls_peer_link *link;
    ls_list calls;
    ls_list guests;
    uv_timer_t sweep;
    bool is_closed;
};

/* Takes ownership of `body`, which is NULL if that relay did not answer in time. */
typedef void ls_reply_handler(ls_request *request, const char *relay, unsigned status, json_t *body);

/* Sends a copy of the request to that relay, and calls `handle` once, later. If it returns false, nothing
 * was sent and `handle` is not called. */
bool ls_forward_copy(ls_request *request, const char *relay, uint64_t timeout_ns, ls_reply_handler *handle);

/* Answers the request with what that relay answers. */
void ls_forward(ls_request *request, const char *relay);

/* For forwarder.c: a reply has come, a request could not be sent, or time has passed. */
void ls_forward_take_reply(const ls_forwarder *forwarder, uint64_t id, ls_bytes rest);
void ls_forward_undelivered(void *context, uint64_t tag);
void ls_forward_give_up(ls_forwarder *forwarder, uint64_t now_ns);

#endif
