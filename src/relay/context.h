/* What all parts of one shard share: settings, the time, the outputs and the tables. Nothing outside
 * src/relay includes this. */
#ifndef LS_RELAY_CONTEXT_H
#define LS_RELAY_CONTEXT_H

#include "base/budget.h"
#include "base/list.h"
#include "base/map.h"
#include "base/timers.h"
#include "match/frame.h"
#include "relay/cluster.h"

#define LS_ADDRESS_BUDGETS 1024
#define LS_GUESS_BUDGETS 4096
#define LS_SHORT_KEY_SIZE 16

typedef struct ls_cluster ls_cluster;
typedef struct ls_connection ls_connection;
typedef struct ls_member ls_member;
typedef struct ls_room ls_room;

/* Of timers that are due at the same moment, those of an earlier kind fire first. */
typedef enum ls_timer_kind {
    LS_ROOM_TIMERS,
    LS_MEMBER_TIMERS,
    LS_CONNECTION_TIMERS,
    LS_TIMER_KINDS
} ls_timer_kind;

struct ls_shard {
    const ls_relay_settings *settings;
    const ls_secrets *secrets;
    ls_shard_output output;
    ls_relay_counters counters;
    ls_random random;
    uint8_t hash_key[LS_SHORT_KEY_SIZE];
    ls_instant now;
    uint64_t stalled_ns; /* how long the process has not run when it had work, in all */
    ls_timers timers[LS_TIMER_KINDS];
    bool is_draining;
    bool is_stopping;

    ls_wal wal;
    uint64_t flush_lsn;
    ls_list waiting_rooms; /* those with a commit or a notice behind a barrier */

    ls_cluster *cluster; /* NULL outside one */

    /* net/ */
    uint8_t cookie_key[LS_SHORT_KEY_SIZE];
    ls_key_pair relay_key;
    ls_map connections;     /* by id */
    ls_map hellos;          /* the same, by the hash of their HELLO */
    ls_list unclaimed;      /* those that serve no member, oldest first */
    ls_list closing;        /* likewise, once they have been refused or closed */
    size_t unclaimed_count; /* of both lists */
    ls_list held_closes;    /* closing connections whose message waits for a barrier */
    uint64_t handshakes;
    ls_budget handshake_budget;
    ls_budget address_budgets[LS_ADDRESS_BUDGETS];
    ls_budget refusal_budget;
    ls_budget wrong_key_budget;
    ls_budget backlog_budget;

    /* session/directory.c */
    ls_map rooms;        /* lobbies and running matches, by the hash of the room's name */
    ls_map matches;      /* every room, by the hash of its match's id */
    ls_list ended;       /* the rooms that are not in `rooms`, oldest first */
    ls_buffer present;   /* ls_room *: the same as `rooms`, sorted by name */
    ls_buffer lingering; /* ls_room *: ended matches that had started, sorted by name */
    uint32_t starts;

    /* session/capacity.c and session/quotas.c */
    ls_partition partition;
    uint32_t load;
    bool is_disk_full;
    uint64_t published_rooms;
    uint64_t published_members;
    uint64_t snapshot_memory; /* of the snapshots that are kept, and the most that the uploads may bring */
    ls_budget evidence_budget;
    ls_map quotas; /* by ls_address_key() */

    /* session/search.c */
    ls_matchmaker *own_matchmaker;
    ls_budget guess_budgets[LS_GUESS_BUDGETS];

    /* session/spent.c */
    ls_map spent; /* by the hash of the room's name */
    ls_list spent_order;
    size_t spent_records; /* in their file; 0 if the next write must be of the whole file */
    uint64_t spent_size;
    bool has_unsaved_spent;
    ls_list unshared_spent; /* those that the cluster's store may lack */

    /* Scratch, so that the steady state allocates nothing. */
    ls_arena packet_arena;
    ls_arena record_arena;
    ls_buffer record;
    ls_commit_scratch commit_scratch;
    ls_frame_builder frame;
};

/* Comes first in every call that is told the time. */
void ls_shard_set_time(ls_shard *shard, ls_instant now);

/* Time-outs run on a clock that stands still while the process is stalled, so that nobody is blamed for the
 * relay's own silence and a stall adds only its own length. */
static inline uint64_t ls_shard_awake_ns(const ls_shard *shard) {
    return shard->now.ns - shard->stalled_ns;
}

/* When a wait runs out, in monotonic time. `since_ns` is from ls_shard_awake_ns(), or LS_NEVER. */
static inline uint64_t ls_shard_time_out(const ls_shard *shard, uint64_t since_ns, uint64_t timeout_ns) {
    return since_ns == LS_NEVER ? LS_NEVER : since_ns + shard->stalled_ns + timeout_ns;
}

static inline ls_matchmaker *ls_shard_matchmaker(const ls_shard *shard) {
    return shard->partition.matchmaker ? shard->partition.matchmaker : shard->own_matchmaker;
}

/* The hash is keyed, so that nobody can aim at a collision, and is wide enough to stand for the bytes. */
uint64_t ls_shard_hash(const ls_shard *shard, const void *data, size_t size);
uint64_t ls_shard_room_key(const ls_shard *shard, const char *room);

/* The same for a whole IPv6 /64, since one host can choose among those addresses. */
uint64_t ls_address_key(const ls_shard *shard, const ls_path *path);
bool ls_address_is_loopback(const ls_path *path);

/* Whether the room belongs to this shard, and not to another worker's. */
bool ls_shard_owns_room(const ls_shard *shard, const char *room);

void ls_shard_send(ls_shard *shard, const ls_path *path, const uint8_t *datagram, size_t size);
void ls_shard_notify(ls_shard *shard, const ls_notice *notice);
bool ls_shard_submit(ls_shard *shard, const ls_job *job);

#endif
