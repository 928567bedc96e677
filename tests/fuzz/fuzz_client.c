/* Datagrams for the client, before and after authentication. The input is a script: see stage.h. */
#include "fuzz/mutate.h"
#include "fuzz/stage.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    stage_perform(SIDE_CLIENT, (ls_bytes){data, size});
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed) {
    return fuzz_mutate(fuzz_mutate_script, data, size, size_max, seed);
}
