#include "command.h"

#include <errno.h>
#include <getopt.h>
#include <lockstep/api.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPTIONS_MAX 8

volatile sig_atomic_t bench_interrupted;

static const char *program = "";

static int print_version(void) {
    printf("%s %s\n", program, lockstep_version());
    return EXIT_SUCCESS;
}

bool bench_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}

/* ---- A subcommand's line ---- */

bool bench_parse_whole(const char *text, unsigned long max, unsigned long *number) {
    char *end = NULL;
    errno = 0;
    *number = strtoul(text, &end, 10);
    return text[0] >= '0' && text[0] <= '9' && *end == '\0' && errno == 0 && *number <= max;
}

static bool read_value(bench_option *option, const char *text) {
    option->text = text;
    return option->max == 0 ||
           (bench_parse_whole(text, option->max, &option->number) && option->number >= option->min) ||
           bench_fail("--%s takes a whole number from %lu to %lu", option->name, option->min, option->max);
}

static int read_operand(bench_line *line, int argc, char **argv) {
    if (line->operand_name && optind == argc) {
        bench_fail("%s is missing; try %s %s --help", line->operand_name, program, argv[0]);
        return BENCH_EXIT_USAGE;
    }
    line->operand = line->operand_name ? argv[optind++] : NULL;
    if (optind < argc) {
        bench_fail("unexpected argument \"%s\"; try %s %s --help", argv[optind], program, argv[0]);
        return BENCH_EXIT_USAGE;
    }
    return BENCH_GO_ON;
}

int bench_read_line(bench_line *line, int argc, char **argv) {
    struct option table[3 + OPTIONS_MAX + 1] = {{"json", no_argument, NULL, 'j'},
                                                {"help", no_argument, NULL, 'h'},
                                                {"version", no_argument, NULL, 'V'}};
    for (size_t i = 0; i < line->option_count; i++) {
        table[3 + i] = (struct option){line->options[i].name, required_argument, NULL, (int)i};
    }
    for (int option = 0; (option = getopt_long(argc, argv, "h", table, NULL)) != -1;) {
        if (option == 'j') {
            line->json = true;
        } else if (option == 'h') {
            fputs(line->usage, stdout);
            return EXIT_SUCCESS;
        } else if (option == 'V') {
            return print_version();
        } else if (option == '?') {
            bench_fail("try %s %s --help", program, argv[0]);
            return BENCH_EXIT_USAGE;
        } else if (!read_value(&line->options[option], optarg)) {
            return BENCH_EXIT_USAGE;
        }
    }
    return read_operand(line, argc, argv);
}

int bench_read_options(bench_options *options, int argc, char **argv) {
    bench_option option = {options->number_name, .min = 1, .max = options->number_max,
                           .number = options->number};
    bench_line line = {options->usage, &option, 1, .json = false};
    int status = bench_read_line(&line, argc, argv);
    options->number = option.number;
    options->json = line.json;
    return status;
}

/* ---- Finding the subcommand ---- */

static void print_usage(const bench_command *const *commands, FILE *out) {
    fprintf(out, "Usage: %s COMMAND [OPTION]...\n\nCommands, each with its own --help:\n", program);
    for (; *commands; commands++) {
        fprintf(out, "  %-10s %s\n", (*commands)->name, (*commands)->summary);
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
        bench_fail("standard output: %s", strerror(errno));
        return BENCH_EXIT_FAILED;
    }
    return status;
}

int bench_main(const char *name, const bench_command *const *commands, int argc, char **argv) {
    program = name;
    if (argc < 2) {
        print_usage(commands, stderr);
        return BENCH_EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_usage(commands, stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        return print_version();
    }
    for (; *commands; commands++) {
        if (strcmp(argv[1], (*commands)->name) == 0) {
            return run(*commands, argc - 1, argv + 1);
        }
    }
    bench_fail("there is no command \"%s\"; try %s --help", argv[1], program);
    return BENCH_EXIT_USAGE;
}
