/* The contract on a cluster: a match has one owner, and loses a frame that somebody saw only if the store
 * could not have had it. */
#include <stdlib.h>
#include <string.h>

#include "relay/cluster/quorum.h"
#include "relay/session/capacity.h"
#include "relay/session/directory.h"
#include "relay/session/member.h"
#include "sim/world.h"
#include "storage/files.h"

static size_t lineage_count(const sim_world *world) {
    return LS_ITEM_COUNT(&world->cluster->lineages, sim_lineage *);
}

static sim_lineage *lineage_at(const sim_world *world, size_t index) {
    return LS_ITEMS(&world->cluster->lineages, sim_lineage *)[index];
}

sim_lineage *sim_lineage_of(sim_world *world, const uint8_t *match_id) {
    for (size_t i = lineage_count(world); i-- > 0;) {
        if (memcmp(lineage_at(world, i)->id, match_id, LOCKSTEP_MATCH_ID_SIZE) == 0) {
            return lineage_at(world, i);
        }
    }
    sim_lineage *lineage = calloc(1, sizeof *lineage);
    SIM_CHECK(world, lineage && ls_buffer_append(&world->cluster->lineages, &lineage, sizeof(sim_lineage *)));
    memcpy(lineage->id, match_id, sizeof lineage->id);
    lineage->is_exposed = true;
    return lineage;
}

static uint32_t *tenure_at(sim_lineage *lineage, const sim_node *node) {
    return &lineage->tenure_of[node - node->world->cluster->nodes];
}

/* ---- Frames ---- */

static void note_dead_frames(sim_world *world, const sim_lineage *lineage) {
    bool store_may_have_lacked_them = lineage->is_excused;
    SIM_CHECK(world, store_may_have_lacked_them);
    sim_trace(world, "somebody has seen frames that the match goes on without");
    world->cluster->has_dead_frames = true;
}

void sim_note_request(sim_node *node, bool has_arrived) {
    for (size_t i = 0; i < lineage_count(node->world); i++) {
        sim_lineage *lineage = lineage_at(node->world, i);
        uint64_t *offered = &lineage->offered[node - node->world->cluster->nodes];
        const ls_room *room = ls_directory_by_id(node->shard, lineage->id);
        *offered = has_arrived || !room ? *offered : room->log.submitted_offset;
        lineage->stored = has_arrived ? ls_max(lineage->stored, *offered) : lineage->stored;
    }
}

static void check_stored(const sim_node *node, const ls_room *room, const sim_cargo *cargo) {
    const sim_lineage *lineage = cargo->lineage;
    bool must_wait = lineage->owner == node && !lineage->is_exposed && room->log.copy.is_kept &&
                     !ls_cluster_is_behind(node->shard) && !sim_has_dead_frames(node->world);
    bool is_in_the_store = !must_wait || cargo->offset <= lineage->stored;
    SIM_CHECK(node->world, is_in_the_store);
}

void sim_load_cargo(sim_node *node, ls_bytes datagram, sim_cargo *cargo) {
    const ls_connection *connection =
        datagram.data[1] == LS_DATA
            ? ls_map_get(&node->shard->connections, ls_header_read(datagram.data).connection)
            : NULL;
    *cargo = (sim_cargo){.node = node};
    if (connection && connection->member && !ls_room_is_inherited(connection->member->room)) {
        cargo->lineage = sim_lineage_of(node->world, connection->member->room->match->origin.id);
        cargo->tenure = *tenure_at(cargo->lineage, node);
        cargo->offset = connection->link.senders[LS_STREAM_GAME].sent;
        cargo->lineage->is_excused |=
            cargo->tenure < cargo->lineage->tenure && ls_cluster_is_behind(node->shard);
        check_stored(node, connection->member->room, cargo);
    }
}

void sim_check_cargo(sim_player *player, ls_bytes datagram, const sim_cargo *cargo) {
    sim_lineage *lineage = cargo->lineage;
    if (!lineage || sim_has_dead_frames(player->world) ||
        ls_header_read(datagram.data).connection != player->last_packet[true] >> 32) {
        return;
    }
    if (cargo->tenure < lineage->tenure && cargo->offset > lineage->starts[cargo->tenure + 1]) {
        note_dead_frames(player->world, lineage);
    }
    lineage->seen = ls_max(lineage->seen, cargo->offset);
}

/* ---- Owners ---- */

static void change_hands(sim_node *node, sim_lineage *lineage, const ls_room *room) {
    sim_world *world = node->world;
    sim_ledger *ledger = sim_ledger_of(world, lineage->id);
    SIM_CHECK(world, ledger && lineage->tenure + 1 < SIM_TENURES_MAX);
    lineage->is_excused |= lineage->is_exposed || !room->ownership.has_majority;
    lineage->owner = node;
    lineage->changed_ns = world->now_ns;
    *tenure_at(lineage, node) = ++lineage->tenure;
    lineage->starts[lineage->tenure] = room->log.restored_offset;
    ledger->inputs_known = ledger->inputs_kept;
    ledger->is_tampered_with |= lineage->was_forgotten;
    world->misdated_ns = world->clock_gains_ns;
    sim_forget_promises(world, NULL, ledger);
    if (lineage->seen > room->log.restored_offset) {
        note_dead_frames(world, lineage);
    }
}

/* Its replay must now be whole, wherever the match began. */
static void keep_replay(sim_node *node, const ls_notice *notice) {
    sim_world *world = node->world;
    sim_recording *recording = sim_recording_of(world, notice->match_id);
    ls_bytes replay = sim_node_replay(node, notice->replay);
    if (!recording->name[0]) {
        memcpy(recording->name, notice->replay, strlen(notice->replay));
        sim_file_add(world, &recording->replay, ls_replay_file(notice->replay));
    }
    ls_buffer_clear(&recording->replay.bytes);
    recording->replay.exists = true;
    SIM_CHECK(world, ls_buffer_append(&recording->replay.bytes, replay.data, replay.size));
}

void sim_check_cluster_notice(sim_node *node, const ls_notice *notice) {
    sim_world *world = node->world;
    sim_lineage *lineage = notice->match_id ? sim_lineage_of(world, notice->match_id) : NULL;
    if (!lineage || world->cluster->has_dead_frames) {
        return;
    }
    sim_ledger *ledger = sim_ledger_of(world, notice->match_id);
    bool ends = notice->type == LS_NOTICE_MATCH_ENDED || notice->type == LS_NOTICE_MATCH_SETTLED;
    lineage->owner = lineage->owner ? lineage->owner : node;
    lineage->has_started |= notice->type == LS_NOTICE_MATCH_STARTED && notice->is_recorded;
    lineage->is_announced |=
        notice->type == LS_NOTICE_MATCH_SETTLED || notice->type == LS_NOTICE_MATCH_FAILED;
    lineage->is_excused |= notice->type == LS_NOTICE_UNRECORDED;
    if (notice->type == LS_NOTICE_MATCH_TAKEN) {
        change_hands(node, lineage, ls_directory_by_id(node->shard, notice->match_id));
    } else if (notice->type == LS_NOTICE_JOINED) {
        sim_check_notice(world, notice);
    } else if (ends && !ledger->is_tampered_with) {
        bool has_one_outcome =
            !ledger->cause || (notice->cause == ledger->cause && notice->outcome == ledger->outcome);
        SIM_CHECK(world, has_one_outcome);
        SIM_CHECK(world, notice->cause != LOCKSTEP_END_INTERRUPTED || lineage->is_excused);
        ledger->cause = notice->cause;
        ledger->outcome = notice->outcome;
    }
    if (notice->type == LS_NOTICE_MATCH_SETTLED && notice->is_recorded) {
        keep_replay(node, notice);
        ledger->settlings++;
    }
}

static const ls_room *room_at(const sim_node *node, const sim_lineage *lineage) {
    const ls_room *room = node->shard ? ls_directory_by_id(node->shard, lineage->id) : NULL;
    return room && !ls_room_is_inherited(room) ? room : NULL;
}

void sim_note_exposure(sim_node *node) {
    const ls_cluster *cluster = node->shard->cluster;
    bool is_stalled = true;
    for (const sim_node *each = node->world->cluster->nodes;
         is_stalled && each < node->world->cluster->nodes + SIM_NODES; each++) {
        is_stalled = !each->shard || !ls_capacity_is_open(each->shard);
    }
    for (size_t i = 0; i < node->shard->rooms.count; i++) {
        const ls_room *room = ls_directory_at(node->shard, i);
        is_stalled |= ls_room_is_inherited(room) && room->ownership.is_stalled;
    }
    node->world->cluster->stalled_ns = is_stalled ? node->world->now_ns : node->world->cluster->stalled_ns;
    for (size_t i = 0;
         (ls_cluster_is_behind(node->shard) || cluster->is_full) && i < lineage_count(node->world); i++) {
        sim_lineage *lineage = lineage_at(node->world, i);
        lineage->is_exposed |= lineage->owner == node;
        lineage->behind_ns = lineage->owner == node ? node->world->now_ns : lineage->behind_ns;
    }
}

void sim_check_confirmed(sim_node *node) {
    sim_world *world = node->world;
    const ls_cluster *cluster = node->shard->cluster;
    for (size_t i = 0;
         cluster->acknowledged == cluster->serial && !sim_has_dead_frames(world) && i < lineage_count(world);
         i++) {
        sim_lineage *lineage = lineage_at(world, i);
        const ls_room *room = room_at(node, lineage);
        if (!room) {
            continue;
        }
        /* A reply that was under way through the change of hands proves nothing. */
        bool is_fresh = node->asked_ns > lineage->changed_ns;
        bool is_confirmed = is_fresh && ls_cluster_has_confirmed(room) && room->ownership.was_copied;
        bool has_one_owner =
            !is_confirmed || !lineage->owner || lineage->owner == node || lineage->was_ever_forgotten;
        SIM_CHECK(world, has_one_owner);
        if (is_confirmed && lineage->owner && lineage->owner != node) { /* the store has lost the epoch */
            sim_ledger_of(world, lineage->id)->is_tampered_with = true;
        }
        if (lineage->owner == node && node->asked_ns > world->cluster->forgot_ns) {
            bool is_stored = room->log.copy.is_kept && is_confirmed && !ls_cluster_is_behind(node->shard);
            lineage->is_exposed = !is_stored && (lineage->is_exposed || !room->log.copy.is_kept ||
                                                 room->log.copy.replay_stored < room->log.copy.replay_start);
            lineage->was_forgotten &= !is_stored;
        }
    }
}

void sim_note_death(sim_node *node, bool loses_disk) {
    sim_world *world = node->world;
    sim_forget_promises(world, node->shard, NULL);
    for (size_t i = 0; node->shard && i < node->shard->rooms.count; i++) { /* a new lobby has had no notice */
        sim_lineage *lineage = sim_lineage_of(world, ls_directory_at(node->shard, i)->match->origin.id);
        lineage->owner = lineage->owner ? lineage->owner : node;
    }
    for (size_t i = 0; i < lineage_count(world); i++) {
        sim_lineage *lineage = lineage_at(world, i);
        sim_ledger *ledger = sim_ledger_of(world, lineage->id);
        if (lineage->owner == node && ledger) {
            lineage->is_excused |= lineage->is_exposed && loses_disk;
            lineage->is_exposed |= !loses_disk; /* its successor uploads the copy afresh */
            ledger->inputs_known = ledger->inputs_kept;
        }
    }
}

void sim_check_cluster_close(sim_player *player) {
    sim_world *world = player->world;
    bool is_lost =
        player->reason == LOCKSTEP_REASON_MATCH_GONE || player->reason == LOCKSTEP_REASON_MATCH_INTERRUPTED;
    if (is_lost && player->history && player->history->settings.record) {
        const sim_lineage *lineage = sim_lineage_of(world, player->history->id);
        bool may_have_had_no_copy = lineage->behind_ns + LS_SECOND >= player->closed_ns;
        SIM_CHECK(world, may_have_had_no_copy || lineage->is_excused || lineage->is_announced ||
                             lineage->was_ever_forgotten || world->has_lacked_memory);
    }
}

bool sim_cluster_has_announced_all(const sim_world *world) {
    for (size_t i = 0; i < lineage_count(world); i++) {
        const sim_lineage *lineage = lineage_at(world, i);
        if (lineage->has_started && !lineage->is_announced && !lineage->is_excused &&
            !world->has_lacked_memory) {
            return false;
        }
    }
    return true;
}
