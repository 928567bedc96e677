#include "ctl/api.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "ctl/api_address.h"
#include "ctl/table.h"

#define CONNECT_TIMEOUT_S 10L
#define SILENCE_TIMEOUT_S 60L
#define ANSWER_MAX (64 * LS_MIB)
#define PAGE_SIZE 500
#define NAME_CUT 100 /* bytes: longer than any name, and short enough for three in a target */

static bool is_success(long status) {
    return status / 100 == 2;
}

static size_t on_data(char *data, size_t one, size_t size, void *context) {
    (void)one;
    ls_api *api = context;
    curl_easy_getinfo(api->curl, CURLINFO_RESPONSE_CODE, &api->status);
    if (api->take && is_success(api->status)) {
        return api->take(api->context, (ls_bytes){(const uint8_t *)data, size}) ? size : 0;
    }
    return api->body.size < ANSWER_MAX && ls_buffer_append(&api->body, data, size) ? size : 0;
}

static bool add_header(ls_api *api, const char *line) {
    struct curl_slist *headers = curl_slist_append(api->headers, line);
    api->headers = headers ? headers : api->headers;
    return headers != NULL;
}

static bool has_numeric_host(const char *url) {
    const char *host = strstr(url, "://") + 3;
    size_t size = strspn(host, "0123456789.");
    return host[0] == '[' || (size > 0 && strchr(":/", host[size]) && !strchr(host, '@'));
}

/* A certificate seldom names an IP address. A request without the secret, such as a health check, has nothing
 * to give away, and so goes to an IP address unchecked. */
static void choose_trust(const ls_api *api, bool needs_secret) {
    if (api->arguments->ca_file) {
        curl_easy_setopt(api->curl, CURLOPT_CAINFO, api->arguments->ca_file);
        curl_easy_setopt(api->curl, CURLOPT_CAPATH, NULL);
        return;
    }
    bool is_pinned =
        api->pin[0] && curl_easy_setopt(api->curl, CURLOPT_PINNEDPUBLICKEY, api->pin) == CURLE_OK;
    if (is_pinned || (!needs_secret && has_numeric_host(api->base))) {
        curl_easy_setopt(api->curl, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(api->curl, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

bool ls_api_open(ls_api *api, const ls_invocation *arguments, bool needs_secret) {
    *api = (ls_api){.arguments = arguments};
    ls_secret secret = {0};
    if (!ls_api_locate(api, needs_secret ? &secret : NULL)) {
        return false;
    }
    char line[LS_SECRET_MAX + 32];
    snprintf(line, sizeof line, "Authorization: Bearer %.*s", (int)secret.size, (const char *)secret.text);
    api->curl = curl_easy_init();
    bool is_open = api->curl && add_header(api, "Content-Type: application/json") &&
                   (!needs_secret || add_header(api, line));
    sodium_memzero(&secret, sizeof secret);
    sodium_memzero(line, sizeof line);
    if (!is_open) {
        ls_say("out of memory");
        ls_api_close(api);
        return false;
    }
    curl_easy_setopt(api->curl, CURLOPT_PROXY, ""); /* a proxy from the environment would see the secret */
    curl_easy_setopt(api->curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(api->curl, CURLOPT_HTTPHEADER, api->headers);
    curl_easy_setopt(api->curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
    curl_easy_setopt(api->curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(api->curl, CURLOPT_LOW_SPEED_TIME, SILENCE_TIMEOUT_S);
    curl_easy_setopt(api->curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(api->curl, CURLOPT_WRITEDATA, api);
    choose_trust(api, needs_secret);
    return true;
}

void ls_api_close(ls_api *api) {
    curl_easy_cleanup(api->curl);
    curl_slist_free_all(api->headers);
    ls_buffer_free(&api->body);
}

bool ls_api_exchange(ls_api *api, const char *target, const json_t *body) {
    char url[2 * LS_TARGET_SIZE];
    char *text = body ? json_dumps(body, JSON_COMPACT) : NULL;
    snprintf(url, sizeof url, "%s%s", api->base, target);
    ls_buffer_clear(&api->body);
    curl_easy_setopt(api->curl, CURLOPT_URL, url);
    if (text) {
        curl_easy_setopt(api->curl, CURLOPT_POSTFIELDS, text);
    } else {
        curl_easy_setopt(api->curl, CURLOPT_HTTPGET, 1L);
    }
    api->result = body && !text ? CURLE_OUT_OF_MEMORY : curl_easy_perform(api->curl);
    curl_easy_getinfo(api->curl, CURLINFO_RESPONSE_CODE, &api->status);
    free(text);
    return api->result == CURLE_OK && is_success(api->status);
}

static json_t *parse(const ls_api *api) {
    return api->body.size > 0 ? json_loadb((const char *)api->body.data, api->body.size, JSON_ALLOW_NUL, NULL)
                              : NULL;
}

/* Escapes all but ASCII, so that a name cannot carry terminal control sequences. */
static void print_json(const json_t *json) {
    json_dumpf(json, stdout, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
    putchar('\n');
}

void ls_api_explain(const ls_api *api) {
    if (api->result != CURLE_OK) {
        long cause = 0;
        curl_easy_getinfo(api->curl, CURLINFO_OS_ERRNO, &cause);
        ls_say("no answer from the admin API at %s: %s", api->base,
               api->result == CURLE_COULDNT_CONNECT && cause ? strerror((int)cause)
                                                             : curl_easy_strerror(api->result));
        if (api->result == CURLE_PEER_FAILED_VERIFICATION || api->result == CURLE_SSL_CACERT_BADFILE) {
            ls_say(
                "the URL must have a name that the certificate has, and a private authority needs --ca-file");
        } else if (api->result == CURLE_GOT_NOTHING || api->result == CURLE_RECV_ERROR) {
            ls_say("if the port has TLS, give --admin a URL with https");
        }
        return;
    }
    json_t *error = parse(api);
    json_t *mistakes = json_object_get(error, "mistakes");
    if (!json_is_string(json_object_get(error, "code"))) {
        ls_say("%s answered with status %ld, but not as lockstepd does", api->base, api->status);
    } else {
        ls_say("%s (%s)", ls_text_in(error, "message"), ls_text_in(error, "code"));
        for (size_t i = 0; i < json_array_size(mistakes); i++) {
            ls_say("%s", ls_text_of(json_array_get(mistakes, i)));
        }
        if (api->arguments->as_json) {
            print_json(error);
        }
    }
    json_decref(error);
}

json_t *ls_api_call(ls_api *api, const char *target, const json_t *body) {
    json_t *answer = ls_api_exchange(api, target, body) ? parse(api) : NULL;
    if (!json_is_object(answer)) {
        json_decref(answer);
        ls_api_explain(api);
        return NULL;
    }
    return answer;
}

/* Adds the relays that a cluster's page names as unreachable to *all, once each. */
static void note_unreachable(json_t **all, const json_t *page) {
    const json_t *relays = json_object_get(page, "unreachable");
    *all = relays && !*all ? json_array() : *all;
    for (size_t i = 0; i < json_array_size(relays); i++) {
        bool is_known = false;
        for (size_t k = 0; k < json_array_size(*all); k++) {
            is_known = is_known || json_equal(json_array_get(*all, k), json_array_get(relays, i));
        }
        if (!is_known) {
            json_array_append(*all, json_array_get(relays, i));
        }
    }
}

/* Up to `limit` items, over as many pages as that takes. */
static json_t *collect(ls_api *api, const char *target, const char *key, uint64_t limit) {
    json_t *items = json_array();
    json_t *unreachable = NULL;
    json_t *page = NULL;
    const char *after = NULL;
    do {
        char paged[LS_TARGET_SIZE];
        char size[24];
        snprintf(paged, sizeof paged, "%s", target);
        snprintf(size, sizeof size, "%u", (unsigned)ls_min(limit - json_array_size(items), PAGE_SIZE));
        ls_target_add_parameter(paged, "limit", size);
        ls_target_add_parameter(paged, "after", after);
        json_decref(page);
        page = ls_api_call(api, paged, NULL);
        if (page && json_array_extend(items, json_object_get(page, key)) != 0) {
            ls_api_explain(api);
            json_decref(page);
            page = NULL;
        }
        note_unreachable(&unreachable, page);
        after = json_string_value(json_object_get(page, "next"));
    } while (after && json_array_size(items) < limit);
    json_t *all =
        page ? json_pack("{s:O, s:s?, s:O*}", key, items, "next", after, "unreachable", unreachable) : NULL;
    json_decref(unreachable);
    json_decref(page);
    json_decref(items);
    return all;
}

/* ---- Targets ---- */

static void add_encoded(char target[LS_TARGET_SIZE], const char *text) {
    char *encoded = curl_easy_escape(NULL, text, (int)strnlen(text, NAME_CUT));
    ls_append(target, LS_TARGET_SIZE, "%s", encoded ? encoded : "%00");
    curl_free(encoded);
}

void ls_target_add_segment(char target[LS_TARGET_SIZE], const char *name) {
    ls_append(target, LS_TARGET_SIZE, "/");
    add_encoded(target, name);
}

void ls_target_add_parameter(char target[LS_TARGET_SIZE], const char *key, const char *value) {
    if (value) {
        ls_append(target, LS_TARGET_SIZE, "%c%s=", strchr(target, '?') ? '&' : '?', key);
        add_encoded(target, value);
    }
}

/* ---- Whole commands ---- */

int ls_api_print(const ls_invocation *arguments, json_t *answer, ls_printer *print) {
    int status = answer ? EXIT_SUCCESS : EXIT_FAILURE;
    if (answer && arguments->as_json) {
        print_json(answer);
    } else if (answer) {
        print(arguments, answer);
    }
    json_decref(answer);
    return ls_finish_output(status);
}

static int call_and_print(const ls_invocation *arguments, const char *target, const json_t *body,
                          ls_printer *print) {
    ls_api api;
    if (!ls_api_open(&api, arguments, strncmp(target, "/v1/", 4) == 0)) {
        return EXIT_FAILURE;
    }
    json_t *answer = ls_api_call(&api, target, body);
    ls_api_close(&api);
    return ls_api_print(arguments, answer, print);
}

int ls_api_get(const ls_invocation *arguments, const char *target, ls_printer *print) {
    return call_and_print(arguments, target, NULL, print);
}

int ls_api_list(const ls_invocation *arguments, const char *target, const char *key, uint64_t limit,
                ls_printer *print) {
    ls_api api;
    if (!ls_api_open(&api, arguments, true)) {
        return EXIT_FAILURE;
    }
    json_t *answer = collect(&api, target, key, limit);
    ls_api_close(&api);
    return ls_api_print(arguments, answer, print);
}

int ls_api_post(const ls_invocation *arguments, const char *target, json_t *body, ls_printer *print) {
    if (!body) {
        ls_say("names and texts must be UTF-8");
        return LS_EXIT_USAGE;
    }
    int status = call_and_print(arguments, target, body, print);
    json_decref(body);
    return status;
}
