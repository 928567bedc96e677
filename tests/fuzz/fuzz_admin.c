/* Admin requests, one a line, for a relay with a lobby:  METHOD PATH[?QUERY] AUTHORIZATION [BODY]
 *
 * After a first line "cluster" there is another relay, which has the room "far". A line that starts with a
 * bar is then a message from that relay, with a bar before each field. The field I stands for the latest
 * request's id.
 *
 * This file stands in for the daemon, the link to other relays and libmicrohttpd's connection: the linker
 * takes its functions before those of the libraries. A comma in AUTHORIZATION is a space. Replays are those
 * in $FUZZ_STATE_DIR.
 */
#include <stdlib.h>
#include <string.h>

#include "fuzz/stage.h"
#include "relay/cluster.h"
#include "relay/commands.h"
#include "services/admin/forward.h"
#include "services/admin/forwarder.h"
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

struct ls_peer_link {
    ls_peer_output output;
    bool is_open;
    uint64_t request_id; /* of the latest that was forwarded */
    size_t replies;      /* that this relay has sent */
};

static ls_peer_link peer;

/* ---- The daemon ---- */

uv_loop_t *ls_daemon_loop(ls_daemon *daemon) {
    (void)daemon;
    return uv_default_loop();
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

/* ---- The other relay ---- */

ls_peer_link *ls_peer_link_open(ls_daemon *daemon, const char *address, ls_peer_output output) {
    (void)daemon, (void)address;
    peer = (ls_peer_link){.output = output, .is_open = true};
    return &peer;
}

void ls_peer_link_listen(ls_peer_link *link) {
    (void)link;
}

bool ls_peer_link_send(ls_peer_link *link, const char *address, const ls_strings *message, uint64_t tag) {
    FUZZ_CHECK(!message->has_failed);
    fuzz_read(address, strlen(address));
    link->request_id = tag ? tag : link->request_id;
    link->replies += tag == 0;
    return true;
}

void ls_peer_link_close(ls_peer_link *link) {
    link->is_open = false;
}

void ls_peer_link_free(ls_peer_link *link) {
    (void)link;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
ls_whereabouts __wrap_ls_shard_locate(ls_shard *shard, ls_instant now, ls_inquiry *inquiry);
ls_cluster_view __wrap_ls_shard_view_cluster(const ls_shard *shard);

ls_whereabouts __wrap_ls_shard_locate(ls_shard *shard, ls_instant now, ls_inquiry *inquiry) {
    (void)shard, (void)now;
    inquiry->relay = (ls_relay_address){.address = "b:1"};
    return peer.is_open && strcmp(inquiry->room, "far") == 0 ? LS_ELSEWHERE : LS_HERE;
}

ls_cluster_view __wrap_ls_shard_view_cluster(const ls_shard *shard) {
    (void)shard;
    static const ls_node other = {.relay.address = "b:1", .count = 1};
    return peer.is_open ? (ls_cluster_view){.problem = "", .nodes = &other, .node_count = 1}
                        : (ls_cluster_view){0};
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */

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

/* Each request of the other relay gets one reply. */
static void receive(ls_admin *admin, const char *line) {
    ls_bytes rest = fuzz_text(line + (line[0] == '|'));
    ls_strings message = {0};
    while (rest.size > 0) {
        ls_bytes field = fuzz_take_until(&rest, '|');
        if (ls_string_is(field, "I")) {
            ls_strings_add_number(&message, peer.request_id);
        } else {
            ls_strings_add(&message, field);
        }
    }
    rest = ls_strings_bytes(&message);
    ls_bytes exact = {fuzz_copy(rest), rest.size};
    size_t replies = peer.replies + ls_string_is(ls_strings_take(&rest), "request");
    peer.output.received(peer.output.context, exact);
    free((void *)exact.data);
    ls_buffer_free(&message.bytes);
    finish_work(admin->daemon);
    ls_forward_give_up(admin->forwarder, LS_NEVER);
    FUZZ_CHECK(peer.replies == replies);
}

/* If the request is forwarded, the first line of `rest` is what the other relay sends next. */
static void serve(ls_admin *admin, char *line, char **rest) {
    peer.request_id = 0;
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
        if (((const ls_request *)slot)->is_held && peer.request_id) {
            receive(admin, *rest ? strsep(rest, "\n") : "");
        }
    }
    FUZZ_CHECK(connection.status >= MHD_HTTP_OK);
    FUZZ_CHECK(connection.status != MHD_HTTP_INTERNAL_SERVER_ERROR || peer.request_id);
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
    ls_admin admin = {.daemon = &daemon, .replays.disk = daemon.disk, .relay = "a:1"};
    ls_list_init(&admin.fetches);
    char *text = fuzz_copy_text((ls_bytes){data, size});
    char *rest = text;
    if (ls_pattern_matches("cluster\n*", text)) {
        FUZZ_CHECK(ls_forwarder_open(&admin));
        uv_unref((uv_handle_t *)&admin.forwarder->sweep);
    }
    for (size_t i = 0; rest && i < REQUESTS_MAX; i++) {
        char *line = strsep(&rest, "\n");
        if (admin.forwarder && line[0] == '|') {
            receive(&admin, line);
        } else {
            serve(&admin, line, &rest);
        }
    }
    if (admin.forwarder) {
        ls_forwarder_close(admin.forwarder);
        finish_work(&daemon);
        ls_forwarder_free(admin.forwarder);
    }
    free(text);
    ls_replay_index_free(&admin.replays.index);
    stage_close(&daemon.scene);
    return 0;
}
