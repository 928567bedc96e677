#include "log/writer.h"

#include <errno.h>

#include "base/file.h"
#include "base/numbers.h"

#define BLOCK_TARGET (64 * LS_KIB)

static bool is_recording(const ls_replay_writer *writer) {
    return writer->file && writer->status == LOCKSTEP_OK;
}

static void require(ls_replay_writer *writer, bool succeeded, lockstep_status failure) {
    if (!succeeded && writer->status == LOCKSTEP_OK) {
        writer->status = failure;
        writer->cause = errno;
    }
}

static void write_block(ls_replay_writer *writer, bool is_built) {
    ls_buffer *block = &writer->block;
    require(writer, is_built, LOCKSTEP_ERROR_MEMORY);
    if (is_recording(writer)) {
        bool written = fwrite(block->data, block->size, 1, writer->file) == 1 && fflush(writer->file) == 0;
        require(writer, written, LOCKSTEP_ERROR_FILE);
    }
    ls_buffer_clear(block);
}

void ls_writer_open(ls_replay_writer *writer, const char *path) {
    *writer = (ls_replay_writer){.file = ls_fopen(path, "wb")};
    require(writer, writer->file != NULL, LOCKSTEP_ERROR_FILE);
    write_block(writer, ls_file_header_append(&writer->block, LS_FILE_REPLAY));
}

void ls_writer_add(ls_replay_writer *writer, ls_record_kind kind, const ProtobufCMessage *message) {
    if (is_recording(writer)) {
        require(writer, ls_record_encode(&writer->records, kind, message), LOCKSTEP_ERROR_MEMORY);
    }
    if (writer->records.size >= BLOCK_TARGET) {
        ls_writer_flush(writer);
    }
}

void ls_writer_flush(ls_replay_writer *writer) {
    ls_bytes records = ls_buffer_bytes(&writer->records);
    if (is_recording(writer) && records.size > 0) {
        write_block(writer, ls_block_append(&writer->block, records));
    }
    ls_buffer_clear(&writer->records);
}

void ls_writer_close(ls_replay_writer *writer) {
    ls_writer_flush(writer);
    if (writer->file) {
        require(writer, fclose(writer->file) == 0, LOCKSTEP_ERROR_FILE);
        writer->file = NULL;
    }
    ls_buffer_free(&writer->records);
    ls_buffer_free(&writer->block);
}

lockstep_status ls_writer_status(const ls_replay_writer *writer) {
    if (writer->status == LOCKSTEP_ERROR_FILE) {
        errno = writer->cause;
    }
    return writer->status;
}
