/* The part that follows each match to its outcome. A settled match goes through four errands:
 *
 *   admit     writes outbox/NAME.pending, unless an earlier process has finished with the match
 *   read      reads the replay, and writes the outcome beside it
 *   verify    runs the verifier, and writes the outcome again
 *   publish   writes outbox/NAME.webhook, and removes the pending file
 *
 * The pending file is first written at the start. Whenever the process dies, the next one finds it, and takes
 * the match through the errands again unless a relay still has it. That file may be late or fail, so the
 * relay keeps the match's state until it has a receipt, which leaves once the outbox or the backend has the
 * result. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/parts.h"
#include "hooks/events.h"
#include "hooks/outbox.h"
#include "hooks/outcome_source.h"
#include "hooks/verdict.h"
#include "hooks/webhooks.h"
#include "relay/views.h"
#include "summary/outcome.h"
#include "summary/show.h"

#define READERS 2

typedef struct outcomes {
    ls_daemon *daemon;
    ls_disk *disk;
    char state_dir[LS_PATH_SIZE];
    ls_errands errands;
    ls_webhooks *webhooks;
    ls_list cases;     /* settled, and not yet published */
    ls_list leftovers; /* an earlier process's, until the relays are asked */
    atomic_bool is_closing;
    uint64_t verdicts[LS_VERDICT_STATUS_COUNT];
} outcomes;

typedef struct match_case {
    ls_list node;
    ls_errand errand;
    ls_call inquiry;
    outcomes *owner;
    char name[LS_JOB_NAME_SIZE];
    json_t *outcome;
    json_t *event;
    ls_receipt *receipt;
    ls_arguments verifier;
    ls_child_limits limits;
    bool has_replay;
    bool wants_webhook;
    bool is_elsewhere; /* an earlier process has finished with it, or a relay still has it */
    bool is_whole;     /* its replay */
    bool is_marked;    /* by a pending file */
    bool is_safe;      /* the next process would do without its state */
    bool is_stored;    /* its event */
} match_case;

static match_case *case_of(ls_errand *errand) {
    return LS_OWNER(errand, match_case, errand);
}

/* Consumes the outcome. The verifier may be NULL. */
static match_case *open_case(outcomes *self, const char *name, json_t *outcome,
                             const ls_arguments *verifier) {
    match_case *opened = outcome ? calloc(1, sizeof *opened) : NULL;
    if (!opened) {
        json_decref(outcome);
        return NULL;
    }
    ls_list_init(&opened->node);
    opened->owner = self;
    opened->outcome = outcome;
    opened->verifier = verifier ? *verifier : (ls_arguments){0};
    opened->has_replay = json_is_string(json_object_get(outcome, "replay"));
    snprintf(opened->name, sizeof opened->name, "%s", name);
    return opened;
}

static void close_case(match_case *closed) {
    ls_list_remove(&closed->node);
    json_decref(closed->outcome);
    json_decref(closed->event);
    free(closed->receipt);
    free(closed);
}

static void send_on(match_case *sent, ls_queue_name queue, void (*run)(ls_errand *),
                    void (*done)(ls_errand *)) {
    sent->errand = (ls_errand){.run = run, .done = done};
    ls_errands_add(&sent->owner->errands, queue, &sent->errand);
}

static bool has_verdict(const match_case *self) {
    return json_is_object(json_object_get(self->outcome, "verdict"));
}

static bool is_owed_anything(const match_case *self) {
    return self->wants_webhook || self->verifier.count > 0;
}

/* ---- Off the loop ---- */

typedef struct replay_path {
    char text[LS_PATH_SIZE + LS_FILE_NAME_SIZE];
} replay_path;

static const char *path_of(const match_case *self, replay_path *path) {
    snprintf(path->text, sizeof path->text, "%s/replays/%s%s", self->owner->state_dir, self->name,
             LS_REPLAY_SUFFIX);
    return path->text;
}

static void write_pending(ls_errand *errand) {
    const match_case *self = case_of(errand);
    ls_file pending = ls_pending_file(self->name);
    ls_document_write(self->owner->disk, &pending, self->outcome, false);
}

/* Never without its replay, since retention would not find it. With no pending file it says that all is done,
 * so it then waits until that is true. */
static void write_outcome(const match_case *self) {
    ls_file replay = ls_replay_file(self->name);
    ls_file file = ls_outcome_file(self->name);
    if (self->has_replay && (self->is_marked || self->is_safe) &&
        ls_document_exists(self->owner->disk, &replay)) {
        ls_document_write(self->owner->disk, &file, self->outcome, false);
    }
}

static void run_admit(ls_errand *errand) {
    match_case *self = case_of(errand);
    ls_disk *disk = self->owner->disk;
    ls_file pending = ls_pending_file(self->name);
    ls_file outcome = ls_outcome_file(self->name);
    ls_file state = ls_state_file(self->name);
    bool is_finished = ls_document_exists(disk, &outcome) && !ls_document_exists(disk, &pending);
    /* A state that could not be restored is left alone, for a process that can. */
    self->is_elsewhere = is_finished || (self->inquiry.run && ls_document_exists(disk, &state));
    self->is_safe = is_finished;
    if (!self->is_elsewhere && is_owed_anything(self)) {
        /* A verifier may be long in coming, and the relay holds the match's files open meanwhile. */
        bool is_synced = self->verifier.count > 0;
        self->is_safe = ls_document_write(disk, &pending, self->outcome, is_synced) && is_synced;
    }
    self->is_marked = ls_document_exists(disk, &pending);
}

/* A verdict that an earlier process reached stands. */
static void run_read(ls_errand *errand) {
    match_case *self = case_of(errand);
    replay_path path;
    ls_file file = ls_outcome_file(self->name);
    json_t *earlier = ls_document_read(self->owner->disk, &file);
    if (json_is_object(json_object_get(earlier, "verdict"))) {
        json_object_update(self->outcome, earlier);
    } else if (self->has_replay) {
        ls_replay_state state = ls_outcome_add_replay(self->outcome, path_of(self, &path));
        self->is_whole = state == LS_REPLAY_WHOLE;
        json_object_set_new(self->outcome, "replay_state", json_string(ls_replay_state_name(state)));
        write_outcome(self);
    }
    json_decref(earlier);
}

static void run_verify(ls_errand *errand) {
    match_case *self = case_of(errand);
    replay_path path;
    if (atomic_load(&self->owner->is_closing)) {
        return;
    }
    json_t *verdict = self->is_whole ? ls_verdict_reach(&self->verifier, path_of(self, &path), self->limits)
                                     : ls_verdict_without_replay();
    if (json_object_set_new(self->outcome, "verdict", verdict) == 0) {
        write_outcome(self);
    }
}

static void run_publish(ls_errand *errand) {
    match_case *self = case_of(errand);
    ls_disk *disk = self->owner->disk;
    ls_file pending = ls_pending_file(self->name);
    ls_file webhook = ls_webhook_file(self->name);
    if (self->wants_webhook) {
        self->event = ls_ended_event(json_incref(self->outcome));
        self->is_stored = self->event && ls_document_write(disk, &webhook, self->event, true);
    }
    if (self->wants_webhook && !self->is_stored) {
        return;
    }
    self->is_safe = true;
    if (self->is_marked) {
        ls_disk_remove(disk, &pending);
    } else {
        write_outcome(self);
    }
}

/* ---- Between the errands ---- */

static void release_if_safe(match_case *self) {
    if (self->is_safe) {
        ls_receipt_send(&self->receipt);
    }
}

static void after_publish(ls_errand *errand) {
    match_case *self = case_of(errand);
    release_if_safe(self);
    if (self->event) {
        ls_webhooks_post(self->owner->webhooks, self->event,
                         &(ls_match_end){self->name, self->is_stored, &self->receipt});
    }
    close_case(self);
}

static void publish(match_case *self) {
    self->wants_webhook = ls_webhooks_are_on(self->owner->webhooks);
    send_on(self, LS_QUEUE_OUTBOX, run_publish, after_publish);
}

static void report_verdict(const match_case *self) {
    const json_t *verdict = json_object_get(self->outcome, "verdict");
    const char *status = ls_text_in(verdict, "status");
    for (size_t i = 0; i < LS_VERDICT_STATUS_COUNT; i++) {
        self->owner->verdicts[i] += strcmp(status, ls_verdict_statuses[i]) == 0;
    }
    bool is_fine =
        !*ls_text_in(verdict, "failure") && json_array_size(json_object_get(verdict, "diverged")) == 0;
    ls_verdict_label label;
    ls_log_line line;
    ls_log_start(&line, is_fine ? LS_LOG_INFO : LS_LOG_WARNING, "verdict");
    ls_log_text(&line, "room", ls_text_in(self->outcome, "room"));
    ls_log_word(&line, "match", ls_text_in(self->outcome, "match"));
    ls_log_word(&line, "status", status);
    ls_log_text(&line, "detail", is_fine ? NULL : ls_label_verdict(&label, verdict));
    ls_log_write(ls_daemon_log(self->owner->daemon), &line);
}

/* Without a verdict it was cut short by a stop or for lack of memory, and is left to the next process. */
static void after_verify(ls_errand *errand) {
    match_case *self = case_of(errand);
    if (has_verdict(self)) {
        report_verdict(self);
        publish(self);
    } else {
        close_case(self);
    }
}

static void after_read(ls_errand *errand) {
    match_case *self = case_of(errand);
    const ls_verifier_limits *limits = &ls_daemon_config(self->owner->daemon)->verifiers;
    if (self->verifier.count == 0 || has_verdict(self)) {
        publish(self);
    } else {
        self->limits =
            (ls_child_limits){limits->timeout_ns, limits->max_output_size, &self->owner->is_closing};
        send_on(self, LS_QUEUE_VERIFIERS, run_verify, after_verify);
    }
}

static void after_admit(ls_errand *errand) {
    match_case *self = case_of(errand);
    release_if_safe(self);
    if (self->is_elsewhere) {
        close_case(self);
    } else {
        send_on(self, LS_QUEUE_REPLAYS, run_read, after_read);
    }
}

static void conclude(match_case *settled) {
    ls_list_append(&settled->owner->cases, &settled->node);
    settled->wants_webhook = ls_webhooks_are_on(settled->owner->webhooks);
    send_on(settled, LS_QUEUE_OUTBOX, run_admit, after_admit);
}

/* ---- What an earlier process left ---- */

static void find_leftovers(outcomes *self) {
    ls_buffer files = {0};
    ls_disk_list(self->disk, LS_FOLDER_OUTBOX, &files);
    for (size_t i = 0; i < LS_ITEM_COUNT(&files, ls_file); i++) {
        const ls_file *file = &LS_ITEMS(&files, ls_file)[i];
        char name[LS_JOB_NAME_SIZE];
        if (ls_file_stem(file, LS_DRAFT_SUFFIX, name)) {
            ls_disk_remove(self->disk, file);
        }
        if (!ls_file_stem(file, LS_PENDING_SUFFIX, name)) {
            continue;
        }
        json_t *outcome = ls_document_read(self->disk, file);
        const ls_room_settings *room =
            ls_settings_find_room(&ls_daemon_config(self->daemon)->relay, ls_text_in(outcome, "room"));
        match_case *left = open_case(self, name, outcome, room ? &room->verifier : NULL);
        if (left) {
            ls_list_append(&self->leftovers, &left->node);
        }
    }
    ls_buffer_free(&files);
}

static void run_inquiry(ls_call *call, ls_relay *relay, ls_instant now) {
    (void)now;
    match_case *self = LS_OWNER(call, match_case, inquiry);
    ls_room_view view;
    ls_id_label id;
    size_t members = 0;
    self->is_elsewhere = ls_relay_inspect(relay, ls_text_in(self->outcome, "room"), &view, NULL, &members) &&
                         strcmp(ls_label_id(&id, view.match_id), ls_text_in(self->outcome, "match")) == 0;
}

/* A match that a relay had is announced by a notice, which may have come already. */
static void after_inquiry(ls_call *call) {
    match_case *self = LS_OWNER(call, match_case, inquiry);
    if (call->was_cancelled || self->is_elsewhere || ls_list_empty(&self->node)) {
        close_case(self);
    } else {
        ls_list_remove(&self->node);
        conclude(self);
    }
}

static void ask_about_leftovers(outcomes *self) {
    for (ls_list *node = self->leftovers.next; node != &self->leftovers; node = node->next) {
        match_case *left = LS_OWNER(node, match_case, node);
        if (!left->inquiry.run) {
            left->inquiry = (ls_call){.run = run_inquiry, .done = after_inquiry};
            ls_daemon_call(self->daemon, ls_text_in(left->outcome, "room"), &left->inquiry);
        }
    }
}

static match_case *find_case(const ls_list *list, const char *name) {
    for (ls_list *node = list->next; node != list; node = node->next) {
        if (strcmp(LS_OWNER(node, match_case, node)->name, name) == 0) {
            return LS_OWNER(node, match_case, node);
        }
    }
    return NULL;
}

/* ---- Notices ---- */

static match_case *case_from_notice(outcomes *self, const ls_notice *notice) {
    ls_id_label id;
    const char *name = notice->replay ? notice->replay : ls_label_id(&id, notice->match_id);
    match_case *opened = open_case(self, name, ls_outcome_from_notice(notice), &notice->settings->verifier);
    if (opened) {
        opened->wants_webhook = ls_webhooks_are_on(self->webhooks);
        opened->receipt = ls_receipt_make(self->daemon, notice);
    } else {
        ls_log_line line;
        ls_log_start(&line, LS_LOG_ERROR, "outcome_lost");
        ls_log_word(&line, "match", ls_label_id(&id, notice->match_id));
        ls_log_text(&line, "detail", "out of memory");
        ls_log_write(ls_daemon_log(self->daemon), &line);
    }
    return opened;
}

static void after_news(ls_errand *errand) {
    match_case *self = case_of(errand);
    if (self->event) {
        ls_webhooks_post(self->owner->webhooks, self->event, NULL);
    }
    close_case(self);
}

/* The pending file comes first, so that whoever hears of a match also hears of its end. */
static void note_news(outcomes *self, const ls_notice *notice) {
    match_case *running = case_from_notice(self, notice);
    if (!running) {
        return;
    }
    if (!is_owed_anything(running)) {
        close_case(running);
        return;
    }
    running->event = notice->type == LS_NOTICE_DESYNC ? ls_desync_event(ls_desync_from_notice(notice))
                                                      : ls_started_event(ls_start_from_notice(notice));
    send_on(running, LS_QUEUE_OUTBOX, write_pending, after_news);
}

static void note_end(outcomes *self, const ls_notice *notice) {
    match_case *settled = case_from_notice(self, notice);
    if (!settled) {
        return;
    }
    match_case *left = find_case(&self->leftovers, settled->name);
    if (left && left->inquiry.run) {
        ls_list_remove(&left->node);
    } else if (left) {
        close_case(left);
    }
    if (find_case(&self->cases, settled->name)) {
        close_case(settled);
    } else {
        conclude(settled);
    }
}

static void on_notice(void *context, const ls_notice *notice) {
    if (notice->start.size == 0) {
        return; /* a lobby */
    }
    if (notice->type == LS_NOTICE_MATCH_STARTED || notice->type == LS_NOTICE_DESYNC) {
        note_news(context, notice);
    } else if (notice->type == LS_NOTICE_MATCH_SETTLED || notice->type == LS_NOTICE_MATCH_FAILED) {
        note_end(context, notice);
    }
}

/* ---- The part ---- */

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

static void apply_limits(outcomes *self) {
    self->errands.queues[LS_QUEUE_REPLAYS].limit = READERS;
    self->errands.queues[LS_QUEUE_VERIFIERS].limit = ls_daemon_config(self->daemon)->verifiers.max_running;
}

static bool open_part(ls_daemon *daemon, void **context, ls_config_error *error) {
    if (!check(ls_daemon_config(daemon), error)) {
        return false;
    }
    signal(SIGCHLD, SIG_DFL); /* if it came ignored, no verifier's exit could be seen */
    outcomes *self = calloc(1, sizeof *self);
    if (self && ls_errands_open(&self->errands, ls_daemon_loop(daemon)) == 0) {
        *context = self;
        self->daemon = daemon;
        self->disk = ls_daemon_disk(daemon);
        snprintf(self->state_dir, sizeof self->state_dir, "%s", ls_daemon_config(daemon)->state_dir);
        ls_list_init(&self->cases);
        ls_list_init(&self->leftovers);
        apply_limits(self);
        find_leftovers(self);
        self->webhooks = ls_webhooks_open(daemon, &self->errands);
        if (self->webhooks) {
            return true;
        }
    } else {
        free(self);
    }
    snprintf(error->text, sizeof error->text, "lockstepd: cannot start: out of memory or descriptors");
    return false;
}

static void on_reload(void *context) {
    outcomes *self = context;
    apply_limits(self);
    ls_errands_start(&self->errands);
    ls_webhooks_reload(self->webhooks);
}

static void on_beat(void *context) {
    outcomes *self = context;
    if (ls_daemon_condition(self->daemon).is_serving) {
        ask_about_leftovers(self);
    }
    ls_errands_start(&self->errands);
    ls_webhooks_run(self->webhooks);
}

static void measure(void *context, ls_metric_sink *sink, void *sink_context) {
    const outcomes *self = context;
    const ls_errand_queue *queue = &self->errands.queues[LS_QUEUE_VERIFIERS];
    for (size_t i = 0; i < LS_VERDICT_STATUS_COUNT; i++) {
        sink(sink_context,
             &(ls_metric){"lockstepd_verdicts_total", LS_METRIC_COUNTER, "Verdicts of verifiers.", "status",
                          ls_verdict_statuses[i], self->verdicts[i]});
    }
    sink(sink_context, &(ls_metric){"lockstepd_verifiers_running", LS_METRIC_GAUGE, "Verifiers that run now.",
                                    NULL, NULL, queue->running});
    sink(sink_context,
         &(ls_metric){"lockstepd_verifiers_waiting", LS_METRIC_GAUGE,
                      "Matches that wait for their turn with a verifier.", NULL, NULL, queue->waiting});
    ls_webhooks_measure(self->webhooks, sink, sink_context);
}

static bool is_busy(void *context) {
    const outcomes *self = context;
    return !ls_list_empty(&self->leftovers) || !ls_errands_are_idle(&self->errands) ||
           ls_webhooks_are_busy(self->webhooks);
}

static void close_part(void *context) {
    outcomes *self = context;
    atomic_store(&self->is_closing, true);
    ls_webhooks_close(self->webhooks);
    ls_errands_close(&self->errands);
}

static void free_part(void *context) {
    outcomes *self = context;
    for (ls_list *node = self->leftovers.next; node != &self->leftovers;) {
        match_case *left = LS_OWNER(node, match_case, node);
        node = node->next;
        close_case(left);
    }
    ls_webhooks_free(self->webhooks);
    free(self);
}

const ls_part ls_outcomes_part = {.open = open_part,
                                  .check = check,
                                  .reloaded = on_reload,
                                  .notice = on_notice,
                                  .beat = on_beat,
                                  .measure = measure,
                                  .is_busy = is_busy,
                                  .close = close_part,
                                  .free = free_part};
