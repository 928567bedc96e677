#include "config/reader.h"

#include <string.h>

#include "config/lookalike.h"
#include "config/suggest.h"
#include "config/to_json.h"
#include "config/values.h"

/* One ls_config or ls_room_settings while it is being filled. */
typedef struct target {
    const ls_reader *reader;
    uint8_t *base;
    bool given[LS_KEYS_MAX];
} target;

void ls_read_refuse(const ls_reader *reader, size_t line, const char *path, const ls_node *found,
                    const char *problem, const char *expected) {
    if (found->kind != LS_NODE_TEXT) {
        const char *what = found->kind == LS_NODE_LIST  ? "a list"
                           : found->kind == LS_NODE_MAP ? "a map"
                                                        : "no value";
        ls_report_add(reader->report, line, path, "found %s; expected %s", what, expected);
        return;
    }
    char message[LS_MESSAGE_SIZE];
    snprintf(message, sizeof message, "%s; expected %s", problem, expected);
    ls_report_text(reader->report, line, path, found->text, message);
}

static bool read_item(const ls_reader *reader, const ls_key *key, size_t line, const ls_node *value,
                      bool is_in_list, void *field) {
    const char *problem = "";
    if (value->kind == LS_NODE_TEXT) {
        problem = key->type->parse(&(ls_value_input){key, value->text, reader->folder, is_in_list}, field);
    }
    if (!problem && !value->quoted && ls_lookalike_at_edge(value->text)) {
        problem = LS_STRAY_CHARACTER;
    }
    if (problem) {
        char expected[LS_EXPECTED_SIZE];
        key->type->describe(key, expected);
        if (key->type->is_secret && value->kind == LS_NODE_TEXT) {
            ls_report_add(reader->report, line, key->path, "the value %s; expected %s", problem, expected);
        } else {
            ls_read_refuse(reader, line, key->path, value, problem, expected);
        }
    }
    return !problem;
}

/* Why items[count] conflicts with an earlier item, or NULL if it does not. */
static const char *find_conflict(const ls_key *key, const uint8_t *items, size_t count) {
    const uint8_t *added = items + count * key->size;
    for (const uint8_t *earlier = items; earlier < added; earlier += key->size) {
        if (memcmp(added, earlier, key->size) == 0) {
            return "is a duplicate of an earlier item";
        }
        const char *conflict = key->type->conflict ? key->type->conflict(added, earlier) : NULL;
        if (conflict) {
            return conflict;
        }
    }
    return NULL;
}

static void read_list(const target *to, const ls_key *key, size_t line, const ls_node *value) {
    bool is_list = value->kind == LS_NODE_LIST;
    size_t given = is_list ? value->count : !(value->kind == LS_NODE_NULL && key->may_be_empty);
    if (given > key->capacity || (given == 0 && !key->may_be_empty)) {
        ls_report_add(to->reader->report, line, key->path, "the list has %zu items; expected %s %zu", given,
                      key->may_be_empty ? "up to" : "1 to", key->capacity);
        return;
    }
    uint8_t *items = to->base + key->offset;
    memset(items, 0, key->capacity * key->size);
    size_t count = 0;
    for (size_t i = 0; i < given; i++) {
        const ls_node *item = is_list ? &value->items[i] : value;
        size_t item_line = is_list ? item->line : line;
        if (!read_item(to->reader, key, item_line, item, is_list, items + count * key->size)) {
            continue;
        }
        const char *conflict = find_conflict(key, items, count);
        if (conflict) {
            ls_read_refuse(to->reader, item_line, key->path, item, conflict, "only one of the two");
        } else {
            count++;
        }
    }
    memcpy(to->base + key->count_offset, &count, sizeof count);
}

static void read_value(const target *to, const ls_key *key, size_t line, const ls_node *value) {
    if (key->capacity > 0) {
        read_list(to, key, line, value);
    } else if (value->kind == LS_NODE_NULL && key->may_be_empty) {
        memset(to->base + key->offset, 0, key->size);
    } else if (value->kind == LS_NODE_LIST && key->type->accumulates) {
        for (const ls_node *item = value->items; item < value->items + value->count; item++) {
            if (!read_item(to->reader, key, item->line, item, true, to->base + key->offset)) {
                return;
            }
        }
    } else if ((value->kind == LS_NODE_MAP || value->kind == LS_NODE_LIST) && key->type->takes_json) {
        char json[LS_CONFIG_TEXT_MAX + 1];
        if (ls_node_to_json(value, key->path, json, to->reader->report)) {
            read_item(to->reader, key, line, &(ls_node){.kind = LS_NODE_TEXT, .text = json}, false,
                      to->base + key->offset);
        }
    } else {
        read_item(to->reader, key, line, value, false, to->base + key->offset);
    }
}

static void refuse_key(const ls_reader *reader, const char *section, const ls_node *name) {
    if (reader->report->overflowed) {
        return;
    }
    char path[LS_KEY_PATH_SIZE + LS_CONFIG_TEXT_MAX];
    char advice[LS_MESSAGE_SIZE];
    snprintf(path, sizeof path, "%s%s", section, name->text[0] ? name->text : "\"\"");
    ls_suggest(section, name->text, advice);
    ls_report_add(reader->report, name->line, path, "unknown key; %s", advice);
}

static bool is_read_elsewhere(const char *section, const char *name) {
    return !section[0] && (strcmp(name, "rooms") == 0 || strncmp(name, "x-", 2) == 0);
}

/* NOLINTNEXTLINE(misc-no-recursion): only as deep as the paths in the table of keys */
static void read_section(target *to, const char *section, const ls_node *map) {
    bool taken[LS_KEYS_MAX] = {false}; /* the first occurrence wins, because merged pairs come last */
    for (size_t i = 0; i < map->count; i += 2) {
        const ls_node *name = &map->items[i];
        const ls_node *value = name + 1;
        const ls_key *key = ls_key_find(section, name->text);
        if (!key) {
            if (!is_read_elsewhere(section, name->text)) {
                refuse_key(to->reader, section, name);
            }
            continue;
        }
        if (taken[key - ls_keys]) {
            continue;
        }
        taken[key - ls_keys] = true;

        char path[LS_KEY_PATH_SIZE];
        snprintf(path, sizeof path, "%s%s", section, name->text);
        if (strcmp(path, key->path) == 0) {
            to->given[key - ls_keys] = true;
            read_value(to, key, name->line, value);
        } else if (value->kind == LS_NODE_MAP) {
            ls_append(path, sizeof path, ".");
            read_section(to, path, value);
        } else if (value->kind != LS_NODE_NULL) {
            ls_read_refuse(to->reader, name->line, path, value, "is not a map",
                           "indented lines of key: value below it, with a space after each colon");
        }
    }
}

static void fill_missing(const target *to, bool room, size_t line) {
    for (size_t i = 0; i < ls_key_count; i++) {
        const ls_key *key = &ls_keys[i];
        if (to->given[i] || ls_key_in_section(key, LS_ROOM_SECTION) != room) {
            continue;
        }
        if (key->required) {
            char expected[LS_EXPECTED_SIZE];
            key->type->describe(key, expected);
            ls_report_add(to->reader->report, line, key->path, "missing; expected %s", expected);
        } else if (key->initial) {
            read_value(to, key, line, &(ls_node){.kind = LS_NODE_TEXT, .text = key->initial});
        }
    }
}

void ls_read_server(const ls_reader *reader, const ls_node *root, ls_config *config) {
    config->relay = ls_relay_defaults();
    target to = {.reader = reader, .base = (uint8_t *)config};
    read_section(&to, "", root);
    fill_missing(&to, false, root->line);
}

void ls_read_key(const ls_reader *reader, const ls_key *key, const ls_node *value, ls_config *config) {
    read_value(&(target){.reader = reader, .base = (uint8_t *)config}, key, value->line, value);
}

void ls_read_room(const ls_reader *reader, const ls_node *map, ls_room_settings *room) {
    *room = ls_room_defaults();
    target to = {.reader = reader, .base = (uint8_t *)room};
    read_section(&to, LS_ROOM_SECTION, map);
    fill_missing(&to, true, map->line);
    if (room->queue[0] && !ls_node_find_key(map, "start_timeout")) {
        room->start_timeout_ns = LS_QUEUE_GRACE_NS;
    }
}
