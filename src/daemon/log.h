/* One line an event: TIME LEVEL EVENT key=value ..., or the same as JSON.
 *
 * A thread of its own does the writing, so a full pipe never holds up a tick: lines that find the buffer full
 * are dropped, and a line in their place counts them. Any thread may log. */
#ifndef LS_DAEMON_LOG_H
#define LS_DAEMON_LOG_H

#include <time.h>

#include "config/config.h"
#include "storage/disk.h"

typedef struct ls_log ls_log;

typedef struct ls_log_line {
    ls_log_level level;
    struct timespec time;
    const char *event;
    size_t size;
    char fields[2048];
} ls_log_line;

/* NULL if out of memory or threads. */
ls_log *ls_log_open(int descriptor, ls_log_level level, ls_log_format format);

/* Both write what is left, waiting half a second at most, and accept NULL. */
void ls_log_flush(ls_log *log);
void ls_log_close(ls_log *log);

void ls_log_set_level(ls_log *log, ls_log_level level);
bool ls_log_wants(const ls_log *log, ls_log_level level);

/* `event` is a constant. */
void ls_log_start(ls_log_line *line, ls_log_level level, const char *event);

/* The text is quoted and escaped, so it may be untrusted. NULL adds nothing. */
void ls_log_text(ls_log_line *line, const char *key, const char *text);

/* The word is not escaped, so it must be the daemon's own. */
void ls_log_word(ls_log_line *line, const char *key, const char *word);
void ls_log_number(ls_log_line *line, const char *key, uint64_t number);

/* Adds the field `path`. */
void ls_log_path(ls_log_line *line, const ls_disk *disk, const ls_file *file);

void ls_log_write(ls_log *log, const ls_log_line *line);

/* Writes a whole line whose only field is `detail`, which may be NULL. */
void ls_log_event(ls_log *log, ls_log_level level, const char *event, const char *detail);

#endif
