#include <curl/curl.h>
#include <string.h>

#include "config/values.h"

/* ---- Redis ---- */

/* Leaves `out` empty if the URL lacks the part. False if it does not fit. */
static bool copy_part(CURLU *url, CURLUPart part, char *out, size_t capacity) {
    char *text = NULL;
    CURLUcode code = curl_url_get(url, part, &text, part == CURLUPART_HOST ? 0 : CURLU_URLDECODE);
    bool fits = (size_t)snprintf(out, capacity, "%s", text ? text : "") < capacity;
    curl_free(text);
    return fits && code != CURLUE_URLDECODE && code != CURLUE_OUT_OF_MEMORY;
}

static const char *read_redis_url(CURLU *url, ls_redis_url *redis) {
    char scheme[8];
    char host[LS_HOST_MAX + 1];
    char port[8];
    char path[8];
    char nothing[1];
    uint64_t number = LS_REDIS_PORT;
    copy_part(url, CURLUPART_SCHEME, scheme, sizeof scheme);
    redis->has_tls = strcmp(scheme, "rediss") == 0;
    if (!redis->has_tls && strcmp(scheme, "redis") != 0) {
        return "does not start with redis:// or rediss://";
    }
    if (!copy_part(url, CURLUPART_USER, redis->user, sizeof redis->user) ||
        !copy_part(url, CURLUPART_PASSWORD, redis->password, sizeof redis->password)) {
        return "has a user or a password that is too long, or holds a control character";
    }
    if (redis->user[0] && !redis->password[0]) {
        return "has a user without a password (write a password alone as redis://:PASSWORD@HOST)";
    }
    if (!copy_part(url, CURLUPART_HOST, host, sizeof host) ||
        !copy_part(url, CURLUPART_PORT, port, sizeof port) ||
        (port[0] && !ls_parse_whole(port, UINT16_MAX, &number)) || number == 0 ||
        !ls_host_port_parse(host, (uint16_t)number, &redis->address)) {
        return "has no valid host and port";
    }
    bool is_plain = copy_part(url, CURLUPART_PATH, path, sizeof path) &&
                    copy_part(url, CURLUPART_QUERY, nothing, sizeof nothing) &&
                    copy_part(url, CURLUPART_FRAGMENT, nothing, sizeof nothing) &&
                    (!path[0] || !path[1] || ls_parse_whole(path + 1, UINT16_MAX, &redis->database));
    return is_plain ? NULL : "has more after its host than a database's number";
}

static const char *parse_redis_url(const ls_value_input *input, void *field) {
    memset(field, 0, sizeof(ls_redis_url));
    if (!input->text[0]) {
        return NULL;
    }
    CURLU *url = curl_url();
    const char *problem =
        url && curl_url_set(url, CURLUPART_URL, input->text, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK
            ? read_redis_url(url, field)
            : "is not a URL (in a password, percent-encode each of @ / ? # and %)";
    curl_url_cleanup(url);
    return problem;
}

/* Without the user and the password, since the result reaches the log. */
static void print_redis_url(const ls_key *key, const void *field, FILE *out) {
    (void)key;
    const ls_redis_url *redis = field;
    char address[LS_HOST_PORT_TEXT_SIZE];
    char text[LS_URL_SIZE] = "";
    if (redis->address.host[0]) {
        snprintf(text, sizeof text, "redis%s://%s%s/%u", redis->has_tls ? "s" : "",
                 redis->password[0] ? ":***@" : "", ls_host_port_format(&redis->address, address),
                 (unsigned)redis->database);
    }
    ls_value_print_text(text, out);
}

static void describe_redis_url(const ls_key *key, char out[LS_EXPECTED_SIZE]) {
    (void)key;
    snprintf(out, LS_EXPECTED_SIZE, "redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for TLS");
}

const ls_value_type ls_type_redis_url = {
    .parse = parse_redis_url, .print = print_redis_url, .describe = describe_redis_url, .is_secret = true};

/* ---- Where players reach the relay ---- */

static const char *parse_public_address(const ls_value_input *input, void *field) {
    ls_host_port *address = memset(field, 0, sizeof *address);
    const char *problem = input->text[0] ? ls_type_address.parse(input, field) : NULL;
    char text[LS_HOST_PORT_TEXT_SIZE];
    if (problem || !input->text[0]) {
        return problem;
    }
    if (strcmp(address->host, "::") == 0 || strcmp(address->host, "0.0.0.0") == 0 || address->port == 0) {
        return "is an address to listen on, and not one that a player can reach";
    }
    return strlen(ls_host_port_format(address, text)) > LS_RELAY_ADDRESS_MAX ? "is too long" : NULL;
}

static void print_public_address(const ls_key *key, const void *field, FILE *out) {
    if (((const ls_host_port *)field)->host[0]) {
        ls_type_address.print(key, field, out);
    } else {
        ls_value_print_text("", out);
    }
}

static void describe_public_address(const ls_key *key, char out[LS_EXPECTED_SIZE]) {
    snprintf(out, LS_EXPECTED_SIZE, "HOST:PORT, such as relay-1.example:%d", key->default_port);
}

const ls_value_type ls_type_public_address = {
    .parse = parse_public_address, .print = print_public_address, .describe = describe_public_address};
