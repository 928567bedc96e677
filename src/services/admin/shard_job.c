#include "services/admin/shard_job.h"

#include <string.h>

#include "services/admin/forward.h"
#include "services/admin/room_json.h"

#define PAGE_DEFAULT 100
#define RETRY_NS (2 * LS_SECOND) /* for a match that is changing hands */

static const ls_fault faults[LS_COMMAND_STATUS_COUNT] = {
    [LS_COMMAND_UNKNOWN_ROOM] = LS_FAULT_UNKNOWN_ROOM,
    [LS_COMMAND_NO_MATCH] = LS_FAULT_NO_MATCH,
    [LS_COMMAND_UNKNOWN_MEMBER] = LS_FAULT_UNKNOWN_MEMBER,
    [LS_COMMAND_ROOM_EXISTS] = LS_FAULT_ROOM_EXISTS,
    [LS_COMMAND_WRONG_PHASE] = LS_FAULT_WRONG_PHASE,
    [LS_COMMAND_INVALID] = LS_FAULT_INVALID,
    [LS_COMMAND_DRAINING] = LS_FAULT_DRAINING,
    [LS_COMMAND_SERVER_FULL] = LS_FAULT_SERVER_FULL,
    [LS_COMMAND_TRY_LATER] = LS_FAULT_TRY_LATER,
    [LS_COMMAND_OUT_OF_MEMORY] = LS_FAULT_INTERNAL,
};

static void run_if_here(ls_worker_request *base, ls_shard *shard, ls_instant now) {
    ls_shard_job *job = LS_OWNER(base, ls_shard_job, base);
    uint64_t waited_ns = uv_hrtime() - job->sent_ns;
    job->answer = (ls_answer){0};
    job->whereabouts = ls_shard_locate(shard, now, &job->inquiry);
    if (job->whereabouts == LS_HERE) {
        job->run(base, shard, now);
    }
    base->runs_again = job->answer.status == LS_COMMAND_TRY_LATER
                           ? job->request->admin->forwarder && waited_ns < RETRY_NS
                           : job->whereabouts == LS_UNDECIDED && waited_ns < LS_SYNC_WAIT_NS;
}

/* The time-out needs no timer, because the heartbeat wakes every worker twice a second. */
static bool is_wait_over(ls_worker_request *base, const ls_shard *shard) {
    ls_shard_job *job = LS_OWNER(base, ls_shard_job, base);
    job->is_unsynced = job->whereabouts == LS_HERE && !ls_shard_is_durable(shard, &job->answer);
    return !job->is_unsynced || uv_hrtime() - job->sent_ns >= LS_SYNC_WAIT_NS;
}

static void on_done(ls_worker_request *base) {
    ls_shard_job *job = LS_OWNER(base, ls_shard_job, base);
    ls_request *request = job->request;
    if (base->was_cancelled) {
        ls_problem_set(&request->problem, LS_FAULT_UNAVAILABLE,
                       "the server is stopping, and this may or may not have been done");
    } else if (job->whereabouts == LS_ELSEWHERE) {
        ls_forward(request, job->inquiry.relay.address);
    } else if (job->whereabouts != LS_HERE) {
        ls_problem_set(&request->problem, LS_FAULT_CLUSTER_UNAVAILABLE, "%s",
                       job->whereabouts == LS_UNAVAILABLE
                           ? "this needs the cluster's Redis, which is down or full"
                           : "the cluster has not settled in time which relay has the room");
    } else if (job->is_unsynced && request->admin->forwarder) {
        ls_problem_set(&request->problem, LS_FAULT_NOT_SYNCED,
                       "this was accepted, but the disk is behind or another relay has taken the match over, "
                       "so it may be undone; repeat the request, but an input only if it has a key");
    } else if (job->is_unsynced) {
        ls_problem_set(&request->problem, LS_FAULT_NOT_SYNCED,
                       "this was accepted but is not on the disk yet, so a crash could undo it; repeat the "
                       "request, but an input only if it has a key");
    } else if (faults[job->answer.status] != LS_FAULT_NONE) {
        ls_problem_set(&request->problem, faults[job->answer.status], "%s", job->answer.text);
    } else {
        job->finish(request);
    }
    if (!request->is_answered && request->problem.fault != LS_FAULT_NONE) {
        ls_answer_problem(request);
    }
}

bool ls_require_workers(ls_request *request) {
    ls_server_status status = ls_daemon_status(request->admin->daemon);
    if (!status.is_serving) {
        return ls_problem_set(&request->problem, LS_FAULT_UNAVAILABLE, "the server is starting or stopping");
    }
    return status.is_advancing ||
           ls_problem_set(&request->problem, LS_FAULT_STALLED, "a worker does not answer");
}

void ls_shard_job_send(ls_shard_job *job, ls_request *request,
                       void (*run)(ls_worker_request *base, ls_shard *shard, ls_instant now),
                       void (*finish)(ls_request *request)) {
    if (request->problem.fault != LS_FAULT_NONE || !ls_require_workers(request)) {
        return;
    }
    bool is_command = request->subject[0] && strcmp(request->route->method, "POST") == 0;
    job->base = (ls_worker_request){.run = request->subject[0] ? run_if_here : run,
                                    .is_over = is_command ? is_wait_over : NULL,
                                    .done = on_done};
    job->request = request;
    job->finish = finish;
    job->run = run;
    job->inquiry.room = request->subject;
    job->whereabouts = LS_HERE;
    job->sent_ns = uv_hrtime();
    if (request->subject[0]) {
        ls_daemon_request(request->admin->daemon, request->subject, &job->base);
    } else {
        ls_daemon_request_all(request->admin->daemon, &job->base);
    }
}

bool ls_query_room(ls_request *request) {
    if (ls_field(&request->query, "room")) {
        return strcmp(request->subject, "-") == 0
                   ? ls_field_name(&request->query, "room", request->subject)
                   : ls_field_refuse(&request->query, "room", "needs - in place of the path's room");
    }
    return ls_name_valid(request->subject, strlen(request->subject)) ||
           ls_field_refuse(&request->query, "room",
                           "must be 1 to %d bytes of UTF-8 without control characters", LOCKSTEP_NAME_MAX);
}

const ls_room_settings *ls_require_rule(ls_request *request) {
    const ls_room_settings *rule =
        ls_settings_find_room(&ls_daemon_config(request->admin->daemon)->relay, request->subject);
    if (!rule) {
        ls_problem_set(&request->problem, LS_FAULT_UNKNOWN_ROOM,
                       "no room or pattern of the config fits \"%s\"", request->subject);
    }
    return rule;
}

size_t ls_query_limit(ls_request *request) {
    uint32_t limit = PAGE_DEFAULT;
    ls_field_whole(&request->query, "limit", 1, LS_PAGE_MAX, &limit);
    return limit;
}

json_t *ls_shard_job_json(const ls_shard_job *job) {
    return json_pack("{s:s, s:o, s:b}", "room", job->request->subject, "match",
                     ls_match_id_json(job->answer.match_id), "repeated",
                     job->answer.status == LS_COMMAND_REPEATED);
}
