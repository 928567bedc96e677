/* What spectators may see: the log as it was a while ago, in elapsed time. */
#ifndef LS_RELAY_DELAY_H
#define LS_RELAY_DELAY_H

#include "relay/journal.h"

/* All zeros has shown nothing. */
typedef struct ls_delay {
    ls_horizon shown;
    ls_buffer waiting;
} ls_delay;

/* Notes that the players have had the log up to here, since `age_ns` ago. */
void ls_delay_add(ls_match *match, ls_horizon horizon, uint64_t age_ns);

/* Moves the spectators' horizon, and says whether it moved. */
bool ls_delay_release(ls_match *match);

/* When it next moves, or LS_NEVER. */
uint64_t ls_delay_deadline(const ls_match *match);

ls_horizon ls_delay_horizon(const ls_match *match);

#endif
