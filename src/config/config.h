/* The YAML file, read into settings. docs/configuration.md describes every key. */
#ifndef LS_CONFIG_CONFIG_H
#define LS_CONFIG_CONFIG_H

#include <stdio.h>

#include "base/host_port.h"
#include "relay/settings.h"

#define LS_SYSTEM_CONFIG_PATH "/etc/lockstepd/lockstepd.yaml"
#define LS_LISTEN_MAX 8
#define LS_PATH_SIZE 4096
#define LS_URL_SIZE 2048
#define LS_ORIGINS_MAX 32
#define LS_ORIGIN_SIZE 280
#define LS_READABLE_MAX 8
#define LS_REDIS_PORT 6379
#define LS_REDIS_CREDENTIAL_SIZE 256

typedef enum ls_log_level {
    LS_LOG_ERROR,
    LS_LOG_WARNING,
    LS_LOG_INFO,
    LS_LOG_DEBUG
} ls_log_level;

typedef enum ls_log_format {
    LS_LOG_TEXT,
    LS_LOG_JSON
} ls_log_format;

typedef struct ls_addresses {
    ls_host_port items[LS_LISTEN_MAX];
    size_t count;
} ls_addresses;

typedef struct ls_secret_files {
    char items[LS_TOKEN_SECRETS_MAX][LS_PATH_SIZE];
    size_t count;
} ls_secret_files;

/* Replays are deleted once either limit is exceeded. */
typedef struct ls_retention {
    uint64_t max_age_ns;
    uint64_t max_size;
} ls_retention;

typedef struct ls_readable_paths {
    char items[LS_READABLE_MAX][LS_PATH_SIZE];
    size_t count;
} ls_readable_paths;

typedef struct ls_verifier_limits {
    uint32_t max_running;
    uint64_t timeout_ns;
    uint64_t max_output_size;
    bool sandbox;
    ls_readable_paths readable;
} ls_verifier_limits;

/* Both or neither. */
typedef struct ls_tls_files {
    char certificate_file[LS_PATH_SIZE];
    char key_file[LS_PATH_SIZE];
} ls_tls_files;

typedef struct ls_webhook_settings {
    char url[LS_URL_SIZE];          /* empty: no webhooks */
    char secret_file[LS_PATH_SIZE]; /* empty: STATE_DIR/webhook.secret */
    char ca_file[LS_PATH_SIZE];     /* empty: the system's trust store */
    uint64_t timeout_ns;            /* of one attempt */
    uint64_t first_retry_ns;
    uint32_t max_queued;
} ls_webhook_settings;

/* Each is SCHEME://HOST[:PORT] in lower case, without the scheme's default port; or "null", or "*". */
typedef struct ls_origins {
    char items[LS_ORIGINS_MAX][LS_ORIGIN_SIZE];
    size_t count;
} ls_origins;

typedef struct ls_websocket_settings {
    ls_host_port listen; /* an empty host: off */
    ls_origins origins;  /* empty: every origin is allowed */
    ls_tls_files tls;
    uint32_t max_connections;
    uint32_t max_per_address;
    bool behind_proxy;
    uint64_t timeout_ns;
} ls_websocket_settings;

typedef struct ls_redis_url {
    ls_host_port address;
    bool has_tls;
    char user[LS_REDIS_CREDENTIAL_SIZE];
    char password[LS_REDIS_CREDENTIAL_SIZE];
    uint64_t database;
} ls_redis_url;

typedef struct ls_cluster_settings {
    ls_redis_url redis;         /* an empty host: no cluster */
    char ca_file[LS_PATH_SIZE]; /* empty: the system's trust store */
    ls_name prefix;
    ls_host_port advertise;
    char websocket_url[LS_RELAY_ADDRESS_MAX + 1];
} ls_cluster_settings;

/* Paths are absolute. */
typedef struct ls_config {
    ls_addresses listen;
    char state_dir[LS_PATH_SIZE];
    uint32_t workers;
    uint64_t socket_buffer_size;           /* asked of the kernel, for each direction */
    ls_secret_files token_secret_files;    /* none: STATE_DIR/token.secret */
    char ticket_secret_file[LS_PATH_SIZE]; /* empty: STATE_DIR/ticket.secret */
    uint64_t drain_timeout_ns;
    ls_host_port admin_listen;            /* an empty host: off */
    char admin_secret_file[LS_PATH_SIZE]; /* empty: STATE_DIR/admin.secret */
    uint64_t admin_timeout_ns;
    ls_tls_files admin_tls;
    ls_log_level log_level;
    ls_log_format log_format;
    ls_verifier_limits verifiers;
    ls_webhook_settings webhook;
    ls_websocket_settings websocket;
    ls_cluster_settings cluster;
    ls_retention retention;
    ls_relay_settings relay;
} ls_config;

static inline bool ls_config_has_cluster(const ls_config *config) {
    return config->cluster.redis.address.host[0] != '\0';
}

/* What went wrong, ready to print: one mistake a line, no final newline, no control characters. */
typedef struct ls_config_error {
    char text[8192];
} ls_config_error;

/* $LOCKSTEPD_CONFIG, or else /etc/lockstepd/lockstepd.yaml. */
const char *ls_config_default_path(void);

/* The environment's settings win over the file's. Opens no file but this one. After a failure there is
 * nothing to free. */
bool ls_config_load(const char *path, ls_config *config, ls_config_error *error);

void ls_config_free(ls_config *config);

/* Every setting as YAML that loads to the same settings, but for the credentials of Redis; equivalent files
 * print the same bytes. */
void ls_config_print(const ls_config *config, FILE *out);

/* Checks a reload. False if the configs differ in keys that need a restart, which `error` then names. */
bool ls_config_can_follow(const ls_config *running, const ls_config *next, ls_config_error *error);

/* Parses a duration such as "90s" or "1h30m". */
bool ls_duration_parse(const char *text, uint64_t *duration_ns);

#endif
