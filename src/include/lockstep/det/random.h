/* Seeded random numbers: O'Neill's PCG32 (XSH RR, 64 bits of state). Not for secrets: every player can work
 * out what comes next. */
#ifndef LOCKSTEP_DET_RANDOM_H
#define LOCKSTEP_DET_RANDOM_H

#include <lockstep/det/fixed.h>

#define LOCKSTEP_RANDOM_SAVED_SIZE 16

/* Part of the game's state: copy, hash and save it with the rest. Any two values are a working generator. */
typedef struct lockstep_random {
    uint64_t state;
    uint64_t increment; /* its lowest bit counts as 1 */
} lockstep_random;

/* One seed gives a different sequence for each stream below 2^63. Use 0 if one is enough. */
LOCKSTEP_DET_API lockstep_random lockstep_random_seed(uint64_t seed, uint64_t stream);

LOCKSTEP_DET_API uint32_t lockstep_random_u32(lockstep_random *random);
/* Two draws, the high half first. */
LOCKSTEP_DET_API uint64_t lockstep_random_u64(lockstep_random *random);

/* Ranges have no bias. An empty one gives its lower end and draws nothing. */
/* From 0 to bound - 1. */
LOCKSTEP_DET_API uint32_t lockstep_random_below(lockstep_random *random, uint32_t bound);
/* From low to high, both included. */
LOCKSTEP_DET_API int32_t lockstep_random_int(lockstep_random *random, int32_t low, int32_t high);
/* From low up to, but not including, high. */
LOCKSTEP_DET_API lockstep_fixed lockstep_random_fixed(lockstep_random *random, lockstep_fixed low,
                                                      lockstep_fixed high);

/* Never true at 0 or less, always at 1 or more. One draw in any case. */
LOCKSTEP_DET_API bool lockstep_random_chance(lockstep_random *random, lockstep_fixed probability);

/* Fisher-Yates, from the last item down. `items` may be NULL if count is 0. */
LOCKSTEP_DET_API void lockstep_random_shuffle(lockstep_random *random, void *items, uint32_t count,
                                              size_t item_size);

/* The state and then the increment, little-endian. */
LOCKSTEP_DET_API void lockstep_random_save(const lockstep_random *random,
                                           uint8_t bytes[LOCKSTEP_RANDOM_SAVED_SIZE]);
LOCKSTEP_DET_API lockstep_random lockstep_random_load(const uint8_t bytes[LOCKSTEP_RANDOM_SAVED_SIZE]);

#endif
