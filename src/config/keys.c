#include "config/keys.h"

#include <string.h>

#include "config/units.h"
#include "config/values.h"

#define MEMBER(owner, field) (((owner *)NULL)->field)
#define FIELD(owner, field) .offset = offsetof(owner, field), .size = sizeof MEMBER(owner, field)
/* For a struct with `items` and `count`. */
#define LIST(owner, field, list_type)                                                                        \
    .offset = offsetof(owner, field) + offsetof(list_type, items),                                           \
    .count_offset = offsetof(owner, field) + offsetof(list_type, count),                                     \
    .size = sizeof MEMBER(list_type, items)[0], .capacity = LS_COUNT(MEMBER(list_type, items))
#define CONFIG(field) FIELD(ls_config, field)
#define ROOM(field) FIELD(ls_room_settings, field)
#define RANGE(low, high) .min = (low), .max = (high)

#define DAY (24 * LS_HOUR)

static const char *const log_levels[] = {[LS_LOG_ERROR] = "error",
                                         [LS_LOG_WARNING] = "warning",
                                         [LS_LOG_INFO] = "info",
                                         [LS_LOG_DEBUG] = "debug",
                                         NULL};
static const char *const log_formats[] = {[LS_LOG_TEXT] = "text", [LS_LOG_JSON] = "json", NULL};
static const char *const access_modes[] = {[LS_ACCESS_TOKEN] = "token", [LS_ACCESS_OPEN] = "open", NULL};
static const char *const desync_policies[] = {[LS_DESYNC_REPORT] = "report",
                                              [LS_DESYNC_KICK] = "kick",
                                              [LS_DESYNC_END] = "end",
                                              [LS_DESYNC_RESYNC] = "resync",
                                              NULL};

const ls_key ls_keys[] = {
    {"server.listen", &ls_type_address, LIST(ls_config, listen, ls_addresses), .default_port = 7777,
     .initial = "127.0.0.1:7777", .needs_restart = true},
    {"server.state_dir", &ls_type_path, CONFIG(state_dir), .initial = "./state", .needs_restart = true},
    {"server.workers", &ls_type_threads, CONFIG(workers), RANGE(1, LS_WORKERS_MAX), .initial = "1",
     .needs_restart = true},
    {"server.socket_buffer", &ls_type_size, CONFIG(socket_buffer_size), RANGE(4 * LS_KIB, LS_GIB),
     .initial = "4MiB", .needs_restart = true},
    {"server.token_secret_files", &ls_type_secret_path, LIST(ls_config, token_secret_files, ls_secret_files),
     .may_be_empty = true},
    /* A reload compares this path, so it stays as written, and secrets.c looks for its credential. */
    {"server.ticket_secret_file", &ls_type_path, CONFIG(ticket_secret_file), .may_be_empty = true,
     .needs_restart = true},
    {"server.token_audience", &ls_type_label, CONFIG(relay.token_audience), .may_be_empty = true},
    {"server.max_rooms", &ls_type_whole, CONFIG(relay.max_rooms), RANGE(1, 1000000)},
    {"server.max_members", &ls_type_whole, CONFIG(relay.max_members), RANGE(1, 1000000)},
    {"server.max_load", &ls_type_factor, CONFIG(relay.max_load), RANGE(1, 1000)},
    {"server.handshake_rate", &ls_type_whole, CONFIG(relay.handshake_rate), RANGE(10, 100000)},
    {"server.max_address_share", &ls_type_factor, CONFIG(relay.max_address_share), RANGE(1, 1000)},
    {"server.token_reserve", &ls_type_factor, CONFIG(relay.token_reserve), RANGE(0, 1000)},
    {"server.max_snapshot_memory", &ls_type_size, CONFIG(relay.max_snapshot_memory),
     RANGE(LS_MIB, 1000 * LS_GIB)},
    {"server.drain_timeout", &ls_type_duration, CONFIG(drain_timeout_ns), RANGE(0, DAY), .initial = "1m"},

    {"admin.listen", &ls_type_address, CONFIG(admin_listen), .default_port = 7780,
     .initial = "127.0.0.1:7780", .may_be_off = true, .needs_restart = true},
    {"admin.timeout", &ls_type_duration, CONFIG(admin_timeout_ns), RANGE(100 * LS_MS, 10 * LS_MINUTE),
     .initial = "10s"},
    {"admin.secret_file", &ls_type_secret_path, CONFIG(admin_secret_file), .may_be_empty = true},
    {"admin.certificate_file", &ls_type_secret_path, CONFIG(admin_tls.certificate_file),
     .may_be_empty = true},
    {"admin.key_file", &ls_type_secret_path, CONFIG(admin_tls.key_file), .may_be_empty = true},

    {"websocket.listen", &ls_type_address, CONFIG(websocket.listen), .default_port = 7778, .initial = "off",
     .may_be_off = true, .needs_restart = true},
    {"websocket.origins", &ls_type_origin, LIST(ls_config, websocket.origins, ls_origins),
     .may_be_empty = true},
    {"websocket.certificate_file", &ls_type_secret_path, CONFIG(websocket.tls.certificate_file),
     .may_be_empty = true},
    {"websocket.key_file", &ls_type_secret_path, CONFIG(websocket.tls.key_file), .may_be_empty = true},
    {"websocket.max_connections", &ls_type_whole, CONFIG(websocket.max_connections), RANGE(1, 1000000),
     .initial = "10000", .needs_restart = true},
    {"websocket.max_per_address", &ls_type_whole, CONFIG(websocket.max_per_address), RANGE(1, 1000000),
     .initial = "256"},
    {"websocket.behind_proxy", &ls_type_flag, CONFIG(websocket.behind_proxy)},
    {"websocket.timeout", &ls_type_duration, CONFIG(websocket.timeout_ns), RANGE(100 * LS_MS, 10 * LS_MINUTE),
     .initial = "10s"},

    {"cluster.redis", &ls_type_redis_url, CONFIG(cluster.redis), .may_be_empty = true, .needs_restart = true},
    {"cluster.ca_file", &ls_type_path, CONFIG(cluster.ca_file), .may_be_empty = true, .needs_restart = true},
    {"cluster.prefix", &ls_type_label, CONFIG(cluster.prefix), .initial = "lockstep:", .needs_restart = true},
    {"cluster.advertise", &ls_type_public_address, CONFIG(cluster.advertise), .default_port = 7777,
     .may_be_empty = true, .needs_restart = true},
    {"cluster.websocket_url", &ls_type_websocket_url, CONFIG(cluster.websocket_url), .may_be_empty = true,
     .needs_restart = true},

    {"log.level", &ls_type_choice, CONFIG(log_level), .choices = log_levels, .initial = "info"},
    {"log.format", &ls_type_choice, CONFIG(log_format), .choices = log_formats, .initial = "text",
     .needs_restart = true},

    {"replays.write_deadline", &ls_type_duration, CONFIG(relay.write_deadline_ns),
     RANGE(10 * LS_MS, 10 * LS_SECOND)},
    {"replays.max_backlog", &ls_type_size, CONFIG(relay.max_backlog_size), RANGE(LS_MIB, 1000 * LS_GIB)},
    {"replays.max_age", &ls_type_duration, CONFIG(retention.max_age_ns), RANGE(LS_SECOND, 36500 * DAY),
     .initial = "720h"},
    {"replays.max_size", &ls_type_size, CONFIG(retention.max_size), RANGE(0, 1000000 * LS_GIB),
     .initial = "10GiB"},

    {"verifiers.max_running", &ls_type_whole, CONFIG(verifiers.max_running), RANGE(1, 256), .initial = "2"},
    {"verifiers.timeout", &ls_type_duration, CONFIG(verifiers.timeout_ns), RANGE(100 * LS_MS, DAY),
     .initial = "1m"},
    {"verifiers.max_output", &ls_type_size, CONFIG(verifiers.max_output_size), RANGE(LS_KIB, LS_GIB),
     .initial = "16MiB"},
    {"verifiers.sandbox", &ls_type_flag, CONFIG(verifiers.sandbox), .initial = "true"},
    {"verifiers.readable", &ls_type_path, LIST(ls_config, verifiers.readable, ls_readable_paths),
     .may_be_empty = true},

    {"webhook.url", &ls_type_url, CONFIG(webhook.url), .may_be_empty = true},
    {"webhook.secret_file", &ls_type_secret_path, CONFIG(webhook.secret_file), .may_be_empty = true},
    {"webhook.ca_file", &ls_type_path, CONFIG(webhook.ca_file), .may_be_empty = true},
    {"webhook.timeout", &ls_type_duration, CONFIG(webhook.timeout_ns), RANGE(100 * LS_MS, 10 * LS_MINUTE),
     .initial = "10s"},
    {"webhook.first_retry", &ls_type_duration, CONFIG(webhook.first_retry_ns), RANGE(10 * LS_MS, LS_MINUTE),
     .initial = "1s"},
    {"webhook.max_queued", &ls_type_whole, CONFIG(webhook.max_queued), RANGE(1, 1000000), .initial = "10000"},

    {"rooms[].name", &ls_type_label, ROOM(name), .required = true},
    {"rooms[].queue", &ls_type_label, ROOM(queue), .may_be_empty = true},
    {"rooms[].players", &ls_type_whole, ROOM(players), RANGE(1, LOCKSTEP_SEATS_MAX)},
    {"rooms[].tick_rate", &ls_type_whole, ROOM(tick_rate), RANGE(1, LOCKSTEP_TICK_RATE_MAX)},
    {"rooms[].access", &ls_type_choice, ROOM(access), .choices = access_modes},
    {"rooms[].max_duration", &ls_type_duration, ROOM(max_duration_ns), RANGE(100 * LS_MS, DAY)},
    {"rooms[].game_version", &ls_type_label, ROOM(game_version), .may_be_empty = true},
    {"rooms[].seed", &ls_type_seed, ROOM(seed), .may_be_empty = true},
    {"rooms[].spectators", &ls_type_whole, ROOM(spectators), RANGE(0, LS_SPECTATORS_MAX)},
    {"rooms[].late_join", &ls_type_flag, ROOM(late_join)},
    {"rooms[].max_input_size", &ls_type_size, ROOM(max_input_size), RANGE(0, LOCKSTEP_INPUT_MAX)},
    {"rooms[].compress_inputs", &ls_type_flag, ROOM(compress_inputs)},
    {"rooms[].frame_budget_size", &ls_type_size, ROOM(frame_budget_size), RANGE(1, LOCKSTEP_INPUT_MAX)},
    {"rooms[].frame_budget_inputs", &ls_type_whole, ROOM(frame_budget_inputs),
     RANGE(1, LS_FRAME_BUDGET_INPUTS_MAX)},
    {"rooms[].disconnect_timeout", &ls_type_duration, ROOM(disconnect_timeout_ns),
     RANGE(LS_SECOND, 10 * LS_MINUTE)},
    {"rooms[].loading_timeout", &ls_type_duration, ROOM(loading_timeout_ns), RANGE(LS_SECOND, DAY)},
    {"rooms[].rejoin_timeout", &ls_type_duration, ROOM(rejoin_timeout_ns), RANGE(LS_SECOND, DAY)},
    {"rooms[].abandon_timeout", &ls_type_duration, ROOM(abandon_timeout_ns), RANGE(LS_SECOND, DAY)},
    {"rooms[].max_history_size", &ls_type_size, ROOM(max_history_size), RANGE(4 * LS_MIB, 4 * LS_GIB)},
    {"rooms[].max_bandwidth", &ls_type_size, ROOM(max_bandwidth), RANGE(8 * LS_KIB, LS_GIB)},
    {"rooms[].metadata", &ls_type_text, ROOM(metadata), .may_be_empty = true},
    {"rooms[].min_players", &ls_type_whole, ROOM(min_players), RANGE(0, LOCKSTEP_SEATS_MAX)},
    {"rooms[].start_timeout", &ls_type_duration, ROOM(start_timeout_ns), RANGE(0, DAY)},
    {"rooms[].lobby_timeout", &ls_type_duration, ROOM(lobby_timeout_ns), RANGE(LS_SECOND, DAY)},
    {"rooms[].ready_timeout", &ls_type_duration, ROOM(ready_timeout_ns), RANGE(LS_SECOND, DAY)},
    {"rooms[].teams", &ls_type_whole, ROOM(teams), RANGE(0, LOCKSTEP_SEATS_MAX)},
    {"rooms[].message_rate", &ls_type_whole, ROOM(message_rate), RANGE(0, 100)},
    {"rooms[].spectator_delay", &ls_type_duration, ROOM(spectator_delay_ns), RANGE(0, LS_HOUR)},
    {"rooms[].pauses", &ls_type_whole, ROOM(pauses), RANGE(0, 100)},
    {"rooms[].pause_limit", &ls_type_duration, ROOM(pause_limit_ns), RANGE(100 * LS_MS, DAY)},
    {"rooms[].min_speed", &ls_type_factor, ROOM(min_speed), RANGE(LOCKSTEP_SPEED_MIN, LOCKSTEP_SPEED_NORMAL)},
    {"rooms[].max_speed", &ls_type_factor, ROOM(max_speed), RANGE(LOCKSTEP_SPEED_NORMAL, LOCKSTEP_SPEED_MAX)},
    {"rooms[].hash_interval", &ls_type_whole, ROOM(hash_interval), RANGE(0, 14400)},
    {"rooms[].desync", &ls_type_choice, ROOM(desync), .choices = desync_policies},
    {"rooms[].max_snapshot_size", &ls_type_size, ROOM(max_snapshot_size), RANGE(0, 32 * LS_MIB)},
    {"rooms[].snapshot_age", &ls_type_duration, ROOM(snapshot_age_ns), RANGE(100 * LS_MS, DAY)},
    {"rooms[].snapshot_timeout", &ls_type_duration, ROOM(snapshot_timeout_ns),
     RANGE(100 * LS_MS, 10 * LS_MINUTE)},
    {"rooms[].result_grace", &ls_type_duration, ROOM(result_grace_ns), RANGE(0, 10 * LS_MINUTE)},
    {"rooms[].result_timeout", &ls_type_duration, ROOM(result_timeout_ns), RANGE(LS_SECOND, DAY)},
    {"rooms[].linger", &ls_type_duration, ROOM(linger_ns), RANGE(LS_SECOND, LS_HOUR)},
    {"rooms[].record", &ls_type_flag, ROOM(record)},
    {"rooms[].api_only", &ls_type_flag, ROOM(api_only)},
    {"rooms[].verifier", &ls_type_command, ROOM(verifier), .may_be_empty = true},
};

const size_t ls_key_count = LS_COUNT(ls_keys);
_Static_assert(LS_COUNT(ls_keys) <= LS_KEYS_MAX, "raise LS_KEYS_MAX");

size_t ls_key_name_size(const char *path) {
    return strcspn(path, ".[");
}

static bool starts_with_name(const char *path, const char *name) {
    size_t size = ls_key_name_size(path);
    return strncmp(path, name, size) == 0 && name[size] == '\0';
}

bool ls_key_in_section(const ls_key *key, const char *section) {
    return strncmp(key->path, section, strlen(section)) == 0;
}

const ls_key *ls_key_find(const char *section, const char *name) {
    size_t start = strlen(section);
    for (const ls_key *key = ls_keys; key < ls_keys + ls_key_count; key++) {
        if (ls_key_in_section(key, section) && starts_with_name(key->path + start, name) &&
            key->path[start + strlen(name)] != '[') {
            return key;
        }
    }
    return NULL;
}

const char *ls_key_locate_name(const ls_key *key, const char *name) {
    const char *at = key->path;
    while (at && !starts_with_name(at, name)) {
        const char *dot = strchr(at, '.');
        at = dot ? dot + 1 : NULL;
    }
    return at;
}
