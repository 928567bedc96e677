/* One line an event: TIME LEVEL EVENT key=value ...
 *
 * A thread of its own does the writing, so a full pipe never holds up a tick: lines that find the buffer full
 * are dropped, and a line in their place counts them. Any thread may log. */
#ifndef LS_DAEMON_LOG_H
#define LS_DAEMON_LOG_H

#include "config/config.h"

typedef struct ls_log ls_log;

typedef struct ls_log_line {
    ls_log_level level;
    size_t size;
    char text[2048];
} ls_log_line;

/* NULL if out of memory or threads. */
ls_log *ls_log_open(int descriptor, ls_log_level level);

/* Writes what is left, waiting a second at most. Accepts NULL. */
void ls_log_close(ls_log *log);

bool ls_log_wants(const ls_log *log, ls_log_level level);

void ls_log_start(ls_log_line *line, ls_log_level level, const char *event);

/* Quoted and escaped, so it may be anybody's. NULL adds nothing. */
void ls_log_text(ls_log_line *line, const char *key, const char *text);

/* As it is: for the daemon's own words. */
void ls_log_word(ls_log_line *line, const char *key, const char *word);
void ls_log_number(ls_log_line *line, const char *key, uint64_t number);

void ls_log_write(ls_log *log, const ls_log_line *line);

#endif
