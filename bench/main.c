/* lockstep-bench: finds the subcommand. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"

static const bench_command *const commands[] = {&bench_tick_rate_command, &bench_refusals_command,
                                                &bench_restart_command, &bench_memory_command,
                                                &bench_det_command};

static void print_usage(FILE *out) {
    fputs("Usage: lockstep-bench COMMAND [OPTION]...\n\nCommands, each with its own --help:\n", out);
    for (size_t i = 0; i < BENCH_COUNT(commands); i++) {
        fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    }
    fputs("\n"
          "  -h, --help     print this and exit\n"
          "      --version  print the version and exit\n"
          "\n"
          "It exits 0 if the target is met, 1 if it is missed, and 3 if there is no result.\n",
          out);
}

static void on_signal(int number) {
    (void)number;
    bench_interrupted = 1;
}

static int run(const bench_command *command, int argc, char **argv) {
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);
    int status = command->run(argc, argv);
    if (fflush(stdout) != 0) {
        perror("lockstep-bench: standard output");
        return BENCH_EXIT_FAILED;
    }
    return status;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return BENCH_EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        bench_print_version();
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < BENCH_COUNT(commands); i++) {
        if (strcmp(argv[1], commands[i]->name) == 0) {
            return run(commands[i], argc - 1, argv + 1);
        }
    }
    bench_fail("there is no command \"%s\"; try lockstep-bench --help", argv[1]);
    return BENCH_EXIT_USAGE;
}
