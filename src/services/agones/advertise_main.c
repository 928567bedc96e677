/* lockstepd-agones PROGRAM [ARG]...: runs the program with the pod's public address in
 * LOCKSTEPD_CLUSTER_ADVERTISE. Agones chooses the port as it starts the pod, and only its sidecar tells. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/host_port.h"
#include "daemon/fetch.h"
#include "summary/show.h"

#define ADVERTISE_VARIABLE "LOCKSTEPD_CLUSTER_ADVERTISE"
#define EXIT_USAGE 2
#define RETRY_MS 250
#define ATTEMPTS 240

typedef struct inquiry {
    bool is_answered;
    char problem[256];
    char address[LS_HOST_PORT_TEXT_SIZE];
} inquiry;

static bool is_set(const char *variable) {
    const char *text = getenv(variable);
    return text && text[0];
}

static json_int_t game_port(const json_t *ports) {
    for (size_t i = 0; i < json_array_size(ports); i++) {
        const json_t *port = json_array_get(ports, i);
        if (strcmp(ls_text_in(port, "name"), "game") == 0) {
            return json_integer_value(json_object_get(port, "port"));
        }
    }
    return 0;
}

static void on_server(void *context, const ls_fetch_reply *reply) {
    inquiry *self = context;
    json_t *server =
        reply->problem ? NULL : json_loadb((const char *)reply->body.data, reply->body.size, 0, NULL);
    const json_t *status = json_object_get(server, "status");
    json_int_t port = game_port(json_object_get(status, "ports"));
    ls_host_port address = {.port = (uint16_t)port};
    snprintf(address.host, sizeof address.host, "%s", ls_text_in(status, "address"));
    if (address.host[0] && port > 0 && port <= UINT16_MAX) {
        ls_host_port_format(&address, self->address);
    }
    snprintf(self->problem, sizeof self->problem, "%s",
             reply->problem ? reply->problem : "the GameServer has no address, or no port named game");
    self->is_answered = true;
    json_decref(server);
}

/* The sidecar may start later than this, and learns the address only once the pod is scheduled. */
static bool ask_sidecar(inquiry *self, const char *port) {
    char url[96];
    snprintf(url, sizeof url, "http://127.0.0.1:%s/gameserver", port);
    ls_fetch_request request = {.method = "GET", .url = url, .timeout_ns = LS_SECOND, .is_direct = true};
    uv_loop_t *loop = uv_default_loop();
    ls_fetcher *http = loop ? ls_fetcher_open(loop) : NULL;
    if (!http) {
        return false;
    }
    for (int i = 0; i < ATTEMPTS && !self->address[0]; i++) {
        uv_sleep(i > 0 ? RETRY_MS : 0);
        self->is_answered = !ls_fetch(http, &request, on_server, self);
        while (!self->is_answered) {
            uv_run(loop, UV_RUN_ONCE);
        }
    }
    ls_fetcher_close(http);
    uv_run(loop, UV_RUN_DEFAULT);
    return self->address[0] != '\0';
}

int main(int argc, char **argv) {
    const char *port = getenv("AGONES_SDK_HTTP_PORT");
    uint64_t number = 0;
    if (argc < 2 || !port || !ls_parse_whole(port, UINT16_MAX, &number)) {
        fputs("Usage: AGONES_SDK_HTTP_PORT=PORT lockstepd-agones PROGRAM [ARG]...\n", stderr);
        return EXIT_USAGE;
    }
    inquiry self = {.problem = "out of memory"};
    if (is_set("LOCKSTEPD_CLUSTER_REDIS") && !is_set(ADVERTISE_VARIABLE) &&
        (!ask_sidecar(&self, port) || setenv(ADVERTISE_VARIABLE, self.address, 1) != 0)) {
        fprintf(stderr, "lockstepd-agones: cannot learn the pod's address: %s\n", self.problem);
        return EXIT_FAILURE;
    }
    execvp(argv[1], argv + 1);
    fprintf(stderr, "lockstepd-agones: cannot run %s: %s\n", argv[1], strerror(errno));
    return EXIT_FAILURE;
}
