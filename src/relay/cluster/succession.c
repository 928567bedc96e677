#include "relay/cluster/succession.h"

#include <string.h>

#include "relay/cluster/quorum.h"
#include "relay/restore.h"
#include "relay/session/directory.h"
#include "relay/session/phases.h"
#include "relay/session/seating.h"

#define PROBE_NS (1500 * LS_MS)
#define HEIR_WAIT_NS (2 * LS_SECOND) /* a relay that has only just started is not listed yet */
#define MOVES_MAX 16                 /* at one time in a drain, so that their handshakes do not queue */

static void set_state(ls_room *room, ls_ownership_state state) {
    room->ownership.state = state;
    room->ownership.since_ns = room->shard->now.ns;
    ls_cluster_touch(room, true);
    ls_room_wake(room);
}

static void send_members_to_peer(ls_room *room, uint32_t epoch) {
    LS_EACH_MEMBER(room, member) {
        ls_seating_redirect(member, &room->ownership.peer.relay, epoch);
    }
}

/* ---- The owner ---- */

static const char *obstacle(const ls_room *room) {
    if (!room->log.copy.is_kept || room->log.copy.state.size == 0) {
        return "the match has no copy in Redis, since it is not recorded, is too large or has no player yet";
    }
    if (room->ownership.state != LS_OWNED || room->phase == LS_ENDED || room->match->is_unconfirmed) {
        return "the match has ended, or is changing hands or being restored";
    }
    if (ls_cluster_is_behind(room->shard) || room->shard->cluster->is_full) {
        return "Redis is slow, down or full";
    }
    LS_EACH_MEMBER(room, member) {
        if (member->connection && !member->follows && member->role != LS_ROLE(SPECTATOR)) {
            return "a player's client is too old to follow a move";
        }
    }
    return ls_quorum_has_majority(room) ? NULL : "most of its players are not connected";
}

const char *ls_succession_give(ls_room *room, const char *address) {
    const char *problem = room->shard->cluster ? obstacle(room) : "this relay is in no cluster";
    if (problem) {
        return problem;
    }
    const ls_node *heir = ls_cluster_choose(room->shard, room->match->origin.room, address);
    if (!heir) {
        return address ? "no other relay with spare capacity has that address"
                       : "no other relay has spare capacity";
    }
    room->ownership.peer = *heir;
    set_state(room, LS_GIVING);
    return NULL;
}

void ls_succession_watch(ls_room *room) {
    const ls_ownership *ownership = &room->ownership;
    bool is_leaving = ownership->state == LS_GIVING || ownership->state == LS_GIVEN;
    if (is_leaving && (room->shard->now.ns - ownership->since_ns >= LS_GATHER_NS || room->is_closed)) {
        set_state(room, LS_OWNED);
    }
}

void ls_succession_given(ls_room *room) {
    set_state(room, LS_GIVEN);
    send_members_to_peer(room, ls_quorum_epoch(room) + 1); /* so the heir can count them at once */
}

static void void_answers(const ls_room *room) {
    ls_shard *shard = room->shard;
    ls_void_answer answer = {.first_lsn = shard->wal.gate + 1, .last_lsn = room->ownership.answered_lsn};
    ls_buffer *answers = &shard->cluster->void_answers;
    memcpy(answer.match_id, room->match->origin.id, sizeof answer.match_id);
    if (answer.last_lsn > shard->wal.gate && ls_buffer_append(answers, &answer, sizeof answer) &&
        LS_ITEM_COUNT(answers, ls_void_answer) > LS_UNCLAIMED_MAX) {
        ls_buffer_consume(answers, sizeof answer);
    }
}

void ls_succession_lose(ls_room *room) {
    ls_shard *shard = room->shard;
    ls_ownership *ownership = &room->ownership;
    bool was_given = ownership->state == LS_GIVEN;
    if (!ls_room_is_inherited(room)) {
        shard->counters.moved += was_given;
        shard->counters.fenced += !was_given;
        ls_room_notify(room, (ls_notice){.type = was_given ? LS_NOTICE_MATCH_MOVED : LS_NOTICE_MATCH_FENCED,
                                         .detail = was_given ? ownership->peer.relay.address : NULL});
    }
    void_answers(room);
    /* The replay of a result that was announced here stays beside that result. */
    if (room->phase != LS_ENDED || room->notices.size > 0) {
        ls_commit_log_remove_replay(&room->log, &shard->wal, shard->now.ns);
    }
    ls_commit_log_remove_state(&room->log, &shard->wal, shard->now.ns);
    ownership->is_lost = true;
    /* The new owner's listing was passed over while the room was here. */
    shard->cluster->rereads_feed = true;
    shard->cluster->fed_serial = 0;
    ls_phases_discard(room);
}

/* Backwards, since a lobby that closes leaves the directory. */
static void close_lobbies_without_heir(ls_shard *shard) {
    for (size_t left = shard->rooms.count; left > 0; left--) {
        ls_room *room = ls_directory_at(shard, left - 1);
        if (room->ownership.state == LS_OWNED && ls_room_is_closed_by_drain(room) &&
            !ls_cluster_choose(shard, room->match->origin.room, NULL)) {
            ls_phases_close(room, LOCKSTEP_REASON_DRAINING);
        }
    }
}

void ls_succession_drain(ls_shard *shard) {
    if (shard->now.ns - shard->cluster->drain_since_ns >= HEIR_WAIT_NS) {
        close_lobbies_without_heir(shard);
    }
    size_t moving = 0;
    for (size_t i = 0; i < shard->rooms.count; i++) {
        ls_ownership_state state = ls_directory_at(shard, i)->ownership.state;
        moving += state == LS_GIVING || state == LS_GIVEN;
    }
    /* From a random room on, so that some which keep failing do not take every turn. */
    size_t first = (size_t)ls_random_nonzero(&shard->random);
    for (size_t i = 0; i < shard->rooms.count && moving < MOVES_MAX; i++) {
        moving += !ls_succession_give(
            ls_directory_at(shard, (first % shard->rooms.count + i) % shard->rooms.count), NULL);
    }
}

/* ---- The heir ---- */

/* The time after which the owner itself would have given the match up, had all of its players gone. */
static void wait_for_owner(ls_room *room) {
    const ls_room_settings *settings = &room->match->settings;
    room->ownership.give_up_ns =
        room->shard->now.ns +
        ls_excess(settings->disconnect_timeout_ns + settings->abandon_timeout_ns, PROBE_NS);
    room->ownership.is_probing = false;
}

void ls_succession_inherit(ls_shard *shard, const ls_inheritance *copy) {
    ls_saved_match saved = {
        copy->name, copy->state, {copy->replay.data, copy->replay.size}, LS_SHUTDOWN_CRASH};
    ls_room *room = NULL;
    if (ls_restore(shard, &saved, copy->match_id, &room) != LS_RESTORED) {
        return;
    }
    ls_ownership *ownership = &room->ownership;
    memcpy(ownership->stamp, copy->stamp, sizeof ownership->stamp);
    room->log.copy.epoch = copy->epoch;
    room->log.copy.replay_stored = room->log.replay_size;
    room->deserted_ns = ls_shard_awake_ns(shard);
    wait_for_owner(room);
    set_state(room, LS_HEIR);
    if (!ls_commit_log_write_replay(&room->log, &shard->wal, shard->now.ns, saved.replay)) {
        ls_succession_lose(room);
    }
}

/* An owner that only the store cannot hear may be playing on, so it is asked before its match is given up. */
static bool has_given_up_on_owner(ls_room *room) {
    const ls_cluster *cluster = room->shard->cluster;
    ls_ownership *ownership = &room->ownership;
    if (room->shard->now.ns < ownership->give_up_ns || ownership->is_probing) {
        return room->shard->now.ns >= ownership->give_up_ns;
    }
    ownership->is_probing = true;
    ownership->give_up_ns = room->shard->now.ns + PROBE_NS;
    bool is_replaced = false;
    for (size_t i = 0; i < LS_ITEM_COUNT(&cluster->nodes, ls_node); i++) {
        is_replaced |=
            strcmp(LS_ITEMS(&cluster->nodes, ls_node)[i].relay.address, ownership->peer.relay.address) == 0;
    }
    if (!is_replaced && ownership->peer.relay.address[0]) {
        ownership->is_probing = cluster->output.probe(cluster->output.context, ownership->peer.relay.address);
    }
    return false;
}

void ls_succession_probed(ls_shard *shard, const char *address) {
    for (size_t i = 0; i < shard->rooms.count; i++) {
        ls_room *room = ls_directory_at(shard, i);
        if (room->ownership.state == LS_HEIR && strcmp(room->ownership.peer.relay.address, address) == 0) {
            wait_for_owner(room);
        }
    }
}

/* An heir that has asked to take the match keeps its players until it has the answer. The owner could
 * otherwise win them back, and play on with a match that is no longer its own. */
void ls_succession_ask(ls_room *room) {
    ls_shard *shard = room->shard;
    ls_ownership *ownership = &room->ownership;
    if (ownership->state == LS_HEIR) {
        ownership->has_majority = ls_quorum_has_majority(room);
        if (ls_cluster_is_down(shard)) {
            wait_for_owner(room);
        } else if (ownership->has_majority || has_given_up_on_owner(room)) {
            ownership->state = LS_TAKING;
        }
    }
    if (ownership->state == LS_HEIR && shard->now.ns - ownership->since_ns >= LS_GATHER_NS) {
        ownership->since_ns = shard->now.ns;
        ownership->is_stalled = true;
        if (ownership->peer.relay.address[0]) {
            send_members_to_peer(room, 0);
        }
    }
    ls_strings *request = ls_cluster_operation(shard->cluster, "take", 4);
    ls_strings_add_id(request, room->match->origin.id);
    ls_strings_add_number(request, room->log.copy.epoch);
    ls_strings_add_text(request, ownership->stamp);
    ls_strings_add_number(request, ownership->state == LS_TAKING);
}

void ls_succession_take_answer(ls_room *room, const ls_bytes *fields) {
    if (ls_string_is(fields[0], "heir")) {
        ls_relay_read(&room->ownership.peer.relay, &fields[1]);
        ls_cluster_touch(room, false);
        return;
    }
    if (!ls_string_is(fields[0], "taken")) {
        ls_succession_lose(room);
        return;
    }
    if (fields[2].size > 0) { /* there may have been no "heir" answer to name the owner */
        ls_relay_read(&room->ownership.peer.relay, &fields[2]);
    }
    room->log.copy.epoch++;
    room->listed_version = 0;
    room->shard->counters.taken++;
    room->shard->counters.takeovers += ls_string_is(fields[1], "seized");
    set_state(room, LS_OWNED);
    ls_cluster_describe(room);
    ls_commit_log_want_checkpoint(&room->log);
    ls_room_notify(room,
                   (ls_notice){.type = LS_NOTICE_MATCH_TAKEN, .detail = room->ownership.peer.relay.address});
    if (room->ownership.has_majority) {
        ls_room_apply(room, (ls_match_record){.type = LS_MATCH_CONFIRMED});
    } else { /* the other players may be playing on with an owner that nobody here can reach */
        ls_phases_give_up(room);
    }
    ls_room_commit(room);
}
