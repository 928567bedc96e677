/* A message is a list of strings, in one of two forms:
 *
 *     "request", id, sender, hops, client, method, route, subject, body, then each query key and its value
 *     "reply", id, status, body */
#include "services/admin/forward.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "services/admin/peer_link.h"
#include "services/admin/request.h"
#include "services/admin/routes.h"
#include "services/admin/shard_job.h"

#define HOPS_MAX 3 /* a room may move while a request follows it */
#define TIMEOUT_NS (LS_SYNC_WAIT_NS + 3 * LS_SECOND)
#define SWEEP_MS 100

struct ls_forwarder {
    ls_admin *admin;
    ls_peer_link *link;
    ls_list calls;
    ls_list guests;
    uv_timer_t sweep; /* runs while either list has an entry */
    bool is_closed;
};

/* A request that was sent to another relay. */
typedef struct call {
    ls_list node;
    uint64_t id;
    uint64_t give_up_ns;
    char relay[LS_HOST_PORT_TEXT_SIZE];
    ls_request *request;
    ls_reply_handler *handle;
} call;

/* A request that came from another relay. The sweep frees it, since its handler may use it after answering.
 */
typedef struct guest {
    ls_list node;
    uint64_t id;
    char sender[LS_HOST_PORT_TEXT_SIZE];
    ls_request request;
} guest;

static void finish_call(call *self, unsigned status, json_t *body) {
    ls_list_remove(&self->node);
    self->handle(self->request, self->relay, status, body);
    free(self);
}

static void give_up_calls(ls_forwarder *forwarder, uint64_t now_ns) {
    for (ls_list *node = forwarder->calls.next; node != &forwarder->calls;) {
        call *each = LS_OWNER(node, call, node);
        node = node->next;
        if (each->give_up_ns <= now_ns) {
            finish_call(each, 0, NULL);
        }
    }
}

static void free_answered_guests(ls_forwarder *forwarder) {
    for (ls_list *node = forwarder->guests.next; node != &forwarder->guests;) {
        guest *each = LS_OWNER(node, guest, node);
        node = node->next;
        if (each->request.is_answered) {
            ls_list_remove(&each->node);
            ls_request_clear(&each->request);
            free(each);
        }
    }
}

static void on_sweep(uv_timer_t *timer) {
    ls_forwarder *forwarder = LS_OWNER(timer, ls_forwarder, sweep);
    give_up_calls(forwarder, uv_hrtime());
    free_answered_guests(forwarder);
    if (ls_list_empty(&forwarder->calls) && ls_list_empty(&forwarder->guests)) {
        uv_timer_stop(timer);
    }
}

static void track(ls_forwarder *forwarder, ls_list *list, ls_list *node) {
    ls_list_append(list, node);
    if (!uv_is_active((uv_handle_t *)&forwarder->sweep)) {
        uv_timer_start(&forwarder->sweep, on_sweep, SWEEP_MS, SWEEP_MS);
    }
}

/* Empty past the end. */
static ls_bytes take(ls_bytes *rest) {
    ls_bytes string;
    return ls_strings_next(rest, &string) ? string : (ls_bytes){(const uint8_t *)"", 0};
}

/* ---- Asking ---- */

static void write_request(ls_strings *message, const ls_request *request, uint64_t id) {
    ls_strings_add_text(message, "request");
    ls_strings_add_number(message, id);
    ls_strings_add_text(message, request->admin->relay);
    ls_strings_add_number(message, request->hops + 1);
    ls_strings_add_text(message, request->client);
    ls_strings_add_text(message, request->route->method);
    ls_strings_add_text(message, request->route->path);
    ls_strings_add_text(message, request->subject);
    ls_strings_add(message, (ls_bytes){request->upload.data, request->upload.size});
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(request->query.object, key, value) {
        if (strcmp(key, "room") != 0) { /* that one has become the subject */
            ls_strings_add_text(message, key);
            ls_strings_add_text(message, json_string_value(value));
        }
    }
}

bool ls_forward_copy(ls_request *request, const char *relay, uint64_t timeout_ns, ls_reply_handler *handle) {
    ls_forwarder *forwarder = request->admin->forwarder;
    call *self = forwarder->is_closed ? NULL : malloc(sizeof *self);
    if (!self) {
        return false;
    }
    *self = (call){.give_up_ns = uv_hrtime() + timeout_ns, .request = request, .handle = handle};
    randombytes_buf(&self->id, sizeof self->id);
    snprintf(self->relay, sizeof self->relay, "%s", relay);
    ls_strings message = {0};
    write_request(&message, request, self->id);
    bool is_sent = ls_peer_link_send(forwarder->link, relay, &message, self->id);
    ls_buffer_free(&message.bytes);
    if (is_sent) {
        track(forwarder, &forwarder->calls, &self->node);
    } else {
        free(self);
    }
    return is_sent;
}

static void pass_reply_on(ls_request *request, const char *relay, unsigned status, json_t *body) {
    if (body) {
        ls_answer_json(request, status, body);
        return;
    }
    ls_problem_set(&request->problem, LS_FAULT_CLUSTER_UNAVAILABLE,
                   "the room's relay, %s, does not answer through Redis%s", relay,
                   strcmp(request->route->method, "POST") == 0 ? ", and this may or may not have been done"
                                                               : "");
    ls_answer_problem(request);
}

void ls_forward(ls_request *request, const char *relay) {
    if (request->hops >= HOPS_MAX) {
        ls_problem_set(&request->problem, LS_FAULT_TRY_LATER, "the match is changing hands");
        ls_answer_problem(request);
    } else if (!ls_forward_copy(request, relay, TIMEOUT_NS, pass_reply_on)) {
        pass_reply_on(request, relay, 0, NULL);
    }
}

static call *find_call(const ls_forwarder *forwarder, uint64_t id) {
    for (ls_list *node = forwarder->calls.next; node != &forwarder->calls; node = node->next) {
        if (LS_OWNER(node, call, node)->id == id) {
            return LS_OWNER(node, call, node);
        }
    }
    return NULL;
}

static void take_reply(const ls_forwarder *forwarder, uint64_t id, ls_bytes rest) {
    call *self = find_call(forwarder, id);
    uint64_t status = ls_string_number(take(&rest));
    ls_bytes body = take(&rest);
    if (self && status >= MHD_HTTP_OK && status / 100 < LS_COUNT(forwarder->admin->answers)) {
        finish_call(self, (unsigned)status,
                    json_loadb((const char *)body.data, body.size, JSON_ALLOW_NUL, NULL));
    }
}

static void on_undelivered(void *context, uint64_t tag) {
    call *self = find_call(context, tag);
    if (self) {
        finish_call(self, 0, NULL);
    }
}

/* ---- Serving ---- */

/* If the reply is lost, the sender's time-out tells its client. */
static void send_reply(ls_request *request, unsigned status, const char *body) {
    const guest *self = LS_OWNER(request, guest, request);
    ls_strings message = {0};
    ls_strings_add_text(&message, "reply");
    ls_strings_add_number(&message, self->id);
    ls_strings_add_number(&message, status);
    ls_strings_add_text(&message, body);
    ls_peer_link_send(request->admin->forwarder->link, self->sender, &message, 0);
    ls_buffer_free(&message.bytes);
}

static void read_request(ls_request *request, ls_bytes rest) {
    char method[8];
    char word[64];
    request->hops = (unsigned)ls_string_number(take(&rest));
    ls_string_copy(request->client, sizeof request->client, take(&rest));
    ls_string_copy(method, sizeof method, take(&rest));
    ls_string_copy(word, sizeof word, take(&rest));
    ls_route_request(request, method, word); /* a route's pattern matches itself */
    ls_string_copy(request->subject, sizeof request->subject, take(&rest));
    ls_bytes body = take(&rest);
    request->query.object = json_object();
    bool has_all = body.size == 0 || ls_buffer_append(&request->upload, body.data, body.size);
    while (has_all && rest.size > 0 && ls_string_copy(word, sizeof word, take(&rest)) && word[0]) {
        ls_bytes value = take(&rest);
        has_all = json_object_set_new(request->query.object, word,
                                      json_stringn_nocheck((const char *)value.data, value.size)) == 0;
    }
    if (!has_all) {
        ls_problem_no_memory(&request->problem);
    } else if (strncmp(request->route ? request->route->path : "", "/v1/rooms", strlen("/v1/rooms")) != 0) {
        ls_problem_set(&request->problem, LS_FAULT_NOT_FOUND, "only requests about rooms are forwarded");
    }
}

static void serve(ls_forwarder *forwarder, uint64_t id, ls_bytes rest) {
    guest *self = calloc(1, sizeof *self);
    if (self) {
        self->id = id;
        ls_string_copy(self->sender, sizeof self->sender, take(&rest));
        ls_request_init(&self->request, forwarder->admin);
        self->request.reply = send_reply;
        track(forwarder, &forwarder->guests, &self->node);
        read_request(&self->request, rest);
        ls_request_handle(&self->request);
    }
}

static void on_received(void *context, ls_bytes message) {
    ls_bytes kind = take(&message);
    uint64_t id = ls_string_number(take(&message));
    if (ls_string_is(kind, "request")) {
        serve(context, id, message);
    } else if (ls_string_is(kind, "reply")) {
        take_reply(context, id, message);
    }
}

/* ---- Starting and stopping ---- */

bool ls_forwarder_open(ls_admin *admin) {
    ls_forwarder *forwarder = calloc(1, sizeof *forwarder);
    ls_peer_output output = {forwarder, on_received, on_undelivered};
    ls_peer_link *link = forwarder ? ls_peer_link_open(admin->daemon, admin->relay, output) : NULL;
    if (!link) {
        free(forwarder);
        return false;
    }
    forwarder->admin = admin;
    forwarder->link = link;
    ls_list_init(&forwarder->calls);
    ls_list_init(&forwarder->guests);
    uv_timer_init(ls_daemon_loop(admin->daemon), &forwarder->sweep);
    admin->forwarder = forwarder;
    return true;
}

void ls_forwarder_heartbeat(ls_forwarder *forwarder) {
    ls_peer_link_listen(forwarder->link);
}

void ls_forwarder_close(ls_forwarder *forwarder) {
    forwarder->is_closed = true;
    give_up_calls(forwarder, LS_NEVER);
    ls_peer_link_close(forwarder->link);
    uv_close((uv_handle_t *)&forwarder->sweep, NULL);
}

void ls_forwarder_free(ls_forwarder *forwarder) {
    free_answered_guests(forwarder);
    ls_peer_link_free(forwarder->link);
    free(forwarder);
}
