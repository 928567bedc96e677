/* The rules: players run along a track, and the first to grab each coin keeps it.
 *
 * The state depends on the match's seed and its frames and on nothing else, so every member has the same. */
#ifndef COINS_GAME_H
#define COINS_GAME_H

#include <lockstep/match.h>

#define TRACK_LENGTH 64
#define COIN_COUNT 8

/* An input is two bytes: one of these, and its argument. */
enum command {
    COMMAND_RUN_TO = 1, /* a place on the track */
    COMMAND_GRAB = 2    /* the coin's number, so that a late grab cannot take the next coin */
};

typedef struct runner {
    int32_t place;
    int32_t goal;
    int32_t coins;
} runner;

typedef struct game {
    uint64_t random;
    uint32_t frames_run;
    int32_t coin_number; /* COIN_COUNT once the game is over */
    int32_t coin_place;
    uint32_t seats;
    runner runners[LOCKSTEP_SEATS_MAX];
} game;

void game_start(game *self, const lockstep_match *match);
void game_tick(game *self, const lockstep_frame *frame);
bool game_is_over(const game *self);
uint64_t game_hash(const game *self);

#endif
