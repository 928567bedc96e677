/* Repeatable random numbers for tests. */
#ifndef TESTS_BASE_SEEDED_H
#define TESTS_BASE_SEEDED_H

#include <stdint.h>

/* The state may start at any value. This is the high half of Knuth's MMIX generator. */
static inline uint32_t seeded_32(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(*state >> 32);
}

static inline uint64_t seeded_64(uint64_t *state) {
    uint64_t high = seeded_32(state);
    return high << 32 | seeded_32(state);
}

static inline uint64_t seeded_below(uint64_t *state, uint64_t limit) {
    return seeded_64(state) % limit;
}

#endif
