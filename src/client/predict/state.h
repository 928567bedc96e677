/* The predictor's state. States are counted by the frames that they have run: state 0 is the first. */
#ifndef LS_CLIENT_PREDICT_STATE_H
#define LS_CLIENT_PREDICT_STATE_H

#include <lockstep/predict.h>

#include "client/core.h"
#include "client/predict/guess.h"
#include "client/predict/stored_frame.h"

/* What the predictor knows of the state in one of the game's slots. */
typedef struct ls_slot {
    ls_stored_frame cause; /* the frame that led to it */
    uint64_t hash;
    bool has_hash;
} ls_slot;

struct lockstep_predictor {
    lockstep_client *client;
    lockstep_predictor_options options; /* with the defaults worked out */
    lockstep_request request;

    uint32_t confirmed;            /* the newest state that is final */
    uint32_t head;                 /* the game's state; before `confirmed` only in a sync test */
    const lockstep_frame *arrived; /* taken from the client, and not confirmed yet */
    uint32_t jumps;                /* the feed's count, to notice a snapshot */
    bool must_save;

    bool is_rendering;
    uint64_t render_ns;
    uint32_t steps_left;
    uint32_t last_head; /* `head` at the end of the render before */
    double delay_ns;
    double position; /* of the drawing, in states */
    uint32_t wanted; /* the state to draw in this render */

    ls_buffer own_inputs;  /* for ls_outbox_list() */
    ls_buffer effects;     /* ls_effect */
    uint32_t effects_from; /* the effects of earlier frames are not new */

    uint32_t tested;     /* the sync test has rolled back from this state */
    uint32_t test_floor; /* and cannot go further back than this one */
    bool is_testing;     /* the game is between such a rollback and `confirmed` */
    bool awaits_hash;
    bool has_test_failed; /* and the game has not been told */

    lockstep_predictor_stats stats;
    uint64_t second_ns; /* when `rollbacks_per_second` was last counted */
    uint64_t rollbacks_by_then;

    ls_guess guesses[LOCKSTEP_SEATS_MAX];
    ls_slot slots[];
};

static inline uint32_t ls_slot_number(const lockstep_predictor *self, uint32_t state) {
    return (uint32_t)(state % ((uint64_t)self->options.window + 1));
}

#endif
