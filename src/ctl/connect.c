/* lockstepctl connect: netcat for a room. */
#include <errno.h>
#include <lockstep/matchmaking.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "ctl/command.h"
#include "ctl/connection.h"
#include "ctl/relays.h"
#include "ctl/ticket_file.h"

enum {
    ROOM,
    QUEUE,
    PRIVATE,
    CODE,
    REMATCH,
    ATTRIBUTES,
    GUEST_FILE,
    PLAYER,
    TOKEN,
    RELAY_KEY,
    SPECTATE,
    FRAMES,
    GAME_VERSION,
    TICKET_FILE,
    CHOICE,
    TEAM,
    NOT_READY,
    PACED,
    COMMANDS,
    HASH,
    SNAPSHOTS,
    DELAY,
    LOSS
};

static const ls_option options[] = {
    [ROOM] = {"room", "NAME", "the room to join", false},
    [QUEUE] = {"queue", "NAME", "in place of --room: find a match in this queue", false},
    [PRIVATE] = {"private", NULL, "host a private game, and print \"code: CODE\" on standard error", false},
    [CODE] = {"code", "CODE", "join the game with this code, in any letter case", false},
    [REMATCH] = {"rematch", NULL, "play your last match's players again; needs --guest-file or --token",
                 false},
    [ATTRIBUTES] = {"attributes", "PAIRS", "what the players must agree on, such as mode=duel,map=desert",
                    false},
    [GUEST_FILE] = {"guest-file", "FILE", "keep your identity here, so that a later run finds your match",
                    false},
    [PLAYER] = {"player", "NAME", "your name; a token has its own", false},
    [TOKEN] = {"token", "JWT", "a join token, from the backend or lockstepctl token", false},
    [RELAY_KEY] = {"relay-key", "KEY", "join only the relay with this key, from lockstepctl status", false},
    [SPECTATE] = {"spectate", NULL, "watch without a seat, and send no input", false},
    [FRAMES] = {"frames", "N", "exit after N frames", false},
    [GAME_VERSION] = {"game-version", "TEXT", "the game's version, which a match's members must share",
                      false},
    [TICKET_FILE] = {"ticket-file", "FILE", "keep the resume ticket here, and return by it if it is there",
                     false},
    [CHOICE] = {"choice", "TEXT", "your choice for the roster, such as a hero", false},
    [TEAM] = {"team", "N", "your team; a token has its own", false},
    [NOT_READY] = {"not-ready", NULL, "wait in the lobby until /ready; implies --commands", false},
    [PACED] = {"paced", NULL, "each line is one tick's input, aimed at the next frame", false},
    [COMMANDS] = {"commands", NULL, "a line that starts with / is a command; /help lists them", false},
    [HASH] = {"hash", NULL, "report a running hash of the lines printed as the state hash", false},
    [SNAPSHOTS] = {"snapshots", NULL,
                   "give and take that hash as a snapshot, which skips frames; implies --hash", false},
    [DELAY] = {"delay", "MS", "for testing: delay each datagram, in each direction", false},
    [LOSS] = {"loss", "PERCENT", "for testing: drop datagrams, in each direction", false},
};

typedef struct numbers {
    uint64_t frames;
    uint64_t team;
    uint64_t delay_ms;
    uint64_t loss_percent;
} numbers;

/* --code goes with --private and --attributes, so that a friend can add it to the host's command. */
static bool check_search(const ls_invocation *arguments) {
    const char *const *values = arguments->values;
    for (size_t option = PRIVATE; option <= GUEST_FILE; option++) {
        if (!ls_option_needs(arguments, option, QUEUE)) {
            return false;
        }
    }
    if (values[CODE] && (!values[CODE][0] || !ls_label_valid(values[CODE], strlen(values[CODE])))) {
        ls_say("--code takes a game's code, not \"%s\"", values[CODE]);
        return false;
    }
    if (values[QUEUE] && values[TICKET_FILE]) {
        ls_say("--ticket-file does not go with --queue; come back by --guest-file or --token");
        return false;
    }
    if (values[REMATCH] && !values[GUEST_FILE] && !values[TOKEN]) {
        ls_say("--rematch needs the --guest-file or the --token of the last match");
        return false;
    }
    return (!values[QUEUE] || ls_option_needs(arguments, SPECTATE, CODE)) &&
           ls_option_excludes(arguments, REMATCH, PRIVATE) && ls_option_excludes(arguments, REMATCH, CODE) &&
           ls_option_excludes(arguments, GUEST_FILE, TOKEN) &&
           ls_option_fits(arguments, ATTRIBUTES, LOCKSTEP_ATTRIBUTES_MAX);
}

static bool read_options(const ls_invocation *arguments, numbers *given) {
    return ls_option_either(arguments, ROOM, QUEUE) && check_search(arguments) &&
           ls_option_fits(arguments, CHOICE, LOCKSTEP_CHOICE_MAX) &&
           ls_option_number(arguments, FRAMES, 1, UINT32_MAX, &given->frames) &&
           ls_option_number(arguments, TEAM, 0, UINT32_MAX, &given->team) &&
           ls_option_number(arguments, DELAY, 0, 10000, &given->delay_ms) &&
           ls_option_number(arguments, LOSS, 0, 100, &given->loss_percent);
}

/* What an earlier run may have left in a file. */
typedef struct credentials {
    char ticket[LOCKSTEP_TICKET_SIZE];
    char guest[LOCKSTEP_GUEST_SIZE];
} credentials;

static bool load_guest(const char *path, char guest[LOCKSTEP_GUEST_SIZE]) {
    lockstep_status status = lockstep_guest_load(path, guest);
    if (status == LOCKSTEP_ERROR_FILE) {
        ls_say("cannot use the guest file \"%s\": %s", path, strerror(errno));
    } else if (status == LOCKSTEP_ERROR_GUEST) {
        ls_say("\"%s\" does not hold a guest identity; remove it, or name another file", path);
    } else if (status != LOCKSTEP_OK) {
        ls_say("cannot make a guest identity: %s", lockstep_status_text(status));
    }
    return status == LOCKSTEP_OK;
}

static lockstep_search_kind search_kind(const char *const *values) {
    if (values[CODE]) {
        return LOCKSTEP_SEARCH_CODE;
    }
    if (values[REMATCH]) {
        return LOCKSTEP_SEARCH_REMATCH;
    }
    return values[PRIVATE] ? LOCKSTEP_SEARCH_CREATE : LOCKSTEP_SEARCH_QUICK;
}

static lockstep_status create_client(ls_connection *self, const char *const *values,
                                     const credentials *kept) {
    lockstep_client_options settings = lockstep_client_defaults();
    settings.room = values[ROOM];
    settings.player = values[PLAYER];
    settings.token = values[TOKEN];
    settings.ticket = kept->ticket;
    settings.relay_key = values[RELAY_KEY];
    settings.game_version = values[GAME_VERSION];
    settings.platform = "lockstepctl";
    settings.spectate = values[SPECTATE] != NULL;
    settings.snapshots = values[SNAPSHOTS] != NULL;
    lockstep_search search = {.queue = values[QUEUE],
                              .guest = kept->guest,
                              .attributes = values[ATTRIBUTES],
                              .code = values[CODE],
                              .kind = search_kind(values)};
    return lockstep_client_search(&settings, values[QUEUE] ? &search : NULL, &self->client);
}

static lockstep_status open_connection(ls_connection *self, const char *const *values,
                                       const credentials *kept, const numbers *given) {
    lockstep_status status = create_client(self, values, kept);
    if (status != LOCKSTEP_OK) {
        return status;
    }
    lockstep_client_set_ready(self->client, self->stays_ready);
    lockstep_client_set_team(self->client, (uint32_t)given->team);
    if (values[CHOICE]) {
        status = lockstep_client_set_choice(self->client, values[CHOICE], strlen(values[CHOICE]));
    }
    if (status == LOCKSTEP_OK) {
        status = lockstep_socket_open(self->client, self->address, &self->socket);
    }
    if (status == LOCKSTEP_OK && (values[DELAY] || values[LOSS])) {
        lockstep_impairment impairment = {.delay_ms = (uint32_t)given->delay_ms,
                                          .loss = (float)given->loss_percent / 100,
                                          .seed = lockstep_now_ns()};
        status = lockstep_socket_impair(self->socket, &impairment);
    }
    return status;
}

static int explain_failure(lockstep_status status) {
    bool is_of_token = status == LOCKSTEP_ERROR_TOKEN || status == LOCKSTEP_ERROR_TOKEN_SIZE;
    ls_say("cannot join (%s): %s",
           is_of_token ? lockstep_reason_name(LOCKSTEP_REASON_BAD_TOKEN) : lockstep_status_name(status),
           lockstep_status_text(status));
    return EXIT_FAILURE;
}

static int run(const ls_invocation *arguments) {
    const char *const *values = arguments->values;
    numbers given = {.frames = UINT64_MAX};
    credentials kept = {0};
    if (!read_options(arguments, &given)) {
        return LS_EXIT_USAGE;
    }
    if (values[TICKET_FILE] && !ls_ticket_file_read(values[TICKET_FILE], kept.ticket)) {
        return EXIT_FAILURE;
    }
    if (!values[PLAYER] && !values[TOKEN] && !kept.ticket[0]) {
        ls_say("connect needs --player NAME, or a --token");
        return LS_EXIT_USAGE;
    }
    if (values[QUEUE] && !load_guest(values[GUEST_FILE], kept.guest)) {
        return EXIT_FAILURE;
    }
    ls_relay_choice relay;
    const char *address = ls_choose_relay(&relay, arguments->operand);
    if (!address) {
        return EXIT_FAILURE;
    }
    ls_connection self = {
        .address = address,
        .room = values[ROOM],
        .ticket_path = values[TICKET_FILE],
        .can_return = (values[TOKEN] && values[TOKEN][0]) || values[TICKET_FILE] || values[GUEST_FILE],
        .stays_ready = !values[NOT_READY],
        .is_paced = values[PACED] != NULL,
        .has_commands = values[COMMANDS] || values[NOT_READY],
        .has_digest = values[HASH] || values[SNAPSHOTS],
        .frames_left = given.frames,
        .seat = -1,
        .digest = LS_DIGEST_START,
    };
    lockstep_status status = open_connection(&self, values, &kept, &given);
    int exit_status = status == LOCKSTEP_OK ? ls_connection_run(&self) : explain_failure(status);
    lockstep_socket_close(self.socket);
    lockstep_client_destroy(self.client);
    ls_buffer_free(&self.output);
    return exit_status;
}

const ls_command ls_connect_command = {
    .name = "connect",
    .operand = "HOST:PORT",
    .summary = "join a room or find a match: lines in, frames out",
    .description =
        "Joins a --room, or finds a match in a --queue, and reports ready. Each line of standard input\n"
        "becomes one input, and each frame is printed as one line of JSON, from frame 0 on. The roster,\n"
        "side messages, desyncs and the outcome go to standard error. Given several addresses with\n"
        "commas between them, it takes the nearest relay.\n"
        "\n"
        "It reconnects by itself. It exits 0 when the match ends or after --frames, and 1 with the reason\n"
        "when refused or cut off. On exit it gives up its seat, unless it has a token, a ticket file or a\n"
        "guest file to come back with. In a queue, an exit before the start always gives up the seat.",
    .options = options,
    .option_count = LS_COUNT(options),
    .run = run,
};
