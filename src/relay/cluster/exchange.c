#include "relay/cluster/exchange.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "relay/cluster/copies.h"
#include "relay/cluster/games_feed.h"
#include "relay/cluster/succession.h"
#include "relay/session/capacity.h"
#include "relay/session/directory.h"
#include "relay/session/member.h"
#include "relay/session/spent.h"

#define SURVEY_NS (300 * LS_MS)
#define TWIN_SURVEYS 15 /* longer than a relay's former process stays listed */
#define FINGERPRINT_SIZE 8

bool ls_shard_join_cluster(ls_shard *shard, const char *prefix, const ls_relay_address *self,
                           ls_cluster_output output) {
    ls_cluster *cluster = shard->cluster = calloc(1, sizeof *cluster);
    if (!cluster) {
        return false;
    }
    cluster->output = output;
    cluster->self = (ls_node){.relay = *self,
                              .index = shard->partition.index,
                              .count = (uint32_t)ls_max(shard->partition.count, 1)};
    snprintf(cluster->self.id, sizeof cluster->self.id, "%s %" PRIu32 " %016" PRIx64, self->address,
             cluster->self.index, ls_random_nonzero(&shard->random));
    ls_label_copy(cluster->prefix, prefix);
    cluster->waiting_since_ns = cluster->behind_since_ns = LS_NEVER;
    ls_list_init(&cluster->changed);
    ls_list_init(&cluster->told);
    ls_list_init(&cluster->inquiry_order);
    shard->wal.gate = ls_wal_end(&shard->wal);
    return true;
}

void ls_exchange_free(ls_shard *shard) {
    ls_cluster *cluster = shard->cluster;
    if (cluster) {
        ls_inquiries_free(shard);
        ls_games_feed_start_over(shard);
        ls_buffer_free(&cluster->nodes);
        ls_buffer_free(&cluster->surveyed);
        ls_buffer_free(&cluster->request.bytes);
        ls_buffer_free(&cluster->forgotten);
        ls_buffer_free(&cluster->void_answers);
        free(cluster);
    }
}

ls_cluster_view ls_shard_view_cluster(const ls_shard *shard) {
    const ls_cluster *cluster = shard->cluster;
    return !cluster ? (ls_cluster_view){0}
                    : (ls_cluster_view){cluster->has_failed, cluster->is_full, cluster->problem,
                                        LS_ITEMS(&cluster->nodes, ls_node),
                                        LS_ITEM_COUNT(&cluster->nodes, ls_node)};
}

/* ---- The request ---- */

static size_t write_fingerprint(char *out, const char *kind, const ls_secret *secret) {
    static const char label[] = "lockstep cluster fingerprint";
    uint8_t hash[LS_KEY_SIZE];
    char text[2 * FINGERPRINT_SIZE + 1];
    ls_hmac((ls_bytes){secret->text, secret->size}, (ls_bytes){(const uint8_t *)label, sizeof label - 1},
            (ls_bytes){secret->text, 0}, hash);
    sodium_bin2hex(text, sizeof text, hash, FINGERPRINT_SIZE);
    return secret->size > 0 ? (size_t)sprintf(out, "%s=%s ", kind, text) : 0;
}

static void update_fingerprints(ls_shard *shard) {
    const ls_secrets *secrets = shard->secrets;
    char *out = shard->cluster->fingerprints;
    out += write_fingerprint(out, "ticket", &secrets->ticket);
    out += write_fingerprint(out, "webhook", &secrets->webhook);
    for (size_t i = 0; i < secrets->token_count; i++) {
        out += write_fingerprint(out, "token", &secrets->tokens[i]);
    }
}

static void add_survey(ls_shard *shard) {
    ls_cluster *cluster = shard->cluster;
    ls_strings *request = ls_cluster_operation(cluster, "survey", 6);
    ls_strings_add_text(request, cluster->self.relay.websocket);
    ls_strings_add_number(request, cluster->self.index);
    ls_strings_add_number(request, cluster->self.count);
    ls_strings_add_number(request, ls_capacity_is_open(shard));
    ls_strings_add_number(request, shard->counters.members);
    ls_strings_add_text(request, cluster->fingerprints);
    cluster->survey_ns = shard->now.ns + SURVEY_NS;
}

static void start(ls_shard *shard) {
    ls_cluster *cluster = shard->cluster;
    ls_strings *request = &cluster->request;
    if (cluster->starts_over) {
        cluster->starts_over = false;
        cluster->acknowledged = 0;
        ls_copies_start_over(shard);
        ls_spent_start_over(shard);
        ls_games_feed_start_over(shard);
    }
    bool surveys = shard->now.ns >= cluster->survey_ns || cluster->acknowledged == 0;
    if (surveys) {
        update_fingerprints(shard);
    }
    cluster->has_news = false;
    ls_strings_clear(request);
    ls_strings_add_text(request, cluster->prefix);
    ls_strings_add_text(request, cluster->self.id);
    ls_strings_add_number(request, ++cluster->serial);
    ls_strings_add_number(request, cluster->acknowledged);
    ls_strings_add_text(request, cluster->fingerprints);
    if (shard->now.ns >= cluster->beat_ns || cluster->acknowledged == 0) {
        cluster->feed_cursor = cluster->rereads_feed ? 0 : cluster->feed_cursor;
        cluster->rereads_feed = false;
        ls_strings_add_number(ls_cluster_operation(cluster, "beat", 1), cluster->feed_cursor);
        cluster->beat_ns = shard->now.ns + LS_BEAT_NS;
    }
    if (surveys) {
        add_survey(shard);
    }
    ls_spent_tell(shard);
    ls_copies_tell(shard);
    ls_inquiries_ask(shard);
    cluster->is_exchanging = true;
    cluster->sent_ns = ls_shard_awake_ns(shard);
    cluster->sent_lsn = ls_wal_end(&shard->wal);
    if (request->has_failed || !cluster->output.exchange(cluster->output.context, request)) {
        ls_exchange_finish(shard, NULL);
    }
}

/* ---- The gate ---- */

static void fall_behind(ls_shard *shard) {
    ls_cluster *cluster = shard->cluster;
    cluster->behind_since_ns = ls_min(cluster->behind_since_ns, shard->now.ns);
    cluster->waiting_since_ns = LS_NEVER;
    shard->wal.gate = LS_NEVER;
}

/* A commit may have to wait for two exchanges: the one under way, and its own. */
static void move_gate(ls_shard *shard) {
    ls_cluster *cluster = shard->cluster;
    if (!ls_cluster_is_behind(shard)) {
        shard->wal.gate = cluster->sent_lsn;
        cluster->waiting_since_ns = ls_wal_end(&shard->wal) > cluster->sent_lsn ? cluster->sent_ns : LS_NEVER;
    } else if (2 * (ls_shard_awake_ns(shard) - cluster->sent_ns) < shard->settings->write_deadline_ns) {
        shard->wal.gate = ls_wal_end(&shard->wal);
        cluster->behind_since_ns = LS_NEVER;
    }
}

void ls_exchange_run(ls_shard *shard) {
    ls_cluster *cluster = shard->cluster;
    if (!cluster) {
        return;
    }
    if (shard->is_draining && !shard->is_stopping && shard->now.ns >= cluster->drain_due_ns) {
        cluster->drain_due_ns = shard->now.ns + LS_BEAT_NS / 2;
        ls_succession_drain(shard);
    }
    if (ls_wal_end(&shard->wal) > shard->wal.gate) {
        cluster->waiting_since_ns = ls_min(cluster->waiting_since_ns, ls_shard_awake_ns(shard));
    }
    if (ls_cluster_behind_due(shard) <= shard->now.ns) {
        fall_behind(shard);
    }
    if (ls_cluster_exchange_due(shard) <= shard->now.ns) {
        start(shard);
    }
}

/* ---- The reply ---- */

static void take_node(ls_shard *shard, const ls_bytes *fields) {
    ls_node node = {.index = (uint32_t)ls_string_number(fields[3]),
                    .count = (uint32_t)ls_string_number(fields[4]),
                    .is_open = ls_string_is(fields[5], "1"),
                    .members = ls_string_number(fields[6])};
    if (ls_string_copy(node.id, sizeof node.id, fields[0]) && ls_relay_read(&node.relay, &fields[1]) &&
        node.count > 0) {
        ls_buffer_append(&shard->cluster->surveyed, &node, sizeof node);
    }
}

static uint64_t digest_nodes(const ls_shard *shard, const ls_buffer *nodes) {
    uint64_t digest = 0;
    for (size_t i = 0; i < LS_ITEM_COUNT(nodes, ls_node); i++) {
        digest += ls_shard_room_key(shard, LS_ITEMS(nodes, ls_node)[i].id);
    }
    return digest;
}

static void take_survey(ls_shard *shard, const ls_bytes *fields) {
    (void)fields;
    ls_cluster *cluster = shard->cluster;
    ls_buffer earlier = cluster->nodes;
    cluster->relays_version += digest_nodes(shard, &earlier) != digest_nodes(shard, &cluster->surveyed);
    cluster->nodes = cluster->surveyed;
    cluster->surveyed = earlier;
    bool has_twin = false;
    for (size_t i = 0; i < LS_ITEM_COUNT(&cluster->nodes, ls_node); i++) {
        const ls_node *node = &LS_ITEMS(&cluster->nodes, ls_node)[i];
        has_twin |= node->index == cluster->self.index && strcmp(node->id, cluster->self.id) != 0 &&
                    strcmp(node->relay.address, cluster->self.relay.address) == 0;
    }
    cluster->twin_surveys = has_twin ? cluster->twin_surveys + 1 : 0;
}

static void take_piece(ls_shard *shard, const ls_bytes *fields) {
    ls_inheritance copy;
    if (ls_inquiries_take_piece(shard, fields, &copy)) {
        ls_succession_inherit(shard, &copy);
        ls_buffer_free(&copy.replay);
    }
}

/* Fields that the record lacks are empty. False at the end. */
static bool next_record(ls_bytes *rest, ls_bytes fields[LS_STORE_FIELDS_MAX]) {
    ls_bytes field;
    uint64_t count = ls_strings_next(rest, &field) ? ls_string_number(field) : 0;
    for (size_t i = 0; i < LS_STORE_FIELDS_MAX; i++) {
        fields[i] = (ls_bytes){(const uint8_t *)"", 0};
    }
    for (size_t i = 0; i < count && ls_strings_next(rest, &field); i++) {
        fields[ls_min(i, LS_STORE_FIELDS_MAX - 1)] = field;
    }
    return count > 0;
}

static void take_records(ls_shard *shard, ls_bytes rest) {
    static const struct {
        const char *name;
        void (*take)(ls_shard *shard, const ls_bytes *fields);
    } readers[] = {{"put", ls_copies_take_put},
                   {"take", ls_copies_take_succession},
                   {"find", ls_inquiries_take_answer},
                   {"load", take_piece},
                   {"orphan", ls_inquiries_take_orphan},
                   {"game", ls_games_feed_take_game},
                   {"fed", ls_games_feed_take_end},
                   {"node", take_node},
                   {"surveyed", take_survey}};
    ls_bytes fields[LS_STORE_FIELDS_MAX];
    ls_buffer_clear(&shard->cluster->surveyed);
    while (next_record(&rest, fields)) {
        for (size_t i = 0; i < LS_COUNT(readers); i++) {
            if (ls_string_is(fields[0], readers[i].name)) {
                readers[i].take(shard, &fields[1]);
                break;
            }
        }
    }
}

static void name_problem(ls_cluster *cluster, const ls_bytes *fields) {
    ls_relay_address other = {0};
    const char *kind = ls_string_is(fields[1], "ticket")  ? "ticket"
                       : ls_string_is(fields[1], "token") ? "token"
                                                          : "webhook";
    ls_relay_read(&other, &fields[2]);
    snprintf(cluster->problem, sizeof cluster->problem,
             "this relay's %s secret differs from that of the relay at %s; give every relay the same one",
             kind, other.address);
}

void ls_exchange_finish(ls_shard *shard, const ls_bytes *reply) {
    ls_cluster *cluster = shard->cluster;
    ls_bytes rest = reply ? *reply : (ls_bytes){0};
    ls_bytes header[LS_STORE_FIELDS_MAX];
    next_record(&rest, header);
    bool is_done = ls_string_is(header[0], "done");
    bool has_lapsed = ls_string_is(header[0], "lapsed");
    cluster->has_failed = !is_done && !has_lapsed;
    cluster->problem[0] = '\0';
    if (is_done) {
        cluster->acknowledged = cluster->serial;
        cluster->is_full = ls_string_is(header[1], "1");
        take_records(shard, rest);
        move_gate(shard);
    } else if (has_lapsed) {
        cluster->starts_over = cluster->has_news = true;
    } else {
        cluster->rest_until_ns = shard->now.ns + LS_BEAT_NS;
        shard->counters.store_failures++;
        fall_behind(shard);
    }
    if (ls_string_is(header[0], "secrets")) {
        name_problem(cluster, header);
    } else if (cluster->twin_surveys >= TWIN_SURVEYS) {
        snprintf(cluster->problem, sizeof cluster->problem, "another relay also advertises %s",
                 cluster->self.relay.address);
    }
    ls_copies_finish(shard, is_done);
    ls_spent_finish(shard, is_done);
    cluster->is_exchanging = false;
}
