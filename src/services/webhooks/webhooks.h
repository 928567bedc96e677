/* Posts signed events to webhook.url until they are accepted. Each event has a file in the outbox, and waits
 * there if the bounded queue in memory is full. Every call is for the main thread. */
#ifndef LS_SERVICES_WEBHOOKS_WEBHOOKS_H
#define LS_SERVICES_WEBHOOKS_WEBHOOKS_H

#include <jansson.h>

#include "daemon/daemon.h"
#include "storage/pool.h"

typedef struct ls_webhooks ls_webhooks;

/* `outbox_queue` must have a limit of 1, and be the one on which the outbox is written. NULL if out of
 * memory. */
ls_webhooks *ls_webhooks_open(ls_daemon *daemon, ls_queue *outbox_queue);

bool ls_webhooks_are_on(const ls_webhooks *self);

/* `name` is that of the event's file in the outbox, which must be written already. */
void ls_webhooks_post(ls_webhooks *self, const json_t *document, const char *name);

/* Sends what is due, and loads what waits in the outbox. */
void ls_webhooks_run(ls_webhooks *self);

/* Retries every waiting event at once, with the new settings. */
void ls_webhooks_reload(ls_webhooks *self);

bool ls_webhooks_are_busy(const ls_webhooks *self);
void ls_webhooks_measure(const ls_webhooks *self, ls_metric_sink *sink, void *context);

/* Both accept NULL. Free the webhooks only after the loop has ended. */
void ls_webhooks_close(ls_webhooks *self);
void ls_webhooks_free(ls_webhooks *self);

#endif
