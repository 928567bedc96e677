/* The JSON files that record what is still to be done for a match. Any thread may call, and reads and writes
 * block. NAME is the name of the match's replay, or else the match's id.
 *
 *   outbox/NAME.pending             the outcome as far as it is known, from the start until its end is stored
 *   outbox/NAME-0-started.webhook   the body of an event, until that is delivered. A restart sends them
 *   outbox/NAME-desync-*.webhook    in the order of their names, so the start first and the end last
 *   outbox/NAME.webhook
 */
#ifndef LS_SERVICES_WEBHOOKS_OUTBOX_H
#define LS_SERVICES_WEBHOOKS_OUTBOX_H

#include <jansson.h>

#include "daemon/daemon.h"

#define LS_WEBHOOK_SUFFIX ".webhook"

/* The name of the file for a start or a desync of the match `name`, without the suffix. */
void ls_event_file_name(const char *name, const json_t *event, char out[LS_STEM_SIZE]);

ls_file ls_webhook_file(const char *name);
ls_file ls_outcome_file(const char *name);

/* Atomic and durable, as ls_file_replace() is. */
bool ls_document_write(ls_disk *disk, const ls_file *file, const json_t *document);

/* Sets *document to NULL if the file is missing or damaged, and logs a damaged one. False after a shortage
 * (ls_is_shortage()), which says nothing about the file. */
bool ls_document_read(const ls_daemon *daemon, const ls_file *file, json_t **document);

#endif
