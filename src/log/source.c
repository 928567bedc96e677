#include "log/source.h"

#include <errno.h>

#include "base/file.h"
#include "base/numbers.h"

/* A block is read in pieces, so that a damaged size costs no more memory than the file has bytes. */
#define PIECE_SIZE (64 * LS_KIB)

static lockstep_status check_header(ls_bytes header) {
    ls_file_verdict verdict = ls_file_check(header, LS_FILE_COMPRESSED_REPLAY);
    if (verdict == LS_FILE_FOREIGN) {
        return LOCKSTEP_ERROR_NOT_A_REPLAY;
    }
    return verdict == LS_FILE_NEWER ? LOCKSTEP_ERROR_REPLAY_VERSION : LOCKSTEP_OK;
}

lockstep_status ls_source_open_file(ls_source *source, const char *path) {
    *source = (ls_source){.file = ls_fopen(path, "rb"), .offset = LS_FILE_HEADER_SIZE};
    if (!source->file) {
        return LOCKSTEP_ERROR_FILE;
    }
    uint8_t header[LS_FILE_HEADER_SIZE];
    size_t size = fread(header, 1, sizeof header, source->file);
    lockstep_status status =
        ferror(source->file) ? LOCKSTEP_ERROR_FILE : check_header((ls_bytes){header, size});
    if (status != LOCKSTEP_OK) {
        ls_source_close(source);
    }
    return status;
}

lockstep_status ls_source_open_memory(ls_source *source, ls_bytes memory) {
    *source = (ls_source){.memory = memory, .offset = LS_FILE_HEADER_SIZE};
    return check_header(memory);
}

void ls_source_close(ls_source *source) {
    int cause = errno;
    if (source->file) {
        fclose(source->file);
    }
    ls_buffer_free(&source->block);
    *source = (ls_source){0};
    errno = cause;
}

/* Reads until the block has `size` bytes or the file ends. False if out of memory. */
static bool fill(ls_source *source, size_t size) {
    ls_buffer *block = &source->block;
    while (block->size < size && !feof(source->file) && !ferror(source->file)) {
        size_t wanted = (size_t)ls_min(size - block->size, PIECE_SIZE);
        uint8_t *piece = ls_buffer_grow(block, wanted);
        if (!piece) {
            return false;
        }
        block->size -= wanted - fread(piece, 1, wanted, source->file);
    }
    return true;
}

static bool load_block(ls_source *source) {
    ls_buffer *block = &source->block;
    ls_buffer_clear(block);
    if (!fill(source, LS_BLOCK_OVERHEAD)) {
        return false;
    }
    uint64_t size = block->size == LS_BLOCK_OVERHEAD ? ls_get_be(block->data, 4) : 0;
    return size > LS_BLOCK_MAX || fill(source, (size_t)size + LS_BLOCK_OVERHEAD);
}

static ls_bytes unread(const ls_source *source) {
    if (source->file) {
        return ls_buffer_bytes(&source->block);
    }
    return (ls_bytes){source->memory.data + source->offset, source->memory.size - (size_t)source->offset};
}

ls_source_result ls_source_next(ls_source *source, ls_bytes *records) {
    if (source->file && !load_block(source)) {
        return LS_SOURCE_NO_MEMORY;
    }
    if (source->file && ferror(source->file)) {
        return LS_SOURCE_UNREADABLE;
    }
    ls_bytes rest = unread(source);
    if (rest.size == 0) {
        return LS_SOURCE_END;
    }
    ls_parse_result result = ls_block_next(&rest, records);
    if (result != LS_PARSED) {
        return result == LS_INCOMPLETE ? LS_SOURCE_CUT : LS_SOURCE_DAMAGED;
    }
    source->offset += records->size + LS_BLOCK_OVERHEAD;
    return LS_SOURCE_BLOCK;
}

bool ls_source_rewind(ls_source *source) {
    source->offset = LS_FILE_HEADER_SIZE;
    if (!source->file) {
        return true;
    }
    clearerr(source->file);
    return fseek(source->file, LS_FILE_HEADER_SIZE, SEEK_SET) == 0;
}
