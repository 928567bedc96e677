/* lockstepctl: finds the subcommand. */
#include <fcntl.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config/config.h"
#include "ctl/command.h"

static const ls_command *const commands[] = {&ls_connect_command, &ls_token_command};

static void print_usage(FILE *out) {
    fputs("Usage: lockstepctl [--config FILE] COMMAND [ARGUMENT]...\n\nCommands, each with its own --help:\n",
          out);
    for (size_t i = 0; i < LS_COUNT(commands); i++) {
        fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    }
    fputs("\n"
          "  -c, --config FILE  lockstepd's config, for the commands that need its secrets\n"
          "                     (default: $LOCKSTEPD_CONFIG, or /etc/lockstepd/lockstepd.yaml)\n"
          "  -h, --help         print this and exit\n"
          "      --version      print the version and exit\n",
          out);
}

/* A closed stream's number would go to the socket, and what is printed to the server, in clear. Opened for
 * reading, the stand-in still fails every write. */
static void reserve_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0) {
            open("/dev/null", O_RDONLY);
        }
    }
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"config", required_argument, NULL, 'c'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {0}};
    const char *config_path = ls_config_default_path();
    reserve_standard_streams();
    for (int option = 0; (option = getopt_long(argc, argv, "+c:h", options, NULL)) != -1;) {
        switch (option) {
        case 'c':
            config_path = optarg;
            break;
        case 'h':
            print_usage(stdout);
            return EXIT_SUCCESS;
        case 'V':
            ls_print_version();
            return EXIT_SUCCESS;
        default:
            ls_say("try lockstepctl --help");
            return LS_EXIT_USAGE;
        }
    }
    if (optind == argc) {
        print_usage(stderr);
        return LS_EXIT_USAGE;
    }
    for (size_t i = 0; i < LS_COUNT(commands); i++) {
        if (strcmp(argv[optind], commands[i]->name) == 0) {
            return ls_command_run(commands[i], config_path, argc - optind, argv + optind);
        }
    }
    ls_say("there is no command \"%s\"; try lockstepctl --help", argv[optind]);
    return LS_EXIT_USAGE;
}
