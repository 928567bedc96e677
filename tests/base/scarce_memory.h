/* Counts the program's allocations and fails them on demand, through the linker's --wrap. */
#ifndef TESTS_BASE_SCARCE_MEMORY_H
#define TESTS_BASE_SCARCE_MEMORY_H

#include <stddef.h>

size_t allocations_made(void);

/* Lets this many more succeed, and fails the rest. SIZE_MAX lifts the limit. */
void allow_allocations(size_t count);

#endif
