#include "config/rules.h"

#include <string.h>

#include "config/keys.h"
#include "config/units.h"

/* The key's line, or the room's if the key is absent or was merged in from above. */
static size_t line_in_room(const ls_node *room, const char *name) {
    const ls_node *key = ls_node_find_key(room, name);
    return key && key->line > room->line ? key->line : room->line;
}

static void check_min_players_and_speed(const ls_room_settings *room, const ls_node *map, ls_report *report) {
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

void ls_rules_check_room(const ls_relay_settings *relay, const ls_node *list, size_t index,
                         ls_report *report) {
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
    check_min_players_and_speed(room, map, report);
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

void ls_rules_check_server(const ls_config *config, const ls_node *root, ls_report *report) {
    check_tls(&config->admin_tls, "admin", root, report);
    check_tls(&config->websocket.tls, "websocket", root, report);
    check_cluster(config, root, report);
}
