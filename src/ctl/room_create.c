/* lockstepctl room create */
#include <string.h>

#include "base/game_json.h"
#include "base/text.h"
#include "ctl/api.h"
#include "ctl/table.h"

enum {
    SEATS,
    SEED,
    METADATA,
    PLAYERS,
    ROSTER,
    TOKENS,
    TTL
};

static const ls_option options[] = {
    [SEATS] = {"seats", "N", "default: as many as the roster needs, or the config's", false},
    [SEED] = {"seed", "N", "default: the config's, or a random one", false},
    [METADATA] = {"metadata", "TEXT", "for the game, such as a map's name", false},
    [PLAYERS] = {"players", "A,B,...", "keep the seats for these players, in this order", false},
    [ROSTER] = {"roster", "JSON", "the same with more, as in [{\"player\":\"alice\",\"team\":1}]", false},
    [TOKENS] = {"tokens", NULL, "print a token for each of them", false},
    [TTL] = {"ttl", "DURATION", "how long those can be used to join (default 1h)", false},
};

static json_t *roster_of_names(const char *names) {
    json_t *roster = json_array();
    for (const char *name = names; name;) {
        size_t size = strcspn(name, ",");
        if (json_array_append_new(roster, json_pack("{s:s%}", "player", name, size)) != 0) {
            ls_say("--players takes names in UTF-8");
            json_decref(roster);
            return NULL;
        }
        name = name[size] ? name + size + 1 : NULL;
    }
    return roster;
}

/* Returns JSON null if no roster was given. For an invalid one, prints the error and returns NULL. */
static json_t *read_roster(const ls_invocation *arguments) {
    const char *names = arguments->values[PLAYERS];
    const char *text = arguments->values[ROSTER];
    uint64_t count = 0;
    if (names && ls_parse_whole(names, LOCKSTEP_SEATS_MAX, &count)) { /* a count, as in the config */
        ls_say("--players takes names; give a count as --seats, or a player of that name in --roster");
        return NULL;
    }
    if (!text) {
        return names ? roster_of_names(names) : json_null();
    }
    json_error_t error;
    json_t *roster = ls_game_json_load(ls_text_bytes(text), JSON_REJECT_DUPLICATES, &error);
    if (!roster) {
        ls_say("--roster is not JSON: %s", error.text);
    }
    return roster;
}

static void print_creation(const ls_invocation *arguments, json_t *answer) {
    (void)arguments;
    ls_table table = {.columns = 2};
    ls_table_fields(&table, answer, "room match seats seed repeated");
    ls_table_print(&table);
    const json_t *tokens = json_object_get(answer, "tokens");
    if (tokens) {
        putchar('\n');
        table = ls_table_headed("SEAT PLAYER TOKEN");
        for (size_t i = 0; i < json_array_size(tokens); i++) {
            const json_t *token = json_array_get(tokens, i);
            ls_table_value(&table, json_object_get(token, "seat"));
            ls_table_value(&table, json_object_get(token, "player"));
            ls_table_value(&table, json_object_get(token, "token"));
        }
        ls_table_print(&table);
    }
}

static json_t *number_or_null(uint64_t number) {
    return number > 0 ? json_integer((json_int_t)number) : json_null();
}

static int run(const ls_invocation *arguments) {
    uint64_t seats = 0;
    uint64_t ttl_s = 0;
    bool is_read = ls_option_excludes(arguments, PLAYERS, ROSTER) &&
                   ls_option_number(arguments, SEATS, 1, LOCKSTEP_SEATS_MAX, &seats) &&
                   ls_option_number(arguments, SEED, 0, UINT64_MAX, &(uint64_t){0}) &&
                   ls_option_seconds(arguments, TTL, &ttl_s);
    json_t *roster = is_read ? read_roster(arguments) : NULL;
    if (!roster) {
        return LS_EXIT_USAGE;
    }
    json_t *body = json_pack("{s:s, s:o, s:s?, s:s?, s:o, s:b, s:o}", "room", arguments->operand, "seats",
                             number_or_null(seats), "seed", arguments->values[SEED], "metadata",
                             arguments->values[METADATA], "roster", roster, "tokens",
                             arguments->values[TOKENS] != NULL, "ttl_s", number_or_null(ttl_s));
    return ls_api_post(arguments, "/v1/rooms", body, print_creation);
}

const ls_command ls_room_create_command = {
    .name = "room create",
    .operand = "ROOM",
    .summary = "open a lobby",
    .description =
        "Opens a lobby with the settings of the config's room or pattern that fits the name. The same\n"
        "command again gives the same match.",
    .uses_api = true,
    .options = options,
    .option_count = LS_COUNT(options),
    .run = run,
};
