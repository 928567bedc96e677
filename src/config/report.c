#include "config/report.h"

#include <stdarg.h>
#include <string.h>

#include "config/lookalike.h"

#define KEY_SHOWN_SIZE 128
#define MORE "\n(more mistakes follow these)"

static void insert(ls_report *report, const ls_report_entry *entry) {
    size_t at = 0;
    for (; at < report->count && report->entries[at].line <= entry->line; at++) {
        const ls_report_entry *earlier = &report->entries[at];
        if (earlier->line == entry->line && strcmp(earlier->text, entry->text) == 0) {
            return;
        }
    }
    if (report->count == LS_REPORT_ENTRIES_MAX) {
        report->overflowed = true;
    } else {
        report->count++;
    }
    if (at < report->count) {
        ls_report_entry *place = &report->entries[at];
        memmove(place + 1, place, (report->count - 1 - at) * sizeof *place);
        *place = *entry;
    }
}

/* Messages reach the log, and a URL with a password can be mistyped into any key or value. */
static const char *hide_password(char out[LS_MESSAGE_SIZE], const char *text) {
    const char *colon = strchr(text, ':');
    const char *host = colon ? strrchr(colon, '@') : NULL;
    if (host) {
        snprintf(out, LS_MESSAGE_SIZE, "%.*s:***%s", (int)(colon - text), text, host);
    }
    return host ? out : text;
}

bool ls_report_add(ls_report *report, size_t line, const char *key, const char *format, ...) {
    char message[LS_MESSAGE_SIZE];
    char hidden[LS_MESSAGE_SIZE];
    size_t used = strlen(ls_text_printable(message, KEY_SHOWN_SIZE, hide_password(hidden, key)));
    used += (size_t)snprintf(message + used, sizeof message - used, "%s", used > 0 ? ": " : "");

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, sizeof message - used, format, arguments);
    va_end(arguments);

    ls_report_entry entry = {.line = line};
    ls_text_printable(entry.text, sizeof entry.text, message);
    insert(report, &entry);
    return false;
}

bool ls_report_text(ls_report *report, size_t line, const char *key, const char *text, const char *problem) {
    char hidden[LS_MESSAGE_SIZE];
    char quoted[LS_QUOTED_SIZE];
    const char *lookalike = ls_lookalike_advice(text);
    return ls_report_add(report, line, key, "%s %s%s%s",
                         ls_text_quoted(quoted, sizeof quoted, hide_password(hidden, text)), problem,
                         lookalike ? "; " : "", lookalike ? lookalike : "");
}

void ls_report_write(const ls_report *report, const char *path, ls_config_error *error) {
    char shown_path[LS_PATH_SIZE];
    ls_text_printable(shown_path, sizeof shown_path, path);
    error->text[0] = '\0';

    size_t written = 0;
    for (; written < report->count; written++) {
        const ls_report_entry *entry = &report->entries[written];
        char line[24] = "";
        if (entry->line > 0) {
            snprintf(line, sizeof line, ":%zu", entry->line);
        }
        size_t needed = strlen(shown_path) + sizeof line + strlen(entry->text) + sizeof MORE;
        if (strlen(error->text) + needed > sizeof error->text) {
            break;
        }
        ls_append(error->text, sizeof error->text, "%s%s%s: %s", written > 0 ? "\n" : "", shown_path, line,
                  entry->text);
    }
    if (report->overflowed || written < report->count) {
        ls_append(error->text, sizeof error->text, MORE);
    }
}
