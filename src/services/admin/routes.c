#include "services/admin/routes.h"

#include <string.h>

#include "relay/commands.h"
#include "services/admin/assets.h"

#define READ(path, handler, parameters)                                                                      \
    { "GET", path, handler, parameters, "", 0, LS_LOG_DEBUG, NULL }
#define COMMAND(verb, fields, type)                                                                          \
    { "POST", "/v1/rooms/{room}/" verb, ls_serve_command, "room", fields, type, LS_LOG_INFO, verb }

static const ls_endpoint routes[] = {
    READ("/healthz", ls_serve_health, NULL),
    READ("/readyz", ls_serve_readiness, NULL),
    READ("/metrics", ls_serve_metrics, NULL),
    READ("/v1/openapi.yaml", ls_serve_description, ""),
    READ("/v1/status", ls_serve_status, ""),
    {"POST", "/v1/drain", ls_serve_drain, "", "", 0, LS_LOG_INFO, "drain"},
    {"POST", "/v1/reload", ls_serve_reload, "", "", 0, LS_LOG_INFO, "reload"},
    READ("/v1/relays", ls_serve_relays, ""),
    READ("/v1/rooms", ls_serve_rooms, "limit after"),
    {"POST", "/v1/rooms", ls_serve_creation, "", "room seats seed metadata roster tokens ttl_s", 0,
     LS_LOG_INFO, "create"},
    READ("/v1/rooms/{room}", ls_serve_room, "room"),
    COMMAND("start", "match", LS_COMMAND_START),
    COMMAND("pause", "match", LS_COMMAND_PAUSE),
    COMMAND("resume", "match", LS_COMMAND_RESUME),
    COMMAND("speed", "speed match", LS_COMMAND_SPEED),
    COMMAND("kick", "player role seat match", LS_COMMAND_KICK),
    COMMAND("end", "match", LS_COMMAND_END),
    {"POST", "/v1/rooms/{room}/move", ls_serve_move, "room", "relay match", 0, LS_LOG_INFO, "move"},
    {"POST", "/v1/rooms/{room}/inputs", ls_serve_command, "room", "text data key match", LS_COMMAND_INPUT,
     LS_LOG_DEBUG, "input"},
    {"POST", "/v1/tokens", ls_serve_token, "", "room queue player role seat team data match ttl_s", 0,
     LS_LOG_DEBUG, "token"},
    READ("/v1/replays", ls_serve_replays, "limit after room match search"),
    READ("/v1/replays/{name}", ls_serve_replay, ""),
    READ("/v1/replays/{name}/download", ls_serve_download, ""),
};

static const ls_endpoint dashboard = READ("/", ls_serve_dashboard, NULL);

static bool path_matches(const char *pattern, const char *path, ls_bytes *subject) {
    *subject = (ls_bytes){0};
    while (*pattern) {
        if (*pattern == '{' && *path && *path != '/') {
            *subject = (ls_bytes){(const uint8_t *)path, strcspn(path, "/")};
            path += subject->size;
            pattern += strcspn(pattern, "/");
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return *path == '\0';
}

static void set_subject(ls_request *request, ls_bytes encoded) {
    if (encoded.size == 0) {
        return;
    }
    if (encoded.size >= sizeof request->subject) {
        ls_problem_set(&request->problem, LS_FAULT_BAD_PARAMETER, "the name in the path is too long");
        return;
    }
    memcpy(request->subject, encoded.data, encoded.size);
    size_t size = MHD_http_unescape(request->subject);
    if (size != strlen(request->subject)) {
        ls_problem_set(&request->problem, LS_FAULT_BAD_PARAMETER, "the name in the path holds a zero byte");
    }
}

static void try_route(ls_request *request, const ls_endpoint *route, const char *method, ls_bytes subject) {
    const char *one = strcmp(route->method, "GET") == 0 ? "GET, HEAD" : "POST";
    request->allowed_methods = request->allowed_methods ? "GET, HEAD, POST" : one;
    if (strcmp(route->method, strcmp(method, "HEAD") == 0 ? "GET" : method) == 0) {
        request->route = route;
        set_subject(request, subject);
    }
}

void ls_route_request(ls_request *request, const char *method, const char *path) {
    for (size_t i = 0; i < LS_COUNT(routes); i++) {
        ls_bytes subject;
        if (path_matches(routes[i].path, path, &subject)) {
            try_route(request, &routes[i], method, subject);
        }
    }
    if (ls_dashboard_has(path)) {
        try_route(request, &dashboard, method, ls_text_bytes(path));
    }
    if (!request->allowed_methods) {
        ls_problem_set(&request->problem, LS_FAULT_NOT_FOUND, "there is nothing at %.200s", path);
    } else if (!request->route) {
        ls_problem_set(&request->problem, LS_FAULT_METHOD_NOT_ALLOWED, "this path takes %s, not %.20s",
                       request->allowed_methods, method);
    }
}
