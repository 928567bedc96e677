/* Gathers one frame's inputs into the columns of a Frame. */
#ifndef LS_MATCH_FRAME_BUILDER_H
#define LS_MATCH_FRAME_BUILDER_H

#include "transport/messages.h"

/* All zeros is empty. It keeps its memory from frame to frame. */
typedef struct ls_frame_builder {
    uint32_t number;
    ls_buffer seats;
    ls_buffer sizes;
    ls_buffer lags;
    ls_buffer data;
} ls_frame_builder;

void ls_frame_builder_start(ls_frame_builder *builder, uint32_t number);
void ls_frame_builder_free(ls_frame_builder *builder);

/* Adds an input, and returns where its bytes are to go. NULL if out of memory, which spoils the frame. */
uint8_t *ls_frame_builder_grow(ls_frame_builder *builder, uint32_t seat, uint32_t lag, size_t size);

/* The same with the bytes given. False if out of memory. */
bool ls_frame_builder_add(ls_frame_builder *builder, uint32_t seat, uint32_t client_frame, ls_bytes data);

/* The message, pointing into the builder, with no events yet. */
ls_pb_frame ls_frame_builder_message(const ls_frame_builder *builder);

#endif
