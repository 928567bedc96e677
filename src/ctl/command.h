/* A subcommand of lockstepctl: one table gives its options, their parsing and its help. */
#ifndef LS_CTL_COMMAND_H
#define LS_CTL_COMMAND_H

#include "base/numbers.h"

#define LS_OPTIONS_MAX 16
#define LS_EXIT_USAGE 2

typedef struct ls_option {
    const char *name;
    const char *placeholder; /* NULL for a flag */
    const char *help;
    bool required;
} ls_option;

typedef struct ls_command ls_command;

typedef struct ls_invocation {
    const ls_command *command;
    const char *config_path;
    const char *operand;
    const char *values[LS_OPTIONS_MAX]; /* by the option's place in the table; NULL if absent */
} ls_invocation;

struct ls_command {
    const char *name;    /* one word, or a group's and its own */
    const char *operand; /* its placeholder; NULL if it takes none */
    const char *summary;
    const char *description;
    const ls_option *options;
    size_t option_count;
    int (*run)(const ls_invocation *arguments);
};

extern const ls_command ls_connect_command;
extern const ls_command ls_replay_dump_command;
extern const ls_command ls_replay_info_command;
extern const ls_command ls_replay_verify_command;
extern const ls_command ls_token_command;

/* argv[0] is the last word of the command's name. Returns the exit status. */
int ls_command_run(const ls_command *command, const char *config_path, int argc, char **argv);

void ls_print_version(void);

/* One line on standard error, with anything unprintable escaped. */
void ls_say(const char *format, ...) LS_PRINTF(1, 2);

/* Leaves *value alone if the option is absent. False, having said why, if it is not a number in the range. */
bool ls_option_number(const ls_invocation *arguments, size_t option, uint64_t min, uint64_t max,
                      uint64_t *value);

#endif
