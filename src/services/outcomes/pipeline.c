#include "services/outcomes/pipeline.h"

#include <stdlib.h>
#include <string.h>

#include "services/outcomes/outcome_source.h"
#include "services/webhooks/events.h"
#include "services/webhooks/outbox.h"
#include "summary/outcome.h"
#include "summary/show.h"

#define REPLAY_PATH_SIZE (LS_PATH_SIZE + 2 * LS_FILE_NAME_SIZE)

#define EACH_JOB(list, each)                                                                                 \
    for (ls_match_job * (each) = job_after(list, list); (each); (each) = job_after(list, &(each)->node))

static ls_match_job *job_after(const ls_list *list, const ls_list *node) {
    return node->next == list ? NULL : LS_OWNER(node->next, ls_match_job, node);
}

ls_match_job *ls_match_job_create(ls_pipeline *pipeline, const char *name, json_t *outcome,
                                  const ls_arguments *verifier) {
    ls_match_job *job = outcome ? calloc(1, sizeof *job) : NULL;
    if (!job) {
        json_decref(outcome);
        return NULL;
    }
    ls_list_init(&job->node);
    job->pipeline = pipeline;
    job->outcome = outcome;
    job->verifier = verifier ? *verifier : (ls_arguments){0};
    snprintf(job->name, sizeof job->name, "%s", name);
    memcpy(job->event_name, job->name, sizeof job->name);
    return job;
}

void ls_match_job_free(ls_match_job *job) {
    ls_list_remove(&job->node);
    json_decref(job->outcome);
    json_decref(job->event);
    free(job);
}

void ls_match_jobs_free(ls_list *jobs) {
    for (ls_list *node = jobs->next; node != jobs;) {
        ls_match_job *job = LS_OWNER(node, ls_match_job, node);
        node = node->next;
        ls_match_job_free(job);
    }
}

static bool has_verdict(const json_t *outcome) {
    return json_is_object(json_object_get(outcome, "verdict"));
}

static bool has_replay(const ls_match_job *job) {
    return json_is_string(json_object_get(job->outcome, "replay"));
}

/* ---- The steps. Each runs on the pool, and returns false to be repeated. ---- */

static const char *replay_path(const ls_match_job *job, char path[REPLAY_PATH_SIZE]) {
    ls_file replay = ls_replay_file(job->name);
    return ls_disk_path(job->pipeline->disk, &replay, path, REPLAY_PATH_SIZE);
}

/* A match that gets neither a webhook nor a verdict needs no pending file. */
static bool write_pending(ls_match_job *job) {
    ls_file pending = ls_pending_file(job->name);
    job->has_pending_file |= job->wants_webhook || job->verifier.count > 0;
    return !job->has_pending_file || ls_document_write(job->pipeline->disk, &pending, job->outcome);
}

static bool write_event(const ls_match_job *job) {
    ls_file webhook = ls_webhook_file(job->event_name);
    return ls_document_write(job->pipeline->disk, &webhook, job->event);
}

/* The pending file comes first, so that a match whose start is sent always gets an end. */
static bool announce(ls_match_job *job) {
    return write_pending(job) && (!job->event || write_event(job));
}

static bool release(ls_match_job *job) {
    ls_file pending = ls_pending_file(job->name);
    return ls_disk_remove(job->pipeline->disk, &pending);
}

static bool admit(ls_match_job *job) {
    ls_disk *disk = job->pipeline->disk;
    ls_file pending = ls_pending_file(job->name);
    ls_file outcome = ls_outcome_file(job->name);
    ls_file state = ls_state_file(job->name);
    ls_file replay = ls_replay_file(job->name);
    /* A relay deletes the replay of a match that it hands over. A leftover without one is therefore another
     * relay's to announce. */
    if (job->is_leftover && job->is_in_cluster && has_replay(job) && !ls_file_may_exist(disk, &replay)) {
        job->is_skipped = true;
        return release(job);
    }
    job->has_pending_file = ls_file_may_exist(disk, &pending);
    bool is_finished = !job->has_pending_file && ls_disk_stat(disk, &outcome, &(ls_file_status){0});
    /* A leftover that still has a state file could not be restored. Leave it to a process that can. */
    job->is_skipped = is_finished || (job->is_leftover && ls_file_may_exist(disk, &state));
    return job->is_skipped || write_pending(job);
}

/* If an earlier process reached a verdict, that verdict stands. */
static bool read_replay(ls_match_job *job) {
    ls_file file = ls_outcome_file(job->name);
    json_t *earlier = NULL;
    bool is_read = ls_document_read(job->pipeline->daemon, &file, &earlier);
    if (has_verdict(earlier)) {
        is_read = json_object_update(job->outcome, earlier) == 0;
    } else if (is_read && has_replay(job)) {
        char path[REPLAY_PATH_SIZE];
        ls_replay_state state = ls_outcome_add_replay(job->outcome, replay_path(job, path));
        job->has_whole_replay = state == LS_REPLAY_WHOLE;
        is_read =
            state != LS_REPLAY_NO_MEMORY &&
            json_object_set_new(job->outcome, "replay_state", json_string(ls_replay_state_name(state))) == 0;
    }
    json_decref(earlier);
    return is_read;
}

/* Retention finds an outcome only through its replay, so write none if the replay is missing. Sync the replay
 * first, because the outcome vouches for it and a process that crashed may have left it unsynced. */
static bool save_outcome(ls_match_job *job) {
    ls_disk *disk = job->pipeline->disk;
    ls_file replay = ls_replay_file(job->name);
    ls_file file = ls_outcome_file(job->name);
    return !has_replay(job) || !ls_file_may_exist(disk, &replay) ||
           (ls_disk_sync(disk, &replay) && ls_document_write(disk, &file, job->outcome));
}

static bool verify(ls_match_job *job) {
    if (atomic_load(&job->pipeline->is_closing)) {
        return false;
    }
    char path[REPLAY_PATH_SIZE];
    json_t *verdict = job->has_whole_replay
                          ? ls_verdict_reach(&job->verifier, replay_path(job, path), job->limits)
                          : ls_verdict_without_replay();
    job->has_new_verdict = json_object_set_new(job->outcome, "verdict", verdict) == 0;
    return job->has_new_verdict;
}

static bool publish(ls_match_job *job) {
    if (job->wants_webhook) {
        job->event = job->event ? job->event : ls_ended_event(json_incref(job->outcome));
        if (!job->event || !write_event(job)) {
            return false;
        }
    }
    return release(job);
}

static bool deliver(ls_match_job *job) {
    ls_file webhook = ls_webhook_file(job->name);
    return !job->wants_webhook || !ls_file_may_exist(job->pipeline->disk, &webhook) ||
           uv_hrtime() >= job->give_up_ns;
}

static void run_step(ls_task *task) {
    static bool (*const steps[])(ls_match_job *) = {
        [LS_STEP_ANNOUNCE] = announce, [LS_STEP_ADMIT] = admit,    [LS_STEP_READ] = read_replay,
        [LS_STEP_SAVE] = save_outcome, [LS_STEP_VERIFY] = verify,  [LS_STEP_PUBLISH] = publish,
        [LS_STEP_DELIVER] = deliver,   [LS_STEP_RELEASE] = release};
    ls_match_job *job = LS_OWNER(task, ls_match_job, task);
    job->has_succeeded = steps[job->step](job);
}

/* ---- Acknowledging a match ---- */

typedef struct ack {
    ls_worker_request request;
    uint8_t match_id[LOCKSTEP_MATCH_ID_SIZE];
} ack;

static void run_ack(ls_worker_request *request, ls_shard *shard, ls_instant now) {
    (void)now;
    ls_shard_acknowledge(shard, LS_OWNER(request, ack, request)->match_id);
}

static void free_ack(ls_worker_request *request) {
    free(LS_OWNER(request, ack, request));
}

/* If no ack is sent, the state file stays and the next process announces the match's end again. */
static void acknowledge(ls_match_job *job) {
    ls_daemon *daemon = job->pipeline->daemon;
    ack *sent = job->needs_ack && ls_daemon_status(daemon).is_serving ? malloc(sizeof *sent) : NULL;
    if (sent) {
        job->needs_ack = false;
        sent->request = (ls_worker_request){.run = run_ack, .done = free_ack};
        memcpy(sent->match_id, job->match_id, sizeof sent->match_id);
        ls_daemon_request(daemon, ls_text_in(job->outcome, "room"), &sent->request);
    }
}

/* ---- From step to step, on the main thread ---- */

static void start_line(ls_log_line *line, const ls_match_job *job, ls_log_level level, const char *event) {
    ls_log_start(line, level, event);
    ls_log_text(line, "room", ls_text_in(job->outcome, "room"));
    ls_log_word(line, "match", ls_text_in(job->outcome, "match"));
}

static void report_verdict(const ls_match_job *job) {
    const json_t *verdict = json_object_get(job->outcome, "verdict");
    const char *status = ls_text_in(verdict, "status");
    for (size_t i = 0; i < LS_VERDICT_STATUS_COUNT; i++) {
        job->pipeline->verdicts[i] += strcmp(status, ls_verdict_statuses[i]) == 0;
    }
    bool is_fine =
        !*ls_text_in(verdict, "failure") && json_array_size(json_object_get(verdict, "diverged")) == 0;
    ls_verdict_label label;
    ls_log_line line;
    start_line(&line, job, is_fine ? LS_LOG_INFO : LS_LOG_WARNING, "verdict");
    ls_log_word(&line, "status", status);
    ls_log_text(&line, "detail", is_fine ? NULL : ls_label_verdict(&label, verdict));
    ls_log_write(ls_daemon_log(job->pipeline->daemon), &line);
}

static void report_postponed(ls_match_job *job) {
    if (!job->was_postponed && !atomic_load(&job->pipeline->is_closing)) {
        job->was_postponed = true;
        ls_log_line line;
        start_line(&line, job, LS_LOG_WARNING, "verifier_postponed");
        ls_log_text(&line, "detail", "out of descriptors, processes, memory or space; trying again");
        ls_log_write(ls_daemon_log(job->pipeline->daemon), &line);
    }
}

static void finish_step(ls_task *task);

/* The pool's threads may not read the config, so the job takes along what the step needs of it. */
static void start_step(ls_match_job *job, ls_pipeline_step step) {
    ls_pipeline *pipeline = job->pipeline;
    const ls_verifier_limits *limits = &ls_daemon_config(pipeline->daemon)->verifiers;
    job->limits = (ls_child_limits){limits->timeout_ns, limits->max_output_size, &pipeline->is_closing,
                                    &pipeline->policy};
    job->wants_webhook = ls_webhooks_are_on(pipeline->webhooks);
    job->is_in_cluster = ls_config_has_cluster(ls_daemon_config(pipeline->daemon));
    job->step = step;
    job->awaits_retry = step == LS_STEP_VERIFY && job->has_whole_replay && pipeline->lacks_sandbox;
    if (job->awaits_retry) {
        return;
    }
    job->task = (ls_task){.run = run_step, .done = finish_step};
    ls_queue_add(step == LS_STEP_VERIFY                         ? pipeline->verifier_queue
                 : step == LS_STEP_READ || step == LS_STEP_SAVE ? pipeline->replay_queue
                                                                : pipeline->outbox_queue,
                 &job->task);
}

static ls_match_job *first_job_of(const ls_pipeline *pipeline, const char *name, const ls_match_job *except) {
    EACH_JOB(&pipeline->jobs, each) {
        if (each != except && strcmp(each->name, name) == 0) {
            return each;
        }
    }
    return NULL;
}

static void finish_job(ls_match_job *job) {
    if (job->event && job->step != LS_STEP_DELIVER) {
        ls_webhooks_post(job->pipeline->webhooks, job->event, job->event_name);
    }
    if (job->is_in_cluster && job->needs_ack && job->step != LS_STEP_DELIVER) {
        job->give_up_ns = uv_hrtime() + LS_DELIVERY_WAIT_NS;
        start_step(job, LS_STEP_DELIVER);
        return;
    }
    acknowledge(job);
    ls_match_job *next = first_job_of(job->pipeline, job->name, job);
    ls_match_job_free(job);
    if (next) {
        start_step(next, next->step);
    }
}

static void finish_step(ls_task *task) {
    ls_match_job *job = LS_OWNER(task, ls_match_job, task);
    if (!job->has_succeeded) {
        job->awaits_retry = true;
        if (job->step == LS_STEP_VERIFY) {
            report_postponed(job);
        }
    } else if (job->step == LS_STEP_ADMIT && !job->is_skipped) {
        /* A verifier may take long, and with a pending file the state file need not wait for it. */
        if (job->has_pending_file && !job->is_in_cluster) {
            acknowledge(job);
        }
        start_step(job, LS_STEP_READ);
    } else if (job->step == LS_STEP_READ || job->step == LS_STEP_VERIFY) {
        start_step(job, LS_STEP_SAVE);
    } else if (job->step == LS_STEP_SAVE) {
        if (job->has_new_verdict) {
            report_verdict(job);
        }
        start_step(job,
                   job->verifier.count > 0 && !has_verdict(job->outcome) ? LS_STEP_VERIFY : LS_STEP_PUBLISH);
    } else {
        finish_job(job);
    }
}

/* A match's jobs run one after another. Its events then keep their order, and a start that is being retried
 * cannot write the pending file after the end has removed it. */
static void add_job(ls_match_job *job, ls_pipeline_step step) {
    job->step = step;
    ls_list_append(&job->pipeline->jobs, &job->node);
    if (!first_job_of(job->pipeline, job->name, job)) {
        start_step(job, step);
    }
}

void ls_pipeline_announce(ls_match_job *job, json_t *event) {
    /* Without webhooks there is no pending file, so the event must not go out if a reload turns them on. */
    if (ls_webhooks_are_on(job->pipeline->webhooks)) {
        job->event = event;
        ls_event_file_name(job->name, event, job->event_name);
        job->has_pending_file = true;
    } else {
        json_decref(event);
    }
    add_job(job, LS_STEP_ANNOUNCE);
}

void ls_pipeline_conclude(ls_match_job *job) {
    EACH_JOB(&job->pipeline->jobs, each) {
        if (each->step != LS_STEP_ANNOUNCE && each->step != LS_STEP_RELEASE &&
            each->step != LS_STEP_DELIVER && !each->is_leftover && strcmp(each->name, job->name) == 0) {
            ls_match_job_free(job); /* the match's end is in the pipeline already */
            return;
        }
    }
    add_job(job, LS_STEP_ADMIT);
}

void ls_pipeline_release(ls_match_job *job) {
    add_job(job, LS_STEP_RELEASE);
}

void ls_pipeline_retry(ls_pipeline *pipeline) {
    EACH_JOB(&pipeline->jobs, each) {
        if (each->awaits_retry) {
            start_step(each, each->step);
        }
    }
}

size_t ls_pipeline_count(const ls_pipeline *pipeline, ls_pipeline_step step) {
    size_t count = 0;
    EACH_JOB(&pipeline->jobs, each) {
        count += each->step == step;
    }
    return count;
}
