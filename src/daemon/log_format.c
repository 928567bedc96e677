#include "daemon/log_format.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>

#include "base/text.h"

#define TIME_SIZE 32
#define VALUE_SIZE 1024

static const char *const level_names[] = {"error", "warning", "info", "debug"};
static const int priorities[] = {LOG_ERR, LOG_WARNING, LOG_INFO, LOG_DEBUG};

typedef struct field {
    ls_field_kind kind;
    const char *key;
    const char *value;
} field;

/* JOURNAL_STREAM is inherited by child processes, so trust it only if it names this descriptor. */
ls_log_style ls_log_style_for(int descriptor, ls_log_format format) {
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    char own[48] = "";
    if (stream && fstat(descriptor, &status) == 0) {
        snprintf(own, sizeof own, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    }
    return (ls_log_style){format, own[0] && strcmp(own, stream) == 0};
}

static bool next_field(const ls_log_line *line, size_t *at, field *next) {
    if (*at >= line->size) {
        return false;
    }
    next->kind = (ls_field_kind)line->fields[*at];
    next->key = line->fields + *at + 1;
    next->value = next->key + strlen(next->key) + 1;
    *at = (size_t)(next->value - line->fields) + strlen(next->value) + 1;
    return true;
}

static const char *format_time(const ls_log_line *line, char out[TIME_SIZE]) {
    struct tm fields;
    strftime(out, TIME_SIZE, "%Y-%m-%dT%H:%M:%S", gmtime_r(&line->time.tv_sec, &fields));
    ls_append(out, TIME_SIZE, ".%03ldZ", line->time.tv_nsec / (long)LS_MS);
    return out;
}

static void render_text(const ls_log_line *line, bool is_journal, char *out, size_t capacity) {
    char text[VALUE_SIZE];
    if (!is_journal) {
        ls_append(out, capacity, "%s %s ", format_time(line, text), level_names[line->level]);
    }
    ls_append(out, capacity, "%s", line->event);
    field each;
    for (size_t at = 0; next_field(line, &at, &each);) {
        ls_append(out, capacity, " %s=%s", each.key,
                  each.kind == LS_FIELD_TEXT ? ls_text_quoted(text, sizeof text, each.value) : each.value);
    }
}

/* Leaves fields out if memory runs short. */
static void render_json(const ls_log_line *line, char *out, size_t capacity) {
    char text[VALUE_SIZE];
    json_t *object = json_pack("{ss ss ss}", "time", format_time(line, text), "level",
                               level_names[line->level], "event", line->event);
    field each;
    for (size_t at = 0; object && next_field(line, &at, &each);) {
        json_object_set_new(object, each.key,
                            each.kind == LS_FIELD_NUMBER
                                ? json_integer(strtoll(each.value, NULL, 10))
                                : json_string(ls_text_printable(text, sizeof text, each.value)));
    }
    char *rendered = object ? json_dumps(object, JSON_COMPACT) : NULL;
    ls_append(out, capacity, "%s", rendered ? rendered : "{}");
    free(rendered);
    json_decref(object);
}

size_t ls_log_render(const ls_log_line *line, ls_log_style style, char out[LS_LOG_TEXT_SIZE]) {
    out[0] = '\0';
    if (style.is_journal) {
        ls_append(out, LS_LOG_TEXT_SIZE, "<%d>", priorities[line->level]);
    }
    if (style.format == LS_LOG_JSON) {
        render_json(line, out, LS_LOG_TEXT_SIZE);
    } else {
        render_text(line, style.is_journal, out, LS_LOG_TEXT_SIZE);
    }
    size_t size = strlen(out);
    out[size] = '\n';
    return size + 1;
}
