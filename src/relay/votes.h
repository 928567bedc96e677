/* Compares the members' state hashes. Each recent frame that wants hashes has a ballot, in a ring of fixed
 * size, so hashes that are late or never come block nothing and cost nothing more. */
#ifndef LS_RELAY_VOTES_H
#define LS_RELAY_VOTES_H

#include "relay/core.h"
#include "relay/views.h"

/* All zeros has no ballots. */
typedef struct ls_votes {
    uint8_t *ring; /* allocated with the first hash */
    uint32_t ballot_count;
    bool has_news;
    uint64_t count_due_ns; /* 0 while no ballot is open */
} ls_votes;

void ls_votes_cast(ls_member *member, uint32_t frame, uint64_t hash);

/* Counts the ballots that are complete or overdue, or else `all`. False if the log could not take a desync.
 */
bool ls_votes_count(ls_match *match, bool all);

uint64_t ls_votes_deadline(const ls_match *match);

/* For a seat that was vacated, or whose player has loaded a snapshot. */
void ls_votes_forget(ls_match *match, uint32_t seat);

typedef enum ls_agreement {
    LS_UNCOUNTED,
    LS_AGREES,
    LS_DIFFERS,
    LS_FORGOTTEN /* a later frame has taken the ballot */
} ls_agreement;

/* Whether the member gave the room's hash for that frame, and which that is. */
ls_agreement ls_votes_agreement(const ls_member *member, uint32_t frame, uint64_t *hash);

#endif
