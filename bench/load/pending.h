/* A player's inputs that have not come back yet. Their count has no bound, since under loss a rival's echo
 * can be a minute late. */
#ifndef BENCH_PENDING_H
#define BENCH_PENDING_H

#include "inputs.h"

/* All zeros has sent nothing. Sequences count a player's inputs from 1. */
typedef struct bench_pending {
    ls_buffer queue;
    uint64_t echoed; /* the sequence of the last input that came back */
} bench_pending;

uint64_t bench_pending_next_sequence(const bench_pending *pending);

/* False if out of memory. */
bool bench_pending_add(bench_pending *pending, uint64_t sent_ns, const uint8_t input[BENCH_INPUT_SIZE]);

/* Gives an echo's send time, and forgets the inputs before it as lost. False, and no change, for an echo that
 * is doubled, out of order, altered or was never sent. */
bool bench_pending_take(bench_pending *pending, uint64_t sequence, const uint8_t input[BENCH_INPUT_SIZE],
                        uint64_t *sent_ns);

void bench_pending_free(bench_pending *pending);

#endif
