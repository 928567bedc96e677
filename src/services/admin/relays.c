#include "services/admin/relays.h"

#include <stdlib.h>
#include <string.h>

#include "relay/cluster.h"
#include "services/admin/room_json.h"
#include "services/admin/shard_job.h"

static int compare_nodes(const void *a, const void *b) {
    return strcmp(((const ls_node *)a)->relay.address, ((const ls_node *)b)->relay.address);
}

/* A node is one worker, so the nodes of each address are summed. */
static json_t *relays_json(const ls_cluster_view *view) {
    ls_node *nodes = calloc(view->node_count + 1, sizeof *nodes);
    if (!nodes) {
        return NULL;
    }
    for (size_t i = 0; i < view->node_count; i++) {
        nodes[i] = view->nodes[i];
    }
    qsort(nodes, view->node_count, sizeof *nodes, compare_nodes);
    json_t *relays = json_array();
    for (size_t i = 0; i < view->node_count;) {
        const ls_node *first = &nodes[i];
        uint64_t members = 0;
        bool is_open = false;
        for (; i < view->node_count && compare_nodes(first, &nodes[i]) == 0; i++) {
            members += nodes[i].members;
            is_open |= nodes[i].is_open;
        }
        relays = ls_json_push(
            relays, json_pack("{s:o, s:o, s:I, s:I, s:b}", "address", ls_json_text(first->relay.address),
                              "websocket", ls_text_or_null_json(first->relay.websocket), "workers",
                              (json_int_t)first->count, "members", (json_int_t)members, "open", is_open));
    }
    free(nodes);
    return relays;
}

void ls_note_cluster(ls_request *request, const ls_shard *shard) {
    if (request->admin->forwarder && !request->cluster) {
        ls_cluster_view view = ls_shard_view_cluster(shard);
        const char *redis = view.is_full ? "full" : "ok";
        request->cluster = json_pack("{s:s, s:s, s:o, s:o}", "relay", request->admin->relay, "redis",
                                     view.is_down ? "down" : redis, "problem",
                                     ls_text_or_null_json(view.problem), "relays", relays_json(&view));
    }
}

json_t *ls_with_relay(const ls_request *request, json_t *room) {
    if (!request->admin->forwarder) {
        return room;
    }
    bool is_empty = json_is_null(json_object_get(room, "match"));
    return ls_json_with(room, "relay", is_empty ? json_null() : json_string(request->admin->relay));
}

static void view_on_shard(ls_worker_request *base, ls_shard *shard, ls_instant now) {
    (void)now;
    ls_note_cluster(LS_OWNER(base, ls_shard_job, base)->request, shard);
}

static void answer_relays(ls_request *request) {
    ls_answer_json(request, MHD_HTTP_OK,
                   request->admin->forwarder
                       ? json_incref(request->cluster)
                       : json_pack("{s:n, s:n, s:n, s:[]}", "relay", "redis", "problem", "relays"));
}

void ls_serve_relays(ls_request *request) {
    ls_shard_job *job = ls_request_work(request, sizeof *job);
    if (job) {
        ls_shard_job_send(job, request, view_on_shard, answer_relays);
    }
}
