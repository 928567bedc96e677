/* Three relays and a store, in the place of the world's one relay. Their disks are simple and sound, since
 * disk.h covers those faults. world->relay is the relay that the operator last turned to. */
#ifndef TESTS_SIM_CLUSTER_H
#define TESTS_SIM_CLUSTER_H

#include "relay/cluster.h"
#include "sim/contract.h"
#include "sim/store.h"

#define SIM_NODES 3
#define SIM_TENURES_MAX 128
#define SIM_ALL_PLAYERS UINT64_MAX

typedef enum sim_exchange_step {
    SIM_IDLE,
    SIM_TO_STORE,
    SIM_TO_RELAY,
    SIM_FAILING
} sim_exchange_step;

/* A test sets the first group, at any time. */
typedef struct sim_node {
    uint64_t frozen_until_ns;
    bool loses_requests; /* to the store */
    bool loses_replies;
    uint64_t deaf_to; /* a bit for each player, by its index modulo 64 */
    uint64_t mute_to;

    sim_world *world;
    ls_relay_address relay;
    ls_shard *shard; /* NULL while it is down */
    ls_timer timer;
    ls_buffer inbox;
    ls_buffer files;
    ls_buffer jobs;
    ls_buffer acknowledgements;
    bool is_draining;
    sim_exchange_step step;
    uint64_t step_ns;
    uint64_t asked_ns; /* when the store ran the latest request */
    ls_buffer request;
    ls_buffer late_request; /* one that timed out, and reaches the store after the next */
    ls_strings reply;
    char probed[LS_RELAY_ADDRESS_MAX + 1];
} sim_node;

/* What the contract knows of one match's owners. A tenure is the time from one change of hands to the next.
 */
typedef struct sim_lineage {
    uint8_t id[LOCKSTEP_MATCH_ID_SIZE];
    uint32_t tenure;
    uint32_t tenure_of[SIM_NODES];
    const sim_node *owner;
    uint64_t starts[SIM_TENURES_MAX]; /* the log's offset at the start of each */
    uint64_t offered[SIM_NODES];      /* the log's end when each node's latest request left */
    uint64_t stored;                  /* the furthest of those that has reached the store */
    uint64_t seen;                    /* the furthest offset that has reached a member */
    bool is_exposed;                  /* the store may lack what members have seen */
    bool was_forgotten;               /* the store lost data, and the owner has not told it again */
    bool was_ever_forgotten;
    uint64_t changed_ns;
    uint64_t behind_ns; /* when its owner last ran while behind, or with a full store */
    bool is_excused;    /* it lost its owner while it was exposed, or most of its players too */
    bool has_started;
    bool is_announced; /* as settled or failed */
} sim_lineage;

/* What a datagram carries besides its bytes. */
typedef struct sim_cargo {
    sim_node *node;
    sim_lineage *lineage; /* this and the rest only for DATA to a member */
    uint32_t tenure;
    uint64_t offset;
} sim_cargo;

typedef struct sim_cluster {
    sim_node nodes[SIM_NODES];
    sim_store store;
    sim_node *running;
    uint64_t stalled_ns; /* when no relay last had capacity, or an heir too few players */
    uint64_t forgot_ns;  /* when the store last lost data */
    ls_buffer lineages;  /* sim_lineage * */
    /* A few members have seen frames that the surviving history lacks. The contract on one history cannot
     * follow that, so members take no more frames. */
    bool has_dead_frames;
} sim_cluster;

/* ---- cluster.c ---- */

/* Call it before anybody joins. Runs until the relays know each other, and rooms can open. */
void sim_cluster_start(sim_world *world);
void sim_cluster_free(sim_world *world);

/* A kill keeps the disk, and the loss of a host does not. A start restores from the disk. */
void sim_node_kill(sim_node *node);
void sim_node_lose_host(sim_node *node);
void sim_node_start(sim_node *node);

/* The node exits once it is drained. */
void sim_node_drain(sim_node *node);

/* Ends every fault but a freeze, and starts the relays that are down. */
void sim_cluster_heal(sim_world *world);

/* The store comes back empty, or with `go_back` as it was at the last `save`. */
void sim_cluster_lose_data(sim_world *world, const char *how);

/* The owner of the room's latest match, or NULL. */
sim_node *sim_owner_of(sim_world *world, const char *name);

/* Finds the room as an API would, and makes its relay world->relay. False if that takes too long. Always true
 * without a cluster. */
bool sim_focus(sim_world *world, const char *room, bool opens);

/* A match's replay on that node's disk. */
ls_bytes sim_node_replay(sim_node *node, const char *name);

/* For world.c. The first two give false for a datagram that is lost, or that the cluster has taken. */
bool sim_cluster_depart(sim_player *player, bool upward, ls_bytes datagram, sim_cargo *cargo);
bool sim_cluster_arrive(sim_player *player, bool upward, const sim_cargo *cargo, const ls_path *path,
                        ls_bytes datagram);
void sim_cluster_wake(sim_world *world);

/* ---- contract_cluster.c ---- */

sim_lineage *sim_lineage_of(sim_world *world, const uint8_t *match_id);
void sim_load_cargo(sim_node *node, ls_bytes datagram, sim_cargo *cargo);
void sim_check_cargo(sim_player *player, ls_bytes datagram, const sim_cargo *cargo);
/* When a node's request leaves, and when it reaches the store. */
void sim_note_request(sim_node *node, bool has_arrived);

void sim_check_cluster_notice(sim_node *node, const ls_notice *notice);

/* After each run of a node, after each reply from the store, and when its process ends. */
void sim_note_exposure(sim_node *node);
void sim_check_confirmed(sim_node *node);
void sim_note_death(sim_node *node, bool loses_disk);

/* That a member lost its match only if the store could not have saved it. */
void sim_check_cluster_close(sim_player *player);

/* Whether every match that started is announced, or excused. */
bool sim_cluster_has_announced_all(const sim_world *world);

#endif
