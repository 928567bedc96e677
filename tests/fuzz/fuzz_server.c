/* Datagrams for the server, before and after authentication. The input is a script: see stage.h. */
#include "fuzz/stage.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    stage_perform(SIDE_SERVER, (ls_bytes){data, size});
    return 0;
}
