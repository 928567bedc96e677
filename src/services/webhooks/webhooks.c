#include "services/webhooks/webhooks.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/budget.h"
#include "daemon/fetch.h"
#include "services/webhooks/backlog.h"
#include "services/webhooks/events.h"
#include "services/webhooks/outbox.h"
#include "summary/show.h"

#define SENDING_MAX 8
#define ATTEMPTS_MAX 12 /* for this and the next, see note_failure() */
#define REFUSALS_WHEN_FULL 3
#define REMOVAL_RETRY_MS 1000
#define WARNING_COST_NS LS_SECOND
#define WARNING_BURST_NS (20 * LS_SECOND)

typedef enum stage {
    WAITING,
    SENDING,
    /* A finished event stays queued until its file is gone, so that the backlog cannot load it again. */
    REMOVING,
    REMOVAL_FAILED
} stage;

typedef struct event {
    ls_list node;
    ls_task removal;
    bool is_removed;
    ls_webhooks *owner;
    stage stage;
    uint32_t attempts;
    uint64_t due_ms;
    char id[LS_EVENT_ID_SIZE];
    char name[LS_STEM_SIZE]; /* of its file in the outbox */
    bool is_end;
    uint32_t refusals;
    uint64_t delivered_before; /* the owner's count when this event was queued, or last failed */
    char *body;
} event;

struct ls_webhooks {
    ls_daemon *daemon;
    ls_queue *outbox_queue;
    ls_fetcher *http; /* NULL once closed */
    uv_timer_t timer;
    ls_list events; /* oldest first */
    size_t count;
    event *sending[SENDING_MAX];
    ls_backlog backlog;
    ls_budget warnings;
    uint64_t delivered;
    uint64_t failed; /* attempts */
    uint64_t dropped;
};

static const ls_webhook_settings *settings_of(const ls_webhooks *self) {
    return &ls_daemon_config(self->daemon)->webhook;
}

bool ls_webhooks_are_on(const ls_webhooks *self) {
    return settings_of(self)->url[0] != '\0';
}

static event *event_at(const ls_webhooks *self, const ls_list *node) {
    return node == &self->events ? NULL : LS_OWNER(node, event, node);
}

/* The URL stays out of the log: it may hold a password. */
static void warn(ls_webhooks *self, const char *what, const char *id, const char *detail) {
    if (ls_budget_take(&self->warnings, uv_hrtime(), WARNING_COST_NS, WARNING_BURST_NS)) {
        ls_log_line line;
        ls_log_start(&line, LS_LOG_WARNING, what);
        ls_log_text(&line, "id", id);
        ls_log_text(&line, "detail", detail);
        ls_log_write(ls_daemon_log(self->daemon), &line);
    }
}

/* ---- The queue ---- */

static void forget(event *gone) {
    gone->owner->count--;
    ls_list_remove(&gone->node);
    free(gone->body);
    free(gone);
}

static void leave_to_outbox(event *gone) {
    gone->owner->backlog.needs_pass = true;
    forget(gone);
}

static bool is_full(const ls_webhooks *self) {
    return self->count >= settings_of(self)->max_queued;
}

static bool is_queued(const ls_webhooks *self, const char *id) {
    const event *other = event_at(self, self->events.next);
    while (other && strcmp(other->id, id) != 0) {
        other = event_at(self, other->node.next);
    }
    return other != NULL;
}

/* In a cluster, `relay` tells the backend which relay has the replay. NULL if out of memory. */
static char *make_body(const ls_webhooks *self, const json_t *document) {
    const ls_config *config = ls_daemon_config(self->daemon);
    json_t *sent = json_copy((json_t *)document);
    if (ls_config_has_cluster(config)) {
        char address[LS_HOST_PORT_TEXT_SIZE];
        sent = ls_json_with(sent, "relay",
                            json_string(ls_host_port_format(&config->cluster.advertise, address)));
    }
    char *body = json_dumps(sent, JSON_COMPACT);
    json_decref(sent);
    return body;
}

static void add(ls_webhooks *self, const json_t *document, const char *name) {
    const char *id = ls_text_in(document, "id");
    if (is_queued(self, id)) {
        return;
    }
    event *added = is_full(self) ? NULL : malloc(sizeof *added);
    char *body = added ? make_body(self, document) : NULL;
    if (!body) {
        free(added);
        self->backlog.needs_pass = true;
        return;
    }
    *added = (event){.owner = self,
                     .body = body,
                     .is_end = strcmp(ls_text_in(document, "type"), "match.ended") == 0,
                     .delivered_before = self->delivered};
    snprintf(added->id, sizeof added->id, "%s", id);
    snprintf(added->name, sizeof added->name, "%s", name);
    ls_list_append(&self->events, &added->node);
    self->count++;
}

void ls_webhooks_post(ls_webhooks *self, const json_t *document, const char *name) {
    if (ls_webhooks_are_on(self)) {
        add(self, document, name);
        ls_webhooks_run(self);
    }
}

/* ---- The outbox ---- */

static void take_batch(ls_backlog *backlog, json_t *batch, bool has_failed) {
    ls_webhooks *self = LS_OWNER(backlog, ls_webhooks, backlog);
    const char *name;
    json_t *document;
    json_object_foreach(batch, name, document) {
        if (ls_webhooks_are_on(self)) {
            add(self, document, name);
        }
    }
    if (!has_failed) { /* otherwise the next heartbeat tries again */
        ls_webhooks_run(self);
    }
}

static void run_removal(ls_task *task) {
    event *finished = LS_OWNER(task, event, removal);
    ls_file file = ls_webhook_file(finished->name);
    finished->is_removed = ls_disk_remove(ls_daemon_disk(finished->owner->daemon), &file);
}

static void finish_removal(ls_task *task) {
    event *finished = LS_OWNER(task, event, removal);
    ls_webhooks *self = finished->owner;
    if (finished->is_removed) {
        forget(finished);
    } else {
        finished->stage = REMOVAL_FAILED;
        finished->due_ms = uv_now(self->timer.loop) + REMOVAL_RETRY_MS;
    }
    ls_webhooks_run(self);
}

static void start_removal(event *finished) {
    finished->stage = REMOVING;
    finished->removal = (ls_task){.run = run_removal, .done = finish_removal};
    ls_queue_add(finished->owner->outbox_queue, &finished->removal);
}

/* ---- Sending ---- */

static void note_delivery(ls_webhooks *self, event *sent) {
    ls_log_line line;
    ls_log_start(&line, LS_LOG_DEBUG, "webhook_delivered");
    ls_log_text(&line, "id", sent->id);
    ls_log_number(&line, "attempts", sent->attempts);
    ls_log_write(ls_daemon_log(self->daemon), &line);
    self->delivered++;
    start_removal(sent);
}

/* An event that the receiver keeps refusing must not block the others. A failure is a refusal only if
 * another event got through since the last one, so an outage loses nothing. A start or a desync is dropped
 * after enough refusals. Any other event gives its place in the queue to one from the outbox, and returns
 * later. */
static void note_failure(ls_webhooks *self, event *sent, const char *problem) {
    self->failed++;
    warn(self, "webhook_failed", sent->id, problem);
    sent->stage = WAITING;
    sent->due_ms =
        uv_now(self->timer.loop) + ls_event_wait_ms(settings_of(self)->first_retry_ns, sent->attempts);
    sent->refusals += self->delivered > sent->delivered_before;
    sent->delivered_before = self->delivered;
    if (!sent->is_end && sent->refusals >= (is_full(self) ? REFUSALS_WHEN_FULL : ATTEMPTS_MAX)) {
        self->dropped++;
        warn(self, "webhook_dropped", sent->id, "the receiver refuses it, and accepts other events");
        start_removal(sent);
    } else if (!ls_webhooks_are_on(self) ||
               (sent->attempts >= ATTEMPTS_MAX && ls_backlog_has_any(&self->backlog))) {
        leave_to_outbox(sent);
    }
}

static event **slot_of(ls_webhooks *self, const event *held) {
    for (size_t i = 0; i < SENDING_MAX; i++) {
        if (self->sending[i] == held) {
            return &self->sending[i];
        }
    }
    return NULL;
}

static void on_reply(void *context, const ls_fetch_reply *reply) {
    event *sent = context;
    ls_webhooks *self = sent->owner;
    *slot_of(self, sent) = NULL;
    if (reply->problem) {
        note_failure(self, sent, reply->problem);
    } else {
        note_delivery(self, sent);
    }
    ls_webhooks_run(self);
}

static void attempt(ls_webhooks *self, event *due, event **slot) {
    const ls_webhook_settings *settings = settings_of(self);
    ls_event_headers headers =
        ls_event_sign(&ls_daemon_secrets(self->daemon)->webhook, due->id, (uint64_t)time(NULL), due->body);
    const char *const lines[] = {headers.id, headers.timestamp, headers.signature, NULL};
    ls_fetch_request request = {.method = "POST",
                                .url = settings->url,
                                .body = due->body,
                                .headers = lines,
                                .ca_file = settings->ca_file,
                                .timeout_ns = settings->timeout_ns};
    due->attempts++;
    due->stage = SENDING;
    if (ls_fetch(self->http, &request, on_reply, due)) {
        *slot = due;
    } else {
        note_failure(self, due, "out of memory");
    }
}

/* A match's events are sent one at a time, so that they arrive in order unless one fails. An event's id
 * starts with its match's id. */
static bool waits_for_its_match(const ls_webhooks *self, const event *due) {
    bool waits = false;
    for (size_t i = 0; i < SENDING_MAX; i++) {
        waits |= self->sending[i] && strncmp(self->sending[i]->id, due->id, 2 * LOCKSTEP_MATCH_ID_SIZE) == 0;
    }
    return waits;
}

static void on_timer(uv_timer_t *timer) {
    ls_webhooks_run(timer->data);
}

void ls_webhooks_run(ls_webhooks *self) {
    if (!self->http || !ls_webhooks_are_on(self)) {
        return;
    }
    uint64_t now_ms = uv_now(self->timer.loop);
    uint64_t next_ms = LS_NEVER;
    event **slot = slot_of(self, NULL);
    for (event *next = event_at(self, self->events.next); next && slot;) {
        event *each = next;
        next = event_at(self, each->node.next);
        if ((each->stage == WAITING || each->stage == REMOVAL_FAILED) && each->due_ms > now_ms) {
            next_ms = ls_min(next_ms, each->due_ms);
        } else if (each->stage == REMOVAL_FAILED) {
            start_removal(each);
        } else if (each->stage == WAITING && !waits_for_its_match(self, each)) {
            attempt(self, each, slot);
            slot = slot_of(self, NULL);
        }
    }
    if (next_ms != LS_NEVER) {
        uv_timer_start(&self->timer, on_timer, next_ms - now_ms, 0);
    }
    if (slot) {
        ls_backlog_load(&self->backlog, (size_t)ls_excess(settings_of(self)->max_queued, self->count));
    }
}

/* ---- The service's calls ---- */

void ls_webhooks_reload(ls_webhooks *self) {
    for (event *next = event_at(self, self->events.next); next;) {
        event *each = next;
        next = event_at(self, each->node.next);
        each->due_ms = 0;
        if (each->stage == WAITING && !ls_webhooks_are_on(self)) {
            leave_to_outbox(each);
        }
    }
    self->backlog.needs_pass = true;
    ls_webhooks_run(self);
}

bool ls_webhooks_are_busy(const ls_webhooks *self) {
    return ls_webhooks_are_on(self) && (self->count > 0 || ls_backlog_has_any(&self->backlog));
}

void ls_webhooks_measure(const ls_webhooks *self, ls_metric_sink *sink, void *context) {
    static const char total[] = "lockstepd_webhooks_total";
    static const char help[] = "Webhooks delivered, attempts that failed, and events given up.";
    const ls_metric metrics[] = {
        {total, LS_METRIC_COUNTER, help, "result", "delivered", self->delivered},
        {total, LS_METRIC_COUNTER, help, "result", "failed", self->failed},
        {total, LS_METRIC_COUNTER, help, "result", "dropped", self->dropped},
        {"lockstepd_webhooks_queued", LS_METRIC_GAUGE, "Events in memory that are not yet delivered.", NULL,
         NULL, self->count},
    };
    for (size_t i = 0; i < LS_COUNT(metrics); i++) {
        sink(context, &metrics[i]);
    }
}

ls_webhooks *ls_webhooks_open(ls_daemon *daemon, ls_queue *outbox_queue) {
    ls_webhooks *self = malloc(sizeof *self);
    ls_fetcher *http = self ? ls_fetcher_open(ls_daemon_loop(daemon)) : NULL;
    if (!http) {
        free(self);
        return NULL;
    }
    *self = (ls_webhooks){.daemon = daemon, .outbox_queue = outbox_queue, .http = http};
    self->backlog =
        (ls_backlog){.daemon = daemon, .queue = outbox_queue, .take = take_batch, .needs_pass = true};
    ls_list_init(&self->events);
    uv_timer_init(ls_daemon_loop(daemon), &self->timer);
    self->timer.data = self;
    return self;
}

void ls_webhooks_close(ls_webhooks *self) {
    if (self) {
        ls_fetcher_close(self->http);
        self->http = NULL;
        uv_close((uv_handle_t *)&self->timer, NULL);
    }
}

void ls_webhooks_free(ls_webhooks *self) {
    for (event *next = self ? event_at(self, self->events.next) : NULL; next;) {
        event *each = next;
        next = event_at(self, each->node.next);
        forget(each);
    }
    free(self);
}
