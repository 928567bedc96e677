#include "log/reader.h"

#include "base/limits.h"
#include "match/apply.h"

static bool stop(ls_replay_reader *reader, ls_replay_state state, const char *problem) {
    reader->state = state;
    reader->problem = problem;
    return false;
}

static bool next_block(ls_replay_reader *reader) {
    reader->offset = reader->source.offset;
    switch (ls_source_next(&reader->source, &reader->records)) {
    case LS_SOURCE_BLOCK:
        reader->offset += 4; /* the block's size */
        return true;
    case LS_SOURCE_END:
        return reader->totals.ended ? stop(reader, LS_REPLAY_WHOLE, NULL)
                                    : stop(reader, LS_REPLAY_CUT, "the file ends before the match does");
    case LS_SOURCE_CUT:
        return stop(reader, LS_REPLAY_CUT, "the file ends within a block");
    case LS_SOURCE_DAMAGED:
        return stop(reader, LS_REPLAY_DAMAGED, "a block has a wrong size or checksum");
    case LS_SOURCE_UNREADABLE:
        return stop(reader, LS_REPLAY_UNREADABLE, "the file cannot be read");
    default:
        return stop(reader, LS_REPLAY_NO_MEMORY, "out of memory");
    }
}

bool ls_replay_next(ls_replay_reader *reader, ls_entry *entry) {
    if (reader->state != LS_REPLAY_READING || (reader->records.size == 0 && !next_block(reader))) {
        return false;
    }
    const uint8_t *front = reader->records.data;
    ls_record record;
    if (!ls_record_next(&reader->records, &record)) {
        return stop(reader, LS_REPLAY_DAMAGED, "a block does not divide into records");
    }
    if (record.kind < LS_FIRST_NOTE_KIND && record.size > LS_LOG_WINDOW) {
        return stop(reader, LS_REPLAY_DAMAGED, "a record of the log is too large for any client");
    }
    if (!ls_arena_reset_for_record(&reader->arena, record.size)) {
        return stop(reader, LS_REPLAY_NO_MEMORY, "out of memory");
    }
    *entry = (ls_entry){.kind = record.kind, .bytes = {front, record.size}, .body = record.body};
    const char *problem = ls_entry_check(entry, &reader->totals, &reader->arena,
                                         reader->skips_inputs ? NULL : &reader->decompressor);
    if (problem) {
        return stop(reader, problem == ls_out_of_memory ? LS_REPLAY_NO_MEMORY : LS_REPLAY_DAMAGED, problem);
    }
    reader->offset += record.size;
    return true;
}

bool ls_replay_rewind(ls_replay_reader *reader) {
    ls_decompressor_free(&reader->decompressor);
    *reader = (ls_replay_reader){.source = reader->source, .arena = reader->arena};
    return ls_source_rewind(&reader->source);
}

void ls_replay_close(ls_replay_reader *reader) {
    ls_source_close(&reader->source);
    ls_arena_free(&reader->arena);
    ls_decompressor_free(&reader->decompressor);
}

const char *ls_replay_state_name(ls_replay_state state) {
    static const char *const names[] = {
        [LS_REPLAY_READING] = "reading",
        [LS_REPLAY_WHOLE] = "whole",
        [LS_REPLAY_CUT] = "cut",
        [LS_REPLAY_DAMAGED] = "damaged",
        [LS_REPLAY_UNREADABLE] = "unreadable",
        [LS_REPLAY_NO_MEMORY] = "out_of_memory",
    };
    return names[state];
}
