#include "hooks/backlog.h"

#include <string.h>

#include "base/numbers.h"
#include "hooks/outbox.h"

#define BATCH_MAX 256

bool ls_backlog_has_any(const ls_backlog *backlog) {
    return backlog->needs_pass || backlog->is_passing;
}

static void load_one(ls_backlog *backlog, const ls_file *file) {
    json_t *document = ls_document_read(backlog->disk, file);
    if (json_object_get(document, "id")) {
        backlog->has_failed |= json_object_set_nocheck(backlog->batch, backlog->after, document) != 0;
    }
    json_decref(document);
}

static void run_load(ls_errand *errand) {
    ls_backlog *backlog = LS_OWNER(errand, ls_backlog, errand);
    ls_file last = ls_webhook_file(backlog->after);
    ls_buffer files = {0};
    backlog->batch = json_object();
    backlog->has_failed = !ls_disk_list(backlog->disk, LS_FOLDER_OUTBOX, &files);
    backlog->has_more = false;
    for (size_t i = 0; i < LS_ITEM_COUNT(&files, ls_file) && !backlog->has_more; i++) {
        const ls_file *file = &LS_ITEMS(&files, ls_file)[i];
        if (strcmp(file->name, last.name) > 0 && ls_file_stem(file, LS_WEBHOOK_SUFFIX, backlog->after)) {
            load_one(backlog, file);
            backlog->has_more = json_object_size(backlog->batch) == backlog->room;
        }
    }
    ls_buffer_free(&files);
}

static void finish_load(ls_errand *errand) {
    ls_backlog *backlog = LS_OWNER(errand, ls_backlog, errand);
    json_t *batch = backlog->batch; /* the owner may start the next */
    backlog->is_loading = false;
    backlog->is_passing = backlog->has_more;
    backlog->needs_pass |= backlog->has_failed;
    backlog->take(backlog, batch, backlog->has_failed);
    json_decref(batch);
}

void ls_backlog_load(ls_backlog *backlog, size_t room) {
    if (backlog->is_loading || room == 0 || !ls_backlog_has_any(backlog)) {
        return;
    }
    if (!backlog->is_passing) {
        backlog->is_passing = true;
        backlog->needs_pass = false;
        backlog->after[0] = '\0';
    }
    backlog->is_loading = true;
    backlog->room = (size_t)ls_min(room, BATCH_MAX);
    backlog->errand = (ls_errand){.run = run_load, .done = finish_load};
    ls_errands_add(backlog->errands, LS_QUEUE_OUTBOX, &backlog->errand);
}
