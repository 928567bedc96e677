/* The commands of `lockstepctl connect --commands`, one a line and without their slash, for a lobby's host.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "ctl/command.h"
#include "ctl/slash.h"
#include "fuzz/stage.h"

#define LINES_MAX 30

void ls_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    FUZZ_CHECK(vsnprintf(NULL, 0, format, arguments) > 0);
    va_end(arguments);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint8_t create[] = {DO_SEARCH, 0, LOCKSTEP_SEARCH_CREATE, 0, 0, DO_WAIT, 0, 24};
    ls_bytes input = {data, size};
    stage scene;
    stage_open(&scene, SIDE_SERVER, 0);
    stage_run(&scene, (ls_bytes){create, sizeof create});
    for (size_t i = 0; i < LINES_MAX && input.size > 0; i++) {
        ls_bytes line = fuzz_take_until(&input, '\n');
        line.data = fuzz_copy(line);
        ls_slash_run(scene.actors[0].client, line);
        free((void *)line.data);
        stage_wait(&scene, 20 * LS_MS);
    }
    stage_close(&scene);
    return 0;
}
