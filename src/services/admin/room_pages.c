#include "services/admin/room_pages.h"

#include <string.h>

#include "services/admin/forward.h"
#include "summary/show.h"

#define TIMEOUT_NS (2 * LS_SECOND)

/* A name is in both lists if it is a standing room's, or while its match moves. The room that holds a match
 * wins. Each page has its relay's first `limit` names, so the result has the first `limit` of both. */
static json_t *merge(json_t *page, const json_t *other, size_t limit) {
    const json_t *ours = json_object_get(page, "rooms");
    const json_t *theirs = json_object_get(other, "rooms");
    json_t *rooms = json_array();
    json_t *last = NULL;
    size_t i = 0;
    size_t k = 0;
    for (size_t count = 0; count < limit && (i < json_array_size(ours) || k < json_array_size(theirs));
         count++) {
        json_t *a = json_array_get(ours, i);
        json_t *b = json_array_get(theirs, k);
        int order = a && b ? strcmp(ls_text_in(a, "room"), ls_text_in(b, "room")) : !a - !b;
        last = order < 0 || (order == 0 && ls_text_in(a, "match")[0]) ? a : b;
        rooms = ls_json_push(rooms, json_incref(last));
        i += order <= 0;
        k += order >= 0;
    }
    bool has_more = i < json_array_size(ours) || k < json_array_size(theirs) || ls_text_in(page, "next")[0] ||
                    ls_text_in(other, "next")[0];
    page = ls_json_with(page, "next", has_more ? json_string(ls_text_in(last, "room")) : json_null());
    return ls_json_with(page, "rooms", rooms);
}

static void count_down(ls_request *request) {
    ls_room_pages *pages = request->work;
    if (--pages->awaited == 0) {
        ls_answer_json(request, MHD_HTTP_OK, pages->merged);
    }
}

static void take_page(ls_request *request, const char *relay, unsigned status, json_t *body) {
    ls_room_pages *pages = request->work;
    if (body && status == MHD_HTTP_OK) {
        pages->merged = merge(pages->merged, body, pages->limit);
    } else {
        json_t *names = json_incref(json_object_get(pages->merged, "unreachable"));
        pages->merged = ls_json_with(pages->merged, "unreachable", ls_json_push(names, ls_json_text(relay)));
    }
    json_decref(body);
    count_down(request);
}

void ls_room_pages_gather(ls_request *request, json_t *own, size_t limit) {
    ls_room_pages *pages = request->work;
    const json_t *relays = json_object_get(request->cluster, "relays");
    *pages = (ls_room_pages){relays ? ls_json_with(own, "unreachable", json_array()) : own, limit, 1};
    for (size_t i = 0; i < json_array_size(relays); i++) {
        const char *relay = ls_text_in(json_array_get(relays, i), "address");
        if (strcmp(relay, request->admin->relay) != 0) {
            pages->awaited++;
            if (!ls_forward_copy(request, relay, TIMEOUT_NS, take_page)) {
                take_page(request, relay, 0, NULL);
            }
        }
    }
    count_down(request);
}
