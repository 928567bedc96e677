#include "services/admin/replay_store.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "services/admin/room_json.h"
#include "summary/outcome.h"
#include "summary/summary.h"

/* A page ends early once it has read this many files or bytes. */
#define PAGE_FILES_MAX 2000
#define PAGE_BYTES_MAX (64 * LS_MIB)

#define GROWING_S 2 /* a file that was written this recently may still be growing */

typedef struct replay {
    ls_replay_store *store;
    const char *name;
    ls_file_status status;
    ls_replay_reader reader;
    ls_summary summary;
} replay;

static bool is_plain(const char *name) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    size_t size = strlen(name);
    return size > 0 && size < LS_STEM_SIZE && name[0] != '.' && strspn(name, allowed) == size;
}

/* Does not follow a symbolic link, so a request cannot reach a file outside the folder. */
static bool is_regular(const ls_replay_store *store, ls_file file, ls_file_status *status) {
    return ls_disk_stat(store->disk, &file, status) && status->is_regular;
}

static bool exists(const ls_replay_store *store, const char *name, ls_file_status *status) {
    return is_plain(name) && is_regular(store, ls_replay_file(name), status);
}

static void refuse_name(ls_problem *problem, const char *name) {
    const char *hint =
        strstr(name, LS_REPLAY_SUFFIX) ? "; give its name, without a folder or " LS_REPLAY_SUFFIX : "";
    ls_problem_set(problem, LS_FAULT_UNKNOWN_REPLAY, "there is no replay \"%s\"%s", name, hint);
}

/* ---- One replay ---- */

/* False if no such file exists. A file that is not a replay opens with the state LS_REPLAY_DAMAGED. */
static bool open_replay(replay *file, ls_replay_store *store, const char *name) {
    *file = (replay){.store = store, .name = name};
    if (!exists(store, name, &file->status)) {
        return false;
    }
    char path[LS_PATH_SIZE + LS_FILE_NAME_SIZE + 16];
    ls_file location = ls_replay_file(name);
    lockstep_status status =
        ls_source_open_file(&file->reader.source, ls_disk_path(store->disk, &location, path, sizeof path));
    if (status != LOCKSTEP_OK) {
        file->reader.state = status == LOCKSTEP_ERROR_FILE ? LS_REPLAY_UNREADABLE : LS_REPLAY_DAMAGED;
        file->reader.problem = lockstep_status_text(status);
    }
    return status != LOCKSTEP_ERROR_FILE || errno != ENOENT;
}

static void close_replay(replay *file) {
    ls_summary_free(&file->summary);
    ls_replay_close(&file->reader);
}

static bool read_entries(replay *file, bool to_the_end, ls_problem *problem) {
    ls_entry entry;
    while ((to_the_end || !file->summary.start) && ls_replay_next(&file->reader, &entry)) {
        if (!ls_summary_add(&file->summary, &entry)) {
            return ls_problem_no_memory(problem);
        }
        if (atomic_load_explicit(&file->store->is_closing, memory_order_relaxed)) {
            return ls_problem_set(problem, LS_FAULT_UNAVAILABLE, "the server is stopping");
        }
    }
    return file->reader.state != LS_REPLAY_NO_MEMORY || ls_problem_no_memory(problem);
}

static bool has_state(const replay *file) {
    return is_regular(file->store, ls_state_file(file->name), &(ls_file_status){0});
}

static int folder_of(const replay *file) {
    return ls_disk_folder(file->store->disk, LS_FOLDER_REPLAYS);
}

static bool is_fresh(const replay *file) {
    return (uint64_t)time(NULL) <= file->status.modified_unix_ns / LS_SECOND + GROWING_S;
}

/* A player who leaves and joins again is listed once. */
static json_t *with_name(json_t *names, const char *name) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (strcmp(json_string_value(json_array_get(names, i)), name) == 0) {
            return names;
        }
    }
    return json_array_size(names) < LS_SUMMARY_LIST_MAX ? ls_json_push(names, ls_json_text(name)) : names;
}

/* Adds the players of the records that have been read, and those of the outcome, which may be NULL. */
static json_t *with_players(json_t *names, const replay *file, const json_t *outcome) {
    const ls_buffer *read = &file->summary.players;
    for (size_t i = 0; i < LS_ITEM_COUNT(read, ls_summary_player); i++) {
        names = with_name(names, LS_ITEMS(read, ls_summary_player)[i].player->name);
    }
    const json_t *listed = json_object_get(outcome, "players");
    for (size_t i = 0; i < json_array_size(listed); i++) {
        names = with_name(names, ls_text_in(json_array_get(listed, i), "name"));
    }
    return names;
}

/* `facts` is an outcome, a summary or NULL. It supplies "frames", "end" and "verdict". Consumes `players`. */
static json_t *replay_json(const replay *file, const char *state, json_t *players, const json_t *facts) {
    const ls_pb_start *start = file->summary.start;
    return json_pack(
        "{s:s, s:o, s:s?, s:o, s:I, s:s, s:o, s:O?, s:O?, s:O?}", "name", file->name, "match",
        start ? ls_match_id_json(start->match_id.data) : json_null(), "room", start ? start->room : NULL,
        "started_unix_ms",
        start ? json_integer((json_int_t)ls_min(file->summary.recording->started_unix_ms, INT64_MAX))
              : json_null(),
        "bytes", (json_int_t)file->status.size, "state", state, "players", players, "frames",
        json_object_get(facts, "frames"), "end", json_object_get(facts, "end"), "verdict",
        json_object_get(facts, "verdict"));
}

/* Reads the whole replay, and includes its summary as "info". Checks for the state file before reading: if
 * the match ended during the read, a later check would report a running match's replay as cut. */
static json_t *describe_fully(replay *file, ls_problem *problem) {
    bool may_run = has_state(file) &&
                   !is_regular(file->store, ls_file_in(LS_FOLDER_REPLAYS, file->name, LS_OUTCOME_SUFFIX),
                               &(ls_file_status){0});
    if (!read_entries(file, true, problem)) {
        return NULL;
    }
    ls_summary_load_verdict(&file->summary, folder_of(file), file->name);
    json_t *info = ls_summary_json(&file->summary, &file->reader);
    bool is_running = may_run && file->reader.state == LS_REPLAY_CUT;
    json_t *players = with_players(json_array(), file, NULL);
    json_t *json = is_running ? replay_json(file, "running", players, NULL)
                              : replay_json(file, ls_replay_state_name(file->reader.state), players, info);
    return ls_json_with(json, "info", info);
}

static json_t *or_problem(json_t *json, ls_problem *problem) {
    if (!json) {
        ls_problem_no_memory(problem);
    }
    return json;
}

json_t *ls_replay_store_describe(ls_replay_store *store, const char *name, ls_problem *problem) {
    replay file;
    if (!open_replay(&file, store, name)) {
        refuse_name(problem, name);
        return NULL;
    }
    json_t *json = describe_fully(&file, problem);
    close_replay(&file);
    return or_problem(json, problem);
}

int ls_replay_store_open(ls_replay_store *store, const char *name, uint64_t *size, ls_problem *problem) {
    ls_file_status status;
    if (!exists(store, name, &status)) {
        refuse_name(problem, name);
        return -1;
    }
    *size = status.size;
    ls_file file = ls_replay_file(name);
    int descriptor = ls_disk_open_file(store->disk, &file, O_RDONLY | O_NOFOLLOW);
    if (descriptor < 0) {
        ls_problem_set(problem, LS_FAULT_INTERNAL, "cannot read the replay \"%s\": %s", name,
                       strerror(errno));
    }
    return descriptor;
}

/* ---- A page ---- */

typedef struct page {
    ls_replay_store *store;
    const ls_replay_search *search;
    char text[LS_FOLDED_SIZE];
    ls_problem *problem;
    json_t *replays; /* NULL after a failure */
    size_t files_read;
    uint64_t bytes_read;
} page;

/* Skips what an earlier request has read. */
static void skip_to(ls_replay_reader *reader, const ls_replay_progress *progress) {
    if (!progress || progress->offset <= reader->source.offset ||
        fseeko(reader->source.file, (off_t)progress->offset, SEEK_SET) != 0) {
        return;
    }
    reader->source.offset = progress->offset;
    reader->totals = progress->totals;
    reader->records = (ls_bytes){0};
    reader->skips_inputs = true;
}

/* Brings the terms up to date from the outcome, or else from the part of the file that is new. */
static bool learn_terms(page *found, replay *file, const json_t *outcome, ls_replay_terms *terms) {
    ls_replay_reader *reader = &file->reader;
    bool may_grow = !outcome && (has_state(file) || is_fresh(file));
    if (!outcome && file->summary.start) {
        skip_to(reader, terms->progress);
        uint64_t from = reader->source.offset;
        if (!read_entries(file, true, found->problem)) {
            return false;
        }
        found->bytes_read += reader->source.offset - from;
    }
    json_t *players = terms->progress ? json_copy(terms->progress->players) : json_array();
    ls_replay_progress progress = {.players = with_players(players, file, outcome)};
    if (reader->state == LS_REPLAY_CUT) {
        progress.offset = reader->source.offset;
        progress.totals = reader->totals;
    }
    bool is_final = reader->state == LS_REPLAY_WHOLE || (!may_grow && reader->state != LS_REPLAY_UNREADABLE);
    bool is_learnt =
        progress.players &&
        (!file->summary.start || ls_replay_terms_set(terms, file->summary.start, progress.players)) &&
        ls_replay_terms_set_progress(terms, is_final ? NULL : &progress);
    json_decref(progress.players);
    return is_learnt;
}

static bool fits(const page *found, const ls_replay_terms *terms) {
    const char *room = found->search->room;
    return (!room[0] || (terms->room && strcmp(terms->room, room) == 0)) &&
           (!found->text[0] || ls_replay_terms_contain(terms, found->text));
}

static bool ends_in(const char *text, const char *end) {
    return !end[0] || strcmp(text + ls_excess(strlen(text), strlen(end)), end) == 0;
}

/* Reads no file. `match` is found in the name, because a replay's name ends in its match's id. */
static bool may_fit(const page *found, const ls_indexed_replay *entry) {
    return ends_in(entry->name, found->search->match) &&
           (!entry->terms.is_final || fits(found, &entry->terms)) && is_plain(entry->name);
}

/* Avoids reading the whole replay if its outcome file says that it is whole, or if it is still growing. A
 * state file alone does not prove that the match runs, because it remains for a while after the end.
 * Returns JSON null for a file that has just been deleted. */
static json_t *describe_briefly(page *found, const replay *file, const json_t *outcome,
                                const ls_replay_terms *terms) {
    if (strcmp(ls_text_in(outcome, "replay_state"), "whole") == 0) {
        return replay_json(file, "whole", with_players(json_array(), file, outcome), outcome);
    }
    if (!outcome && terms->progress && is_fresh(file) && has_state(file)) {
        return replay_json(file, "running", json_copy(terms->progress->players), NULL);
    }
    /* From the start, since `file` may have skipped a part. */
    replay whole;
    if (!open_replay(&whole, found->store, file->name)) {
        return json_null();
    }
    json_t *json = describe_fully(&whole, found->problem);
    json_object_del(json, "info");
    found->bytes_read += whole.reader.offset;
    close_replay(&whole);
    return json;
}

static void examine(page *found, ls_indexed_replay *entry) {
    replay file;
    if (!open_replay(&file, found->store, entry->name)) {
        return;
    }
    bool is_read = read_entries(&file, false, found->problem);
    json_t *outcome = file.summary.start ? ls_outcome_read(folder_of(&file), file.name) : NULL;
    is_read = is_read && (entry->terms.is_final || learn_terms(found, &file, outcome, &entry->terms));
    if (!is_read || fits(found, &entry->terms)) {
        json_t *json = is_read ? describe_briefly(found, &file, outcome, &entry->terms) : NULL;
        found->replays = json_is_null(json) ? found->replays : ls_json_push(found->replays, json);
    }
    found->files_read++;
    json_decref(outcome);
    close_replay(&file);
}

json_t *ls_replay_store_search(ls_replay_store *store, const ls_replay_search *search, ls_problem *problem) {
    const ls_replay_index *index = &store->index;
    if (!ls_replay_index_update(&store->index, store->disk)) {
        ls_problem_set(problem, LS_FAULT_INTERNAL, "cannot list the replays; the server's log says why");
        return NULL;
    }
    page found = {.store = store, .search = search, .problem = problem, .replays = json_array()};
    ls_fold_case(found.text, search->text);
    size_t left = search->after[0] ? ls_replay_index_count_before(index, search->after)
                                   : LS_ITEM_COUNT(&index->replays, ls_indexed_replay);
    const char *last = NULL;
    bool has_more = false;
    while (left > 0 && found.replays && !has_more) {
        ls_indexed_replay *entry = &LS_ITEMS(&index->replays, ls_indexed_replay)[--left];
        if (!may_fit(&found, entry)) {
            continue;
        }
        has_more = json_array_size(found.replays) == search->limit || found.files_read == PAGE_FILES_MAX ||
                   found.bytes_read >= PAGE_BYTES_MAX;
        if (!has_more) {
            last = entry->name;
            examine(&found, entry);
        }
    }
    return or_problem(json_pack("{s:o, s:s?}", "replays", found.replays, "next", has_more ? last : NULL),
                      problem);
}
