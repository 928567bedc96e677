/* Runs a handler's work on the workers' threads, and reads the parameters that several handlers share. */
#ifndef LS_SERVICES_ADMIN_SHARD_JOB_H
#define LS_SERVICES_ADMIN_SHARD_JOB_H

#include "relay/cluster.h"
#include "relay/commands.h"
#include "services/admin/handlers.h"

#define LS_PAGE_MAX 500
#define LS_SYNC_WAIT_NS (5 * LS_SECOND) /* for a command to reach the disk */

/* A worker request made for an HTTP request. A handler embeds it in its `work` struct. The `run` function is
 * called on a worker's thread, so it may read only what the handler prepared for it. */
typedef struct ls_shard_job {
    ls_worker_request base;
    ls_request *request;
    void (*run)(ls_worker_request *base, ls_shard *shard, ls_instant now);
    void (*finish)(ls_request *request); /* called on the main thread, unless `answer` is an error */
    ls_answer answer;                    /* a command's result; the response waits until it is durable */
    ls_inquiry inquiry;                  /* the handler may set `match_id` and `opens` */
    ls_whereabouts whereabouts;
    uint64_t sent_ns;
    bool is_unsynced;
} ls_shard_job;

/* Calls `run` on the shard that owns the room in request->subject, or on every shard if that is empty. Does
 * nothing if the request already has a problem, and sets one if the workers are not serving. If another relay
 * has the room, forwards the request there, and calls neither function. `finish` must answer, now or later,
 * or set a problem. */
void ls_shard_job_send(ls_shard_job *job, ls_request *request,
                       void (*run)(ls_worker_request *base, ls_shard *shard, ls_instant now),
                       void (*finish)(ls_request *request));

/* False, with a problem set, while the daemon starts or stops or a worker is stuck. */
bool ls_require_workers(ls_request *request);

/* Checks that request->subject is a valid room name. If the path has "-" there, takes the name from the
 * query's `room`. False, with a problem set, on failure. */
bool ls_query_room(ls_request *request);

/* The config's room or pattern that matches request->subject. NULL, with a problem set, if there is none. */
const ls_room_settings *ls_require_rule(ls_request *request);

size_t ls_query_limit(ls_request *request);

/* {room, match, repeated}, or NULL if out of memory. */
json_t *ls_shard_job_json(const ls_shard_job *job);

#endif
