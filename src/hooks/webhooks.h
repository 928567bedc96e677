/* Posts signed events to webhook.url until they are accepted. The queue in memory is bounded. A match's end
 * is in the outbox too, where it waits if the queue is full. Every call is the loop's. */
#ifndef LS_HOOKS_WEBHOOKS_H
#define LS_HOOKS_WEBHOOKS_H

#include <jansson.h>

#include "daemon/daemon.h"
#include "hooks/errands.h"

typedef struct ls_webhooks ls_webhooks;

/* NULL if out of memory. */
ls_webhooks *ls_webhooks_open(ls_daemon *daemon, ls_errands *errands);

bool ls_webhooks_are_on(const ls_webhooks *self);

/* `name` is the outbox's for a match's end, and otherwise NULL. `is_stored`: its file was written. */
void ls_webhooks_post(ls_webhooks *self, const json_t *document, const char *name, bool is_stored);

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
