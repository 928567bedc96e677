/* Answers for people. Anybody's text may go in: what could steer a terminal comes out as \xNN. */
#ifndef LS_CTL_TABLE_H
#define LS_CTL_TABLE_H

#include <jansson.h>

#include "base/buffer.h"
#include "base/numbers.h"

#define LS_COLUMNS_MAX 16

/* All zeros but the count of columns. Cells are added row by row. */
typedef struct ls_table {
    size_t columns;
    ls_buffer cells; /* terminated texts */
    size_t count;
    size_t widths[LS_COLUMNS_MAX];
} ls_table;

/* A table with these headings, which have a space between them. */
ls_table ls_table_headed(const char *headings);

void ls_table_cell(ls_table *table, const char *format, ...) LS_PRINTF(2, 3);

/* A string, a number or a boolean; null and nothing are "-". */
void ls_table_value(ls_table *table, const json_t *value);

/* As H:MM:SS, and as a date and time in UTC. */
void ls_table_duration(ls_table *table, long long seconds);
void ls_table_time(ls_table *table, const json_t *unix_ms);

/* In a table of two columns: a row for each of these keys of the object, which have a space between them. */
void ls_table_fields(ls_table *table, const json_t *object, const char *keys);

/* And frees it. */
void ls_table_print(ls_table *table);

void ls_print_line(const char *format, ...) LS_PRINTF(1, 2);

/* What is missing or of another type gives "", 0 or false. */
const char *ls_text_of(const json_t *value);
const char *ls_text_at(const json_t *object, const char *key);
long long ls_whole_at(const json_t *object, const char *key);
double ls_number_at(const json_t *object, const char *key);
bool ls_is_true_at(const json_t *object, const char *key);

#endif
