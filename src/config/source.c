#include "config/source.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "config/file_limits.h"
#include "config/files.h"

#define FILE_SIZE_MAX (LS_CONFIG_FILE_MIB * LS_MIB)
#define BYTE_ORDER_MARK 0xfeff

/* The name that iconv knows. Without a byte-order mark, the first character is taken to be ASCII, so that its
 * zero bytes reveal the encoding. NULL for UTF-32. */
static const char *detect_encoding(const uint8_t *bytes, size_t size) {
    if (size < 2) {
        return "UTF-8";
    }
    bool little = (bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] != 0 && bytes[1] == 0);
    bool big = (bytes[0] == 0xfe && bytes[1] == 0xff) || (bytes[0] == 0 && bytes[1] != 0);
    if (size >= 4 &&
        ((little && ls_get_be(bytes + 2, 2) == 0) || (ls_get_be(bytes, 2) == 0 && bytes[3] != 0))) {
        return NULL;
    }
    return little ? "UTF-16LE" : big ? "UTF-16BE" : "UTF-8";
}

/* YAML forbids most of these. libyaml treats the others as line breaks, where an editor shows none. */
static bool is_forbidden(uint32_t code_point) {
    if (code_point < 0x20) {
        return code_point != '\t' && code_point != '\n' && code_point != '\r';
    }
    return (code_point >= 0x7f && code_point < 0xa0) || code_point == 0x2028 || code_point == 0x2029 ||
           code_point == 0xfffe || code_point == 0xffff;
}

/* Checks the characters, and tidies line ends and byte-order marks in place. Sets *line to the last line. */
static bool clean(char *text, size_t size, size_t *line, ls_report *report) {
    char *out = text;
    uint32_t previous = '\n';
    for (size_t at = 0, length = 0; at < size; at += length) {
        uint32_t code_point = 0;
        length = ls_utf8_decode(text + at, size - at, &code_point);
        if (length == 0) {
            return ls_report_add(report, *line, "",
                                 "the file is not UTF-8 or UTF-16 (byte 0x%02x; it may be GBK, Shift JIS or "
                                 "Latin-1); save it as UTF-8, comments too",
                                 (uint8_t)text[at]);
        }
        if (is_forbidden(code_point)) {
            return ls_report_add(report, *line, "",
                                 "the invisible character U+%04X is not allowed; delete it",
                                 (unsigned)code_point);
        }
        /* Concatenated files have a byte-order mark at the start of each. */
        if (code_point == BYTE_ORDER_MARK && previous == '\n') {
            continue;
        }
        if (code_point == '\r' || (code_point == '\n' && previous != '\r')) {
            *out++ = '\n';
            ++*line;
        } else if (code_point != '\n') {
            out = (char *)memmove(out, text + at, length) + length;
        }
        previous = code_point;
    }
    *out = '\0';
    return true;
}

/* `out` holds twice `size` bytes and one more. */
static bool transcode(uint8_t *bytes, size_t size, char *out, ls_report *report) {
    const char *encoding = detect_encoding(bytes, size);
    size_t line = 1;
    if (!encoding) {
        return ls_report_add(report, line, "", "the file is UTF-32, not UTF-8 or UTF-16; save it as UTF-8");
    }
    if (strcmp(encoding, "UTF-8") == 0) {
        return clean(memcpy(out, bytes, size), size, &line, report);
    }
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        return ls_report_add(report, line, "", "cannot read UTF-16: %s; save the file as UTF-8",
                             strerror(errno));
    }
    char *from = (char *)bytes;
    char *end = out;
    iconv(converter, &from, &size, &end, &(size_t){2 * size});
    iconv_close(converter);
    return clean(out, (size_t)(end - out), &line, report) &&
           (size == 0 ||
            ls_report_add(report, line, "", "the UTF-16 text is damaged here; save the file as UTF-8"));
}

/* YAML allows tabs on a blank line and before a comment, but libyaml does not. */
static void replace_harmless_tabs(char *text) {
    while (*text) {
        size_t indent = strspn(text, " \t");
        if (text[indent] == '#' || text[indent] == '\n' || text[indent] == '\0') {
            memset(text, ' ', indent);
        }
        text += strcspn(text, "\n");
        text += *text == '\n';
    }
}

static char *to_text(uint8_t *bytes, size_t size, ls_report *report) {
    char *text = calloc(2 * size + 1, 1);
    if (!text) {
        ls_report_add(report, 0, "", "out of memory");
        return NULL;
    }
    if (!transcode(bytes, size, text, report)) {
        free(text);
        return NULL;
    }
    replace_harmless_tabs(text);
    return text;
}

char *ls_source_read(const char *path, ls_report *report) {
    uint8_t *bytes = malloc(FILE_SIZE_MAX + 1);
    size_t size = 0;
    const char *problem = bytes ? ls_file_read(path, bytes, FILE_SIZE_MAX + 1, &size) : "out of memory";
    char *text = NULL;
    if (problem) {
        ls_report_add(report, 0, "", "cannot read the config: %s", problem);
    } else if (size > FILE_SIZE_MAX) {
        ls_report_add(report, 0, "", "the file is larger than the limit of %d MiB", LS_CONFIG_FILE_MIB);
    } else {
        text = to_text(bytes, size, report);
    }
    free(bytes);
    return text;
}
