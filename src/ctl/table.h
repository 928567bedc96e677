/* Prints API responses as text. Cells may hold untrusted text: control characters are printed as \xNN. */
#ifndef LS_CTL_TABLE_H
#define LS_CTL_TABLE_H

#include <jansson.h>

#include "base/buffer.h"
#include "base/numbers.h"
#include "summary/show.h"

#define LS_COLUMNS_MAX 16

/* Start with only `columns` set. Cells are added row by row. */
typedef struct ls_table {
    size_t columns;
    ls_buffer cells; /* zero-terminated strings, one after another */
    size_t count;
    size_t widths[LS_COLUMNS_MAX];
} ls_table;

/* A table whose first row is `headings`, separated by spaces. */
ls_table ls_table_headed(const char *headings);

void ls_table_cell(ls_table *table, const char *format, ...) LS_PRINTF(2, 3);

/* Adds a string, a number or a boolean. JSON null and NULL are shown as "-". */
void ls_table_value(ls_table *table, const json_t *value);

/* Add a cell as H:MM:SS, and as a date and time in UTC. */
void ls_table_duration(ls_table *table, long long seconds);
void ls_table_time(ls_table *table, const json_t *unix_ms);

/* Adds a row of key and value to a two-column table for each of `keys`, which are separated by spaces. */
void ls_table_fields(ls_table *table, const json_t *object, const char *keys);

/* Prints the table and frees it. */
void ls_table_print(ls_table *table);

void ls_print_line(const char *format, ...) LS_PRINTF(1, 2);

#endif
