#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "config/values.h"

#define SCHEME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789+-."

/* ---- URLs ---- */

static bool has_scheme(const char *text, const char *scheme) {
    size_t size = strlen(scheme);
    return strncasecmp(text, scheme, size) == 0 &&
           (strncasecmp(text + size, "://", 3) == 0 || strncasecmp(text + size, "s://", 4) == 0);
}

static const char *parse_url(const ls_value_input *input, void *field) {
    bool is_websocket = input->key->type == &ls_type_websocket_url;
    const char *text = input->text;
    size_t size = strlen(text);
    if (size >= input->key->size) {
        return "is too long";
    }
    if (size > 0 && !has_scheme(text, is_websocket ? "ws" : "http")) {
        return is_websocket ? "does not start with ws:// or wss://"
                            : "does not start with http:// or https://";
    }
    if (size > 0 && strcspn(strchr(text, '/') + 2, "/?#:") == 0) {
        return "has no host";
    }
    for (const char *at = text; *at; at++) {
        if (*at <= ' ' || *at > '~') {
            return "holds a space or a character that needs percent-encoding";
        }
    }
    memcpy(field, text, size + 1);
    return NULL;
}

static void describe_url(const ls_key *key, char out[LS_EXPECTED_SIZE]) {
    snprintf(out, LS_EXPECTED_SIZE, "a URL such as %s",
             key->type == &ls_type_websocket_url ? "wss://relay-1.example"
                                                 : "https://backend.example/lockstep");
}

const ls_value_type ls_type_url = {
    .parse = parse_url, .print = ls_value_print_field, .describe = describe_url};
const ls_value_type ls_type_websocket_url = {
    .parse = parse_url, .print = ls_value_print_field, .describe = describe_url};

/* ---- Origins ---- */

/* The scheme's default port, which browsers omit from an origin. */
static uint16_t usual_port(const char *origin) {
    return strncmp(origin, "http:", 5) == 0 ? 80 : strncmp(origin, "https:", 6) == 0 ? 443 : 0;
}

/* Rewrites SCHEME://HOST[:PORT] as a browser sends it. */
static const char *normalise_origin(char *origin) {
    size_t scheme_size = strspn(origin, SCHEME_CHARACTERS);
    if (scheme_size == 0 || strncmp(origin + scheme_size, "://", 3) != 0) {
        return "has no scheme";
    }
    char *host = origin + scheme_size + 3;
    char *slash = strchr(host, '/');
    if (slash && slash[1]) {
        return "has a path";
    }
    if (slash) {
        *slash = '\0';
    }
    if (!host[0] && !usual_port(origin)) {
        return NULL; /* app shells send an origin without a host, such as file:// */
    }
    ls_host_port address;
    if (!ls_host_port_parse(host, usual_port(origin), &address)) {
        return "has no valid host and port";
    }
    char *colon = strrchr(host, ':');
    if (address.port == usual_port(origin) && colon && !strchr(colon, ']')) {
        *colon = '\0';
    }
    return NULL;
}

static const char *parse_origin(const ls_value_input *input, void *field) {
    char origin[LS_ORIGIN_SIZE] = "";
    size_t size = strlen(input->text);
    if (size >= sizeof origin) {
        return "is too long";
    }
    for (size_t i = 0; i < size; i++) {
        origin[i] = (char)tolower((unsigned char)input->text[i]);
    }
    const char *problem =
        strcmp(origin, "*") == 0 || strcmp(origin, "null") == 0 ? NULL : normalise_origin(origin);
    if (!problem) {
        strncpy(field, origin, LS_ORIGIN_SIZE);
    }
    return problem;
}

static void describe_origin(const ls_key *key, char out[LS_EXPECTED_SIZE]) {
    (void)key;
    snprintf(out, LS_EXPECTED_SIZE,
             "SCHEME://HOST[:PORT] such as https://game.example, file://, \"null\" or \"*\"");
}

const ls_value_type ls_type_origin = {
    .parse = parse_origin, .print = ls_value_print_field, .describe = describe_origin};
