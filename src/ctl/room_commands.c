/* lockstepctl room start, pause, resume, speed, kick, end, input and move. */
#include <string.h>

#include "config/units.h"
#include "ctl/room.h"
#include "ctl/table.h"

enum {
    MATCH,
    PLAYER,
    ROLE,
    SEAT
};
enum {
    TEXT = MATCH + 1,
    BASE64,
    KEY
};
enum {
    RELAY = MATCH + 1
};

#define MATCH_OPTION [MATCH] = {"match", "ID", "do nothing unless the room holds this match", false}

static const ls_option plain_options[] = {MATCH_OPTION};

static const ls_option kick_options[] = {
    MATCH_OPTION,
    [PLAYER] = {"player", "NAME", "the member of this name", false},
    [ROLE] = {"role", "ROLE", "with --player: player, spectator or referee", false},
    [SEAT] = {"seat", "N", "whoever has this seat", false},
};

static const ls_option input_options[] = {
    MATCH_OPTION,
    [TEXT] = {"text", "TEXT", "the input, as UTF-8", false},
    [BASE64] = {"base64", "DATA", "the input, as any bytes", false},
    [KEY] = {"key", "KEY", "makes it safe to repeat: one input goes in for each key", false},
};

static const ls_option move_options[] = {
    MATCH_OPTION,
    [RELAY] = {"relay", "HOST:PORT", "where to, as status lists it; by default one with spare capacity",
               false},
};

static void print_done(const ls_invocation *arguments, json_t *answer) {
    const char *outcome = ls_is_true_at(answer, "repeated") ? "already done" : "done";
    if (json_object_get(answer, "sequence")) {
        ls_print_line("%s: input %lld of match %s", outcome, ls_whole_at(answer, "sequence"),
                      ls_text_in(answer, "match"));
    } else if (json_object_get(answer, "relay")) {
        ls_print_line("%s: match %s is on %s", outcome, ls_text_in(answer, "match"),
                      ls_text_in(answer, "relay"));
    } else {
        ls_print_line("%s: %s, match %s", outcome, strchr(arguments->command->name, ' ') + 1,
                      ls_text_in(answer, "match"));
    }
}

static int post(const ls_invocation *arguments, const char *verb, json_t *body) {
    char target[LS_TARGET_SIZE];
    const char *match = arguments->values[MATCH];
    if (match && json_object_set_new(body, "match", json_string(match)) != 0) {
        json_decref(body);
        body = NULL;
    }
    ls_room_target(target, arguments->operand, verb);
    return ls_api_post(arguments, target, body, print_done);
}

static int run_plain(const ls_invocation *arguments) {
    return post(arguments, strchr(arguments->command->name, ' ') + 1, json_object());
}

static int run_speed(const ls_invocation *arguments) {
    uint64_t thousandths = 0;
    const char *mistake = ls_factor_read(arguments->second_operand, &thousandths);
    if (mistake) {
        ls_say("the speed \"%s\" %s", arguments->second_operand, mistake);
        return LS_EXIT_USAGE;
    }
    return post(arguments, "speed", json_pack("{s:f}", "speed", (double)thousandths / LOCKSTEP_SPEED_NORMAL));
}

static int run_kick(const ls_invocation *arguments) {
    uint64_t seat = 0;
    const char *player = arguments->values[PLAYER];
    if (!ls_option_either(arguments, PLAYER, SEAT) ||
        !ls_option_number(arguments, SEAT, 0, LOCKSTEP_SEATS_MAX - 1, &seat)) {
        return LS_EXIT_USAGE;
    }
    return post(arguments, "kick",
                json_pack("{s:s?, s:s?, s:o*}", "player", player, "role", arguments->values[ROLE], "seat",
                          player ? NULL : json_integer((json_int_t)seat)));
}

static int run_input(const ls_invocation *arguments) {
    const char *const *values = arguments->values;
    if (!ls_option_either(arguments, TEXT, BASE64)) {
        return LS_EXIT_USAGE;
    }
    return post(
        arguments, "inputs",
        json_pack("{s:s?, s:s?, s:s?}", "text", values[TEXT], "data", values[BASE64], "key", values[KEY]));
}

static int run_move(const ls_invocation *arguments) {
    return post(arguments, "move", json_pack("{s:s?}", "relay", arguments->values[RELAY]));
}

#define ON_A_ROOM(table)                                                                                     \
    .operand = "ROOM", .uses_api = true, .options = (table), .option_count = LS_COUNT(table)

const ls_command ls_room_start_command = {
    .name = "room start",
    .summary = "start a match now",
    .description = "Starts a lobby's match with the players who are there, ready or not.",
    .run = run_plain,
    ON_A_ROOM(plain_options),
};

const ls_command ls_room_pause_command = {
    .name = "room pause",
    .summary = "pause a match",
    .description = "Pauses a match with no time limit. Its players cannot resume it.",
    .run = run_plain,
    ON_A_ROOM(plain_options),
};

const ls_command ls_room_resume_command = {
    .name = "room resume",
    .summary = "resume a match",
    .description = "Resumes a match, whoever paused it.",
    .run = run_plain,
    ON_A_ROOM(plain_options),
};

const ls_command ls_room_speed_command = {
    .name = "room speed",
    .second_operand = "FACTOR",
    .summary = "set a match's speed",
    .description = "Sets a match's speed, from 0.25 to 8, whatever range its players have.",
    .run = run_speed,
    ON_A_ROOM(plain_options),
};

const ls_command ls_room_kick_command = {
    .name = "room kick",
    .summary = "remove a member",
    .description = "Removes the member that --player or --seat names, and bars it from this match. A kicked\n"
                   "spectator is barred only from watching. If two members share the name, add --role.",
    .run = run_kick,
    ON_A_ROOM(kick_options),
};

const ls_command ls_room_end_command = {
    .name = "room end",
    .summary = "end a match",
    .description = "Ends a match, or closes a lobby.",
    .run = run_plain,
    ON_A_ROOM(plain_options),
};

const ls_command ls_room_input_command = {
    .name = "room input",
    .summary = "put the server's input into a match",
    .description = "Puts --text or --base64 into the match's next frame, as an input of seat 255.",
    .run = run_input,
    ON_A_ROOM(input_options),
};

const ls_command ls_room_move_command = {
    .name = "room move",
    .summary = "move a match to another relay",
    .description =
        "Moves a lobby or a match, with its members, to another relay of the cluster. Returns once\n"
        "that relay has it.",
    .run = run_move,
    ON_A_ROOM(move_options),
};
