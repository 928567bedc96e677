#include "ctl/table.h"

#include <locale.h>
#include <stdarg.h>
#include <string.h>
#include <wchar.h>

#include "base/text.h"

#define TEXT_MAX 8192
#define GAP 2

static void format_printable(char out[TEXT_MAX], const char *format, va_list arguments) LS_PRINTF(2, 0);

static void format_printable(char out[TEXT_MAX], const char *format, va_list arguments) {
    char text[TEXT_MAX];
    vsnprintf(text, sizeof text, format, arguments);
    ls_text_printable(out, TEXT_MAX, text);
}

void ls_print_line(const char *format, ...) {
    char text[TEXT_MAX];
    va_list arguments;
    va_start(arguments, format);
    format_printable(text, format, arguments);
    va_end(arguments);
    puts(text);
}

/* The width of well-formed UTF-8, in terminal columns. */
static size_t width_of(const char *text) {
    static bool has_locale;
    if (!has_locale) {
        has_locale = true;
        setlocale(LC_CTYPE, "C.UTF-8");
    }
    size_t width = 0;
    uint32_t code_point = 0;
    for (size_t size = 0; *text && (size = ls_utf8_decode(text, strnlen(text, 4), &code_point)) > 0;
         text += size) {
        int cells = wcwidth((wchar_t)code_point);
        width += cells < 0 ? 1 : (size_t)cells;
    }
    return width;
}

void ls_table_cell(ls_table *table, const char *format, ...) {
    char text[TEXT_MAX];
    va_list arguments;
    va_start(arguments, format);
    format_printable(text, format, arguments);
    va_end(arguments);
    if (ls_buffer_append(&table->cells, text, strlen(text) + 1)) {
        size_t *width = &table->widths[table->count++ % table->columns];
        *width = (size_t)ls_max(*width, width_of(text));
    }
}

ls_table ls_table_headed(const char *headings) {
    ls_table table = {.columns = 1};
    for (const char *at = headings; *at; at++) {
        table.columns += *at == ' ';
    }
    for (size_t i = 0; i < table.columns; i++) {
        size_t size = strcspn(headings, " ");
        ls_table_cell(&table, "%.*s", (int)size, headings);
        headings += size + 1;
    }
    return table;
}

void ls_table_value(ls_table *table, const json_t *value) {
    if (json_is_integer(value)) {
        ls_table_cell(table, "%lld", (long long)json_integer_value(value));
    } else if (json_is_real(value)) {
        ls_table_cell(table, "%g", json_real_value(value));
    } else if (json_is_boolean(value)) {
        ls_table_cell(table, "%s", json_is_true(value) ? "yes" : "no");
    } else {
        ls_table_cell(table, "%s", ls_text_of(value)[0] ? ls_text_of(value) : "-");
    }
}

void ls_table_duration(ls_table *table, long long seconds) {
    ls_table_cell(table, "%lld:%02lld:%02lld", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

void ls_table_time(ls_table *table, const json_t *unix_ms) {
    ls_time_label label;
    uint64_t value = (uint64_t)json_integer_value(unix_ms);
    ls_table_cell(table, "%s", json_is_integer(unix_ms) ? ls_label_time(&label, value) : "-");
}

void ls_table_fields(ls_table *table, const json_t *object, const char *keys) {
    while (*keys) {
        char key[64];
        size_t size = strcspn(keys, " ");
        snprintf(key, sizeof key, "%.*s", (int)size, keys);
        keys += size + (keys[size] == ' ');
        const json_t *value = json_object_get(object, key);
        for (char *at = key; (at = strchr(at, '_'));) {
            *at = ' ';
        }
        ls_table_cell(table, "%s", key);
        ls_table_value(table, value);
    }
}

void ls_table_print(ls_table *table) {
    const char *cell = (const char *)table->cells.data;
    for (size_t i = 0; i < table->count; i++, cell += strlen(cell) + 1) {
        size_t column = i % table->columns;
        if (column + 1 == table->columns) {
            puts(cell);
        } else {
            printf("%s%*s", cell, (int)(table->widths[column] - width_of(cell) + GAP), "");
        }
    }
    ls_buffer_free(&table->cells);
}
