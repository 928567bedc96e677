/* Players who send one input a tick, with or without prediction. */
#ifndef TESTS_SIM_TICKS_H
#define TESTS_SIM_TICKS_H

#include <lockstep/predict.h>

#include "base/buffer.h"

/* A tick's input is the player's index:4, the held value:4, and zeros. No other input has this size. */
#define SIM_TICK_SIZE 14

typedef struct sim_player sim_player;

typedef enum sim_timing {
    SIM_UNTIMED,
    SIM_PACED,
    SIM_PREDICTED
} sim_timing;

/* A test sets the first group, at any time. Such a player needs a `render_ns`. */
typedef struct sim_ticks {
    sim_timing timing;
    lockstep_predictor_options options; /* for the next predictor */
    uint32_t value;                     /* held, unless there is recorded play */
    const ls_buffer *play;              /* uint32_t: the values to send in turn */
    size_t played;
    /* Sees each request after the game has carried it out. */
    void (*watch)(sim_player *player, const lockstep_request *request);
    void *watch_context;

    ls_buffer sent; /* size_t: the places of its ticks' inputs in world->inputs */
    lockstep_predictor *predictor;
    uint64_t state; /* the predicted one; game.state is the confirmed */
    uint64_t slots[LOCKSTEP_PREDICTION_WINDOW_MAX + 1];
    uint32_t confirmed_before; /* the most frames that this predictor has confirmed, or came too late for */
    uint32_t effects_raised;
    uint32_t effects_confirmed;
    uint32_t effects_cancelled;
    uint32_t true_effects;
    uint64_t rollbacks; /* by all of its predictors, as are the next two */
    uint64_t right_guesses;
    uint64_t cancellations;
} sim_ticks;

/* Sends the held value for a frame. */
void sim_send_tick(sim_player *player, uint32_t frame);

/* Sends the next value of world->play, labelled as a game would. */
lockstep_status sim_send_play(sim_player *player);

/* For player.c. Returns whether a predictor has taken the frames. */
bool sim_ticks_predict(sim_player *player);
void sim_ticks_pace(sim_player *player);

/* The next render starts another predictor, from the confirmed state. */
void sim_ticks_stop_predictor(sim_player *player);

/* Fills a buffer of uint32_t with the tics of Freedoom's demos, which people played. */
void sim_read_recorded_play(ls_buffer *play);

#endif
