#include "relay/counters.h"

#include <string.h>

const ls_bounds ls_input_lateness_bounds = {{0, 1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 256}};
const ls_bounds ls_tick_lateness_bounds = {{100 * LS_US, 250 * LS_US, 500 * LS_US, LS_MS, 2 * LS_MS,
                                            5 * LS_MS, 10 * LS_MS, 25 * LS_MS, 50 * LS_MS, 100 * LS_MS,
                                            250 * LS_MS, LS_SECOND}};
const ls_bounds ls_round_trip_bounds = {{5 * LS_MS, 10 * LS_MS, 25 * LS_MS, 50 * LS_MS, 75 * LS_MS,
                                         100 * LS_MS, 150 * LS_MS, 200 * LS_MS, 300 * LS_MS, 500 * LS_MS,
                                         LS_SECOND, 2 * LS_SECOND}};
const ls_bounds ls_loss_bounds = {{0, 5, 10, 20, 30, 50, 100, 150, 200, 300, 500, 750}};

/* Every field is made of uint64_t, and adds up. */
void ls_counters_merge(ls_relay_counters *into, const ls_relay_counters *from) {
    uint64_t sums[sizeof *into / sizeof(uint64_t)];
    uint64_t terms[LS_COUNT(sums)];
    memcpy(sums, into, sizeof sums);
    memcpy(terms, from, sizeof terms);
    for (size_t i = 0; i < LS_COUNT(sums); i++) {
        sums[i] += terms[i];
    }
    memcpy(into, sums, sizeof sums);
}
