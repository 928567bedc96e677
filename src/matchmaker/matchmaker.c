#include "matchmaker/matchmaker.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "matchmaker/attributes.h"
#include "matchmaker/codes.h"

struct ls_matchmaker {
    pthread_mutex_t lock;
    ls_games games;
};

ls_matchmaker *ls_matchmaker_create(void) {
    ls_matchmaker *matchmaker = malloc(sizeof *matchmaker);
    if (matchmaker) {
        matchmaker->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        ls_games_init(&matchmaker->games);
    }
    return matchmaker;
}

void ls_matchmaker_destroy(ls_matchmaker *matchmaker) {
    if (matchmaker) {
        ls_games_free(&matchmaker->games);
        free(matchmaker);
    }
}

static ls_games *lock(ls_matchmaker *matchmaker) {
    pthread_mutex_lock(&matchmaker->lock);
    return &matchmaker->games;
}

static void unlock(ls_matchmaker *matchmaker) {
    pthread_mutex_unlock(&matchmaker->lock);
}

static ls_game *by_code(const ls_games *games, const char *code) {
    return ls_map_get(&games->by_code, ls_code_key(code));
}

/* ---- Choosing ---- */

static bool admits(const ls_game *game, uint64_t person, bool lobby_only) {
    for (size_t i = 0; i < LS_ITEM_COUNT(&game->banned, uint64_t); i++) {
        if (LS_ITEMS(&game->banned, uint64_t)[i] == person) {
            return false;
        }
    }
    return !lobby_only || game->listing.phase == LS_LOBBY;
}

/* The relays of a cluster learn of games in different orders, and must still agree which lobby stays. */
static bool wins_tie(const ls_game *game, const ls_game *other) {
    return !ls_game_is_planned(game) &&
           memcmp(game->listing.match_id, other->listing.match_id, LOCKSTEP_MATCH_ID_SIZE) < 0;
}

/* The game with the fewest free seats, and of those the oldest. NULL if none has a seat for the person. When
 * lobbies merge, the anchored games come first, since they cannot go to the others. */
static ls_game *fullest(ls_games *games, uint64_t now_ns, const ls_pool *pool, ls_searcher searcher,
                        bool is_merging) {
    ls_game *best = NULL;
    uint32_t best_rank = UINT32_MAX;
    for (ls_game *game = ls_games_next(games, LS_BY_POOL, pool, 0); game && (best_rank > 1 || is_merging);
         game = ls_games_next(games, LS_BY_POOL, pool, game->serial)) {
        uint32_t free_seats = ls_games_free_seats(games, game, searcher.is_overdue, now_ns);
        uint32_t rank = free_seats + (is_merging && !game->listing.is_anchored ? LOCKSTEP_SEATS_MAX : 0);
        bool is_better =
            rank < best_rank || (best && rank == best_rank && is_merging && wins_tie(game, best));
        if (free_seats > 0 && is_better && admits(game, searcher.person, searcher.lobby_only)) {
            best = game;
            best_rank = rank;
        }
    }
    return best;
}

static ls_game *plan(ls_games *games, ls_random *random, const ls_query *query) {
    ls_listing listing = {
        .pool = query->pool, .is_private = query->kind == LOCKSTEP_SEARCH_CREATE, .vacancies = query->seats};
    ls_label_copy(listing.room, query->new_room);
    do {
        ls_code_draw(random, listing.code);
    } while (by_code(games, listing.code));
    return ls_games_add(games, &listing);
}

static bool is_open_in_pool(const ls_game *game, const ls_pool *pool) {
    return game && !game->listing.is_private && ls_pool_compare(&game->listing.pool, pool, LS_BY_POOL) == 0;
}

/* The seat that the search should lead back to, if the person has one. */
static ls_game *own_game(const ls_games *games, const ls_query *query) {
    ls_game *game = ls_map_get(&games->by_player, query->person);
    if (!game || ls_pool_compare(&game->listing.pool, &query->pool, LS_BY_QUEUE) != 0) {
        return NULL;
    }
    ls_phase phase = game->listing.phase;
    bool is_wanted = false;
    if (query->kind == LOCKSTEP_SEARCH_QUICK) {
        is_wanted =
            phase == LS_RUNNING
                ? strcmp(game->listing.pool.game_version, query->pool.game_version) == 0 && !query->lobby_only
                : phase == LS_LOBBY && is_open_in_pool(game, &query->pool);
    } else if (query->kind == LOCKSTEP_SEARCH_CODE) {
        is_wanted = phase != LS_ENDED && game == by_code(games, query->code);
    } else if (query->kind != LOCKSTEP_SEARCH_CREATE) {
        is_wanted = phase != LS_ENDED || query->kind == LOCKSTEP_SEARCH_REMATCH;
    }
    return is_wanted ? game : NULL;
}

static ls_game *quick_match(ls_games *games, uint64_t now_ns, ls_random *random, const ls_query *query) {
    ls_game *game = ls_games_held_for(games, query->person, now_ns);
    if (!is_open_in_pool(game, &query->pool) || !admits(game, query->person, query->lobby_only)) {
        game = fullest(games, now_ns, &query->pool, (ls_searcher){query->person, query->lobby_only, false},
                       false);
    }
    return game ? game : plan(games, random, query);
}

static lockstep_reason look_up_code(const ls_games *games, const ls_query *query, ls_game **game) {
    *game = by_code(games, query->code);
    bool is_known = *game && ls_pool_compare(&(*game)->listing.pool, &query->pool, LS_BY_QUEUE) == 0;
    if (!query->may_guess && (!is_known || (*game)->listing.is_private)) {
        return LOCKSTEP_REASON_TOO_MANY_GUESSES;
    }
    return is_known ? LOCKSTEP_REASON_NONE : LOCKSTEP_REASON_UNKNOWN_CODE;
}

/* For a person without a seat to go back to. */
static lockstep_reason choose(ls_games *games, uint64_t now_ns, ls_random *random, const ls_query *query,
                              ls_game **game) {
    if (query->kind == LOCKSTEP_SEARCH_RETURN || query->kind == LOCKSTEP_SEARCH_REMATCH) {
        return LOCKSTEP_REASON_MATCH_GONE;
    }
    if (query->is_draining) {
        return LOCKSTEP_REASON_DRAINING;
    }
    lockstep_reason refusal = LOCKSTEP_REASON_NONE;
    if (query->kind == LOCKSTEP_SEARCH_CODE) {
        refusal = look_up_code(games, query, game);
    } else {
        *game = query->kind == LOCKSTEP_SEARCH_QUICK ? quick_match(games, now_ns, random, query)
                                                     : plan(games, random, query);
        refusal = *game ? refusal : LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    if (!refusal && !query->is_spectator && admits(*game, query->person, false) &&
        ls_games_held_for(games, query->person, now_ns) != *game) {
        ls_games_hold(games, *game, query->person, false, now_ns);
    }
    return refusal;
}

lockstep_reason ls_matchmaker_find(ls_matchmaker *matchmaker, uint64_t now_ns, ls_random *random,
                                   const ls_query *query, ls_offer *offer) {
    ls_games *games = lock(matchmaker);
    ls_games_expire(games, now_ns);
    ls_game *game = own_game(games, query);
    lockstep_reason refusal = game ? LOCKSTEP_REASON_NONE : choose(games, now_ns, random, query, &game);
    if (!refusal) {
        *offer = (ls_offer){.kind = query->kind,
                            .lobby_only = query->lobby_only,
                            .opens = ls_game_is_planned(game) && query->kind != LOCKSTEP_SEARCH_CODE};
        memcpy(offer->room, game->listing.room, sizeof offer->room);
        memcpy(offer->code, game->listing.code, sizeof offer->code);
        memcpy(offer->attributes, game->listing.pool.attributes, sizeof offer->attributes);
    }
    unlock(matchmaker);
    return refusal;
}

bool ls_matchmaker_promote(ls_matchmaker *matchmaker, uint64_t now_ns, const char *code,
                           ls_searcher searcher) {
    ls_games *games = lock(matchmaker);
    ls_game *own = by_code(games, code);
    bool is_filling = own && own->listing.vacancies > 0 &&
                      ls_games_free_seats(games, own, searcher.is_overdue, now_ns) == 0;
    ls_game *best = own && !is_filling ? fullest(games, now_ns, &own->listing.pool, searcher, true) : NULL;
    bool is_promoted = best && best != own && !ls_game_is_planned(best);
    if (is_promoted) {
        ls_games_hold(games, best, searcher.person, true, now_ns);
    }
    unlock(matchmaker);
    return is_promoted;
}

/* ---- Listing ---- */

static bool fits(const ls_pool *pool, const ls_pool *filter) {
    return (!filter->game_version[0] || strcmp(pool->game_version, filter->game_version) == 0) &&
           ls_attributes_include(pool->attributes, filter->attributes);
}

void ls_matchmaker_list(ls_matchmaker *matchmaker, const ls_pool *filter, ls_page *page) {
    const ls_games *games = lock(matchmaker);
    const ls_game *game = NULL;
    for (size_t seen = 0;
         (game = ls_games_next(games, LS_BY_QUEUE, filter, page->cursor)) && seen < LS_PAGE_SCAN_MAX;
         seen++) {
        if (game->summary.size > 0 && fits(&game->listing.pool, filter)) {
            if (page->size + game->summary.size > page->capacity) {
                break;
            }
            memcpy(page->data + page->size, game->summary.data, game->summary.size);
            page->size += game->summary.size;
        }
        page->cursor = game->serial;
    }
    page->cursor = game ? page->cursor : 0;
    unlock(matchmaker);
}

/* ---- Updates from rooms ---- */

bool ls_matchmaker_publish(ls_matchmaker *matchmaker, const ls_listing *listing, ls_bytes seated,
                           ls_bytes banned, ls_bytes summary) {
    ls_games *games = lock(matchmaker);
    ls_game *game = by_code(games, listing->code);
    /* An ended match may linger on one relay while its rematch, which has its code, plays on another. */
    if (game && !ls_game_is_planned(game) && game->listing.phase != LS_ENDED && listing->phase == LS_ENDED &&
        memcmp(game->listing.match_id, listing->match_id, LOCKSTEP_MATCH_ID_SIZE) != 0) {
        unlock(matchmaker);
        return true;
    }
    game = game ? game : ls_games_add(games, listing);
    bool is_done = game && ls_games_update(games, game, listing, seated, banned, summary);
    if (game && !is_done) {
        ls_games_remove(games, game);
    }
    unlock(matchmaker);
    return is_done;
}

void ls_matchmaker_withdraw(ls_matchmaker *matchmaker, const char *code, const uint8_t *match_id) {
    ls_games *games = lock(matchmaker);
    ls_game *game = by_code(games, code);
    if (game && (match_id ? memcmp(game->listing.match_id, match_id, LOCKSTEP_MATCH_ID_SIZE) == 0
                          : ls_game_is_planned(game))) {
        ls_games_remove(games, game);
    }
    unlock(matchmaker);
}

bool ls_matchmaker_has_moved_on(ls_matchmaker *matchmaker, const char *code, uint64_t person) {
    const ls_games *games = lock(matchmaker);
    const ls_game *game = ls_map_get(&games->by_player, person);
    bool has_moved_on = game && game != by_code(games, code);
    unlock(matchmaker);
    return has_moved_on;
}
