#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

size_t ls_utf8_decode(const char *text, size_t size, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    if (size == 0 || (bytes[0] >= 0x80 && bytes[0] < 0xc0) || bytes[0] >= 0xf8) {
        return 0;
    }
    size_t length = bytes[0] < 0x80 ? 1 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    if (length > size) {
        return 0;
    }
    uint32_t value = length == 1 ? bytes[0] : bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff)) {
        return 0;
    }
    *code_point = value;
    return length;
}

static bool is_control(uint32_t code_point) {
    return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0);
}

bool ls_is_unprintable(uint32_t code_point) {
    return is_control(code_point) || (code_point >= 0x2028 && code_point <= 0x202e) ||
           (code_point >= 0x2066 && code_point <= 0x2069);
}

bool ls_is_utf8(const char *text) {
    uint32_t code_point = 0;
    size_t left = strlen(text);
    for (size_t size = 0; left > 0 && (size = ls_utf8_decode(text, left, &code_point)) > 0; left -= size) {
        text += size;
    }
    return left == 0;
}

bool ls_is_one_line(const char *text, size_t size) {
    for (size_t at = 0, length = 0; at < size; at += length) {
        uint32_t code_point = 0;
        length = ls_utf8_decode(text + at, size - at, &code_point);
        if (length == 0 || is_control(code_point)) {
            return false;
        }
    }
    return true;
}

bool ls_label_valid(const char *text, size_t size) {
    return size <= LOCKSTEP_NAME_MAX && ls_is_one_line(text, size);
}

bool ls_name_valid(const char *text, size_t size) {
    return size > 0 && ls_label_valid(text, size);
}

bool ls_label_copy(ls_name out, const char *text) {
    size_t size = text ? strlen(text) : 0;
    bool valid = ls_label_valid(text, size);
    memset(out, 0, sizeof(ls_name));
    if (valid && size > 0) {
        memcpy(out, text, size + 1);
    }
    return valid;
}

/* Returns the length written; `backslashed` lists the ASCII characters that get a backslash. */
static size_t escape(char *out, size_t capacity, const char *text, const char *backslashed) {
    size_t written = 0;
    for (size_t left = strlen(text), length = 0; left > 0; text += length, left -= length) {
        uint32_t code_point = 0;
        char piece[8];
        length = ls_utf8_decode(text, left, &code_point);
        if (length == 0 || ls_is_unprintable(code_point)) {
            length = 1;
            snprintf(piece, sizeof piece, "\\x%02x", (unsigned)(uint8_t)*text);
        } else {
            snprintf(piece, sizeof piece, "%s%.*s", strchr(backslashed, *text) ? "\\" : "", (int)length,
                     text);
        }
        size_t size = strlen(piece);
        if (written + size >= capacity) {
            break;
        }
        memcpy(out + written, piece, size + 1);
        written += size;
    }
    out[written] = '\0';
    return written;
}

char *ls_text_printable(char *out, size_t capacity, const char *text) {
    escape(out, capacity, text, "");
    return out;
}

char *ls_text_quoted(char *out, size_t capacity, const char *text) {
    out[0] = '"';
    size_t end = 1 + escape(out + 1, capacity - 2, text, "\"\\");
    out[end] = '"';
    out[end + 1] = '\0';
    return out;
}

void ls_append(char *text, size_t capacity, const char *format, ...) {
    size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, capacity - used, format, arguments);
    va_end(arguments);
}

bool ls_pattern_matches(const char *pattern, const char *name) {
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*name) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = name;
        } else if (*pattern == *name) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

bool ls_parse_whole(const char *text, uint64_t max, uint64_t *value) {
    uint64_t total = 0;
    for (const char *at = text; *at; at++) {
        uint64_t digit = (uint64_t)(*at - '0');
        if (digit > 9 || digit > max || total > (max - digit) / 10) {
            return false;
        }
        total = total * 10 + digit;
    }
    *value = total;
    return *text != '\0';
}
