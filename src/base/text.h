/* Text: validating untrusted UTF-8, escaping it for display, and small helpers for strings. */
#ifndef LS_BASE_TEXT_H
#define LS_BASE_TEXT_H

#include "base/numbers.h"

typedef char ls_name[LOCKSTEP_NAME_MAX + 1];
typedef char ls_attributes[LOCKSTEP_ATTRIBUTES_MAX + 1];

/* Returns the size in bytes of the first character, or 0 if it is not well-formed UTF-8. */
size_t ls_utf8_decode(const char *text, size_t size, uint32_t *code_point);

/* Whether terminated text is well-formed UTF-8. */
bool ls_is_utf8(const char *text);

/* Well-formed UTF-8 without control characters. */
bool ls_is_one_line(const char *text, size_t size);

/* The same, of at most LOCKSTEP_NAME_MAX bytes. May be empty. */
bool ls_label_valid(const char *text, size_t size);

/* A label that is not empty. */
bool ls_name_valid(const char *text, size_t size);

/* Copies a terminated label (NULL is empty). False, leaving `out` empty, if it is not one. */
bool ls_label_copy(ls_name out, const char *text);

/* True for control characters. Also for line separators and direction overrides, which are legal in a name
 * but rearrange the text around them. */
bool ls_is_unprintable(uint32_t code_point);

/* Copies terminated text with each byte of an unprintable or ill-formed character as \xNN,
 * cut between characters to fit. Returns `out`. */
char *ls_text_printable(char *out, size_t capacity, const char *text);

/* The same within double quotes, with \" and \\ too. The capacity is at least 3. */
char *ls_text_quoted(char *out, size_t capacity, const char *text);

/* The capacity that ls_text_quoted() needs for any label. */
#define LS_QUOTED_SIZE (4 * LOCKSTEP_NAME_MAX + 3)

/* Appends to a zero-terminated string, truncating to fit. */
void ls_append(char *text, size_t capacity, const char *format, ...) LS_PRINTF(3, 4);

/* Whether the name fits a pattern in which each * stands for any run of bytes, an empty one too. */
bool ls_pattern_matches(const char *pattern, const char *name);

/* Parses a string of decimal digits and nothing else. False if the number exceeds `max`. */
bool ls_parse_whole(const char *text, uint64_t max, uint64_t *value);

#endif
