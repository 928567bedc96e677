/* Collects the mistakes of one file and words them as FILE:LINE: key: message, in the order of the file. */
#ifndef LS_CONFIG_REPORT_H
#define LS_CONFIG_REPORT_H

#include "config/config.h"

#define LS_MISTAKES_MAX 20
#define LS_MESSAGE_SIZE 1024

typedef struct ls_mistake {
    size_t line;
    char text[LS_MESSAGE_SIZE];
} ls_mistake;

/* All zeros is an empty report. */
typedef struct ls_report {
    ls_mistake mistakes[LS_MISTAKES_MAX]; /* the earliest in the file */
    size_t count;
    bool overflowed;
} ls_report;

/* Line 0 stands for the whole file, and `key` may be empty. A repeat, as aliases cause, is dropped. Always
 * returns false, so that a failing function can end with it. */
bool ls_report_add(ls_report *report, size_t line, const char *key, const char *format, ...) LS_PRINTF(4, 5);

void ls_report_write(const ls_report *report, const char *path, ls_config_error *error);

/* Adds to terminated text, as far as it fits. */
void ls_append(char *text, size_t capacity, const char *format, ...) LS_PRINTF(3, 4);

#endif
