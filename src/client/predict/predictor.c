/* Creates a predictor, and takes what the game tells it apart from its requests. */
#include <stdlib.h>

#include "base/reserved.h"
#include "client/predict/effects.h"
#include "client/predict/state.h"

#define PREDICTION_WINDOW_NS (400 * LS_MS)
#define PREDICTION_WINDOW_MIN 2 /* of the default */

lockstep_predictor_options lockstep_predictor_defaults(void) {
    return (lockstep_predictor_options){.max_input_delay_ms = 100, .smoothing_ms = 50};
}

static bool options_valid(const lockstep_predictor_options *options) {
    return options->window <= LOCKSTEP_PREDICTION_WINDOW_MAX &&
           options->min_input_delay_ms <= options->max_input_delay_ms &&
           options->max_input_delay_ms <= LOCKSTEP_INPUT_DELAY_MAX_MS && LS_RESERVED_IS_ZERO(options);
}

lockstep_status lockstep_predictor_create(lockstep_client *client, const lockstep_predictor_options *options,
                                          lockstep_predictor **predictor) {
    if (predictor) {
        *predictor = NULL;
    }
    if (!client || !options || !predictor || !options_valid(options)) {
        return LOCKSTEP_ERROR_ARGUMENT;
    }
    if (!client->reported.started) {
        return LOCKSTEP_TRY_LATER;
    }
    uint64_t usual =
        ls_max(client->feed.match.tick_rate * PREDICTION_WINDOW_NS / LS_SECOND, PREDICTION_WINDOW_MIN);
    uint32_t window = options->window ? options->window : (uint32_t)usual;
    lockstep_predictor *self = calloc(1, sizeof *self + (window + 1) * sizeof(ls_slot));
    if (!self) {
        return LOCKSTEP_ERROR_MEMORY;
    }
    self->client = client;
    self->options = *options;
    self->options.window = window;
    self->options.max_steps = options->max_steps ? options->max_steps : 2 * window;
    self->jumps = client->feed.jumps - 1; /* so that the first request saves the game's state */
    /* A player who joins a running match must not hear all that has happened in it. */
    const lockstep_stats *stats = lockstep_client_stats(client);
    bool is_late = stats->datagrams_received > 0 && stats->frames_behind > client->feed.match.tick_rate;
    self->effects_from = is_late ? stats->server_frame : 0;
    *predictor = self;
    return LOCKSTEP_OK;
}

void lockstep_predictor_destroy(lockstep_predictor *predictor) {
    if (!predictor) {
        return;
    }
    for (uint32_t i = 0; i <= predictor->options.window; i++) {
        ls_stored_frame_free(&predictor->slots[i].cause);
    }
    for (size_t i = 0; i < LOCKSTEP_SEATS_MAX; i++) {
        ls_buffer_free(&predictor->guesses[i].value);
    }
    ls_buffer_free(&predictor->own_inputs);
    ls_buffer_free(&predictor->effects);
    free(predictor);
}

uint32_t lockstep_predictor_slots(const lockstep_predictor *predictor) {
    return predictor->options.window + 1;
}

void lockstep_predictor_give_hash(lockstep_predictor *predictor, uint64_t hash) {
    if (predictor->request.type != LOCKSTEP_REQUEST_SAVE) {
        return;
    }
    ls_slot *slot = &predictor->slots[predictor->request.slot];
    predictor->has_test_failed |= predictor->is_testing && hash != slot->hash;
    predictor->awaits_hash = false;
    slot->hash = predictor->is_testing ? slot->hash : hash;
    slot->has_hash = true;
}

bool lockstep_predictor_raise_effect(lockstep_predictor *predictor, uint64_t effect) {
    const lockstep_request *request = &predictor->request;
    return request->type == LOCKSTEP_REQUEST_STEP && request->frame_number >= predictor->effects_from &&
           ls_effects_raise(&predictor->effects, effect, request->frame_number);
}

lockstep_status lockstep_predictor_set_guess(lockstep_predictor *predictor, uint32_t seat, const void *data,
                                             size_t size) {
    if (seat >= predictor->client->feed.match.seats || (!data && size > 0)) {
        return LOCKSTEP_ERROR_ARGUMENT;
    }
    if (size > LOCKSTEP_INPUT_MAX) {
        return LOCKSTEP_ERROR_INPUT_SIZE;
    }
    return ls_guess_set(&predictor->guesses[seat], data, size, data ? UINT32_MAX : 0) ? LOCKSTEP_OK
                                                                                      : LOCKSTEP_ERROR_MEMORY;
}

const lockstep_predictor_stats *lockstep_predictor_get_stats(const lockstep_predictor *predictor) {
    return &predictor->stats;
}
