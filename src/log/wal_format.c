#include "log/wal_format.h"

#include <string.h>

#include "base/crc32.h"
#include "log/block.h"

#define ENTRY_HEADER_SIZE 15

static void put(ls_byte_log *out, uint32_t *checksum, const void *data, size_t size) {
    *checksum = ls_crc32(*checksum, data, size);
    ls_byte_log_append(out, data, size);
}

static void put_entry(ls_byte_log *out, uint32_t *checksum, const ls_wal_entry *entry) {
    size_t name_size = strlen(entry->name);
    uint8_t header[ENTRY_HEADER_SIZE + LS_STEM_SIZE] = {(uint8_t)entry->target, entry->truncates,
                                                        (uint8_t)name_size};
    ls_put_be(header + 3, entry->offset, 8);
    ls_put_be(header + 11, entry->data.size, 4);
    memcpy(header + ENTRY_HEADER_SIZE, entry->name, name_size + 1);
    put(out, checksum, header, ENTRY_HEADER_SIZE + name_size);
    if (entry->data.size > 0) {
        put(out, checksum, entry->data.data, entry->data.size);
    }
}

bool ls_wal_encode(ls_byte_log *out, const ls_wal_entry *entries, size_t count, size_t spare_size) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += ENTRY_HEADER_SIZE + strlen(entries[i].name) + entries[i].data.size;
    }
    if (!ls_byte_log_reserve(out, LS_BLOCK_OVERHEAD + size + spare_size)) {
        return false;
    }
    uint32_t checksum = 0;
    uint8_t number[4];
    ls_put_be(number, size, sizeof number);
    put(out, &checksum, number, sizeof number);
    for (size_t i = 0; i < count; i++) {
        put_entry(out, &checksum, &entries[i]);
    }
    ls_put_be(number, checksum, sizeof number);
    return ls_byte_log_append(out, number, sizeof number);
}

uint64_t ls_wal_transaction_size(const ls_byte_log *log, uint64_t offset) {
    uint8_t number[4];
    ls_byte_log_read(log, offset, number, sizeof number);
    return ls_get_be(number, sizeof number) + LS_BLOCK_OVERHEAD;
}

ls_wal_reader ls_wal_reader_of(ls_bytes bytes, bool has_header) {
    /* A header that is wrong stays in place, and then fails as a transaction. */
    if (has_header && ls_file_check(bytes, LS_FILE_WAL) == LS_FILE_READABLE) {
        ls_bytes_take(&bytes, LS_FILE_HEADER_SIZE);
    }
    return (ls_wal_reader){.rest = bytes};
}

static bool next_transaction(ls_wal_reader *reader) {
    ls_bytes rest = reader->rest;
    size_t size = rest.size >= LS_BLOCK_OVERHEAD ? (size_t)ls_get_be(rest.data, 4) : 0;
    if (size == 0 || size > rest.size - LS_BLOCK_OVERHEAD ||
        ls_get_be(rest.data + 4 + size, 4) != ls_crc32(0, rest.data, 4 + size)) {
        return false;
    }
    reader->entries = (ls_bytes){ls_bytes_take(&reader->rest, size + LS_BLOCK_OVERHEAD).data + 4, size};
    return true;
}

bool ls_wal_read(ls_wal_reader *reader, ls_wal_entry *entry) {
    if ((reader->entries.size == 0 && !next_transaction(reader)) ||
        reader->entries.size < ENTRY_HEADER_SIZE) {
        return false;
    }
    const uint8_t *header = ls_bytes_take(&reader->entries, ENTRY_HEADER_SIZE).data;
    size_t name_size = header[2];
    uint64_t size = ls_get_be(header + 11, 4);
    if (header[0] >= LS_TARGET_COUNT || name_size >= LS_STEM_SIZE ||
        name_size + size > reader->entries.size) {
        return false;
    }
    entry->target = (ls_wal_target)header[0];
    entry->truncates = header[1] != 0;
    entry->offset = ls_get_be(header + 3, 8);
    memcpy(entry->name, ls_bytes_take(&reader->entries, name_size).data, name_size);
    entry->name[name_size] = '\0';
    entry->data = ls_bytes_take(&reader->entries, (size_t)size);
    /* The name becomes part of a path. */
    return strcspn(entry->name, "/") == name_size && entry->offset <= LS_STREAM_OFFSET_MAX;
}
