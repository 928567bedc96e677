/* Prints the final hash of one whole match between two bots. Every platform and every port of the rules must
 * reach the one in scripted_match.expected. It needs only examples/td/logic and the determinism kit. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "bot_match.h"

#define SEED UINT64_C(0xfedcba9876543210)

int main(void) {
    static td_game game;
    static uint8_t bytes[TD_SNAPSHOT_MAX];
    td_start(&game, &(lockstep_match){.seed = SEED, .metadata = ""});
    while (!td_result(&game)) {
        run_bot_frame(&game, SEED);
        if (game.age % 100 == 0 && !td_load(&game, bytes, td_save(&game, bytes))) {
            fputs("the game refused its own snapshot\n", stderr);
            return EXIT_FAILURE;
        }
    }
    printf("%016" PRIx64 "\n", td_hash(&game));
    return EXIT_SUCCESS;
}
