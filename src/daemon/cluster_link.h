/* Carries one worker's exchanges to Redis and its probes to other relays, on threads of the pool. */
#ifndef LS_DAEMON_CLUSTER_LINK_H
#define LS_DAEMON_CLUSTER_LINK_H

#include "config/config.h"

typedef struct ls_cluster_link ls_cluster_link;
struct ls_worker;

/* Makes the worker's shard a node of the cluster. NULL if out of memory or threads. */
ls_cluster_link *ls_cluster_link_open(struct ls_worker *worker, const ls_cluster_settings *settings);

/* Waits for the first exchange, before the worker starts. False if Redis or the cluster refuses this
 * config. A Redis that is only down passes, so that saved matches need not wait for it. */
bool ls_cluster_link_check(ls_cluster_link *link, ls_config_error *error);

/* Accepts NULL. False if a call has not returned in time, and nothing is then freed. */
bool ls_cluster_link_close(ls_cluster_link *link, uint64_t timeout_ns);

#endif
