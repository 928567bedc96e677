#include "base/scarce_memory.h"

#include <stdbool.h>
#include <stdint.h>

void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);

static size_t made;
static size_t allowed = SIZE_MAX;

size_t allocations_made(void) {
    return made;
}

void allow_allocations(size_t count) {
    allowed = count;
}

static bool may_allocate(void) {
    if (allowed == 0) {
        return false;
    }
    allowed--;
    made++;
    return true;
}

void *__wrap_malloc(size_t size) {
    return may_allocate() ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
    return may_allocate() ? __real_calloc(count, size) : NULL;
}
