/* Explains text that is not YAML by the slip that caused it. libyaml only tells where it gave up. */
#ifndef LS_CONFIG_SYNTAX_H
#define LS_CONFIG_SYNTAX_H

#include <yaml.h>

#include "config/report.h"

/* If a known slip lies within these lines, reports every one in the text and returns true. */
bool ls_syntax_explain(const char *text, size_t first_line, size_t last_line, ls_report *report);

/* Reports why the parser failed. `key` is the one whose value it was reading, or empty. */
void ls_syntax_report(const char *text, const yaml_parser_t *parser, const char *key, ls_report *report);

#endif
