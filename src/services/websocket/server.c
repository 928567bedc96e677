#include "services/websocket/server.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "services/websocket/peer.h"
#include "storage/thread.h"

#define ACCEPT_BATCH 16
#define HANDSHAKE_TURN_NS (LS_MS / 2)
#define ACCEPT_PAUSE_NS (100 * LS_MS)

typedef struct config_update {
    ls_message message;
    ls_ws_server *server;
    ls_ws_config config;
} config_update;

/* ---- Datagrams ---- */

static void deliver(void *context, const ls_path *to, ls_bytes datagram) {
    ls_ws_server *server = context;
    ls_ws_peer *peer = ls_map_get(&server->shared.peers, to->scope);
    server->shared.counters.datagrams[peer ? ls_ws_peer_send(peer, datagram) : LS_WS_PEER_GONE]++;
}

static void on_outbound(uv_poll_t *watch, int status, int events) {
    (void)status, (void)events;
    ls_ws_server *server = LS_OWNER(watch, ls_ws_server, outbound_watch);
    ls_packet_queue_drain(ls_daemon_outbound_queue(server->shared.daemon), deliver, server);
}

/* ---- Accepting ---- */

/* At the limit, drops the oldest peer that is not open, so that idle sockets cannot keep players out. False
 * if every peer is open. */
static bool ensure_capacity(ls_ws_server *server) {
    if (server->shared.peers.count <
        server->shared.config.settings.max_connections + (size_t)LS_WS_SPARE_SOCKETS) {
        return true;
    }
    if (ls_list_empty(&server->shared.evictable)) {
        return false;
    }
    ls_ws_peer_drop(LS_OWNER(server->shared.evictable.next, ls_ws_peer, evictable), LS_ENDING_DISPLACED);
    return true;
}

static void on_listener(uv_poll_t *watch, int status, int events) {
    (void)status, (void)events;
    ls_ws_server *server = LS_OWNER(watch, ls_ws_server, listener_watch);
    /* While handshakes are queued, as after a restart, accept only one at a time. The others wait in the
     * kernel's backlog, where their time-out has not started. */
    int batch = ls_list_empty(&server->shared.handshaking) ? ACCEPT_BATCH : 1;
    for (int i = 0; i < batch; i++) {
        struct sockaddr_storage address = {0};
        socklen_t size = sizeof address;
        int descriptor =
            accept4(server->listener, (struct sockaddr *)&address, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (descriptor < 0) {
            if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
                uv_poll_stop(watch);
                server->accept_paused_until_ns = uv_hrtime() + ACCEPT_PAUSE_NS;
            }
            return;
        }
        if (ensure_capacity(server)) {
            ls_ws_peer_start(&server->shared, descriptor, &address);
        } else {
            server->shared.counters.closes[LS_ENDING_FULL]++;
            close(descriptor);
        }
    }
}

/* ---- The loop ---- */

static void close_loop(ls_ws_server *server) {
    ls_loop_close(&server->shared.loop);
    ls_mailbox_close(&server->mailbox);
    ls_upgrade_reader_close(server->shared.upgrade_reader);
    ls_timers_free(&server->shared.timers);
    ls_address_counts_free(&server->shared.address_counts);
    ls_map_free(&server->shared.peers);
}

static void on_alarm(uv_timer_t *alarm) {
    (void)alarm; /* waking the loop is enough */
}

static void flush_all(ls_ws_server *server) {
    ls_ws_flush_inbound(&server->shared);
    while (!ls_list_empty(&server->shared.unflushed)) {
        ls_ws_peer_flush(LS_OWNER(server->shared.unflushed.next, ls_ws_peer, unflushed));
    }
}

/* Runs handshake steps for HANDSHAKE_TURN_NS at most. A TLS handshake takes a millisecond or more, and no
 * datagrams are forwarded meanwhile. */
static void run_handshakes(ls_ws_server *server) {
    uint64_t until_ns = uv_hrtime() + HANDSHAKE_TURN_NS;
    for (bool has_time = true; has_time && !ls_list_empty(&server->shared.handshaking);
         has_time = uv_hrtime() < until_ns) {
        ls_ws_peer_handshake(LS_OWNER(server->shared.handshaking.next, ls_ws_peer, handshaking));
        flush_all(server);
    }
}

static void set_alarm(ls_ws_server *server) {
    uint64_t due_ns = ls_min(ls_timers_next(&server->shared.timers), server->accept_paused_until_ns);
    uint64_t wait_ns = ls_list_empty(&server->shared.handshaking) ? ls_excess(due_ns, uv_hrtime()) : 0;
    uv_timer_start(&server->alarm, on_alarm, (ls_min(wait_ns, LS_HOUR) + LS_MS - 1) / LS_MS, 0);
}

static void before_sleep(uv_prepare_t *handle) {
    ls_ws_server *server = LS_OWNER(handle, ls_ws_server, before_sleep);
    uint64_t now_ns = uv_hrtime();
    while (ls_timers_fire_one(&server->shared.timers, now_ns)) {
    }
    flush_all(server);
    run_handshakes(server);
    if (now_ns >= server->accept_paused_until_ns) {
        server->accept_paused_until_ns = LS_NEVER;
        uv_poll_start(&server->listener_watch, UV_READABLE, on_listener);
    }
    set_alarm(server);
    if (server->is_stopping && server->shared.peers.count == 0) {
        uv_stop(&server->shared.loop);
    }
}

static void run(void *context) {
    ls_ws_server *server = context;
    uv_run(&server->shared.loop, UV_RUN_DEFAULT);
}

int ls_ws_server_start(ls_ws_server *server, ls_daemon *daemon, int listener, const ls_ws_config *config) {
    int error = uv_loop_init(&server->shared.loop);
    if (error) {
        return error;
    }
    server->shared.daemon = daemon;
    server->shared.config = *config;
    server->listener = listener;
    server->accept_paused_until_ns = LS_NEVER;
    ls_address_counts_init(&server->shared.address_counts);
    ls_list_init(&server->shared.evictable);
    ls_list_init(&server->shared.handshaking);
    ls_list_init(&server->shared.unflushed);
    uv_timer_init(&server->shared.loop, &server->alarm);
    uv_prepare_init(&server->shared.loop, &server->before_sleep);
    uv_prepare_start(&server->before_sleep, before_sleep);
    server->shared.upgrade_reader = ls_upgrade_reader_open();
    int queue = ls_packet_queue_descriptor(ls_daemon_outbound_queue(daemon));
    error =
        server->shared.upgrade_reader ? ls_mailbox_open(&server->mailbox, &server->shared.loop) : UV_ENOMEM;
    error =
        error ? error : ls_loop_watch(&server->shared.loop, &server->listener_watch, listener, on_listener);
    error = error ? error : ls_loop_watch(&server->shared.loop, &server->outbound_watch, queue, on_outbound);
    error = error ? error : ls_thread_start(&server->thread, "websocket", run, server);
    if (error) {
        close_loop(server);
    }
    return error;
}

/* ---- From the main thread ---- */

static void apply_update(ls_message *message) {
    config_update *update = LS_OWNER(message, config_update, message);
    ls_certificate_release(update->server->shared.config.certificate);
    update->server->shared.config = update->config;
    free(update);
}

bool ls_ws_server_reconfigure(ls_ws_server *server, const ls_ws_config *config) {
    config_update *update = malloc(sizeof *update);
    if (!update) {
        return false;
    }
    *update = (config_update){.message.deliver = apply_update, .server = server, .config = *config};
    ls_mailbox_post(&server->mailbox, &update->message);
    return true;
}

static void begin_stop(ls_message *message) {
    ls_ws_server *server = LS_OWNER(message, ls_ws_server, stop_message);
    server->is_stopping = true;
    server->accept_paused_until_ns = LS_NEVER;
    uv_close((uv_handle_t *)&server->listener_watch, NULL);
    close(server->listener);
    on_outbound(&server->outbound_watch, 0, 0);
    while (!ls_list_empty(&server->shared.evictable)) {
        ls_ws_peer_drop(LS_OWNER(server->shared.evictable.next, ls_ws_peer, evictable), LS_ENDING_STOPPING);
    }
    /* ls_ws_peer_close() leaves the peer in the map, so iterating is safe. */
    for (size_t i = 0; i < server->shared.peers.capacity; i++) {
        if (server->shared.peers.slots[i].value) {
            ls_ws_peer_close(server->shared.peers.slots[i].value, LS_ENDING_STOPPING);
        }
    }
}

void ls_ws_server_stop(ls_ws_server *server) {
    server->stop_message.deliver = begin_stop;
    ls_mailbox_post(&server->mailbox, &server->stop_message);
    uv_thread_join(&server->thread);
    close_loop(server);
    ls_certificate_release(server->shared.config.certificate);
}
