/* Runs one shard on a thread and a libuv loop of its own: its sockets, its store, and a timerfd for its
 * deadlines, since libuv's timers count whole milliseconds from a moving "now". */
#ifndef LS_DAEMON_WORKER_H
#define LS_DAEMON_WORKER_H

#include "daemon/cluster_link.h"
#include "daemon/load.h"
#include "daemon/report.h"
#include "daemon/store.h"

typedef struct ls_worker {
    ls_daemon *daemon;
    ls_shard *shard;
    ls_sockets sockets;
    ls_store *store;
    ls_cluster_link *cluster; /* NULL outside one */
    ls_packet_queue *inbound;
    ls_report report;
    ls_instant now;
    ls_load load;

    uv_thread_t thread;
    uv_loop_t loop;
    bool has_loop;
    bool has_thread;
    bool is_flushed;    /* after the stop: all of its matches are in their files, and synced */
    ls_mailbox mailbox; /* for requests, and for finished tasks of the thread pool */
    ls_message stop_message;
    ls_list waiting_requests;
    bool has_streams; /* a WebSocket has been used; until then the packet queues and their locks are left
                         alone */
    uint64_t outbound_drops;
    uv_poll_t mailbox_poll;
    uv_poll_t inbound_poll;
    uv_poll_t polls[LS_SOCKETS_MAX];
    bool awaits_writable[LS_SOCKETS_MAX];
    int timer_descriptor;
    uv_poll_t timer_poll;
    uint64_t armed_ns;
} ls_worker;

/* The main thread calls the next five functions, in this order. The first two return 0 or a libuv error,
 * after which the last three must still follow. Between the first two, the caller gives the worker its
 * sockets and restores its matches. */
int ls_worker_open(ls_worker *worker, ls_daemon *daemon);
int ls_worker_start(ls_worker *worker);
void ls_worker_ask_to_stop(ls_worker *worker);

/* False if the thread never started. The shard, the store and the mailbox then belong to the caller's thread.
 */
bool ls_worker_join(ls_worker *worker);

/* Leaves the inbound queue open. False if the disk did not finish its jobs in time. */
bool ls_worker_close(ls_worker *worker, uint64_t timeout_ns);

/* For the main thread, until it asks the worker to stop. */
void ls_worker_post(ls_worker *worker, ls_worker_request *request);

/* For any thread: posts the request back to the main thread, which calls its `on_return`. */
void ls_worker_return(ls_worker_request *request);

/* For the thread that owns the shard at the time. */
ls_instant ls_worker_read_time(ls_worker *worker);
bool ls_worker_flush(ls_worker *worker); /* waits for ls_shard_flush(), a few seconds at most */
void ls_worker_add_totals(const ls_worker *worker, ls_totals *totals);

#endif
