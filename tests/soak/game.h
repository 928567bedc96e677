/* The soak's game, whose state is a hash of all frames. It ends the program if an input of its player's is
 * lost, doubled or out of order, or if its state after a frame differs from another member's. */
#ifndef TESTS_SOAK_GAME_H
#define TESTS_SOAK_GAME_H

#include <lockstep/predict.h>

#define HISTORY_FRAMES 4096

/* What the members of one match share: the state after each frame, from the first of them to run it. */
typedef struct history {
    char room[LOCKSTEP_NAME_MAX + 1];
    uint32_t frames;
    uint64_t states[HISTORY_FRAMES];
} history;

typedef struct game {
    history *history;
    uint32_t player;
    bool predicts;
    uint32_t sent;
    uint32_t echoed;
    uint32_t frames;     /* the number of the next one */
    uint64_t input_size; /* of all inputs in the frames run */
    uint64_t state;      /* after the relay's frames alone */
    lockstep_predictor *predictor;
    uint64_t predicted;
    uint64_t saved[LOCKSTEP_PREDICTION_WINDOW_MAX + 1];
} game;

/* Runs the frames that are due, and sends the player's inputs if it `acts`. */
void game_run(game *self, lockstep_client *client, bool acts);

void game_load(game *self, lockstep_client *client, const lockstep_snapshot *snapshot);

/* Before its client is destroyed. A later client reads the match again from frame 0. */
void game_stop(game *self);

#endif
