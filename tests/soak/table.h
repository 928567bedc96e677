/* A table of the soak plays one match after another. In each, a spectator drops in, one player leaves and is
 * replaced, and one crashes and returns. Most matches end with a result, and some are abandoned. */
#ifndef TESTS_SOAK_TABLE_H
#define TESTS_SOAK_TABLE_H

#include "visitor.h"

#define SEATS 6
#define RELAYS 3
#define TURNS_A_SECOND 20

typedef struct cluster {
    uint16_t ports[RELAYS]; /* each for both UDP and WebSockets */
    const char *token_secret;
} cluster;

/* How the players of a match find each other. */
typedef enum meeting {
    OPEN_ROOM,
    TOKEN_ROOM,
    QUICK_MATCH,
    PRIVATE_GAME,
    REMATCH
} meeting;

typedef enum phase {
    EMPTY,
    GATHERING,
    PLAYING,
    SETTLING, /* until every input is back */
    ENDING
} phase;

/* Start with `cluster` and `number`, and zeros. */
typedef struct table {
    const cluster *cluster;
    uint32_t number;
    uint32_t matches;
    meeting meeting;
    bool wants_rematch;
    phase phase;
    uint32_t turn; /* in this phase */
    uint32_t match_turns;
    uint64_t last_frame_ns;
    char attributes[32];
    char code[LOCKSTEP_NAME_MAX + 1];
    history history;
    visitor places[SEATS + 1];
    uint32_t upset_turns[SEATS + 1]; /* when each leaves, crashes or drops in; 0 if it is not going to */
} table;

/* One turn. Returns how many of its players are playing. A table that `is_closing` ends its match early, and
 * then stays EMPTY. */
uint32_t table_run(table *self, bool is_closing);

#endif
