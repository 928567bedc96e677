/* A subcommand of lockstepctl: one table gives its options, their parsing and its help. */
#ifndef LS_CTL_COMMAND_H
#define LS_CTL_COMMAND_H

#include "base/numbers.h"

#define LS_OPTIONS_MAX 24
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
    const char *admin;       /* --admin, which overrides the config */
    const char *secret_file; /* --secret-file, which overrides the config */
    const char *ca_file;
    bool as_json;
    const char *operand;
    const char *second_operand;
    const char *values[LS_OPTIONS_MAX]; /* indexed like command->options; NULL if absent */
} ls_invocation;

struct ls_command {
    const char *name;    /* such as "token" or "room list" */
    const char *operand; /* the name in the usage line; NULL if there is no operand */
    const char *second_operand;
    bool uses_api; /* adds the options --admin, --secret-file, --ca-file and --json */
    const char *summary;
    const char *description;
    const ls_option *options;
    size_t option_count;
    int (*run)(const ls_invocation *arguments);
};

extern const ls_command ls_connect_command, ls_lobbies_command;
extern const ls_command ls_token_command;
extern const ls_command ls_replay_dump_command, ls_replay_info_command, ls_replay_verify_command;
extern const ls_command ls_replay_list_command, ls_replay_show_command, ls_replay_download_command;
extern const ls_command ls_room_list_command, ls_room_show_command, ls_room_create_command;
extern const ls_command ls_room_start_command, ls_room_pause_command, ls_room_resume_command,
    ls_room_speed_command, ls_room_kick_command, ls_room_end_command, ls_room_input_command,
    ls_room_move_command;
extern const ls_command ls_status_command, ls_health_command, ls_metrics_command, ls_openapi_command,
    ls_reload_command, ls_drain_command;

/* `arguments` has the command, and the options that came before its name. argv[0] is the last word of that
 * name. Returns the exit status. */
int ls_command_run(ls_invocation arguments, int argc, char **argv);

/* Flushes standard output. Returns `status`, or a failure if the output could not be written. */
int ls_finish_output(int status);

void ls_print_version(void);

/* One line on standard error, with anything unprintable escaped. */
void ls_say(const char *format, ...) LS_PRINTF(1, 2);

/* Leaves *value unchanged if the option is absent. Prints an error and returns false if it is not a number in
 * the range. */
bool ls_option_number(const ls_invocation *arguments, size_t option, uint64_t min, uint64_t max,
                      uint64_t *value);

/* Like ls_option_number(), for a duration with a unit. Rounds up to seconds. */
bool ls_option_seconds(const ls_invocation *arguments, size_t option, uint64_t *seconds);

/* Each prints an error and returns false if the command line breaks its rule. An absent `option` breaks none.
 */
bool ls_option_fits(const ls_invocation *arguments, size_t option, size_t max_size);
bool ls_option_needs(const ls_invocation *arguments, size_t option, size_t other);
bool ls_option_excludes(const ls_invocation *arguments, size_t option, size_t other);

/* The same for two options of which exactly one must be given. */
bool ls_option_either(const ls_invocation *arguments, size_t first, size_t second);

#endif
