/* Changes one protobuf field and mends the sizes around it, which libFuzzer's own changes would rarely do. */
#ifndef TESTS_FUZZ_MUTATE_H
#define TESTS_FUZZ_MUTATE_H

#include "fuzz/fuzz.h"

/* Appends a changed copy of `input`. */
typedef void fuzz_mutator(uint64_t *random, ls_bytes input, ls_buffer *out);

fuzz_mutator fuzz_mutate_file;   /* in one block */
fuzz_mutator fuzz_mutate_script; /* in one forgery */

/* The body of a target's custom mutator. Leaves a share of the turns to libFuzzer. */
size_t fuzz_mutate(fuzz_mutator *mutator, uint8_t *data, size_t size, size_t size_max, unsigned seed);

/* NOLINTBEGIN(readability-identifier-naming) */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t size_max);
/* NOLINTEND(readability-identifier-naming) */

#endif
