/* Matches in the order of their rooms' names, so that a page of them costs no more than its own length. */
#ifndef LS_RELAY_CATALOG_H
#define LS_RELAY_CATALOG_H

#include "base/buffer.h"

typedef struct ls_match ls_match;

/* All zeros is empty. Matches of one room stand oldest first. */
typedef struct ls_catalog {
    ls_buffer matches;
} ls_catalog;

/* False if out of memory. */
bool ls_catalog_add(ls_catalog *catalog, ls_match *match);

/* Does nothing if it is not there. */
void ls_catalog_remove(ls_catalog *catalog, const ls_match *match);

size_t ls_catalog_count(const ls_catalog *catalog);
ls_match *ls_catalog_at(const ls_catalog *catalog, size_t index);

/* The index of the first match whose room sorts after this name. */
size_t ls_catalog_after(const ls_catalog *catalog, const char *room);

/* NULL if the room has none. */
ls_match *ls_catalog_latest(const ls_catalog *catalog, const char *room);

#endif
