/* To AddressSanitizer an arena is one block. The linker puts these in its way, so that reading past a decoded
 * message, or one from before a reset, is a finding too. */
#include <sanitizer/asan_interface.h>

#include "base/arena.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
__typeof__(ls_arena_reset) __real_ls_arena_reset, __wrap_ls_arena_reset;
__typeof__(ls_arena_take) __real_ls_arena_take, __wrap_ls_arena_take;

bool __wrap_ls_arena_reset(ls_arena *arena, size_t limit) {
    bool is_reset = __real_ls_arena_reset(arena, limit);
    ASAN_POISON_MEMORY_REGION(arena->block, arena->capacity);
    return is_reset;
}

void *__wrap_ls_arena_take(ls_arena *arena, size_t size) {
    void *taken = __real_ls_arena_take(arena, size);
    ASAN_UNPOISON_MEMORY_REGION(taken, taken ? size : 0);
    return taken;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
