#include <string.h>

#include "config/credentials.h"
#include "config/files.h"
#include "config/values.h"

/* YAML also requires the byte-order mark and the last two characters of the first plane to be escaped. */
static bool needs_escape(uint32_t code_point) {
    return ls_is_unprintable(code_point) || code_point == 0xfeff || code_point == 0xfffe ||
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

void ls_value_print_field(const ls_key *key, const void *field, FILE *out) {
    (void)key;
    ls_value_print_text(field, out);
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

const ls_value_type ls_type_label = {
    .parse = parse_label, .print = ls_value_print_field, .describe = describe_label};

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
    snprintf(out, LS_EXPECTED_SIZE, "text of up to %zu bytes of UTF-8, or a map or a list for its JSON",
             key->size - 1);
}

const ls_value_type ls_type_text = {
    .parse = parse_text, .print = ls_value_print_field, .describe = describe_text, .takes_json = true};

/* ---- Paths ---- */

static const char *parse_path(const ls_value_input *input, void *field) {
    const char *text = input->text;
    if (!text[0]) {
        *(char *)field = '\0';
        return input->key->may_be_empty && input->key->capacity == 0 ? NULL : "is empty";
    }
    if (!ls_is_one_line(text, strlen(text))) {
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

const ls_value_type ls_type_path = {
    .parse = parse_path, .print = ls_value_print_field, .describe = describe_path};

static const char *parse_secret_path(const ls_value_input *input, void *field) {
    const char *problem = parse_path(input, field);
    if (!problem) {
        ls_credential_stand_in(field);
    }
    return problem;
}

const ls_value_type ls_type_secret_path = {
    .parse = parse_secret_path, .print = ls_value_print_field, .describe = describe_path};

/* ---- Commands ---- */

static size_t size_of_words(const ls_arguments *command) {
    size_t size = 0;
    for (uint32_t i = 0; i < command->count; i++) {
        size += strlen(command->text + size) + 1;
    }
    return size;
}

static const char *parse_word(const ls_value_input *input, void *field) {
    ls_arguments *command = field;
    const char *word = input->text;
    if (!input->is_in_list && strchr(word, ' ')) {
        return "is one text, and no shell will split it";
    }
    if (command->count == 0 && !word[0]) {
        return "is empty";
    }
    /* A program name without a slash is looked up in PATH when it is run. */
    char program[LS_PATH_SIZE];
    if (command->count == 0 && strchr(word, '/')) {
        const char *problem = parse_path(input, program);
        if (problem) {
            return problem;
        }
        word = program;
    }
    size_t used = size_of_words(command);
    if (command->count == LS_ARGUMENTS_MAX || strlen(word) >= sizeof command->text - used) {
        return "makes the command too long";
    }
    memcpy(command->text + used, word, strlen(word) + 1);
    command->count++;
    return NULL;
}

static void print_command(const ls_key *key, const void *field, FILE *out) {
    (void)key;
    const ls_arguments *command = field;
    const char *word = command->text;
    fputc('[', out);
    for (uint32_t i = 0; i < command->count; i++, word += strlen(word) + 1) {
        fputs(i > 0 ? ", " : "", out);
        ls_value_print_text(word, out);
    }
    fputc(']', out);
}

static void describe_command(const ls_key *key, char out[LS_EXPECTED_SIZE]) {
    (void)key;
    snprintf(out, LS_EXPECTED_SIZE,
             "a program and its arguments, such as [./game, verify], in up to %d words and %d bytes",
             LS_ARGUMENTS_MAX, LS_ARGUMENTS_SIZE);
}

const ls_value_type ls_type_command = {
    .parse = parse_word, .print = print_command, .describe = describe_command, .accumulates = true};
