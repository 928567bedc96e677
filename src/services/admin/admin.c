/* The admin API as a service of the daemon: its listener, its settings and its own metrics. */
#include "services/admin/admin.h"

#include <stdlib.h>
#include <time.h>

#include "daemon/report.h"
#include "daemon/tcp_listener.h"
#include "services/admin/contact.h"
#include "services/admin/forwarder.h"
#include "services/admin/request.h"
#include "services/services.h"

static bool check(const ls_config *config, ls_config_error *error) {
    return !config->admin_listen.host[0] || ls_certificate_check("admin", &config->admin_tls, error);
}

/* After a failure the old certificate stays. */
static bool apply_settings(ls_admin *admin, ls_config_error *error) {
    const ls_config *config = ls_daemon_config(admin->daemon);
    admin->http.timeout_ns = config->admin_timeout_ns;
    ls_certificate *certificate = NULL;
    if (!ls_certificate_load("admin", &config->admin_tls, &certificate, error) ||
        (certificate && !ls_contact_write_pin(ls_daemon_disk(admin->daemon), certificate, error))) {
        ls_certificate_release(certificate);
        return false;
    }
    ls_certificate_release(admin->http.certificate);
    admin->http.certificate = certificate;
    if (certificate && certificate->expires_unix_s < (uint64_t)time(NULL)) {
        ls_log_event(ls_daemon_log(admin->daemon), LS_LOG_WARNING, "admin_certificate_expired",
                     "clients will refuse it; renew it, and reload");
    }
    return true;
}

static void reloaded(void *self) {
    ls_admin *admin = self;
    ls_config_error error;
    if (admin->has_http && !apply_settings(admin, &error)) {
        ls_log_event(ls_daemon_log(admin->daemon), LS_LOG_WARNING, "admin_not_reloaded", error.text);
    }
}

/* Only the container's health check needs the file, so the daemon serves without it. */
static void publish_url(ls_daemon *daemon, const ls_host_port *bound, bool has_tls) {
    ls_config_error error;
    if (!ls_contact_write_url(bound, has_tls, &error)) {
        ls_log_event(ls_daemon_log(daemon), LS_LOG_WARNING, "health_file_failed", error.text);
    }
}

static void free_admin(void *self) {
    ls_admin *admin = self;
    if (admin) {
        if (admin->forwarder) {
            ls_forwarder_free(admin->forwarder);
        }
        ls_certificate_release(admin->http.certificate);
        ls_replay_index_free(&admin->replays.index);
    }
    free(admin);
}

static bool start(ls_admin *admin, ls_config_error *error) {
    admin->http =
        (ls_http){.on_request = ls_request_receive, .on_completed = ls_request_complete, .context = admin};
    if (!apply_settings(admin, error)) {
        return false;
    }
    ls_host_port bound;
    int listener =
        ls_tcp_listen("admin.listen", &ls_daemon_config(admin->daemon)->admin_listen, &bound, error);
    if (listener < 0) {
        return false;
    }
    if (!ls_http_open(&admin->http, ls_daemon_loop(admin->daemon), listener)) {
        return false;
    }
    admin->has_http = true;
    publish_url(admin->daemon, &bound, admin->http.certificate != NULL);
    ls_report_tcp_listening(ls_daemon_log(admin->daemon), "admin_listening", bound,
                            admin->http.certificate ? "https" : "http");
    return true;
}

static bool open_admin(ls_daemon *daemon, void **self, ls_config_error *error) {
    const ls_config *config = ls_daemon_config(daemon);
    bool listens = config->admin_listen.host[0];
    bool is_clustered = ls_config_has_cluster(config);
    if (!listens) {
        publish_url(daemon, NULL, false);
    }
    if (!listens && !is_clustered) {
        return true;
    }
    snprintf(error->text, sizeof error->text, "cannot start the admin API: out of memory or descriptors");
    ls_admin *admin = calloc(1, sizeof *admin);
    if (admin) {
        admin->daemon = daemon;
        admin->opened_ns = uv_hrtime();
        admin->replays.disk = ls_daemon_disk(daemon);
        ls_list_init(&admin->fetches);
    }
    if (!admin || (listens && !start(admin, error))) {
        free_admin(admin);
        return false;
    }
    *self = admin;
    if (is_clustered) {
        ls_host_port_format(&config->cluster.advertise, admin->relay);
    }
    return !is_clustered || ls_forwarder_open(admin);
}

static void heartbeat(void *self) {
    ls_admin *admin = self;
    if (admin->forwarder) {
        ls_forwarder_heartbeat(admin->forwarder);
    }
}

static void measure(void *self, ls_metric_sink *sink, void *context) {
    static const char *const classes[] = {[2] = "2xx", [4] = "4xx", [5] = "5xx"};
    static const char *const drops[] = {[LS_HTTP_TIMED_OUT] = "timeout", [LS_HTTP_CROWDED_OUT] = "crowded"};
    const ls_admin *admin = self;
    for (size_t i = 0; i < LS_COUNT(classes); i++) {
        if (classes[i]) {
            sink(context, &(ls_metric){"lockstepd_admin_requests_total", LS_METRIC_COUNTER,
                                       "HTTP requests answered.", "status", classes[i], admin->answers[i]});
        }
    }
    sink(context,
         &(ls_metric){"lockstepd_admin_unauthorized_total", LS_METRIC_COUNTER,
                      "HTTP requests that lacked the admin secret.", NULL, NULL, admin->unauthorized});
    sink(context, &(ls_metric){"lockstepd_admin_connections", LS_METRIC_GAUGE, "Open HTTP connections.", NULL,
                               NULL, admin->http.connection_count});
    for (size_t i = 0; i < LS_COUNT(drops); i++) {
        sink(context, &(ls_metric){"lockstepd_admin_connections_dropped_total", LS_METRIC_COUNTER,
                                   "HTTP connections that were too slow or too many.", "reason", drops[i],
                                   admin->http.dropped[i]});
    }
    if (admin->http.certificate) {
        sink(context, &(ls_metric){"lockstepd_admin_certificate_expiry_timestamp_seconds", LS_METRIC_GAUGE,
                                   "When the TLS certificate expires, in Unix time.", NULL, NULL,
                                   admin->http.certificate->expires_unix_s});
    }
}

static void close_admin(void *self) {
    ls_admin *admin = self;
    atomic_store(&admin->replays.is_closing, true);
    if (admin->forwarder) {
        ls_forwarder_close(admin->forwarder);
    }
    if (admin->has_http) {
        ls_http_close(&admin->http);
    }
}

const ls_service ls_admin_service = {.open = open_admin,
                                     .check = check,
                                     .reloaded = reloaded,
                                     .heartbeat = heartbeat,
                                     .measure = measure,
                                     .close = close_admin,
                                     .free = free_admin};
