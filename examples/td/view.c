/* What surrounds the field: the players, the banner, the keys and the status line. */
#include "view.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define NOTICE_NS 4000000000

enum {
    PAPER = 233,
    BAR = 235,
    DIM = 243,
    TEXT = 252,
    BRIGHT = 231,
    GOLD = 220,
    ALARM = 203,
    PANEL_WIDTH = 28,
    NOTICE_ROW = 20,
    KEYS_ROW = 21,
    STATUS_ROW = 23
};

/* Writes one piece of a row after another. */
typedef struct pen {
    td_picture *picture;
    int column, row;
} pen;

__attribute__((format(printf, 3, 4))) static void say(pen *self, uint8_t ink, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    self->column = td_put(self->picture, self->column, self->row, TD_COLUMNS, ink, text);
}

static void centre(td_picture *picture, int row, uint8_t ink, const char *text) {
    int column = (TD_COLUMNS - td_text_width(text)) / 2;
    td_put(picture, column > 0 ? column : 0, row, TD_COLUMNS, ink, text);
}

static void fill(td_picture *picture, int top, int rows, int margin, uint8_t paper) {
    for (int row = top; row < top + rows; row++) {
        for (int column = margin; column < TD_COLUMNS - margin; column++) {
            picture->cells[row][column] = (td_cell){L' ', TEXT, paper};
        }
    }
}

static const char *name_of(const td_session *session, int32_t side) {
    const lockstep_seat *seat = lockstep_client_seat(session->client, (uint32_t)side);
    return seat ? seat->player.name : side == 0 ? "Blue" : "Orange";
}

static void draw_player(td_picture *picture, const td_session *session, int32_t seat) {
    const td_side *side = &session->current.sides[seat];
    const lockstep_seat *holder = lockstep_client_seat(session->client, (uint32_t)seat);
    int left = seat == 0 ? TD_FIELD_LEFT : TD_COLUMNS - TD_FIELD_LEFT - PANEL_WIDTH;
    pen top = {picture, td_put(picture, left, 0, left + 10, td_side_colours[seat], name_of(session, seat)),
               0};
    bool is_away = session->socket && !(holder && holder->connected);
    say(&top, DIM, "%s", seat == session->side ? " (you)" : is_away ? " (away)" : "");
    if (!session->match) {
        return;
    }
    char purse[32];
    int width = snprintf(purse, sizeof purse, "$%" PRId32 " +%" PRId32, side->gold, side->income);
    td_put(picture, left + PANEL_WIDTH - width, 0, TD_COLUMNS, GOLD, purse);
    pen bottom = {picture, left, 1};
    say(&bottom, ALARM, "♥ ");
    for (int32_t life = 0; life < TD_LIVES; life++) {
        say(&bottom, life < side->lives ? td_side_colours[seat] : 238, "■");
    }
    say(&bottom, TEXT, " %2" PRId32 "/%d", side->lives, TD_LIVES);
}

static void draw_calendar(td_picture *picture, const td_session *session) {
    const td_game *game = &session->current;
    int32_t seconds = (game->siege_frame - game->age) / (int32_t)session->match->tick_rate;
    char text[32];
    snprintf(text, sizeof text, "siege in %" PRId32 ":%02" PRId32, seconds / 60, seconds % 60);
    bool is_siege = game->age >= game->siege_frame;
    centre(picture, 0, is_siege ? ALARM : TEXT, is_siege ? "SIEGE!" : text);
    pen payday = {picture, TD_COLUMNS / 2 - 7, 1};
    say(&payday, DIM, "pay ");
    for (int32_t i = 0; i < 9; i++) {
        say(&payday, i * TD_PAYDAY_FRAMES / 9 <= game->age % TD_PAYDAY_FRAMES ? GOLD : 238, "━");
    }
}

static void draw_banner(td_picture *picture, const td_session *session) {
    int32_t winner = session->current.winner;
    char headline[LOCKSTEP_NAME_MAX + 8];
    const char *text = !session->match                      ? "Waiting for the players"
                       : td_session_is_over(session)        ? "No winner"
                       : session->reconnecting              ? "Reconnecting"
                       : session->paused && session->socket ? "Paused"
                                                            : NULL;
    if (winner != TD_NOBODY) {
        snprintf(headline, sizeof headline, "%s wins", name_of(session, winner));
        text = winner == session->side ? "Victory!" : headline;
    }
    if (text) {
        fill(picture, 9, 3, (TD_COLUMNS - td_text_width(text)) / 2 - 3, PAPER);
        centre(picture, 10, winner == TD_NOBODY ? BRIGHT : td_side_colours[winner], text);
    }
}

/* A word whose first letter is its key, and its price. */
static void offer(pen *self, const char *word, int32_t price, bool is_possible) {
    int next = self->column + 14;
    say(self, is_possible ? BRIGHT : DIM, "[%c]", word[0]);
    say(self, is_possible ? TEXT : DIM, "%s", word + 1);
    if (price > 0) {
        say(self, is_possible ? GOLD : DIM, " %" PRId32, price);
    }
    self->column = next;
}

static void draw_shop(td_picture *picture, const td_session *session, td_tile cursor) {
    const td_side *own = &session->current.sides[session->side];
    bool is_site = td_can_build(&session->current, session->side, cursor);
    pen towers = {picture, TD_FIELD_LEFT, KEYS_ROW};
    pen soldiers = {picture, TD_FIELD_LEFT, KEYS_ROW + 1};
    say(&towers, DIM, "build ");
    say(&soldiers, DIM, "send  ");
    for (int32_t kind = 0; kind < TD_KINDS; kind++) {
        const td_tower_kind *tower = &td_tower_kinds[kind];
        const td_soldier_kind *soldier = &td_soldier_kinds[kind];
        offer(&towers, tower->name, tower->cost, is_site && own->gold >= tower->cost);
        offer(&soldiers, soldier->name, soldier->cost, own->gold >= soldier->cost);
    }
    int32_t index = td_tower_at(own, cursor);
    const td_tower *tower = index >= 0 ? &own->towers[index] : NULL;
    int32_t cost = tower && tower->level < TD_LEVEL_MAX ? td_upgrade_cost(tower) : 0;
    offer(&towers, "upgrade", cost, cost > 0 && own->gold >= cost);
    offer(&towers, "sell", tower ? td_refund(tower) : 0, tower != NULL);
    offer(&soldiers, "pause", 0, true);
    say(&soldiers, TEXT, "←↑↓→ move");
}

static void draw_replay_controls(td_picture *picture, const td_session *session) {
    uint32_t frames = lockstep_replay_get_info(session->client)->frames;
    pen progress = {picture, TD_FIELD_LEFT, KEYS_ROW};
    for (int64_t i = 0, width = TD_COLUMNS - 2 * TD_FIELD_LEFT; i < width; i++) {
        say(&progress, i * frames < (session->frame + 1) * width ? GOLD : 238, "━");
    }
    pen keys = {picture, TD_FIELD_LEFT, KEYS_ROW + 1};
    say(&keys, session->paused ? GOLD : TEXT, "[space] pause   ");
    for (uint32_t speed = 1; speed <= 8; speed *= 2) {
        say(&keys, !session->paused && speed == session->replay_speed ? GOLD : TEXT, "[%" PRIu32 "]x  ",
            speed);
    }
}

static void draw_status(td_picture *picture, const td_session *session) {
    fill(picture, STATUS_ROW, 1, 0, BAR);
    pen line = {picture, TD_FIELD_LEFT, STATUS_ROW};
    if (session->match) {
        say(&line, TEXT, "frame %-7" PRId64 " hash %016" PRIx64 "   ", session->frame,
            td_hash(&session->current));
    }
    if (session->socket) {
        say(&line, TEXT, "ping %.1f ms", (double)lockstep_client_stats(session->client)->round_trip_ns / 1e6);
    } else if (session->paused) {
        say(&line, TEXT, "paused");
    } else {
        say(&line, TEXT, "speed %" PRIu32 "x", session->replay_speed);
    }
    line.column = TD_COLUMNS - TD_FIELD_LEFT - 6;
    offer(&line, "quit", 0, true);
}

static void draw_caption(td_picture *picture, const char *path) {
    char line[TD_COLUMNS + 1];
    FILE *file = fopen(path, "r");
    if (!file) {
        return;
    }
    if (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        centre(picture, NOTICE_ROW, BRIGHT, line);
    }
    fclose(file);
}

void td_draw(td_picture *picture, const td_session *session, td_tile cursor) {
    fill(picture, 0, TD_ROWS, 0, PAPER);
    td_draw_field(picture, session, session->clock ? lockstep_clock_alpha(session->clock) : 1, cursor);
    for (int32_t seat = 0; seat < TD_SIDES; seat++) {
        draw_player(picture, session, seat);
    }
    if (session->match) {
        draw_calendar(picture, session);
    }
    draw_banner(picture, session);
    if (session->closed || lockstep_now_ns() - session->notice_ns < NOTICE_NS) {
        centre(picture, NOTICE_ROW, GOLD, session->notice);
    } else if (session->options.caption_file) {
        draw_caption(picture, session->options.caption_file);
    } else if (session->side != TD_NOBODY) {
        centre(picture, NOTICE_ROW, DIM,
               "Towers guard your castle. Every squad that you send raises your pay.");
    }
    if (!session->socket) {
        draw_replay_controls(picture, session);
    } else if (session->side != TD_NOBODY) {
        draw_shop(picture, session, cursor);
    }
    draw_status(picture, session);
}
