#include "match/frame.h"

#include "transport/fast_codec.h"

lockstep_player ls_player_view(const ls_pb_player *player) {
    return (lockstep_player){
        .name = player->name,
        .data = ls_bytes_of(player->data).data,
        .data_size = (uint32_t)player->data.len,
        .seat = player->seat,
        .team = player->team,
        .choice = ls_bytes_of(player->choice).data,
        .choice_size = (uint32_t)player->choice.len,
    };
}

void ls_speed_state_follow(ls_speed_state *speed_state, const ls_pb_frame *frame) {
    for (size_t i = 0; i < frame->n_events; i++) {
        uint32_t type = (uint32_t)frame->events[i]->type;
        speed_state->paused =
            type == LOCKSTEP_FRAME_PAUSED || (speed_state->paused && type != LOCKSTEP_FRAME_RESUMED);
        speed_state->speed = type == LOCKSTEP_FRAME_SPEED ? frame->events[i]->value : speed_state->speed;
    }
}

uint32_t ls_speed_state_get(const ls_speed_state *speed_state) {
    return speed_state->speed ? speed_state->speed : LOCKSTEP_SPEED_NORMAL;
}

lockstep_reason ls_frame_decode(ls_arena *arena, ls_decompressor *decompressor, ls_bytes body,
                                ls_pb_frame *frame) {
    if (!ls_arena_reset_for_record(arena, body.size)) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    const ls_pb_frame *logged = ls_fast_read_frame(arena, body);
    if (!logged) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    *frame = *logged;
    lockstep_reason failure = ls_frame_decompress(decompressor, frame);
    return !failure && ls_frame_problem(frame, LOCKSTEP_SEATS_MAX, 0) ? LOCKSTEP_REASON_PROTOCOL_ERROR
                                                                      : failure;
}

static bool view_events(ls_frame_reader *reader, const ls_pb_frame *message) {
    ls_buffer_clear(&reader->events);
    size_t count = message->n_events;
    lockstep_player *players =
        ls_buffer_grow(&reader->events, count * (sizeof(lockstep_player) + sizeof(lockstep_frame_event)));
    if (!players) {
        return false;
    }
    lockstep_frame_event *events = (lockstep_frame_event *)(void *)(players + count);
    for (size_t i = 0; i < count; i++) {
        const ls_pb_event *event = message->events[i];
        events[i] =
            (lockstep_frame_event){.type = (uint32_t)event->type, .seat = event->seat, .value = event->value};
        if (event->player) {
            players[i] = ls_player_view(event->player);
            events[i].player = &players[i];
        }
    }
    reader->frame.events = events;
    reader->frame.event_count = (uint32_t)count;
    return true;
}

static bool view_inputs(ls_frame_reader *reader, const ls_pb_frame *message) {
    ls_buffer_clear(&reader->inputs);
    lockstep_input *inputs = ls_buffer_grow(&reader->inputs, message->n_sizes * sizeof *inputs);
    if (!inputs || !ls_input_history_follow(&reader->decompressor.history, message)) {
        return false;
    }
    const uint8_t *data = ls_bytes_of(message->data).data;
    for (size_t i = 0; i < message->n_sizes; i++) {
        uint8_t seat = message->seats.data[i];
        inputs[i] = (lockstep_input){.data = data,
                                     .size = message->sizes[i],
                                     .seat = seat,
                                     .sequence = ++reader->sequences[seat],
                                     .client_frame = reader->next_number - (uint32_t)message->lags[i]};
        data += message->sizes[i];
    }
    reader->frame.inputs = inputs;
    reader->frame.input_count = (uint32_t)message->n_sizes;
    return true;
}

lockstep_reason ls_frame_reader_next(ls_frame_reader *reader, ls_bytes body) {
    ls_pb_frame message;
    lockstep_reason failure = ls_frame_decode(&reader->arena, &reader->decompressor, body, &message);
    if (failure) {
        return failure;
    }
    if (!view_events(reader, &message) || !view_inputs(reader, &message)) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    ls_speed_state_follow(&reader->speed_state, &message);
    reader->frame.speed = ls_speed_state_get(&reader->speed_state);
    reader->frame.number = reader->next_number++;
    return LOCKSTEP_REASON_NONE;
}

void ls_frame_reader_free(ls_frame_reader *reader) {
    ls_arena_free(&reader->arena);
    ls_decompressor_free(&reader->decompressor);
    ls_buffer_free(&reader->inputs);
    ls_buffer_free(&reader->events);
}
