/* Carries a shard's notices to the services. A notice points into the shard's memory, so the main thread gets
 * a deep copy. */
#include <stdlib.h>
#include <string.h>

#include "daemon/state.h"

typedef struct notice_message {
    ls_message message;
    ls_daemon *daemon;
    ls_notice notice;
    uint8_t match_id[LOCKSTEP_MATCH_ID_SIZE];
    ls_desync desync;
    ls_room_settings settings;
    uint8_t bytes[]; /* the records and the texts */
} notice_message;

static void on_notice(ls_message *message) {
    notice_message *copy = LS_OWNER(message, notice_message, message);
    LS_EACH_SERVICE(copy->daemon, each, notice) {
        each->service->notice(each->self, &copy->notice);
    }
    free(copy);
}

static size_t size_of_text(const char *text) {
    return text ? strlen(text) + 1 : 0;
}

static const void *keep(uint8_t **at, const void *data, size_t size) {
    if (size == 0) {
        return NULL;
    }
    *at += size;
    return memcpy(*at - size, data, size);
}

static notice_message *copy_notice(const ls_notice *notice) {
    ls_notice kept = *notice;
    const char **texts[] = {&kept.room, &kept.player, &kept.platform, &kept.detail, &kept.replay};
    size_t size = kept.start.size + kept.end.size;
    for (size_t i = 0; i < LS_COUNT(texts); i++) {
        size += size_of_text(*texts[i]);
    }
    notice_message *copy = malloc(sizeof *copy + size);
    if (!copy) {
        return NULL;
    }
    uint8_t *at = copy->bytes;
    kept.start.data = keep(&at, kept.start.data, kept.start.size);
    kept.end.data = keep(&at, kept.end.data, kept.end.size);
    for (size_t i = 0; i < LS_COUNT(texts); i++) {
        *texts[i] = keep(&at, *texts[i], size_of_text(*texts[i]));
    }
    kept.path = NULL;
    kept.match_id = kept.match_id ? memcpy(copy->match_id, kept.match_id, sizeof copy->match_id) : NULL;
    kept.desync = kept.desync ? memcpy(&copy->desync, kept.desync, sizeof copy->desync) : NULL;
    kept.settings = kept.settings ? memcpy(&copy->settings, kept.settings, sizeof copy->settings) : NULL;
    copy->notice = kept;
    return copy;
}

void ls_daemon_pass_notice(ls_daemon *daemon, const ls_notice *notice) {
    if (notice->type != LS_NOTICE_MATCH_STARTED && notice->type != LS_NOTICE_DESYNC &&
        notice->type != LS_NOTICE_MATCH_SETTLED && notice->type != LS_NOTICE_MATCH_FAILED &&
        notice->type != LS_NOTICE_MATCH_MOVED && notice->type != LS_NOTICE_MATCH_FENCED) {
        return;
    }
    notice_message *copy = copy_notice(notice);
    if (!copy) {
        ls_log_event(daemon->log, LS_LOG_WARNING, "out_of_memory",
                     "a match's event goes to no verifier or webhook");
        return;
    }
    copy->message.deliver = on_notice;
    copy->daemon = daemon;
    ls_mailbox_post(&daemon->mailbox, &copy->message);
}
