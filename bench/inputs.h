/* What the benchmarks' players send. The relay compresses each input against its seat's last, so the bytes on
 * the wire and in the log depend on it. */
#ifndef BENCH_INPUTS_H
#define BENCH_INPUTS_H

#include "freedoom.h"

#define BENCH_INPUT_SIZE 8

/* All zeros gives random inputs. */
typedef struct bench_inputs {
    ls_buffer tics;
    size_t stride; /* tics between the starts of neighbouring players */
} bench_inputs;

/* Changes to recorded play. Fails as bench_freedoom_read() does. bench_inputs_free() must follow. */
bool bench_inputs_use_freedoom(bench_inputs *inputs, char problem[BENCH_FREEDOOM_PROBLEM_SIZE]);
void bench_inputs_free(bench_inputs *inputs);

/* A player's input is the same in every run, so that all relays get the same ones. */
void bench_inputs_get(const bench_inputs *inputs, uint32_t player, uint64_t sequence,
                      uint8_t input[BENCH_INPUT_SIZE]);

/* Fills `data` with incompressible bytes, and moves *state on. */
void bench_fill_random(uint64_t *state, void *data, size_t size);

#endif
