/* The service that talks to an Agones sidecar. Each heartbeat sends a health ping, and starts a round: read
 * the GameServer, read the counter, make one correction. A round that fails is simply followed by the next.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/budget.h"
#include "daemon/fetch.h"
#include "services/agones/agones_plan.h"
#include "services/services.h"
#include "summary/show.h"

#define PORT_VARIABLE "AGONES_SDK_HTTP_PORT"
#define COUNTER_PATH "/v1beta1/counters/rooms"
#define RETIRED_LABEL "lockstepd/retired"
#define HOLD_ANNOTATION "lockstepd/hold"
#define DEFAULT_HOLD_NS (10 * LS_SECOND)
#define CALL_TIMEOUT_NS (3 * LS_SECOND)
#define SPACING_NS (400 * LS_MS)          /* heartbeats come faster than that in a drain */
#define SHUTDOWN_TIMEOUT_NS (850 * LS_MS) /* within the second that a service has to close */
#define SHUTDOWN_RETRY_MS 50

typedef struct agones {
    ls_daemon *daemon;
    ls_fetcher *http;
    uv_timer_t timer;
    uint16_t port;
    ls_agones_plan plan;
    ls_agones_observation observed;
    ls_agones_step step;
    ls_budget spacing;
    bool is_pinging;
    bool is_in_round;
    bool is_failing; /* since the last round that went through */
    bool has_missed_counter;
    uint64_t deadline_ns; /* for the shutdown call; 0 until the service closes */
    uint64_t accepted;
    uint64_t failed;
} agones;

static bool call_sidecar(agones *self, const char *method, const char *path, const char *body,
                         ls_fetch_done *done) {
    char url[96];
    snprintf(url, sizeof url, "http://127.0.0.1:%u%s", self->port, path);
    uint64_t timeout_ns = self->deadline_ns ? ls_excess(self->deadline_ns, uv_hrtime()) : CALL_TIMEOUT_NS;
    ls_fetch_request request = {
        .method = method, .url = url, .body = body, .timeout_ns = timeout_ns, .is_direct = true};
    return ls_fetch(self->http, &request, done, self);
}

static void log_event(const agones *self, ls_log_level level, const char *event, const char *detail) {
    ls_log_event(ls_daemon_log(self->daemon), level, event, detail);
}

/* Counts the call, and logs only the first of consecutive failures. */
static bool is_accepted(agones *self, const char *problem) {
    self->accepted += !problem;
    self->failed += problem != NULL;
    if (problem && !self->is_failing) {
        self->is_failing = true;
        log_event(self, LS_LOG_WARNING, "agones_failed", problem);
    }
    return !problem;
}

static void on_health(void *context, const ls_fetch_reply *reply) {
    agones *self = context;
    self->is_pinging = false;
    is_accepted(self, reply->problem);
}

/* ---- A round ---- */

static void on_correction(void *context, const ls_fetch_reply *reply) {
    agones *self = context;
    ls_agones_action action = self->step.action;
    self->is_in_round = false;
    if (!is_accepted(self, reply->problem)) {
        return;
    }
    ls_agones_confirm(&self->plan, self->step, uv_hrtime());
    if (action == LS_AGONES_SAY_READY || action == LS_AGONES_SAY_ALLOCATED) {
        log_event(self, LS_LOG_INFO, action == LS_AGONES_SAY_READY ? "agones_ready" : "agones_allocated",
                  NULL);
    }
}

/* False if the round is over. The sidecar takes 64-bit numbers as strings. */
static bool correct(agones *self) {
    ls_server_status status = ls_daemon_status(self->daemon);
    self->observed.now_ns = uv_hrtime();
    self->observed.rooms = status.totals.relay.rooms;
    self->observed.max_rooms = ls_daemon_config(self->daemon)->relay.max_rooms;
    self->observed.is_draining = status.is_draining;
    self->observed.cannot_record = status.cannot_record;
    self->observed.has_cluster = ls_config_has_cluster(ls_daemon_config(self->daemon));
    self->step = ls_agones_decide(&self->plan, &self->observed);
    char body[64];
    switch (self->step.action) {
    case LS_AGONES_REST:
        self->is_failing = false;
        return false;
    case LS_AGONES_DRAIN:
        log_event(self, LS_LOG_INFO, "agones_retired", NULL);
        ls_daemon_drain(self->daemon);
        return false;
    case LS_AGONES_SAY_READY:
        return call_sidecar(self, "POST", "/ready", "{}", on_correction);
    case LS_AGONES_SAY_ALLOCATED:
        return call_sidecar(self, "POST", "/allocate", "{}", on_correction);
    default:
        snprintf(body, sizeof body, "{\"%s\":\"%" PRId64 "\"}",
                 self->step.action == LS_AGONES_SET_CAPACITY ? "capacity" : "countDiff", self->step.value);
        return call_sidecar(self, "PATCH", COUNTER_PATH, body, on_correction);
    }
}

/* NULL if the round cannot go on. */
static json_t *answer_of(agones *self, const ls_fetch_reply *reply) {
    json_t *answer =
        reply->problem ? NULL : json_loadb((const char *)reply->body.data, reply->body.size, 0, NULL);
    const char *problem = json_is_object(answer) ? NULL : "the answer is not a JSON object";
    if (!is_accepted(self, reply->problem ? reply->problem : problem) || self->deadline_ns) {
        json_decref(answer);
        return NULL;
    }
    return answer;
}

/* The sidecar leaves out a field whose value is zero. */
static uint64_t number_in(const json_t *counter, const char *key) {
    uint64_t value = 0;
    return ls_parse_whole(ls_text_in(counter, key), INT64_MAX, &value) ? value : 0;
}

static void on_counter(void *context, const ls_fetch_reply *reply) {
    agones *self = context;
    json_t *counter = answer_of(self, reply);
    self->observed.count = number_in(counter, "count");
    self->observed.capacity = number_in(counter, "capacity");
    self->is_in_round = counter && correct(self);
    json_decref(counter);
}

static ls_agones_state state_named(const char *name) {
    static const char *const early[] = {"", "PortAllocation", "Creating", "Starting", "Scheduled"};
    for (size_t i = 0; i < LS_COUNT(early); i++) {
        if (strcmp(name, early[i]) == 0) {
            return LS_AGONES_STARTING;
        }
    }
    return strcmp(name, "Ready") == 0       ? LS_AGONES_READY
           : strcmp(name, "Allocated") == 0 ? LS_AGONES_ALLOCATED
                                            : LS_AGONES_OTHER;
}

static void observe_server(agones *self, const json_t *server) {
    const json_t *status = json_object_get(server, "status");
    const json_t *meta = json_object_get(server, "object_meta");
    const json_t *annotations = json_object_get(meta, "annotations");
    self->observed = (ls_agones_observation){
        .state = state_named(ls_text_in(status, "state")),
        .is_retired = json_object_get(json_object_get(meta, "labels"), RETIRED_LABEL) != NULL,
        .has_counter = json_object_get(json_object_get(status, "counters"), "rooms") != NULL};
    if (!ls_duration_parse(ls_text_in(annotations, HOLD_ANNOTATION), &self->observed.hold_ns) ||
        self->observed.hold_ns == 0) {
        self->observed.hold_ns = DEFAULT_HOLD_NS;
    }
    if (!self->observed.has_counter && !self->has_missed_counter) {
        self->has_missed_counter = true;
        log_event(self, LS_LOG_WARNING, "agones_no_counter", "the GameServer has no counter named rooms");
    }
}

/* Read the counter with a separate call. Unlike the GameServer, that shows changes which the sidecar has not
 * yet written to Kubernetes. */
static void on_server(void *context, const ls_fetch_reply *reply) {
    agones *self = context;
    json_t *server = answer_of(self, reply);
    self->is_in_round = false;
    if (server) {
        observe_server(self, server);
        self->is_in_round = self->observed.has_counter
                                ? call_sidecar(self, "GET", COUNTER_PATH, NULL, on_counter)
                                : correct(self);
    }
    json_decref(server);
}

static void on_heartbeat(void *context) {
    agones *self = context;
    ls_server_status status = ls_daemon_status(self->daemon);
    if (status.is_serving && status.is_advancing &&
        ls_budget_take(&self->spacing, uv_hrtime(), SPACING_NS, 0)) {
        self->is_pinging = self->is_pinging || call_sidecar(self, "POST", "/health", "{}", on_health);
        self->is_in_round = self->is_in_round || call_sidecar(self, "GET", "/gameserver", NULL, on_server);
    }
}

/* ---- Shutting down ---- */

static void close_handles(agones *self) {
    ls_fetcher_close(self->http);
    uv_close((uv_handle_t *)&self->timer, NULL);
}

static void send_shutdown(uv_timer_t *timer);

static void on_shutdown(void *context, const ls_fetch_reply *reply) {
    agones *self = context;
    if (reply->problem && uv_hrtime() + 2 * SHUTDOWN_RETRY_MS * LS_MS < self->deadline_ns) {
        uv_timer_start(&self->timer, send_shutdown, SHUTDOWN_RETRY_MS, 0);
        return;
    }
    log_event(self, reply->problem ? LS_LOG_WARNING : LS_LOG_INFO,
              reply->problem ? "agones_failed" : "agones_shutdown", reply->problem);
    close_handles(self);
}

static void send_shutdown(uv_timer_t *timer) {
    if (!call_sidecar(timer->data, "POST", "/shutdown", "{}", on_shutdown)) {
        close_handles(timer->data);
    }
}

/* Send the shutdown only now. Agones then deletes the pod at once, so the last webhooks had to be sent first.
 */
static void close_service(void *context) {
    agones *self = context;
    if (ls_daemon_status(self->daemon).is_draining) {
        self->deadline_ns = uv_hrtime() + SHUTDOWN_TIMEOUT_NS;
        send_shutdown(&self->timer);
    } else {
        close_handles(self);
    }
}

/* ---- The service ---- */

/* The port is 0 without a sidecar. */
static bool read_port(uint64_t *port, ls_config_error *error) {
    const char *text = getenv(PORT_VARIABLE);
    *port = 0;
    if (!text || !text[0] || (ls_parse_whole(text, UINT16_MAX, port) && *port > 0)) {
        return true;
    }
    char quoted[LS_QUOTED_SIZE];
    snprintf(error->text, sizeof error->text, PORT_VARIABLE ": %s is not a port from 1 to 65535",
             ls_text_quoted(quoted, sizeof quoted, text));
    return false;
}

static bool check(const ls_config *config, ls_config_error *error) {
    (void)config;
    uint64_t port;
    return read_port(&port, error);
}

static bool open_service(ls_daemon *daemon, void **context, ls_config_error *error) {
    uint64_t port;
    bool is_valid = read_port(&port, error);
    if (!is_valid || port == 0) {
        return is_valid;
    }
    agones *self = malloc(sizeof *self);
    ls_fetcher *http = self ? ls_fetcher_open(ls_daemon_loop(daemon)) : NULL;
    if (!http) {
        free(self);
        snprintf(error->text, sizeof error->text, "lockstepd: cannot start: out of memory");
        return false;
    }
    *self = (agones){.daemon = daemon, .http = http, .port = (uint16_t)port};
    uv_timer_init(ls_daemon_loop(daemon), &self->timer);
    *context = self->timer.data = self;
    return true;
}

static void measure(void *context, ls_metric_sink *sink, void *sink_context) {
    static const char total[] = "lockstepd_agones_calls_total";
    static const char help[] = "Calls to the Agones sidecar.";
    const agones *self = context;
    sink(sink_context, &(ls_metric){total, LS_METRIC_COUNTER, help, "result", "accepted", self->accepted});
    sink(sink_context, &(ls_metric){total, LS_METRIC_COUNTER, help, "result", "failed", self->failed});
}

const ls_service ls_agones_service = {.open = open_service,
                                      .check = check,
                                      .heartbeat = on_heartbeat,
                                      .measure = measure,
                                      .close = close_service,
                                      .free = free};
