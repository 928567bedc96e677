/* The framing of every stored file. Integers are big-endian.
 *
 *   file  = magic:8 version:4 block...
 *   block = size:4 records checksum:4      the CRC-32 of the size and the records
 *
 * A block is written whole or counts for nothing, so a file reads up to its last good block. */
#ifndef LS_LOG_BLOCK_H
#define LS_LOG_BLOCK_H

#include <storage.pb-c.h>

#include "transport/messages.h"

#define LS_FILE_HEADER_SIZE 12
#define LS_BLOCK_OVERHEAD 8
#define LS_BLOCK_MAX (16 * LS_MIB)
#define LS_FIRST_NOTE_KIND 32 /* a replay's records of lower kinds, joined, are the match's log */

#define LS_NOTE(NAME) ((ls_record_kind)LOCKSTEP__WIRE__NOTE_KIND__NOTE_##NAME)

typedef Lockstep__Wire__Attendance ls_pb_attendance;
typedef Lockstep__Wire__Hashes ls_pb_hashes;
typedef Lockstep__Wire__Recording ls_pb_recording;

typedef enum ls_file_kind {
    LS_FILE_REPLAY,
    LS_FILE_COMPRESSED_REPLAY, /* version 2 of a replay; ls_file_check() with this accepts both */
    LS_FILE_STATE,
    LS_FILE_SPENT_ROOMS,
    LS_FILE_WAL
} ls_file_kind;

void ls_file_header_write(uint8_t header[LS_FILE_HEADER_SIZE], ls_file_kind kind);

/* These append, and give false if out of memory. */
bool ls_file_header_append(ls_buffer *out, ls_file_kind kind);
bool ls_block_append(ls_buffer *out, ls_bytes records);
bool ls_block_append_record(ls_buffer *out, ls_buffer *scratch, ls_record_kind kind,
                            const ProtobufCMessage *message);

typedef enum ls_file_verdict {
    LS_FILE_READABLE,
    LS_FILE_NEWER, /* from a later release */
    LS_FILE_FOREIGN
} ls_file_verdict;

/* Whether the file is of this kind, in the version that we write or an earlier one. */
ls_file_verdict ls_file_check(ls_bytes file, ls_file_kind kind);

/* Reads the block at the front of *rest and steps past it. A wrong checksum or size is malformed. */
ls_parse_result ls_block_next(ls_bytes *rest, ls_bytes *records);

/* Reads the record at the front of *records and steps past it. False at the end, or if it is malformed,
 * which leaves *records not empty. */
bool ls_record_next(ls_bytes *records, ls_record *record);

#endif
