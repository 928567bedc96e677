/* The service that feeds the post-match pipeline: with the shards' notices, and with the matches that an
 * earlier process left unfinished. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "services/outcomes/leftovers.h"
#include "services/outcomes/outcome_source.h"
#include "services/services.h"
#include "services/verifier/scratch.h"
#include "services/webhooks/events.h"
#include "summary/show.h"

#define REPLAY_READERS 2

typedef struct outcomes {
    ls_pipeline pipeline;
    ls_list leftovers;
    bool has_verifiers; /* now or earlier, since a match keeps its settings through a reload */
    bool has_sandbox;   /* a trial has succeeded */
} outcomes;

static void on_notice(void *context, const ls_notice *notice) {
    outcomes *self = context;
    if (notice->start.size == 0) {
        return; /* a lobby that never started */
    }
    ls_id_label id;
    ls_label_id(&id, notice->match_id);
    ls_match_job *job = ls_match_job_create(&self->pipeline, notice->replay ? notice->replay : id.text,
                                            ls_outcome_from_notice(notice), &notice->settings->verifier);
    if (!job) {
        ls_log_line line;
        ls_log_start(&line, LS_LOG_ERROR, "outcome_lost");
        ls_log_word(&line, "match", id.text);
        ls_log_text(&line, "detail", "out of memory");
        ls_log_write(ls_daemon_log(self->pipeline.daemon), &line);
    } else if (notice->type == LS_NOTICE_MATCH_STARTED) {
        ls_pipeline_announce(job, ls_started_event(ls_start_from_notice(notice)));
    } else if (notice->type == LS_NOTICE_DESYNC) {
        ls_pipeline_announce(job, ls_desync_event(ls_desync_from_notice(notice), &notice->desync->told));
    } else if (notice->type == LS_NOTICE_MATCH_MOVED || notice->type == LS_NOTICE_MATCH_FENCED) {
        ls_leftovers_forget(&self->leftovers, job->name);
        ls_pipeline_release(job);
    } else {
        job->needs_ack = notice->type == LS_NOTICE_MATCH_SETTLED;
        memcpy(job->match_id, notice->match_id, sizeof job->match_id);
        ls_leftovers_forget(&self->leftovers, job->name);
        ls_pipeline_conclude(job);
    }
}

static bool check(const ls_config *config, ls_config_error *error) {
    const char *path = config->webhook.ca_file;
    if (!config->webhook.url[0] || !path[0] || access(path, R_OK) == 0) {
        return true;
    }
    const char *why = strerror(errno);
    char quoted[LS_PATH_SIZE];
    snprintf(error->text, sizeof error->text, "webhook.ca_file: cannot read %s: %s",
             ls_text_quoted(quoted, sizeof quoted, path), why);
    return false;
}

static void report_no_sandbox(ls_daemon *daemon, int cause) {
    ls_log_line line;
    ls_log_start(&line, LS_LOG_ERROR, "sandbox_unavailable");
    ls_log_text(&line, "cause", strerror(cause));
    ls_log_text(&line, "detail",
                "verifiers need Landlock (Linux 5.13), seccomp and /proc; ended matches wait until "
                "the system allows those, or until the config says verifiers.sandbox: false");
    ls_log_write(ls_daemon_log(daemon), &line);
}

/* False if out of memory. */
static bool configure_sandbox(outcomes *self) {
    ls_pipeline *pipeline = &self->pipeline;
    const ls_config *config = ls_daemon_config(pipeline->daemon);
    for (size_t i = 0; i < config->relay.room_count; i++) {
        self->has_verifiers |= config->relay.rooms[i].verifier.count > 0;
    }
    pipeline->lacks_sandbox = false;
    if (config->verifiers.sandbox && self->has_verifiers && !self->has_sandbox) {
        int cause = ls_child_try_sandbox();
        self->has_sandbox = cause == 0;
        pipeline->lacks_sandbox = cause != 0 && !ls_is_shortage(cause);
        if (pipeline->lacks_sandbox) {
            report_no_sandbox(pipeline->daemon, cause);
        }
    }
    return ls_policy_set(&pipeline->policy, config, ls_daemon_config_path(pipeline->daemon));
}

static bool open_pipeline(ls_pipeline *pipeline, ls_daemon *daemon) {
    ls_mailbox *mailbox = ls_daemon_mailbox(daemon);
    pipeline->daemon = daemon;
    pipeline->disk = ls_daemon_disk(daemon);
    ls_list_init(&pipeline->jobs);
    pipeline->outbox_queue = ls_queue_open(mailbox, "outbox", 1);
    pipeline->replay_queue = ls_queue_open(mailbox, "outcome", REPLAY_READERS);
    pipeline->verifier_queue =
        ls_queue_open(mailbox, "verifier", ls_daemon_config(daemon)->verifiers.max_running);
    if (pipeline->outbox_queue && pipeline->replay_queue && pipeline->verifier_queue) {
        pipeline->webhooks = ls_webhooks_open(daemon, pipeline->outbox_queue);
    }
    return pipeline->webhooks != NULL;
}

static bool open_service(ls_daemon *daemon, void **context, ls_config_error *error) {
    if (!check(ls_daemon_config(daemon), error)) {
        return false;
    }
    signal(SIGCHLD, SIG_DFL); /* if the parent left it ignored, waitid() would never see a verifier exit */
    outcomes *self = *context = calloc(1, sizeof *self);
    if (self) {
        ls_list_init(&self->leftovers);
        pthread_mutex_init(&self->pipeline.policy.lock, NULL);
    }
    if (!self || !open_pipeline(&self->pipeline, daemon) || !configure_sandbox(self)) {
        snprintf(error->text, sizeof error->text, "lockstepd: cannot start: out of memory or threads");
        return false;
    }
    ls_scratch_remove_all(ls_daemon_config(daemon)->state_dir);
    ls_leftovers_find(&self->leftovers, &self->pipeline);
    return true;
}

static void on_reload(void *context) {
    ls_pipeline *pipeline = &((outcomes *)context)->pipeline;
    if (!ls_queue_set_limit(pipeline->verifier_queue,
                            ls_daemon_config(pipeline->daemon)->verifiers.max_running)) {
        ls_log_event(ls_daemon_log(pipeline->daemon), LS_LOG_WARNING, "out_of_memory",
                     "fewer verifiers run at once than verifiers.max_running, until the next reload");
    }
    if (!configure_sandbox(context)) {
        ls_log_event(ls_daemon_log(pipeline->daemon), LS_LOG_WARNING, "out_of_memory",
                     "verifiers wait until the next reload");
    }
    ls_webhooks_reload(pipeline->webhooks);
}

static void on_heartbeat(void *context) {
    outcomes *self = context;
    if (ls_daemon_status(self->pipeline.daemon).is_serving) {
        ls_leftovers_look_up(&self->leftovers);
    }
    ls_pipeline_retry(&self->pipeline);
    ls_webhooks_run(self->pipeline.webhooks);
}

static void measure(void *context, ls_metric_sink *sink, void *sink_context) {
    const outcomes *self = context;
    size_t running = ls_queue_running(self->pipeline.verifier_queue);
    uint64_t waiting = ls_excess(ls_pipeline_count(&self->pipeline, LS_STEP_VERIFY), running);
    for (size_t i = 0; i < LS_VERDICT_STATUS_COUNT; i++) {
        sink(sink_context,
             &(ls_metric){"lockstepd_verdicts_total", LS_METRIC_COUNTER, "Verdicts of verifiers.", "status",
                          ls_verdict_statuses[i], self->pipeline.verdicts[i]});
    }
    sink(sink_context, &(ls_metric){"lockstepd_verifiers_running", LS_METRIC_GAUGE, "Verifiers that run now.",
                                    NULL, NULL, running});
    sink(sink_context,
         &(ls_metric){"lockstepd_verifiers_waiting", LS_METRIC_GAUGE,
                      "Matches that wait for their turn with a verifier.", NULL, NULL, waiting});
    ls_webhooks_measure(self->pipeline.webhooks, sink, sink_context);
}

static bool is_busy(void *context) {
    const outcomes *self = context;
    return !ls_list_empty(&self->leftovers) || !ls_list_empty(&self->pipeline.jobs) ||
           ls_webhooks_are_busy(self->pipeline.webhooks);
}

static void close_service(void *context) {
    outcomes *self = context;
    atomic_store(&self->pipeline.is_closing, true);
    ls_webhooks_close(self->pipeline.webhooks);
}

static void free_service(void *context) {
    outcomes *self = context;
    ls_queue_close(self->pipeline.outbox_queue);
    ls_queue_close(self->pipeline.replay_queue);
    ls_queue_close(self->pipeline.verifier_queue);
    ls_match_jobs_free(&self->pipeline.jobs);
    ls_match_jobs_free(&self->leftovers);
    ls_webhooks_free(self->pipeline.webhooks);
    ls_policy_free(&self->pipeline.policy.policy);
    pthread_mutex_destroy(&self->pipeline.policy.lock);
    free(self);
}

const ls_service ls_outcomes_service = {.open = open_service,
                                        .check = check,
                                        .reloaded = on_reload,
                                        .notice = on_notice,
                                        .heartbeat = on_heartbeat,
                                        .measure = measure,
                                        .is_busy = is_busy,
                                        .close = close_service,
                                        .free = free_service};
