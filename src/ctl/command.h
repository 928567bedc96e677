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
    const char *admin;       /* the API's address, if the config's is not wanted */
    const char *secret_file; /* likewise */
    bool as_json;
    const char *operand;
    const char *second_operand;
    const char *values[LS_OPTIONS_MAX]; /* by the option's place in the table; NULL if absent */
} ls_invocation;

struct ls_command {
    const char *name;    /* one word, or a group's and its own */
    const char *operand; /* its placeholder; NULL if it takes none */
    const char *second_operand;
    bool uses_api; /* so it takes --admin, --secret-file and --json */
    const char *summary;
    const char *description;
    const ls_option *options;
    size_t option_count;
    int (*run)(const ls_invocation *arguments);
};

extern const ls_command ls_connect_command;
extern const ls_command ls_token_command;
extern const ls_command ls_replay_dump_command, ls_replay_info_command, ls_replay_verify_command;
extern const ls_command ls_replay_list_command, ls_replay_show_command, ls_replay_download_command;
extern const ls_command ls_room_list_command, ls_room_show_command, ls_room_create_command;
extern const ls_command ls_room_start_command, ls_room_pause_command, ls_room_resume_command,
    ls_room_speed_command, ls_room_kick_command, ls_room_end_command, ls_room_input_command;
extern const ls_command ls_status_command, ls_health_command, ls_metrics_command, ls_openapi_command,
    ls_reload_command, ls_drain_command;

/* `arguments` has the command, and the options that came before its name. argv[0] is the last word of that
 * name. Returns the exit status. */
int ls_command_run(ls_invocation arguments, int argc, char **argv);

/* Returns the status, or a failure if standard output did not take everything. */
int ls_finish_output(int status);

void ls_print_version(void);

/* One line on standard error, with anything unprintable escaped. */
void ls_say(const char *format, ...) LS_PRINTF(1, 2);

/* Leaves *value alone if the option is absent. False, having said why, if it is not a number in the range. */
bool ls_option_number(const ls_invocation *arguments, size_t option, uint64_t min, uint64_t max,
                      uint64_t *value);

/* Likewise, a duration with a unit, rounded up to seconds. */
bool ls_option_seconds(const ls_invocation *arguments, size_t option, uint64_t *seconds);

#endif
