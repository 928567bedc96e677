/* The WebSocket server as a service of the daemon: its settings, its listener and its metrics. */
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "daemon/report.h"
#include "daemon/tcp_listener.h"
#include "services/services.h"
#include "services/websocket/server.h"

typedef struct service {
    ls_daemon *daemon;
    ls_ws_server server;
    uint64_t connections_max;
    uint64_t certificate_expires_unix_s; /* 0 without TLS */
} service;

static void warn(const service *self, const char *event, const char *detail) {
    ls_log_event(ls_daemon_log(self->daemon), LS_LOG_WARNING, event, detail);
}

/* WebSockets may use half of the process's descriptors. The rest are kept for storage and the other services,
 * so that a flood of connections cannot stop a recording. */
static uint32_t cap_by_file_limit(const service *self, uint32_t wanted) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur / 2 >= wanted + (rlim_t)LS_WS_SPARE_SOCKETS) {
        return wanted;
    }
    uint32_t possible = (uint32_t)ls_max(ls_excess(limit.rlim_cur / 2, LS_WS_SPARE_SOCKETS), 1);
    char detail[200];
    snprintf(detail, sizeof detail,
             "the limit on open files allows %u WebSockets; for websocket.max_connections, raise it to %llu",
             possible, 2ULL * (wanted + LS_WS_SPARE_SOCKETS));
    warn(self, "websocket_limited", detail);
    return possible;
}

static bool load_config(const service *self, ls_ws_config *config, ls_config_error *error) {
    config->settings = ls_daemon_config(self->daemon)->websocket;
    if (!ls_certificate_load("websocket", &config->settings.tls, &config->certificate, error)) {
        return false;
    }
    config->settings.max_connections = cap_by_file_limit(self, config->settings.max_connections);
    if (config->certificate && config->certificate->expires_unix_s < (uint64_t)time(NULL)) {
        warn(self, "websocket_certificate_expired", "clients will refuse it; renew it, and reload");
    }
    return true;
}

/* Copies what the metrics need. Call it before handing `config` to the server's thread, which then owns
 * it. */
static void note_config(service *self, const ls_ws_config *config) {
    self->connections_max = config->settings.max_connections;
    self->certificate_expires_unix_s = config->certificate ? config->certificate->expires_unix_s : 0;
}

static bool start(service *self, const ls_ws_config *config, ls_config_error *error) {
    ls_host_port bound;
    int listener = ls_tcp_listen("websocket.listen", &config->settings.listen, &bound, error);
    if (listener < 0) {
        return false;
    }
    note_config(self, config);
    int cause = ls_ws_server_start(&self->server, self->daemon, listener, config);
    if (cause) {
        snprintf(error->text, sizeof error->text, "websocket: cannot start: %s", uv_strerror(cause));
        close(listener);
        return false;
    }
    ls_report_tcp_listening(ls_daemon_log(self->daemon), "websocket_listening", bound,
                            config->certificate ? "wss" : "ws");
    return true;
}

static bool open_service(ls_daemon *daemon, void **opened, ls_config_error *error) {
    if (!ls_daemon_config(daemon)->websocket.listen.host[0]) {
        return true;
    }
    service *self = calloc(1, sizeof *self);
    if (!self) {
        snprintf(error->text, sizeof error->text, "websocket: cannot start: out of memory");
        return false;
    }
    self->daemon = daemon;
    ls_ws_config config = {0};
    if (!load_config(self, &config, error) || !start(self, &config, error)) {
        ls_certificate_release(config.certificate);
        free(self);
        return false;
    }
    *opened = self;
    return true;
}

static bool check(const ls_config *config, ls_config_error *error) {
    return !config->websocket.listen.host[0] ||
           ls_certificate_check("websocket", &config->websocket.tls, error);
}

static void reloaded(void *context) {
    service *self = context;
    ls_ws_config config;
    ls_config_error error;
    if (!load_config(self, &config, &error)) {
        warn(self, "websocket_not_reloaded", error.text); /* the files have changed since the check */
        return;
    }
    note_config(self, &config);
    if (!ls_ws_server_reconfigure(&self->server, &config)) {
        ls_certificate_release(config.certificate);
        warn(self, "websocket_not_reloaded", "out of memory");
    }
}

static void measure(void *context, ls_metric_sink *sink, void *sink_context) {
    static const char *const fates[LS_WS_FATE_COUNT] = {"received", "sent", "relay_busy", "peer_stalled",
                                                        "peer_gone"};
    service *self = context;
    ls_ws_counters *counters = &self->server.shared.counters;
    const ls_metric plain[] = {
        {"lockstepd_websocket_connections", LS_METRIC_GAUGE, "Open WebSockets.", .value = counters->open},
        {"lockstepd_websocket_max_connections", LS_METRIC_GAUGE, "The most WebSockets that may be open.",
         .value = self->connections_max},
        {"lockstepd_websocket_backlog_bytes", LS_METRIC_GAUGE, "Bytes that wait for slow peers.",
         .value = counters->backlog},
        {"lockstepd_websocket_upgrades_total", LS_METRIC_COUNTER, "WebSockets opened.",
         .value = counters->upgrades},
        {"lockstepd_websocket_throttles_total", LS_METRIC_COUNTER,
         "Pauses in reading from a peer that sends too fast.", .value = counters->throttles},
    };
    for (size_t i = 0; i < LS_COUNT(plain); i++) {
        sink(sink_context, &plain[i]);
    }
    for (size_t i = 0; i < LS_WS_FATE_COUNT; i++) {
        sink(sink_context, &(ls_metric){"lockstepd_websocket_datagrams_total", LS_METRIC_COUNTER,
                                        "Datagrams carried, and those dropped by cause.", "fate", fates[i],
                                        counters->datagrams[i]});
    }
    for (size_t i = LS_ENDING_NONE + 1; i < LS_ENDING_COUNT; i++) {
        sink(sink_context, &(ls_metric){"lockstepd_websocket_endings_total", LS_METRIC_COUNTER,
                                        "Connections refused or closed.", "reason", ls_endings[i].name,
                                        counters->closes[i]});
    }
    if (self->certificate_expires_unix_s) {
        sink(sink_context, &(ls_metric){"lockstepd_websocket_certificate_expiry_timestamp_seconds",
                                        LS_METRIC_GAUGE, "When the TLS certificate expires, in Unix time.",
                                        .value = self->certificate_expires_unix_s});
    }
}

static void close_service(void *context) {
    service *self = context;
    ls_ws_server_stop(&self->server);
}

const ls_service ls_websocket_service = {.open = open_service,
                                         .check = check,
                                         .reloaded = reloaded,
                                         .measure = measure,
                                         .close = close_service,
                                         .free = free};
