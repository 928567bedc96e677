#include "services/admin/forwarder.h"

#include <stdlib.h>
#include <string.h>

#include "services/admin/request.h"
#include "services/admin/routes.h"

#define SWEEP_MS 100

/* A request that came from another relay. The sweep frees it, since its handler may use it after answering.
 */
typedef struct guest {
    ls_list node;
    uint64_t id;
    char sender[LS_HOST_PORT_TEXT_SIZE];
    ls_request request;
} guest;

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
    ls_forward_give_up(forwarder, uv_hrtime());
    free_answered_guests(forwarder);
}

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
    request->hops = (unsigned)ls_string_number(ls_strings_take(&rest));
    ls_string_copy(request->client, sizeof request->client, ls_strings_take(&rest));
    ls_string_copy(method, sizeof method, ls_strings_take(&rest));
    ls_string_copy(word, sizeof word, ls_strings_take(&rest));
    ls_route_request(request, method, word); /* a route's pattern matches itself */
    ls_string_copy(request->subject, sizeof request->subject, ls_strings_take(&rest));
    ls_bytes body = ls_strings_take(&rest);
    request->query.object = json_object();
    bool has_all = body.size == 0 || ls_buffer_append(&request->upload, body.data, body.size);
    while (has_all && rest.size > 0 && ls_string_copy(word, sizeof word, ls_strings_take(&rest)) && word[0]) {
        ls_bytes value = ls_strings_take(&rest);
        has_all = json_object_set_new(request->query.object, word,
                                      json_stringn_nocheck((const char *)value.data, value.size)) == 0;
    }
    if (!has_all) {
        ls_problem_no_memory(&request->problem);
    } else if (strncmp(request->route ? request->route->path : "", "/v1/rooms", strlen("/v1/rooms")) != 0) {
        ls_problem_set(&request->problem, LS_FAULT_NOT_FOUND, "only requests about rooms are forwarded");
    } else if (request->subject[0] && !ls_name_valid(request->subject, strlen(request->subject))) {
        ls_problem_set(&request->problem, LS_FAULT_BAD_PARAMETER, "the forwarded room's name is not valid");
    }
}

static void serve(ls_forwarder *forwarder, uint64_t id, ls_bytes rest) {
    guest *self = calloc(1, sizeof *self);
    if (self) {
        self->id = id;
        ls_string_copy(self->sender, sizeof self->sender, ls_strings_take(&rest));
        ls_request_init(&self->request, forwarder->admin);
        self->request.reply = send_reply;
        ls_list_append(&forwarder->guests, &self->node);
        read_request(&self->request, rest);
        ls_request_handle(&self->request);
    }
}

static void on_received(void *context, ls_bytes message) {
    ls_bytes kind = ls_strings_take(&message);
    uint64_t id = ls_string_number(ls_strings_take(&message));
    if (ls_string_is(kind, "request")) {
        serve(context, id, message);
    } else if (ls_string_is(kind, "reply")) {
        ls_forward_take_reply(context, id, message);
    }
}

/* ---- Starting and stopping ---- */

bool ls_forwarder_open(ls_admin *admin) {
    ls_forwarder *forwarder = calloc(1, sizeof *forwarder);
    ls_peer_output output = {forwarder, on_received, ls_forward_undelivered};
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
    uv_timer_start(&forwarder->sweep, on_sweep, SWEEP_MS, SWEEP_MS);
    admin->forwarder = forwarder;
    return true;
}

void ls_forwarder_heartbeat(ls_forwarder *forwarder) {
    ls_peer_link_listen(forwarder->link);
}

void ls_forwarder_close(ls_forwarder *forwarder) {
    forwarder->is_closed = true;
    ls_forward_give_up(forwarder, LS_NEVER);
    ls_peer_link_close(forwarder->link);
    uv_close((uv_handle_t *)&forwarder->sweep, NULL);
}

void ls_forwarder_free(ls_forwarder *forwarder) {
    free_answered_guests(forwarder);
    ls_peer_link_free(forwarder->link);
    free(forwarder);
}
