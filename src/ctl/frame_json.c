#include "ctl/frame_json.h"

#include <string.h>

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

static int append_text(const char *text, size_t size, void *out) {
    return ls_buffer_append(out, text, size) ? 0 : -1;
}

bool ls_frame_json_append(ls_buffer *out, const lockstep_frame *frame) {
    json_t *line = json_pack("{s:I, s:[], s:[]}", "frame", (json_int_t)frame->number, "inputs", "events");
    bool whole = line != NULL;
    for (uint32_t i = 0; whole && i < frame->input_count; i++) {
        whole = json_array_append_new(json_object_get(line, "inputs"), input_json(&frame->inputs[i])) == 0;
    }
    for (uint32_t i = 0; whole && i < frame->event_count; i++) {
        whole = json_array_append_new(json_object_get(line, "events"), event_json(&frame->events[i])) == 0;
    }
    whole = whole && json_dump_callback(line, append_text, out, JSON_COMPACT) == 0 &&
            ls_buffer_append(out, "\n", 1);
    json_decref(line);
    return whole;
}
