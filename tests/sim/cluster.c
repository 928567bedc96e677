#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "log/block.h"
#include "relay/session/directory.h"
#include "sim/world.h"

#define DISK_LATENCY_NS (300 * LS_US)
#define EXCHANGE_TIMEOUT_NS LS_SECOND

typedef struct waiting_datagram {
    ls_path path;
    size_t size;
    uint8_t data[LOCKSTEP_DATAGRAM_MAX];
} waiting_datagram;

typedef struct node_file {
    ls_wal_target target;
    char name[LS_STEM_SIZE];
    ls_buffer bytes;
} node_file;

typedef struct node_job {
    ls_job job;
    uint64_t due_ns;
} node_job;

typedef struct acknowledgement {
    uint8_t match_id[LOCKSTEP_MATCH_ID_SIZE];
    uint64_t due_ns;
} acknowledgement;

/* ---- A node's disk, on which a write is at once in its file ---- */

static ls_buffer *file_of(sim_node *node, ls_wal_target target, const char *name) {
    for (size_t i = 0; i < LS_ITEM_COUNT(&node->files, node_file); i++) {
        node_file *file = &LS_ITEMS(&node->files, node_file)[i];
        if (file->target == target && strcmp(file->name, name) == 0) {
            return &file->bytes;
        }
    }
    node_file *added = ls_buffer_grow(&node->files, sizeof *added);
    SIM_CHECK(node->world, added);
    *added = (node_file){.target = target};
    memcpy(added->name, name, strlen(name));
    return &added->bytes;
}

static ls_bytes bytes_of(const ls_buffer *buffer) {
    return (ls_bytes){buffer->data, buffer->size};
}

ls_bytes sim_node_replay(sim_node *node, const char *name) {
    return bytes_of(file_of(node, LS_TARGET_REPLAY, name));
}

static void write_entries(sim_node *node, const ls_job *job) {
    ls_wal_reader reader = ls_wal_reader_of(job->data, job->offset == 0);
    for (ls_wal_entry entry; ls_wal_read(&reader, &entry);) {
        ls_buffer *file = file_of(node, entry.target, entry.name);
        SIM_CHECK(node->world, entry.offset == file->size || (entry.offset < file->size && entry.truncates) ||
                                   entry.target == LS_TARGET_EVIDENCE);
        file->size = entry.offset;
        SIM_CHECK(node->world, ls_buffer_append(file, entry.data.data, entry.data.size));
    }
}

static void finish_jobs(sim_node *node) {
    sim_world *world = node->world;
    while (node->jobs.size > 0 && LS_ITEMS(&node->jobs, node_job)->due_ns <= world->now_ns) {
        ls_job job = LS_ITEMS(&node->jobs, node_job)->job;
        ls_buffer_consume(&node->jobs, sizeof(node_job));
        bool succeeded = true;
        if (job.type == LS_JOB_WRITE) {
            write_entries(node, &job);
        } else if (job.type == LS_JOB_READ) {
            ls_bytes replay = sim_node_replay(node, job.name);
            succeeded = job.offset + job.size <= replay.size;
            job.data = succeeded ? (ls_bytes){replay.data + job.offset, job.size} : (ls_bytes){0};
        }
        world->in_product = true;
        ls_shard_complete(node->shard, sim_instant(world), &job, succeeded);
        world->in_product = false;
    }
}

/* ---- A shard's outputs ---- */

static void on_send(void *context, const ls_path *path, ls_bytes datagram) {
    sim_node *node = context;
    node->world->cluster->running = node;
    sim_send_down(node->world, path, datagram);
}

static void on_notice(void *context, const ls_notice *notice) {
    sim_node *node = context;
    sim_world *world = node->world;
    bool was_in_product = world->in_product;
    world->in_product = false;
    sim_trace(world, "at %s:", node->relay.address);
    sim_note_notice(world, notice);
    sim_check_cluster_notice(node, notice);
    if (notice->type == LS_NOTICE_MATCH_SETTLED) {
        acknowledgement later = {.due_ns = world->now_ns + world->acknowledge_latency_ns};
        memcpy(later.match_id, notice->match_id, sizeof later.match_id);
        SIM_CHECK(world, ls_buffer_append(&node->acknowledgements, &later, sizeof later));
    }
    world->in_product = was_in_product;
}

static bool on_submit(void *context, const ls_job *job) {
    sim_node *node = context;
    node->world->in_product = false;
    node_job queued = {*job, node->world->now_ns + DISK_LATENCY_NS};
    SIM_CHECK(node->world, ls_buffer_append(&node->jobs, &queued, sizeof queued));
    node->world->in_product = true;
    return true;
}

static bool on_exchange(void *context, const ls_strings *arguments) {
    sim_node *node = context;
    sim_world *world = node->world;
    world->in_product = false;
    SIM_CHECK(world, node->step == SIM_IDLE);
    ls_buffer_clear(&node->request);
    SIM_CHECK(world, ls_buffer_append(&node->request, arguments->bytes.data, arguments->bytes.size));
    sim_note_request(node, false);
    node->step = SIM_TO_STORE;
    node->step_ns = world->now_ns + world->cluster->store.latency_ns;
    world->in_product = true;
    return true;
}

static bool on_probe(void *context, const char *address) {
    sim_node *node = context;
    snprintf(node->probed, sizeof node->probed, "%s", address);
    return true;
}

/* ---- Running a node ---- */

static bool is_running(const sim_node *node) {
    return node->shard && node->frozen_until_ns <= node->world->now_ns;
}

static sim_node *node_at(sim_world *world, const char *address) {
    sim_node *node = world->cluster->nodes;
    while (strcmp(node->relay.address, address) != 0) {
        SIM_CHECK(world, ++node < world->cluster->nodes + SIM_NODES);
    }
    return node;
}

/* A freeze does not hold up a request that has left. */
static void reach_store(sim_node *node) {
    sim_world *world = node->world;
    sim_store *store = &world->cluster->store;
    bool arrives = !store->is_down && !node->loses_requests;
    if (arrives) {
        sim_store_run(store, bytes_of(&node->request), &node->reply);
        node->asked_ns = world->now_ns;
        sim_note_request(node, true);
    }
    if (arrives && node->late_request.size > 0) {
        ls_strings unheard = {0};
        sim_store_run(store, bytes_of(&node->late_request), &unheard);
        ls_buffer_free(&unheard.bytes);
        ls_buffer_clear(&node->late_request);
    } else if (node->loses_requests && node->late_request.size == 0) {
        SIM_CHECK(world, ls_buffer_append(&node->late_request, node->request.data, node->request.size));
    }
    node->step = arrives && !node->loses_replies ? SIM_TO_RELAY : SIM_FAILING;
    node->step_ns = world->now_ns +
                    (node->step == SIM_TO_RELAY || store->is_down ? store->latency_ns : EXCHANGE_TIMEOUT_NS);
}

static void take_answers(sim_node *node) {
    sim_world *world = node->world;
    world->in_product = true;
    if (node->step > SIM_TO_STORE && node->step_ns <= world->now_ns) {
        ls_bytes reply = ls_strings_bytes(&node->reply);
        bool succeeded = node->step == SIM_TO_RELAY;
        node->step = SIM_IDLE;
        ls_shard_exchanged(node->shard, sim_instant(world), succeeded ? &reply : NULL);
        world->in_product = false;
        sim_check_confirmed(node);
    }
    const sim_node *probed = node->probed[0] ? node_at(world, node->probed) : NULL;
    if (probed && is_running(probed) && probed->deaf_to != SIM_ALL_PLAYERS &&
        probed->mute_to != SIM_ALL_PLAYERS) {
        ls_shard_probed(node->shard, sim_instant(world), node->probed);
    }
    node->probed[0] = '\0';
    for (; node->acknowledgements.size > 0 &&
           LS_ITEMS(&node->acknowledgements, acknowledgement)->due_ns <= world->now_ns;
         ls_buffer_consume(&node->acknowledgements, sizeof(acknowledgement))) {
        ls_shard_acknowledge(node->shard, LS_ITEMS(&node->acknowledgements, acknowledgement)->match_id);
    }
    world->in_product = false;
}

static void wake(sim_node *node) {
    uint64_t due_ns = node->inbox.size > 0 || node->probed[0] ? 0
                      : node->shard                           ? ls_shard_deadline(node->shard)
                                                              : LS_NEVER;
    due_ns = node->jobs.size > 0 ? ls_min(due_ns, LS_ITEMS(&node->jobs, node_job)->due_ns) : due_ns;
    due_ns = node->step > SIM_TO_STORE ? ls_min(due_ns, node->step_ns) : due_ns;
    if (node->acknowledgements.size > 0) {
        due_ns = ls_min(due_ns, LS_ITEMS(&node->acknowledgements, acknowledgement)->due_ns);
    }
    due_ns = ls_max(due_ns, node->frozen_until_ns);
    ls_timers_move(&node->world->timers, &node->timer,
                   node->step == SIM_TO_STORE ? ls_min(due_ns, node->step_ns) : due_ns);
}

void sim_cluster_wake(sim_world *world) {
    for (size_t i = 0; i < SIM_NODES; i++) {
        wake(&world->cluster->nodes[i]);
    }
}

static void run_node(ls_timer *timer) {
    sim_node *node = LS_OWNER(timer, sim_node, timer);
    sim_world *world = node->world;
    if (node->step == SIM_TO_STORE && node->step_ns <= world->now_ns) {
        reach_store(node);
    }
    if (is_running(node)) {
        for (; node->inbox.size > 0; ls_buffer_consume(&node->inbox, sizeof(waiting_datagram))) {
            const waiting_datagram *first = LS_ITEMS(&node->inbox, waiting_datagram);
            world->in_product = true;
            ls_shard_receive(node->shard, sim_instant(world), &first->path,
                             (ls_bytes){first->data, first->size});
            world->in_product = false;
        }
        finish_jobs(node);
        take_answers(node);
        world->in_product = true;
        ls_shard_run(node->shard, sim_instant(world));
        world->in_product = false;
        SIM_CHECK(world, ls_shard_deadline(node->shard) > world->now_ns);
        sim_note_exposure(node);
        sim_collect_answers(world);
        if (ls_shard_is_drained(node->shard) && node->acknowledgements.size == 0 && node->jobs.size == 0) {
            sim_node_kill(node);
        }
    }
    wake(node);
}

/* ---- The network ---- */

/* The address that games give is like a name that leads to any relay which is up, and is looked up for each
 * path. */
static sim_node *front_door(const sim_player *player) {
    sim_node *nodes = player->world->cluster->nodes;
    size_t first =
        (size_t)(sim_mix(player->index + 1, lockstep_client_path_generation(player->client)) % SIM_NODES);
    for (size_t i = 0; i < SIM_NODES; i++) {
        if (nodes[(first + i) % SIM_NODES].shard) {
            return &nodes[(first + i) % SIM_NODES];
        }
    }
    return nodes;
}

bool sim_cluster_depart(sim_player *player, bool upward, ls_bytes datagram, sim_cargo *cargo) {
    sim_world *world = player->world;
    uint64_t bit = UINT64_C(1) << player->index % 64;
    if (!upward) {
        sim_load_cargo(world->cluster->running, datagram, cargo);
        return !(cargo->node->mute_to & bit);
    }
    const lockstep_relay *relay = lockstep_client_relay(player->client);
    uint32_t generation = lockstep_client_path_generation(player->client) + 1;
    if (!relay && player->door_generation != generation) {
        player->door = player->door_generation || !player->door ? front_door(player) : player->door;
        player->door_generation = generation;
    }
    *cargo = (sim_cargo){.node = relay ? node_at(world, relay->address) : player->door};
    return !(cargo->node->deaf_to & bit);
}

bool sim_cluster_arrive(sim_player *player, bool upward, const sim_cargo *cargo, const ls_path *path,
                        ls_bytes datagram) {
    sim_node *node = cargo->node;
    if (!upward) {
        sim_check_cargo(player, datagram, cargo);
    } else if (node->shard) {
        waiting_datagram *added = ls_buffer_grow(&node->inbox, sizeof *added);
        SIM_CHECK(node->world, added);
        added->path = *path;
        added->size = datagram.size;
        memcpy(added->data, datagram.data, datagram.size);
        wake(node);
    }
    return !upward;
}

/* ---- Starting and stopping ---- */

static void focus_on_any(sim_world *world) {
    for (size_t i = 0; !world->relay && i < SIM_NODES; i++) {
        world->relay = world->cluster->nodes[i].shard;
    }
}

void sim_node_start(sim_node *node) {
    sim_world *world = node->world;
    uint8_t seed[LS_SEED_SIZE] = {0};
    ls_put_be(seed, seeded_64(&world->random), 8);
    sim_trace(world, "%s starts", node->relay.address);
    node->shard = ls_shard_create(&world->settings, &world->secrets, seed,
                                  (ls_shard_output){node, on_send, on_notice, on_submit, NULL});
    SIM_CHECK(world, node->shard && ls_shard_join_cluster(node->shard, "sim:", &node->relay,
                                                          (ls_cluster_output){node, on_exchange, on_probe}));
    ls_shard_restore_spent_rooms(node->shard, sim_instant(world),
                                 bytes_of(file_of(node, LS_TARGET_SPENT_ROOMS, "")));
    for (size_t i = 0; i < LS_ITEM_COUNT(&node->files, node_file); i++) {
        node_file state = LS_ITEMS(&node->files, node_file)[i];
        if (state.target == LS_TARGET_STATE && state.bytes.size > LS_FILE_HEADER_SIZE) {
            ls_saved_match saved = {state.name, bytes_of(&state.bytes), sim_node_replay(node, state.name),
                                    LS_SHUTDOWN_CRASH};
            SIM_CHECK(world, ls_shard_restore(node->shard, sim_instant(world), &saved) == LS_RESTORED);
        }
    }
    world->in_product = false;
    world->misdated_ns = world->clock_gains_ns;
    focus_on_any(world);
    wake(node);
}

static void end_process(sim_node *node, bool loses_disk) {
    sim_world *world = node->world;
    sim_trace(world, "%s is gone%s", node->relay.address, loses_disk ? ", with its disk" : "");
    sim_note_death(node, loses_disk);
    world->relay = world->relay == node->shard ? NULL : world->relay;
    ls_shard_destroy(node->shard);
    node->shard = NULL;
    node->step = SIM_IDLE;
    node->frozen_until_ns = 0;
    node->is_draining = false;
    node->probed[0] = '\0';
    ls_buffer_clear(&node->inbox);
    ls_buffer_clear(&node->jobs);
    ls_buffer_clear(&node->acknowledgements);
    for (size_t i = 0; loses_disk && i < LS_ITEM_COUNT(&node->files, node_file); i++) {
        ls_buffer_free(&LS_ITEMS(&node->files, node_file)[i].bytes);
    }
    focus_on_any(world);
    wake(node);
}

void sim_node_kill(sim_node *node) {
    end_process(node, false);
}

void sim_node_lose_host(sim_node *node) {
    end_process(node, true);
}

void sim_node_drain(sim_node *node) {
    sim_trace(node->world, "%s drains", node->relay.address);
    node->is_draining = true;
    ls_shard_drain(node->shard, sim_instant(node->world));
    node->world->in_product = false;
    wake(node);
}

void sim_cluster_start(sim_world *world) {
    sim_kill_server(world);
    sim_cluster *cluster = world->cluster = calloc(1, sizeof *cluster);
    SIM_CHECK(world, cluster);
    sim_store_open(&cluster->store, world);
    for (size_t i = 0; i < SIM_NODES; i++) {
        sim_node *node = &cluster->nodes[i];
        node->world = world;
        snprintf(node->relay.address, sizeof node->relay.address, "relay-%zu:7777", i);
        SIM_CHECK(world, ls_timers_add(&world->timers, &node->timer, run_node));
        sim_node_start(node);
    }
    sim_run(world, 2100 * LS_MS);
}

void sim_cluster_heal(sim_world *world) {
    sim_store *store = &world->cluster->store;
    store->is_down = store->is_full = false;
    store->latency_ns = 200 * LS_US;
    for (sim_node *node = world->cluster->nodes; node < world->cluster->nodes + SIM_NODES; node++) {
        node->loses_requests = node->loses_replies = false;
        node->deaf_to = node->mute_to = 0;
        if (!node->shard) {
            sim_node_start(node);
        }
    }
}

void sim_cluster_lose_data(sim_world *world, const char *how) {
    const ls_buffer *lineages = &world->cluster->lineages;
    sim_trace(world, "the store loses data: %s", how);
    sim_store_call(&world->cluster->store, how);
    world->cluster->forgot_ns = world->now_ns;
    for (size_t i = 0; i < LS_ITEM_COUNT(lineages, sim_lineage *); i++) {
        sim_lineage *lineage = LS_ITEMS(lineages, sim_lineage *)[i];
        sim_ledger *ledger = sim_ledger_of(world, lineage->id);
        lineage->is_exposed = lineage->was_forgotten = lineage->was_ever_forgotten = true;
        const ls_shard *owner = lineage->owner ? lineage->owner->shard : NULL;
        lineage->is_excused |= !owner || !ls_directory_by_id(owner, lineage->id);
        if (ledger) {
            ledger->inputs_kept = 0;
        }
    }
}

void sim_cluster_free(sim_world *world) {
    sim_cluster *cluster = world->cluster;
    for (sim_node *node = cluster->nodes; node < cluster->nodes + SIM_NODES; node++) {
        sim_node_lose_host(node);
        ls_buffer *buffers[] = {
            &node->inbox,   &node->files,        &node->jobs,       &node->acknowledgements,
            &node->request, &node->late_request, &node->reply.bytes};
        for (size_t i = 0; i < LS_COUNT(buffers); i++) {
            ls_buffer_free(buffers[i]);
        }
        ls_timers_remove(&world->timers, &node->timer);
    }
    for (size_t i = 0; i < LS_ITEM_COUNT(&cluster->lineages, sim_lineage *); i++) {
        free(LS_ITEMS(&cluster->lineages, sim_lineage *)[i]);
    }
    ls_buffer_free(&cluster->lineages);
    sim_store_close(&cluster->store);
    free(cluster);
    world->cluster = NULL;
}

/* ---- The operator ---- */

sim_node *sim_owner_of(sim_world *world, const char *name) {
    sim_node *found = NULL;
    for (sim_node *node = world->cluster->nodes; node < world->cluster->nodes + SIM_NODES; node++) {
        const ls_room *room = node->shard ? ls_directory_latest(node->shard, name) : NULL;
        const sim_node *owner = room ? sim_lineage_of(world, room->match->origin.id)->owner : NULL;
        found = room && (!owner || owner == node) && (!found || room->phase != LS_ENDED) ? node : found;
    }
    return found;
}

static sim_node *node_with(sim_world *world, const ls_shard *shard) {
    sim_node *node = world->cluster->nodes;
    while (node->shard != shard) {
        node++;
    }
    return node;
}

bool sim_focus(sim_world *world, const char *room, bool opens) {
    if (!world->cluster) {
        return true;
    }
    sim_node *node = &world->cluster->nodes[seeded_below(&world->random, SIM_NODES)];
    node = node->shard || !world->relay ? node : node_with(world, world->relay);
    ls_inquiry inquiry = {.room = room, .opens = opens};
    for (int tries = 0; tries < 50 && is_running(node); tries++) {
        ls_whereabouts answer = ls_shard_locate(node->shard, sim_instant(world), &inquiry);
        if (answer == LS_HERE) {
            /* The ledger cannot follow a command to a former owner. */
            world->relay = node->shard;
            return !ls_directory_latest(node->shard, room) || sim_owner_of(world, room) == node;
        }
        if (answer == LS_ELSEWHERE) {
            node = node_at(world, inquiry.relay.address);
            inquiry.since = 0;
        }
        wake(node);
        sim_run(world, 2 * LS_MS);
    }
    return false;
}
