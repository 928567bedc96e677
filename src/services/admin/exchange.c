#include "services/admin/exchange.h"

#include <stdlib.h>
#include <string.h>

static const char content_policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

void ls_request_log(const ls_request *request, ls_log_line *line) {
    ls_log_word(line, "address", request->client);
    if (request->hops > 0) {
        ls_log_number(line, "hops", request->hops);
    }
    ls_log_write(ls_daemon_log(request->admin->daemon), line);
}

static void log_command(const ls_request *request) {
    ls_log_line line;
    ls_log_start(&line, request->route->level, "admin_command");
    ls_log_word(&line, "command", request->route->command);
    ls_log_text(&line, "room", request->subject[0] ? request->subject : NULL);
    ls_log_number(&line, "status", request->status);
    if (request->problem.fault != LS_FAULT_NONE) {
        ls_log_word(&line, "code", ls_fault_code(request->problem.fault));
    }
    ls_request_log(request, &line);
}

static void add_headers(const ls_request *request, const char *type) {
    struct MHD_Response *response = request->response;
    MHD_add_response_header(response, "Content-Type", type);
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "Content-Security-Policy", content_policy);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Referrer-Policy", "no-referrer");
    if (request->status == MHD_HTTP_UNAUTHORIZED) {
        MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
    } else if (request->status == MHD_HTTP_METHOD_NOT_ALLOWED) {
        MHD_add_response_header(response, "Allow", request->allowed_methods);
    } else if (request->status == MHD_HTTP_TOO_MANY_REQUESTS) {
        MHD_add_response_header(response, "Retry-After", "1");
    }
}

static char out_of_memory[] = "{\"code\":\"internal\",\"message\":\"the server is out of memory\"}\n";

static void note_answer(ls_request *request, unsigned status) {
    request->is_answered = true;
    request->status = status;
    if (request->route && strcmp(request->route->method, "POST") == 0) {
        log_command(request);
    }
}

static void answer(ls_request *request, unsigned status, const char *type, uint64_t size,
                   struct MHD_Response *response) {
    if (!response) {
        status = MHD_HTTP_INTERNAL_SERVER_ERROR;
        type = "application/json";
        size = strlen(out_of_memory);
        response =
            MHD_create_response_from_buffer(strlen(out_of_memory), out_of_memory, MHD_RESPMEM_PERSISTENT);
    }
    note_answer(request, status);
    request->response = response;
    request->response_size = size;
    request->admin->answers[status / 100]++;
    if (response) {
        add_headers(request, type);
    }
    if (request->is_held) {
        request->is_held = false;
        ls_http_release(request->connection);
    }
}

void ls_answer_content(ls_request *request, const char *type, uint64_t size, struct MHD_Response *response) {
    answer(request, MHD_HTTP_OK, type, size, response);
}

void ls_answer_json(ls_request *request, unsigned status, json_t *body) {
    char *text = json_dumps(body, JSON_COMPACT | JSON_REAL_PRECISION(6));
    json_decref(body);
    if (!request->connection) {
        note_answer(request, text ? status : MHD_HTTP_INTERNAL_SERVER_ERROR);
        request->reply(request, request->status, text ? text : out_of_memory);
        free(text);
        return;
    }
    size_t size = text ? strlen(text) + 1 : 0;
    struct MHD_Response *response = NULL;
    if (text) {
        text[size - 1] = '\n';
        response = MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_COPY);
        free(text);
    }
    answer(request, status, "application/json", size, response);
}

void ls_answer_problem(ls_request *request) {
    ls_answer_json(request, ls_fault_status(request->problem.fault), ls_problem_json(&request->problem));
}

void *ls_request_work(ls_request *request, size_t size) {
    request->work = calloc(1, size);
    if (!request->work) {
        ls_problem_no_memory(&request->problem);
    }
    return request->work;
}
