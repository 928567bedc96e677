/* lockstepctl status, health, metrics, openapi, reload and drain. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config/credentials.h"
#include "ctl/api.h"
#include "ctl/table.h"

#define DRAIN_POLL_US 100000

static void print_relays(const json_t *cluster) {
    const json_t *relays = json_object_get(cluster, "relays");
    ls_table table = ls_table_headed("RELAY WORKERS MEMBERS OPEN");
    for (size_t i = 0; i < json_array_size(relays); i++) {
        const json_t *relay = json_array_get(relays, i);
        ls_table_value(&table, json_object_get(relay, "address"));
        ls_table_value(&table, json_object_get(relay, "workers"));
        ls_table_value(&table, json_object_get(relay, "members"));
        ls_table_value(&table, json_object_get(relay, "open"));
    }
    putchar('\n');
    ls_table_print(&table);
}

static void print_status(const ls_invocation *arguments, json_t *status) {
    (void)arguments;
    ls_table table = {.columns = 2};
    ls_table_fields(&table, status, "version relay_key");
    ls_table_cell(&table, "uptime");
    ls_table_duration(&table, ls_whole_at(status, "uptime_s"));
    ls_table_fields(&table, status, "healthy ready draining workers");
    ls_table_cell(&table, "rooms");
    ls_table_cell(&table, "%lld of %lld, lobbies %lld", ls_whole_at(status, "rooms"),
                  ls_whole_at(status, "max_rooms"), ls_whole_at(status, "lobbies"));
    ls_table_cell(&table, "members");
    ls_table_cell(&table, "%lld of %lld, spectators %lld", ls_whole_at(status, "members"),
                  ls_whole_at(status, "max_members"), ls_whole_at(status, "spectators"));
    ls_table_fields(
        &table, json_object_get(status, "totals"),
        "matches_started matches_ended frames inputs stalls desyncs unrecorded datagrams_rejected "
        "kernel_drops");
    ls_table_fields(&table, status, "reloads last_reload_failed");
    const json_t *cluster = json_object_get(status, "cluster");
    if (cluster) {
        ls_table_fields(&table, cluster,
                        ls_text_in(cluster, "problem")[0] ? "relay redis problem" : "relay redis");
    }
    ls_table_print(&table);
    if (cluster) {
        print_relays(cluster);
    }
}

static int run_status(const ls_invocation *arguments) {
    return ls_api_get(arguments, "/v1/status", print_status);
}

const ls_command ls_status_command = {
    .name = "status",
    .summary = "show the server's condition and counts",
    .description =
        "Prints the running server's condition, what it holds now, and its totals since it started.\n"
        "In a cluster it also lists the relays, and whether each is open to new rooms.",
    .uses_api = true,
    .run = run_status,
};

static const ls_option health_options[] = {{"ready", NULL, "fail too while it takes no new matches", false}};

static void print_health(const ls_invocation *arguments, json_t *answer) {
    (void)arguments;
    ls_print_line("%s", ls_text_in(answer, "status"));
}

static int run_health(const ls_invocation *arguments) {
    return ls_api_get(arguments, arguments->values[0] ? "/readyz" : "/healthz", print_health);
}

const ls_command ls_health_command = {
    .name = "health",
    .summary = "exit 0 if the server is healthy",
    .description =
        "Exits 0 if the server answers and every worker advances, and otherwise 1. It needs no secret.",
    .uses_api = true,
    .options = health_options,
    .option_count = LS_COUNT(health_options),
    .run = run_health,
};

static int print_document(const ls_invocation *arguments, const char *target, bool needs_secret) {
    ls_api api;
    if (arguments->as_json) {
        ls_say("%s has no JSON form", arguments->command->name);
        return LS_EXIT_USAGE;
    }
    if (!ls_api_open(&api, arguments, needs_secret)) {
        return EXIT_FAILURE;
    }
    bool is_fetched = ls_api_exchange(&api, target, NULL);
    if (!is_fetched) {
        ls_api_explain(&api);
    } else if (api.body.size > 0) {
        fwrite(api.body.data, 1, api.body.size, stdout);
    }
    ls_api_close(&api);
    return ls_finish_output(is_fetched ? EXIT_SUCCESS : EXIT_FAILURE);
}

static int run_metrics(const ls_invocation *arguments) {
    return print_document(arguments, "/metrics", false);
}

const ls_command ls_metrics_command = {
    .name = "metrics",
    .summary = "print the metrics",
    .description = "Prints what Prometheus would scrape. It needs no secret.",
    .uses_api = true,
    .run = run_metrics,
};

static int run_openapi(const ls_invocation *arguments) {
    return print_document(arguments, "/v1/openapi.yaml", true);
}

const ls_command ls_openapi_command = {
    .name = "openapi",
    .summary = "print the admin API's description",
    .description = "Prints the server's OpenAPI file, as YAML.",
    .uses_api = true,
    .run = run_openapi,
};

static void print_reload(const ls_invocation *arguments, json_t *answer) {
    (void)arguments;
    (void)answer;
    ls_print_line("reloaded");
}

static int run_reload(const ls_invocation *arguments) {
    /* The unit's daemon cannot read root's files, so do what `systemctl reload` does first. */
    bool is_for_unit = !arguments->admin && strcmp(arguments->config_path, LS_SYSTEM_CONFIG_PATH) == 0 &&
                       geteuid() == 0 && access(LS_RUNTIME_FOLDER, W_OK) == 0;
    ls_config_error error;
    if (is_for_unit && !ls_credentials_refresh(LS_CREDENTIAL_STORE, LS_RUNTIME_FOLDER, &error)) {
        ls_say("not reloaded: %s", error.text);
        return EXIT_FAILURE;
    }
    int status = ls_api_post(arguments, "/v1/reload", json_object(), print_reload);
    if (status != EXIT_SUCCESS) {
        ls_say("not reloaded; if the admin address or secret has changed, give the old one with --admin or "
               "--secret-file, or send SIGHUP");
    }
    return status;
}

const ls_command ls_reload_command = {
    .name = "reload",
    .summary = "apply the config and the secrets again",
    .description =
        "Has the server read its config and its secrets again, and apply all or nothing. Matches keep\n"
        "their settings. Exits 1, with the reasons, if the old config stays.",
    .uses_api = true,
    .run = run_reload,
};

static const ls_option drain_options[] = {{"wait", NULL, "return once the server has stopped", false}};

static void print_drain(const ls_invocation *arguments, json_t *answer) {
    (void)arguments;
    ls_print_line("%s; rooms: %lld", ls_is_true_at(answer, "repeated") ? "draining already" : "draining",
                  ls_whole_at(answer, "rooms"));
}

/* Polls /readyz until the draining server is gone. A drain cannot be undone, so a ready response comes from a
 * new process, and ends the wait too. */
static bool wait_for_stop(ls_api *api) {
    while (!ls_api_exchange(api, "/readyz", NULL)) {
        bool is_behind_gateway = api->result == CURLE_OK && api->status == 502;
        if (api->result == CURLE_COULDNT_CONNECT || is_behind_gateway) {
            break;
        }
        bool is_cut = api->result == CURLE_GOT_NOTHING || api->result == CURLE_RECV_ERROR ||
                      api->result == CURLE_SEND_ERROR || api->result == CURLE_PARTIAL_FILE ||
                      api->result == CURLE_SSL_CONNECT_ERROR;
        if (!is_cut && (api->result != CURLE_OK || api->status != 503)) {
            ls_api_explain(api);
            return false;
        }
        usleep(DRAIN_POLL_US);
    }
    return true;
}

static int run_drain(const ls_invocation *arguments) {
    ls_api api;
    if (!ls_api_open(&api, arguments, true)) {
        return EXIT_FAILURE;
    }
    json_t *body = json_object();
    int status = ls_api_print(arguments, ls_api_call(&api, "/v1/drain", body), print_drain);
    if (status == EXIT_SUCCESS && arguments->values[0] && !wait_for_stop(&api)) {
        status = EXIT_FAILURE;
    }
    json_decref(body);
    ls_api_close(&api);
    return status;
}

const ls_command ls_drain_command = {
    .name = "drain",
    .summary = "stop the server after its last match",
    .description =
        "Has the server open no more matches, and exit once the last has ended. It cannot be undone.",
    .uses_api = true,
    .options = drain_options,
    .option_count = LS_COUNT(drain_options),
    .run = run_drain,
};
