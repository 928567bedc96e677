#include "daemon/restore.h"

#include <uv.h>

static void warn(ls_disk *disk, const ls_file *file, const char *detail) {
    ls_log_line line;
    ls_log_start(&line, LS_LOG_WARNING, "not_restored");
    ls_disk_add_path(disk, &line, file);
    ls_log_text(&line, "detail", detail);
    ls_disk_log(disk, &line);
}

static void restore_spent_rooms(ls_disk *disk, ls_relay *relay, ls_instant now) {
    static const ls_file file = {LS_FOLDER_ROOT, LS_SPENT_ROOMS_FILE};
    ls_bytes content;
    bool is_read = ls_disk_map(disk, &file, &content);
    if (!ls_relay_restore_spent_rooms(relay, now, content) || !is_read) {
        warn(disk, &file, "not all of it could be read, so a leftover token may open a room again");
    }
    ls_disk_unmap(content);
}

static int act_on(ls_disk *disk, const ls_file *state, ls_restore_result result) {
    if (result == LS_RESTORE_DAMAGED) {
        warn(disk, state, "it is damaged, or does not fit its replay, and is removed");
        ls_disk_remove(disk, state);
    } else if (result == LS_RESTORE_NEWER) {
        warn(disk, state, "a later release wrote it, so it is left alone");
    }
    return result == LS_RESTORE_NO_MEMORY ? UV_ENOMEM : 0;
}

static int restore_file(ls_disk *disk, ls_relay *relay, ls_instant now, const ls_file *file,
                        bool interrupted) {
    char name[LS_JOB_NAME_SIZE];
    if (ls_file_stem(file, LS_STATE_SUFFIX LS_DRAFT_SUFFIX, name)) {
        ls_disk_remove(disk, file);
    }
    if (!ls_file_stem(file, LS_STATE_SUFFIX, name)) {
        return 0;
    }
    ls_saved_match saved = {.name = name, .interrupted = interrupted};
    ls_file replay = ls_replay_file(name);
    int error = 0;
    if (ls_disk_map(disk, file, &saved.state) && ls_disk_map(disk, &replay, &saved.replay)) {
        error = act_on(disk, file, ls_relay_restore(relay, now, &saved));
    } else {
        warn(disk, file, "it or its replay cannot be read, so it is left alone");
    }
    ls_disk_unmap(saved.state);
    ls_disk_unmap(saved.replay);
    return error;
}

int ls_restore_all(ls_disk *disk, ls_relay *relay, ls_instant now, bool interrupted) {
    restore_spent_rooms(disk, relay, now);
    ls_buffer files = {0};
    int error = ls_disk_list(disk, LS_FOLDER_RUNNING, &files) ? 0 : UV_EIO;
    /* Newest first: where a removal was lost and two matches claim one room, the later is the live one. */
    for (size_t left = LS_ITEM_COUNT(&files, ls_file); !error && left > 0; left--) {
        error = restore_file(disk, relay, now, &LS_ITEMS(&files, ls_file)[left - 1], interrupted);
    }
    ls_buffer_free(&files);
    return error;
}
