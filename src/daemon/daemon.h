/* The daemon's interface for its services. Shards tick on worker threads. Everything that talks to operators
 * and backends is a service, and runs on the main thread's loop, so that it cannot delay a tick. Unless a
 * comment says otherwise, everything here is for the main thread. */
#ifndef LS_DAEMON_DAEMON_H
#define LS_DAEMON_DAEMON_H

#include "daemon/log.h"
#include "daemon/packet_queue.h"
#include "daemon/udp.h"
#include "storage/files.h"
#include "storage/mailbox.h"

typedef struct ls_daemon ls_daemon;

uv_loop_t *ls_daemon_loop(ls_daemon *daemon);

/* The main loop's mailbox, on which a service opens its queues of the thread pool. */
ls_mailbox *ls_daemon_mailbox(ls_daemon *daemon);

/* Any thread may use the log and the disk. */
ls_log *ls_daemon_log(const ls_daemon *daemon);
ls_disk *ls_daemon_disk(const ls_daemon *daemon);

const char *ls_daemon_config_path(const ls_daemon *daemon);

/* A reload replaces these two: keep no pointer into them after returning to the loop. */
const ls_config *ls_daemon_config(const ls_daemon *daemon);
const ls_secrets *ls_daemon_secrets(const ls_daemon *daemon);

/* ---- Status ---- */

typedef struct ls_totals {
    ls_relay_counters relay;
    ls_udp_counters udp;
    uint64_t lines_suppressed;
    uint64_t load; /* thousandths of a core that the busiest worker needs */
} ls_totals;

typedef struct ls_server_status {
    ls_totals totals; /* as of the last heartbeat */
    uint64_t started_unix_s;
    bool is_serving;   /* the matches are restored, and the daemon has not begun to stop */
    bool is_advancing; /* every worker answers the heartbeat in time */
    bool is_draining;
    bool cannot_record;         /* less than LS_SPACE_TO_RECORD is free, or the disk hangs or fails */
    uint64_t disk_free_size;    /* in bytes, or LS_SPACE_UNKNOWN */
    uint64_t disk_reserve_size; /* the bytes that retention keeps free */
    uint64_t reloads;
    uint64_t failed_reloads;
    bool last_reload_failed;
} ls_server_status;

ls_server_status ls_daemon_status(const ls_daemon *daemon);

/* ---- Commands ---- */

/* Work to be done on a worker's thread, with its shard. `run` must be brief and must not block. */
typedef struct ls_worker_request {
    void (*run)(struct ls_worker_request *request, ls_shard *shard, ls_instant now);
    /* Optional, and also on the worker's thread. `done` is held back until this returns true or the worker
     * stops. */
    bool (*is_over)(struct ls_worker_request *request, const ls_shard *shard);
    /* Runs on the main thread, never from within the function that sent the request. It is called for every
     * request, before any service is closed. */
    void (*done)(struct ls_worker_request *request);
    bool runs_again; /* `run` sets this to be called again on the worker's next turn, and later clears it */
    bool was_cancelled; /* by a stop: `run` was not called, or `is_over` never returned true */

    /* Private to the daemon. */
    ls_message message;
    void (*on_return)(ls_message *message);
    struct ls_worker *worker;
    bool is_for_all;
} ls_worker_request;

/* Runs the request on the shard that serves this room. */
void ls_daemon_request(ls_daemon *daemon, const char *room, ls_worker_request *request);

/* Runs the request on each shard, one after another. */
void ls_daemon_request_all(ls_daemon *daemon, ls_worker_request *request);

/* Reads the config and the secrets again, and applies all of it or nothing. A request sent afterwards finds
 * the shards reconfigured. Logs either way. */
bool ls_daemon_reload(ls_daemon *daemon, ls_config_error *error);

/* Opens no more matches, and stops once the last has ended and no service is busy. A drain cannot be undone.
 */
void ls_daemon_drain(ls_daemon *daemon);

/* The queues for datagrams whose path has LS_SOCKET_STREAM. Push each received datagram to the queue that
 * ls_daemon_inbound_queue() returns for it, and drain the outbound queue. Any thread may call these between a
 * service's `open` and its `close`. */
ls_packet_queue *ls_daemon_inbound_queue(ls_daemon *daemon, ls_bytes datagram);
ls_packet_queue *ls_daemon_outbound_queue(ls_daemon *daemon);

/* ---- Services ---- */

typedef enum ls_metric_type {
    LS_METRIC_COUNTER,
    LS_METRIC_GAUGE
} ls_metric_type;

/* One sample. Samples of one name must be passed one after another. */
typedef struct ls_metric {
    const char *name; /* whole, such as "lockstepd_webhooks_total" */
    ls_metric_type type;
    const char *help;
    const char *label; /* or NULL */
    const char *label_value;
    uint64_t value;
} ls_metric;

typedef void ls_metric_sink(void *context, const ls_metric *metric);

/* Passes the metrics of every service to `sink`. */
void ls_daemon_measure(ls_daemon *daemon, ls_metric_sink *sink, void *context);

/* Only `open` is required. */
typedef struct ls_service {
    /* Called before the matches are restored and the loop runs, so it must not send worker requests. A
     * service with nothing to do leaves *self NULL. One that sets *self is closed and freed even if `open`
     * fails. */
    bool (*open)(ls_daemon *daemon, void **self, ls_config_error *error);

    /* Called for --check and before a reload. Fails if the service could not use this config. */
    bool (*check)(const ls_config *config, ls_config_error *error);
    void (*reloaded)(void *self);

    /* A copy of a shard's notice about a whole match (started, desync, settled, failed, moved, fenced), with
     * no `path`. */
    void (*notice)(void *self, const ls_notice *notice);

    /* Every worker has just answered, and the status is fresh. Called at least once a second, and soon after
     * any change of is_serving or is_draining. */
    void (*heartbeat)(void *self);

    void (*measure)(void *self, ls_metric_sink *sink, void *context);

    /* After a drain's last match, the stop waits for busy services, up to server.drain_timeout. */
    bool (*is_busy)(void *self);

    /* Called once the workers have stopped and every request and notice is delivered. Send any last messages,
     * and uv_close() the service's handles. The loop then runs until no handle, libuv request or task of the
     * thread pool is left, for a second at most.
     */
    void (*close)(void *self);

    /* Called after the loop has ended, but not if that second ran out. */
    void (*free)(void *self);
} ls_service;

#endif
