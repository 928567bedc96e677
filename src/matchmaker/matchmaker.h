/* Decides which room a player goes to. It does no I/O and opens no room: the first player to arrive does
 * that, on whichever worker the room's name belongs to. All workers share one matchmaker, and each call takes
 * its lock. Its view may lag, so a room has the last word on who gets in. */
#ifndef LS_MATCHMAKER_MATCHMAKER_H
#define LS_MATCHMAKER_MATCHMAKER_H

#include <lockstep/matchmaking.h>

#include "crypto/random.h"
#include "matchmaker/games.h"

typedef struct ls_matchmaker ls_matchmaker;

/* NULL if out of memory. Destroying accepts NULL. */
ls_matchmaker *ls_matchmaker_create(void);
void ls_matchmaker_destroy(ls_matchmaker *matchmaker);

/* ---- For rooms ---- */

/* See ls_games_update(). False if out of memory, and the game is then withdrawn. */
bool ls_matchmaker_publish(ls_matchmaker *matchmaker, const ls_listing *listing, ls_bytes seated,
                           ls_bytes banned, ls_bytes summary);

/* Does nothing if the code has passed to another match. With a NULL id, withdraws a game that is only
 * planned. */
void ls_matchmaker_withdraw(ls_matchmaker *matchmaker, const char *code, const uint8_t *match_id);

/* Whether the person has since begun to play in another game than this. */
bool ls_matchmaker_has_moved_on(ls_matchmaker *matchmaker, const char *code, uint64_t person);

/* A player for whom a seat is sought. */
typedef struct ls_searcher {
    uint64_t person;
    bool lobby_only;
    /* The player has waited for so long that it may take a seat which is held for a search. Otherwise clients
     * that search and never join could stop lobbies from merging. */
    bool is_overdue;
} ls_searcher;

/* If a game of the same pool is nearer to its start than the searcher's own, keeps a seat there, to which
 * the searcher's next quick match leads. */
bool ls_matchmaker_promote(ls_matchmaker *matchmaker, uint64_t now_ns, const char *code,
                           ls_searcher searcher);

/* ---- For searches ---- */

typedef struct ls_query {
    lockstep_search_kind kind;
    ls_pool pool;
    uint64_t person;
    const char *code;
    bool is_spectator;
    bool lobby_only;
    bool may_guess;   /* if false, a private game's code is refused just like a wrong one */
    bool is_draining; /* only a return to a running match is granted */
    ls_name new_room; /* this and `seats` are used if the search makes a new game */
    uint32_t seats;
} ls_query;

typedef struct ls_offer {
    lockstep_search_kind kind; /* of the search */
    bool opens;                /* the room may not exist yet */
    bool lobby_only;           /* as in the query */
    ls_name room;
    ls_code code;
    ls_attributes attributes;
} ls_offer;

/* For any kind but a list. Returns 0 with an offer, or else the refusal. */
lockstep_reason ls_matchmaker_find(ls_matchmaker *matchmaker, uint64_t now_ns, ls_random *random,
                                   const ls_query *query, ls_offer *offer);

typedef struct ls_page {
    uint64_t cursor; /* where the page starts, and afterwards where the next does; 0 at either end */
    uint8_t *data;
    size_t capacity;
    size_t size;
} ls_page;

/* Fills the page with the summaries of open games that have the filter's attributes, and its game version
 * unless that is empty. */
void ls_matchmaker_list(ls_matchmaker *matchmaker, const ls_pool *filter, ls_page *page);

#endif
