#include "sim/world.h"

#define EFFECT_VALUES 8 /* one held value in so many raises an effect in every frame */

static uint32_t next_value(sim_ticks *ticks, const ls_buffer *play) {
    return LS_ITEMS(play, uint32_t)[ticks->played++ % LS_ITEM_COUNT(play, uint32_t)];
}

static lockstep_status send_listed(sim_player *player, sim_input input, uint32_t label, const uint8_t *data) {
    size_t place = sim_input_count(player->world);
    lockstep_status status = sim_send_input(player, input, label, data);
    SIM_CHECK(player->world,
              status != LOCKSTEP_OK || ls_buffer_append(&player->ticks.sent, &place, sizeof place));
    return status;
}

void sim_send_tick(sim_player *player, uint32_t frame) {
    sim_ticks *ticks = &player->ticks;
    ticks->value = ticks->play ? next_value(ticks, ticks->play) : ticks->value;
    uint8_t data[SIM_TICK_SIZE] = {0};
    ls_put_be(data, player->index, 4);
    ls_put_be(data + 4, ticks->value, 4);
    send_listed(player, (sim_input){.size = sizeof data, .aim = frame, .value = ticks->value}, frame, data);
}

lockstep_status sim_send_play(sim_player *player) {
    uint32_t data[2] = {next_value(&player->ticks, player->world->play), 0};
    sim_input input = {.size = sizeof data, .value = data[0]};
    return send_listed(player, input, sim_frames(player), (const uint8_t *)data);
}

void sim_ticks_pace(sim_player *player) {
    uint32_t frame = 0;
    while (player->ticks.timing == SIM_PACED && lockstep_client_input_due(player->client, &frame)) {
        sim_send_tick(player, frame);
    }
}

static bool has_effect(const lockstep_input *input) {
    return input->size == SIM_TICK_SIZE && ls_get_be(input->data + 4, 4) % EFFECT_VALUES == 1;
}

static void step(sim_player *player, const lockstep_frame *frame) {
    sim_ticks *ticks = &player->ticks;
    ticks->state = sim_mix(ticks->state, sim_frame_hash(frame));
    for (uint32_t i = 0; i < frame->input_count; i++) {
        player->world->in_product = true;
        ticks->effects_raised += has_effect(&frame->inputs[i]) &&
                                 lockstep_predictor_raise_effect(ticks->predictor, frame->inputs[i].seat);
        player->world->in_product = false;
    }
}

/* The confirmed state must be that of a game which does not predict. */
static void confirm(sim_player *player, const lockstep_request *request) {
    sim_ticks *ticks = &player->ticks;
    const lockstep_frame *frame = request->frame;
    sim_take_frame(player, frame);
    bool is_confirmed_state_true = ticks->slots[request->slot] == player->game.state;
    SIM_CHECK(player->world, is_confirmed_state_true);
    for (uint32_t i = 0; frame->number >= ticks->confirmed_before && i < frame->input_count; i++) {
        ticks->true_effects += has_effect(&frame->inputs[i]);
    }
    ticks->confirmed_before = (uint32_t)ls_max(ticks->confirmed_before, frame->number + 1);
}

static void carry_out(sim_player *player, const lockstep_request *request, lockstep_request_type last) {
    sim_ticks *ticks = &player->ticks;
    switch (request->type) {
    case LOCKSTEP_REQUEST_INPUT:
        sim_send_tick(player, request->frame_number);
        break;
    case LOCKSTEP_REQUEST_STEP:
        step(player, request->frame);
        break;
    case LOCKSTEP_REQUEST_SAVE:
        ticks->slots[request->slot] = ticks->state;
        if (request->hash_due && !player->game.silent) {
            lockstep_predictor_give_hash(ticks->predictor, ticks->state);
        }
        break;
    case LOCKSTEP_REQUEST_LOAD:
        ticks->state = ticks->slots[request->slot];
        ticks->rollbacks++;
        break;
    case LOCKSTEP_REQUEST_CONFIRM:
        ticks->right_guesses += last != LOCKSTEP_REQUEST_SAVE && request->frame->input_count > 1;
        confirm(player, request);
        break;
    case LOCKSTEP_REQUEST_CONFIRM_EFFECT:
        SIM_CHECK(player->world, request->frame_number < ticks->confirmed_before);
        ticks->effects_confirmed++;
        break;
    default:
        SIM_CHECK(player->world, request->type == LOCKSTEP_REQUEST_CANCEL_EFFECT);
        ticks->effects_cancelled++;
        ticks->cancellations++;
    }
}

static void check_render(sim_player *player, uint32_t steps) {
    sim_world *world = player->world;
    const sim_ticks *ticks = &player->ticks;
    const lockstep_predictor_stats *stats = lockstep_predictor_get_stats(ticks->predictor);
    uint32_t window = lockstep_predictor_slots(ticks->predictor) - 1;
    SIM_CHECK(world, stats->confirmed_frames == sim_frames(player) && stats->depth <= window);
    SIM_CHECK(world, ticks->slots[stats->confirmed_slot] == player->game.state);
    SIM_CHECK(world, stats->depth > 0 || ticks->state == player->game.state);
    SIM_CHECK(world, steps <= (ticks->options.max_steps ? ticks->options.max_steps : 2 * window));
    SIM_CHECK(world, ticks->effects_confirmed == ticks->true_effects || world->has_lacked_memory);
    uint32_t settled = ticks->effects_confirmed + ticks->effects_cancelled;
    bool may_await_snapshot = player->takes_snapshots && sim_stats(player)->frames_behind > 0;
    SIM_CHECK(world, stats->depth > 0 || steps > 0 || may_await_snapshot
                         ? settled <= ticks->effects_raised
                         : settled == ticks->effects_raised || world->has_lacked_memory);
}

static const lockstep_request *next_request(sim_player *player) {
    player->world->in_product = true;
    const lockstep_request *request = lockstep_predictor_next(player->ticks.predictor);
    player->world->in_product = false;
    return request;
}

bool sim_ticks_predict(sim_player *player) {
    sim_ticks *ticks = &player->ticks;
    if (ticks->timing != SIM_PREDICTED || !player->history || player->hoards) {
        sim_ticks_stop_predictor(player);
        return false;
    }
    if (!ticks->predictor) {
        SIM_CHECK(player->world, lockstep_predictor_create(player->client, &ticks->options,
                                                           &ticks->predictor) == LOCKSTEP_OK);
        ticks->state = player->game.state;
        const lockstep_stats *stats = sim_stats(player);
        bool is_late = stats->frames_behind > player->history->settings.tick_rate;
        ticks->confirmed_before = is_late ? stats->server_frame : 0;
    }
    uint32_t steps = 0;
    lockstep_request_type last = LOCKSTEP_REQUEST_INPUT;
    for (const lockstep_request *request; (request = next_request(player)); last = request->type) {
        steps += request->type == LOCKSTEP_REQUEST_STEP;
        carry_out(player, request, last);
        if (ticks->watch) {
            ticks->watch(player, request);
        }
    }
    check_render(player, steps);
    return true;
}

void sim_ticks_stop_predictor(sim_player *player) {
    sim_ticks *ticks = &player->ticks;
    lockstep_predictor_destroy(ticks->predictor);
    ticks->predictor = NULL;
    ticks->confirmed_before = ticks->true_effects = 0;
    ticks->effects_raised = ticks->effects_confirmed = ticks->effects_cancelled = 0;
}
