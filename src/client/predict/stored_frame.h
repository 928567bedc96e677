/* A frame without events that owns its memory: a predicted one, or a copy of the server's. */
#ifndef LS_CLIENT_PREDICT_STORED_FRAME_H
#define LS_CLIENT_PREDICT_STORED_FRAME_H

#include <lockstep/match.h>

#include "base/buffer.h"

/* All zeros is empty. It keeps its memory from frame to frame. */
typedef struct ls_stored_frame {
    lockstep_frame frame; /* valid from ls_stored_frame_finish() on */
    ls_buffer inputs;
    ls_buffer data;
} ls_stored_frame;

void ls_stored_frame_start(ls_stored_frame *stored, uint32_t number, uint32_t speed);

/* False if out of memory, which spoils the frame. */
bool ls_stored_frame_add(ls_stored_frame *stored, const lockstep_input *input);
void ls_stored_frame_finish(ls_stored_frame *stored);

/* Starts, fills and finishes a copy. False if out of memory, or if the frame has events, which the copy
 * lacks. */
bool ls_stored_frame_copy(ls_stored_frame *stored, const lockstep_frame *frame);

/* Whether a simulation could tell the two apart. Hashes would not do: a player could send an input that
 * collides with the guess, and so make the others desync. */
bool ls_stored_frame_differs(const ls_stored_frame *stored, const lockstep_frame *frame);

void ls_stored_frame_free(ls_stored_frame *stored);

#endif
