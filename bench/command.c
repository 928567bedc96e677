#include "command.h"

#include <getopt.h>
#include <lockstep/api.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

volatile sig_atomic_t bench_interrupted;

void bench_print_version(void) {
    printf("lockstep-bench %s\n", lockstep_version());
}

bool bench_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("lockstep-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}

static bool read_number(bench_options *options, const char *text) {
    char *end = NULL;
    options->number = strtoul(text, &end, 10);
    return (*end == '\0' && options->number >= 1 && options->number <= options->number_max) ||
           bench_fail("--%s takes a whole number from 1 to %lu", options->number_name, options->number_max);
}

int bench_read_options(bench_options *options, int argc, char **argv) {
    const struct option table[] = {{options->number_name, required_argument, NULL, 'n'},
                                   {"json", no_argument, NULL, 'j'},
                                   {"help", no_argument, NULL, 'h'},
                                   {"version", no_argument, NULL, 'V'},
                                   {0}};
    for (int option = 0; (option = getopt_long(argc, argv, "h", table, NULL)) != -1;) {
        switch (option) {
        case 'n':
            if (!read_number(options, optarg)) {
                return BENCH_EXIT_USAGE;
            }
            break;
        case 'j':
            options->json = true;
            break;
        case 'h':
            fputs(options->usage, stdout);
            return EXIT_SUCCESS;
        case 'V':
            bench_print_version();
            return EXIT_SUCCESS;
        default:
            bench_fail("try lockstep-bench %s --help", argv[0]);
            return BENCH_EXIT_USAGE;
        }
    }
    if (optind < argc) {
        bench_fail("unexpected argument \"%s\"; try lockstep-bench %s --help", argv[optind], argv[0]);
        return BENCH_EXIT_USAGE;
    }
    return BENCH_GO_ON;
}
