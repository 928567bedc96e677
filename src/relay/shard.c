/* Drives the parts of a shard. Each part returns to this file, which then calls the next. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "crypto/relay_key.h"
#include "relay/cluster/copies.h"
#include "relay/cluster/exchange.h"
#include "relay/cluster/quorum.h"
#include "relay/cluster/succession.h"
#include "relay/net/handshake.h"
#include "relay/prefetch.h"
#include "relay/session/admission.h"
#include "relay/session/authentication.h"
#include "relay/session/capacity.h"
#include "relay/session/control.h"
#include "relay/session/cursor.h"
#include "relay/session/directory.h"
#include "relay/session/fanout.h"
#include "relay/session/phases.h"
#include "relay/session/search.h"
#include "relay/session/seating.h"
#include "relay/session/spent.h"

ls_shard *ls_shard_create(const ls_relay_settings *settings, const ls_secrets *secrets,
                          const uint8_t seed[LS_SEED_SIZE], ls_shard_output output) {
    ls_shard *shard = sodium_init() >= 0 ? calloc(1, sizeof *shard) : NULL;
    if (!shard) {
        return NULL;
    }
    shard->settings = settings;
    shard->secrets = secrets;
    shard->output = output;
    memcpy(shard->random.seed, seed, LS_SEED_SIZE);
    ls_random_fill(&shard->random, shard->hash_key, sizeof shard->hash_key);
    ls_random_fill(&shard->random, shard->cookie_key, sizeof shard->cookie_key);
    ls_relay_key_derive((ls_bytes){secrets->ticket.text, secrets->ticket.size}, &shard->relay_key);
    ls_wal_init(&shard->wal);
    ls_list *lists[] = {&shard->waiting_rooms, &shard->unclaimed, &shard->closing,
                        &shard->held_closes,   &shard->ended,     &shard->spent_order,
                        &shard->unshared_spent};
    for (size_t i = 0; i < LS_COUNT(lists); i++) {
        ls_list_init(lists[i]);
    }
    shard->own_matchmaker = ls_matchmaker_create();
    if (!shard->own_matchmaker || !ls_arena_reset(&shard->packet_arena, LS_PACKET_ARENA_SIZE)) {
        ls_shard_destroy(shard);
        return NULL;
    }
    return shard;
}

void ls_shard_destroy(ls_shard *shard) {
    if (!shard) {
        return;
    }
    size_t cursor = 0;
    for (ls_room *room = NULL; (room = ls_map_any(&shard->matches, &cursor));) {
        ls_phases_discard(room);
    }
    cursor = 0;
    for (ls_connection *connection = NULL; (connection = ls_map_any(&shard->connections, &cursor));) {
        ls_connection_destroy(connection);
    }
    ls_exchange_free(shard);
    ls_matchmaker_destroy(shard->own_matchmaker);
    ls_spent_free(shard);
    ls_wal_free(&shard->wal);
    ls_map_free(&shard->connections);
    ls_map_free(&shard->hellos);
    ls_map_free(&shard->rooms);
    ls_map_free(&shard->matches);
    ls_map_free(&shard->quotas);
    ls_buffer_free(&shard->present);
    ls_buffer_free(&shard->lingering);
    for (size_t kind = 0; kind < LS_TIMER_KINDS; kind++) {
        ls_timers_free(&shard->timers[kind]);
    }
    ls_arena_free(&shard->packet_arena);
    ls_arena_free(&shard->record_arena);
    ls_buffer_free(&shard->record);
    ls_buffer_free(&shard->commit_scratch.record);
    ls_buffer_free(&shard->commit_scratch.replay);
    ls_buffer_free(&shard->commit_scratch.state);
    ls_frame_builder_free(&shard->frame);
    sodium_memzero(shard, sizeof *shard);
    free(shard);
}

void ls_shard_set_partition(ls_shard *shard, ls_partition partition) {
    shard->partition = partition;
    shard->wal.worker = partition.index;
}

void ls_shard_set_load(ls_shard *shard, uint32_t load) {
    shard->load = load;
}

void ls_shard_set_disk_full(ls_shard *shard, ls_instant now, bool is_full) {
    ls_shard_set_time(shard, now);
    shard->is_disk_full = is_full;
}

ls_relay_counters ls_shard_counters(const ls_shard *shard) {
    ls_relay_counters counters = shard->counters;
    counters.rooms = shard->rooms.count;
    counters.connections = shard->connections.count;
    counters.backlog_size = ls_wal_backlog(&shard->wal);
    counters.exposed_size = ls_wal_exposure(&shard->wal);
    counters.stuck_workers = ls_wal_is_stuck(&shard->wal, shard->now.ns);
    counters.copy_lag_size = shard->cluster ? ls_copies_lag(shard) : 0;
    counters.behind_workers = ls_cluster_is_behind(shard);
    return counters;
}

/* ---- Datagrams ---- */

static ls_reject receive_data(ls_shard *shard, const ls_path *from, ls_bytes datagram) {
    ls_arrival arrival;
    ls_reject reject = ls_connection_decrypt(shard, from, datagram, &arrival);
    if (reject) {
        return reject;
    }
    ls_connection *connection = arrival.connection;
    if (connection->state == LS_WELCOMED) {
        bool searches = connection->handshake->request.searches;
        if (searches && arrival.packet->search) {
            ls_search_answer(connection, arrival.packet->search);
        } else if (!searches && arrival.packet->claim) {
            ls_admit(connection, arrival.packet->claim);
        } else {
            return LS_REJECT_MALFORMED;
        }
    }
    if (connection->state == LS_SERVING) {
        ls_control_receive(connection->member, from, arrival.packet);
    }
    if (ls_connection_answer(&arrival)) {
        ls_member_notify(connection->member, LS_NOTICE_MOVED, LOCKSTEP_REASON_NONE);
        ls_fanout_serve(connection->member);
    }
    return LS_ACCEPTED;
}

static ls_reject dispatch(ls_shard *shard, const ls_path *from, ls_bytes datagram) {
    if (datagram.size < LS_HEADER_SIZE || datagram.size > LOCKSTEP_DATAGRAM_MAX) {
        return LS_REJECT_SIZE;
    }
    ls_datagram_type type = ls_header_read(datagram.data).type;
    if (datagram.data[0] != LS_PROTOCOL_VERSION) {
        if (type == LS_KNOCK && datagram.size >= LS_KNOCK_MIN) {
            ls_refuse_datagram(shard, from, datagram, LOCKSTEP_REASON_PROTOCOL_VERSION);
        }
        return LS_REJECT_VERSION;
    }
    switch (type) {
    case LS_DATA:
        return receive_data(shard, from, datagram);
    case LS_KNOCK:
        return ls_handshake_knock(shard, from, datagram);
    case LS_HELLO:
        return ls_handshake_hello(shard, from, datagram);
    default:
        return LS_REJECT_TYPE;
    }
}

void ls_shard_receive(ls_shard *shard, ls_instant now, const ls_path *from, ls_bytes datagram) {
    if (!shard->is_stopping) {
        ls_shard_set_time(shard, now);
        ls_reject outcome = dispatch(shard, from, datagram);
        shard->counters.received[outcome]++;
        shard->counters.received_bytes += datagram.size;
    }
}

/* ---- The disk ---- */

/* Lets out all that waited for a barrier which is now passed: frames, notices and closes. */
static void release_barriers(ls_shard *shard) {
    for (ls_list *node = shard->waiting_rooms.next; node != &shard->waiting_rooms;) {
        ls_room *room = LS_OWNER(node, ls_room, in_waiting);
        node = node->next;
        ls_fanout_committed(room);
        ls_room_deliver_notices(room);
        if (!ls_room_is_waiting(room)) {
            ls_list_remove(&room->in_waiting);
        }
    }
    ls_connections_send_held_closes(shard);
}

static void run_wal(ls_shard *shard) {
    ls_wal *wal = &shard->wal;
    uint64_t deadline_ns = shard->settings->write_deadline_ns;
    uint64_t committed = wal->stages[LS_JOB_WRITE].passed;
    uint64_t gate = wal->gate;
    ls_job job;
    ls_wal_watch(wal, shard->now.ns, deadline_ns);
    while (ls_wal_next_job(wal, shard->now.ns, &job)) {
        if (!ls_shard_submit(shard, &job)) {
            ls_wal_complete(wal, shard->now.ns, deadline_ns, job.type, false);
        }
    }
    ls_exchange_run(shard);
    if (wal->stages[LS_JOB_WRITE].passed != committed || wal->gate != gate) {
        release_barriers(shard);
    }
}

void ls_shard_complete(ls_shard *shard, ls_instant now, const ls_job *job, bool succeeded) {
    ls_shard_set_time(shard, now);
    if (job->type != LS_JOB_READ) {
        ls_wal_complete(&shard->wal, now.ns, shard->settings->write_deadline_ns, job->type, succeeded);
        release_barriers(shard);
        return;
    }
    ls_room *room = (job->tag == 0 ? ls_directory_by_id_or_closed : ls_directory_by_id)(shard, job->match_id);
    if (room && job->tag == 0) {
        ls_copies_take_read(room, job, succeeded);
        return;
    }
    ls_member *member = room ? ls_cursor_complete(room, job, succeeded) : NULL;
    if (member) {
        ls_fanout_serve(member);
    }
}

void ls_shard_acknowledge(ls_shard *shard, const uint8_t match_id[LOCKSTEP_MATCH_ID_SIZE]) {
    ls_room *room = ls_directory_by_id_or_closed(shard, match_id);
    if (room) {
        room->awaits_acknowledgement = false;
        ls_copy_give_up(&room->log.copy); /* no other relay has to announce its end any more */
        ls_cluster_touch(room, false);
        ls_room_wake(room);
    }
}

void ls_shard_flush(ls_shard *shard) {
    shard->flush_lsn = ls_wal_request(&shard->wal, ls_wal_end(&shard->wal), LS_JOB_RETIRE).lsn;
}

bool ls_shard_is_flushed(const ls_shard *shard) {
    return ls_wal_has_passed(&shard->wal, (ls_barrier){shard->flush_lsn, LS_JOB_RETIRE});
}

/* ---- A cluster ---- */

void ls_shard_exchanged(ls_shard *shard, ls_instant now, const ls_bytes *reply) {
    ls_shard_set_time(shard, now);
    ls_exchange_finish(shard, reply);
    release_barriers(shard);
}

void ls_shard_probed(ls_shard *shard, ls_instant now, const char *address) {
    ls_shard_set_time(shard, now);
    ls_succession_probed(shard, address);
}

ls_whereabouts ls_shard_locate(ls_shard *shard, ls_instant now, ls_inquiry *inquiry) {
    ls_shard_set_time(shard, now);
    return ls_inquire(shard, inquiry);
}

/* ---- Time ---- */

static void run_connection(ls_connection *connection) {
    if (connection->state == LS_QUEUED) {
        ls_authenticate(connection);
    } else {
        ls_connection_destroy(connection);
    }
}

/* Runs the earliest timer, if it is due. */
static bool run_timer(ls_shard *shard) {
    ls_timer_kind first = 0;
    for (ls_timer_kind kind = 1; kind < LS_TIMER_KINDS; kind++) {
        first = ls_timers_next(&shard->timers[kind]) < ls_timers_next(&shard->timers[first]) ? kind : first;
    }
    if (shard->is_stopping || ls_timers_next(&shard->timers[first]) > shard->now.ns) {
        return false;
    }
    ls_timer *timer = ls_timers_first(&shard->timers[first]);
    if (first == LS_ROOM_TIMERS) {
        ls_prefetch_room(LS_OWNER(timer, ls_room, timer));
        ls_phases_run(LS_OWNER(timer, ls_room, timer));
    } else if (first == LS_MEMBER_TIMERS) {
        ls_seating_run(LS_OWNER(timer, ls_member, timer));
    } else {
        run_connection(LS_OWNER(timer, ls_connection, timer));
    }
    return true;
}

void ls_shard_run(ls_shard *shard, ls_instant now) {
    ls_shard_set_time(shard, now);
    ls_spent_retry(shard);
    while (ls_shard_deadline(shard) <= now.ns) {
        while (run_timer(shard)) {
        }
        run_wal(shard); /* after the timers, so that one write serves all the rooms that ticked */
    }
    ls_capacity_publish(shard);
}

/* A recorded match outlives the stop, so its members are told nothing, and come back. */
static void stop_room(ls_room *room) {
    if (room->phase == LS_RUNNING) {
        ls_commit_log_want_checkpoint(
            &room->log); /* so that the next start can tell a replay that is short */
    }
    ls_room_commit(room);
    bool is_saved = room->log.is_recorded && room->log.has_state_file && !ls_room_is_inherited(room);
    if (!room->is_closed && !is_saved) {
        ls_phases_close(room, LOCKSTEP_REASON_SERVER_STOPPED);
    }
}

void ls_shard_stop(ls_shard *shard, ls_instant now) {
    ls_shard_set_time(shard, now);
    for (size_t left = shard->rooms.count; left > 0; left--) {
        stop_room(ls_directory_at(shard, left - 1));
    }
    for (ls_list *node = shard->ended.next; node != &shard->ended; node = node->next) {
        stop_room(LS_OWNER(node, ls_room, in_ended));
    }
    shard->is_stopping = true;
    ls_spent_retry(shard);
    release_barriers(shard);
    ls_shard_flush(shard);
}
