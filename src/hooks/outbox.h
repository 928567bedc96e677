/* What is still owed for a match, on the disk. Every call blocks, and any thread may make it. NAME is that of
 * the match's replay, or else its id.
 *
 *   outbox/NAME.pending   the outcome as far as it is known, from the start until its webhook is stored
 *   outbox/NAME.webhook   the body of its match.ended, until that is delivered
 */
#ifndef LS_HOOKS_OUTBOX_H
#define LS_HOOKS_OUTBOX_H

#include <jansson.h>

#include "daemon/disk.h"

ls_file ls_pending_file(const char *name);
ls_file ls_webhook_file(const char *name);
ls_file ls_outcome_file(const char *name);

#define LS_WEBHOOK_SUFFIX ".webhook"

/* Replaces the file whole or not at all. If `is_synced`, it has reached the disk when this returns. */
bool ls_document_write(ls_disk *disk, const ls_file *file, const json_t *document, bool is_synced);

/* NULL, and logged, if the file holds no object with a match's id and room. A missing file is not logged. */
json_t *ls_document_read(ls_disk *disk, const ls_file *file);

bool ls_document_exists(const ls_disk *disk, const ls_file *file);

#endif
