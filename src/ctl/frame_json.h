/* A frame as one line of JSON, the same for every member. */
#ifndef LS_CTL_FRAME_JSON_H
#define LS_CTL_FRAME_JSON_H

#include <lockstep/match.h>

#include "base/buffer.h"

/* Appends the line with its newline. False if out of memory. */
bool ls_frame_json_append(ls_buffer *out, const lockstep_frame *frame);

#endif
