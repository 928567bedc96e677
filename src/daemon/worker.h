/* Runs one relay on a libuv loop: its sockets, its store, and a timerfd for its deadlines, since libuv's
 * timers count whole milliseconds from a moving "now". */
#ifndef LS_DAEMON_WORKER_H
#define LS_DAEMON_WORKER_H

#include <uv.h>

#include "daemon/report.h"
#include "daemon/store.h"

typedef struct ls_worker {
    ls_relay *relay;
    ls_sockets *sockets;
    ls_store *store;
    uv_poll_t store_poll;
    ls_retention retention;
    bool has_stopped;
    ls_report report;
    ls_instant now;
    uv_poll_t polls[LS_SOCKETS_MAX];
    bool awaits_room[LS_SOCKETS_MAX];
    int timer_descriptor;
    uv_poll_t timer_poll;
    uint64_t armed_ns;
    uv_timer_t minute_timer;
} ls_worker;

/* All of it must outlive the worker. */
typedef struct ls_worker_parts {
    const ls_config *config;
    const ls_secrets *secrets;
    ls_sockets *sockets;
    ls_disk *disk;
    ls_log *log;
} ls_worker_parts;

/* Restores the saved matches. Returns 0 or a libuv error. Either way, the loop's handles must be closed
 * before ls_worker_free(). */
int ls_worker_start(ls_worker *worker, uv_loop_t *loop, const ls_worker_parts *parts);

/* Tells the members of unrecorded matches, syncs the recorded ones, and logs the totals. */
void ls_worker_stop(ls_worker *worker, const char *signal_name);

/* False if a thread is stuck on the disk, which must then stay open. */
bool ls_worker_free(ls_worker *worker);

#endif
