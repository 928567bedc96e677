/* A match's log as it arrives. Two cursors run through it: one checks and counts records on arrival, and
 * the other hands frames to the game, which may be far behind. Between them the frames stay encoded. */
#ifndef LS_CLIENT_FEED_H
#define LS_CLIENT_FEED_H

#include "match/frame.h"
#include "transport/receiver.h"

typedef struct ls_feed {
    ls_receiver log;
    uint64_t scanned;
    uint32_t checksum; /* CRC-32 of the log up to `scanned` */
    ls_arena scan_arena;
    ls_decompressor scan_decompressor;
    uint32_t frames_scanned;
    uint64_t own_inputs;        /* this seat's inputs in the frames scanned */
    ls_speed_state speed_state; /* pause and speed after those frames */

    bool started;
    lockstep_match match;
    ls_arena match_arena;
    ls_buffer players;
    ls_buffer desyncs; /* of lockstep_desync, not yet reported */
    /* Desyncs before this log offset were queued already. A snapshot may rewind the log to before them. */
    uint64_t desyncs_offset;
    bool ended;
    lockstep_end end; /* in scan_arena */
    ls_buffer reports;

    uint32_t jumps; /* to a snapshot */
    ls_frame_reader reader;
} ls_feed;

void ls_feed_init(ls_feed *feed);
void ls_feed_free(ls_feed *feed);

/* Checks and counts the complete records that have arrived. Returns why the client must close, if it must. */
lockstep_reason ls_feed_scan(ls_feed *feed, int32_t own_seat);

/* Validates a snapshot's header, and reads the match's Start record from it if that has not arrived. */
lockstep_reason ls_feed_check_snapshot(ls_feed *feed, const ls_pb_snapshot *snapshot);

/* Drops the buffered log, and continues from the frame after a validated snapshot. */
void ls_feed_jump(ls_feed *feed, const ls_pb_snapshot *snapshot, int32_t own_seat);

/* The next desync whose frame has been taken, if any. */
bool ls_feed_take_desync(ls_feed *feed, lockstep_desync *desync);

uint32_t ls_feed_frames_ready(const ls_feed *feed);

/* The next frame. NULL if none is ready, or if out of memory, in which case the frame is kept. */
lockstep_frame *ls_feed_next(ls_feed *feed);

#endif
