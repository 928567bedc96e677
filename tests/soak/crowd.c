/* The soak's players: soak_crowd PORT TOKEN_SECRET PLAYERS SECONDS, against a relay on 127.0.0.1.
 *
 * Tables of ten play one match after another. In each, a spectator drops in, one player leaves and is
 * replaced, and one crashes and returns. Most matches end with a result, and some are abandoned. At the end
 * it prints its totals as JSON. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "base/numbers.h"
#include "visitor.h"

#define SEATS 10
#define SPECTATOR SEATS
#define LEAVER 0
#define CRASHER 1
#define TURNS_A_SECOND 10
#define MATCH_MIN_TURNS (20 * TURNS_A_SECOND)
#define PATIENCE_TURNS (60 * TURNS_A_SECOND)
#define OPENING_TURNS (5 * TURNS_A_SECOND) /* over which the tables first open */
#define ABANDONED_ONE_IN 8
/* The relay remembers each token room's name for a day, by design. Names that recur let that level off. */
#define TOKEN_ROOM_NAMES 4

typedef enum phase {
    EMPTY,
    PLAYING,
    SETTLING, /* until every input is back */
    ENDING
} phase;

typedef struct table {
    uint32_t number;
    uint32_t matches;
    phase phase;
    uint32_t turn; /* in this phase */
    uint32_t match_turns;
    char room[LOCKSTEP_NAME_MAX + 1];
    const char *secret;
    visitor places[SEATS + 1];
    uint32_t upset_turns[SEATS + 1]; /* when each leaves, crashes or drops in; 0 if it is not going to */
} table;

static char address[32];
static uint64_t matches;
static uint64_t seated_turns;

static uint32_t draw(uint32_t bound) {
    static unsigned short seed[3] = {1, 2, 3};
    return (uint32_t)nrand48(seed) % bound;
}

static void enter(table *self, phase next) {
    self->phase = next;
    self->turn = 0;
}

static void admit(table *self, uint32_t place) {
    visitor_arrive(&self->places[place], address, self->room, self->secret, place == SPECTATOR);
}

static void open_match(table *self) {
    snprintf(self->room, sizeof self->room, "%s-%u-%u", self->secret ? "token" : "open", self->number,
             self->secret ? self->matches % TOKEN_ROOM_NAMES : self->matches);
    self->matches++;
    self->match_turns = MATCH_MIN_TURNS + draw(MATCH_MIN_TURNS);
    for (uint32_t place = 0; place <= SPECTATOR; place++) {
        bool is_upset = place == LEAVER || place == CRASHER || place == SPECTATOR;
        self->upset_turns[place] = is_upset ? 1 + draw(self->match_turns) : 0;
        if (place != SPECTATOR) {
            admit(self, place);
        }
    }
    enter(self, PLAYING);
}

static void upset(table *self, uint32_t place) {
    visitor *one = &self->places[place];
    if (place == SPECTATOR) {
        admit(self, place);
    } else if (!visitor_is_settled(one)) {
        return;
    } else if (place == LEAVER) {
        visitor_leave(one);
    } else {
        visitor_return(one, address);
    }
    self->upset_turns[place] = 0;
}

/* A leave that a restart swallowed keeps its seat for a while, and the newcomer finds the room full. */
static void see_off(table *self, uint32_t place) {
    visitor *one = &self->places[place];
    lockstep_reason reason = one->closed_for;
    bool is_replaced =
        place == LEAVER && (reason == LOCKSTEP_REASON_LEFT || reason == LOCKSTEP_REASON_ROOM_FULL);
    if (!is_replaced && !(self->phase == ENDING && reason == LOCKSTEP_REASON_MATCH_ENDED)) {
        soak_fail("visitor-%u in %s was closed: %s", one->id, self->room, lockstep_reason_text(reason));
    }
    visitor_vanish(one);
    if (is_replaced && self->phase == PLAYING) {
        admit(self, place);
    }
}

static void run_place(table *self, uint32_t place) {
    visitor *one = &self->places[place];
    bool is_due = self->upset_turns[place] > 0 && self->turn >= self->upset_turns[place];
    if (one->client) {
        visitor_run(one, self->phase == PLAYING && place != SPECTATOR && !is_due);
        seated_turns += place != SPECTATOR && one->is_playing;
    }
    if (one->client && one->closed_for) {
        see_off(self, place);
    } else if (is_due && self->phase == PLAYING) {
        upset(self, place);
    }
}

static void end_match(table *self) {
    bool is_abandoned = draw(ABANDONED_ONE_IN) == 0;
    for (visitor *one = self->places; one <= self->places + SPECTATOR; one++) {
        if (is_abandoned) {
            visitor_vanish(one);
        } else if (one->client) {
            lockstep_client_report_result(one->client, "over", 4);
        }
    }
    matches++;
    enter(self, ENDING);
}

static void run_table(table *self, bool is_closing) {
    uint32_t present = 0;
    uint32_t settled = 0;
    self->turn++;
    for (uint32_t place = 0; self->phase != EMPTY && place <= SPECTATOR; place++) {
        run_place(self, place);
        present += self->places[place].client != NULL;
        settled += visitor_is_settled(&self->places[place]);
    }
    if (self->phase == PLAYING && (is_closing || self->turn >= self->match_turns)) {
        enter(self, SETTLING);
    } else if (self->phase == SETTLING && settled == present) {
        end_match(self);
    } else if (self->phase == ENDING && present == 0) {
        enter(self, EMPTY);
    } else if (self->phase > PLAYING && self->turn > PATIENCE_TURNS) {
        soak_fail("%s is stuck: %s", self->room,
                  self->phase == SETTLING ? "inputs or frames are missing" : "its match does not end");
    }
    if (self->phase == EMPTY && !is_closing) {
        open_match(self);
    }
}

/* A crowd that is behind does not hurry to make it up. */
static void wait_for_next_table(uint32_t count) {
    static uint64_t due_ns;
    uint64_t period_ns = LS_SECOND / TURNS_A_SECOND;
    due_ns = ls_max(due_ns + period_ns / count, lockstep_now_ns() - period_ns / 2);
    struct timespec pause = {.tv_nsec = (long)ls_excess(due_ns, lockstep_now_ns())};
    if (pause.tv_nsec > 0) {
        nanosleep(&pause, NULL);
    }
}

/* Returns the mean number of players in running matches. */
static double play(table *tables, uint32_t count, uint64_t until_ns) {
    double mean = 0;
    for (uint32_t turn = 1, busy = count; busy > 0; turn++) {
        bool is_closing = lockstep_now_ns() >= until_ns;
        busy = !is_closing;
        for (uint32_t i = 0; i < count; i++) {
            if (i * OPENING_TURNS < (uint64_t)turn * count) {
                run_table(&tables[i], is_closing);
            }
            busy += tables[i].phase != EMPTY;
            wait_for_next_table(count);
        }
        mean = is_closing ? mean : (double)seated_turns / turn;
    }
    return mean;
}

int main(int argc, char **argv) {
    uint32_t count = argc == 5 ? (uint32_t)strtoul(argv[3], NULL, 10) / SEATS : 0;
    table *tables = count > 0 ? calloc(count, sizeof *tables) : NULL;
    if (!tables) {
        soak_fail("Usage: soak_crowd PORT TOKEN_SECRET PLAYERS SECONDS");
    }
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    }
    snprintf(address, sizeof address, "127.0.0.1:%s", argv[1]);
    for (uint32_t i = 0; i < count; i++) {
        tables[i] = (table){.number = i, .secret = i % 2 ? argv[2] : NULL};
    }
    double mean = play(tables, count, lockstep_now_ns() + strtoull(argv[4], NULL, 10) * LS_SECOND);
    printf("{\"mean_players\":%.0f,\"matches\":%" PRIu64 ",\"joins\":%" PRIu64 ",\"returns\":%" PRIu64
           ",\"reconnects\":%" PRIu64 ",\"snapshots\":%" PRIu64 ",\"inputs_sent\":%" PRIu64
           ",\"inputs_echoed\":%" PRIu64 "}\n",
           mean, matches, visitors.joins, visitors.returns, visitors.reconnects, visitors.snapshots,
           visitors.inputs_sent, visitors.inputs_echoed);
    free(tables);
    return EXIT_SUCCESS;
}
