/* One record of a replay, decoded and checked against those before it. A checksum shows only that the bytes
 * are the ones written, and a replay may have been written by anyone. */
#ifndef LS_LOG_ENTRY_H
#define LS_LOG_ENTRY_H

#include "log/block.h"
#include "match/compression.h"

/* A constant that compares with ls_entry.kind. */
#define LS_NOTE_KIND(NAME) LOCKSTEP__WIRE__NOTE_KIND__NOTE_##NAME

typedef struct ls_entry {
    uint32_t kind;
    ls_bytes bytes; /* the record with its framing */
    ls_bytes body;
    union { /* by kind; NULL for one from a later release */
        const ProtobufCMessage *message;
        const ls_pb_recording *recording;
        const ls_pb_start *start;
        const ls_pb_frame *frame;
        const ls_pb_desync *desync;
        const ls_pb_end *end;
        const ls_pb_hashes *hashes;
        const ls_pb_attendance *attendance;
    };
} ls_entry;

/* What the records so far have established. All zeros stands before the first. */
typedef struct ls_replay_totals {
    uint64_t records;
    uint32_t seats;
    uint32_t frames;
    bool ended;
} ls_replay_totals;

/* Sets entry->message and updates the totals. Returns NULL, or a static phrase that says what is wrong,
 * which may be ls_out_of_memory. The arena must have been reset for the record. Without a decompressor, a
 * compressed frame shows no inputs. */
const char *ls_entry_check(ls_entry *entry, ls_replay_totals *totals, ls_arena *arena,
                           ls_decompressor *decompressor);

#endif
