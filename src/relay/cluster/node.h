/* What a shard knows as a node of a cluster, and the questions that need no more than that. */
#ifndef LS_RELAY_CLUSTER_NODE_H
#define LS_RELAY_CLUSTER_NODE_H

#include "relay/session/room.h"

#define LS_GATHER_NS (3 * LS_SECOND) /* for most players to reach an heir */
#define LS_BEAT_NS (100 * LS_MS)     /* the longest between two exchanges */

/* A command whose match was lost before the store confirmed it. */
typedef struct ls_void_answer {
    uint8_t match_id[LOCKSTEP_MATCH_ID_SIZE];
    uint64_t first_lsn;
    uint64_t last_lsn;
} ls_void_answer;

struct ls_cluster {
    ls_cluster_output output;
    ls_name prefix;
    ls_node self;
    ls_buffer nodes;         /* ls_node */
    ls_buffer surveyed;      /* the same, while a reply is read */
    uint32_t relays_version; /* rises when the set of relays changes */

    /* exchange.c */
    ls_strings request;
    char fingerprints[32 * (LS_TOKEN_SECRETS_MAX + 2)]; /* of the secrets */
    uint64_t serial;                                    /* of the latest exchange */
    uint64_t acknowledged; /* the latest that the store ran, or 0 if it must be told all again */
    bool starts_over;      /* the next exchange tells all again, and the store drops what it does not name */
    bool is_exchanging;
    bool has_news; /* which should not wait for the next beat */
    uint64_t sent_ns;
    uint64_t sent_lsn;
    uint64_t rest_until_ns;
    uint64_t beat_ns;
    uint64_t survey_ns;
    uint64_t waiting_since_ns; /* awake time: the oldest commit that the store lacks, or LS_NEVER */
    uint64_t behind_since_ns;  /* since when commits do not wait for the store, or LS_NEVER */
    bool has_failed;           /* the latest exchange */
    bool is_full;
    char problem[3 * LS_RELAY_ADDRESS_MAX];
    uint32_t twin_surveys; /* in a row, which have shown another node in the place of this one */

    /* copies.c */
    ls_list changed;     /* rooms with something to tell the store */
    ls_list told;        /* those in the exchange under way */
    ls_buffer forgotten; /* the ids of matches that are gone */
    size_t forgotten_sent;
    ls_buffer void_answers;

    /* inquiries.c */
    ls_map inquiries;
    ls_list inquiry_order;

    /* games_feed.c */
    ls_map remote_games;
    uint64_t feed_cursor;
    uint64_t fed_serial; /* of the latest exchange that read the feed to its end */
    bool rereads_feed;   /* from its start, in the next beat */

    uint64_t drain_since_ns;
    uint64_t drain_due_ns;
};

/* These two are false outside a cluster. */
static inline bool ls_cluster_is_behind(const ls_shard *shard) {
    return shard->cluster && shard->cluster->behind_since_ns != LS_NEVER;
}

static inline bool ls_cluster_is_down(const ls_shard *shard) {
    return shard->cluster && shard->cluster->has_failed;
}

static inline uint64_t ls_cluster_exchange_due(const ls_shard *shard) {
    const ls_cluster *cluster = shard->cluster;
    bool is_urgent = cluster->has_news || ls_wal_end(&shard->wal) > shard->wal.gate;
    return cluster->is_exchanging ? LS_NEVER
                                  : ls_max(cluster->rest_until_ns, is_urgent ? 0 : cluster->beat_ns);
}

/* The deadline runs on the awake time, so that a relay which was frozen asks the store before it sends. */
static inline uint64_t ls_cluster_behind_due(const ls_shard *shard) {
    return ls_shard_time_out(shard, shard->cluster->waiting_since_ns, shard->settings->write_deadline_ns);
}

static inline uint64_t ls_cluster_deadline(const ls_shard *shard) {
    bool starts_waiting =
        ls_wal_end(&shard->wal) > shard->wal.gate && shard->cluster->waiting_since_ns == LS_NEVER;
    return starts_waiting ? 0 : ls_min(ls_cluster_exchange_due(shard), ls_cluster_behind_due(shard));
}

/* Has the next exchange tell the store of the room, and with `is_urgent` start at once. */
void ls_cluster_touch(ls_room *room, bool is_urgent);

/* The same when the room's name, phase or listing has changed. */
void ls_cluster_describe(ls_room *room);

/* Whether the store has confirmed that this shard owns the room as it now stands. */
bool ls_cluster_has_confirmed(const ls_room *room);

/* For a room that is freed. */
void ls_cluster_release(ls_room *room);

/* A random open node of another relay that would get this room: the less busy of two. With an address, only
 * that relay counts. NULL if there is none. */
const ls_node *ls_cluster_choose(ls_shard *shard, const char *room, const char *address);

/* The message points into the relay. */
ls_pb_relay ls_relay_message(const ls_relay_address *relay);

/* ---- The script's records ---- */

#define LS_STORE_FIELDS_MAX 10

/* Starts an operation, to be followed by so many strings. */
ls_strings *ls_cluster_operation(ls_cluster *cluster, const char *name, size_t fields);

/* Matches are named by their id in hexadecimal. The second gives false for anything else. */
void ls_strings_add_id(ls_strings *list, const uint8_t *id);
bool ls_string_id(ls_bytes string, uint8_t id[LOCKSTEP_MATCH_ID_SIZE]);

/* From two fields in a row. False if they are no address. */
bool ls_relay_read(ls_relay_address *relay, const ls_bytes *fields);

#endif
