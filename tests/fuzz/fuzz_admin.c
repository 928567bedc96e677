/* Admin requests, one a line, for a relay with a lobby:  METHOD PATH[?QUERY] AUTHORIZATION [BODY]
 *
 * This file stands in for the daemon and for libmicrohttpd's connection: the linker takes its functions
 * before those of the libraries. A comma in AUTHORIZATION is a space. Replays are those in $FUZZ_STATE_DIR.
 */
#include <stdlib.h>
#include <string.h>

#include "fuzz/stage.h"
#include "relay/commands.h"
#include "services/admin/request.h"

#define REQUESTS_MAX 12

struct MHD_Connection {
    char *query;
    char *authorization;
    unsigned status;
};

struct ls_daemon {
    stage scene;
    ls_config config;
    ls_server_status status;
    ls_log *log;
    ls_disk *disk;
    ls_worker_request *call; /* has run, and is not yet done */
};

/* ---- The daemon ---- */

uv_loop_t *ls_daemon_loop(ls_daemon *daemon) {
    (void)daemon;
    return uv_default_loop();
}

/* Only a relay in a cluster uses it. */
ls_mailbox *ls_daemon_mailbox(ls_daemon *daemon) {
    (void)daemon;
    abort();
}

ls_log *ls_daemon_log(const ls_daemon *daemon) {
    return daemon->log;
}

const ls_config *ls_daemon_config(const ls_daemon *daemon) {
    return &daemon->config;
}

const ls_secrets *ls_daemon_secrets(const ls_daemon *daemon) {
    return &daemon->scene.secrets;
}

ls_server_status ls_daemon_status(const ls_daemon *daemon) {
    return daemon->status;
}

void ls_daemon_request_all(ls_daemon *daemon, ls_worker_request *request) {
    request->run(request, daemon->scene.relay, daemon->scene.now);
    daemon->call = request;
}

void ls_daemon_request(ls_daemon *daemon, const char *room, ls_worker_request *request) {
    FUZZ_CHECK(ls_name_valid(room, strlen(room)));
    ls_daemon_request_all(daemon, request);
}

bool ls_daemon_reload(ls_daemon *daemon, ls_config_error *error) {
    snprintf(error->text, sizeof error->text, "one mistake\nand another");
    return daemon->status.reloads++ % 2;
}

void ls_daemon_drain(ls_daemon *daemon) {
    daemon->status.is_draining = true;
    ls_shard_drain(daemon->scene.relay, daemon->scene.now);
}

void ls_daemon_measure(ls_daemon *daemon, ls_metric_sink *sink, void *context) {
    (void)daemon, (void)sink, (void)context;
}

/* ---- The connection ---- */

const char *MHD_lookup_connection_value(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                                        const char *key) {
    (void)kind;
    return strcmp(key, "Authorization") == 0 ? connection->authorization : NULL;
}

int MHD_get_connection_values(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                              MHD_KeyValueIterator iterator, void *iterator_cls) {
    int count = 0;
    for (bool goes_on = true; goes_on && connection->query; count++) {
        char *value = strsep(&connection->query, "&");
        const char *key = strsep(&value, "=");
        goes_on = iterator(iterator_cls, kind, key, value) == MHD_YES;
    }
    return count;
}

enum MHD_Result MHD_queue_response(struct MHD_Connection *connection, unsigned status_code,
                                   struct MHD_Response *response) {
    FUZZ_CHECK(response && connection->status == 0);
    connection->status = status_code;
    return MHD_YES;
}

void ls_http_trust(struct MHD_Connection *connection) {
    (void)connection;
}

void ls_http_answering(struct MHD_Connection *connection, uint64_t size) {
    (void)connection, (void)size;
}

void ls_http_hold(struct MHD_Connection *connection) {
    (void)connection;
}

void ls_http_release(struct MHD_Connection *connection) {
    (void)connection;
}

ls_host_port ls_http_peer(struct MHD_Connection *connection) {
    (void)connection;
    return (ls_host_port){.host = "::1"};
}

/* ---- Requests ---- */

static void finish_work(ls_daemon *daemon) {
    ls_worker_request *call = daemon->call;
    daemon->call = NULL;
    stage_wait(&daemon->scene, 50 * LS_MS);
    if (call) {
        call->done(call);
    }
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

static void serve(ls_admin *admin, char *line) {
    const char *method = strsep(&line, " ");
    struct MHD_Connection connection = {.query = strsep(&line, " ")};
    const char *path = strsep(&connection.query, "?");
    connection.authorization = strsep(&line, " ");
    if (!path) {
        return;
    }
    bool has_secret = connection.authorization && strstr(connection.authorization, "secret");
    for (char *comma = connection.authorization; comma && (comma = strchr(comma, ','));) {
        *comma = ' ';
    }
    void *slot = NULL;
    /* The head, the body if there is one, the end, and once more after a hold. */
    const size_t sizes[] = {0, line ? strlen(line) : 0, 0, 0};
    for (size_t i = 0; i < LS_COUNT(sizes) && !connection.status; i++) {
        size_t size = sizes[i];
        ls_request_receive(admin, &connection, path, method, "HTTP/1.1", line, &size, &slot);
        if (((const ls_request *)slot)->is_held) {
            finish_work(admin->daemon);
        }
    }
    FUZZ_CHECK(connection.status >= MHD_HTTP_OK && connection.status != MHD_HTTP_INTERNAL_SERVER_ERROR);
    FUZZ_CHECK(has_secret || strncmp(path, "/v1/", 4) != 0 || connection.status == MHD_HTTP_UNAUTHORIZED);
    ls_request_complete(admin, &connection, &slot, MHD_REQUEST_TERMINATED_COMPLETED_OK);
}

static void prepare(ls_daemon *daemon) {
    if (!daemon->disk) {
        ls_config_error error;
        FUZZ_CHECK(getenv("FUZZ_STATE_DIR"));
        daemon->disk = ls_disk_open(getenv("FUZZ_STATE_DIR"), 0, &error);
        daemon->log = ls_log_open(2, LS_LOG_ERROR, LS_LOG_TEXT);
        FUZZ_CHECK(daemon->disk && daemon->log);
    }
    stage_open(&daemon->scene, SIDE_SERVER, RULE_PATTERN);
    daemon->scene.secrets.admin = (ls_secret){"secret", strlen("secret")};
    daemon->config.relay = daemon->scene.settings;
    daemon->status = (ls_server_status){.is_serving = true, .is_advancing = true};
    static const uint8_t join[] = {DO_JOIN, 0, AS_STRANGER, 0, 0, DO_WAIT, 0, 8};
    stage_run(&daemon->scene, (ls_bytes){join, sizeof join});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static ls_daemon daemon;
    prepare(&daemon);
    ls_admin admin = {.daemon = &daemon, .replays.disk = daemon.disk};
    ls_list_init(&admin.fetches);
    char *text = fuzz_copy_text((ls_bytes){data, size});
    char *rest = text;
    for (size_t i = 0; rest && i < REQUESTS_MAX; i++) {
        serve(&admin, strsep(&rest, "\n"));
    }
    free(text);
    ls_replay_index_free(&admin.replays.index);
    stage_close(&daemon.scene);
    return 0;
}
