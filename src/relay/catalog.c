#include "relay/catalog.h"

#include <string.h>

#include "relay/match.h"

typedef struct entry {
    ls_match *match;
} entry;

size_t ls_catalog_count(const ls_catalog *catalog) {
    return LS_ITEM_COUNT(&catalog->matches, entry);
}

ls_match *ls_catalog_at(const ls_catalog *catalog, size_t index) {
    return LS_ITEMS(&catalog->matches, entry)[index].match;
}

size_t ls_catalog_after(const ls_catalog *catalog, const char *room) {
    size_t low = 0;
    for (size_t high = ls_catalog_count(catalog); low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(ls_catalog_at(catalog, middle)->room, room) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The match before that index, if it is of this room. */
static ls_match *before(const ls_catalog *catalog, size_t index, const char *room) {
    ls_match *match = index > 0 ? ls_catalog_at(catalog, index - 1) : NULL;
    return match && strcmp(match->room, room) == 0 ? match : NULL;
}

ls_match *ls_catalog_latest(const ls_catalog *catalog, const char *room) {
    return before(catalog, ls_catalog_after(catalog, room), room);
}

bool ls_catalog_add(ls_catalog *catalog, ls_match *match) {
    size_t count = ls_catalog_count(catalog);
    size_t at = ls_catalog_after(catalog, match->room);
    /* A restart brings them back in any order. */
    for (const ls_match *other = NULL;
         (other = before(catalog, at, match->room)) && other->created_unix_ns > match->created_unix_ns;) {
        at--;
    }
    if (!ls_buffer_grow(&catalog->matches, sizeof(entry))) {
        return false;
    }
    entry *entries = LS_ITEMS(&catalog->matches, entry);
    memmove(&entries[at + 1], &entries[at], (count - at) * sizeof(entry));
    entries[at].match = match;
    return true;
}

void ls_catalog_remove(ls_catalog *catalog, const ls_match *match) {
    size_t end = ls_catalog_after(catalog, match->room);
    const ls_match *found = NULL;
    while ((found = before(catalog, end, match->room)) && found != match) {
        end--;
    }
    if (found) {
        entry *entries = LS_ITEMS(&catalog->matches, entry);
        memmove(&entries[end - 1], &entries[end], (ls_catalog_count(catalog) - end) * sizeof(entry));
        catalog->matches.size -= sizeof(entry);
    }
}
