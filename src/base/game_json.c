#include "base/game_json.h"

#include <stdio.h>
#include <string.h>

#define WHITE_SPACE " \t\r\n"

/* The text that is yet to be copied. jansson has accepted it, so its strings and brackets are closed. */
typedef struct cursor {
    const char *at;
    const char *end;
} cursor;

/* jansson lets a zero byte pass after a number, and strchr() would find that in any text. */
static bool is_at(const cursor *text, const char *characters) {
    return text->at < text->end && *text->at && strchr(characters, *text->at);
}

static void skip(cursor *text, const char *characters) {
    while (is_at(text, characters)) {
        text->at++;
    }
}

static int append_text(const char *text, size_t size, void *out) {
    return ls_buffer_append(out, text, size) ? 0 : -1;
}

bool ls_json_append(ls_buffer *out, json_t *value) {
    bool is_written =
        value && json_dump_callback(value, append_text, out, JSON_ENCODE_ANY | JSON_COMPACT) == 0;
    json_decref(value);
    return is_written;
}

/* Returns NULL if out of memory. */
static json_t *take_string(cursor *text) {
    const char *start = text->at++;
    while (*text->at != '"') {
        text->at += *text->at == '\\' ? 2 : 1;
    }
    text->at++;
    return json_loadb(start, (size_t)(text->at - start), JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
}

/* Copies one member's value without white space. Strings lose their needless escapes, so the game gets the
 * same bytes from every backend's encoder. */
static bool copy_compact(cursor *text, ls_buffer *out) {
    bool fits = true;
    for (size_t depth = 0; fits && (depth > 0 || !is_at(text, ",}")); skip(text, WHITE_SPACE)) {
        depth += is_at(text, "[{");
        depth -= is_at(text, "]}");
        fits =
            is_at(text, "\"") ? ls_json_append(out, take_string(text)) : ls_buffer_append(out, text->at++, 1);
    }
    return fits;
}

static bool is_game_key(const json_t *string) {
    const char *key = json_string_value(string);
    return key && (strcmp(key, "data") == 0 || strcmp(key, "metadata") == 0);
}

/* Copies a string. If it is the key of a value for the game, copies that value too, as a string. */
static bool copy_string(cursor *text, ls_buffer *out) {
    json_t *string = take_string(text);
    skip(text, WHITE_SPACE);
    bool is_for_game = is_at(text, ":") && is_game_key(string);
    bool fits = ls_json_append(out, string);
    if (!fits || !is_for_game) {
        return fits;
    }
    skip(text, ":" WHITE_SPACE);
    ls_buffer value = {0};
    fits = ls_buffer_append(out, ":", 1) &&
           (is_at(text, "\"n") || (copy_compact(text, &value) &&
                                   ls_json_append(out, json_stringn((const char *)value.data, value.size))));
    ls_buffer_free(&value);
    return fits;
}

json_t *ls_game_json_load(ls_bytes text, size_t flags, json_error_t *error) {
    /* This pass only checks the syntax. It reads integers as reals, because the game's may have any size. */
    json_t *checked = json_loadb((const char *)text.data, text.size, flags | JSON_DECODE_INT_AS_REAL, error);
    if (!checked) {
        return NULL;
    }
    json_decref(checked);
    cursor rest = {(const char *)text.data, (const char *)text.data + text.size};
    ls_buffer copy = {0};
    bool fits = true;
    while (fits && rest.at < rest.end) {
        fits = is_at(&rest, "\"") ? copy_string(&rest, &copy) : ls_buffer_append(&copy, rest.at++, 1);
    }
    json_t *value = fits ? json_loadb((const char *)copy.data, copy.size, flags, error) : NULL;
    if (!fits && error) {
        snprintf(error->text, sizeof error->text, "out of memory");
    }
    ls_buffer_free(&copy);
    return value;
}
