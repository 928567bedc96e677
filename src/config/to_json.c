#include "config/to_json.h"

#include <pthread.h>
#include <regex.h>
#include <string.h>
#include <strings.h>

#include "config/lookalike.h"
#include "config/values.h"

typedef enum spelling {
    NUMBER,
    UNCLEAR_NUMBER, /* YAML 1.1 and 1.2 disagree on its type, or JSON cannot hold it as it is written */
    UNCLEAR_FLAG,
    SPELLING_COUNT
} spelling;

static const char *const patterns[SPELLING_COUNT] = {
    [NUMBER] = "^[-+]?((0|[1-9][0-9]*)(\\.[0-9]+)?|\\.[0-9]+)(e[-+]?[0-9]+)?$",
    [UNCLEAR_NUMBER] =
        "^[-+]?([0-9][0-9_]*(\\.[0-9_]*)?(e[-+]?[0-9]+)?|0x[0-9a-f_]+|0[ob][0-7_]+|\\.inf|\\.nan)$",
    [UNCLEAR_FLAG] = "^(yes|no|on|off)$"};

/* Compiled once, because that takes far longer than a match, and a file may hold 500,000 values. */
static regex_t compiled[SPELLING_COUNT];
static bool is_compiled;

typedef struct writer {
    FILE *out;
    const char *path;
    ls_report *report;
} writer;

static void compile_patterns(void) {
    is_compiled = true;
    for (spelling each = 0; each < SPELLING_COUNT; each++) {
        is_compiled &= regcomp(&compiled[each], patterns[each], REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0;
    }
}

static bool matches(spelling wanted, const char *text) {
    return regexec(&compiled[wanted], text, 0, NULL, 0) == 0;
}

static bool refuse(const writer *to, const ls_node *node, const char *problem) {
    return ls_report_text(to->report, node->line, to->path, node->text, problem);
}

/* YAML's double quotes, as the config prints them, are valid JSON too. */
static bool write_string(const writer *to, const ls_node *node) {
    if (!node->quoted && ls_lookalike_at_edge(node->text)) {
        return refuse(to, node, LS_STRAY_CHARACTER);
    }
    ls_value_print_text(node->text, to->out);
    return true;
}

static bool write_scalar(const writer *to, const ls_node *node) {
    const char *text = node->text;
    if (node->is_string) {
        return write_string(to, node);
    }
    if (node->kind == LS_NODE_NULL) {
        fputs("null", to->out);
    } else if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0) {
        fputs(strcasecmp(text, "true") == 0 ? "true" : "false", to->out);
    } else if (matches(NUMBER, text)) {
        const char *digits = text + (*text == '-' || *text == '+');
        fprintf(to->out, "%s%s%s", *text == '-' ? "-" : "", *digits == '.' ? "0" : "", digits);
    } else if (matches(UNCLEAR_NUMBER, text)) {
        return refuse(to, node, "could be text or a number; put it in quotes, or write it as JSON does");
    } else if (matches(UNCLEAR_FLAG, text)) {
        return refuse(to, node, "could be text or a flag; put it in quotes, or write true or false");
    } else {
        return write_string(to, node);
    }
    return true;
}

/* YAML finds a key without a value in {map:harbour}, in {gold: 1,000} and in {title: Hi, you}. */
static bool write_key(const writer *to, const ls_node *key) {
    if (key[1].kind == LS_NODE_NULL && !key[1].text[0]) {
        return refuse(
            to, key,
            "has no value; put a space after the colon, put text with a comma in quotes, or write null");
    }
    return write_string(to, key) && fputc(':', to->out);
}

/* NOLINTNEXTLINE(misc-no-recursion): only as deep as LS_CONFIG_DEPTH_MAX */
static bool write_node(const writer *to, const ls_node *node) {
    bool is_map = node->kind == LS_NODE_MAP;
    if (!is_map && node->kind != LS_NODE_LIST) {
        return write_scalar(to, node);
    }
    bool is_clear = true;
    fputc(is_map ? '{' : '[', to->out);
    for (size_t i = 0; is_clear && i < node->count && !ferror(to->out); i += 1 + is_map) {
        const ls_node *item = &node->items[i];
        bool is_overridden = is_map && ls_node_find_key(node, item->text) != item; /* a pair from << */
        if (!is_overridden) {
            fputs(i > 0 ? "," : "", to->out);
            is_clear = (!is_map || write_key(to, item)) && write_node(to, item + is_map);
        }
    }
    fputc(is_map ? '}' : ']', to->out);
    return is_clear;
}

bool ls_node_to_json(const ls_node *node, const char *path, char json[LS_CONFIG_TEXT_MAX + 1],
                     ls_report *report) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_patterns);
    memset(json, 0, LS_CONFIG_TEXT_MAX + 1);
    writer to = {is_compiled ? fmemopen(json, LS_CONFIG_TEXT_MAX, "w") : NULL, path, report};
    if (!to.out) {
        return ls_report_add(report, 0, "", "out of memory");
    }
    setvbuf(to.out, NULL, _IONBF, 0); /* so that ferror() stops the walk as soon as `json` is full */
    bool is_clear = write_node(&to, node);
    fclose(to.out);
    return is_clear;
}
