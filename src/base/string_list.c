#include "base/string_list.h"

#include <string.h>

#include "base/text.h"

#define DIGITS_MAX 20

void ls_strings_add(ls_strings *list, ls_bytes string) {
    uint8_t *added = ls_buffer_grow(&list->bytes, 4 + string.size);
    list->has_failed |= !added;
    if (added) {
        ls_put_be(added, string.size, 4);
        memcpy(added + 4, string.size > 0 ? string.data : added, string.size);
        list->count++;
    }
}

void ls_strings_add_text(ls_strings *list, const char *text) {
    ls_strings_add(list, ls_text_bytes(text));
}

void ls_strings_add_number(ls_strings *list, uint64_t number) {
    uint8_t digits[DIGITS_MAX];
    size_t at = sizeof digits;
    do {
        digits[--at] = (uint8_t)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    ls_strings_add(list, (ls_bytes){digits + at, sizeof digits - at});
}

void ls_strings_clear(ls_strings *list) {
    ls_buffer_clear(&list->bytes);
    list->count = 0;
    list->has_failed = false;
}

bool ls_strings_next(ls_bytes *rest, ls_bytes *string) {
    size_t size = rest->size >= 4 ? (size_t)ls_get_be(rest->data, 4) : 0;
    if (rest->size < 4 || size > rest->size - 4) {
        return false;
    }
    *string = (ls_bytes){ls_bytes_take(rest, 4 + size).data + 4, size};
    return true;
}

bool ls_string_is(ls_bytes string, const char *text) {
    return string.size == strlen(text) && (string.size == 0 || memcmp(string.data, text, string.size) == 0);
}

uint64_t ls_string_number(ls_bytes string) {
    char text[DIGITS_MAX + 1];
    uint64_t number = 0;
    return ls_string_copy(text, sizeof text, string) && ls_parse_whole(text, UINT64_MAX, &number) ? number
                                                                                                  : 0;
}

bool ls_string_copy(char *text, size_t capacity, ls_bytes string) {
    bool fits = string.size < capacity && (string.size == 0 || !memchr(string.data, '\0', string.size));
    size_t size = fits ? string.size : 0;
    memcpy(text, size > 0 ? (const char *)string.data : "", size);
    text[size] = '\0';
    return fits;
}
