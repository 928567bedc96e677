/* Writes this release's tape and stories into a folder. */
#include <stdlib.h>
#include <unistd.h>

#include "compat/scene.h"

int main(int argc, char **argv) {
    if (argc != 2 || chdir(argv[1]) != 0) {
        fputs("Usage: record_exchange FOLDER\n", stderr);
        return 2;
    }
    scene_options options = {.tape = fopen(SCENE_TAPE, "w"),
                             .clients_story = fopen(SCENE_CLIENTS_STORY, "w"),
                             .relay_story = fopen(SCENE_RELAY_STORY, "w"),
                             .pace_ms = 1};
    if (options.tape && options.clients_story && options.relay_story) {
        scene_play(options);
        if (fflush(NULL) == 0) {
            return EXIT_SUCCESS;
        }
    }
    perror(argv[1]);
    return EXIT_FAILURE;
}
