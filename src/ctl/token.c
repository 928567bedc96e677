/* lockstepctl token */
#include <lockstep/error.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "config/secrets.h"
#include "ctl/command.h"
#include "token/token.h"

enum {
    ROOM,
    PLAYER,
    ROLE,
    TTL,
    SEAT,
    TEAM,
    DATA
};

static const ls_option options[] = {
    [ROOM] = {"room", "NAME", "the room that it admits to", true},
    [PLAYER] = {"player", "NAME", "whom it admits", true},
    [ROLE] = {"role", "ROLE", "player (the default), spectator or referee", false},
    [TTL] = {"ttl", "DURATION", "how long it can be used to join, such as 90s or 2h (default 1h)", false},
    [SEAT] = {"seat", "N", "the seat to take, from 0 (default: the lowest that is free)", false},
    [TEAM] = {"team", "N", "a number for the roster", false},
    [DATA] = {"data", "TEXT", "text for the roster, such as a loadout", false},
};

static bool read_names(const ls_invocation *arguments, ls_claims *claims) {
    const char *role = arguments->values[ROLE];
    if (!ls_label_copy(claims->room, arguments->values[ROOM]) || !claims->room[0]) {
        ls_say("--room: %s", lockstep_status_text(LOCKSTEP_ERROR_ROOM_NAME));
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
    const char *ttl = arguments->values[TTL];
    const char *data = arguments->values[DATA] ? arguments->values[DATA] : "";
    uint64_t ttl_ns = LS_HOUR;
    uint64_t seat = 0;
    uint64_t team = 0;
    if (!read_names(arguments, claims) ||
        !ls_option_number(arguments, SEAT, 0, LOCKSTEP_SEATS_MAX - 1, &seat) ||
        !ls_option_number(arguments, TEAM, 0, UINT32_MAX, &team)) {
        return false;
    }
    if (ttl && (!ls_duration_parse(ttl, &ttl_ns) || ttl_ns == 0)) {
        ls_say("--ttl takes a duration with a unit, such as 90s, 15m or 2h, not \"%s\"", ttl);
        return false;
    }
    claims->data_size = strlen(data);
    if (claims->data_size > sizeof claims->data) {
        ls_say("--data has %zu bytes, and the most is %zu", claims->data_size, sizeof claims->data);
        return false;
    }
    memcpy(claims->data, data, claims->data_size);
    claims->issued_s = (uint64_t)time(NULL);
    claims->expires_s = claims->issued_s + (ttl_ns - 1) / LS_SECOND + 1;
    claims->has_seat = arguments->values[SEAT] != NULL;
    claims->seat = (uint32_t)seat;
    claims->team = (uint32_t)team;
    return true;
}

static int print_token(const ls_config *config, const ls_claims *claims) {
    ls_config_error error;
    ls_secret secret;
    if (!ls_secrets_read_signing(config, &secret, &error)) {
        fprintf(stderr, "%s\n", error.text);
        return EXIT_FAILURE;
    }
    char token[LOCKSTEP_TOKEN_MAX + 1];
    const char *problem = ls_token_mint(claims, (ls_bytes){secret.text, secret.size}, token);
    sodium_memzero(&secret, sizeof secret);
    if (problem) {
        ls_say("%s", problem);
        return EXIT_FAILURE;
    }
    if (!ls_settings_find_room(&config->relay, claims->room)) {
        ls_say("note: no room in the config fits \"%s\"", claims->room);
    }
    if (puts(token) < 0 || fflush(stdout) != 0) {
        perror("lockstepctl: standard output");
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

static int run(const ls_invocation *arguments) {
    ls_claims claims = {0};
    ls_config config;
    ls_config_error error;
    if (!read_claims(arguments, &claims)) {
        return LS_EXIT_USAGE;
    }
    if (!ls_config_load(arguments->config_path, &config, &error)) {
        fprintf(stderr, "%s\n", error.text);
        return EXIT_FAILURE;
    }
    int status = print_token(&config, &claims);
    ls_config_free(&config);
    return status;
}

const ls_command ls_token_command = {
    .name = "token",
    .summary = "print a join token",
    .description = "Prints a JWT that admits one player to one room, signed with the secret that the config\n"
                   "(--config FILE) names.",
    .options = options,
    .option_count = LS_COUNT(options),
    .run = run,
};
