/* What a match does when its timer fires: start, tick, judge, end, and at last go. */
#ifndef LS_RELAY_PHASES_H
#define LS_RELAY_PHASES_H

#include "relay/core.h"

/* Sets the timer again, or destroys the match. */
void ls_phases_run(ls_match *match);

/* Sets a restored match going. An interrupted one is ended. False if out of memory. */
bool ls_phases_resume(ls_match *match, bool interrupted);

#endif
