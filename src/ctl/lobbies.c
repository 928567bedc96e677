/* lockstepctl lobbies: a queue's open games, as a player sees them. */
#include <lockstep/matchmaking.h>
#include <lockstep/socket.h>

#include "ctl/api.h"
#include "ctl/relays.h"
#include "ctl/table.h"

#define PAGES_MAX 2000 /* enough for the default max_rooms, even at one game a page */

enum {
    QUEUE,
    ATTRIBUTES,
    GAME_VERSION,
    TOKEN,
    RELAY_KEY,
    AS_JSON
};

static const ls_option options[] = {
    [QUEUE] = {"queue", "NAME", "the queue whose games to list", true},
    [ATTRIBUTES] = {"attributes", "PAIRS", "only games that have these, such as mode=duel,map=desert", false},
    [GAME_VERSION] = {"game-version", "TEXT", "only games of this version", false},
    [TOKEN] = {"token", "JWT", "a token for the queue, if it needs one", false},
    [RELAY_KEY] = {"relay-key", "KEY", "ask only the relay with this key, from lockstepctl status", false},
    [AS_JSON] = {"json", NULL, "print JSON, for scripts", false},
};

static json_t *lobby_json(const lockstep_lobby *lobby) {
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:I, s:I, s:b}", "room", ls_json_text(lobby->room),
                     "code", ls_json_text(lobby->code), "game_version", ls_json_text(lobby->game_version),
                     "attributes", ls_json_text(lobby->attributes), "metadata", ls_json_text(lobby->metadata),
                     "host", lobby->host[0] ? ls_json_text(lobby->host) : json_null(), "players",
                     (json_int_t)lobby->players, "seats", (json_int_t)lobby->seats, "started",
                     lobby->has_started);
}

static void print_lobbies(const ls_invocation *arguments, json_t *answer) {
    (void)arguments;
    const json_t *lobbies = json_object_get(answer, "lobbies");
    ls_table table = ls_table_headed("CODE PLAYERS STARTED HOST VERSION ATTRIBUTES METADATA");
    for (size_t i = 0; i < json_array_size(lobbies); i++) {
        const json_t *lobby = json_array_get(lobbies, i);
        ls_table_value(&table, json_object_get(lobby, "code"));
        ls_table_cell(&table, "%lld/%lld", ls_whole_at(lobby, "players"), ls_whole_at(lobby, "seats"));
        ls_table_value(&table, json_object_get(lobby, "started"));
        ls_table_value(&table, json_object_get(lobby, "host"));
        ls_table_value(&table, json_object_get(lobby, "game_version"));
        ls_table_value(&table, json_object_get(lobby, "attributes"));
        ls_table_value(&table, json_object_get(lobby, "metadata"));
    }
    ls_table_print(&table);
}

static bool succeeds(lockstep_status status) {
    if (status != LOCKSTEP_OK) {
        ls_say("cannot list (%s): %s", lockstep_status_name(status), lockstep_status_text(status));
    }
    return status == LOCKSTEP_OK;
}

/* Prints the reason and returns NULL if no page comes. */
static const lockstep_lobby_page *await_page(lockstep_client *client, lockstep_socket *socket) {
    while (succeeds(lockstep_socket_pump(socket))) {
        const lockstep_event *event = lockstep_client_poll(client);
        if (!event) {
            lockstep_socket_wait(socket, LOCKSTEP_NEVER);
        } else if (event->type == LOCKSTEP_EVENT_CLOSED) {
            const lockstep_lobby_page *page = lockstep_client_lobby_page(client);
            if (!page) {
                ls_say("cannot list (%s): %s%s%s", lockstep_reason_name(event->reason),
                       lockstep_reason_text(event->reason), event->detail[0] ? ": " : "", event->detail);
            }
            return page;
        }
    }
    return NULL;
}

/* Adds the page at search->after to `lobbies`, and moves search->after on. */
static bool read_page(const char *address, const lockstep_client_options *settings, lockstep_search *search,
                      json_t *lobbies) {
    lockstep_client *client = NULL;
    lockstep_socket *socket = NULL;
    bool is_open = succeeds(lockstep_client_search(settings, search, &client)) &&
                   succeeds(lockstep_socket_open(client, address, &socket));
    const lockstep_lobby_page *page = is_open ? await_page(client, socket) : NULL;
    bool is_read = page != NULL;
    for (uint32_t i = 0; is_read && i < page->count; i++) {
        is_read = json_array_append_new(lobbies, lobby_json(&page->lobbies[i])) == 0 ||
                  succeeds(LOCKSTEP_ERROR_MEMORY);
    }
    search->after = page ? page->next : 0;
    lockstep_socket_close(socket);
    lockstep_client_destroy(client);
    return is_read;
}

/* NULL on failure. */
static json_t *read_list(const char *address, const char *const *values) {
    lockstep_client_options settings = lockstep_client_defaults();
    settings.token = values[TOKEN];
    settings.relay_key = values[RELAY_KEY];
    settings.game_version = values[GAME_VERSION];
    settings.platform = "lockstepctl";
    lockstep_search search = {
        .queue = values[QUEUE], .attributes = values[ATTRIBUTES], .kind = LOCKSTEP_SEARCH_LIST};
    json_t *lobbies = json_array();
    int pages = 0;
    do {
        if (!read_page(address, &settings, &search, lobbies)) {
            json_decref(lobbies);
            return NULL;
        }
    } while (search.after != 0 && ++pages < PAGES_MAX);
    if (search.after != 0) {
        ls_say("the list goes on after %d pages; narrow it with --attributes or --game-version", PAGES_MAX);
    }
    return json_pack("{s:o}", "lobbies", lobbies);
}

static int run(const ls_invocation *arguments) {
    if (!ls_option_fits(arguments, ATTRIBUTES, LOCKSTEP_ATTRIBUTES_MAX)) {
        return LS_EXIT_USAGE;
    }
    ls_relay_choice choice;
    const char *address = ls_choose_relay(&choice, arguments->operand);
    ls_invocation output = {.as_json = arguments->values[AS_JSON] != NULL};
    return ls_api_print(&output, address ? read_list(address, arguments->values) : NULL, print_lobbies);
}

const ls_command ls_lobbies_command = {
    .name = "lobbies",
    .operand = "HOST:PORT",
    .summary = "list a queue's open games",
    .description =
        "Lists the games of a queue that a stranger can join, oldest first. Join one with connect --code.\n"
        "It asks on the players' port, and needs no config or secret. Given several addresses with commas\n"
        "between them, it asks the nearest relay.",
    .options = options,
    .option_count = LS_COUNT(options),
    .run = run,
};
