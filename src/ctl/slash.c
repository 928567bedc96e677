#include "ctl/slash.h"

#include <lockstep/matchmaking.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "ctl/command.h"

#define WORD_SIZE 24

typedef enum verb {
    SAY,
    TEAM,
    TELL,
    CHOICE,
    READY,
    UNREADY,
    PROGRESS,
    START,
    LOCK,
    UNLOCK,
    OPEN,
    METADATA,
    PAUSE,
    RESUME,
    SPEED,
    KICK,
    RESULT,
    DIVERGE,
    LEAVE,
    HELP,
    VERB_COUNT
} verb;

typedef struct syntax {
    const char *name;
    const char *operands;
    const char *help;
    uint32_t number_max; /* 0 if no number comes first */
    bool takes_text;
} syntax;

static const syntax commands[] = {
    [SAY] = {"say", " TEXT", "a side message to the room", 0, true},
    [TEAM] = {"team", " N [TEXT]", "a side message to a team; without text, join that team", UINT32_MAX,
              true},
    [TELL] = {"tell", " SEAT TEXT", "a side message to a seat", LOCKSTEP_SEATS_MAX - 1, true},
    [CHOICE] = {"choice", " TEXT", "your choice for the roster", 0, true},
    [READY] = {"ready", "", "let the match start", 0, false},
    [UNREADY] = {"unready", "", "take that back", 0, false},
    [PROGRESS] = {"progress", " PERCENT", "how much you have loaded", 100, false},
    [START] = {"start", "", "for the host: start with the players who are there", 0, false},
    [LOCK] = {"lock", "", "for the host: let nobody else in", 0, false},
    [UNLOCK] = {"unlock", "", "for the host: take that back", 0, false},
    [OPEN] = {"open", "", "for the host: let strangers find the private game", 0, false},
    [METADATA] = {"metadata", " TEXT", "for the host: change the game's metadata, such as its map", 0, true},
    [PAUSE] = {"pause", "", "pause the match", 0, false},
    [RESUME] = {"resume", "", "end your pause", 0, false},
    [SPEED] = {"speed", " FACTOR", "from 0.25 to 8, where the room allows it", LOCKSTEP_SPEED_MAX, false},
    [KICK] = {"kick", " SEAT", "for the referee, or the host of a lobby", LOCKSTEP_SEATS_MAX - 1, false},
    [RESULT] = {"result", " TEXT", "report the result", 0, true},
    [DIVERGE] = {"diverge", "", "spoil the state that --hash reports", 0, false},
    [LEAVE] = {"leave", "", "give up the seat and exit", 0, false},
    [HELP] = {"help", "", "this list", 0, false},
};

/* Steps past the word and one space. A word that does not fit, or holds a zero byte, comes out empty. */
static void take_word(ls_bytes *line, char word[WORD_SIZE]) {
    const uint8_t *space = memchr(line->data, ' ', line->size);
    size_t size = space ? (size_t)(space - line->data) : line->size;
    size_t kept = size < WORD_SIZE && !memchr(line->data, 0, size) ? size : 0;
    memcpy(word, line->data, kept);
    word[kept] = '\0';
    ls_bytes_take(line, size + (space != NULL));
}

static bool parse_speed(const char *word, uint64_t *thousandths) {
    char *end = NULL;
    double scaled = strtod(word, &end) * LOCKSTEP_SPEED_NORMAL;
    bool valid = !*end && scaled >= LOCKSTEP_SPEED_MIN && scaled <= LOCKSTEP_SPEED_MAX;
    *thousandths = valid ? ((uint64_t)(2 * scaled) + 1) / 2 : 0;
    return valid;
}

/* Parses the command's number, if it takes one, and leaves its text operand in *line. */
static bool take_operands(verb found, ls_bytes *line, uint64_t *number) {
    char word[WORD_SIZE];
    if (commands[found].number_max > 0) {
        take_word(line, word);
        if (!(found == SPEED ? parse_speed(word, number)
                             : ls_parse_whole(word, commands[found].number_max, number))) {
            return false;
        }
    }
    return commands[found].takes_text || line->size == 0;
}

static void print_help(void) {
    for (size_t i = 0; i < VERB_COUNT; i++) {
        int width = 18 - (int)strlen(commands[i].name);
        ls_say("/%s%-*s %s", commands[i].name, width, commands[i].operands, commands[i].help);
    }
    ls_say("%-19s %s", "//TEXT", "an input that starts with a slash");
}

static lockstep_status set_metadata(lockstep_client *client, ls_bytes text) {
    char metadata[LOCKSTEP_LOBBY_METADATA_MAX + 1] = "";
    if (text.size >= sizeof metadata) {
        return LOCKSTEP_ERROR_SIZE;
    }
    memcpy(metadata, text.data, text.size);
    return strlen(metadata) == text.size ? lockstep_client_set_metadata(client, metadata)
                                         : LOCKSTEP_ERROR_ARGUMENT;
}

static lockstep_status execute(lockstep_client *client, verb found, uint32_t number, ls_bytes text) {
    switch (found) {
    case SAY:
        return lockstep_client_send_message(client, LOCKSTEP_TO_ROOM, 0, text.data, text.size);
    case TEAM:
        if (text.size > 0) {
            return lockstep_client_send_message(client, LOCKSTEP_TO_TEAM, number, text.data, text.size);
        }
        lockstep_client_set_team(client, number);
        break;
    case TELL:
        return lockstep_client_send_message(client, LOCKSTEP_TO_SEAT, number, text.data, text.size);
    case CHOICE:
        return lockstep_client_set_choice(client, text.data, text.size);
    case PROGRESS:
        lockstep_client_set_progress(client, number);
        break;
    case START:
        return lockstep_client_start(client);
    case LOCK:
    case UNLOCK:
        return lockstep_client_set_locked(client, found == LOCK);
    case OPEN:
        return lockstep_client_open_lobby(client);
    case METADATA:
        return set_metadata(client, text);
    case PAUSE:
        return lockstep_client_pause(client);
    case RESUME:
        return lockstep_client_resume(client);
    case SPEED:
        return lockstep_client_set_speed(client, number);
    case KICK:
        return lockstep_client_kick(client, number);
    case RESULT:
        return lockstep_client_report_result(client, text.data, text.size);
    default:
        print_help();
    }
    return LOCKSTEP_OK;
}

ls_slash_result ls_slash_run(lockstep_client *client, ls_bytes line) {
    char name[WORD_SIZE];
    take_word(&line, name);
    verb found = SAY;
    while (found < VERB_COUNT && strcmp(commands[found].name, name) != 0) {
        found++;
    }
    uint64_t number = 0;
    if (found == VERB_COUNT) {
        ls_say("there is no command /%s; try /help", name);
    } else if (!take_operands(found, &line, &number)) {
        ls_say("usage: /%s%s (%s)", name, commands[found].operands, commands[found].help);
    } else if (found == DIVERGE || found == LEAVE) {
        return found == DIVERGE ? LS_SLASH_DIVERGE : LS_SLASH_LEAVE;
    } else if (found == READY || found == UNREADY) {
        return found == READY ? LS_SLASH_READY : LS_SLASH_UNREADY;
    } else {
        lockstep_status status = execute(client, found, (uint32_t)number, line);
        if (status == LOCKSTEP_TRY_LATER) {
            return LS_SLASH_TRY_LATER;
        }
        if (status != LOCKSTEP_OK) {
            ls_say("/%s failed: %s", name, lockstep_status_text(status));
        }
    }
    return LS_SLASH_DONE;
}
