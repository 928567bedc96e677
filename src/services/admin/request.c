#include "services/admin/request.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/game_json.h"
#include "services/admin/routes.h"

#define BODY_MAX (256 * LS_KIB)
/* The body of a refused request is still read, up to this size. Closing a socket with unread bytes resets the
 * connection, and the client may then lose the response. */
#define DISCARD_MAX (16 * BODY_MAX)
#define UNAUTHORIZED_LINE_NS (10 * LS_SECOND)
#define UNAUTHORIZED_BURST_NS LS_MINUTE

static const char *header(const ls_request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result send_answer(ls_request *request) {
    ls_http_answering(request->connection, request->response_size);
    return request->response ? MHD_queue_response(request->connection, request->status, request->response)
                             : MHD_NO;
}

/* ---- The head ---- */

/* Compares hashes in constant time, so that timing reveals neither the secret nor its length. */
static bool is_secret(const ls_secret *secret, const char *text, size_t size) {
    uint8_t wanted[crypto_generichash_BYTES];
    uint8_t given[crypto_generichash_BYTES];
    crypto_generichash(wanted, sizeof wanted, secret->text, secret->size, NULL, 0);
    crypto_generichash(given, sizeof given, (const uint8_t *)text, size, NULL, 0);
    return sodium_memcmp(wanted, given, sizeof wanted) == 0 && size > 0;
}

static bool authorize(ls_request *request) {
    static const char scheme[] = "Bearer ";
    ls_admin *admin = request->admin;
    const char *value = header(request, "Authorization");
    bool has_scheme = value && strncasecmp(value, scheme, strlen(scheme)) == 0;
    if (has_scheme) {
        value += strlen(scheme);
        value += strspn(value, " ");
        if (is_secret(&ls_daemon_secrets(admin->daemon)->admin, value, strlen(value))) {
            ls_http_trust(request->connection);
            return true;
        }
    }
    admin->unauthorized++;
    if (ls_budget_take(&admin->unauthorized_lines, uv_hrtime(), UNAUTHORIZED_LINE_NS,
                       UNAUTHORIZED_BURST_NS)) {
        ls_log_line line;
        ls_log_start(&line, LS_LOG_WARNING, "admin_unauthorized");
        ls_request_log(request, &line);
    }
    return ls_problem_set(&request->problem, LS_FAULT_UNAUTHORIZED, "%s",
                          has_scheme
                              ? "that is not this server's admin secret"
                              : "this needs the header \"Authorization: Bearer\" with the admin secret");
}

/* Percent-decodes `name` and `text` in place, and adds them to the query. False if out of memory. */
static bool set_parameter(const ls_fields *query, char *name, char *text) {
    size_t name_size = MHD_http_unescape(name);
    size_t size = MHD_http_unescape(text);
    if (name_size != strlen(name)) {
        ls_field_refuse(query, name, "is followed by a zero byte");
    } else if (json_object_get(query->object, name)) {
        ls_field_refuse(query, name, "is given twice");
    }
    return name_size == 0 ||
           json_object_set_new_nocheck(query->object, name, json_stringn_nocheck(text, size)) == 0;
}

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *key,
                                     const char *value) {
    (void)kind;
    ls_request *request = context;
    char *name = strdup(key);
    char *text = strdup(value ? value : "");
    if (!name || !text || !set_parameter(&request->query, name, text)) {
        ls_problem_no_memory(&request->problem);
    }
    free(name);
    free(text);
    return request->problem.fault == LS_FAULT_NONE ? MHD_YES : MHD_NO;
}

static void refuse_size(ls_request *request) {
    ls_problem_set(&request->problem, LS_FAULT_TOO_LARGE, "a request's body may have up to %u bytes",
                   (unsigned)BODY_MAX);
}

static enum MHD_Result read_head(ls_request *request, const char *method, const char *path) {
    bool is_guarded = strcmp(path, "/v1") == 0 || strncmp(path, "/v1/", 4) == 0;
    if (!is_guarded || authorize(request)) {
        ls_route_request(request, method, path);
    }
    if (request->route && request->route->parameters) {
        request->query.object = json_object();
        MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, add_parameter, request);
        ls_fields_allow(&request->query, request->route->parameters);
    }
    const char *length = header(request, "Content-Length");
    uint64_t size = 0;
    if (length && ls_parse_whole(length, UINT64_MAX, &size) && size > BODY_MAX) {
        refuse_size(request);
    }
    if (request->problem.fault != LS_FAULT_NONE && (size > DISCARD_MAX || header(request, "Expect"))) {
        ls_answer_problem(request);
        return send_answer(request);
    }
    return MHD_YES;
}

/* ---- The body ---- */

static enum MHD_Result read_upload(ls_request *request, const char *data, size_t size) {
    request->upload_size += size;
    if (request->upload_size > BODY_MAX) {
        refuse_size(request);
    }
    bool is_wanted = request->problem.fault == LS_FAULT_NONE && strcmp(request->route->method, "POST") == 0;
    if (is_wanted && !ls_buffer_append(&request->upload, data, size)) {
        ls_problem_no_memory(&request->problem);
    }
    return request->upload_size > DISCARD_MAX ? MHD_NO : MHD_YES;
}

static bool parse_body(ls_request *request) {
    if (request->upload.size == 0) {
        return true;
    }
    json_error_t error;
    ls_bytes text = {request->upload.data, request->upload.size};
    size_t flags = JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY;
    /* A command's `data` is base64, so 1234 must not pass for "1234" there. */
    request->body.object = request->route->handle == ls_serve_command
                               ? json_loadb((const char *)text.data, text.size, flags, &error)
                               : ls_game_json_load(text, flags, &error);
    if (!request->body.object) {
        bool is_large = json_error_code(&error) == json_error_numeric_overflow;
        return ls_problem_set(&request->problem, LS_FAULT_BAD_JSON, "the body's JSON fails at byte %d: %s%s",
                              error.position, error.text, is_large ? "; give a large seed as a string" : "");
    }
    if (!json_is_object(request->body.object)) {
        return ls_problem_set(&request->problem, LS_FAULT_BAD_JSON, "the body must be a JSON object");
    }
    return ls_fields_allow(&request->body, request->route->fields);
}

void ls_request_init(ls_request *request, ls_admin *admin) {
    *request = (ls_request){.admin = admin,
                            .query = {.problem = &request->problem, .is_query = true},
                            .body = {.problem = &request->problem}};
}

void ls_request_clear(ls_request *request) {
    if (request->response) {
        MHD_destroy_response(request->response);
    }
    json_decref(request->query.object);
    json_decref(request->body.object);
    json_decref(request->cluster);
    ls_buffer_free(&request->upload);
    free(request->work);
}

void ls_request_handle(ls_request *request) {
    if (request->problem.fault == LS_FAULT_NONE && parse_body(request)) {
        request->route->handle(request);
    }
    if (!request->is_answered && request->problem.fault != LS_FAULT_NONE) {
        ls_answer_problem(request);
    }
}

static enum MHD_Result dispatch(ls_request *request) {
    ls_request_handle(request);
    if (request->is_answered) {
        return send_answer(request);
    }
    request->is_held = true;
    ls_http_hold(request->connection);
    return MHD_YES;
}

enum MHD_Result ls_request_receive(void *context, struct MHD_Connection *connection, const char *path,
                                   const char *method, const char *version, const char *data, size_t *size,
                                   void **slot) {
    (void)version;
    ls_request *request = *slot;
    if (!request) {
        *slot = request = malloc(sizeof *request);
        if (!request) {
            return MHD_NO;
        }
        ls_request_init(request, context);
        request->connection = connection;
        ls_host_port peer = ls_http_peer(connection);
        ls_host_port_format(&peer, request->client);
        return read_head(request, method, path);
    }
    if (*size > 0) {
        size_t given = *size;
        *size = 0;
        return read_upload(request, data, given);
    }
    return request->is_answered ? send_answer(request) : dispatch(request);
}

void ls_request_complete(void *context, struct MHD_Connection *connection, void **slot,
                         enum MHD_RequestTerminationCode code) {
    (void)context;
    (void)connection;
    (void)code;
    ls_request *request = *slot;
    if (!request) {
        return;
    }
    ls_request_clear(request);
    free(request);
    *slot = NULL;
}
