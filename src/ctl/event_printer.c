#include "ctl/event_printer.h"

#include <inttypes.h>
#include <lockstep/matchmaking.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "ctl/command.h"
#include "ctl/digest.h"
#include "summary/show.h"

/* Whether the text differs from the one whose hash is in *last, which it then replaces. */
static bool is_news(uint64_t *last, const char *text) {
    uint64_t before = *last;
    *last = ls_digest_add(LS_DIGEST_START, ls_text_bytes(text));
    return *last != before;
}

static void print_seat(ls_event_printer *printer, uint32_t number, const lockstep_seat *seat) {
    const lockstep_player *player = &seat->player;
    ls_quoted name;
    ls_quoted choice;
    ls_quoted data;
    char loading[32] = "";
    char text[3 * sizeof(ls_quoted) + 128];
    if (seat->progress > 0) {
        snprintf(loading, sizeof loading, ", loaded %u%%", seat->progress);
    }
    snprintf(text, sizeof text, "%s, team %u%s%s%s%s%s, %s%s", ls_quote_text(&name, player->name),
             player->team, player->choice_size ? ", choice " : "",
             player->choice_size ? ls_quote(&choice, (ls_bytes){player->choice, player->choice_size}) : "",
             player->data_size ? ", data " : "",
             player->data_size ? ls_quote(&data, (ls_bytes){player->data, player->data_size}) : "", loading,
             seat->ready ? "ready" : "not ready", seat->connected ? "" : ", disconnected");
    if (is_news(&printer->seats[number], text)) {
        ls_say("seat %u: %s", number, text);
    }
}

static void print_roster(ls_event_printer *printer, const lockstep_client *client) {
    for (uint32_t number = 0; number < lockstep_client_seat_count(client); number++) {
        const lockstep_seat *seat = lockstep_client_seat(client, number);
        if (seat) {
            print_seat(printer, number, seat);
        } else if (printer->seats[number]) {
            printer->seats[number] = 0;
            ls_say("seat %u: vacant", number);
        }
    }
}

static void print_metadata(ls_event_printer *printer, const char *metadata) {
    ls_quoted quoted;
    if ((metadata[0] || printer->metadata) && is_news(&printer->metadata, metadata)) {
        ls_say("metadata: %s", ls_quote_text(&quoted, metadata));
    }
}

static void print_lobby_changes(ls_event_printer *printer, const lockstep_lobby *lobby) {
    ls_quoted name;
    char text[sizeof name + 32];
    if (lobby->is_private && !printer->is_private) {
        /* Scripts read this line, so it has no prefix. */
        fprintf(stderr, "code: %s\n", ls_text_printable(text, sizeof text, lobby->code));
    } else if (printer->is_private && !lobby->is_private) {
        ls_say("the game is open to strangers");
    }
    if (lobby->is_locked != printer->is_locked) {
        ls_say("the game is %s", lobby->is_locked ? "locked" : "unlocked");
    }
    printer->is_private = lobby->is_private;
    printer->is_locked = lobby->is_locked;
    snprintf(text, sizeof text, "%s in seat %d", ls_quote_text(&name, lobby->host), lobby->host_seat);
    if (lobby->host_seat >= 0 && is_news(&printer->host, text)) {
        ls_say("host: %s", text);
    }
    print_metadata(printer, lobby->metadata);
}

static void print_start(const lockstep_match *match) {
    ls_id_label id;
    ls_say("match %s started: %u of %u seats, %u Hz, seed %" PRIu64, ls_label_id(&id, match->id),
           match->player_count, match->seats, match->tick_rate, match->seed);
}

static void print_message(const lockstep_message *message) {
    ls_seat_label sender;
    ls_quoted text;
    char audience[32] = "the room";
    if (message->audience != LOCKSTEP_TO_ROOM) {
        snprintf(audience, sizeof audience, "%s %u", message->audience == LOCKSTEP_TO_TEAM ? "team" : "seat",
                 message->target);
    }
    ls_say("%s to %s: %s", ls_label_seat(&sender, message->sender), audience,
           ls_quote(&text, (ls_bytes){message->data, message->size}));
}

static void print_desync(const lockstep_desync *desync) {
    ls_desync_label label;
    ls_say("desync at %s", ls_label_desync(&label, &(ls_desync){.told = *desync}));
}

static void print_end(const lockstep_end *end) {
    ls_seat_label seat;
    ls_quoted text;
    ls_say("the match has ended (%s) after %u frames", lockstep_end_cause_name(end->cause), end->frames);
    ls_say("outcome: %s%s%s", lockstep_outcome_name(end->outcome), end->result ? ", result " : "",
           end->result ? ls_quote(&text, (ls_bytes){end->result, end->result_size}) : "");
    for (uint32_t i = 0; i < end->report_count; i++) {
        const lockstep_report *report = &end->reports[i];
        ls_say("%s reported %s", ls_label_seat(&seat, report->seat),
               ls_quote(&text, (ls_bytes){report->data, report->size}));
    }
}

static void print_fates(const uint64_t *fates) {
    if (fates[LOCKSTEP_FATE_NOT_APPLIED] + fates[LOCKSTEP_FATE_UNKNOWN] > 0) {
        ls_say("of the last inputs, %" PRIu64 " were not applied and %" PRIu64 " may not have been",
               fates[LOCKSTEP_FATE_NOT_APPLIED], fates[LOCKSTEP_FATE_UNKNOWN]);
    }
}

void ls_print_event(ls_event_printer *printer, const lockstep_client *client, const lockstep_event *event) {
    switch (event->type) {
    case LOCKSTEP_EVENT_JOINED:
        *printer = (ls_event_printer){0}; /* a quick match may have moved the player to another lobby */
        print_metadata(printer, lockstep_client_metadata(client));
        break;
    case LOCKSTEP_EVENT_LOBBY:
        if (lockstep_client_lobby(client)) {
            print_lobby_changes(printer, lockstep_client_lobby(client));
        }
        break;
    case LOCKSTEP_EVENT_ROSTER:
        print_roster(printer, client);
        break;
    case LOCKSTEP_EVENT_STARTED:
        printer->started = true;
        print_start(event->match);
        break;
    case LOCKSTEP_EVENT_RECONNECTING:
        ls_say("the server is silent; reconnecting");
        break;
    case LOCKSTEP_EVENT_RECONNECTED:
        ls_say("reconnected");
        break;
    case LOCKSTEP_EVENT_MESSAGE:
        print_message(event->message);
        break;
    case LOCKSTEP_EVENT_DESYNC:
        print_desync(event->desync);
        break;
    case LOCKSTEP_EVENT_DENIED:
        ls_say("denied: %s", event->detail);
        break;
    case LOCKSTEP_EVENT_ENDED:
        print_end(event->end);
        break;
    case LOCKSTEP_EVENT_INPUT_FATE:
        printer->fates[event->fate]++;
        break;
    case LOCKSTEP_EVENT_CLOSED:
        print_fates(printer->fates);
        break;
    default:
        break;
    }
}

void ls_print_lobby(ls_event_printer *printer, const lockstep_client *client) {
    uint32_t seats = lockstep_client_seat_count(client);
    uint32_t taken = 0;
    for (uint32_t seat = 0; seat < seats; seat++) {
        taken += lockstep_client_seat(client, seat) != NULL;
    }
    if (!printer->started && taken != printer->seats_taken && taken < seats) {
        ls_say("waiting for players: %u of %u", taken, seats);
    }
    printer->seats_taken = taken;
}
