#include "fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/crc32.h"
#include "base/numbers.h"
#include "base/text.h"

void fuzz_fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    abort();
}

ls_bytes fuzz_text(const char *text) {
    return (ls_bytes){(const uint8_t *)text, strlen(text)};
}

ls_bytes fuzz_take(ls_bytes *input, size_t size) {
    ls_bytes front = {input->data, ls_min(size, input->size)};
    *input = (ls_bytes){input->data + front.size, input->size - front.size};
    return front;
}

uint32_t fuzz_take_number(ls_bytes *input, size_t size) {
    ls_bytes bytes = fuzz_take(input, size);
    return (uint32_t)ls_get_be(bytes.data, bytes.size);
}

ls_bytes fuzz_take_piece(ls_bytes *input) {
    return fuzz_take(input, fuzz_take_number(input, 2));
}

ls_bytes fuzz_take_until(ls_bytes *input, char end) {
    const uint8_t *found = input->size > 0 ? memchr(input->data, end, input->size) : NULL;
    ls_bytes taken = fuzz_take(input, found ? (size_t)(found - input->data) : input->size);
    fuzz_take(input, 1);
    return taken;
}

void fuzz_put(ls_buffer *out, ls_bytes bytes) {
    FUZZ_CHECK(bytes.size == 0 || ls_buffer_append(out, bytes.data, bytes.size));
}

void fuzz_put_piece(ls_buffer *out, ls_bytes bytes) {
    uint8_t size[2];
    FUZZ_CHECK(bytes.size <= UINT16_MAX);
    ls_put_be(size, bytes.size, sizeof size);
    fuzz_put(out, (ls_bytes){size, sizeof size});
    fuzz_put(out, bytes);
}

static void *copy_into(size_t capacity, ls_bytes bytes) {
    void *copy = calloc(1, ls_max(capacity, 1));
    FUZZ_CHECK(copy);
    return bytes.size > 0 ? memcpy(copy, bytes.data, bytes.size) : copy;
}

uint8_t *fuzz_copy(ls_bytes bytes) {
    return copy_into(bytes.size, bytes);
}

char *fuzz_copy_text(ls_bytes bytes) {
    return copy_into(bytes.size + 1, bytes);
}

uint8_t *fuzz_mend_file(ls_bytes file) {
    uint8_t *copy = fuzz_copy(file);
    for (size_t at = LS_FILE_HEADER_SIZE; at + LS_BLOCK_OVERHEAD <= file.size;) {
        size_t size = ls_get_be(copy + at, 4);
        if (size > file.size - at - LS_BLOCK_OVERHEAD) {
            break;
        }
        ls_put_be(copy + at + 4 + size, ls_crc32(0, copy + at, 4 + size), 4);
        at += size + LS_BLOCK_OVERHEAD;
    }
    return copy;
}

void fuzz_write_file(const char *path, ls_bytes content) {
    FILE *file = fopen(path, "wb");
    FUZZ_CHECK(file);
    FUZZ_CHECK(content.size == 0 || fwrite(content.data, content.size, 1, file) == 1);
    FUZZ_CHECK(fclose(file) == 0);
}

void fuzz_read(const void *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        (void)((const volatile uint8_t *)data)[i];
    }
}

void fuzz_check_printable(const char *text) {
    for (size_t left = strlen(text), size = 0; left > 0; text += size, left -= size) {
        uint32_t code_point = 0;
        size = ls_utf8_decode(text, left, &code_point);
        FUZZ_CHECK(size > 0 && (code_point == '\n' || ls_label_valid(text, size)));
    }
}
