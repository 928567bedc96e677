#include "ctl/api_address.h"

#include <ctype.h>
#include <string.h>

#include "config/environment.h"
#include "config/files.h"
#include "config/secrets.h"

#define DEFAULT_PORT 7780

static bool is_url(const char *text) {
    return strncmp(text, "http://", 7) == 0 || strncmp(text, "https://", 8) == 0;
}

static bool read_given_address(const char *text, char base[LS_TARGET_SIZE], bool has_tls) {
    ls_host_port address;
    size_t size = strlen(text);
    if (is_url(text) && size < LS_TARGET_SIZE) {
        snprintf(base, LS_TARGET_SIZE, "%.*s", (int)(size - (text[size - 1] == '/')), text);
    } else if (ls_host_port_parse(text, DEFAULT_PORT, &address) && address.port != 0) {
        ls_host_port_url(address, has_tls, base, LS_TARGET_SIZE);
    } else {
        ls_say("--admin takes HOST:PORT, or a URL with http or https, not \"%s\"", text);
        return false;
    }
    return true;
}

static bool read_configured_address(const ls_config *config, char base[LS_TARGET_SIZE]) {
    if (!config->admin_listen.host[0]) {
        ls_say("the config turns the admin API off (admin.listen)");
        return false;
    }
    if (config->admin_listen.port == 0) {
        ls_say("admin.listen leaves the port to the system: give --admin the address in the server's log");
        return false;
    }
    ls_host_port_url(config->admin_listen, config->admin_tls.key_file[0], base, LS_TARGET_SIZE);
    return true;
}

static bool read_given_secret(const char *path, ls_secret *secret) {
    const char *failure = NULL;
    if (path) {
        failure = ls_file_read(path, secret->text, sizeof secret->text, &secret->size);
    } else {
        const char *text = ls_environment_get(LS_ADMIN_SECRET_VARIABLE);
        secret->size = text ? strnlen(text, sizeof secret->text) : 0;
        memcpy(secret->text, text ? text : "", secret->size);
    }
    if (failure) {
        ls_say("cannot read the secret file \"%s\": %s", path, failure);
        return false;
    }
    while (secret->size > 0 && isspace(secret->text[secret->size - 1])) {
        secret->size--;
    }
    return true;
}

/* The pin comes from the daemon and not from the config's certificate, which a renewal replaces before the
 * daemon reloads it. */
static bool read_pin(const ls_config *config, ls_api *api) {
    char path[LS_PATH_SIZE + sizeof "/" LS_ADMIN_PIN_FILE];
    snprintf(path, sizeof path, "%s/" LS_ADMIN_PIN_FILE, config->state_dir);
    size_t size = 0;
    const char *failure = ls_file_read(path, api->pin, sizeof api->pin - 1, &size);
    if (failure) {
        ls_say("cannot read \"%s\", which identifies the server's certificate: %s; for another machine's "
               "server, give --admin a URL",
               path, failure);
    }
    return !failure;
}

static bool follow_config(const ls_config *config, ls_api *api, bool needs_secret) {
    const char *given = api->arguments->admin;
    bool has_tls = config->admin_tls.key_file[0];
    if (given && is_url(given)) {
        return true;
    }
    return (given ? read_given_address(given, api->base, has_tls)
                  : read_configured_address(config, api->base)) &&
           (!has_tls || !needs_secret || api->arguments->ca_file || read_pin(config, api));
}

/* `secret` is NULL unless it is to come from the config. */
static bool read_config(ls_api *api, bool needs_secret, ls_secret *secret) {
    ls_config config;
    ls_config_error error;
    if (!ls_config_load(api->arguments->config_path, &config, &error)) {
        fprintf(stderr, "%s\n", error.text);
        return false;
    }
    bool is_read = follow_config(&config, api, needs_secret);
    if (is_read && secret && !ls_secrets_read_admin(&config, secret, &error)) {
        fprintf(stderr, "%s\n", error.text);
        is_read = false;
    }
    ls_config_free(&config);
    return is_read;
}

static bool fits_a_header(const ls_secret *secret) {
    for (size_t i = 0; i < secret->size; i++) {
        if (iscntrl(secret->text[i])) {
            ls_say("the admin secret must be one line of text, to go into an HTTP header");
            return false;
        }
    }
    return true;
}

bool ls_api_locate(ls_api *api, ls_secret *secret) {
    const ls_invocation *arguments = api->arguments;
    bool is_secret_given = secret && (arguments->secret_file || ls_environment_get(LS_ADMIN_SECRET_VARIABLE));
    if ((arguments->admin && !read_given_address(arguments->admin, api->base, false)) ||
        (is_secret_given && !read_given_secret(arguments->secret_file, secret))) {
        return false;
    }
    ls_secret *missing_secret = is_secret_given ? NULL : secret;
    if ((!arguments->admin || missing_secret) && !read_config(api, secret != NULL, missing_secret)) {
        return false;
    }
    return !secret || fits_a_header(secret);
}
