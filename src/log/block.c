#include "log/block.h"

#include <string.h>

#include "base/crc32.h"
#include "base/numbers.h"

#define MAGIC_SIZE 8

static const struct {
    uint8_t letter;
    uint32_t version;
} kinds[] = {
    [LS_FILE_REPLAY] = {'R', 1}, [LS_FILE_COMPRESSED_REPLAY] = {'R', 2},
    [LS_FILE_STATE] = {'S', 2},  [LS_FILE_SPENT_ROOMS] = {'P', 1},
    [LS_FILE_WAL] = {'W', 1},
};

/* As in PNG, the high bit, the line ends and the control-Z reveal a file that was copied as text. */
void ls_file_header_write(uint8_t header[LS_FILE_HEADER_SIZE], ls_file_kind kind) {
    const uint8_t magic[MAGIC_SIZE] = {0x89, 'L', 'S', kinds[kind].letter, '\r', '\n', 0x1a, '\n'};
    memcpy(header, magic, MAGIC_SIZE);
    ls_put_be(header + MAGIC_SIZE, kinds[kind].version, 4);
}

bool ls_file_header_append(ls_buffer *out, ls_file_kind kind) {
    uint8_t header[LS_FILE_HEADER_SIZE];
    ls_file_header_write(header, kind);
    return ls_buffer_append(out, header, sizeof header);
}

ls_file_verdict ls_file_check(ls_bytes file, ls_file_kind kind) {
    uint8_t own[LS_FILE_HEADER_SIZE];
    ls_file_header_write(own, kind);
    bool is_of_kind = file.size >= LS_FILE_HEADER_SIZE && memcmp(file.data, own, MAGIC_SIZE) == 0;
    uint64_t version = is_of_kind ? ls_get_be(file.data + MAGIC_SIZE, 4) : 0;
    return version == 0 ? LS_FILE_FOREIGN : version > kinds[kind].version ? LS_FILE_NEWER : LS_FILE_READABLE;
}

bool ls_block_append(ls_buffer *out, ls_bytes records) {
    uint8_t *block = ls_buffer_grow(out, records.size + LS_BLOCK_OVERHEAD);
    if (!block) {
        return false;
    }
    ls_put_be(block, records.size, 4);
    memcpy(block + 4, records.data, records.size);
    ls_put_be(block + 4 + records.size, ls_crc32(0, block, 4 + records.size), 4);
    return true;
}

bool ls_block_append_record(ls_buffer *out, ls_buffer *scratch, ls_record_kind kind,
                            const ProtobufCMessage *message) {
    ls_buffer_clear(scratch);
    return ls_record_encode(scratch, kind, message) && ls_block_append(out, ls_buffer_bytes(scratch));
}

ls_parse_result ls_block_next(ls_bytes *rest, ls_bytes *records) {
    if (rest->size < LS_BLOCK_OVERHEAD) {
        return LS_INCOMPLETE;
    }
    size_t size = (size_t)ls_get_be(rest->data, 4);
    if (size == 0 || size > LS_BLOCK_MAX) {
        return LS_MALFORMED;
    }
    if (size > rest->size - LS_BLOCK_OVERHEAD) {
        return LS_INCOMPLETE;
    }
    if (ls_get_be(rest->data + 4 + size, 4) != ls_crc32(0, rest->data, 4 + size)) {
        return LS_MALFORMED;
    }
    *records = (ls_bytes){rest->data + 4, size};
    ls_bytes_take(rest, size + LS_BLOCK_OVERHEAD);
    return LS_PARSED;
}

bool ls_record_next(ls_bytes *records, ls_record *record) {
    if (ls_record_parse(*records, records->size, record) != LS_PARSED) {
        return false;
    }
    ls_bytes_take(records, record->size);
    return true;
}
