/* A hash table from 64-bit keys to pointers. Stored keys must be random, or come from a keyed hash: their
 * low bits are used as they are. */
#ifndef LS_BASE_MAP_H
#define LS_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ls_map_slot {
    uint64_t key;
    void *value; /* NULL in a free slot */
} ls_map_slot;

/* All zeros is an empty map. */
typedef struct ls_map {
    ls_map_slot *slots;
    size_t capacity;
    size_t count;
} ls_map;

void *ls_map_get(const ls_map *map, uint64_t key);

/* The key must be absent and the value not NULL. False if out of memory. */
bool ls_map_put(ls_map *map, uint64_t key, void *value);

/* Does nothing unless the key maps to this value. */
void ls_map_remove(ls_map *map, uint64_t key, const void *value);

/* For emptying a map: some value at or after *cursor (start at 0), which the caller must then remove. */
void *ls_map_any(const ls_map *map, size_t *cursor);

void ls_map_free(ls_map *map);

#endif
