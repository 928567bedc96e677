/* The YAML file, read into settings. docs/configuration.md describes every key. */
#ifndef LS_CONFIG_CONFIG_H
#define LS_CONFIG_CONFIG_H

#include <stdio.h>

#include "base/host_port.h"
#include "relay/settings.h"

#define LS_LISTEN_MAX 8
#define LS_PATH_SIZE 4096

typedef enum ls_log_level {
    LS_LOG_ERROR,
    LS_LOG_WARNING,
    LS_LOG_INFO,
    LS_LOG_DEBUG
} ls_log_level;

typedef struct ls_addresses {
    ls_host_port items[LS_LISTEN_MAX];
    size_t count;
} ls_addresses;

typedef struct ls_secret_files {
    char items[LS_TOKEN_SECRETS_MAX][LS_PATH_SIZE];
    size_t count;
} ls_secret_files;

/* Past either limit, replays are deleted. */
typedef struct ls_retention {
    uint64_t max_age_ns;
    uint64_t max_size;
} ls_retention;

/* Paths are absolute. */
typedef struct ls_config {
    ls_addresses listen;
    char state_dir[LS_PATH_SIZE];
    uint32_t workers;
    uint64_t socket_buffer_size;        /* asked of the kernel, for each direction */
    ls_secret_files token_secret_files; /* none: STATE_DIR/token.secret */
    ls_host_port admin_listen;
    ls_log_level log_level;
    ls_retention retention;
    ls_relay_settings relay;
} ls_config;

/* What went wrong, ready to print: one mistake a line, no final newline, no control characters. */
typedef struct ls_config_error {
    char text[8192];
} ls_config_error;

/* $LOCKSTEPD_CONFIG, or else /etc/lockstepd/lockstepd.yaml. */
const char *ls_config_default_path(void);

/* Touches no file but this one. After a failure there is nothing to free. */
bool ls_config_load(const char *path, ls_config *config, ls_config_error *error);

void ls_config_free(ls_config *config);

/* Every setting as YAML that loads to the same settings; equivalent files print the same bytes. */
void ls_config_print(const ls_config *config, FILE *out);

/* Such as "90s" or "1h30m". */
bool ls_duration_parse(const char *text, uint64_t *duration_ns);

#endif
