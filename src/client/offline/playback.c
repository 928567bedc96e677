/* Plays the server from a replay. A first reading counts the frames and gathers the hashes; the second hands
 * the client the log as fast as its window takes it. */
#include <lockstep/replay.h>
#include <stdlib.h>

#include "client/offline/welcome.h"
#include "log/reader.h"

typedef struct playback {
    ls_offline offline;
    ls_replay_reader reader;
    lockstep_replay_info info;
    uint64_t records;    /* that the first reading found good: the file may still be growing */
    const char *problem; /* with which that reading stopped */
    ls_buffer hashes;    /* lockstep_recorded_hash, sorted */
    ls_bytes waiting;    /* a record for which the window had no room */
} playback;

static playback *playback_of(const lockstep_client *client) {
    return LS_OWNER(client->offline, playback, offline);
}

/* ---- The first reading ---- */

static bool keep_hashes(playback *self, const ls_pb_hashes *note) {
    lockstep_recorded_hash *kept = ls_buffer_grow(&self->hashes, note->n_hashes * sizeof *kept);
    for (size_t i = 0; kept && i < note->n_hashes; i++) {
        kept[i] = (lockstep_recorded_hash){note->hashes[i], note->frame, note->seats.data[i]};
    }
    return kept != NULL;
}

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare_hashes(const void *first, const void *second) {
    const lockstep_recorded_hash *a = first;
    const lockstep_recorded_hash *b = second;
    if (a->frame != b->frame) {
        return compare(a->frame, b->frame);
    }
    return a->seat != b->seat ? compare(a->seat, b->seat) : compare(a->hash, b->hash);
}

static lockstep_reason reason_of(const ls_replay_reader *reader) {
    if (reader->totals.ended) {
        return LOCKSTEP_REASON_MATCH_ENDED;
    }
    if (reader->state == LS_REPLAY_NO_MEMORY) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    return reader->state == LS_REPLAY_CUT ? LOCKSTEP_REASON_REPLAY_CUT : LOCKSTEP_REASON_REPLAY_DAMAGED;
}

static lockstep_status survey(playback *self) {
    ls_replay_reader *reader = &self->reader;
    ls_entry entry;
    while (ls_replay_next(reader, &entry)) {
        if (entry.kind == LS_NOTE_KIND(RECORDING)) {
            self->info.started_unix_ms = entry.recording->started_unix_ms;
        } else if (entry.kind == LS_NOTE_KIND(HASHES) && !keep_hashes(self, entry.hashes)) {
            return LOCKSTEP_ERROR_MEMORY;
        }
    }
    if (reader->state == LS_REPLAY_UNREADABLE || reader->state == LS_REPLAY_NO_MEMORY) {
        return reader->state == LS_REPLAY_UNREADABLE ? LOCKSTEP_ERROR_FILE : LOCKSTEP_ERROR_MEMORY;
    }
    if (self->hashes.size > 0) {
        qsort(self->hashes.data, LS_ITEM_COUNT(&self->hashes, lockstep_recorded_hash),
              sizeof(lockstep_recorded_hash), compare_hashes);
    }
    self->info.frames = reader->totals.frames;
    self->info.reason = reason_of(reader);
    self->records = reader->totals.records;
    self->problem = reader->problem;
    return ls_replay_rewind(reader) ? LOCKSTEP_OK : LOCKSTEP_ERROR_FILE;
}

/* ---- The second ---- */

static void welcome(lockstep_client *client, const ls_pb_start *start) {
    ls_offline_admit(client, start, LS_ROLE(SPECTATOR));
    for (size_t i = 0; i < start->n_players; i++) {
        ls_offline_show_seat(client, start->players[i], true, 0);
    }
}

/* False once there is no more of the log. */
static bool find_record(playback *self, lockstep_client *client) {
    ls_entry entry;
    while (!self->waiting.size && self->reader.totals.records < self->records &&
           ls_replay_next(&self->reader, &entry)) {
        if (entry.kind == LS_RECORD(START)) {
            welcome(client, entry.start);
        }
        if (entry.kind < LS_FIRST_NOTE_KIND) {
            self->waiting = entry.bytes;
        }
    }
    return self->waiting.size > 0;
}

static void close_short(const playback *self, lockstep_client *client) {
    const ls_replay_reader *reader = &self->reader;
    bool has_changed = reader->state != LS_REPLAY_READING || self->info.reason == LOCKSTEP_REASON_MATCH_ENDED;
    ls_client_close(client, has_changed ? reason_of(reader) : self->info.reason,
                    has_changed ? reader->problem : self->problem);
}

static void serve(lockstep_client *client) {
    playback *self = playback_of(client);
    while (client->phase == LS_ACTIVE && find_record(self, client)) {
        if (client->phase != LS_ACTIVE || !ls_client_take_log(client, self->waiting)) {
            return;
        }
        self->waiting.size = 0;
    }
    /* The close waits behind the frames, so that a loop which stops at it loses none. */
    if (client->phase == LS_ACTIVE && ls_feed_frames_ready(&client->feed) == 0) {
        close_short(self, client);
    }
}

static uint64_t deadline(const lockstep_client *client) {
    (void)client;
    return LS_NEVER;
}

static void destroy(lockstep_client *client) {
    playback *self = playback_of(client);
    ls_replay_close(&self->reader);
    ls_buffer_free(&self->hashes);
    free(self);
}

/* ---- The API ---- */

static lockstep_status open_source(playback *self, const char *path, ls_bytes memory) {
    ls_source *source = &self->reader.source;
    lockstep_status status = path ? ls_source_open_file(source, path) : ls_source_open_memory(source, memory);
    return status == LOCKSTEP_OK ? survey(self) : status;
}

static lockstep_status open_replay(const char *path, ls_bytes memory, lockstep_client **client) {
    if (client) {
        *client = NULL;
    }
    if (!client || (!path && !memory.data)) {
        return LOCKSTEP_ERROR_ARGUMENT;
    }
    lockstep_client_options options = lockstep_client_defaults();
    options.room = options.player = "replay";
    options.spectate = true;
    playback *self = calloc(1, sizeof *self);
    lockstep_status status = self ? lockstep_client_create(&options, client) : LOCKSTEP_ERROR_MEMORY;
    if (status != LOCKSTEP_OK) {
        free(self);
        return status;
    }
    self->offline = (ls_offline){serve, deadline, destroy};
    (*client)->offline = &self->offline;
    return ls_offline_opened(open_source(self, path, memory), client);
}

lockstep_status lockstep_replay_open(const char *path, lockstep_client **client) {
    return open_replay(path, (ls_bytes){0}, client);
}

lockstep_status lockstep_replay_open_memory(const void *data, size_t size, lockstep_client **client) {
    return open_replay(NULL, (ls_bytes){data, size}, client);
}

const lockstep_replay_info *lockstep_replay_get_info(const lockstep_client *client) {
    return client->offline && client->offline->serve == serve ? &playback_of(client)->info : NULL;
}

/* The count of hashes whose frame lies before this one. */
static size_t hashes_before(const ls_buffer *hashes, uint64_t frame) {
    size_t low = 0;
    size_t high = LS_ITEM_COUNT(hashes, lockstep_recorded_hash);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (LS_ITEMS(hashes, lockstep_recorded_hash)[middle].frame < frame) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

uint32_t lockstep_replay_hashes(const lockstep_client *client, uint32_t frame,
                                const lockstep_recorded_hash **hashes) {
    *hashes = NULL;
    if (!lockstep_replay_get_info(client)) {
        return 0;
    }
    const ls_buffer *all = &playback_of(client)->hashes;
    size_t first = hashes_before(all, frame);
    size_t count = hashes_before(all, (uint64_t)frame + 1) - first;
    *hashes = count > 0 ? LS_ITEMS(all, lockstep_recorded_hash) + first : NULL;
    return ls_saturate32(count);
}
