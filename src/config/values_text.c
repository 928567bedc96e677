#include <string.h>

#include "config/files.h"
#include "config/values.h"

static bool is_control(uint32_t code_point) {
    return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0);
}

/* What YAML cannot hold as it is, and what would rearrange a terminal's text. */
static bool needs_escape(uint32_t code_point) {
    return is_control(code_point) || (code_point >= 0x2028 && code_point <= 0x202e) ||
           (code_point >= 0x2066 && code_point <= 0x2069) || code_point == 0xfeff || code_point == 0xfffe ||
           code_point == 0xffff;
}

/* Not ls_text_quoted(): that escapes bytes, where YAML reads \xNN as a character. */
void ls_value_print_text(const char *text, FILE *out) {
    fputc('"', out);
    for (size_t left = strlen(text), length = 0; left > 0; text += length, left -= length) {
        uint32_t code_point = 0;
        length = ls_utf8_decode(text, left, &code_point);
        if (length == 0) {
            length = 1;
            fprintf(out, "\\x%02x", (unsigned)(uint8_t)*text);
        } else if (needs_escape(code_point)) {
            fprintf(out, "\\u%04x", (unsigned)code_point);
        } else {
            fprintf(out, "%s%.*s", *text == '"' || *text == '\\' ? "\\" : "", (int)length, text);
        }
    }
    fputc('"', out);
}

static void print_text(const ls_key *key, const void *field, FILE *out) {
    (void)key;
    ls_value_print_text(field, out);
}

static bool has_control(const char *text) {
    for (size_t left = strlen(text), length = 0; left > 0; text += length, left -= length) {
        uint32_t code_point = 0;
        length = ls_utf8_decode(text, left, &code_point);
        if (length == 0 || is_control(code_point)) {
            return true;
        }
    }
    return false;
}

/* ---- Labels ---- */

static const char *parse_label(const ls_value_input *input, void *field) {
    if (!input->text[0] && !input->key->may_be_empty) {
        return "is empty";
    }
    if (ls_label_copy(field, input->text)) {
        return NULL;
    }
    return strlen(input->text) > LOCKSTEP_NAME_MAX ? "is too long" : "holds a control character";
}

static void describe_label(const ls_key *key, char out[LS_EXPECTED_SIZE]) {
    snprintf(out, LS_EXPECTED_SIZE, "text of %s %d bytes of UTF-8, on one line",
             key->may_be_empty ? "up to" : "1 to", LOCKSTEP_NAME_MAX);
}

const ls_value_type ls_type_label = {.parse = parse_label, .print = print_text, .describe = describe_label};

/* ---- Free text ---- */

/* The parser has already refused zero bytes and all that is not UTF-8. */
static const char *parse_text(const ls_value_input *input, void *field) {
    size_t size = strlen(input->text);
    if (size >= input->key->size) {
        return "is too long";
    }
    memcpy(field, input->text, size + 1);
    return NULL;
}

static void describe_text(const ls_key *key, char out[LS_EXPECTED_SIZE]) {
    snprintf(out, LS_EXPECTED_SIZE, "text of up to %zu bytes of UTF-8 (put JSON in single quotes)",
             key->size - 1);
}

const ls_value_type ls_type_text = {.parse = parse_text, .print = print_text, .describe = describe_text};

/* ---- Paths ---- */

static const char *parse_path(const ls_value_input *input, void *field) {
    const char *text = input->text;
    if (!text[0]) {
        return "is empty";
    }
    if (has_control(text)) {
        return "holds a control character";
    }
    /* Taken literally, these would quietly make a folder named ~ or $HOME. */
    if (text[0] == '~' || text[0] == '$') {
        return "starts with something that only a shell expands";
    }
    return ls_path_resolve(input->folder, text, field) ? NULL : "makes a path that is too long";
}

static void describe_path(const ls_key *key, char out[LS_EXPECTED_SIZE]) {
    (void)key;
    snprintf(out, LS_EXPECTED_SIZE, "a path, absolute or from this file's folder");
}

const ls_value_type ls_type_path = {.parse = parse_path, .print = print_text, .describe = describe_path};
