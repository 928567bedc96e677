/* Reads a replay's records in order, up to the last good one, holding one block at a time. */
#ifndef LS_LOG_READER_H
#define LS_LOG_READER_H

#include "log/entry.h"
#include "log/source.h"

typedef enum ls_replay_state {
    LS_REPLAY_READING,
    LS_REPLAY_WHOLE,
    LS_REPLAY_CUT, /* or still being written */
    LS_REPLAY_DAMAGED,
    LS_REPLAY_UNREADABLE, /* errno says why */
    LS_REPLAY_NO_MEMORY
} ls_replay_state;

/* Start from all zeros and open `source`. */
typedef struct ls_replay_reader {
    ls_source source;
    ls_replay_totals totals;
    ls_replay_state state;
    const char *problem; /* a static phrase, once the reading has stopped short */
    uint64_t offset;     /* of the next record, or of the block or record at which the reading stopped */
    ls_bytes records;    /* the rest of the block */
    ls_arena arena;
    ls_decompressor decompressor;
    bool skips_inputs; /* of compressed frames; for a reading that starts in the middle */
} ls_replay_reader;

/* False once there are no more, and `state` says why. The entry is valid until the next call. */
bool ls_replay_next(ls_replay_reader *reader, ls_entry *entry);

/* False, with errno, on a pipe. */
bool ls_replay_rewind(ls_replay_reader *reader);

void ls_replay_close(ls_replay_reader *reader);

/* "whole", "cut", "damaged" and so on. */
const char *ls_replay_state_name(ls_replay_state state);

#endif
