#include "config/secrets.h"

#include <errno.h>
#include <sodium.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "config/credentials.h"
#include "config/environment.h"
#include "config/files.h"
#include "config/state_folder.h"

#define RANDOM_SIZE 32
#define FILE_SIZE_MAX (4 * LS_SECRET_MAX) /* allows for white space after the longest secret */
#define HOW_TO_MAKE "make one with: openssl rand -hex 32"

/* What to do about a secret of the state folder that does not exist. */
typedef enum when_missing {
    MISSING_IS_MADE,
    MISSING_IS_FINE,
    MISSING_IS_ERROR
} when_missing;

/* The sources that a secret may come from. The first that has it wins. */
typedef struct origin {
    const char *variable;
    const char *named_file;
    const char *name; /* of a systemd credential, or else of a file in the state folder */
} origin;

static origin token_origin(const ls_config *config) {
    return (origin){LS_TOKEN_SECRET_VARIABLE, config->token_secret_files.items[0], "token.secret"};
}

static origin admin_origin(const ls_config *config) {
    return (origin){LS_ADMIN_SECRET_VARIABLE, config->admin_secret_file, "admin.secret"};
}

static bool fail(ls_config_error *error, const char *path, const char *format, ...) LS_PRINTF(3, 4);

static bool fail(ls_config_error *error, const char *path, const char *format, ...) {
    size_t used = strlen(ls_text_printable(error->text, LS_PATH_SIZE, path));
    used += (size_t)snprintf(error->text + used, sizeof error->text - used, ": ");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text + used, sizeof error->text - used, format, arguments);
    va_end(arguments);
    return false;
}

/* A backend reads the same file as text. With a byte-order mark, UTF-16 or raw bytes, it would sign with
 * other bytes than these, and every token would be refused with no hint of the cause. */
static bool is_plain_text(const char *text, size_t size) {
    for (size_t at = 0, length = 0; at < size; at += length) {
        uint32_t code_point = 0;
        length = ls_utf8_decode(text + at, size - at, &code_point);
        if (length == 0 || code_point == 0 || code_point == 0xfeff) {
            return false;
        }
    }
    return true;
}

static bool take_secret(const char *path, const char *text, size_t size, ls_secret *secret,
                        ls_config_error *error) {
    bool cut = size > FILE_SIZE_MAX;
    while (size > 0 && text[size - 1] != '\0' && strchr(" \t\n\v\f\r", text[size - 1])) {
        size--;
    }
    if (cut || size > LS_SECRET_MAX) {
        return fail(error, path, "the secret is longer than %d bytes; " HOW_TO_MAKE, LS_SECRET_MAX);
    }
    if (!is_plain_text(text, size)) {
        return fail(error, path,
                    "the secret must be ASCII or UTF-8 text without a byte-order mark; " HOW_TO_MAKE);
    }
    if (size < LS_SECRET_MIN) {
        return fail(error, path, "the secret is shorter than %d bytes; " HOW_TO_MAKE, LS_SECRET_MIN);
    }
    memcpy(secret->text, text, size);
    secret->size = size;
    return true;
}

static bool read_secret(const char *path, ls_secret *secret, ls_config_error *error) {
    char text[FILE_SIZE_MAX + 1];
    size_t size = 0;
    const char *problem = ls_file_read(path, text, sizeof text, &size);
    bool taken = problem ? fail(error, path, "cannot read the secret: %s", problem)
                         : take_secret(path, text, size, secret, error);
    sodium_memzero(text, sizeof text);
    return taken;
}

static bool make_secret(const char *folder, const char *path, ls_config_error *error) {
    if (sodium_init() < 0) {
        return fail(error, path, "cannot make the secret: libsodium did not start");
    }
    uint8_t random[RANDOM_SIZE];
    char text[2 * RANDOM_SIZE + 1];
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(text, sizeof text, random, sizeof random);
    text[sizeof text - 1] = '\n';
    int reason = ls_state_folder_publish(folder, path, text, sizeof text);
    sodium_memzero(random, sizeof random);
    sodium_memzero(text, sizeof text);
    return reason == 0 || fail(error, path, "cannot write the secret: %s", strerror(reason));
}

static bool read_own_secret(const ls_config *config, const char *name, when_missing missing,
                            ls_secret *secret, ls_config_error *error) {
    char path[LS_PATH_SIZE];
    if (!ls_path_resolve(config->state_dir, name, path)) {
        return fail(error, config->state_dir, "cannot hold %s: %s", name, strerror(ENAMETOOLONG));
    }
    struct stat status;
    if (lstat(path, &status) == 0 || errno != ENOENT) {
        return read_secret(path, secret, error);
    }
    if (missing == MISSING_IS_ERROR) {
        return fail(
            error, path,
            "the secret does not exist yet; lockstepd makes it when it first starts with this config");
    }
    /* Read the file back, because another daemon may have created it first. */
    return missing == MISSING_IS_FINE ||
           (make_secret(config->state_dir, path, error) && read_secret(path, secret, error));
}

static bool read_from(const ls_config *config, origin from, when_missing missing, ls_secret *secret,
                      ls_config_error *error) {
    const char *text = ls_environment_get(from.variable);
    char credential[LS_PATH_SIZE];
    if (text) {
        return take_secret(from.variable, text, strlen(text), secret, error);
    }
    if (from.named_file[0]) {
        return read_secret(from.named_file, secret, error);
    }
    if (ls_path_of_credential(from.name, credential)) {
        return read_secret(credential, secret, error);
    }
    return read_own_secret(config, from.name, missing, secret, error);
}

/* LOCKSTEPD_TOKEN_SECRET replaces only the first of the token secret files. */
static bool read_tokens(const ls_config *config, when_missing missing, ls_secrets *secrets,
                        ls_config_error *error) {
    const ls_secret_files *files = &config->token_secret_files;
    secrets->token_count = ls_max(files->count, 1);
    bool ready = read_from(config, token_origin(config), missing, &secrets->tokens[0], error);
    for (size_t i = 1; ready && i < files->count; i++) {
        ready = read_secret(files->items[i], &secrets->tokens[i], error);
    }
    return ready;
}

static bool read_all(const ls_config *config, when_missing missing, ls_secrets *secrets,
                     ls_config_error *error) {
    origin webhook = {LS_WEBHOOK_SECRET_VARIABLE, config->webhook.secret_file, "webhook.secret"};
    char ticket_file[LS_PATH_SIZE];
    ls_credential_stand_in(memcpy(ticket_file, config->ticket_secret_file, sizeof ticket_file));
    origin ticket = {LS_TICKET_SECRET_VARIABLE, ticket_file, "ticket.secret"};
    return read_tokens(config, missing, secrets, error) &&
           read_from(config, admin_origin(config), missing, &secrets->admin, error) &&
           (!config->webhook.url[0] || read_from(config, webhook, missing, &secrets->webhook, error)) &&
           read_from(config, ticket, missing, &secrets->ticket, error);
}

static bool accept_folder(const ls_config *config, int reason, ls_config_error *error) {
    return reason == 0 ||
           fail(
               error, config->state_dir,
               "cannot write the state folder: %s; set server.state_dir to a folder that this user can write",
               strerror(reason));
}

bool ls_secrets_prepare(const ls_config *config, ls_secrets *secrets, ls_config_error *error) {
    memset(secrets, 0, sizeof *secrets);
    bool ready = accept_folder(config, ls_state_folder_prepare(config->state_dir), error) &&
                 read_all(config, MISSING_IS_MADE, secrets, error);
    if (!ready) {
        sodium_memzero(secrets, sizeof *secrets);
    }
    return ready;
}

bool ls_secrets_check(const ls_config *config, ls_config_error *error) {
    ls_secrets secrets;
    bool ready = accept_folder(config, ls_state_folder_check(config->state_dir), error) &&
                 read_all(config, MISSING_IS_FINE, &secrets, error);
    sodium_memzero(&secrets, sizeof secrets);
    return ready;
}

bool ls_secrets_read_signing(const ls_config *config, ls_secret *secret, ls_config_error *error) {
    memset(secret, 0, sizeof *secret);
    return read_from(config, token_origin(config), MISSING_IS_ERROR, secret, error);
}

bool ls_secrets_read_admin(const ls_config *config, ls_secret *secret, ls_config_error *error) {
    memset(secret, 0, sizeof *secret);
    return read_from(config, admin_origin(config), MISSING_IS_ERROR, secret, error);
}
