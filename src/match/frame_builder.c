#include "match/frame_builder.h"

#include <string.h>

void ls_frame_builder_start(ls_frame_builder *builder, uint32_t number) {
    builder->number = number;
    ls_buffer_clear(&builder->seats);
    ls_buffer_clear(&builder->sizes);
    ls_buffer_clear(&builder->lags);
    ls_buffer_clear(&builder->data);
}

void ls_frame_builder_free(ls_frame_builder *builder) {
    ls_buffer_free(&builder->seats);
    ls_buffer_free(&builder->sizes);
    ls_buffer_free(&builder->lags);
    ls_buffer_free(&builder->data);
}

uint8_t *ls_frame_builder_grow(ls_frame_builder *builder, uint32_t seat, uint32_t lag, size_t size) {
    uint8_t *new_seat = ls_buffer_grow(&builder->seats, 1);
    uint32_t *new_size = ls_buffer_grow(&builder->sizes, sizeof *new_size);
    uint32_t *new_lag = ls_buffer_grow(&builder->lags, sizeof *new_lag);
    if (!new_seat || !new_size || !new_lag) {
        return NULL;
    }
    *new_seat = (uint8_t)seat;
    *new_size = (uint32_t)size;
    *new_lag = lag;
    return ls_buffer_grow(&builder->data, size);
}

bool ls_frame_builder_add(ls_frame_builder *builder, uint32_t seat, uint32_t client_frame, ls_bytes data) {
    uint8_t *place = ls_frame_builder_grow(builder, seat, builder->number - client_frame, data.size);
    if (place && data.size > 0) {
        memcpy(place, data.data, data.size);
    }
    return place != NULL;
}

ls_pb_frame ls_frame_builder_message(const ls_frame_builder *builder) {
    ls_pb_frame frame = LS_PB_INIT(FRAME);
    frame.seats = ls_pb_bytes(builder->seats.data, builder->seats.size);
    frame.n_sizes = frame.n_lags = builder->seats.size;
    frame.sizes = LS_ITEMS(&builder->sizes, uint32_t);
    frame.lags = LS_ITEMS(&builder->lags, int32_t);
    frame.data = ls_pb_bytes(builder->data.data, builder->data.size);
    return frame;
}
