/* What the Agones and outcomes services read, one document a line. After a first line "agones" they are the
 * sidecar's answers in turn. Otherwise they are the pending file, the webhook and the outcome that an earlier
 * process left of one match.
 *
 * This file stands in for the daemon, the HTTP client, the clock and fsync(): the linker takes its functions
 * before those of the libraries. The files go into $FUZZ_STATE_DIR/services. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/fetch.h"
#include "fuzz/fuzz.h"
#include "services/services.h"
#include "services/webhooks/outbox.h"

#define NAME "match"
#define ROUNDS_MAX 12

typedef struct fetch {
    ls_fetch_done *done;
    void *context;
    bool is_question;
} fetch;

struct ls_daemon {
    uv_loop_t loop;
    ls_mailbox mailbox;
    ls_config config;
    ls_secrets secrets;
    ls_server_status status;
    ls_log *log;
    ls_disk *disk;
    ls_worker_request *lookup;
};

struct ls_fetcher {
    ls_buffer requests;
};

static ls_fetcher fetcher;
static _Atomic uint64_t now_ns;

/* ---- The daemon ---- */

uv_loop_t *ls_daemon_loop(ls_daemon *daemon) {
    return &daemon->loop;
}

ls_mailbox *ls_daemon_mailbox(ls_daemon *daemon) {
    return &daemon->mailbox;
}

ls_log *ls_daemon_log(const ls_daemon *daemon) {
    return daemon->log;
}

ls_disk *ls_daemon_disk(const ls_daemon *daemon) {
    return daemon->disk;
}

const ls_config *ls_daemon_config(const ls_daemon *daemon) {
    return &daemon->config;
}

const char *ls_daemon_config_path(const ls_daemon *daemon) {
    (void)daemon;
    return "lockstepd.yaml";
}

const ls_secrets *ls_daemon_secrets(const ls_daemon *daemon) {
    return &daemon->secrets;
}

ls_server_status ls_daemon_status(const ls_daemon *daemon) {
    return daemon->status;
}

void ls_daemon_drain(ls_daemon *daemon) {
    (void)daemon;
}

/* The request is never run, which means that no shard has the match. */
void ls_daemon_request(ls_daemon *daemon, const char *room, ls_worker_request *request) {
    FUZZ_CHECK(ls_name_valid(room, strlen(room)) && !daemon->lookup);
    daemon->lookup = request;
}

uint64_t uv_hrtime(void) {
    return now_ns;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int fsync(int descriptor) {
    FUZZ_CHECK(descriptor >= 0);
    return 0;
}

/* ---- The HTTP client ---- */

ls_fetcher *ls_fetcher_open(uv_loop_t *loop) {
    (void)loop;
    return &fetcher;
}

void ls_fetcher_close(ls_fetcher *http) {
    ls_buffer_free(&http->requests);
}

/* Whatever was read, what is sent is a JSON object under headers of one line each. */
bool ls_fetch(ls_fetcher *http, const ls_fetch_request *sent, ls_fetch_done *done, void *context) {
    json_t *body = json_loads(sent->body ? sent->body : "{}", JSON_ALLOW_NUL, NULL);
    FUZZ_CHECK(json_is_object(body));
    json_decref(body);
    for (const char *const *line = sent->headers; line && *line; line++) {
        fuzz_check_printable(*line);
        FUZZ_CHECK(!strchr(*line, '\n'));
    }
    return ls_buffer_append(&http->requests, &(fetch){done, context, !sent->body}, sizeof(fetch));
}

static ls_bytes take_line(ls_bytes *input) {
    return fuzz_take_until(input, '\n');
}

/* Accepts every request, and answers those that ask with the next line. */
static void answer_all(ls_bytes *input) {
    while (fetcher.requests.size > 0) {
        fetch first = *LS_ITEMS(&fetcher.requests, fetch);
        ls_buffer_consume(&fetcher.requests, sizeof first);
        ls_bytes line = first.is_question ? take_line(input) : fuzz_text("{}");
        uint8_t *copy = fuzz_copy(line);
        first.done(first.context, &(ls_fetch_reply){.status = 200, .body = {copy, line.size}});
        free(copy);
    }
}

/* ---- The two services ---- */

static void *open_service(ls_daemon *daemon, const ls_service *service) {
    ls_config_error error;
    void *self = NULL;
    daemon->status = (ls_server_status){.is_serving = true, .is_advancing = true};
    FUZZ_CHECK(service->open(daemon, &self, &error) && self);
    return self;
}

static void close_service(ls_daemon *daemon, const ls_service *service, void *self) {
    daemon->status = (ls_server_status){0};
    service->close(self);
    FUZZ_CHECK(uv_run(&daemon->loop, UV_RUN_DEFAULT) == 0);
    service->free(self);
}

static void run_agones(ls_daemon *daemon, ls_bytes input) {
    void *self = open_service(daemon, &ls_agones_service);
    for (size_t round = 0; round < ROUNDS_MAX && input.size > 0; round++) {
        now_ns += 4 * LS_SECOND;
        daemon->status.totals.relay.rooms = input.size % 3;
        daemon->status.is_draining = round >= ROUNDS_MAX / 2;
        ls_agones_service.heartbeat(self);
        answer_all(&input);
    }
    close_service(daemon, &ls_agones_service, self);
}

static void leave_file(ls_disk *disk, ls_file file, ls_bytes content) {
    ls_disk_remove(disk, &file);
    if (content.size > 0) {
        int descriptor = ls_disk_open_file(disk, &file, O_WRONLY | O_CREAT);
        FUZZ_CHECK(descriptor >= 0 && ls_disk_write(disk, &file, descriptor, 0, content));
        close(descriptor);
    }
}

/* With a backend that accepts all, it must come to rest: a drain would wait for it. */
static void run_outbox(ls_daemon *daemon, ls_bytes input) {
    leave_file(daemon->disk, ls_pending_file(NAME), take_line(&input));
    leave_file(daemon->disk, ls_webhook_file(NAME), take_line(&input));
    leave_file(daemon->disk, ls_outcome_file(NAME), take_line(&input));
    void *self = open_service(daemon, &ls_outcomes_service);
    ls_outcomes_service.heartbeat(self);
    if (daemon->lookup) {
        daemon->lookup->done(daemon->lookup);
        daemon->lookup = NULL;
    }
    while (ls_outcomes_service.is_busy(self)) {
        uv_run(&daemon->loop, UV_RUN_ONCE);
        answer_all(&input);
    }
    close_service(daemon, &ls_outcomes_service, self);
}

static void prepare(ls_daemon *daemon) {
    /* Its replay is never whole, so the verifier is not run. */
    static ls_room_settings checked = {.name = "checked", .verifier = {1, "false"}};
    ls_config *config = &daemon->config;
    ls_config_error error;
    FUZZ_CHECK(getenv("FUZZ_STATE_DIR") && setenv("AGONES_SDK_HTTP_PORT", "1", 1) == 0);
    snprintf(config->state_dir, sizeof config->state_dir, "%s/services", getenv("FUZZ_STATE_DIR"));
    config->webhook = (ls_webhook_settings){.url = "http://backend.example", .max_queued = 1};
    config->verifiers.max_running = 1;
    config->relay = (ls_relay_settings){.rooms = &checked, .room_count = 1, .max_rooms = 4};
    daemon->disk = ls_disk_open(config->state_dir, 0, &error);
    daemon->log = ls_log_open(open("/dev/null", O_WRONLY), LS_LOG_DEBUG, LS_LOG_JSON);
    FUZZ_CHECK(daemon->disk && daemon->log && uv_loop_init(&daemon->loop) == 0);
    FUZZ_CHECK(ls_mailbox_open(&daemon->mailbox, &daemon->loop) == 0);
    leave_file(daemon->disk, ls_replay_file(NAME), fuzz_text("no replay"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static ls_daemon daemon;
    static const char mark[] = "agones\n";
    if (!daemon.disk) {
        prepare(&daemon);
    }
    now_ns = LS_HOUR;
    ls_bytes input = {data, size};
    if (size >= strlen(mark) && memcmp(data, mark, strlen(mark)) == 0) {
        take_line(&input);
        run_agones(&daemon, input);
    } else {
        run_outbox(&daemon, input);
    }
    return 0;
}
