/* Moves datagrams between a client and its paths, through the impairment when there is one. */
#include <lockstep/socket.h>

#include <stdlib.h>
#include <string.h>

#include "client/socket/impairment.h"
#include "client/socket/paths.h"

/* So that a flood cannot hold up a render. At 30 renders a second it still passes 147 Mbit/s. */
#define PUMP_DATAGRAMS_MAX 512 /* from each port, and from the client */

typedef struct bad_network {
    bool active; /* if false, it only delivers the datagrams that it still holds */
    ls_impairment up;
    ls_impairment down;
} bad_network;

struct lockstep_socket {
    lockstep_client *client;
    uint32_t path_generation;
    uint64_t now_ns; /* of the pump in progress */
    bool cut_short;  /* the last pump left work undone */
    ls_host_port given;
    ls_resolver resolver;
    ls_paths paths;
    bad_network *bad; /* NULL until lockstep_socket_impair() is first called */
    /* The last datagram written before the host was resolved. It is sent as soon as an address is known, so
     * that joining does not wait for the client's retry. */
    uint8_t early[LOCKSTEP_DATAGRAM_MAX];
    size_t early_size;
};

static bool is_impaired(const lockstep_socket *socket) {
    return socket->bad && socket->bad->active;
}

/* ---- Receiving ---- */

static void deliver(lockstep_socket *socket, uint64_t path_id, const uint8_t *data, size_t size) {
    if (lockstep_client_receive(socket->client, socket->now_ns, data, size)) {
        ls_paths_settle(&socket->paths, path_id);
    }
}

static void drain(lockstep_socket *socket, ls_path *path) {
    uint8_t data[LOCKSTEP_DATAGRAM_MAX + 1];
    for (size_t i = 0; i < PUMP_DATAGRAMS_MAX; i++) {
        size_t size = 0;
        ls_udp_result result = ls_path_receive(path, socket->now_ns, data, &size);
        if (result == LS_UDP_DONE && is_impaired(socket)) {
            ls_impairment_put(&socket->bad->down, socket->now_ns, path->id, data, size);
        } else if (result == LS_UDP_DONE) {
            deliver(socket, path->id, data, size);
        } else if (result != LS_UDP_LOST) {
            return;
        }
    }
    socket->cut_short = true;
}

static void deliver_delayed(lockstep_socket *socket) {
    const ls_held_datagram *held = NULL;
    while (socket->bad && (held = ls_impairment_take(&socket->bad->down, socket->now_ns)) != NULL) {
        /* A real datagram to a closed port would be lost too. */
        if (ls_paths_contain(&socket->paths, held->tag)) {
            deliver(socket, held->tag, held->data, held->size);
        }
    }
}

static void receive_all(lockstep_socket *socket) {
    for (size_t i = 0; i < LS_PATH_SLOTS; i++) {
        drain(socket, &socket->paths.slots[i]);
    }
    deliver_delayed(socket);
}

/* ---- Sending ---- */

static void send_now(lockstep_socket *socket, const uint8_t *data, size_t size) {
    if (socket->resolver.known.count > 0) {
        ls_paths_send(&socket->paths, socket->now_ns, data, size);
    } else {
        memcpy(socket->early, data, size);
        socket->early_size = size;
    }
}

static void send_delayed(lockstep_socket *socket) {
    const ls_held_datagram *held = NULL;
    while (socket->bad && (held = ls_impairment_take(&socket->bad->up, socket->now_ns)) != NULL) {
        send_now(socket, held->data, held->size);
    }
}

/* An address that cannot be used leaves the socket where it was, until the client turns to the next. */
static void follow_relay(lockstep_socket *socket) {
    const lockstep_relay *relay = lockstep_client_relay(socket->client);
    const ls_host_port *present = &socket->resolver.server;
    ls_host_port server = socket->given;
    ls_resolver resolver;
    if ((!relay || ls_host_port_parse(relay->address, LOCKSTEP_DEFAULT_PORT, &server)) &&
        (server.port != present->port || strcmp(server.host, present->host) != 0) &&
        ls_resolver_init(&resolver, &server)) {
        ls_resolver_free(&socket->resolver);
        socket->resolver = resolver;
    }
}

static void follow_path_generation(lockstep_socket *socket) {
    uint32_t generation = lockstep_client_path_generation(socket->client);
    if (generation != socket->path_generation) {
        socket->path_generation = generation;
        follow_relay(socket);
        ls_paths_renew(&socket->paths, &socket->resolver.known);
        ls_resolver_refresh(&socket->resolver);
    }
}

static void transmit_all(lockstep_socket *socket) {
    uint8_t data[LOCKSTEP_DATAGRAM_MAX];
    for (size_t i = 0; i < PUMP_DATAGRAMS_MAX; i++) {
        size_t size = lockstep_client_transmit(socket->client, socket->now_ns, data);
        /* lockstep_client_transmit() may have raised the path generation. Its datagram then belongs on the
         * new port. */
        follow_path_generation(socket);
        if (size == 0) {
            return;
        }
        if (is_impaired(socket)) {
            ls_impairment_put(&socket->bad->up, socket->now_ns, 0, data, size);
        } else {
            send_now(socket, data, size);
        }
    }
    socket->cut_short = true;
}

static void run_resolver(lockstep_socket *socket) {
    if (socket->paths.settled) {
        ls_resolver_cancel_retry(&socket->resolver);
    } else if (socket->paths.has_no_route && socket->resolver.started_ns == 0) {
        ls_resolver_refresh(&socket->resolver);
    }
    if (!ls_resolver_run(&socket->resolver, socket->now_ns)) {
        return;
    }
    ls_paths_aim(&socket->paths, &socket->resolver.known);
    if (socket->early_size > 0) {
        ls_paths_send(&socket->paths, socket->now_ns, socket->early, socket->early_size);
        socket->early_size = 0;
    }
}

/* ---- The public functions ---- */

static lockstep_status start(lockstep_socket *socket, const ls_host_port *server) {
    if (!ls_network_start()) {
        return LOCKSTEP_ERROR_SYSTEM;
    }
    if (!ls_resolver_init(&socket->resolver, server)) {
        ls_network_stop();
        return LOCKSTEP_ERROR_ADDRESS;
    }
    socket->given = *server;
    follow_relay(socket);
    socket->path_generation = lockstep_client_path_generation(socket->client);
    ls_paths_aim(&socket->paths, &socket->resolver.known);
    return LOCKSTEP_OK;
}

lockstep_status lockstep_socket_open(lockstep_client *client, const char *address, lockstep_socket **socket) {
    if (socket) {
        *socket = NULL;
    }
    if (!client || !address || !socket) {
        return LOCKSTEP_ERROR_ARGUMENT;
    }
    ls_host_port server;
    if (!ls_host_port_parse(address, LOCKSTEP_DEFAULT_PORT, &server) || server.port == 0) {
        return LOCKSTEP_ERROR_ADDRESS;
    }
    lockstep_socket *opened = calloc(1, sizeof *opened);
    if (!opened) {
        return LOCKSTEP_ERROR_MEMORY;
    }
    opened->client = client;
    lockstep_status status = start(opened, &server);
    if (status != LOCKSTEP_OK) {
        free(opened);
        return status;
    }
    *socket = opened;
    return LOCKSTEP_OK;
}

void lockstep_socket_close(lockstep_socket *socket) {
    if (!socket) {
        return;
    }
    ls_paths_free(&socket->paths);
    ls_resolver_free(&socket->resolver);
    ls_network_stop();
    free(socket->bad);
    free(socket);
}

lockstep_status lockstep_socket_pump(lockstep_socket *socket) {
    socket->now_ns = lockstep_now_ns();
    socket->cut_short = false;
    receive_all(socket);
    transmit_all(socket);
    send_delayed(socket);
    run_resolver(socket);
    bool not_found =
        socket->resolver.failed && socket->resolver.known.count == 0 && socket->paths.last_id == 0;
    return not_found ? LOCKSTEP_ERROR_HOST_NOT_FOUND : LOCKSTEP_OK;
}

void lockstep_socket_wait(lockstep_socket *socket, uint64_t timeout_ns) {
    uint64_t until_due_ns = ls_excess(lockstep_socket_deadline_ns(socket), lockstep_now_ns());
    intptr_t handles[LOCKSTEP_SOCKET_HANDLES_MAX];
    size_t count = lockstep_socket_handles(socket, handles);
    ls_handle_wait(handles, count, ls_min(ls_min(timeout_ns, until_due_ns), LS_HOUR));
}

size_t lockstep_socket_handles(const lockstep_socket *socket, intptr_t handles[LOCKSTEP_SOCKET_HANDLES_MAX]) {
    return ls_paths_handles(&socket->paths, handles);
}

uint64_t lockstep_socket_deadline_ns(const lockstep_socket *socket) {
    if (socket->cut_short) {
        return socket->now_ns;
    }
    uint64_t due_ns = ls_min(lockstep_client_deadline_ns(socket->client), socket->resolver.due_ns);
    if (socket->bad) {
        due_ns = ls_min(due_ns, ls_impairment_deadline(&socket->bad->up));
        due_ns = ls_min(due_ns, ls_impairment_deadline(&socket->bad->down));
    }
    return due_ns;
}

static bad_network *create_bad_network(void) {
    bad_network *bad = malloc(sizeof *bad);
    if (bad) {
        ls_impairment_init(&bad->up);
        ls_impairment_init(&bad->down);
    }
    return bad;
}

lockstep_status lockstep_socket_impair(lockstep_socket *socket, const lockstep_impairment *impairment) {
    if (!impairment) {
        if (socket->bad) {
            socket->bad->active = false;
        }
        return LOCKSTEP_OK;
    }
    if (!ls_impairment_valid(impairment)) {
        return LOCKSTEP_ERROR_ARGUMENT;
    }
    if (!socket->bad) {
        socket->bad = create_bad_network();
    }
    if (!socket->bad) {
        return LOCKSTEP_ERROR_MEMORY;
    }
    socket->bad->active = true;
    ls_impairment_configure(&socket->bad->up, impairment, 0);
    ls_impairment_configure(&socket->bad->down, impairment, 1);
    return LOCKSTEP_OK;
}
