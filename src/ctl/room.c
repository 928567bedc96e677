/* lockstepctl room list and show. */
#include "ctl/room.h"

#include <string.h>

#include "ctl/table.h"

#define ROOM_HEADINGS "ROOM PHASE PLAYERS CONNECTED WATCHING PLAYED SPEED BEHIND DESYNCED"

void ls_room_target(char target[LS_TARGET_SIZE], const char *room, const char *verb) {
    bool fits_a_path = room[strspn(room, ".")] != '\0'; /* a proxy may remove . and .. from a path */
    snprintf(target, LS_TARGET_SIZE, "/v1/rooms");
    ls_target_add_segment(target, fits_a_path ? room : "-");
    if (verb) {
        ls_target_add_segment(target, verb);
    }
    ls_target_add_parameter(target, "room", fits_a_path ? NULL : room);
}

static void add_phase(ls_table *table, const json_t *room) {
    bool is_paused = ls_is_true_at(room, "paused") && strcmp(ls_text_in(room, "phase"), "running") == 0;
    ls_table_cell(table, "%s", is_paused ? "paused" : ls_text_in(room, "phase"));
}

static bool has_standing(const json_t *member, const char *standing) {
    return strcmp(ls_text_in(member, "standing"), standing) == 0;
}

static void add_desynced(ls_table *table, const json_t *first) {
    if (has_standing(first, "suspected")) {
        ls_table_cell(table, "(undecided)");
    } else {
        ls_table_value(table, json_object_get(first, "name"));
    }
}

static void print_rooms(const ls_invocation *arguments, json_t *answer) {
    (void)arguments;
    const json_t *rooms = json_object_get(answer, "rooms");
    const json_t *unreachable = json_object_get(answer, "unreachable"); /* only a cluster's list has it */
    ls_table table = ls_table_headed(unreachable ? ROOM_HEADINGS " RELAY" : ROOM_HEADINGS);
    for (size_t i = 0; i < json_array_size(rooms); i++) {
        const json_t *room = json_array_get(rooms, i);
        const json_t *worst = json_object_get(room, "worst");
        ls_table_value(&table, json_object_get(room, "room"));
        add_phase(&table, room);
        ls_table_cell(&table, "%lld/%lld", ls_whole_at(room, "players"), ls_whole_at(room, "seats"));
        ls_table_value(&table, json_object_get(room, "connected"));
        ls_table_value(&table, json_object_get(room, "spectators"));
        ls_table_duration(&table, ls_whole_at(room, "played_ms") / 1000);
        ls_table_value(&table, json_object_get(room, "speed"));
        if (ls_whole_at(worst, "frames_behind") > 0) {
            ls_table_cell(&table, "%lld (%s)", ls_whole_at(worst, "frames_behind"),
                          ls_text_in(worst, "name"));
        } else {
            ls_table_value(&table, NULL);
        }
        add_desynced(&table, json_object_get(room, "first_out_of_step"));
        if (unreachable) {
            ls_table_value(&table, json_object_get(room, "relay"));
        }
    }
    ls_table_print(&table);
    for (size_t i = 0; i < json_array_size(unreachable); i++) {
        ls_say("the relay %s does not answer, so its rooms are missing",
               ls_text_of(json_array_get(unreachable, i)));
    }
}

static int run_list(const ls_invocation *arguments) {
    return ls_api_list(arguments, "/v1/rooms", "rooms", UINT64_MAX, print_rooms);
}

const ls_command ls_room_list_command = {
    .name = "room list",
    .summary = "list the rooms",
    .description =
        "Lists every lobby, running match and standing room, with the player who is the most frames\n"
        "behind and the first who desynced. Where no side has a majority, nobody is named.",
    .uses_api = true,
    .run = run_list,
};

static const char *presence_of(const json_t *member, bool is_lobby) {
    if (!ls_is_true_at(member, "joined")) {
        return "expected";
    }
    if (!ls_is_true_at(member, "connected")) {
        return "disconnected";
    }
    if (!is_lobby || strcmp(ls_text_in(member, "role"), "player") != 0) {
        return "connected";
    }
    return ls_is_true_at(member, "ready") ? "ready" : "not ready";
}

/* From 1, or 0 if the seat is on no side. */
static size_t side_of(const json_t *room, const json_t *seat) {
    const json_t *sides = json_object_get(room, "sides");
    for (size_t i = 0; i < json_array_size(sides); i++) {
        const json_t *seats = json_array_get(sides, i);
        for (size_t j = 0; j < json_array_size(seats); j++) {
            if (json_equal(json_array_get(seats, j), seat)) {
                return i + 1;
            }
        }
    }
    return 0;
}

static void add_standing(ls_table *table, const json_t *room, const json_t *member) {
    const json_t *seat = json_object_get(member, "seat");
    long long frame = ls_whole_at(member, "differed_frame");
    size_t side = side_of(room, seat);
    if (has_standing(member, "diverged")) {
        ls_table_cell(table, "diverged at %lld", frame);
    } else if (side > 0) {
        ls_table_cell(table, "undecided at %lld, side %zu", frame, side);
    } else if (has_standing(member, "suspected")) {
        ls_table_cell(table, "undecided at %lld", frame);
    } else if (has_standing(member, "in_step")) {
        ls_table_cell(table, "in step at %lld", ls_whole_at(member, "checked_frame"));
    } else {
        ls_table_cell(table, "%s", json_is_integer(seat) ? "not checked" : "-");
    }
}

static void add_member(ls_table *table, const json_t *room, const json_t *member) {
    bool is_lobby = strcmp(ls_text_in(room, "phase"), "lobby") == 0;
    const json_t *seat = json_object_get(member, "seat");
    ls_table_value(table, json_is_integer(seat) ? seat : json_object_get(member, "role"));
    ls_table_value(table, json_object_get(member, "name"));
    ls_table_value(table, json_object_get(member, "team"));
    ls_table_cell(table, "%s", presence_of(member, is_lobby));
    ls_table_cell(table, "%.1fms", ls_number_at(member, "round_trip_us") / 1000);
    ls_table_cell(table, "%.1f%%", 100 * ls_number_at(member, "loss_up"));
    ls_table_cell(table, "%.1f%%", 100 * ls_number_at(member, "loss_down"));
    ls_table_value(table, json_object_get(member, "frames_behind"));
    ls_table_value(table, json_object_get(member, "inputs"));
    add_standing(table, room, member);
    ls_table_value(table, json_object_get(member, "address"));
}

static void print_room(const ls_invocation *arguments, json_t *room) {
    (void)arguments;
    ls_table table = {.columns = 2};
    ls_table_fields(&table, room, json_object_get(room, "relay") ? "room relay rule" : "room rule");
    ls_table_cell(&table, "phase");
    add_phase(&table, room);
    ls_table_fields(&table, room, "match access seed tick_rate speed seats game_version metadata frames");
    ls_table_cell(&table, "played");
    ls_table_duration(&table, ls_whole_at(room, "played_ms") / 1000);
    ls_table_fields(&table, room, "recorded replay");
    if (ls_text_in(room, "queue")[0]) {
        ls_table_fields(&table, room, "queue attributes code host host_seat is_private is_locked");
    }
    ls_table_print(&table);
    const json_t *members = json_object_get(room, "members");
    if (json_array_size(members) > 0) {
        putchar('\n');
        table =
            ls_table_headed("SEAT NAME TEAM STATE ROUND-TRIP LOSS-UP LOSS-DOWN BEHIND INPUTS DESYNC ADDRESS");
        for (size_t i = 0; i < json_array_size(members); i++) {
            add_member(&table, room, json_array_get(members, i));
        }
        ls_table_print(&table);
    }
}

static int run_show(const ls_invocation *arguments) {
    char target[LS_TARGET_SIZE];
    ls_room_target(target, arguments->operand, NULL);
    return ls_api_get(arguments, target, print_room);
}

const ls_command ls_room_show_command = {
    .name = "room show",
    .operand = "ROOM",
    .summary = "show a room and its members",
    .description = "Prints a room's match, and each member's round trip, loss and frames behind.",
    .uses_api = true,
    .run = run_show,
};
