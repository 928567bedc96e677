/* A stable sort. qsort() leaves equal items in an order that differs between C libraries. */
#ifndef LOCKSTEP_DET_SORT_H
#define LOCKSTEP_DET_SORT_H

#include <lockstep/det/api.h>

/* Below 0 if a goes first, above 0 if b does, and 0 to keep their order. */
typedef int lockstep_compare(const void *a, const void *b, void *context);

/* In place, in O(n log^2 n) time, and O(n) if already sorted. A comparison that contradicts itself gives some
 * order of the same items. `context` may be NULL, and so may `items` if count is 0. */
LOCKSTEP_DET_API void lockstep_sort(void *items, size_t count, size_t item_size, lockstep_compare *compare,
                                    void *context);

#endif
