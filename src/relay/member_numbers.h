/* A ticket names its place by a number, and holds for as long as the match. So a number must never pass to
 * somebody else, though spectators are not saved and a state file may have missed the latest joins. */
#ifndef LS_RELAY_MEMBER_NUMBERS_H
#define LS_RELAY_MEMBER_NUMBERS_H

#include "relay/core.h"

#define LS_SPECTATOR_BIT UINT32_C(0x80000000)

/* That of whoever watches with a token for this name. Were each visit given another, one token would yield
 * any count of tickets, and a kick would bar only the last. It also lets a ticket prove its name. */
uint32_t ls_number_of_spectator(const ls_match *match, const char *name);

/* One that no member has. Never 0. */
uint32_t ls_number_draw(ls_match *match, ls_role role);

#endif
