/* What is done to all of a daemon's workers together, on the main thread and in this order. After a failure,
 * go on with the last two. The first and third return 0 or a libuv error. */
#ifndef LS_DAEMON_WORKERS_H
#define LS_DAEMON_WORKERS_H

#include "daemon/daemon.h"

int ls_workers_open(ls_daemon *daemon);
bool ls_workers_listen(ls_daemon *daemon, ls_config_error *error);

/* Restores the saved matches, and starts the threads. */
int ls_workers_start(ls_daemon *daemon);

/* Disconnects the members of unrecorded matches, syncs the recorded ones, takes the last totals, and delivers
 * every request and notice. False if a thread is stuck on the disk or on Redis. It still uses the disk and
 * its worker, so neither may then be freed. */
bool ls_workers_stop(ls_daemon *daemon);

void ls_workers_free(ls_daemon *daemon);

#endif
