/* lockstepctl: finds the subcommand. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "config/files.h"
#include "ctl/command.h"

static const ls_command *const commands[] = {
    &ls_connect_command,     &ls_lobbies_command,      &ls_token_command,           &ls_status_command,
    &ls_health_command,      &ls_metrics_command,      &ls_openapi_command,         &ls_reload_command,
    &ls_drain_command,       &ls_room_list_command,    &ls_room_show_command,       &ls_room_create_command,
    &ls_room_start_command,  &ls_room_pause_command,   &ls_room_resume_command,     &ls_room_speed_command,
    &ls_room_kick_command,   &ls_room_end_command,     &ls_room_input_command,      &ls_room_move_command,
    &ls_replay_list_command, &ls_replay_show_command,  &ls_replay_download_command, &ls_replay_info_command,
    &ls_replay_dump_command, &ls_replay_verify_command};

static void print_usage(FILE *out) {
    fputs("Usage: lockstepctl [--config FILE] COMMAND [ARGUMENT]...\n\nCommands, each with its own --help:\n",
          out);
    for (size_t i = 0; i < LS_COUNT(commands); i++) {
        fprintf(out, "  %-16s %s\n", commands[i]->name, commands[i]->summary);
    }
    fputs("\n"
          "  -c, --config FILE       lockstepd's config, which gives the admin address and the secrets\n"
          "                          (default: $LOCKSTEPD_CONFIG, or /etc/lockstepd/lockstepd.yaml)\n"
          "      --admin ADDRESS     the admin API, as HOST:PORT or a URL, in place of the config's\n"
          "      --secret-file FILE  the admin secret, in place of the config's\n"
          "      --ca-file FILE      the certificates to trust for https, in place of the system's\n"
          "  -h, --help              print this and exit\n"
          "      --version           print the version and exit\n",
          out);
}

/* Returns the rest of a command's `name` after its first word: "" or a second word. NULL if the first word is
 * not `word`. */
static const char *after_word(const char *name, const char *word) {
    size_t length = strcspn(name, " ");
    bool matches = strlen(word) == length && strncmp(name, word, length) == 0;
    return matches ? name + length + (name[length] == ' ') : NULL;
}

static int dispatch(ls_invocation arguments, int argc, char **argv) {
    const char *second = argc > 1 ? argv[1] : "";
    bool is_group = false;
    for (size_t i = 0; i < LS_COUNT(commands); i++) {
        const char *rest = after_word(commands[i]->name, argv[0]);
        if (rest && (!rest[0] || strcmp(rest, second) == 0)) {
            int skipped = rest[0] != '\0';
            arguments.command = commands[i];
            return ls_command_run(arguments, argc - skipped, argv + skipped);
        }
        is_group |= rest != NULL;
    }
    bool asks_about_group = is_group && (strcmp(second, "--help") == 0 || strcmp(second, "-h") == 0);
    if (asks_about_group || strcmp(argv[0], "help") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (is_group && argc == 1) {
        print_usage(stderr);
    } else {
        ls_say("there is no command \"%s%s%s\"; try lockstepctl --help", argv[0], is_group ? " " : "",
               is_group ? second : "");
    }
    return LS_EXIT_USAGE;
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"config", required_argument, NULL, 'c'},
                                            {"admin", required_argument, NULL, 'A'},
                                            {"secret-file", required_argument, NULL, 'S'},
                                            {"ca-file", required_argument, NULL, 'C'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {0}};
    ls_invocation arguments = {.config_path = ls_config_default_path()};
    ls_reserve_standard_streams();
    for (int option = 0; (option = getopt_long(argc, argv, "+c:h", options, NULL)) != -1;) {
        switch (option) {
        case 'c':
            arguments.config_path = optarg;
            break;
        case 'A':
            arguments.admin = optarg;
            break;
        case 'S':
            arguments.secret_file = optarg;
            break;
        case 'C':
            arguments.ca_file = optarg;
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
    return dispatch(arguments, argc - optind, argv + optind);
}
