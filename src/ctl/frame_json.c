#include "ctl/frame_json.h"

#include <string.h>

#include "base/game_json.h"
#include "summary/show.h"

static json_t *input_json(const lockstep_input *input) {
    return json_pack("{s:I, s:I, s:o}", "seat", (json_int_t)input->seat, "client_frame",
                     (json_int_t)input->client_frame, "data",
                     ls_json_base64((ls_bytes){input->data, input->size}));
}

static json_t *player_json(const lockstep_player *player) {
    return json_pack("{s:s, s:I, s:o, s:o}", "name", player->name, "team", (json_int_t)player->team, "data",
                     ls_json_base64((ls_bytes){player->data, player->data_size}), "choice",
                     ls_json_base64((ls_bytes){player->choice, player->choice_size}));
}

static json_t *event_json(const lockstep_frame_event *event) {
    const char *name = lockstep_frame_event_name(event->type);
    json_t *object = json_pack("{s:s, s:I}", "type", name, "seat", (json_int_t)event->seat);
    if (strcmp(name, "unknown") == 0) {
        object = ls_json_with(object, "code", json_integer(event->type));
    }
    if (event->value) {
        object = ls_json_with(object, "value", json_integer(event->value));
    }
    return event->player ? ls_json_with(object, "player", player_json(event->player)) : object;
}

bool ls_frame_json_append(ls_buffer *out, const lockstep_frame *frame) {
    json_t *inputs = json_array();
    json_t *events = json_array();
    for (uint32_t i = 0; i < frame->input_count; i++) {
        inputs = ls_json_push(inputs, input_json(&frame->inputs[i]));
    }
    for (uint32_t i = 0; i < frame->event_count; i++) {
        events = ls_json_push(events, event_json(&frame->events[i]));
    }
    json_t *line =
        json_pack("{s:I, s:o, s:o}", "frame", (json_int_t)frame->number, "inputs", inputs, "events", events);
    return ls_json_append(out, line) && ls_buffer_append(out, "\n", 1);
}
