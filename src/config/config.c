/* Loading, from the file to the settings, and the rules that span several keys. */
#include "config/config.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "config/environment.h"
#include "config/file_limits.h"
#include "config/files.h"
#include "config/reader.h"
#include "config/source.h"
#include "config/units.h"

#define ROOM_EXAMPLE "such as \"- name: duel\""

const char *ls_config_default_path(void) {
    const char *path = ls_environment_get("LOCKSTEPD_CONFIG");
    return path ? path : LS_SYSTEM_CONFIG_PATH;
}

/* The key's line, or the room's if the key is absent or was merged in from above. */
static size_t line_in_room(const ls_node *room, const char *name) {
    const ls_node *key = ls_node_find_key(room, name);
    return key && key->line > room->line ? key->line : room->line;
}

static void check_pace_and_quorum(const ls_room_settings *room, const ls_node *map, ls_report *report) {
    if (room->min_players > room->players) {
        ls_report_add(report, line_in_room(map, "min_players"), LS_ROOM_SECTION "min_players",
                      "%u is more than the room's %u players; lower it, or raise players",
                      (unsigned)room->min_players, (unsigned)room->players);
    }
    uint32_t fastest = LOCKSTEP_TICK_RATE_MAX * LOCKSTEP_SPEED_NORMAL / room->tick_rate;
    if (room->max_speed > fastest) {
        char text[LS_AMOUNT_TEXT_SIZE];
        ls_report_add(report, line_in_room(map, "max_speed"), LS_ROOM_SECTION "max_speed",
                      "this passes %d frames a second; at a tick_rate of %u the most is %s",
                      LOCKSTEP_TICK_RATE_MAX, (unsigned)room->tick_rate, ls_factor_format(fastest, text));
    }
}

static void check_desync_policy(const ls_room_settings *room, const ls_node *map, ls_report *report) {
    if (room->desync != LS_DESYNC_REPORT && room->hash_interval == 0) {
        ls_report_add(report, line_in_room(map, "desync"), LS_ROOM_SECTION "desync",
                      "this can never act, since a hash_interval of 0 compares no hashes; raise that");
    } else if (room->desync == LS_DESYNC_RESYNC && room->max_snapshot_size == 0) {
        ls_report_add(report, line_in_room(map, "desync"), LS_ROOM_SECTION "desync",
                      "resync needs snapshots, and a max_snapshot_size of 0 allows none; raise that");
    }
}

/* Whether the names that a queue makes lead to its own entry, and to no earlier one. */
static void check_queue_name(const ls_relay_settings *relay, const ls_node *list, size_t index,
                             ls_report *report) {
    const ls_room_settings *room = &relay->rooms[index];
    size_t line = line_in_room(&list->items[index], "queue");
    ls_name sample;
    if (!ls_settings_name_room(room, "000000000000", sample)) {
        ls_report_add(report, line, LS_ROOM_SECTION "queue",
                      "the relay names a queue's rooms, so the name must be a pattern, such as \"arena-*\", "
                      "with %d other bytes at most",
                      LOCKSTEP_NAME_MAX - LS_ROOM_SUFFIX_LENGTH);
        return;
    }
    for (size_t i = 0; i < index; i++) {
        size_t other = line_in_room(&list->items[i], "name");
        if (strcmp(relay->rooms[i].queue, room->queue) == 0) {
            ls_report_add(report, line, LS_ROOM_SECTION "queue",
                          "the room on line %zu has this queue already; give each its own", other);
        } else if (ls_pattern_matches(relay->rooms[i].name, sample)) {
            ls_report_add(report, line, LS_ROOM_SECTION "queue",
                          "the pattern on line %zu would take this queue's rooms; move this room above it",
                          other);
        }
    }
}

static void check_queue(const ls_room_settings *room, const ls_node *map, ls_report *report) {
    if (room->teams > 0 && !room->queue[0]) {
        ls_report_add(report, line_in_room(map, "teams"), LS_ROOM_SECTION "teams",
                      "only a queue deals out teams; add a queue, or remove this");
    } else if (room->teams > 0 && room->players % room->teams != 0) {
        ls_report_add(report, line_in_room(map, "teams"), LS_ROOM_SECTION "teams",
                      "%u players do not make %u equal teams", (unsigned)room->players,
                      (unsigned)room->teams);
    }
    if (room->queue[0] && room->api_only) {
        ls_report_add(report, line_in_room(map, "api_only"), LS_ROOM_SECTION "api_only",
                      "a queue makes its own rooms; remove one of the two");
    }
    if (room->queue[0] && strlen(room->metadata) > LOCKSTEP_LOBBY_METADATA_MAX) {
        ls_report_add(report, line_in_room(map, "metadata"), LS_ROOM_SECTION "metadata",
                      "a queue lists its rooms' metadata, which may therefore have %d bytes at most",
                      LOCKSTEP_LOBBY_METADATA_MAX);
    }
}

static void check_room(const ls_relay_settings *relay, const ls_node *list, size_t index, ls_report *report) {
    const ls_room_settings *room = &relay->rooms[index];
    const ls_node *map = &list->items[index];
    for (size_t i = 0; room->name[0] && i < index; i++) {
        if (strcmp(relay->rooms[i].name, room->name) == 0) {
            char quoted[LS_QUOTED_SIZE];
            ls_report_add(report, line_in_room(map, "name"), LS_ROOM_SECTION "name",
                          "duplicate room %s, already defined on line %zu; give each room its own name",
                          ls_text_quoted(quoted, sizeof quoted, room->name),
                          line_in_room(&list->items[i], "name"));
            break;
        }
    }
    if (room->players > relay->max_members) {
        ls_report_add(report, line_in_room(map, "players"), LS_ROOM_SECTION "players",
                      "%u players can never gather while server.max_members is %u; raise that limit",
                      (unsigned)room->players, (unsigned)relay->max_members);
    }
    check_pace_and_quorum(room, map, report);
    check_desync_policy(room, map, report);
    check_queue(room, map, report);
    if (room->queue[0] && room->name[0]) {
        check_queue_name(relay, list, index, report);
    }
    if (room->verifier.count > 0 && !room->record) {
        ls_report_add(
            report, line_in_room(map, "verifier"), LS_ROOM_SECTION "verifier",
            "a verifier reads the replay, and with record: false there is none; remove one of the two");
    }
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
            check_room(relay, list, i, reader->report);
        } else {
            ls_read_refuse(reader, item->line, "rooms[]", item, "is not a map",
                           "a room's keys, with a space after each colon, " ROOM_EXAMPLE);
        }
    }
}

static void check_tls(const ls_tls_files *files, const char *name, const ls_node *root, ls_report *report) {
    if (!files->certificate_file[0] != !files->key_file[0]) {
        const ls_node *section = ls_node_find_key(root, name);
        ls_report_add(report, section ? section->line : 0, name,
                      "TLS needs both certificate_file and key_file, and only one is set");
    }
}

static void check_cluster(const ls_config *config, const ls_node *root, ls_report *report) {
    const ls_cluster_settings *cluster = &config->cluster;
    const ls_node *section = ls_node_find_key(root, "cluster");
    size_t line = section ? section->line : 0;
    if (!ls_config_has_cluster(config)) {
        return;
    }
    if (!cluster->advertise.host[0]) {
        ls_report_add(report, line, "cluster.advertise",
                      "missing; other relays send players here, so give the HOST:PORT at which players reach "
                      "this relay");
    }
    if (config->websocket.listen.host[0] && !cluster->websocket_url[0]) {
        ls_report_add(
            report, line, "cluster.websocket_url",
            "missing; other relays send browsers here, so give the URL at which they reach websocket.listen");
    }
    if (cluster->ca_file[0] && !cluster->redis.has_tls) {
        ls_report_add(report, line, "cluster.ca_file",
                      "a redis:// URL has no TLS; write rediss://, or remove this");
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
    check_tls(&config->admin_tls, "admin", root, file.report);
    check_tls(&config->websocket.tls, "websocket", root, file.report);
    check_cluster(config, root, file.report);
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
