#include "inputs.h"

#include <string.h>

#define GOLDEN_SECTION 0.618034

static bool are_coprime(size_t a, size_t b) {
    while (b > 0) {
        size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a == 1;
}

/* A stride near the golden section keeps a room's players far apart in the recordings. One that is coprime
 * to their length repeats no start until every tic has been one. */
bool bench_inputs_use_freedoom(bench_inputs *inputs, char problem[BENCH_FREEDOOM_PROBLEM_SIZE]) {
    if (!bench_freedoom_read(&inputs->tics, problem)) {
        return false;
    }
    size_t count = inputs->tics.size / BENCH_TIC_SIZE;
    inputs->stride = (size_t)((double)count * GOLDEN_SECTION);
    while (!are_coprime(count, inputs->stride)) {
        inputs->stride++;
    }
    return true;
}

void bench_inputs_free(bench_inputs *inputs) {
    ls_buffer_free(&inputs->tics);
}

/* SplitMix64. */
static uint64_t next_random(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

void bench_fill_random(uint64_t *state, void *data, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t bits = next_random(state);
        memcpy((uint8_t *)data + at, &bits, size - at < sizeof bits ? size - at : sizeof bits);
    }
}

void bench_inputs_get(const bench_inputs *inputs, uint32_t player, uint64_t sequence,
                      uint8_t input[BENCH_INPUT_SIZE]) {
    size_t count = inputs->tics.size / BENCH_TIC_SIZE;
    if (count == 0) {
        bench_fill_random(&(uint64_t){(uint64_t)player << 32 ^ sequence}, input, BENCH_INPUT_SIZE);
        return;
    }
    size_t tic = (size_t)(((uint64_t)player * inputs->stride + sequence) % count);
    memset(input, 0, BENCH_INPUT_SIZE);
    memcpy(input, inputs->tics.data + tic * BENCH_TIC_SIZE, BENCH_TIC_SIZE);
}
