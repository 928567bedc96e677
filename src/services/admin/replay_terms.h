/* The words by which one replay is found: its match's id, its room and its players. */
#ifndef LS_SERVICES_ADMIN_REPLAY_TERMS_H
#define LS_SERVICES_ADMIN_REPLAY_TERMS_H

#include <jansson.h>

#include "base/text.h"
#include "log/entry.h"

/* A shorter text would be found in many ids by chance, as a player called "ada" would. */
#define LS_SEARCH_ID_DIGITS_MIN 6

/* Folding a character's case may lengthen it, but never to twice its size. */
#define LS_FOLDED_SIZE (2 * LOCKSTEP_NAME_MAX + 1)

/* How far a growing replay has been read, so that the next look reads only what is new. */
typedef struct ls_replay_progress {
    uint64_t offset; /* of the next block */
    ls_replay_totals totals;
    json_t *players; /* their names */
} ls_replay_progress;

/* All zeros is a replay that has not been read. */
typedef struct ls_replay_terms {
    char *folded;     /* the id, the room and the players, a line each; NULL without a Start record */
    const char *room; /* as it is written; lives in the memory of `folded` */
    ls_replay_progress *progress;
    bool is_final;
} ls_replay_terms;

/* Copies a text of up to LOCKSTEP_NAME_MAX bytes with every letter in one case. Returns the copy's end. */
char *ls_fold_case(char out[LS_FOLDED_SIZE], const char *text);

/* `players` is an array of names. False if out of memory. */
bool ls_replay_terms_set(ls_replay_terms *terms, const ls_pb_start *start, const json_t *players);

/* Keeps a copy of `progress`, or with NULL marks the terms as final. False if out of memory. */
bool ls_replay_terms_set_progress(ls_replay_terms *terms, const ls_replay_progress *progress);

/* Whether the folded text is a part of the room's name, of a player's, or of the match's id. */
bool ls_replay_terms_contain(const ls_replay_terms *terms, const char *folded);

void ls_replay_terms_free(ls_replay_terms *terms);

#endif
