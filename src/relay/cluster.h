/* A shard as a node of a cluster. The nodes share one store, a Redis that runs cluster/store.lua. A shard
 * still does no I/O: it hands out one batch for the store at a time, and is given the reply.
 * docs/architecture.md says why no match forks. */
#ifndef LS_RELAY_CLUSTER_H
#define LS_RELAY_CLUSTER_H

#include "base/string_list.h"
#include "relay/shard.h"

/* The text of the script. */
extern const char ls_store_script[];

/* Where players reach a relay. The address also names the relay in the cluster. */
typedef struct ls_relay_address {
    char address[LS_RELAY_ADDRESS_MAX + 1];   /* HOST:PORT, without spaces */
    char websocket[LS_RELAY_ADDRESS_MAX + 1]; /* a URL, or empty */
} ls_relay_address;

/* None of these may call the shard. */
typedef struct ls_cluster_output {
    void *context;
    /* Runs the script with these arguments and no keys. They stay valid until ls_shard_exchanged(), which
     * must follow, also after a failure or a time-out. False if the call could not even be queued. */
    bool (*exchange)(void *context, const ls_strings *arguments);
    /* Knocks at that relay for up to a second, and calls ls_shard_probed() if it answers. False if it cannot
     * now. */
    bool (*probe)(void *context, const char *address);
} ls_cluster_output;

/* After ls_shard_set_partition(), and before any restore. False if out of memory. */
bool ls_shard_join_cluster(ls_shard *shard, const char *prefix, const ls_relay_address *self,
                           ls_cluster_output output);

/* `reply` is the bytes of an ls_strings with the script's reply, or NULL if the call failed. */
void ls_shard_exchanged(ls_shard *shard, ls_instant now, const ls_bytes *reply);

void ls_shard_probed(ls_shard *shard, ls_instant now, const char *address);

/* ---- For the operator ---- */

/* One worker of one relay. */
typedef struct ls_node {
    char id[LS_RELAY_ADDRESS_MAX + 32];
    ls_relay_address relay;
    uint32_t index;
    uint32_t count; /* of that relay's workers */
    bool is_open;   /* it answers promptly, does not drain, and has spare capacity */
    uint64_t members;
} ls_node;

typedef struct ls_cluster_view {
    bool is_down; /* the store does not answer, or has turned this relay away */
    bool is_full;
    const char *problem; /* why the store has turned it away, or what else is misconfigured; or empty */
    const ls_node
        *nodes; /* the living ones as last seen, this one too; valid until the next call on the shard */
    size_t node_count;
} ls_cluster_view;

/* All zeros outside a cluster. */
ls_cluster_view ls_shard_view_cluster(const ls_shard *shard);

typedef enum ls_whereabouts {
    LS_HERE, /* this shard has the room, or may say that it is empty, or may open it */
    LS_ELSEWHERE,
    LS_UNDECIDED,  /* ask again after the shard has next run */
    LS_UNAVAILABLE /* the store is down or full, or no relay has capacity for a match that has lost its own */
} ls_whereabouts;

/* The caller sets the first group, and keeps the struct while the answer is undecided. */
typedef struct ls_inquiry {
    const char *room;
    const uint8_t *match_id; /* NULL for the room's latest match */
    bool opens;              /* if the room is empty, a relay with spare capacity is chosen for it */
    uint32_t epoch;          /* a claim's; if it is ahead of the room's, the store must confirm the room */

    uint64_t since;         /* only the reply to this exchange or a later one counts; 0 at first */
    ls_relay_address relay; /* with LS_ELSEWHERE */
} ls_inquiry;

/* In a cluster, a command or a request to create a room must follow an LS_HERE at once. Outside one, that is
 * always the answer. */
ls_whereabouts ls_shard_locate(ls_shard *shard, ls_instant now, ls_inquiry *inquiry);

#endif
