/* The matches that an earlier process left pending, as a list of cases. Each is concluded, unless a relay has
 * restored it and will announce it. Every call is the loop's. */
#ifndef LS_HOOKS_LEFTOVERS_H
#define LS_HOOKS_LEFTOVERS_H

#include "hooks/cases.h"

/* Blocks, so it is for the start. Also removes the drafts that a crash left. */
void ls_leftovers_find(ls_list *leftovers, ls_cases *cases);

/* Once the relays have restored their matches. The list empties as they answer. */
void ls_leftovers_ask(ls_list *leftovers);

/* A relay has announced the match of this name. */
void ls_leftovers_forget(ls_list *leftovers, const char *name);

void ls_leftovers_free(ls_list *leftovers);

#endif
