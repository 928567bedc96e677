/* A state folder: restores it, and lets the match go on.
 *
 *   input = interrupted:1 piece(state) piece(replay) piece(spent rooms) step... */
#include <stdlib.h>

#include "fuzz/stage.h"

static ls_bytes take_file(ls_bytes *input) {
    ls_bytes file = fuzz_take_piece(input);
    return (ls_bytes){fuzz_mend_file(file), file.size};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ls_bytes input = {data, size};
    ls_saved_match saved = {.name = "saved", .interrupted = fuzz_take_number(&input, 1) % 2};
    saved.state = take_file(&input);
    saved.replay = take_file(&input);
    ls_bytes spent_rooms = take_file(&input);

    stage scene;
    stage_open(&scene, SIDE_SERVER, RULE_PATTERN);
    fuzz_put(&scene.state, saved.state);
    fuzz_put(&scene.replay, saved.replay);
    ls_relay_restore_spent_rooms(scene.relay, scene.now, spent_rooms);
    ls_restore_result result = ls_relay_restore(scene.relay, scene.now, &saved);
    free((void *)saved.state.data);
    free((void *)saved.replay.data);
    free((void *)spent_rooms.data);
    if (result == LS_RESTORED) {
        stage_run(&scene, input);
    }
    stage_close(&scene);
    return 0;
}
