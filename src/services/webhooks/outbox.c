#include "services/webhooks/outbox.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "services/webhooks/events.h"
#include "summary/outcome.h"
#include "summary/show.h"

void ls_event_file_name(const char *name, const json_t *event, char out[LS_STEM_SIZE]) {
    const char *kind = ls_text_in(event, "id") + strlen(ls_text_in(event, "match"));
    snprintf(out, LS_STEM_SIZE, "%s%s%s", name, strcmp(kind, "-started") == 0 ? "-0" : "", kind);
}

ls_file ls_webhook_file(const char *name) {
    return ls_file_in(LS_FOLDER_OUTBOX, name, LS_WEBHOOK_SUFFIX);
}

ls_file ls_outcome_file(const char *name) {
    return ls_file_in(LS_FOLDER_REPLAYS, name, LS_OUTCOME_SUFFIX);
}

bool ls_document_write(ls_disk *disk, const ls_file *file, const json_t *document) {
    char *text = json_dumps(document, JSON_COMPACT);
    bool is_written = text && ls_file_replace(disk, file, (ls_bytes){(const uint8_t *)text, strlen(text)});
    free(text);
    return is_written;
}

/* Validate the ids, because they go into the log and into HTTP headers without escaping. */
static bool names_a_match(const json_t *document) {
    const char *id = ls_text_in(document, "match");
    const char *room = ls_text_in(document, "room");
    return strlen(id) == 2 * LOCKSTEP_MATCH_ID_SIZE && strspn(id, "0123456789abcdef") == strlen(id) &&
           ls_name_valid(room, strlen(room));
}

bool ls_document_read(const ls_daemon *daemon, const ls_file *file, json_t **document) {
    ls_disk *disk = ls_daemon_disk(daemon);
    errno = 0;
    *document = ls_json_read(ls_disk_folder(disk, file->folder), file->name);
    if (!*document && ls_is_shortage(errno)) {
        return ls_disk_fail(disk, "read", file);
    }
    if (names_a_match(*document) &&
        (!json_object_get(*document, "id") || ls_event_id_valid(ls_text_in(*document, "id")))) {
        return true;
    }
    json_decref(*document);
    *document = NULL;
    if (ls_file_may_exist(disk, file)) {
        ls_log_line line;
        ls_log_start(&line, LS_LOG_WARNING, "outcome_unreadable");
        ls_log_path(&line, disk, file);
        ls_log_write(ls_daemon_log(daemon), &line);
    }
    return true;
}
