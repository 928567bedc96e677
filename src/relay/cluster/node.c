#include "relay/cluster/node.h"

#include <sodium.h>
#include <string.h>

void ls_cluster_touch(ls_room *room, bool is_urgent) {
    ls_cluster *cluster = room->shard->cluster;
    if (cluster && !room->ownership.is_lost) {
        cluster->has_news |= is_urgent;
        if (ls_list_empty(&room->ownership.in_changed)) {
            ls_list_append(&cluster->changed, &room->ownership.in_changed);
        }
    }
}

void ls_cluster_describe(ls_room *room) {
    room->ownership.is_described = false;
    ls_cluster_touch(room, true);
}

bool ls_cluster_has_confirmed(const ls_room *room) {
    const ls_ownership *ownership = &room->ownership;
    return !ownership->was_copied || (ownership->state == LS_OWNED && ls_list_empty(&ownership->in_changed) &&
                                      ls_list_empty(&ownership->in_told));
}

void ls_cluster_release(ls_room *room) {
    ls_cluster *cluster = room->shard->cluster;
    ls_ownership *ownership = &room->ownership;
    ls_list_remove(&ownership->in_changed);
    ls_list_remove(&ownership->in_told);
    ls_buffer_free(&ownership->piece);
    ls_buffer_free(&ownership->listing);
    if (cluster && !ownership->is_lost) {
        cluster->starts_over |=
            !ls_buffer_append(&cluster->forgotten, room->match->origin.id, LOCKSTEP_MATCH_ID_SIZE);
    }
}

const ls_node *ls_cluster_choose(ls_shard *shard, const char *room, const char *address) {
    const ls_cluster *cluster = shard->cluster;
    const ls_node *drawn[2] = {NULL, NULL};
    uint32_t route = ls_route(room);
    uint64_t candidates = 0;
    for (size_t i = 0; i < LS_ITEM_COUNT(&cluster->nodes, ls_node); i++) {
        const ls_node *node = &LS_ITEMS(&cluster->nodes, ls_node)[i];
        if (node->is_open && route % node->count == node->index &&
            strcmp(node->relay.address, cluster->self.relay.address) != 0 &&
            (!address || strcmp(node->relay.address, address) == 0)) {
            candidates++;
            for (size_t k = 0; k < LS_COUNT(drawn); k++) {
                drawn[k] = ls_random_nonzero(&shard->random) % candidates == 0 ? node : drawn[k];
            }
        }
    }
    return candidates > 0 && drawn[1]->members < drawn[0]->members ? drawn[1] : drawn[0];
}

ls_pb_relay ls_relay_message(const ls_relay_address *relay) {
    ls_pb_relay message = LS_PB_INIT(RELAY);
    message.address = ls_pb_text(relay->address);
    message.websocket = ls_pb_text(relay->websocket);
    return message;
}

/* ---- The script's records ---- */

ls_strings *ls_cluster_operation(ls_cluster *cluster, const char *name, size_t fields) {
    ls_strings_add_number(&cluster->request, 1 + fields);
    ls_strings_add_text(&cluster->request, name);
    return &cluster->request;
}

void ls_strings_add_id(ls_strings *list, const uint8_t *id) {
    char text[2 * LOCKSTEP_MATCH_ID_SIZE + 1] = "";
    ls_strings_add_text(list, id ? sodium_bin2hex(text, sizeof text, id, LOCKSTEP_MATCH_ID_SIZE) : text);
}

bool ls_string_id(ls_bytes string, uint8_t id[LOCKSTEP_MATCH_ID_SIZE]) {
    return string.size == 2 * (size_t)LOCKSTEP_MATCH_ID_SIZE &&
           sodium_hex2bin(id, LOCKSTEP_MATCH_ID_SIZE, (const char *)string.data, string.size, NULL, NULL,
                          NULL) == 0;
}

bool ls_relay_read(ls_relay_address *relay, const ls_bytes *fields) {
    return ls_word_copy(relay->address, sizeof relay->address, fields[0]) && relay->address[0] &&
           ls_word_copy(relay->websocket, sizeof relay->websocket, fields[1]);
}
