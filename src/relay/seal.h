/* Writes a match's log: each record is encoded once, here. False means out of memory, which the match does
 * not survive. */
#ifndef LS_RELAY_SEAL_H
#define LS_RELAY_SEAL_H

#include "relay/core.h"

bool ls_seal_start(ls_match *match);

/* Takes the seats' changes, and from each queue what its budget allows. The last takes all of the server's.
 */
bool ls_seal_frame(ls_match *match, bool is_last);

/* Sets the match's cause and outcome. */
bool ls_seal_end(ls_match *match, lockstep_end_cause cause);

#endif
