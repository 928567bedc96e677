/* The post-match pipeline: it turns a shard's notices about a match into files, a verdict and webhooks. Every
 * call is for the main thread, and each step runs on the thread pool.
 *
 * A start or a desync has one step:
 *
 *   announce   writes outbox/NAME.pending and the event's file; the event is then sent
 *
 * An end has these:
 *
 *   admit      writes outbox/NAME.pending again, unless an earlier process has finished the match
 *   read       adds what the replay holds to the outcome
 *   save       writes replays/NAME.outcome.json
 *   verify     runs the room's verifier, if it has one; `save` then runs again
 *   publish    writes outbox/NAME.webhook and removes the pending file; match.ended is then sent
 *   deliver    in a cluster, waits until the backend has accepted that
 *
 * A match that goes to another relay has one:
 *
 *   release    removes the pending file
 *
 * Every file is synced before the next step, so nothing is reported that a power cut could take back. A step
 * that fails is repeated at each heartbeat, and holds up only the later jobs of its own match.
 *
 * If the process dies, the next one finds the pending file and takes the match through the pipeline again
 * (leftovers.h). The shard keeps an ended match's state file until the pipeline acknowledges the match, which
 * it does once the next process could do without that file. In a cluster the acknowledgement also deletes
 * the match's copy in Redis, so it waits for the `deliver` step. */
#ifndef LS_SERVICES_OUTCOMES_PIPELINE_H
#define LS_SERVICES_OUTCOMES_PIPELINE_H

#include "services/verifier/verdict.h"
#include "services/webhooks/webhooks.h"

typedef struct ls_pipeline {
    ls_daemon *daemon;
    ls_disk *disk;
    ls_webhooks *webhooks;
    ls_queue *outbox_queue; /* shared with the webhooks; its limit of 1 keeps writes and removals in order */
    ls_queue *replay_queue;
    ls_queue *verifier_queue;
    ls_list jobs; /* in the order of arrival; only the first of each match is in progress */
    atomic_bool is_closing;
    ls_shared_policy policy;
    bool lacks_sandbox; /* the config asks for one and the system has none, so verifiers wait */
    uint64_t verdicts[LS_VERDICT_STATUS_COUNT];
} ls_pipeline;

typedef enum ls_pipeline_step {
    LS_STEP_ANNOUNCE,
    LS_STEP_ADMIT,
    LS_STEP_READ,
    LS_STEP_SAVE,
    LS_STEP_VERIFY,
    LS_STEP_PUBLISH,
    LS_STEP_DELIVER,
    LS_STEP_RELEASE
} ls_pipeline_step;

/* One notice about a match, or one leftover. While `task` is pending, the main thread reads only `node`,
 * `name`, `step`, `is_leftover` and `awaits_retry`. */
typedef struct ls_match_job {
    ls_list node;
    ls_pipeline *pipeline;
    char name[LS_STEM_SIZE]; /* of the match's replay, or else the match's id */
    json_t *outcome;
    json_t *event;                 /* to send when the job is done, or NULL */
    char event_name[LS_STEM_SIZE]; /* of its file in the outbox */
    ls_arguments verifier;
    bool is_leftover;
    bool needs_ack; /* the shard waits for ls_shard_acknowledge() */
    uint8_t match_id[LOCKSTEP_MATCH_ID_SIZE];

    /* Private to leftovers.c. */
    ls_worker_request lookup;
    bool is_restored;

    /* Private to pipeline.c. */
    ls_task task;
    ls_pipeline_step step;
    bool has_succeeded; /* the latest attempt at the step */
    bool awaits_retry;
    ls_child_limits limits;
    bool wants_webhook;
    bool is_in_cluster;
    uint64_t give_up_ns; /* on the delivery */
    bool is_skipped;     /* an earlier process has finished the match, or a later one will */
    bool has_pending_file;
    bool has_whole_replay;
    bool has_new_verdict;
    bool was_postponed; /* its verifier */
} ls_match_job;

/* Consumes `outcome`. NULL if that is NULL, or if out of memory. `verifier` may be NULL. */
ls_match_job *ls_match_job_create(ls_pipeline *pipeline, const char *name, json_t *outcome,
                                  const ls_arguments *verifier);

/* Also takes the job out of its list. */
void ls_match_job_free(ls_match_job *job);
void ls_match_jobs_free(ls_list *jobs);

/* Each takes over the job. The first is for a match that is still running, and consumes `event`, which may be
 * NULL. The second is for a match that has ended, and the third for one that another relay now has. */
void ls_pipeline_announce(ls_match_job *job, json_t *event);
void ls_pipeline_conclude(ls_match_job *job);
void ls_pipeline_release(ls_match_job *job);

/* Repeats every step that has failed. */
void ls_pipeline_retry(ls_pipeline *pipeline);

/* Counts the jobs that are at this step, whether they run or wait. */
size_t ls_pipeline_count(const ls_pipeline *pipeline, ls_pipeline_step step);

#endif
