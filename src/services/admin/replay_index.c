#include "services/admin/replay_index.h"

#include <errno.h>
#include <limits.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#define ARRIVALS (IN_CREATE | IN_MOVED_TO)
#define DEPARTURES (IN_DELETE | IN_MOVED_FROM)

static size_t count_of(const ls_replay_index *index) {
    return LS_ITEM_COUNT(&index->replays, ls_indexed_replay);
}

static ls_indexed_replay *replay_at(const ls_replay_index *index, size_t at) {
    return LS_ITEMS(&index->replays, ls_indexed_replay) + at;
}

size_t ls_replay_index_count_before(const ls_replay_index *index, const char *name) {
    size_t low = 0;
    size_t high = count_of(index);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(replay_at(index, middle)->name, name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* NULL if the index lacks the name. */
static ls_indexed_replay *find(const ls_replay_index *index, const char *name) {
    size_t at = ls_replay_index_count_before(index, name);
    return at < count_of(index) && strcmp(replay_at(index, at)->name, name) == 0 ? replay_at(index, at)
                                                                                 : NULL;
}

/* The name must be new. NULL if out of memory. */
static ls_indexed_replay *add(ls_replay_index *index, const char *name) {
    size_t at = ls_replay_index_count_before(index, name);
    ls_indexed_replay added = {.name = strdup(name)};
    if (!added.name || !ls_buffer_insert(&index->replays, at, &added, sizeof added)) {
        free(added.name);
        return NULL;
    }
    return replay_at(index, at);
}

static void release(ls_indexed_replay *replay) {
    free(replay->name);
    ls_replay_terms_free(&replay->terms);
}

/* Moves the older entries, which are few, because retention deletes the oldest. */
static void drop(ls_replay_index *index, ls_indexed_replay *replay) {
    ls_indexed_replay *first = replay_at(index, 0);
    release(replay);
    memmove(first + 1, first, (size_t)(replay - first) * sizeof *first);
    ls_buffer_consume(&index->replays, sizeof *first);
}

static void clear(ls_replay_index *index) {
    for (size_t i = 0; i < count_of(index); i++) {
        release(replay_at(index, i));
    }
    ls_buffer_free(&index->replays);
}

/* Lists the folder again, and keeps the terms of the replays that are still there. */
static bool rebuild(ls_replay_index *index, ls_disk *disk) {
    ls_buffer files = {0};
    ls_replay_index old = {.replays = index->replays};
    index->replays = (ls_buffer){0};
    bool is_built = ls_disk_list(disk, LS_FOLDER_REPLAYS, &files);
    for (size_t i = 0; is_built && i < LS_ITEM_COUNT(&files, ls_file); i++) {
        char name[LS_STEM_SIZE];
        if (!ls_file_stem(&LS_ITEMS(&files, ls_file)[i], LS_REPLAY_SUFFIX, name) || find(index, name)) {
            continue;
        }
        ls_indexed_replay *added = add(index, name);
        ls_indexed_replay *known = find(&old, name);
        is_built = added != NULL;
        if (added && known) {
            added->terms = known->terms;
            known->terms = (ls_replay_terms){0};
        }
    }
    clear(&old);
    ls_buffer_free(&files);
    return is_built;
}

/* False if events were lost, or memory ran out. */
static bool apply_event(ls_replay_index *index, const struct inotify_event *event) {
    if (!(event->mask & (ARRIVALS | DEPARTURES))) {
        return false;
    }
    char name[LS_STEM_SIZE];
    ls_file file = ls_file_in(LS_FOLDER_REPLAYS, event->name, "");
    if (!ls_file_stem(&file, LS_REPLAY_SUFFIX, name)) {
        return true;
    }
    ls_indexed_replay *known = find(index, name);
    if (known) {
        drop(index, known); /* also if another file has taken the name */
    }
    return !(event->mask & ARRIVALS) || add(index, name);
}

/* False if the index may have missed a change. */
static bool read_events(ls_replay_index *index) {
    alignas(struct inotify_event) char events[16 * LS_KIB];
    ssize_t size = 0;
    while ((size = read(index->inotify, events, sizeof events)) > 0) {
        for (size_t at = 0; at < (size_t)size;) {
            const struct inotify_event *event = (const void *)(events + at);
            if (!apply_event(index, event)) {
                return false;
            }
            at += sizeof *event + event->len;
        }
    }
    return size < 0 && errno == EAGAIN;
}

static void stop_watching(ls_replay_index *index) {
    if (index->is_watching) {
        close(index->inotify);
    }
    index->is_watching = false;
}

/* If this fails, as at the user's limit of watches, each update lists the folder and tries again. */
static void start_watching(ls_replay_index *index, const ls_disk *disk) {
    char path[PATH_MAX];
    ls_disk_path(disk, &(ls_file){.folder = LS_FOLDER_REPLAYS}, path, sizeof path);
    index->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    index->is_watching = index->inotify >= 0;
    if (index->is_watching && inotify_add_watch(index->inotify, path, ARRIVALS | DEPARTURES) < 0) {
        stop_watching(index);
    }
}

bool ls_replay_index_update(ls_replay_index *index, ls_disk *disk) {
    if (index->is_watching && read_events(index)) {
        return true;
    }
    /* Watch before listing, so that no change falls between the two. */
    stop_watching(index);
    start_watching(index, disk);
    if (!rebuild(index, disk)) {
        stop_watching(index);
        return false;
    }
    return true;
}

void ls_replay_index_free(ls_replay_index *index) {
    stop_watching(index);
    clear(index);
}
