/* The routes about the daemon as a whole. */
#include <string.h>

#include "crypto/relay_key.h"
#include "services/admin/relays.h"
#include "services/admin/room_json.h"
#include "services/admin/shard_job.h"
#include "summary/show.h"

static void answer_fine(ls_request *request) {
    ls_answer_json(request, MHD_HTTP_OK, json_pack("{s:s}", "status", "ok"));
}

void ls_serve_health(ls_request *request) {
    if (ls_daemon_status(request->admin->daemon).is_advancing || ls_require_workers(request)) {
        answer_fine(request);
    }
}

void ls_serve_readiness(ls_request *request) {
    ls_server_status status = ls_daemon_status(request->admin->daemon);
    if (status.is_draining) {
        ls_problem_set(&request->problem, LS_FAULT_DRAINING, "the server drains, and opens no new match");
    } else if (status.cannot_record) {
        ls_problem_set(&request->problem, LS_FAULT_CANNOT_RECORD,
                       "the state folder's disk is full, fails or does not answer");
    } else if (ls_require_workers(request)) {
        answer_fine(request);
    }
}

/* ---- Status and drain ---- */

typedef struct count_work {
    ls_shard_job job;
    ls_relay_counters counters;
} count_work;

static void count_on_shard(ls_worker_request *worker_request, ls_shard *shard, ls_instant now) {
    (void)now;
    ls_relay_counters counters = ls_shard_counters(shard);
    count_work *work = LS_OWNER(worker_request, count_work, job.base);
    ls_counters_merge(&work->counters, &counters);
    ls_note_cluster(work->job.request, shard);
}

/* The counts are fresh, so that they show what an earlier request did. While the workers cannot be asked, the
 * last heartbeat's counts are used. */
static void count_then(ls_request *request, void (*finish)(ls_request *request)) {
    ls_server_status status = ls_daemon_status(request->admin->daemon);
    count_work *work = ls_request_work(request, sizeof *work);
    if (work && status.is_serving && status.is_advancing) {
        ls_shard_job_send(&work->job, request, count_on_shard, finish);
    } else if (work) {
        work->counters = status.totals.relay;
        finish(request);
    }
}

typedef struct figure {
    const char *name;
    uint64_t value;
} figure;

static json_t *with_figures(json_t *object, const figure *figures, size_t count) {
    for (size_t i = 0; i < count; i++) {
        object = ls_json_with(object, figures[i].name, json_integer((json_int_t)figures[i].value));
    }
    return object;
}

static uint64_t sum(const uint64_t *terms, size_t count) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += terms[i];
    }
    return total;
}

static json_t *totals_json(const ls_relay_counters *counters, const ls_udp_counters *udp) {
    const figure figures[] = {
        {"matches_started", counters->started},
        {"matches_ended", sum(counters->ended, LS_COUNT(counters->ended))},
        {"frames", counters->frames},
        {"inputs", counters->inputs},
        {"stalls", counters->stalls},
        {"desyncs", counters->desyncs},
        {"unrecorded", counters->unrecorded},
        {"datagrams_rejected", sum(counters->received, LS_REJECT_COUNT) - counters->received[LS_ACCEPTED]},
        {"kernel_drops", udp->kernel_drops},
        {"received_bytes", counters->received_bytes},
        {"sent_bytes", counters->sent_bytes},
    };
    return with_figures(json_object(), figures, LS_COUNT(figures));
}

static void answer_status(ls_request *request) {
    const ls_relay_counters *counters = &((const count_work *)request->work)->counters;
    const ls_config *config = ls_daemon_config(request->admin->daemon);
    ls_server_status status = ls_daemon_status(request->admin->daemon);
    const figure figures[] = {
        {"protocol", LS_PROTOCOL_VERSION},
        {"started_unix_s", status.started_unix_s},
        {"uptime_s", (uv_hrtime() - request->admin->opened_ns) / LS_SECOND},
        {"workers", config->workers},
        {"rooms", counters->rooms},
        {"lobbies", counters->lobbies},
        {"members", counters->members},
        {"spectators", counters->spectators},
        {"players_waiting", counters->waiting},
        {"connections", counters->connections},
        {"max_rooms", config->relay.max_rooms},
        {"max_members", config->relay.max_members},
        {"reloads", status.reloads},
    };
    json_t *rules = json_array();
    for (size_t i = 0; i < config->relay.room_count; i++) {
        rules = ls_json_push(rules, ls_rule_json(&config->relay.rooms[i]));
    }
    json_t *json =
        json_pack("{s:s, s:b, s:b, s:b}", "version", lockstep_version(), "healthy", status.is_advancing,
                  "ready", ls_server_status_is_ready(&status), "draining", status.is_draining);
    json = with_figures(json, figures, LS_COUNT(figures));
    const ls_secret *ticket = &ls_daemon_secrets(request->admin->daemon)->ticket;
    char relay_key[LS_RELAY_KEY_TEXT_SIZE];
    ls_relay_key_text((ls_bytes){ticket->text, ticket->size}, relay_key);
    json = ls_json_with(json, "relay_key", json_string(relay_key));
    json = ls_json_with(json, "last_reload_failed", json_boolean(status.last_reload_failed));
    json = ls_json_with(json, "totals", totals_json(counters, &status.totals.udp));
    if (request->cluster) {
        json = ls_json_with(json, "cluster", json_incref(request->cluster));
    }
    ls_answer_json(request, MHD_HTTP_OK, ls_json_with(json, "rules", rules));
}

void ls_serve_status(ls_request *request) {
    count_then(request, answer_status);
}

static void drain(ls_request *request) {
    ls_daemon *daemon = request->admin->daemon;
    ls_answer_json(request, MHD_HTTP_ACCEPTED,
                   json_pack("{s:b, s:I}", "repeated", ls_daemon_status(daemon).is_draining, "rooms",
                             (json_int_t)((const count_work *)request->work)->counters.rooms));
    ls_daemon_drain(daemon);
}

void ls_serve_drain(ls_request *request) {
    count_then(request, drain);
}

/* ---- Reload ---- */

void ls_serve_reload(ls_request *request) {
    ls_daemon *daemon = request->admin->daemon;
    ls_config_error error;
    if (!ls_require_workers(request)) {
        return;
    }
    if (ls_daemon_reload(daemon, &error)) {
        ls_answer_json(request, MHD_HTTP_OK,
                       json_pack("{s:I}", "reloads", (json_int_t)ls_daemon_status(daemon).reloads));
        return;
    }
    json_t *mistakes = json_array();
    char *rest = NULL;
    for (const char *line = strtok_r(error.text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        mistakes = ls_json_push(mistakes, ls_json_text(line));
    }
    ls_problem_set(&request->problem, LS_FAULT_BAD_CONFIG, "the config was refused, and the old one stays");
    ls_answer_json(request, ls_fault_status(LS_FAULT_BAD_CONFIG),
                   ls_json_with(ls_problem_json(&request->problem), "mistakes", mistakes));
}
