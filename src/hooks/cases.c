#include "hooks/cases.h"

#include <stdlib.h>
#include <string.h>

#include "hooks/events.h"
#include "hooks/outbox.h"
#include "hooks/outcome_source.h"
#include "summary/outcome.h"
#include "summary/show.h"

static ls_case *case_of(ls_errand *errand) {
    return LS_OWNER(errand, ls_case, errand);
}

ls_case *ls_case_open(ls_cases *cases, const char *name, json_t *outcome, const ls_arguments *verifier) {
    ls_case *opened = outcome ? calloc(1, sizeof *opened) : NULL;
    if (!opened) {
        json_decref(outcome);
        return NULL;
    }
    ls_list_init(&opened->node);
    opened->owner = cases;
    opened->outcome = outcome;
    opened->verifier = verifier ? *verifier : (ls_arguments){0};
    opened->has_replay = json_is_string(json_object_get(outcome, "replay"));
    snprintf(opened->name, sizeof opened->name, "%s", name);
    return opened;
}

void ls_case_close(ls_case *closed) {
    ls_list_remove(&closed->node);
    json_decref(closed->outcome);
    json_decref(closed->event);
    free(closed->receipt);
    free(closed);
}

ls_case *ls_case_find(const ls_list *list, const char *name) {
    for (ls_list *node = list->next; node != list; node = node->next) {
        if (strcmp(LS_OWNER(node, ls_case, node)->name, name) == 0) {
            return LS_OWNER(node, ls_case, node);
        }
    }
    return NULL;
}

static void send_on(ls_case *sent, ls_queue_name queue, void (*run)(ls_errand *), void (*done)(ls_errand *)) {
    sent->errand = (ls_errand){.run = run, .done = done};
    ls_errands_add(&sent->owner->errands, queue, &sent->errand);
}

static bool has_verdict(const ls_case *self) {
    return json_is_object(json_object_get(self->outcome, "verdict"));
}

static bool is_owed_anything(const ls_case *self) {
    return self->wants_webhook || self->verifier.count > 0;
}

/* ---- Off the loop ---- */

typedef struct replay_path {
    char text[LS_PATH_SIZE + LS_FILE_NAME_SIZE];
} replay_path;

static const char *path_of(const ls_case *self, replay_path *path) {
    snprintf(path->text, sizeof path->text, "%s/replays/%s%s", self->owner->state_dir, self->name,
             LS_REPLAY_SUFFIX);
    return path->text;
}

/* Never without its replay, since retention would not find it. With no pending file it says that all is done,
 * so it then waits until that is true. */
static void write_outcome(const ls_case *self) {
    ls_file replay = ls_replay_file(self->name);
    ls_file file = ls_outcome_file(self->name);
    if (self->has_replay && (self->is_marked || self->is_safe) &&
        ls_document_exists(self->owner->disk, &replay)) {
        ls_document_write(self->owner->disk, &file, self->outcome, false);
    }
}

static void run_admit(ls_errand *errand) {
    ls_case *self = case_of(errand);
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
    ls_case *self = case_of(errand);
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
    ls_case *self = case_of(errand);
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
    ls_case *self = case_of(errand);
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

static void release_if_safe(ls_case *self) {
    if (self->is_safe) {
        ls_receipt_send(&self->receipt);
    }
}

static void after_publish(ls_errand *errand) {
    ls_case *self = case_of(errand);
    release_if_safe(self);
    if (self->event) {
        ls_webhooks_post(self->owner->webhooks, self->event,
                         &(ls_match_end){self->name, self->is_stored, &self->receipt});
    }
    ls_case_close(self);
}

static void publish(ls_case *self) {
    self->wants_webhook = ls_webhooks_are_on(self->owner->webhooks);
    send_on(self, LS_QUEUE_OUTBOX, run_publish, after_publish);
}

static void report_verdict(const ls_case *self) {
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
    ls_case *self = case_of(errand);
    if (has_verdict(self)) {
        report_verdict(self);
        publish(self);
    } else {
        ls_case_close(self);
    }
}

static void after_read(ls_errand *errand) {
    ls_case *self = case_of(errand);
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
    ls_case *self = case_of(errand);
    release_if_safe(self);
    if (self->is_elsewhere) {
        ls_case_close(self);
    } else {
        send_on(self, LS_QUEUE_REPLAYS, run_read, after_read);
    }
}

void ls_case_conclude(ls_case *settled) {
    ls_list_append(&settled->owner->settled, &settled->node);
    settled->wants_webhook = ls_webhooks_are_on(settled->owner->webhooks);
    send_on(settled, LS_QUEUE_OUTBOX, run_admit, after_admit);
}

/* ---- While the match goes on ---- */

static void write_pending(ls_errand *errand) {
    const ls_case *self = case_of(errand);
    ls_file pending = ls_pending_file(self->name);
    ls_document_write(self->owner->disk, &pending, self->outcome, false);
}

static void after_news(ls_errand *errand) {
    ls_case *self = case_of(errand);
    if (self->event) {
        ls_webhooks_post(self->owner->webhooks, self->event, NULL);
    }
    ls_case_close(self);
}

/* The pending file comes first, so that whoever hears of a match also hears of its end. */
void ls_case_announce(ls_case *running, json_t *event) {
    running->event = event;
    running->wants_webhook = ls_webhooks_are_on(running->owner->webhooks);
    if (is_owed_anything(running)) {
        send_on(running, LS_QUEUE_OUTBOX, write_pending, after_news);
    } else {
        ls_case_close(running);
    }
}
