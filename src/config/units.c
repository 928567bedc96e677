#include "config/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define THOUSAND 1000
#define DECIMALS_MAX 9        /* so that the product of two fractions' numerators fits 64 bits */
#define EXACT_REAL_MAX 0x1p53 /* above this, a tool that wrote a real may have rounded it */
#define NOT_WHOLE "is not a whole number"

typedef struct unit {
    const char *name;
    uint64_t scale;
    const char *other_names; /* each with a space after it */
} unit;

/* Largest first. Durations count in milliseconds here. */
static const unit time_units[] = {{"w", 604800000, "week weeks "},
                                  {"d", 86400000, "day days "},
                                  {"h", 3600000, "hr hrs hour hours "},
                                  {"m", 60000, "min mins minute minutes "},
                                  {"s", 1000, "sec secs second seconds "},
                                  {"ms", 1, "msec millisecond milliseconds "},
                                  {0}};
static const unit size_units[] = {{"TiB", 1024 * LS_GIB, "Ti "}, {"GiB", LS_GIB, "Gi "},
                                  {"MiB", LS_MIB, "Mi "},        {"KiB", LS_KIB, "Ki "},
                                  {"B", 1, "byte bytes "},       {0}};

/* Printing starts at hours and GiB, so that every release can read what this one prints. */
static const unit *const printed_time_units = &time_units[2];
static const unit *const printed_size_units = &size_units[1];

/* A number such as 1.5, and the letters after it. */
typedef struct term {
    uint64_t whole;
    uint64_t numerator;
    uint64_t denominator;
    bool too_large;
    const char *unit_name;
    size_t unit_size;
} term;

/* Moves past the term and the spaces around it. False if there is none. */
static bool scan_term(const char **text, term *found) {
    const char *at = *text + strspn(*text, " ");
    *found = (term){.denominator = 1};
    size_t digits = strspn(at, DIGITS);
    if (digits == 0 && *at != '.') {
        return false;
    }
    for (; digits > 0; digits--, at++) {
        found->too_large |= found->whole > (UINT64_MAX - 9) / 10;
        found->whole = found->whole * 10 + (uint64_t)(*at - '0');
    }
    if (*at == '.') {
        digits = strspn(++at, DIGITS);
        if (digits == 0 || digits > DECIMALS_MAX) {
            return false;
        }
        for (; digits > 0; digits--, at++) {
            found->numerator = found->numerator * 10 + (uint64_t)(*at - '0');
            found->denominator *= 10;
        }
    }
    found->unit_name = at + strspn(at, " ");
    found->unit_size = strspn(found->unit_name, LETTERS);
    at = found->unit_name + found->unit_size;
    *text = at + strspn(at, " ");
    return true;
}

static bool is_named(const term *found, const char *name, size_t size) {
    return size == found->unit_size && strncasecmp(name, found->unit_name, size) == 0;
}

static const unit *find_unit(const unit *units, const term *found) {
    for (; units->name; units++) {
        bool is_found = is_named(found, units->name, strlen(units->name));
        for (const char *name = units->other_names; *name; name += strcspn(name, " ") + 1) {
            is_found |= is_named(found, name, strcspn(name, " "));
        }
        if (is_found) {
            return units;
        }
    }
    return NULL;
}

static bool is_whole(const term *found, uint64_t scale) {
    return found->numerator * (scale % found->denominator) % found->denominator == 0;
}

static bool add_term(const term *found, uint64_t scale, uint64_t max, uint64_t *total) {
    if (found->too_large || found->whole >= (max - *total) / scale) {
        return false;
    }
    *total += found->whole * scale + found->numerator * (scale / found->denominator) +
              found->numerator * (scale % found->denominator) / found->denominator;
    return true;
}

/* Reads 30.0 or 1e+06, as tools write a whole number that they keep as a real. */
static const char *read_real(const char *text, uint64_t *value) {
    char *end = NULL;
    double number = strtod(text, &end);
    if (!strspn(text, DIGITS) || text[strspn(text, DIGITS ".eE+")] || *end) {
        return NOT_WHOLE;
    }
    const char *point = text + strspn(text, DIGITS);
    if (point - text <= 3 && *point == '.' && strspn(point + 1, DIGITS) == 3 && !point[4]) {
        return "could have a decimal point or a thousands separator";
    }
    if (number >= EXACT_REAL_MAX) {
        return "is too large to be exact with a point or an exponent";
    }
    *value = (uint64_t)number;
    return (double)*value == number ? NULL : NOT_WHOLE;
}

/* Decimal or 0x, with _ allowed between digits. As in YAML 1.2, a leading zero does not mean octal. */
const char *ls_whole_read(const char *text, uint64_t *value) {
    bool negative = *text == '-';
    text += negative || *text == '+';
    bool hex = strncasecmp(text, "0x", 2) == 0;
    text += hex ? 2 : 0;
    if (*text == '\0' || *text == '_' || text[strspn(text, hex ? HEX_DIGITS "_" : DIGITS "_")] != '\0') {
        return negative || hex ? NOT_WHOLE : read_real(text, value);
    }
    uint64_t base = hex ? 16 : 10;
    for (*value = 0; *text; text++) {
        if (*text == '_') {
            continue;
        }
        uint64_t digit = (uint64_t)(*text <= '9' ? *text - '0' : (*text | 0x20) - 'a' + 10);
        if (*value > (UINT64_MAX - digit) / base) {
            return LS_OUT_OF_RANGE;
        }
        *value = *value * base + digit;
    }
    return negative && *value > 0 ? LS_OUT_OF_RANGE : NULL;
}

const char *ls_duration_read(const char *text, uint64_t *duration_ns) {
    uint64_t total_ms = 0;
    text = strcmp(text, "0") == 0 ? "0s" : text; /* zero is the same in every unit */
    const unit *previous = NULL;
    do {
        term found;
        if (!scan_term(&text, &found)) {
            return "is not a duration";
        }
        if (found.unit_size == 0) {
            return *text ? "is not a duration" : "has no unit";
        }
        const unit *named = find_unit(time_units, &found);
        if (!named) {
            return "has an unknown unit";
        }
        if (previous && named <= previous) {
            return "must name each unit once, from large to small";
        }
        if (!is_whole(&found, named->scale)) {
            return "is finer than a millisecond";
        }
        if (!add_term(&found, named->scale, UINT64_MAX / LS_MS, &total_ms)) {
            return LS_OUT_OF_RANGE;
        }
        previous = named;
    } while (*text);
    *duration_ns = total_ms * LS_MS;
    return NULL;
}

bool ls_duration_parse(const char *text, uint64_t *duration_ns) {
    return ls_duration_read(text, duration_ns) == NULL;
}

static bool is_decimal_unit(const term *found) {
    static const unit unclear[] = {{"K", 0, "KB M MB G GB T TB "}, {0}};
    return find_unit(unclear, found) != NULL;
}

const char *ls_size_read(const char *text, uint64_t *size) {
    if (!ls_whole_read(text, size)) {
        return NULL;
    }
    term found;
    if (!scan_term(&text, &found) || *text) {
        return "is not a size";
    }
    const unit *named = find_unit(size_units, &found);
    if (!named && found.unit_size > 0) {
        return is_decimal_unit(&found) ? "could count in 1000s or in 1024s" : "has an unknown unit";
    }
    /* Refuse "16.000" without a unit: in some locales it means 16000. */
    if (named ? !is_whole(&found, named->scale) : found.denominator > 1) {
        return "is not a whole number of bytes";
    }
    uint64_t total = 0;
    if (!add_term(&found, named ? named->scale : 1, UINT64_MAX, &total)) {
        return LS_OUT_OF_RANGE;
    }
    *size = total;
    return NULL;
}

const char *ls_factor_read(const char *text, uint64_t *thousandths) {
    static const unit times[] = {{"", THOUSAND, "x "}, {0}};
    term found;
    if (!scan_term(&text, &found) || *text || !find_unit(times, &found)) {
        return "is not a factor";
    }
    if (!is_whole(&found, THOUSAND)) {
        return "is finer than a thousandth";
    }
    *thousandths = 0;
    return add_term(&found, THOUSAND, UINT64_MAX, thousandths) ? NULL : LS_OUT_OF_RANGE;
}

char *ls_whole_format(uint64_t value, char text[LS_AMOUNT_TEXT_SIZE]) {
    snprintf(text, LS_AMOUNT_TEXT_SIZE, "%" PRIu64, value);
    return text;
}

char *ls_duration_format(uint64_t duration_ns, char text[LS_AMOUNT_TEXT_SIZE]) {
    uint64_t left_ms = duration_ns / LS_MS;
    snprintf(text, LS_AMOUNT_TEXT_SIZE, "%s", left_ms == 0 ? "0s" : "");
    for (const unit *part = printed_time_units; part->scale > 0; part++) {
        if (left_ms >= part->scale) {
            ls_append(text, LS_AMOUNT_TEXT_SIZE, "%" PRIu64 "%s", left_ms / part->scale, part->name);
            left_ms %= part->scale;
        }
    }
    return text;
}

char *ls_size_format(uint64_t size, char text[LS_AMOUNT_TEXT_SIZE]) {
    for (const unit *part = printed_size_units; part->name; part++) {
        if (part->scale == 1 || (size > 0 && size % part->scale == 0)) {
            snprintf(text, LS_AMOUNT_TEXT_SIZE, "%" PRIu64 "%s", size / part->scale, part->name);
            break;
        }
    }
    return text;
}

char *ls_factor_format(uint64_t thousandths, char text[LS_AMOUNT_TEXT_SIZE]) {
    snprintf(text, LS_AMOUNT_TEXT_SIZE, "%" PRIu64 "%s", thousandths / THOUSAND,
             thousandths % THOUSAND ? "." : "");
    for (uint64_t left = thousandths % THOUSAND; left > 0; left = left * 10 % THOUSAND) {
        ls_append(text, LS_AMOUNT_TEXT_SIZE, "%" PRIu64, left * 10 / THOUSAND);
    }
    return text;
}
