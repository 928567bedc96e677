#include "config/syntax.h"

#include <string.h>

#include "config/keys.h"
#include "config/lookalike.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define LINE_SIZE 512 /* a slip further along a line gets libyaml's message */
#define KEY_SIZE 64

/* One line without its comment, and with what is inside quotes blanked out. */
typedef struct line_view {
    size_t number;
    char code[LINE_SIZE];
    size_t indent;      /* spaces, tabs and a list's dash */
    char key[KEY_SIZE]; /* its own, or in a list of values the one above */
    bool has_own_key;
} line_view;

static void blank_quotes_and_comment(char *code) {
    char quote = '\0';
    char previous = ' ';
    for (char *at = code; *at; previous = *at++) {
        if (quote && *at == quote) {
            quote = '\0';
        } else if (quote) {
            *at = '.';
        } else if ((*at == '"' || *at == '\'') && strchr(" \t[{,:", previous)) {
            quote = *at;
        } else if (*at == '#' && strchr(" \t", previous)) {
            *at = '\0';
            return;
        }
    }
}

/* Views the line at `*text` and moves past it. `line` starts as zeros. False at the end. */
static bool next_line(const char **text, line_view *line) {
    if (**text == '\0') {
        return false;
    }
    size_t size = strcspn(*text, "\n");
    size_t kept = (size_t)ls_min(size, LINE_SIZE - 1);
    memcpy(line->code, *text, kept);
    line->code[kept] = '\0';
    *text += size + ((*text)[size] == '\n');
    line->number++;

    blank_quotes_and_comment(line->code);
    line->indent = strspn(line->code, " \t-");
    const char *word = line->code + line->indent;
    size_t length = strspn(word, WORD_CHARACTERS);
    const char *after = word + length + strspn(word + length, " ");
    bool is_key = *after == ':' || strncmp(after, LS_FULL_WIDTH_COLON, strlen(LS_FULL_WIDTH_COLON)) == 0;
    line->has_own_key = is_key && length > 0;
    if (line->has_own_key || (*word && !memchr(line->code, '-', line->indent))) {
        snprintf(line->key, sizeof line->key, "%.*s", is_key ? (int)length : 0, word);
    }
    return true;
}

/* Each of these reports its slip and returns true, or finds none. */
typedef bool slip_finder(const line_view *line, ls_report *report);

static bool find_tab(const line_view *line, ls_report *report) {
    if (!memchr(line->code, '\t', line->indent)) {
        return false;
    }
    ls_report_add(report, line->number, line->key, "a tab indents this line; YAML indents with spaces only");
    return true;
}

/* Past a key's colon these characters may be part of a name, so only what comes before it counts. */
static bool find_lookalike(const line_view *line, ls_report *report) {
    const char *colon = strchr(line->code, ':');
    int length = colon ? (int)(colon - line->code) + 1 : LINE_SIZE;
    if (colon && (uint8_t)colon[1] >= 0x80) {
        length += 3;
    }
    char start[LINE_SIZE];
    snprintf(start, sizeof start, "%.*s", length, line->code);
    const char *advice = ls_lookalike_advice(start);
    if (advice) {
        ls_report_add(report, line->number, line->key, "%s", advice);
    }
    return advice != NULL;
}

static bool find_unquoted_address(const line_view *line, ls_report *report) {
    for (const char *open = strchr(line->code, '['); open; open = strchr(open + 1, '[')) {
        size_t inside = strspn(open + 1, WORD_CHARACTERS ":.%");
        const char *close = open + 1 + inside;
        const char *colon = memchr(open + 1, ':', inside);
        if (*close == ']' && colon && memchr(colon + 1, ':', (size_t)(close - colon - 1))) {
            int length = (int)(inside + 2 + strspn(close + 1, ":0123456789"));
            ls_report_add(report, line->number, line->key,
                          "YAML reads [ as the start of a list; put the address in quotes: \"%.*s\"", length,
                          open);
            return true;
        }
    }
    return false;
}

static bool find_unquoted_star(const line_view *line, ls_report *report) {
    for (const char *star = strstr(line->code, " *"); star; star = strstr(star + 1, " *")) {
        const char *value = star + 1;
        size_t length = strcspn(value, " \t,]}");
        bool could_be_alias = length > 1 && strspn(value + 1, WORD_CHARACTERS) == length - 1;
        if (star > line->code && strchr(":- ", star[-1]) && !could_be_alias) {
            ls_report_add(report, line->number, line->key,
                          "YAML reads a leading * as an alias; put the value in quotes: \"%.*s\"",
                          (int)length, value);
            return true;
        }
    }
    return false;
}

static bool find_missing_space(const line_view *line, ls_report *report) {
    if (!line->has_own_key || !ls_key_name_known(line->key)) {
        return false;
    }
    const char *after = line->code + line->indent + strlen(line->key);
    if (after[0] != ':' || strchr(" \t", after[1])) {
        return false;
    }
    ls_report_add(report, line->number, line->key, "a space must follow the colon, as in \"%s: ...\"",
                  line->key);
    return true;
}

static bool find_missing_colon(const line_view *line, ls_report *report) {
    const char *start = line->code + line->indent;
    char word[KEY_SIZE];
    snprintf(word, sizeof word, "%.*s", (int)strspn(start, WORD_CHARACTERS), start);
    if (line->has_own_key || !ls_key_name_known(word)) {
        return false;
    }
    ls_report_add(report, line->number, word, "a colon must follow the key, as in \"%s: ...\"", word);
    return true;
}

static bool find_code_fence(const line_view *line, ls_report *report) {
    if (strncmp(line->code + line->indent, "```", 3) != 0) {
        return false;
    }
    ls_report_add(report, line->number, "", "``` is a Markdown code fence, not YAML; delete this line");
    return true;
}

static bool find_slips(const char *text, size_t first_line, size_t last_line, bool tabs, ls_report *report) {
    static slip_finder *const finders[] = {find_lookalike,     find_unquoted_address, find_unquoted_star,
                                           find_missing_space, find_missing_colon,    find_code_fence};
    bool found = false;
    for (line_view line = {0}; line.number < last_line && next_line(&text, &line);) {
        if (line.number < first_line) {
            continue;
        }
        found |= tabs && find_tab(&line, report);
        for (size_t i = 0; i < LS_COUNT(finders); i++) {
            if (finders[i](&line, report)) {
                found = true;
                break;
            }
        }
    }
    return found;
}

static bool explain(const char *text, size_t first_line, size_t last_line, bool tabs, ls_report *report) {
    if (!find_slips(text, first_line, last_line, tabs, report)) {
        return false;
    }
    find_slips(text, 1, SIZE_MAX, tabs, report);
    return true;
}

bool ls_syntax_explain(const char *text, size_t first_line, size_t last_line, ls_report *report) {
    return explain(text, first_line, last_line, false, report);
}

static size_t last_line_with_code(const char *text, size_t before) {
    size_t found = 1;
    for (line_view line = {0}; line.number + 1 < before && next_line(&text, &line);) {
        found = line.code[line.indent] ? line.number : found;
    }
    return found;
}

static const char *advice_for(const char *problem) {
    static const struct {
        const char *problem;
        const char *advice;
    } known[] = {
        {"expected ':'", "write key: value, with a space after the colon"},
        {"mapping values", "line the key up with its neighbours, or put a value that holds \": \" in quotes"},
        {"expected key", "line the key up with its neighbours, and check the quotes"},
        {"expected '-'", "start each item with \"- \", and line its keys up after that"},
        {"sequence entries", "start the list on a line of its own"},
        {"node content", "a value is missing, or a bracket above is not closed"},
        {"expected ','", "separate the items with commas, and close the bracket"},
        {"escape", "put text with backslashes in single quotes"},
        {"hexdecimal", "put text with backslashes in single quotes"},
        {"end of stream", "close the quotes"},
    };
    for (size_t i = 0; i < LS_COUNT(known); i++) {
        if (strstr(problem, known[i].problem)) {
            return known[i].advice;
        }
    }
    return "check the indentation, and put a value that starts with punctuation in quotes";
}

void ls_syntax_report(const char *text, const yaml_parser_t *parser, const char *key, ls_report *report) {
    if (!parser->problem) {
        ls_report_add(report, 0, "", "out of memory");
        return;
    }
    /* The scanner's context is the start of the broken token, which may lie far above the problem. */
    bool in_token = parser->error == YAML_SCANNER_ERROR && parser->context;
    size_t problem_line = parser->problem_mark.line + 1;
    size_t line = in_token ? parser->context_mark.line + 1 : problem_line;
    /* Tabs are legal inside brackets, so they take the blame only when libyaml can have meant one. */
    bool tabs = parser->flow_level == 0 &&
                (strstr(parser->problem, "tab") || strstr(parser->problem, "cannot start any token"));
    if (explain(text, last_line_with_code(text, line), problem_line, tabs, report)) {
        return;
    }
    char opened[64] = "";
    if (parser->context && strstr(parser->problem, "expected ','")) {
        snprintf(opened, sizeof opened, " (the bracket opens on line %zu)", parser->context_mark.line + 1);
    }
    line_view view = {0};
    while (view.number < line && next_line(&text, &view)) {
    }
    ls_report_add(report, line, view.number == line && view.has_own_key ? view.key : key,
                  "not valid YAML: %s%s; %s", parser->problem, opened, advice_for(parser->problem));
}
