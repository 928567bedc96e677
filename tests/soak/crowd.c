/* The soak's players: soak_crowd PLAYERS SECONDS TOKEN_SECRET PORT PORT PORT, against relays on 127.0.0.1.
 * At the end it prints its figures as JSON. */
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "base/numbers.h"
#include "report.h"
#include "table.h"

#define OPENING_TURNS (20 * TURNS_A_SECOND) /* over which the tables first open */

/* A crowd that is behind does not hurry to make it up. */
static void wait_for_next_table(uint32_t count) {
    static uint64_t due_ns;
    uint64_t period_ns = LS_SECOND / TURNS_A_SECOND;
    due_ns = ls_max(due_ns + period_ns / count, lockstep_now_ns() - period_ns / 2);
    struct timespec pause = {.tv_nsec = (long)ls_excess(due_ns, lockstep_now_ns())};
    if (pause.tv_nsec > 0) {
        nanosleep(&pause, NULL);
    }
}

static void play(table *tables, uint32_t count, uint64_t until_ns) {
    uint64_t seated_turns = 0;
    for (uint32_t turn = 1, busy = count; busy > 0; turn++) {
        bool is_closing = lockstep_now_ns() >= until_ns;
        busy = !is_closing;
        for (uint32_t i = 0; i < count; i++) {
            if (i * OPENING_TURNS < (uint64_t)turn * count) {
                seated_turns += table_run(&tables[i], is_closing);
            }
            busy += tables[i].phase != EMPTY;
            wait_for_next_table(count);
        }
        if (!is_closing) {
            *soak_figure("mean_players") = seated_turns / turn;
        }
    }
}

int main(int argc, char **argv) {
    uint32_t count = argc == 4 + RELAYS ? (uint32_t)strtoul(argv[1], NULL, 10) / SEATS : 0;
    table *tables = count > 0 ? calloc(count, sizeof *tables) : NULL;
    if (!tables) {
        soak_fail("Usage: soak_crowd PLAYERS SECONDS TOKEN_SECRET PORT PORT PORT");
    }
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    }
    cluster relays = {.token_secret = argv[3]};
    for (size_t i = 0; i < RELAYS; i++) {
        relays.ports[i] = (uint16_t)strtoul(argv[4 + i], NULL, 10);
    }
    for (uint32_t i = 0; i < count; i++) {
        tables[i].cluster = &relays;
        tables[i].number = i;
    }
    play(tables, count, lockstep_now_ns() + strtoull(argv[2], NULL, 10) * LS_SECOND);
    soak_print_figures();
    free(tables);
    return EXIT_SUCCESS;
}
