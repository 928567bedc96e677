/* A message is a list of strings, in one of two forms:
 *
 *     "request", id, sender, hops, client, method, route, subject, body, then each query key and its value
 *     "reply", id, status, body */
#include "services/admin/forward.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "services/admin/shard_job.h"

#define HOPS_MAX 3 /* a room may move while a request follows it */
#define TIMEOUT_NS (LS_SYNC_WAIT_NS + 3 * LS_SECOND)

/* A request that was sent to another relay. */
typedef struct call {
    ls_list node;
    uint64_t id;
    uint64_t give_up_ns;
    char relay[LS_HOST_PORT_TEXT_SIZE];
    ls_request *request;
    ls_reply_handler *handle;
} call;

static void finish_call(call *self, unsigned status, json_t *body) {
    ls_list_remove(&self->node);
    self->handle(self->request, self->relay, status, body);
    free(self);
}

void ls_forward_give_up(ls_forwarder *forwarder, uint64_t now_ns) {
    for (ls_list *node = forwarder->calls.next; node != &forwarder->calls;) {
        call *each = LS_OWNER(node, call, node);
        node = node->next;
        if (each->give_up_ns <= now_ns) {
            finish_call(each, 0, NULL);
        }
    }
}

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
        ls_list_append(&forwarder->calls, &self->node);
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

void ls_forward_take_reply(const ls_forwarder *forwarder, uint64_t id, ls_bytes rest) {
    call *self = find_call(forwarder, id);
    uint64_t status = ls_string_number(ls_strings_take(&rest));
    ls_bytes body = ls_strings_take(&rest);
    if (self && status >= MHD_HTTP_OK && status / 100 < LS_COUNT(forwarder->admin->answers)) {
        finish_call(self, (unsigned)status,
                    json_loadb((const char *)body.data, body.size, JSON_ALLOW_NUL, NULL));
    }
}

void ls_forward_undelivered(void *context, uint64_t tag) {
    call *self = find_call(context, tag);
    if (self) {
        finish_call(self, 0, NULL);
    }
}
