#include "daemon/restore.h"

#include <uv.h>

#include "log/block.h"
#include "storage/files.h"

static void warn(ls_disk *disk, ls_log *log, const ls_file *file, const char *detail) {
    ls_log_line line;
    ls_log_start(&line, LS_LOG_WARNING, "not_restored");
    ls_log_path(&line, disk, file);
    ls_log_text(&line, "detail", detail);
    ls_log_write(log, &line);
}

static void read_spent_rooms(ls_disk *disk, ls_log *log, const ls_shards *shards, ls_instant now,
                             const ls_file *file) {
    ls_bytes content;
    bool is_read = ls_disk_map(disk, file, &content);
    for (size_t i = 0; i < shards->count; i++) {
        is_read = ls_shard_restore_spent_rooms(shards->items[i], now, content) && is_read;
    }
    if (ls_file_check(content, LS_FILE_SPENT_ROOMS) == LS_FILE_NEWER) {
        warn(disk, log, file, "a later release wrote it, so a leftover token may open a room again");
    } else if (!is_read) {
        warn(disk, log, file, "not all of it could be read, so a leftover token may open a room again");
    }
    ls_disk_unmap(content);
}

static bool write_all_spent_rooms(ls_disk *disk, const ls_shards *shards) {
    ls_buffer content = {0};
    bool is_made = true;
    for (size_t i = 0; is_made && i < shards->count; i++) {
        is_made = ls_shard_export_spent_rooms(shards->items[i], &content);
    }
    bool written = is_made && ls_file_replace(disk, &(ls_file){LS_FOLDER_ROOT, LS_SPENT_ROOMS_FILE},
                                              (ls_bytes){content.data, content.size});
    ls_buffer_free(&content);
    return written;
}

static bool is_of_one_worker(const ls_file *file) {
    return ls_file_holds_spent_rooms(file) && file->name[sizeof LS_SPENT_ROOMS_FILE - 1];
}

/* With several workers, each writes a file of its own. This run may assign the rooms to other workers, so a
 * start merges those files into the whole server's, which is read first because its name sorts first. */
static bool restore_spent_rooms(ls_disk *disk, ls_log *log, const ls_shards *shards, ls_instant now) {
    ls_buffer listing = {0};
    bool is_listed = ls_disk_list(disk, LS_FOLDER_ROOT, &listing);
    const ls_file *files = LS_ITEMS(&listing, ls_file);
    size_t count = LS_ITEM_COUNT(&listing, ls_file);
    bool has_worker_files = false;
    for (size_t i = 0; i < count; i++) {
        if (ls_file_holds_spent_rooms(&files[i])) {
            read_spent_rooms(disk, log, shards, now, &files[i]);
            has_worker_files |= is_of_one_worker(&files[i]);
        }
    }
    if (has_worker_files && write_all_spent_rooms(disk, shards)) {
        for (size_t i = 0; i < count; i++) {
            if (is_of_one_worker(&files[i])) {
                ls_disk_remove(disk, &files[i]);
            }
        }
    }
    ls_buffer_free(&listing);
    return is_listed;
}

static ls_restore_result offer_to_each(const ls_shards *shards, ls_instant now, const ls_saved_match *saved) {
    ls_restore_result result = LS_RESTORE_ELSEWHERE;
    for (size_t i = 0; result == LS_RESTORE_ELSEWHERE && i < shards->count; i++) {
        result = ls_shard_restore(shards->items[i], now, saved);
    }
    return result;
}

static int act_on(ls_disk *disk, ls_log *log, const ls_file *state, ls_restore_result result) {
    if (result == LS_RESTORE_DAMAGED) {
        warn(disk, log, state, "it is damaged, or does not fit its replay, and is removed");
        ls_disk_remove(disk, state);
    } else if (result == LS_RESTORE_NEWER) {
        warn(disk, log, state, "a later release wrote it, so it is left alone");
    }
    return result == LS_RESTORE_NO_MEMORY ? UV_ENOMEM : 0;
}

static int restore_file(ls_disk *disk, ls_log *log, const ls_shards *shards, ls_instant now,
                        const ls_file *file, ls_shutdown shutdown) {
    char name[LS_STEM_SIZE];
    if (ls_file_stem(file, LS_STATE_SUFFIX LS_TEMPORARY_SUFFIX, name)) {
        ls_disk_remove(disk, file);
    }
    if (!ls_file_stem(file, LS_STATE_SUFFIX, name)) {
        return 0;
    }
    ls_saved_match saved = {.name = name, .shutdown = shutdown};
    ls_file replay = ls_replay_file(name);
    int error = 0;
    if (!ls_disk_map(disk, file, &saved.state) || !ls_disk_map(disk, &replay, &saved.replay)) {
        warn(disk, log, file, "it or its replay cannot be read, so it is left alone");
    } else if (saved.state.size == LS_FILE_HEADER_SIZE &&
               ls_file_check(saved.state, LS_FILE_STATE) == LS_FILE_READABLE) {
        ls_disk_remove(disk, file); /* an heir had loaded the match, and never took it */
    } else {
        error = act_on(disk, log, file, offer_to_each(shards, now, &saved));
    }
    ls_disk_unmap(saved.state);
    ls_disk_unmap(saved.replay);
    return error;
}

int ls_restore_all(ls_disk *disk, ls_log *log, const ls_shards *shards, ls_instant now,
                   ls_shutdown shutdown) {
    ls_buffer files = {0};
    int error = restore_spent_rooms(disk, log, shards, now) && ls_disk_list(disk, LS_FOLDER_RUNNING, &files)
                    ? 0
                    : UV_EIO;
    /* Newest first: where a removal was lost and two matches claim one room, the later is the live one. */
    for (size_t left = LS_ITEM_COUNT(&files, ls_file); !error && left > 0; left--) {
        error = restore_file(disk, log, shards, now, &LS_ITEMS(&files, ls_file)[left - 1], shutdown);
    }
    ls_buffer_free(&files);
    return error;
}
