/* Pauses and speed. A request becomes an event in the next frame, and takes effect after that frame. */
#ifndef LS_RELAY_TEMPO_H
#define LS_RELAY_TEMPO_H

#include "relay/core.h"

/* One event waiting for its frame. */
typedef struct ls_change {
    bool is_due;
    uint32_t seat;
    uint32_t value;
} ls_change;

typedef struct ls_pace {
    uint32_t speed;
    bool paused;
    uint32_t paused_by;
    uint64_t resume_ns;
    ls_change resuming;
    ls_change speeding;
    ls_change pausing;
} ls_pace;

/* Each returns NULL, or why not. `seat` is a player's, the referee's or the server's. */
const char *ls_tempo_pause(ls_match *match, uint32_t seat);
const char *ls_tempo_resume(ls_match *match, uint32_t seat);
const char *ls_tempo_set_speed(ls_match *match, uint32_t seat, uint32_t speed);

/* After the frame that holds the waiting events. */
void ls_tempo_apply(ls_match *match);

/* Ends a pause that is over its limit, or whose owner has gone. */
void ls_tempo_watch(ls_match *match);

/* Puts the next frame within a period from now. */
void ls_tempo_anchor(ls_match *match);

#endif
