#include "matchmaker/games.h"

#include <stdlib.h>
#include <string.h>

#include "matchmaker/codes.h"

/* ---- The open games ---- */

typedef struct entry {
    ls_game *game;
} entry;

int ls_pool_compare(const ls_pool *a, const ls_pool *b, ls_game_order order) {
    int sign = strcmp(a->queue, b->queue);
    if (sign || order == LS_BY_QUEUE) {
        return sign;
    }
    sign = strcmp(a->game_version, b->game_version);
    return sign ? sign : strcmp(a->attributes, b->attributes);
}

static size_t index_after(const ls_games *games, ls_game_order order, const ls_pool *pool, uint64_t serial) {
    size_t low = 0;
    for (size_t high = LS_ITEM_COUNT(&games->open[order], entry); low < high;) {
        size_t middle = (low + high) / 2;
        const ls_game *game = LS_ITEMS(&games->open[order], entry)[middle].game;
        int sign = ls_pool_compare(&game->listing.pool, pool, order);
        if (sign < 0 || (sign == 0 && game->serial <= serial)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

ls_game *ls_games_next(const ls_games *games, ls_game_order order, const ls_pool *pool, uint64_t serial) {
    size_t at = index_after(games, order, pool, serial);
    const ls_buffer *open = &games->open[order];
    ls_game *game = at < LS_ITEM_COUNT(open, entry) ? LS_ITEMS(open, entry)[at].game : NULL;
    return game && ls_pool_compare(&game->listing.pool, pool, order) == 0 ? game : NULL;
}

/* False if out of memory. */
static bool set_open(ls_games *games, ls_game *game, bool is_open) {
    for (ls_game_order order = 0; order < LS_GAME_ORDERS; order++) {
        ls_buffer *open = &games->open[order];
        size_t at = index_after(games, order, &game->listing.pool, game->serial);
        bool was_open = at > 0 && LS_ITEMS(open, entry)[at - 1].game == game;
        if (was_open && !is_open) {
            ls_buffer_remove(open, at - 1, sizeof(entry));
        } else if (is_open && !was_open && !ls_buffer_insert(open, at, &(entry){game}, sizeof(entry))) {
            return false;
        }
    }
    return true;
}

static bool is_open(const ls_listing *listing) {
    return !listing->is_private && listing->vacancies > 0;
}

/* ---- Holds ---- */

static void drop_hold_at(ls_games *games, ls_game *game, size_t index) {
    ls_map_remove(&games->by_holder, LS_ITEMS(&game->holds, ls_hold)[index].person, game);
    ls_buffer_remove(&game->holds, index, sizeof(ls_hold));
}

static void drop_hold_of(ls_games *games, ls_game *game, uint64_t person) {
    for (size_t i = LS_ITEM_COUNT(&game->holds, ls_hold); i > 0; i--) {
        if (LS_ITEMS(&game->holds, ls_hold)[i - 1].person == person) {
            drop_hold_at(games, game, i - 1);
        }
    }
}

static void limit_holds(ls_games *games, ls_game *game, size_t count) {
    while (LS_ITEM_COUNT(&game->holds, ls_hold) > count) {
        drop_hold_at(games, game, count);
    }
}

static void drop_expired_holds(ls_games *games, ls_game *game, uint64_t now_ns) {
    while (game->holds.size > 0 && LS_ITEMS(&game->holds, ls_hold)->until_ns <= now_ns) {
        drop_hold_at(games, game, 0);
    }
}

ls_game *ls_games_held_for(ls_games *games, uint64_t person, uint64_t now_ns) {
    ls_game *game = ls_map_get(&games->by_holder, person);
    if (game) {
        drop_expired_holds(games, game, now_ns);
    }
    return ls_map_get(&games->by_holder, person);
}

uint32_t ls_games_free_seats(ls_games *games, ls_game *game, bool is_firm, uint64_t now_ns) {
    drop_expired_holds(games, game, now_ns);
    uint32_t count = game->listing.vacancies;
    for (size_t i = 0; i < LS_ITEM_COUNT(&game->holds, ls_hold); i++) {
        count -= !is_firm || LS_ITEMS(&game->holds, ls_hold)[i].is_firm;
    }
    return count;
}

void ls_games_hold(ls_games *games, ls_game *game, uint64_t person, bool is_firm, uint64_t now_ns) {
    ls_game *earlier = ls_map_get(&games->by_holder, person);
    if (earlier) {
        drop_hold_of(games, earlier, person);
    }
    bool is_free = ls_games_free_seats(games, game, false, now_ns) > 0;
    for (size_t i = LS_ITEM_COUNT(&game->holds, ls_hold); is_firm && !is_free && i > 0; i--) {
        is_free = !LS_ITEMS(&game->holds, ls_hold)[i - 1].is_firm;
        if (is_free) {
            drop_hold_at(games, game, i - 1);
        }
    }
    ls_hold hold = {person, now_ns + LS_HOLD_NS, is_firm};
    if (is_free && ls_buffer_reserve(&game->holds, sizeof hold) &&
        ls_map_put(&games->by_holder, person, game)) {
        ls_buffer_append(&game->holds, &hold, sizeof hold);
    }
    if (ls_game_is_planned(game)) {
        ls_list_remove(&game->in_planned);
        ls_list_append(&games->planned, &game->in_planned);
    }
}

void ls_games_expire(ls_games *games, uint64_t now_ns) {
    for (ls_list *node = games->planned.next; node != &games->planned;) {
        ls_game *game = LS_OWNER(node, ls_game, in_planned);
        node = node->next;
        drop_expired_holds(games, game, now_ns);
        if (game->holds.size > 0) {
            return;
        }
        ls_games_remove(games, game);
    }
}

/* ---- Players ---- */

static const ls_seated *find_seated(ls_bytes seated, uint64_t person) {
    for (size_t i = 0; i < seated.size / sizeof(ls_seated); i++) {
        if (LS_ITEMS(&seated, const ls_seated)[i].person == person) {
            return &LS_ITEMS(&seated, const ls_seated)[i];
        }
    }
    return NULL;
}

/* Maps the person to the game, or with NULL to nothing. False if out of memory. */
static bool point(ls_map *map, uint64_t person, ls_game *game) {
    ls_map_remove(map, person, ls_map_get(map, person));
    return !game || ls_map_put(map, person, game);
}

static void unseat(ls_games *games, const ls_game *game, uint64_t person) {
    ls_map_remove(&games->by_earlier_player, person, game);
    if (ls_map_get(&games->by_player, person) == game) {
        point(&games->by_player, person, ls_map_get(&games->by_earlier_player, person));
        point(&games->by_earlier_player, person, NULL);
    }
}

/* A person can have seats in several games, and is found in the one where it last began to play. */
static bool index_players(ls_games *games, ls_game *game, ls_bytes seated) {
    ls_bytes before = ls_buffer_bytes(&game->seated);
    for (size_t i = 0; i < LS_ITEM_COUNT(&game->seated, ls_seated); i++) {
        uint64_t person = LS_ITEMS(&game->seated, ls_seated)[i].person;
        if (!find_seated(seated, person)) {
            unseat(games, game, person);
        }
    }
    bool has_memory = true;
    for (size_t i = 0; i < seated.size / sizeof(ls_seated); i++) {
        const ls_seated *now = &LS_ITEMS(&seated, const ls_seated)[i];
        const ls_seated *was = find_seated(before, now->person);
        ls_game *known = ls_map_get(&games->by_player, now->person);
        if (known != game && (!known || (now->is_playing && !(was && was->is_playing)))) {
            has_memory = point(&games->by_earlier_player, now->person, known) && has_memory;
            has_memory = point(&games->by_player, now->person, game) && has_memory;
        }
        drop_hold_of(games, game, now->person);
    }
    return has_memory;
}

/* ---- Games ---- */

static bool replace(ls_buffer *buffer, ls_bytes bytes) {
    ls_buffer_clear(buffer);
    return bytes.size == 0 || ls_buffer_append(buffer, bytes.data, bytes.size);
}

bool ls_games_update(ls_games *games, ls_game *game, const ls_listing *listing, ls_bytes seated,
                     ls_bytes banned, ls_bytes summary) {
    if (!ls_buffer_reserve(&game->seated, seated.size)) {
        return false;
    }
    bool has_memory = index_players(games, game, seated);
    replace(&game->seated, seated);
    if (ls_pool_compare(&game->listing.pool, &listing->pool, LS_BY_POOL) != 0) {
        set_open(games, game, false);
    }
    game->listing = *listing;
    ls_list_remove(&game->in_planned);
    limit_holds(games, game, listing->vacancies);
    return has_memory && replace(&game->banned, banned) && replace(&game->summary, summary) &&
           set_open(games, game, is_open(listing));
}

ls_game *ls_games_add(ls_games *games, const ls_listing *listing) {
    ls_game *game = calloc(1, sizeof *game);
    if (!game) {
        return NULL;
    }
    game->listing = *listing;
    game->serial = ++games->last_serial;
    ls_list_append(&games->planned, &game->in_planned);
    if (!ls_map_put(&games->by_code, ls_code_key(listing->code), game) ||
        !set_open(games, game, is_open(listing))) {
        ls_games_remove(games, game);
        return NULL;
    }
    return game;
}

void ls_games_remove(ls_games *games, ls_game *game) {
    index_players(games, game, (ls_bytes){0});
    limit_holds(games, game, 0);
    set_open(games, game, false);
    ls_list_remove(&game->in_planned);
    ls_map_remove(&games->by_code, ls_code_key(game->listing.code), game);
    ls_buffer_free(&game->seated);
    ls_buffer_free(&game->banned);
    ls_buffer_free(&game->holds);
    ls_buffer_free(&game->summary);
    free(game);
}

void ls_games_init(ls_games *games) {
    *games = (ls_games){0};
    ls_list_init(&games->planned);
}

void ls_games_free(ls_games *games) {
    size_t cursor = 0;
    for (ls_game *game = NULL; (game = ls_map_any(&games->by_code, &cursor));) {
        ls_games_remove(games, game);
    }
    ls_map_free(&games->by_code);
    ls_map_free(&games->by_player);
    ls_map_free(&games->by_earlier_player);
    ls_map_free(&games->by_holder);
    for (size_t order = 0; order < LS_GAME_ORDERS; order++) {
        ls_buffer_free(&games->open[order]);
    }
}
