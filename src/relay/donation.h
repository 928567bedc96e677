/* Getting the game's state out of a member: for others to load, or as evidence of a desync. */
#ifndef LS_RELAY_DONATION_H
#define LS_RELAY_DONATION_H

#include "relay/core.h"

typedef struct ls_donation ls_donation;

/* Whether the member could be asked now. */
bool ls_donation_is_possible(const ls_member *member);

/* For the state after a frame shortly to come that wants hashes. It ends in ls_snapshots_add() or in
 * ls_snapshots_fail(). False if out of memory. */
bool ls_donation_ask(ls_member *donor);

/* All for one frame. An entry may be NULL. */
void ls_donation_ask_for_evidence(ls_match *match, ls_member *const *witnesses, size_t count);

/* Whether a donation of either kind is under way. */
bool ls_donation_is_running(const ls_match *match, bool for_evidence);

/* Right after each frame is put in the log. */
void ls_donation_frame_sealed(ls_match *match);

/* Finishes those that are whole, and drops those that are late. */
void ls_donation_watch(ls_match *match);
uint64_t ls_donation_deadline(const ls_match *match);

void ls_donation_declined(ls_member *donor, uint32_t stream);

/* As a failure, if there is one. */
void ls_donation_drop(ls_member *donor);

#endif
