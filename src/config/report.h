/* Collects the errors in one file, and formats them as FILE:LINE: key: message, in the order of the file. */
#ifndef LS_CONFIG_REPORT_H
#define LS_CONFIG_REPORT_H

#include "config/config.h"

#define LS_REPORT_ENTRIES_MAX 20
#define LS_MESSAGE_SIZE 1024

typedef struct ls_report_entry {
    size_t line;
    char text[LS_MESSAGE_SIZE];
} ls_report_entry;

/* All zeros is an empty report. */
typedef struct ls_report {
    ls_report_entry entries[LS_REPORT_ENTRIES_MAX]; /* sorted by line; on overflow the earliest are kept */
    size_t count;
    bool overflowed;
} ls_report;

/* Line 0 stands for the whole file, and `key` may be empty. A duplicate, which aliases can cause, is dropped.
 * Always returns false, so that a failing function can return its result. */
bool ls_report_add(ls_report *report, size_t line, const char *key, const char *format, ...) LS_PRINTF(4, 5);

/* The same for a mistake in `text`. The message starts with that text in quotes, less any password in it, and
 * ends with advice on a look-alike character. */
bool ls_report_text(ls_report *report, size_t line, const char *key, const char *text, const char *problem);

void ls_report_write(const ls_report *report, const char *path, ls_config_error *error);

#endif
