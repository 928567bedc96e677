/* lockstep-td: a tower defence for two. README.md has the rules and a map of this folder. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "programs.h"

#define EXIT_USAGE 2

static const char USAGE[] =
    "Usage: lockstep-td play HOST:PORT --room ROOM --player NAME [OPTION]... [--caption FILE]\n"
    "       lockstep-td bot HOST:PORT --room ROOM --player NAME [OPTION]... [--cheat-at FRAME]\n"
    "       lockstep-td replay FILE [--speed N]\n"
    "       lockstep-td verify FILE\n"
    "\n"
    "  play     play in a terminal of 80 by 24\n"
    "  bot      play without a screen, and print the last frame and hash as JSON\n"
    "  replay   watch a recorded match, at 1 to 64 times its speed\n"
    "  verify   simulate a recorded match flat out, and print its hashes and result as JSON lines\n"
    "\n"
    "  --token JWT         join with a token, which also names the player\n"
    "  --spectate          watch without a seat\n"
    "  --ticket-file FILE  keep a ticket there, so that the same command returns to its seat\n"
    "  --loss PERCENT      drop that share of the datagrams each way\n"
    "  --caption FILE      show that file's first line under the field, and follow its changes\n"
    "  --cheat-at FRAME    add gold to the bot's own copy of the state, which causes a desync\n";

static const struct option OPTIONS[] = {{"room", required_argument, NULL, 'r'},
                                        {"player", required_argument, NULL, 'p'},
                                        {"token", required_argument, NULL, 't'},
                                        {"ticket-file", required_argument, NULL, 'f'},
                                        {"spectate", no_argument, NULL, 's'},
                                        {"loss", required_argument, NULL, 'l'},
                                        {"speed", required_argument, NULL, 'x'},
                                        {"cheat-at", required_argument, NULL, 'c'},
                                        {"help", no_argument, NULL, 'h'},
                                        {"caption", required_argument, NULL, 'n'},
                                        {NULL, 0, NULL, 0}};

typedef struct program {
    const char *name;
    const char *operand;
    const char *option_codes;
    int (*run)(const td_options *options);
} program;

static const program PROGRAMS[] = {{"play", "HOST:PORT", "hrptfsln", td_play},
                                   {"bot", "HOST:PORT", "hrptfslc", td_bot},
                                   {"replay", "FILE", "hx", td_replay},
                                   {"verify", "FILE", "h", td_verify}};

static _Noreturn void exit_with_usage(int status) {
    fputs(USAGE, status == EXIT_SUCCESS ? stdout : stderr);
    exit(status);
}

static int64_t number_of(const char *option, int64_t min, int64_t max) {
    char *end;
    int64_t number = strtoll(optarg, &end, 10);
    if (end == optarg || *end || number < min || number > max) {
        fprintf(stderr, "lockstep-td: --%s takes a whole number from %" PRId64 " to %" PRId64 "\n", option,
                min, max);
        exit(EXIT_USAGE);
    }
    return number;
}

static void set_option(td_options *options, const struct option *option) {
    switch (option->val) {
    case 'r':
        options->room = optarg;
        break;
    case 'p':
        options->player = optarg;
        break;
    case 't':
        options->token = optarg;
        break;
    case 'f':
        options->ticket_file = optarg;
        break;
    case 'n':
        options->caption_file = optarg;
        break;
    case 's':
        options->spectate = true;
        break;
    case 'l':
        options->loss_percent = number_of(option->name, 0, 99);
        break;
    case 'x':
        options->speed = number_of(option->name, 1, 64);
        break;
    case 'c':
        options->cheat_at = number_of(option->name, 0, UINT32_MAX);
        break;
    default:
        exit_with_usage(EXIT_SUCCESS);
    }
}

static td_options parse(const program *chosen, int argc, char **argv) {
    td_options options = {.cheat_at = -1, .speed = 1};
    optind = 2;
    for (int code, index; (code = getopt_long(argc, argv, "", OPTIONS, &index)) != -1;) {
        if (code == '?') {
            exit_with_usage(EXIT_USAGE); /* getopt has said why */
        }
        if (!strchr(chosen->option_codes, code)) {
            fprintf(stderr, "lockstep-td: %s has no --%s\n", chosen->name, OPTIONS[index].name);
            exit_with_usage(EXIT_USAGE);
        }
        set_option(&options, &OPTIONS[index]);
    }
    if (optind != argc - 1) {
        fprintf(stderr, "lockstep-td: %s takes one %s\n", chosen->name, chosen->operand);
        exit_with_usage(EXIT_USAGE);
    }
    if (strchr(chosen->option_codes, 'r') && (!options.room || (!options.player && !options.token))) {
        fprintf(stderr, "lockstep-td: %s needs --room, and --player or --token\n", chosen->name);
        exit_with_usage(EXIT_USAGE);
    }
    options.source = argv[optind];
    return options;
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < sizeof PROGRAMS / sizeof *PROGRAMS; i++) {
        if (strcmp(name, PROGRAMS[i].name) == 0) {
            td_options options = parse(&PROGRAMS[i], argc, argv);
            return PROGRAMS[i].run(&options);
        }
    }
    if (strcmp(name, "--help") != 0 && strcmp(name, "-h") != 0) {
        fputs("lockstep-td: the first word must be play, bot, replay or verify\n", stderr);
        exit_with_usage(EXIT_USAGE);
    }
    exit_with_usage(EXIT_SUCCESS);
}
