/* Posts signed events to webhook.url until they are accepted. The queue in memory is bounded. A match's end
 * is in the outbox too, where it waits if the queue is full. Every call is the loop's. */
#ifndef LS_HOOKS_WEBHOOKS_H
#define LS_HOOKS_WEBHOOKS_H

#include <jansson.h>

#include "daemon/daemon.h"
#include "hooks/errands.h"
#include "hooks/receipt.h"

typedef struct ls_webhooks ls_webhooks;

/* NULL if out of memory. */
ls_webhooks *ls_webhooks_open(ls_daemon *daemon, ls_errands *errands);

bool ls_webhooks_are_on(const ls_webhooks *self);

typedef struct ls_match_end {
    const char *name;     /* in the outbox */
    bool is_stored;       /* its file was written */
    ls_receipt **receipt; /* optional; taken if the event is queued, and sent once it is delivered */
} ls_match_end;

/* `end` is NULL for any other event. */
void ls_webhooks_post(ls_webhooks *self, const json_t *document, const ls_match_end *end);

/* Sends what is due, and loads what waits in the outbox. */
void ls_webhooks_run(ls_webhooks *self);

/* The next attempts come at once, with the new settings. */
void ls_webhooks_reload(ls_webhooks *self);

bool ls_webhooks_are_busy(const ls_webhooks *self);
void ls_webhooks_measure(const ls_webhooks *self, ls_metric_sink *sink, void *context);

/* Both accept NULL. Free it only after the errands and the loop have ended. */
void ls_webhooks_close(ls_webhooks *self);
void ls_webhooks_free(ls_webhooks *self);

#endif
