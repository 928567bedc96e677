/* One HTTP request as its handler sees it, and the functions that respond to it. */
#ifndef LS_SERVICES_ADMIN_EXCHANGE_H
#define LS_SERVICES_ADMIN_EXCHANGE_H

#include "services/admin/admin.h"
#include "services/admin/fields.h"

typedef struct ls_request ls_request;

typedef void ls_handler(ls_request *request);

typedef struct ls_endpoint {
    const char *method;
    const char *path; /* a segment in braces is copied to the request's `subject` */
    ls_handler *handle;
    const char *parameters; /* the query's allowed keys, separated by spaces; NULL ignores the query */
    const char *fields;     /* the body's allowed keys, in the same form */
    int variant;            /* tells a handler that serves several routes which one this is */
    ls_log_level level;     /* the level at which a POST is logged */
    const char *command;    /* its name in the log, which is also lockstepctl's */
} ls_endpoint;

struct ls_request {
    ls_admin *admin;
    struct MHD_Connection *connection; /* NULL if another relay has forwarded it */
    unsigned hops;                     /* how often it was forwarded */
    char client[LS_HOST_PORT_TEXT_SIZE];
    const ls_endpoint *route;
    char subject[LS_FILE_NAME_SIZE]; /* the decoded room or replay name; may be empty */
    ls_fields query;
    ls_fields body;
    ls_problem problem;
    void *work;      /* the handler's own state; freed with the request */
    json_t *cluster; /* see ls_note_cluster() */

    /* Private to request.c, exchange.c and forward.c. */
    void (*reply)(ls_request *request, unsigned status, const char *body); /* without a connection */
    ls_buffer upload;
    uint64_t upload_size;
    const char *allowed_methods;
    bool is_held;
    bool is_answered;
    unsigned status;
    struct MHD_Response *response;
    uint64_t response_size;
};

/* Adds the client's address to the line, and writes it to the daemon's log. */
void ls_request_log(const ls_request *request, ls_log_line *line);

/* Allocates request->work, zeroed. NULL, with a problem set, if out of memory. */
void *ls_request_work(ls_request *request, size_t size);

/* A handler responds exactly once, before it returns or later, and the request stays alive until then. If it
 * returns with a problem set, that problem is the response. These functions take ownership of `body` or
 * `response`, and send a 500 for out of memory if it is NULL. */
void ls_answer_json(ls_request *request, unsigned status, json_t *body);
void ls_answer_content(ls_request *request, const char *type, uint64_t size, struct MHD_Response *response);
void ls_answer_problem(ls_request *request);

#endif
