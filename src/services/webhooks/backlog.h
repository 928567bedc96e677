/* Loads the events that wait in the outbox. A pass goes through the files in the order of their
 * names, a batch at a time. Every call is for the main thread. */
#ifndef LS_SERVICES_WEBHOOKS_BACKLOG_H
#define LS_SERVICES_WEBHOOKS_BACKLOG_H

#include <jansson.h>

#include "daemon/daemon.h"
#include "storage/pool.h"

/* The owner sets the first four fields. */
typedef struct ls_backlog {
    ls_daemon *daemon;
    ls_queue *queue;
    /* `batch` maps names to events, and is valid during the call. After a failure, wait before loading more.
     */
    void (*take)(struct ls_backlog *backlog, json_t *batch, bool has_failed);
    bool needs_pass; /* the outbox may hold events that neither the owner nor the present pass has */

    ls_task task;
    bool is_passing;
    bool is_loading;          /* the fields below then belong to the pool's thread */
    char after[LS_STEM_SIZE]; /* the last name that this pass has seen */
    size_t capacity;
    json_t *batch;
    bool has_more;
    bool has_failed;
} ls_backlog;

bool ls_backlog_has_any(const ls_backlog *backlog);

/* Starts to load up to `capacity` events, unless a batch is on its way or there are none. */
void ls_backlog_load(ls_backlog *backlog, size_t capacity);

#endif
