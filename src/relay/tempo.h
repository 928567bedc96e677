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

/* Each returns NULL, or why not. `seat` is a player's or the referee's. */
const char *ls_tempo_pause(ls_match *match, uint32_t seat);
const char *ls_tempo_resume(ls_match *match, uint32_t seat);
const char *ls_tempo_set_speed(ls_match *match, uint32_t seat, uint32_t speed);

/* The same from the server, for a running match: they overrule the room's limits and the players, and are
 * saved before their frame. Each returns whether anything changed. */
bool ls_tempo_impose_pause(ls_match *match);
bool ls_tempo_impose_resume(ls_match *match);
bool ls_tempo_impose_speed(ls_match *match, uint32_t speed);

/* The highest speed that the protocol allows at the match's tick rate. */
uint32_t ls_tempo_fastest(const ls_match *match);

/* As it will be once the next frame is sealed. */
uint32_t ls_tempo_next_speed(const ls_pace *pace);
bool ls_tempo_will_be_paused(const ls_pace *pace);

/* After the frame that holds the waiting events. */
void ls_tempo_apply(ls_match *match);

/* Gives the pause its time from now on. */
void ls_tempo_limit_pause(ls_match *match);

/* Ends a member's pause that is over its limit, or whose owner has gone. */
void ls_tempo_watch(ls_match *match);

/* Puts the next frame within a period from now. */
void ls_tempo_anchor(ls_match *match);

#endif
