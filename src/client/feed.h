/* A match's log as it arrives. Two cursors run through it: one checks and counts records on arrival, and
 * the other hands frames to the game, which may be far behind. Between them the frames stay encoded. */
#ifndef LS_CLIENT_FEED_H
#define LS_CLIENT_FEED_H

#include "wire/frame.h"
#include "wire/receiver.h"

typedef struct ls_feed {
    ls_receiver log;
    uint64_t scanned;
    ls_arena scan_arena;
    uint32_t frames_scanned;
    uint64_t own_inputs; /* in the frames scanned */

    bool started;
    lockstep_match match;
    ls_arena match_arena;
    ls_buffer players;
    bool ended;
    uint32_t end_cause;

    ls_frame_reader reader;
} ls_feed;

void ls_feed_init(ls_feed *feed);
void ls_feed_free(ls_feed *feed);

/* Takes in the records that have become whole. Returns why the log cannot be followed, if so. */
lockstep_reason ls_feed_scan(ls_feed *feed, int32_t own_seat);

uint32_t ls_feed_frames_ready(const ls_feed *feed);

/* NULL if none is ready, or if memory is short just now. */
const lockstep_frame *ls_feed_next(ls_feed *feed);

#endif
