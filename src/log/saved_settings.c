#include "log/saved_settings.h"

#include <string.h>

#define DAY_NS (24 * LS_HOUR)
#define FIELD(name, min, max)                                                                                \
    { offsetof(ls_room_settings, name), sizeof((ls_room_settings *)NULL)->name, min, max }

/* The order is that of the state files: add to the end only. The ranges are what the relay relies on. */
static const struct {
    size_t offset;
    size_t size;
    uint64_t min;
    uint64_t max;
} fields[] = {
    FIELD(players, 1, LOCKSTEP_SEATS_MAX),
    FIELD(tick_rate, 1, LOCKSTEP_TICK_RATE_MAX),
    FIELD(access, LS_ACCESS_TOKEN, LS_ACCESS_OPEN),
    FIELD(max_duration_ns, 0, DAY_NS),
    FIELD(spectators, 0, LS_SPECTATORS_MAX),
    FIELD(late_join, 0, 1),
    FIELD(max_input_size, 0, LOCKSTEP_INPUT_MAX),
    FIELD(frame_budget_size, 0, LOCKSTEP_INPUT_MAX),
    FIELD(frame_budget_inputs, 1, LS_FRAME_BUDGET_INPUTS_MAX),
    FIELD(disconnect_timeout_ns, 1, DAY_NS),
    FIELD(loading_timeout_ns, 1, DAY_NS),
    FIELD(rejoin_timeout_ns, 1, DAY_NS),
    FIELD(abandon_timeout_ns, 1, DAY_NS),
    FIELD(max_history_size, 1, UINT64_MAX),
    FIELD(max_bandwidth, 1, UINT64_MAX),
    FIELD(min_players, 0, LOCKSTEP_SEATS_MAX),
    FIELD(start_timeout_ns, 0, DAY_NS),
    FIELD(lobby_timeout_ns, 1, DAY_NS),
    FIELD(message_rate, 0, UINT32_MAX),
    FIELD(spectator_delay_ns, 0, DAY_NS),
    FIELD(pauses, 0, UINT32_MAX),
    FIELD(pause_limit_ns, 0, DAY_NS),
    FIELD(min_speed, LOCKSTEP_SPEED_MIN, LOCKSTEP_SPEED_MAX),
    FIELD(max_speed, LOCKSTEP_SPEED_MIN, LOCKSTEP_SPEED_MAX),
    FIELD(hash_interval, 0, UINT32_MAX),
    FIELD(desync, LS_DESYNC_REPORT, LS_DESYNC_RESYNC),
    FIELD(max_snapshot_size, 0, LOCKSTEP_SNAPSHOT_MAX),
    FIELD(snapshot_age_ns, 0, DAY_NS),
    FIELD(snapshot_timeout_ns, 0, DAY_NS),
    FIELD(result_grace_ns, 0, DAY_NS),
    FIELD(linger_ns, 1, DAY_NS),
    FIELD(result_timeout_ns, 0, DAY_NS),
    FIELD(teams, 0, LOCKSTEP_SEATS_MAX),
    FIELD(ready_timeout_ns, 1, DAY_NS),
    FIELD(compress_inputs, 0, 1),
};

_Static_assert(LS_COUNT(fields) <= LS_SAVED_SETTINGS_MAX, "raise LS_SAVED_SETTINGS_MAX");

typedef union number {
    bool flag;
    uint32_t narrow;
    uint64_t wide;
} number;

size_t ls_settings_save(const ls_room_settings *settings, uint64_t numbers[LS_SAVED_SETTINGS_MAX]) {
    for (size_t i = 0; i < LS_COUNT(fields); i++) {
        number value = {.wide = 0};
        size_t size = fields[i].size;
        memcpy(&value, (const char *)settings + fields[i].offset, size);
        numbers[i] = size == sizeof value.wide     ? value.wide
                     : size == sizeof value.narrow ? value.narrow
                                                   : value.flag;
    }
    return LS_COUNT(fields);
}

bool ls_settings_load(ls_room_settings *settings, const uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count && i < LS_COUNT(fields); i++) {
        size_t size = fields[i].size;
        number value = size == sizeof(uint64_t)   ? (number){.wide = numbers[i]}
                       : size == sizeof(uint32_t) ? (number){.narrow = (uint32_t)numbers[i]}
                                                  : (number){.flag = numbers[i] != 0};
        if (numbers[i] < fields[i].min || numbers[i] > fields[i].max) {
            return false;
        }
        memcpy((char *)settings + fields[i].offset, &value, size);
    }
    return true;
}
