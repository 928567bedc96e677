/* Records a local match under a name that no ANSI code page of the West has, and plays it back. */
#include <lockstep/lockstep.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PATH "回放.lsr"
#define FRAMES 100

/* A file opened as text would change these. */
static const char input[] = "\n\r\n\x1a";

static void require(bool condition, const char *what) {
    if (!condition) {
        printf("could not %s\n", what);
        exit(EXIT_FAILURE);
    }
}

/* Returns how many of the inputs came. */
static unsigned take_all(lockstep_client *client) {
    unsigned count = 0;
    while (lockstep_client_poll(client)) {
    }
    for (const lockstep_frame *frame; (frame = lockstep_client_next_frame(client));) {
        for (uint32_t i = 0; i < frame->input_count; i++) {
            count +=
                frame->inputs[i].size == sizeof input && !memcmp(frame->inputs[i].data, input, sizeof input);
        }
    }
    return count;
}

int main(void) {
    lockstep_local_options options = lockstep_local_defaults();
    options.replay_path = PATH;
    lockstep_client *client = NULL;
    require(lockstep_local_create(&options, &client) == LOCKSTEP_OK, "start a match");
    lockstep_client_set_ready(client, true);
    unsigned played = 0;
    for (uint64_t frame = 0; frame < FRAMES; frame++) {
        require(lockstep_local_pump(client, frame * 1000000000 / options.tick_rate) == LOCKSTEP_OK, "record");
        played += take_all(client);
        lockstep_client_send(client, input, sizeof input, NULL);
    }
    lockstep_client_destroy(client);

    require(lockstep_replay_open(PATH, &client) == LOCKSTEP_OK, "open the replay");
    require(lockstep_replay_get_info(client)->reason == LOCKSTEP_REASON_MATCH_ENDED, "read it whole");
    require(played > FRAMES / 2 && take_all(client) == played, "find the same inputs");
    lockstep_client_destroy(client);
    printf("%u inputs recorded and played back\n", played);
    return EXIT_SUCCESS;
}
