#include "config/merge.h"

#include <stdlib.h>
#include <string.h>

static bool is_collection(const ls_node *node) {
    return node->kind == LS_NODE_LIST || node->kind == LS_NODE_MAP;
}

static int by_name_then_line(const void *left, const void *right) {
    const ls_node *a = left;
    const ls_node *b = right;
    int order = strcmp(a->text, b->text);
    return order != 0 ? order : (a->line > b->line) - (a->line < b->line);
}

static bool report_duplicates(const ls_node *map, ls_report *report) {
    size_t count = map->count / 2;
    if (count < 2) {
        return true;
    }
    ls_node *keys = malloc(count * sizeof *keys);
    if (!keys) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        keys[i] = map->items[2 * i];
    }
    qsort(keys, count, sizeof *keys, by_name_then_line);
    for (size_t i = 1; i < count; i++) {
        const ls_node *key = &keys[i];
        if (is_collection(key) || strcmp(key->text, keys[i - 1].text) != 0) {
            continue;
        }
        const char *advice = key->is_merge_key                ? "to merge several maps, write <<: [*a, *b]"
                             : strcmp(key->text, "name") == 0 ? "keep one, or start a new room with \"- \""
                                                              : "keep one of the two";
        ls_report_add(report, key->line, key->text, "duplicate key, already set on line %zu; %s",
                      keys[i - 1].line, advice);
    }
    free(keys);
    return true;
}

static bool append_own(const ls_node *map, ls_buffer *pairs, ls_report *report) {
    for (size_t i = 0; i < map->count; i += 2) {
        const ls_node *key = &map->items[i];
        if (is_collection(key)) {
            ls_report_add(report, key->line, "",
                          "a list or a map cannot be a key; put text that starts with [ or { in quotes");
        } else if (!key->is_merge_key && !ls_buffer_append(pairs, key, 2 * sizeof *key)) {
            return false;
        }
    }
    return true;
}

static bool append_merged(const ls_node *value, ls_buffer *pairs, ls_report *report) {
    const ls_node *sources = value->kind == LS_NODE_LIST ? value->items : value;
    size_t count = value->kind == LS_NODE_LIST ? value->count : 1;
    for (const ls_node *source = sources; count > 0; source++, count--) {
        if (source->kind != LS_NODE_MAP) {
            ls_report_add(report, source->line, "<<",
                          "only maps can be merged; expected an alias such as *defaults, or a list of them");
        } else if (!ls_buffer_append(pairs, source->items, source->count * sizeof *source)) {
            return false;
        }
    }
    return true;
}

bool ls_merge_pairs(const ls_node *map, ls_buffer *pairs, ls_report *report) {
    if (!report_duplicates(map, report) || !append_own(map, pairs, report)) {
        return false;
    }
    for (size_t i = 0; i < map->count; i += 2) {
        if (map->items[i].is_merge_key && !append_merged(&map->items[i + 1], pairs, report)) {
            return false;
        }
    }
    return true;
}
