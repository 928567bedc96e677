/* Decides when each frame's input is due: as late as possible, but early enough to reach the server in time.
 *
 * The lead is the time from sending an input until its frame is sealed. The server reports how early inputs
 * arrive, which shows the lead that they needed, the repair of a loss included. The third worst of the
 * recent reports sets the lead, so that a spike or two do not. Without reports the round trip does. */
#ifndef LS_CLIENT_LEAD_H
#define LS_CLIENT_LEAD_H

#include "client/server_clock.h"
#include "transport/estimator.h"

#define LS_LEAD_REPORTS 64
#define LS_LEAD_FRAMES 256

typedef struct ls_lead_sent {
    uint32_t frame;
    int64_t ahead_ns; /* the frame's seal on the server's clock, less the time of sending on ours */
} ls_lead_sent;

/* All zeros is a lead that has handed out no frame. */
typedef struct ls_lead {
    double position; /* in frames: those up to it are due */
    uint32_t next;   /* the next frame to hand out */
    uint64_t advanced_ns;
    uint64_t halted_ns; /* when the match was last seen not to tick */
    uint64_t render_ns; /* the longest recent time between two advances, by which an input may leave late */

    uint64_t reported_ns;
    uint32_t report_count;
    uint32_t outliers;                    /* reports in a row that were far beyond the lead */
    int64_t needed_ns;                    /* the third worst of `transits_ns` */
    int64_t transits_ns[LS_LEAD_REPORTS]; /* an arrival on the server's clock, less the sending on ours */
    ls_lead_sent sent[LS_LEAD_FRAMES];
} ls_lead;

/* Takes the report in a Clock. */
void ls_lead_report(ls_lead *lead, uint64_t now_ns, const ls_pb_clock *report);

/* Call for a new connection, whose server may have another clock. */
void ls_lead_forget_clock(ls_lead *lead);

/* For these three the clock must have a schedule. */

/* The usual count of frames from the newest that has arrived to the one that is due. */
uint64_t ls_lead_frames_in_flight(const ls_lead *lead, const ls_server_clock *clock,
                                  const ls_estimator *estimator);

/* Moves the position on, but not to `limit`: the first frame that must get no input yet. */
void ls_lead_advance(ls_lead *lead, uint64_t now_ns, const ls_server_clock *clock,
                     const ls_estimator *estimator, uint64_t limit);

/* Hands out the next frame, if it is due. */
bool ls_lead_take(ls_lead *lead, uint64_t now_ns, const ls_server_clock *clock, uint32_t *frame);

#endif
