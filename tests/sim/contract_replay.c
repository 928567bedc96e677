/* The contract on replays: a file holds what members saw, in the same order, and nothing after the end. */
#include "sim/world.h"

#include <string.h>

#include "log/block.h"
#include "match/frame.h"

typedef struct reading {
    const sim_world *world;
    const sim_history *history;
    ls_frame_reader frames;
    ls_arena arena;
    bool started;
    bool ended;
    ls_buffer desyncs; /* their hashes */
} reading;

static void read_start(reading *self, ls_bytes body) {
    const ls_pb_start *start = LS_DECODE(start, &self->arena, body);
    SIM_CHECK(self->world, start && !self->started && start->seed == self->history->seed);
    SIM_CHECK(self->world, start->match_id.len == LOCKSTEP_MATCH_ID_SIZE &&
                               memcmp(start->match_id.data, self->history->id, LOCKSTEP_MATCH_ID_SIZE) == 0);
    self->started = true;
}

static void read_frame(reading *self, ls_bytes body) {
    SIM_CHECK(self->world, self->started && !ls_frame_reader_next(&self->frames, body));
    const lockstep_frame *frame = &self->frames.frame;
    if (frame->number < sim_seen_count(self->history)) {
        SIM_CHECK(self->world, sim_frame_hash(frame) == sim_seen_at(self->history, frame->number)->hash);
    } else {
        SIM_CHECK(self->world, !self->history->ended || frame->number < self->history->end_frames);
    }
}

static void read_desync(reading *self, ls_bytes body) {
    const ls_pb_desync *message = LS_DECODE(desync, &self->arena, body);
    SIM_CHECK(self->world, message && message->seats.len > 0 && message->seats.len <= LOCKSTEP_SEATS_MAX);
    lockstep_desync desync = {
        message->frame, message->undecided, message->by_referee, (uint32_t)message->seats.len, {0}};
    memcpy(desync.seats, message->seats.data, message->seats.len);
    uint64_t hash = sim_desync_hash(&desync);
    SIM_CHECK(self->world, ls_buffer_append(&self->desyncs, &hash, sizeof hash));
}

/* It may be there twice: a seat's next player can go wrong at the same frame. */
static bool holds_desync(const reading *self, const sim_desync *desync) {
    for (size_t i = 0; i < LS_ITEM_COUNT(&self->desyncs, uint64_t); i++) {
        if (LS_ITEMS(&self->desyncs, uint64_t)[i] == sim_desync_hash(&desync->told)) {
            return true;
        }
    }
    return false;
}

static void read_end(reading *self, ls_bytes body) {
    const sim_history *history = self->history;
    const ls_pb_end *end = LS_DECODE(end, &self->arena, body);
    SIM_CHECK(self->world, end && end->frames == self->frames.next_number);
    bool is_as_told =
        (uint32_t)end->cause == history->end_cause && (uint32_t)end->outcome == history->outcome;
    SIM_CHECK(self->world, !history->ended || is_as_told || (uint32_t)end->cause == LOCKSTEP_END_INTERRUPTED);
    self->ended = true;
}

static void read_record(reading *self, const ls_record *record) {
    SIM_CHECK(self->world, !self->ended || record->kind >= LS_FIRST_NOTE_KIND);
    SIM_CHECK(self->world, ls_arena_reset_for_record(&self->arena, record->body.size));
    switch (record->kind) {
    case LS_RECORD(START):
        read_start(self, record->body);
        break;
    case LS_RECORD(FRAME):
        read_frame(self, record->body);
        break;
    case LS_RECORD(DESYNC):
        read_desync(self, record->body);
        break;
    case LS_RECORD(END):
        read_end(self, record->body);
        break;
    default:
        break;
    }
}

void sim_check_replay(const sim_world *world, const sim_history *history) {
    const sim_recording *recording = sim_find_recording(world, history->id);
    if (!history->settings.record) {
        SIM_CHECK(world, !recording || recording->replay.bytes.size + recording->state.bytes.size == 0);
        return;
    }
    if (world->cluster && (!recording || history->ledger->is_tampered_with)) {
        return; /* only a settled match's replay is kept */
    }
    SIM_CHECK(world, recording);
    reading self = {.world = world, .history = history};
    ls_bytes rest = sim_file_bytes(&recording->replay);
    if (ls_file_check(rest, LS_FILE_COMPRESSED_REPLAY) == LS_FILE_READABLE) {
        rest = (ls_bytes){rest.data + LS_FILE_HEADER_SIZE, rest.size - LS_FILE_HEADER_SIZE};
        for (ls_bytes records; ls_block_next(&rest, &records) == LS_PARSED;) {
            for (ls_record record; ls_record_next(&records, &record);) {
                read_record(&self, &record);
            }
        }
    }
    ls_frame_reader_free(&self.frames);
    ls_arena_free(&self.arena);
    if (sim_recording_is_whole(recording)) {
        SIM_CHECK(world, self.started && self.frames.next_number >= sim_seen_count(history));
        for (size_t i = 0; i < LS_ITEM_COUNT(&history->desyncs, sim_desync); i++) {
            SIM_CHECK(world, holds_desync(&self, &LS_ITEMS(&history->desyncs, sim_desync)[i]));
        }
        SIM_CHECK(world, self.ended || !history->ended);
    }
    ls_buffer_free(&self.desyncs);
}
