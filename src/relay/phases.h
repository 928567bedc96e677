/* What a match does when its timer fires: start, tick, judge, end, and at last go. */
#ifndef LS_RELAY_PHASES_H
#define LS_RELAY_PHASES_H

#include "relay/core.h"

/* Sets the timer again, or destroys the match. */
void ls_phases_run(ls_match *match);

/* These two give false if out of memory, which the match does not survive. */
bool ls_phases_start(ls_match *match);
bool ls_phases_end(ls_match *match, lockstep_end_cause cause);

/* Frees the room at once. The members are told when a restart could no longer bring the lobby back. */
void ls_phases_close_lobby(ls_match *match, lockstep_reason reason);

/* Sets a restored match going. An interrupted one is ended. False if out of memory. */
bool ls_phases_resume(ls_match *match, bool interrupted);

#endif
