#include "base/arena.h"

#include <stdlib.h>

#define ALIGNMENT ((size_t)16)

bool ls_arena_reset(ls_arena *arena, size_t limit) {
    if (limit > arena->capacity) {
        size_t capacity = limit > 2 * arena->capacity ? limit : 2 * arena->capacity;
        ls_arena_free(arena);
        arena->block = malloc(capacity);
        if (!arena->block) {
            return false;
        }
        arena->capacity = capacity;
    }
    arena->used = 0;
    arena->limit = limit;
    return true;
}

void *ls_arena_take(ls_arena *arena, size_t size) {
    size_t start = (arena->used + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
    if (!arena->block || start > arena->limit || size > arena->limit - start) {
        return NULL;
    }
    arena->used = start + size;
    return arena->block + start;
}

void ls_arena_free(ls_arena *arena) {
    free(arena->block);
    *arena = (ls_arena){0};
}
