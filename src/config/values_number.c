#include <assert.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "config/cores.h"
#include "config/units.h"
#include "config/values.h"

static void store(const ls_key *key, uint64_t value, void *field) {
    uint32_t narrow = (uint32_t)value;
    assert(key->size == sizeof narrow || key->size == sizeof value);
    memcpy(field, key->size == sizeof narrow ? (const void *)&narrow : (const void *)&value, key->size);
}

static uint64_t load(const ls_key *key, const void *field) {
    uint32_t narrow = 0;
    uint64_t wide = 0;
    memcpy(key->size == sizeof narrow ? (void *)&narrow : (void *)&wide, field, key->size);
    return narrow | wide;
}

/* ---- Amounts: whole numbers, durations, sizes and factors ---- */

struct ls_amount_kind {
    const char *(*read)(const char *text, uint64_t *value);
    char *(*format)(uint64_t value, char text[LS_AMOUNT_TEXT_SIZE]);
    const char *name;
    const char *hint; /* follows the range in a message */
};

static const char *parse_amount(const ls_value_input *input, void *field) {
    const ls_key *key = input->key;
    uint64_t value = 0;
    const char *problem = key->type->amount->read(input->text, &value);
    if (problem) {
        return problem;
    }
    if (value < key->min || value > key->max) {
        return LS_OUT_OF_RANGE;
    }
    store(key, value, field);
    return NULL;
}

static const char *parse_threads(const ls_value_input *input, void *field) {
    if (strcasecmp(input->text, "auto") != 0) {
        return parse_amount(input, field);
    }
    store(input->key, ls_min(ls_usable_cores(), input->key->max), field);
    return NULL;
}

static void print_amount(const ls_key *key, const void *field, FILE *out) {
    char text[LS_AMOUNT_TEXT_SIZE];
    fputs(key->type->amount->format(load(key, field), text), out);
}

static void describe_amount(const ls_key *key, char out[LS_EXPECTED_SIZE]) {
    const struct ls_amount_kind *kind = key->type->amount;
    char min[LS_AMOUNT_TEXT_SIZE];
    char max[LS_AMOUNT_TEXT_SIZE];
    snprintf(out, LS_EXPECTED_SIZE, "%s from %s to %s%s", kind->name, kind->format(key->min, min),
             kind->format(key->max, max), kind->hint);
}

#define AMOUNT(parser, unit, name, hint)                                                                     \
    {                                                                                                        \
        .parse = (parser), .print = print_amount, .describe = describe_amount,                               \
        .amount = &(const struct ls_amount_kind) {                                                           \
            ls_##unit##_read, ls_##unit##_format, name, hint                                                 \
        }                                                                                                    \
    }

const ls_value_type ls_type_whole = AMOUNT(parse_amount, whole, "a whole number", "");
const ls_value_type ls_type_threads = AMOUNT(parse_threads, whole, "a whole number", ", or auto");
const ls_value_type ls_type_duration =
    AMOUNT(parse_amount, duration, "a duration", ", in ms, s, m, h, d or w, such as 30s");
const ls_value_type ls_type_size = AMOUNT(parse_amount, size, "a size", ", in B, KiB, MiB, GiB or TiB");
const ls_value_type ls_type_factor = AMOUNT(parse_amount, factor, "a factor", ", with up to three decimals");

/* ---- Choices ---- */

static bool find_word(const char *const *words, const char *text, uint64_t *index) {
    for (*index = 0; words[*index]; ++*index) {
        if (strcasecmp(words[*index], text) == 0) {
            return true;
        }
    }
    return false;
}

static const char *parse_choice(const ls_value_input *input, void *field) {
    uint64_t index = 0;
    if (!find_word(input->key->choices, input->text, &index)) {
        return "is not one of the choices";
    }
    store(input->key, index, field);
    return NULL;
}

static void print_choice(const ls_key *key, const void *field, FILE *out) {
    fputs(key->choices[load(key, field)], out);
}

static void describe_choice(const ls_key *key, char out[LS_EXPECTED_SIZE]) {
    out[0] = '\0';
    for (size_t i = 0; key->choices[i]; i++) {
        const char *separator = i == 0 ? "" : key->choices[i + 1] ? ", " : " or ";
        ls_append(out, LS_EXPECTED_SIZE, "%s%s", separator, key->choices[i]);
    }
}

const ls_value_type ls_type_choice = {
    .parse = parse_choice, .print = print_choice, .describe = describe_choice};

/* ---- Flags ---- */

static const char *parse_flag(const ls_value_input *input, void *field) {
    static const char *const false_then_true[] = {"false", "true", "no", "yes", "off", "on", NULL};
    uint64_t index = 0;
    if (!find_word(false_then_true, input->text, &index)) {
        return "is neither true nor false";
    }
    *(bool *)field = index % 2 == 1;
    return NULL;
}

static void print_flag(const ls_key *key, const void *field, FILE *out) {
    (void)key;
    fputs(*(const bool *)field ? "true" : "false", out);
}

static void describe_flag(const ls_key *key, char out[LS_EXPECTED_SIZE]) {
    (void)key;
    snprintf(out, LS_EXPECTED_SIZE, "true or false");
}

const ls_value_type ls_type_flag = {.parse = parse_flag, .print = print_flag, .describe = describe_flag};

/* ---- Seeds ---- */

static const char *parse_seed(const ls_value_input *input, void *field) {
    ls_seed seed = {.fixed = strcasecmp(input->text, "random") != 0};
    const char *problem = seed.fixed ? ls_whole_read(input->text, &seed.value) : NULL;
    if (!problem) {
        *(ls_seed *)field = seed;
    }
    return problem;
}

static void print_seed(const ls_key *key, const void *field, FILE *out) {
    (void)key;
    const ls_seed *seed = field;
    if (seed->fixed) {
        fprintf(out, "%" PRIu64, seed->value);
    } else {
        fputs("random", out);
    }
}

static void describe_seed(const ls_key *key, char out[LS_EXPECTED_SIZE]) {
    (void)key;
    snprintf(out, LS_EXPECTED_SIZE, "random, or a whole number from 0 to %" PRIu64 " in decimal or after 0x",
             UINT64_MAX);
}

const ls_value_type ls_type_seed = {.parse = parse_seed, .print = print_seed, .describe = describe_seed};
