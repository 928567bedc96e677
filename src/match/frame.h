/* Decodes logged frames into the structs that a game reads. */
#ifndef LS_MATCH_FRAME_H
#define LS_MATCH_FRAME_H

#include <lockstep/error.h>
#include <lockstep/match.h>

#include "match/compression.h"
#include "match/log_rules.h"

/* The speed and the pause after a log's events so far. All zeros is the start of a match. */
typedef struct ls_speed_state {
    uint32_t speed;
    bool paused;
} ls_speed_state;

void ls_speed_state_follow(ls_speed_state *speed_state, const ls_pb_frame *frame);
uint32_t ls_speed_state_get(const ls_speed_state *speed_state);

/* Decodes the frames of one log in order, which gives each its number and each input its sequence. All
 * zeros stands before frame 0. */
typedef struct ls_frame_reader {
    uint32_t next_number;
    ls_speed_state speed_state;
    ls_arena arena;
    ls_decompressor decompressor;
    ls_buffer inputs;
    ls_buffer events;
    lockstep_frame frame;
    uint64_t sequences[LOCKSTEP_SEAT_SERVER + 1]; /* last, since few rooms use much of it */
} ls_frame_reader;

/* Sets reader->frame, which is valid until the next call. A failure does not move the reader. */
lockstep_reason ls_frame_reader_next(ls_frame_reader *reader, ls_bytes body);

void ls_frame_reader_free(ls_frame_reader *reader);

/* Decodes and decompresses a frame, and checks it by the rules for a room with the most seats. Does not move
 * the history on. */
lockstep_reason ls_frame_decode(ls_arena *arena, ls_decompressor *decompressor, ls_bytes body,
                                ls_pb_frame *frame);

/* Points into the message. */
lockstep_player ls_player_view(const ls_pb_player *player);

#endif
