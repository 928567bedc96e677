#include "table.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/numbers.h"
#include "report.h"

#define STAYER 0 /* also the host of a private game */
#define LEAVER 1
#define CRASHER 2
#define SPECTATOR SEATS
#define MATCH_MIN_TURNS (20 * TURNS_A_SECOND)
#define PATIENCE_TURNS (60 * TURNS_A_SECOND)
#define ABANDONED_ONE_IN 8
#define WEBSOCKET_ONE_IN 4
/* The relays remember each token room's name for a day, by design. Names that recur let that level off. */
#define TOKEN_ROOM_NAMES 4

static uint32_t draw(uint32_t bound) {
    static unsigned short seed[3] = {1, 2, 3};
    return (uint32_t)nrand48(seed) % bound;
}

static void enter(table *self, phase next) {
    self->phase = next;
    self->turn = 0;
}

/* ---- Coming ---- */

static bool is_up(uint16_t port) {
    int probe = websocket_connect(port);
    return probe >= 0 && close(probe) == 0;
}

/* Any relay that is up, as a name with a health check would give. */
static uint16_t choose_port(const cluster *relays) {
    for (uint32_t first = draw(RELAYS), i = 0; i < RELAYS; i++) {
        uint16_t port = relays->ports[(first + i) % RELAYS];
        if (is_up(port)) {
            return port;
        }
    }
    soak_fail("no relay is up");
}

static entrance entrance_of(const table *self, uint32_t place) {
    entrance way = {.port = choose_port(self->cluster),
                    .secret = self->meeting == TOKEN_ROOM ? self->cluster->token_secret : NULL,
                    .spectates = place == SPECTATOR};
    if (self->meeting < QUICK_MATCH) {
        return way;
    }
    if (self->phase != GATHERING || (self->meeting == PRIVATE_GAME && place != STAYER)) {
        way.search = (lockstep_search){.kind = LOCKSTEP_SEARCH_CODE, .code = self->code};
    } else if (self->meeting == QUICK_MATCH) {
        way.search = (lockstep_search){.kind = LOCKSTEP_SEARCH_QUICK, .attributes = self->attributes};
    } else {
        way.search.kind = self->meeting == REMATCH ? LOCKSTEP_SEARCH_REMATCH : LOCKSTEP_SEARCH_CREATE;
    }
    way.search.queue = "arena";
    return way;
}

/* All players of a quick match predict, so that a whole frame can be guessed. Elsewhere every other does. */
static void replace(table *self, uint32_t place) {
    bool predicts = place != SPECTATOR && (self->meeting == QUICK_MATCH || draw(2));
    visitor_init(&self->places[place], &self->history, predicts, draw(WEBSOCKET_ONE_IN) == 0);
}

static void admit(table *self, uint32_t place) {
    visitor_arrive(&self->places[place], entrance_of(self, place));
}

static void open_match(table *self) {
    self->meeting = self->wants_rematch ? REMATCH : self->number % REMATCH;
    self->wants_rematch = false;
    self->matches++;
    self->match_turns = MATCH_MIN_TURNS + draw(MATCH_MIN_TURNS);
    self->code[0] = '\0';
    self->history.frames = 0;
    bool has_token = self->meeting == TOKEN_ROOM;
    snprintf(self->history.room, sizeof self->history.room, "%s-%u-%u", has_token ? "token" : "open",
             self->number, has_token ? self->matches % TOKEN_ROOM_NAMES : self->matches);
    snprintf(self->attributes, sizeof self->attributes, "table=%u,match=%u", self->number, self->matches);
    for (uint32_t place = 0; place <= SPECTATOR; place++) {
        bool is_upset = place == LEAVER || place == CRASHER || place == SPECTATOR;
        self->upset_turns[place] = is_upset ? 1 + draw(self->match_turns) : 0;
        if (self->meeting != REMATCH || place == SPECTATOR) {
            replace(self, place);
        }
    }
    enter(self, GATHERING);
}

/* A quick match may move a player to another lobby, so only the last word counts. */
static void note_lobby(table *self, const lockstep_client *client) {
    const lockstep_lobby *lobby = client ? lockstep_client_lobby(client) : NULL;
    if (lobby) {
        snprintf(self->code, sizeof self->code, "%s", lobby->code);
        snprintf(self->history.room, sizeof self->history.room, "%s", lobby->room);
    }
}

static void gather(table *self) {
    for (uint32_t place = 0; place < SEATS; place++) {
        note_lobby(self, self->places[place].client);
        if (!self->places[place].client &&
            (self->meeting != PRIVATE_GAME || place == STAYER || self->code[0])) {
            admit(self, place);
        }
    }
}

/* ---- Going ---- */

static void upset(table *self, uint32_t place) {
    visitor *one = &self->places[place];
    if (!one->client) {
        admit(self, place);
    } else if (!visitor_is_settled(one)) {
        return;
    } else if (place == LEAVER) {
        visitor_leave(one);
    } else {
        visitor_return(one, entrance_of(self, place));
    }
    self->upset_turns[place] = 0;
}

static void dissolve(table *self) {
    for (uint32_t place = 0; place <= SPECTATOR; place++) {
        visitor_vanish(&self->places[place]);
    }
    enter(self, EMPTY);
}

/* What a relay in trouble may tell a newcomer, who then tries again. A leave that a fault swallowed keeps its
 * seat for a while, and the replacement finds the room full. */
static bool is_turned_away(const visitor *one, uint32_t place) {
    lockstep_reason reason = one->closed_for;
    return !one->has_joined && (reason == LOCKSTEP_REASON_DRAINING || reason == LOCKSTEP_REASON_SERVER_FULL ||
                                (reason == LOCKSTEP_REASON_ROOM_FULL && place == LEAVER));
}

static void see_off(table *self, uint32_t place) {
    visitor *one = &self->places[place];
    lockstep_reason reason = one->closed_for;
    if (self->phase == GATHERING && self->meeting == REMATCH && reason == LOCKSTEP_REASON_MATCH_GONE &&
        !one->has_joined) { /* an ended match does not outlive its relay */
        ++*soak_figure("rematches_gone");
        dissolve(self);
    } else if (one->has_left ? reason == LOCKSTEP_REASON_LEFT : is_turned_away(one, place)) {
        bool has_left = one->has_left;
        *soak_figure("refusals") += !has_left;
        visitor_vanish(one);
        if (has_left) {
            replace(self, place);
        }
        self->upset_turns[place] = self->phase == PLAYING ? self->turn + 1 : self->upset_turns[place];
    } else if (self->phase == ENDING && reason == LOCKSTEP_REASON_MATCH_ENDED) {
        visitor_vanish(one);
    } else {
        soak_fail("visitor-%u in %s (place %u, meeting %d, phase %d, %u frames) was closed: %s",
                  one->game.player, self->history.room, place, (int)self->meeting, (int)self->phase,
                  one->game.frames, lockstep_reason_text(reason));
    }
}

static void run_place(table *self, uint32_t place) {
    visitor *one = &self->places[place];
    bool is_due =
        self->phase == PLAYING && self->upset_turns[place] > 0 && self->turn >= self->upset_turns[place];
    /* Until a client has joined, it knows of no other relay. */
    if (one->client && one->game.frames == 0 && self->turn % TURNS_A_SECOND == 0 && !is_up(one->port)) {
        visitor_dial(one, choose_port(self->cluster));
    }
    if (one->client) {
        visitor_run(one, self->phase == PLAYING && place != SPECTATOR && !is_due);
    }
    if (one->closed_for) {
        see_off(self, place);
    } else if (is_due) {
        upset(self, place);
    }
}

/* A member who received fewer bytes than the inputs hold has had compressed frames. */
static void end_match(table *self, uint32_t seated) {
    static const char *const names[] = {"open_matches", "token_matches", "quick_matches", "private_games",
                                        "rematches"};
    const visitor *stayer = &self->places[STAYER];
    bool is_compressed = lockstep_client_stats(stayer->client)->bytes_received < stayer->game.input_size;
    ++*soak_figure(is_compressed ? "compressed_matches" : "literal_matches");
    ++*soak_figure(names[self->meeting]);
    ++*soak_figure("matches");
    if (draw(ABANDONED_ONE_IN) == 0) {
        dissolve(self);
        return;
    }
    for (const visitor *one = self->places; one <= self->places + SPECTATOR; one++) {
        if (one->client) {
            lockstep_client_report_result(one->client, "over", 4);
        }
    }
    self->wants_rematch = self->meeting >= QUICK_MATCH && seated == SEATS && draw(2);
    enter(self, ENDING);
}

/* ---- A turn ---- */

static void time_frames(table *self, bool has_new_frame) {
    uint64_t now_ns = lockstep_now_ns();
    uint64_t *longest_ms = soak_figure("longest_standstill_ms");
    if (has_new_frame && self->phase != GATHERING) {
        *longest_ms = ls_max(*longest_ms, (now_ns - self->last_frame_ns) / LS_MS);
    }
    self->last_frame_ns = has_new_frame ? now_ns : self->last_frame_ns;
}

uint32_t table_run(table *self, bool is_closing) {
    static const char *const troubles[] = {[GATHERING] = "its match does not start",
                                           [SETTLING] = "inputs or frames are missing",
                                           [ENDING] = "its match does not end"};
    uint32_t present = 0;
    uint32_t settled = 0;
    uint32_t seated = 0;
    uint32_t frames = self->history.frames;
    self->turn++;
    for (uint32_t place = 0; self->phase != EMPTY && place <= SPECTATOR; place++) {
        run_place(self, place);
        present += self->places[place].client != NULL;
        settled += visitor_is_settled(&self->places[place]);
        seated += place != SPECTATOR && visitor_is_playing(&self->places[place]);
    }
    if (self->phase == GATHERING) {
        gather(self);
    }
    time_frames(self, self->history.frames > frames);
    if (self->phase == GATHERING && seated == SEATS) {
        enter(self, PLAYING);
    } else if (self->phase == PLAYING && (is_closing || self->turn >= self->match_turns)) {
        enter(self, SETTLING);
    } else if (self->phase == SETTLING && settled == present) {
        end_match(self, seated);
    } else if (self->phase == ENDING && present == 0) {
        enter(self, EMPTY);
    } else if (troubles[self->phase] && self->turn > PATIENCE_TURNS) {
        soak_fail("%s is stuck: %s", self->history.room, troubles[self->phase]);
    }
    if (self->phase == EMPTY && !is_closing) {
        open_match(self);
    }
    return seated;
}
