#include "relay/session/search.h"

#include <sodium.h>
#include <string.h>

#include "matchmaker/attributes.h"
#include "relay/cluster/node.h"
#include "relay/session/authentication.h"
#include "relay/session/lookup.h"
#include "relay/session/passes.h"

#define PAGE_FRAMING (LS_DATA_OVERHEAD + 24) /* the Packet, the Close and the Answer's `next` */
#define NAME_TRIES 64
#define FEED_LAG_NS (2 * LS_BEAT_NS) /* until a game of another relay is known here */

static ls_refusal keep_answer(ls_connection *connection, const ls_pb_answer *answer, ls_bytes lobbies) {
    uint8_t *out = ls_buffer_grow(&connection->answer, protobuf_c_message_get_packed_size(&answer->base));
    if (!out) {
        return LS_REFUSE(OUT_OF_MEMORY);
    }
    protobuf_c_message_pack(&answer->base, out);
    return ls_buffer_append(&connection->answer, lobbies.data, lobbies.size) ? LS_REFUSE(ANSWERED)
                                                                             : LS_REFUSE(OUT_OF_MEMORY);
}

static ls_refusal list(ls_connection *connection, const ls_pool *filter, uint64_t after) {
    uint8_t lobbies[LOCKSTEP_DATAGRAM_MAX];
    ls_page page = {after, lobbies, (size_t)ls_excess(connection->heard_size, PAGE_FRAMING), 0};
    ls_matchmaker_list(ls_shard_matchmaker(connection->shard), filter, &page);
    ls_pb_answer answer = LS_PB_INIT(ANSWER);
    answer.next = page.cursor;
    return keep_answer(connection, &answer, (ls_bytes){lobbies, page.size});
}

/* The config's check cannot rule out an earlier pattern that fits only some of the names. */
static bool name_room(ls_shard *shard, const ls_room_settings *rule, ls_name name) {
    for (int i = 0; i < NAME_TRIES; i++) {
        uint8_t random[LS_ROOM_SUFFIX_LENGTH / 2];
        char suffix[LS_ROOM_SUFFIX_LENGTH + 1];
        ls_random_fill(&shard->random, random, sizeof random);
        sodium_bin2hex(suffix, sizeof suffix, random, sizeof random);
        if (ls_settings_name_room(rule, suffix, name) &&
            ls_settings_find_room(shard->settings, name) == rule) {
            return true;
        }
    }
    return false;
}

static lockstep_reason find(ls_connection *connection, ls_query *query, ls_offer *offer) {
    ls_shard *shard = connection->shard;
    ls_budget *guesses = &shard->guess_budgets[ls_address_key(shard, &connection->path) % LS_GUESS_BUDGETS];
    bool has_paid = connection->handshake->missed_ns > 0;
    query->may_guess = has_paid || ls_budget_open_at(guesses, LS_GUESS_BURST_NS) <= shard->now.ns;
    lockstep_reason refusal =
        ls_matchmaker_find(ls_shard_matchmaker(shard), shard->now.ns, &shard->random, query, offer);
    if (refusal == LOCKSTEP_REASON_UNKNOWN_CODE && !has_paid) {
        ls_budget_spend(guesses, shard->now.ns, LS_GUESS_SPACING_NS);
    }
    return refusal;
}

static ls_refusal offer_room(ls_connection *connection, const ls_room_settings *rule, ls_query *query) {
    const ls_join_request *request = &connection->handshake->request;
    if (!query->person || !request->claims.player[0] ||
        (query->is_spectator && query->kind != LOCKSTEP_SEARCH_CODE)) {
        return ls_refuse_with(LOCKSTEP_REASON_PROTOCOL_ERROR,
                              "a search needs a name and an identity, and a spectator a code");
    }
    ls_refusal refusal =
        rule->game_version[0] ? ls_lookup_check_version(request, rule->game_version) : LS_NO_REFUSAL;
    if (!refusal.reason && !name_room(connection->shard, rule, query->new_room)) {
        refusal = ls_refuse_with(LOCKSTEP_REASON_UNKNOWN_QUEUE, "an earlier pattern takes its rooms' names");
    }
    ls_offer offer;
    refusal.reason = refusal.reason ? refusal.reason : find(connection, query, &offer);
    if (refusal.reason) {
        return refusal;
    }
    uint8_t pass[LS_PASS_MAX];
    ls_pb_answer answer = LS_PB_INIT(ANSWER);
    answer.room = offer.room;
    answer.pass = ls_pb_bytes(pass, ls_pass_write(connection->shard, request, query->person, &offer, pass));
    return keep_answer(connection, &answer, (ls_bytes){0});
}

static ls_refusal answer(ls_connection *connection, const ls_pb_search *search) {
    ls_shard *shard = connection->shard;
    const ls_join_request *request = &connection->handshake->request;
    const ls_room_settings *rule = NULL;
    ls_refusal refusal = ls_lookup_queue(shard, request, &rule);
    if (refusal.reason) {
        return refusal;
    }
    if ((uint32_t)search->kind >= LS_SEARCH_KIND_COUNT) {
        return ls_refuse_with(LOCKSTEP_REASON_PROTOCOL_ERROR, "this server does not know that search");
    }
    ls_query query = {.kind = (lockstep_search_kind)search->kind,
                      .person = ls_person_of(shard, request, search->guest),
                      .code = search->code,
                      .is_spectator = request->claims.role != LS_ROLE(PLAYER),
                      .lobby_only = search->lobby_only,
                      .is_draining = shard->is_draining &&
                                     !(shard->cluster && ls_cluster_choose(shard, rule->name, NULL)),
                      .seats = rule->players};
    ls_label_copy(query.pool.queue, rule->queue);
    ls_label_copy(query.pool.game_version, request->game_version);
    const char *problem = ls_attributes_normalize(search->attributes, query.pool.attributes);
    if (problem) {
        return ls_refuse_with(LOCKSTEP_REASON_BAD_ATTRIBUTES, "%s", problem);
    }
    shard->counters.searches[query.kind]++;
    if (query.kind == LOCKSTEP_SEARCH_LIST) {
        return query.is_draining ? LS_REFUSE(DRAINING) : list(connection, &query.pool, search->after);
    }
    return offer_room(connection, rule, &query);
}

/* In a cluster, a game that is not found may be too new, or this relay may not have read of it yet. The
 * search is then tried once more, when the client repeats it and the feed has been read to its end. */
void ls_search_answer(ls_connection *connection, const ls_pb_search *search) {
    ls_shard *shard = connection->shard;
    ls_handshake *handshake = connection->handshake;
    if (handshake->missed_ns &&
        (shard->now.ns < handshake->missed_ns + FEED_LAG_NS ||
         (shard->cluster->fed_serial < handshake->inquired && !ls_cluster_is_down(shard)))) {
        return;
    }
    ls_refusal refusal = answer(connection, search);
    if (shard->cluster &&
        (refusal.reason == LOCKSTEP_REASON_UNKNOWN_CODE || refusal.reason == LOCKSTEP_REASON_MATCH_GONE)) {
        if (!handshake->missed_ns) {
            handshake->missed_ns = shard->now.ns | 1;
            handshake->inquired = shard->cluster->serial + 1;
            return;
        }
        refusal = ls_cluster_is_down(shard) ? LS_REFUSE(CLUSTER_UNAVAILABLE) : refusal;
    }
    if (refusal.reason != LOCKSTEP_REASON_ANSWERED) {
        ls_buffer_free(&connection->answer);
        ls_notify_refusal(connection, &refusal);
    }
    ls_connection_close(connection, &refusal, NULL, (ls_barrier){0});
}
