/* Loading: from the file and the environment to the settings. */
#include "config/config.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "config/environment.h"
#include "config/file_limits.h"
#include "config/files.h"
#include "config/reader.h"
#include "config/rules.h"
#include "config/source.h"

#define ROOM_EXAMPLE "such as \"- name: duel\""

const char *ls_config_default_path(void) {
    const char *path = ls_environment_get("LOCKSTEPD_CONFIG");
    return path ? path : LS_SYSTEM_CONFIG_PATH;
}

/* `list` may be NULL. */
static bool is_list_of_rooms(const ls_reader *reader, size_t line, const ls_node *list) {
    if (!list || list->kind == LS_NODE_NULL || (list->kind == LS_NODE_LIST && list->count == 0)) {
        ls_report_add(
            reader->report, line, "rooms",
            "there are no rooms, so nobody could join; list at least one under \"rooms:\", " ROOM_EXAMPLE);
    } else if (list->kind != LS_NODE_LIST) {
        ls_read_refuse(reader, line, "rooms", list, "is not a list",
                       "a list in which each room starts with a dash, " ROOM_EXAMPLE);
    } else if (list->count > LS_CONFIG_ROOMS_MAX) {
        ls_report_add(reader->report, line, "rooms",
                      "%zu rooms pass the limit of %d; one pattern, such as \"match-*\", covers any number",
                      list->count, LS_CONFIG_ROOMS_MAX);
    } else {
        return true;
    }
    return false;
}

static void read_rooms(const ls_reader *reader, size_t line, const ls_node *list, ls_relay_settings *relay) {
    if (!is_list_of_rooms(reader, line, list)) {
        return;
    }
    relay->rooms = calloc(list->count, sizeof *relay->rooms);
    if (!relay->rooms) {
        ls_report_add(reader->report, 0, "", "out of memory");
        return;
    }
    relay->room_count = list->count;
    for (size_t i = 0; i < list->count; i++) {
        const ls_node *item = &list->items[i];
        if (item->kind == LS_NODE_MAP) {
            ls_read_room(reader, item, &relay->rooms[i]);
            ls_rules_check_room(relay, list, i, reader->report);
        } else {
            ls_read_refuse(reader, item->line, "rooms[]", item, "is not a map",
                           "a room's keys, with a space after each colon, " ROOM_EXAMPLE);
        }
    }
}

/* Where settings come from. Each source has its own report, because a line number refers to one source
 * only. */
typedef enum source {
    FROM_FILE,
    FROM_VARIABLES,
    FROM_ROOMS_VARIABLE,
    SOURCE_COUNT
} source;

static void read_rooms_variable(const ls_reader *reader, const char *text, ls_relay_settings *relay) {
    ls_tree tree;
    if (ls_tree_parse(text, &tree, reader->report)) {
        read_rooms(reader, tree.root.line, &tree.root, relay);
    }
    ls_tree_free(&tree);
}

static void read_root(const char *folder, const ls_node *root, ls_config *config,
                      ls_report reports[SOURCE_COUNT]) {
    ls_reader file = {folder, &reports[FROM_FILE]};
    if (root->kind != LS_NODE_MAP && root->kind != LS_NODE_NULL) {
        ls_read_refuse(&file, root->line, "", root, "is not a map",
                       "keys such as \"server:\" and \"rooms:\"");
        return;
    }
    ls_read_server(&file, root, config);
    ls_environment_read(&(ls_reader){folder, &reports[FROM_VARIABLES]}, config);
    ls_rules_check_server(config, root, file.report);
    const char *rooms = ls_environment_get(LS_ROOMS_VARIABLE);
    if (rooms) {
        read_rooms_variable(&(ls_reader){folder, &reports[FROM_ROOMS_VARIABLE]}, rooms, &config->relay);
    } else {
        const ls_node *key = ls_node_find_key(root, "rooms");
        read_rooms(&file, key ? key->line : root->line, key ? key + 1 : NULL, &config->relay);
    }
}

static void read_text(const char *path, const char *text, ls_config *config,
                      ls_report reports[SOURCE_COUNT]) {
    char folder[LS_PATH_SIZE];
    if (!ls_path_folder_of(path, folder)) {
        ls_report_add(&reports[FROM_FILE], 0, "", "cannot tell the file's folder: %s", strerror(errno));
        return;
    }
    ls_tree tree;
    if (ls_tree_parse(text, &tree, &reports[FROM_FILE])) {
        read_root(folder, &tree.root, config, reports);
    }
    ls_tree_free(&tree);
}

bool ls_config_load(const char *path, ls_config *config, ls_config_error *error) {
    memset(config, 0, sizeof *config);
    error->text[0] = '\0';
    ls_report reports[SOURCE_COUNT] = {0};
    char *text = ls_source_read(path, &reports[FROM_FILE]);
    if (text) {
        read_text(path, text, config, reports);
    } else if (strcmp(path, LS_SYSTEM_CONFIG_PATH) == 0) {
        ls_report_add(&reports[FROM_FILE], 0, "",
                      "to use another file, give --config or set LOCKSTEPD_CONFIG");
    }
    free(text);
    const char *names[SOURCE_COUNT] = {path, "environment", LS_ROOMS_VARIABLE};
    for (source from = 0; from < SOURCE_COUNT; from++) {
        if (reports[from].count > 0) {
            ls_report_write(&reports[from], names[from], error);
            ls_config_free(config);
            return false;
        }
    }
    return true;
}

void ls_config_free(ls_config *config) {
    free(config->relay.rooms);
    config->relay.rooms = NULL;
    config->relay.room_count = 0;
}
