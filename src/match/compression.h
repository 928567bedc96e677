/* Compresses a frame's inputs: each is coded, in bits, as its difference from its seat's previous input.
 * docs/protocol.md has the format.
 *
 * A frame that has its inputs in plain columns replaces the history of previous inputs, so a reader can start
 * there. The relay writes such a frame after each checkpoint and snapshot, which therefore need no history.
 */
#ifndef LS_MATCH_COMPRESSION_H
#define LS_MATCH_COMPRESSION_H

#include <lockstep/error.h>

#include "base/limits.h"
#include "match/frame_builder.h"

/* Each seat's previous input. All zeros has none, and nothing can be compressed against that. */
typedef struct ls_input_history {
    ls_buffer seats;
} ls_input_history;

void ls_input_history_clear(ls_input_history *history);
void ls_input_history_free(ls_input_history *history);

/* Takes in a frame whose columns are valid. It has `compressed` too if it is so in the log. False, and no
 * change, if out of memory. */
bool ls_input_history_follow(ls_input_history *history, const ls_pb_frame *frame);

typedef struct ls_compressed_frame {
    ls_pb_frame message;
    uint8_t bits[LS_COMPRESSED_DATA_MAX + 3 * LS_COMPRESSED_INPUTS_MAX];
} ls_compressed_frame;

/* Sets out->message to the frame as it is to be logged: compressed if that is possible and smaller. Moves the
 * history on. False if out of memory. */
bool ls_frame_compress(ls_input_history *history, const ls_pb_frame *frame, ls_compressed_frame *out);

/* The reading side. All zeros stands before any frame with plain columns. */
typedef struct ls_decompressor {
    ls_input_history history;
    ls_frame_builder columns;
} ls_decompressor;

/* If the frame is compressed, fills in its columns, which are valid until the next call. The caller moves the
 * history on once it has accepted the frame. */
lockstep_reason ls_frame_decompress(ls_decompressor *decompressor, ls_pb_frame *frame);

void ls_decompressor_free(ls_decompressor *decompressor);

#endif
