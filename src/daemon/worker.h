/* Runs one relay on a libuv loop: its sockets, and a timerfd for its deadlines, since libuv's timers count
 * whole milliseconds from a moving "now". */
#ifndef LS_DAEMON_WORKER_H
#define LS_DAEMON_WORKER_H

#include <uv.h>

#include "daemon/report.h"

typedef struct ls_worker {
    ls_relay *relay;
    ls_sockets *sockets;
    ls_report report;
    ls_instant now;
    uv_poll_t polls[LS_SOCKETS_MAX];
    bool awaits_room[LS_SOCKETS_MAX];
    int timer_descriptor;
    uv_poll_t timer_poll;
    uint64_t armed_ns;
    uv_timer_t report_timer;
} ls_worker;

/* Returns 0 or a libuv error. Either way, the loop's handles must be closed before ls_worker_free(). */
int ls_worker_start(ls_worker *worker, uv_loop_t *loop, ls_sockets *sockets,
                    const ls_relay_settings *settings, const ls_secrets *secrets, ls_log *log);

/* Tells the members, and logs the totals. */
void ls_worker_stop(ls_worker *worker, const char *signal_name);

void ls_worker_free(ls_worker *worker);

#endif
