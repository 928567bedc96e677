/* Writes a replay with stdio, for a match that has no server. The first failure ends the recording, and
 * leaves a file that reads as cut. */
#ifndef LS_LOG_WRITER_H
#define LS_LOG_WRITER_H

#include <lockstep/error.h>
#include <stdio.h>

#include "log/block.h"

/* All zeros records nothing. */
typedef struct ls_replay_writer {
    FILE *file;
    ls_buffer records; /* of the next block */
    ls_buffer block;
    lockstep_status status;
    int cause; /* errno, with LOCKSTEP_ERROR_FILE */
} ls_replay_writer;

/* Creates or empties the file, and writes its header. */
void ls_writer_open(ls_replay_writer *writer, const char *path);

void ls_writer_add(ls_replay_writer *writer, ls_record_kind kind, const ProtobufCMessage *message);

/* Writes the added records to the file, as one block. */
void ls_writer_flush(ls_replay_writer *writer);

/* Flushes, and frees everything. It may be called again. */
void ls_writer_close(ls_replay_writer *writer);

/* The first failure, for which it sets errno again. */
lockstep_status ls_writer_status(const ls_replay_writer *writer);

#endif
