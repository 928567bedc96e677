/* Prediction and rollback: the game runs ahead of the frames, on its own inputs and a guess about the
 * others'. Where a frame proves the guess wrong, the game goes back and runs the frames since then again.
 *
 *     lockstep_socket_pump(socket);
 *     for (const lockstep_request *request; (request = lockstep_predictor_next(predictor));) {
 *         carry_out(request);
 *     }
 *     lockstep_socket_pump(socket);
 *
 * A predictor takes the client's frames in place of the game and its clock. The game still polls the client's
 * events. docs/c.md has the whole loop. Use it on the client's thread. */
#ifndef LOCKSTEP_PREDICT_H
#define LOCKSTEP_PREDICT_H

#include <lockstep/client.h>

#define LOCKSTEP_PREDICTION_WINDOW_MAX 120
#define LOCKSTEP_INPUT_DELAY_MAX_MS 1000

typedef struct lockstep_predictor lockstep_predictor;

/* Start from lockstep_predictor_defaults(). */
typedef struct lockstep_predictor_options {
    /* The most frames that the game runs ahead. Default 0, which takes 400 ms of them. */
    uint32_t window;
    /* The most frames in one render. Default 0, which takes twice the window. */
    uint32_t max_steps;
    /* The player's own inputs show this much later, which shortens rollbacks by as much. The delay follows
     * the part of the round trip beyond 200 ms, within these bounds: 0 and 100 by default. Make them equal
     * for a fixed delay. */
    uint32_t min_input_delay_ms;
    uint32_t max_input_delay_ms;
    uint32_t smoothing_ms; /* the time in which lockstep_predictor_smooth() halves a correction; default 50 */
    /* Predicts nothing, but rolls back the whole window after every frame, and compares the hashes. It needs
     * no server: use it on a local match or a replay. */
    bool sync_test;
    uint64_t reserved[8];
} lockstep_predictor_options;

LOCKSTEP_API lockstep_predictor_options lockstep_predictor_defaults(void);

/* The game's state must be that after the last frame taken, or the first state. Gives LOCKSTEP_TRY_LATER
 * before LOCKSTEP_EVENT_STARTED. The client must outlive the predictor. Sets *predictor, or NULL on failure.
 */
LOCKSTEP_API lockstep_status lockstep_predictor_create(lockstep_client *client,
                                                       const lockstep_predictor_options *options,
                                                       lockstep_predictor **predictor);

/* Accepts NULL. To play on without prediction, first load the slot `confirmed_slot` of the statistics. */
LOCKSTEP_API void lockstep_predictor_destroy(lockstep_predictor *predictor);

/* How many saved states the game must keep: the window and one more. */
LOCKSTEP_API uint32_t lockstep_predictor_slots(const lockstep_predictor *predictor);

typedef enum lockstep_request_type {
    /* Sample the controls, and send them with lockstep_client_send_at() for `frame_number`. Send the held
     * value, such as a stick, first and on every request. Then send any actions, such as a shot. */
    LOCKSTEP_REQUEST_INPUT = 1,
    LOCKSTEP_REQUEST_STEP = 2, /* run `frame` on the state */
    /* Copy the state into `slot`. With `hash_due`, also call lockstep_predictor_give_hash(). */
    LOCKSTEP_REQUEST_SAVE = 3,
    LOCKSTEP_REQUEST_LOAD = 4, /* replace the state by a copy of that in `slot` */
    /* `frame` is the server's, and `slot` holds the final state after it. A snapshot and the game's result
     * must come from such a state. */
    LOCKSTEP_REQUEST_CONFIRM = 5,
    LOCKSTEP_REQUEST_CONFIRM_EFFECT = 6, /* `effect` did happen, in `frame_number` */
    LOCKSTEP_REQUEST_CANCEL_EFFECT = 7,  /* `effect` was reported, and did not happen after all */
    /* Once, in a sync test: `frame_number` is the first after which a rollback gave another hash, or none. */
    LOCKSTEP_REQUEST_SYNC_FAILED = 8,
    LOCKSTEP_REQUEST_MAX_ = 0x7fffffff /* lets the type hold a later release's requests */
} lockstep_request_type;

typedef struct lockstep_request {
    lockstep_request_type type; /* skip types that you do not know */
    uint32_t frame_number;
    const lockstep_frame *frame;
    uint32_t slot;
    bool hash_due;
    uint64_t effect;
} lockstep_request;

/* The next thing for the game to do, or NULL when the state is ready to draw. Call it until then in every
 * render, right after driving the client. The request is valid until the next call. */
LOCKSTEP_API const lockstep_request *lockstep_predictor_next(lockstep_predictor *predictor);

/* Gives the hash of the state just saved. The predictor reports it if that state is confirmed. */
LOCKSTEP_API void lockstep_predictor_give_hash(lockstep_predictor *predictor, uint64_t hash);

/* Call it within a step for what the player hears or sees once, such as a hit. `effect` is a number of the
 * game's that says what happened and to whom. Returns true if that is new, and false if a rollback only
 * brought it again, in whichever frame. Each new effect is later confirmed or cancelled. */
LOCKSTEP_API bool lockstep_predictor_raise_effect(lockstep_predictor *predictor, uint64_t effect);

/* Another seat that sends an input for every frame is expected to repeat its held value, and nobody is
 * expected to act. This replaces the guess for a seat until its next held value arrives, so call it on
 * LOCKSTEP_REQUEST_CONFIRM. With NULL the seat is expected to send nothing. */
LOCKSTEP_API lockstep_status lockstep_predictor_set_guess(lockstep_predictor *predictor, uint32_t seat,
                                                          const void *data, size_t size);

/* Where to draw: 0 is the state before the last step, and 1 the state after it. */
LOCKSTEP_API float lockstep_predictor_alpha(const lockstep_predictor *predictor);

/* One for each coordinate that is drawn. Start from all zeros. */
typedef struct lockstep_smoother {
    double offset;
    double last;
    uint64_t at_ns;
    uint64_t rollbacks;
    uint64_t frames;
} lockstep_smoother;

/* The coordinate to draw, given its values before and after the last step. It lies between the two, but when
 * a rollback has moved them, it glides there and does not jump. Call it in every render. */
LOCKSTEP_API double lockstep_predictor_smooth(const lockstep_predictor *predictor,
                                              lockstep_smoother *smoother, double previous, double current);

typedef struct lockstep_predictor_stats {
    uint32_t confirmed_frames;
    uint32_t confirmed_slot; /* holds the state after them */
    uint32_t depth;          /* frames that the state is ahead of them */
    uint32_t rollbacks_per_second;
    uint64_t rollbacks;
    uint64_t frames_rolled_back; /* by all of them */
    uint64_t late_inputs;        /* own ones that came into a later frame than they were sent for */
    uint64_t input_delay_ns;
} lockstep_predictor_stats;

/* Lives as long as the predictor. */
LOCKSTEP_API const lockstep_predictor_stats *
lockstep_predictor_get_stats(const lockstep_predictor *predictor);

#endif
