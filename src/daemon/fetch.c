#include "daemon/fetch.h"

#include <curl/curl.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/list.h"
#include "base/numbers.h"

#define BODY_KEPT (512 * LS_KIB)

struct ls_fetcher {
    uv_timer_t timer;
    CURLM *multi; /* NULL once closed */
    ls_list transfers;
};

typedef struct transfer {
    ls_list node;
    CURL *easy;
    struct curl_slist *headers;
    ls_buffer body;
    char problem[CURL_ERROR_SIZE];
    ls_fetch_done *done;
    void *context;
} transfer;

/* ---- Transfers ---- */

static void detach(ls_fetcher *http, transfer *self) {
    ls_list_remove(&self->node);
    curl_multi_remove_handle(http->multi, self->easy);
    curl_easy_cleanup(self->easy);
}

static void free_transfer(transfer *self) {
    curl_slist_free_all(self->headers);
    ls_buffer_free(&self->body);
    free(self);
}

static void finish(ls_fetcher *http, CURL *easy, CURLcode result) {
    char *private = NULL;
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &private);
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    transfer *self = (transfer *)(void *)private;
    detach(http, self);
    ls_fetch_reply reply = {.status = (unsigned)status, .body = {self->body.data, self->body.size}};
    if (result != CURLE_OK) {
        reply.problem = self->problem[0] ? self->problem : curl_easy_strerror(result);
    } else if (status / 100 != 2) {
        snprintf(self->problem, sizeof self->problem, "the answer has status %ld", status);
        reply.problem = self->problem;
    }
    self->done(self->context, &reply);
    free_transfer(self);
}

static size_t take_body(char *data, size_t unit, size_t count, void *context) {
    transfer *self = context;
    size_t kept = (size_t)ls_min(unit * count, BODY_KEPT - self->body.size);
    return kept == 0 || ls_buffer_append(&self->body, data, kept) ? unit * count : 0;
}

static bool add_headers(transfer *self, const char *const *lines) {
    for (; lines && *lines; lines++) {
        struct curl_slist *longer = curl_slist_append(self->headers, *lines);
        if (!longer) {
            return false;
        }
        self->headers = longer;
    }
    return true;
}

static bool allow_only_http(CURL *easy) {
#if LIBCURL_VERSION_NUM >= 0x075500
    return curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https") == CURLE_OK;
#else
    return curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS)) == CURLE_OK;
#endif
}

/* Without this option, a transfer that ends during a DNS look-up blocks the loop until the resolver gives up.
 */
static void never_wait_for_resolver(CURL *easy) {
#if LIBCURL_VERSION_NUM >= 0x075700
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#else
    (void)easy;
#endif
}

#define SET(option, value) (curl_easy_setopt(self->easy, CURLOPT_##option, value) == CURLE_OK)

static bool configure(transfer *self, const ls_fetch_request *request) {
    static const char *const common[] = {"Content-Type: application/json", "Expect:", NULL};
    bool has_own_ca = request->ca_file && request->ca_file[0];
    never_wait_for_resolver(self->easy);
    return add_headers(self, common) && add_headers(self, request->headers) && allow_only_http(self->easy) &&
           SET(HTTPHEADER, self->headers) && SET(URL, request->url) && SET(CUSTOMREQUEST, request->method) &&
           SET(USERAGENT, "lockstepd/" LS_VERSION) && SET(NOSIGNAL, 1L) && SET(PRIVATE, self) &&
           SET(TIMEOUT_MS, (long)ls_max(request->timeout_ns / LS_MS, 1)) && SET(ERRORBUFFER, self->problem) &&
           SET(WRITEFUNCTION, take_body) && SET(WRITEDATA, self) &&
           (!request->body || SET(COPYPOSTFIELDS, request->body)) &&
           (!request->is_direct || SET(PROXY, "")) &&
           (!has_own_ca || (SET(CAINFO, request->ca_file) && SET(CAPATH, NULL)));
}

bool ls_fetch(ls_fetcher *http, const ls_fetch_request *request, ls_fetch_done *done, void *context) {
    transfer *self = calloc(1, sizeof *self);
    if (!self) {
        return false;
    }
    *self = (transfer){.easy = curl_easy_init(), .done = done, .context = context};
    if (!self->easy || !configure(self, request) ||
        curl_multi_add_handle(http->multi, self->easy) != CURLM_OK) {
        curl_easy_cleanup(self->easy);
        free_transfer(self);
        return false;
    }
    ls_list_append(&http->transfers, &self->node);
    return true;
}

/* ---- The loop ---- */

static void act(ls_fetcher *http, curl_socket_t socket, int events) {
    int count = 0;
    curl_multi_socket_action(http->multi, socket, events, &count);
    for (const CURLMsg *message; http->multi && (message = curl_multi_info_read(http->multi, &count));) {
        if (message->msg == CURLMSG_DONE) {
            finish(http, message->easy_handle, message->data.result);
        }
    }
}

static void on_timer(uv_timer_t *timer) {
    act(timer->data, CURL_SOCKET_TIMEOUT, 0);
}

/* libuv stops a poll that sees an error. libcurl then learns the cause by trying both directions. */
static void on_socket(uv_poll_t *poll, int status, int events) {
    uv_os_fd_t socket = -1;
    uv_fileno((uv_handle_t *)poll, &socket);
    act(poll->data, socket,
        (status < 0 || events & UV_READABLE ? CURL_CSELECT_IN : 0) |
            (status < 0 || events & UV_WRITABLE ? CURL_CSELECT_OUT : 0));
}

/* Wait at least 1 ms. libuv would run a timer of 0 again and again without polling the sockets. */
static int set_timer(CURLM *multi, long timeout_ms, void *context) {
    (void)multi;
    ls_fetcher *http = context;
    if (timeout_ms < 0) {
        uv_timer_stop(&http->timer);
    } else {
        uv_timer_start(&http->timer, on_timer, ls_max((uint64_t)timeout_ms, 1), 0);
    }
    return 0;
}

static void free_poll(uv_handle_t *handle) {
    free(handle);
}

static uv_poll_t *open_poll(ls_fetcher *http, curl_socket_t socket) {
    uv_poll_t *poll = malloc(sizeof *poll);
    if (!poll || uv_poll_init_socket(http->timer.loop, poll, socket) != 0) {
        free(poll);
        return NULL;
    }
    poll->data = http;
    curl_multi_assign(http->multi, socket, poll);
    return poll;
}

/* Always returns success, because a failure makes libcurl abort every transfer. If a socket cannot be
 * watched, only its own transfer times out. */
static int watch_socket(CURL *easy, curl_socket_t socket, int what, void *context, void *assigned) {
    (void)easy;
    if (what == CURL_POLL_REMOVE) {
        if (assigned) {
            uv_close(assigned, free_poll);
        }
        return 0;
    }
    uv_poll_t *poll = assigned ? assigned : open_poll(context, socket);
    if (poll) {
        uv_poll_start(poll,
                      (what & CURL_POLL_IN ? UV_READABLE : 0) | (what & CURL_POLL_OUT ? UV_WRITABLE : 0),
                      on_socket);
    }
    return 0;
}

ls_fetcher *ls_fetcher_open(uv_loop_t *loop) {
    ls_fetcher *http = calloc(1, sizeof *http);
    if (!http || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        free(http);
        return NULL;
    }
    ls_list_init(&http->transfers);
    uv_timer_init(loop, &http->timer);
    http->timer.data = http;
    http->multi = curl_multi_init();
    if (!http->multi) {
        ls_fetcher_close(http);
        return NULL;
    }
    curl_multi_setopt(http->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(http->multi, CURLMOPT_SOCKETDATA, http);
    curl_multi_setopt(http->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(http->multi, CURLMOPT_TIMERDATA, http);
    return http;
}

static void free_client(uv_handle_t *timer) {
    free(timer->data);
    curl_global_cleanup();
}

void ls_fetcher_close(ls_fetcher *http) {
    if (!http) {
        return;
    }
    for (ls_list *node = http->transfers.next; node != &http->transfers;) {
        transfer *self = LS_OWNER(node, transfer, node);
        node = node->next;
        detach(http, self);
        free_transfer(self);
    }
    curl_multi_cleanup(http->multi);
    http->multi = NULL;
    uv_close((uv_handle_t *)&http->timer, free_client);
}
