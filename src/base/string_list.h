/* A list of byte strings in one buffer, each after its size in 4 bytes: a Redis command, or its reply. */
#ifndef LS_BASE_STRING_LIST_H
#define LS_BASE_STRING_LIST_H

#include "base/buffer.h"
#include "base/bytes.h"

/* All zeros is an empty list. Once memory has run out, it stays failed until it is cleared. */
typedef struct ls_strings {
    ls_buffer bytes;
    size_t count;
    bool has_failed;
} ls_strings;

void ls_strings_add(ls_strings *list, ls_bytes string);
void ls_strings_add_text(ls_strings *list, const char *text);

/* In decimal. */
void ls_strings_add_number(ls_strings *list, uint64_t number);

void ls_strings_clear(ls_strings *list);

static inline ls_bytes ls_strings_bytes(const ls_strings *list) {
    return ls_buffer_bytes(&list->bytes);
}

/* Takes the string at the front of *rest. False at the end. */
bool ls_strings_next(ls_bytes *rest, ls_bytes *string);

/* The same, with an empty string past the end. */
static inline ls_bytes ls_strings_take(ls_bytes *rest) {
    ls_bytes string;
    return ls_strings_next(rest, &string) ? string : ls_text_bytes("");
}

bool ls_string_is(ls_bytes string, const char *text);

/* 0 unless it is a number in decimal. */
uint64_t ls_string_number(ls_bytes string);

/* Copies the string as a text. False, with an empty text, if it does not fit or has a NUL. */
bool ls_string_copy(char *text, size_t capacity, ls_bytes string);

#endif
