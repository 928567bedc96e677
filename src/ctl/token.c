/* lockstepctl token */
#include <lockstep/error.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "config/secrets.h"
#include "crypto/token.h"
#include "ctl/api.h"
#include "ctl/table.h"

enum {
    ROOM,
    QUEUE,
    PLAYER,
    ROLE,
    TTL,
    SEAT,
    TEAM,
    DATA,
    MATCH
};

static const ls_option options[] = {
    [ROOM] = {"room", "NAME", "the room that it admits to", false},
    [QUEUE] = {"queue", "NAME", "in place of --room: the queue whose games it admits to", false},
    [PLAYER] = {"player", "NAME", "whom it admits", true},
    [ROLE] = {"role", "ROLE", "player (the default), spectator or referee", false},
    [TTL] = {"ttl", "DURATION", "how long it can be used to join, such as 90s or 2h (default 1h)", false},
    [SEAT] = {"seat", "N", "the seat to take, from 0 (default: the lowest that is free)", false},
    [TEAM] = {"team", "N", "a number for the roster", false},
    [DATA] = {"data", "TEXT", "text for the roster, such as a loadout", false},
    [MATCH] = {"match", "ID", "the one match that it admits to", false},
};

static bool read_names(const ls_invocation *arguments, ls_claims *claims) {
    const char *role = arguments->values[ROLE];
    if (!ls_option_either(arguments, ROOM, QUEUE) || !ls_option_excludes(arguments, MATCH, QUEUE) ||
        !ls_option_excludes(arguments, SEAT, QUEUE)) {
        return false;
    }
    size_t given = arguments->values[QUEUE] ? QUEUE : ROOM;
    char *name = given == QUEUE ? claims->queue : claims->room;
    if (!ls_label_copy(name, arguments->values[given]) || !name[0]) {
        ls_say("--%s: %s", options[given].name, lockstep_status_text(LOCKSTEP_ERROR_ROOM_NAME));
        return false;
    }
    if (!ls_label_copy(claims->player, arguments->values[PLAYER]) || !claims->player[0]) {
        ls_say("--player: %s", lockstep_status_text(LOCKSTEP_ERROR_PLAYER_NAME));
        return false;
    }
    if (role && !ls_role_parse(role, &claims->role)) {
        ls_say("--role is player, spectator or referee, not \"%s\"", role);
        return false;
    }
    return true;
}

static bool read_claims(const ls_invocation *arguments, ls_claims *claims) {
    const char *match = arguments->values[MATCH];
    const char *data = arguments->values[DATA] ? arguments->values[DATA] : "";
    uint64_t ttl_s = LS_HOUR / LS_SECOND;
    uint64_t seat = 0;
    uint64_t team = 0;
    if (!read_names(arguments, claims) ||
        !ls_option_number(arguments, SEAT, 0, LOCKSTEP_SEATS_MAX - 1, &seat) ||
        !ls_option_number(arguments, TEAM, 0, UINT32_MAX, &team) ||
        !ls_option_seconds(arguments, TTL, &ttl_s)) {
        return false;
    }
    claims->has_match = match != NULL;
    if (match && !ls_match_id_parse(match, claims->match_id)) {
        ls_say("--match takes a match's id, which has 32 hex digits, not \"%s\"", match);
        return false;
    }
    if (!ls_option_fits(arguments, DATA, sizeof claims->data)) {
        return false;
    }
    claims->data_size = strlen(data);
    memcpy(claims->data, data, claims->data_size);
    claims->issued_s = (uint64_t)time(NULL);
    claims->expires_s = claims->issued_s + ttl_s;
    claims->has_seat = arguments->values[SEAT] != NULL;
    claims->seat = (uint32_t)seat;
    claims->team = (uint32_t)team;
    return true;
}

static void print_token(const ls_invocation *arguments, json_t *answer) {
    (void)arguments;
    ls_print_line("%s", ls_text_in(answer, "token"));
}

static json_t *seat_json(const ls_claims *claims) {
    return claims->has_seat ? json_integer(claims->seat) : json_null();
}

static int mint_remotely(const ls_invocation *arguments, const ls_claims *claims) {
    const char *data = arguments->values[DATA];
    json_t *body = json_pack(
        "{s:s*, s:s*, s:s, s:s, s:o, s:I, s:s*, s:s*, s:I}", "room", arguments->values[ROOM], "queue",
        arguments->values[QUEUE], "player", claims->player, "role", ls_role_name(claims->role), "seat",
        seat_json(claims), "team", (json_int_t)claims->team, "data", data, "match", arguments->values[MATCH],
        "ttl_s", (json_int_t)(claims->expires_s - claims->issued_s));
    return ls_api_post(arguments, "/v1/tokens", body, print_token);
}

static int mint(const ls_invocation *arguments, const ls_config *config, ls_claims *claims) {
    ls_config_error error;
    ls_secret secret;
    if (!ls_secrets_read_signing(config, &secret, &error)) {
        fprintf(stderr, "%s\n", error.text);
        return EXIT_FAILURE;
    }
    char token[LOCKSTEP_TOKEN_MAX + 1];
    ls_label_copy(claims->audience, config->relay.token_audience);
    const char *problem = ls_token_mint(claims, (ls_bytes){secret.text, secret.size}, token);
    sodium_memzero(&secret, sizeof secret);
    if (problem) {
        ls_say("%s", problem);
        return EXIT_FAILURE;
    }
    if (claims->queue[0] && !ls_settings_find_queue(&config->relay, claims->queue)) {
        ls_say("note: no room in the config has the queue \"%s\"", claims->queue);
    } else if (claims->room[0] && !ls_settings_find_room(&config->relay, claims->room)) {
        ls_say("note: no room in the config fits \"%s\"", claims->room);
    }
    return ls_api_print(arguments,
                        json_pack("{s:s, s:o, s:s, s:I}", "player", claims->player, "seat", seat_json(claims),
                                  "token", token, "expires_unix_s", (json_int_t)claims->expires_s),
                        print_token);
}

static int run(const ls_invocation *arguments) {
    ls_claims claims = {0};
    ls_config config;
    ls_config_error error;
    if (!read_claims(arguments, &claims)) {
        return LS_EXIT_USAGE;
    }
    if (arguments->admin || arguments->secret_file) {
        return mint_remotely(arguments, &claims);
    }
    if (!ls_config_load(arguments->config_path, &config, &error)) {
        fprintf(stderr, "%s\n", error.text);
        return EXIT_FAILURE;
    }
    int status = mint(arguments, &config, &claims);
    ls_config_free(&config);
    return status;
}

const ls_command ls_token_command = {
    .name = "token",
    .summary = "print a join token",
    .description =
        "Prints a JWT that admits one player to one room or queue, signed with the secret that the config\n"
        "(--config FILE) names. With --admin or --secret-file, the server signs it instead.",
    .uses_api = true,
    .options = options,
    .option_count = LS_COUNT(options),
    .run = run,
};
