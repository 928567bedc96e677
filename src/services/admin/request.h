/* Reads a request from libmicrohttpd: checks the secret, finds the route, parses the query and the body,
 * calls the route's handler, and queues the response. */
#ifndef LS_SERVICES_ADMIN_REQUEST_H
#define LS_SERVICES_ADMIN_REQUEST_H

#include "services/admin/exchange.h"

void ls_request_init(ls_request *request, ls_admin *admin);

/* Parses the body and calls the route's handler, or answers with the request's problem. */
void ls_request_handle(ls_request *request);

/* Frees what the request holds. */
void ls_request_clear(ls_request *request);

/* The callbacks of ls_http. `context` is the ls_admin. */
enum MHD_Result ls_request_receive(void *context, struct MHD_Connection *connection, const char *path,
                                   const char *method, const char *version, const char *data, size_t *size,
                                   void **slot);
void ls_request_complete(void *context, struct MHD_Connection *connection, void **slot,
                         enum MHD_RequestTerminationCode code);

#endif
