#include "relay/session/seating.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "relay/cluster/quorum.h"
#include "relay/session/cursor.h"
#include "relay/session/fanout.h"
#include "relay/session/numbers.h"
#include "relay/session/quotas.h"
#include "relay/session/snapshots.h"

static bool is_spectator(const ls_member *member) {
    return member->role == LS_ROLE(SPECTATOR);
}

static ls_timers *timers_of(const ls_room *room) {
    return &room->shard->timers[LS_MEMBER_TIMERS];
}

/* ---- The place ---- */

/* Enters the member in the room's lists and counts, or with `change` -1 takes it out. */
static void enrol(ls_member *member, int change) {
    ls_room *room = member->room;
    ls_relay_counters *counters = &room->shard->counters;
    int spectators = is_spectator(member) ? change : 0;
    room->member_count += (uint32_t)change;
    room->spectator_count += (uint32_t)spectators;
    counters->places += (uint64_t)change;
    if (room->phase != LS_ENDED) {
        counters->members += (uint64_t)change;
        counters->spectators += (uint64_t)spectators;
    }
    if (!is_spectator(member)) {
        ls_room_seat *seat = &room->seats[ls_seat_index(room->match, member->seat)];
        *seat = (ls_room_seat){.member = change > 0 ? member : NULL,
                               .speed_budget = seat->speed_budget,
                               .voter = seat->voter,
                               .offered_voter = seat->offered_voter,
                               .idle_since_ns = LS_NEVER};
        ls_room_note_activity(room);
    }
    if (change > 0) {
        ls_list_append(&room->members, &member->in_room);
    } else {
        ls_list_remove(&member->in_room);
    }
}

static ls_member *create(ls_room *room, const ls_participant *who, bool joins_match) {
    bool is_in_match = who->role != LS_ROLE(SPECTATOR);
    ls_member *member = calloc(1, sizeof *member + (is_in_match ? 0 : sizeof *who));
    if (!member) {
        return NULL;
    }
    if (!ls_timers_add(timers_of(room), &member->timer, NULL) ||
        (is_in_match && joins_match &&
         !ls_room_apply(room, (ls_match_record){.type = LS_MATCH_JOIN, .newcomer = who}))) {
        ls_timers_remove(timers_of(room), &member->timer);
        free(member);
        return NULL;
    }
    if (!is_in_match) {
        *member->spectator = *who;
    }
    member->room = room;
    member->participant = is_in_match ? ls_match_seat(room->match, who->seat)->occupant : member->spectator;
    member->role = who->role;
    member->seat = who->seat;
    member->number = who->number;
    member->heard_ns = ls_shard_awake_ns(room->shard);
    enrol(member, 1);
    ls_member_set_timer(member, LS_NEVER);
    return member;
}

ls_member *ls_seating_add(ls_room *room, const ls_participant *newcomer) {
    return create(room, newcomer, true);
}

ls_member *ls_seating_restore(ls_room *room, const ls_participant *occupant) {
    ls_member *member = create(room, occupant, false);
    if (member) {
        member->acked_frames = room->match->frames; /* until the client says otherwise */
    }
    return member;
}

/* ---- Presence ---- */

static void set_present(ls_member *member, bool is_present) {
    member->connected = is_present;
    member->heard_ns = ls_shard_awake_ns(member->room->shard);
    ls_member_apply(member, (ls_match_record){.type = LS_MATCH_PRESENCE, .is_present = is_present});
    ls_member_announce(member);
}

static void mark_absent(ls_member *member, lockstep_reason reason) {
    if (!member->participant->is_present) {
        return;
    }
    if (member->room->phase != LS_ENDED) {
        ls_member_notify(member, LS_NOTICE_DISCONNECTED, reason);
    }
    set_present(member, false);
}

void ls_seating_hear(ls_member *member, const ls_path *from) {
    member->heard_ns = ls_shard_awake_ns(member->room->shard);
    if (!member->connected) {
        ls_member_notify_return(member, from);
        set_present(member, true);
    }
}

/* ---- Losing a connection ---- */

/* What a member is told about its place must outlast a crash. Nothing about a spectator is saved. */
static ls_barrier commit_for(const ls_member *member) {
    return is_spectator(member) ? (ls_barrier){0} : ls_room_commit(member->room);
}

/* Returns the connection, or NULL, for close_connection(). */
static ls_connection *detach(ls_member *member) {
    ls_connection *connection = member->connection;
    if (connection) {
        ls_snapshots_cancel(member);
        ls_cursor_close(member);
        member->last_quality = ls_member_quality(member);
    }
    member->connection = NULL;
    member->connected = member->must_disconnect = false;
    return connection;
}

static void close_connection(const ls_member *member, ls_connection *connection, lockstep_reason reason) {
    uint64_t sealed = ls_member_inputs_sealed(member);
    if (connection && reason) {
        bool is_last_word = reason != LOCKSTEP_REASON_HISTORY_MISMATCH && !ls_quorum_holds(member->room);
        ls_connection_close(connection, &(ls_refusal){.reason = reason}, is_last_word ? &sealed : NULL,
                            commit_for(member));
    } else if (connection) {
        ls_connection_destroy(connection);
    }
}

void ls_seating_disconnect(ls_member *member, lockstep_reason reason) {
    mark_absent(member, reason);
    close_connection(member, detach(member), reason);
    ls_member_set_timer(member, LS_NEVER);
}

void ls_seating_redirect(ls_member *member, const ls_relay_address *relay, uint32_t epoch) {
    ls_connection *connection = detach(member);
    if (connection) {
        ls_connection_redirect(connection, relay, epoch);
        member->heard_ns = ls_shard_awake_ns(member->room->shard);
        ls_member_set_timer(member, LS_NEVER);
    }
}

void ls_seating_remove(ls_member *member, lockstep_reason reason) {
    ls_room *room = member->room;
    if (room->phase != LS_ENDED) {
        ls_member_notify(member, LS_NOTICE_LEFT, reason);
    }
    if (room->phase == LS_RUNNING && member->role == LS_ROLE(PLAYER)) {
        ls_member_note_attendance(member);
    }
    /* Only a player who has said goodbye is sure not to turn up at another relay. */
    if (reason == LOCKSTEP_REASON_LEFT && member->role == LS_ROLE(PLAYER) &&
        room->seats[member->seat].voter == member->number) {
        room->seats[member->seat].voter = 0;
    }
    ls_connection *connection = detach(member);
    ls_timers_remove(timers_of(room), &member->timer);
    ls_quota_release_place(member);
    enrol(member, -1);
    if (!is_spectator(member)) {
        ls_ballots_forget(&room->ballots, room->match, member->seat);
        ls_member_apply(
            member, (ls_match_record){.type = LS_MATCH_LEAVE, .is_kicked = reason == LOCKSTEP_REASON_KICKED});
    }
    close_connection(member, connection, reason);
    ls_member_announce(member);
    free(member);
}

bool ls_seating_ban(ls_room *room, ls_ban ban) {
    ban.spectator_number = ls_match_has_queue(room->match) ? 0 : ls_number_of_spectator(room, ban.name);
    return ls_room_apply(room, (ls_match_record){.type = LS_MATCH_BAN, .ban = &ban});
}

bool ls_seating_ban_member(const ls_member *member, const char *name) {
    ls_ban ban = {.number = member->number, .person = member->participant->person};
    ls_label_copy(ban.name, name);
    return ls_seating_ban(member->room, ban);
}

void ls_seating_kick(ls_member *member) {
    if (!ls_match_bans_number(member->room->match, member->number)) {
        ls_seating_ban_member(member, member->participant->name);
    }
    ls_seating_remove(member, LOCKSTEP_REASON_KICKED);
}

void ls_seating_run(ls_member *member) {
    if (member->must_disconnect) {
        ls_seating_disconnect(member, member->fault);
    }
    if (ls_member_presence_deadline(member) <= member->room->shard->now.ns) {
        if (!member->participant->is_present && !ls_quorum_holds(member->room)) {
            ls_seating_remove(member, LOCKSTEP_REASON_SEAT_LOST);
            return;
        }
        /* The member may be playing at another relay, and so keeps its vote. */
        if (!member->participant->is_present) {
            member->heard_ns = ls_shard_awake_ns(member->room->shard);
        }
        mark_absent(member, LOCKSTEP_REASON_TIMED_OUT);
    }
    ls_fanout_serve(member);
}

/* ---- Getting a connection ---- */

uint64_t ls_instance_hash(uint64_t instance) {
    uint8_t bytes[crypto_hash_sha256_BYTES];
    ls_put_be(bytes, instance, 8);
    crypto_hash_sha256(bytes, bytes, 8);
    return ls_get_be(bytes, 8) | 1;
}

static bool send_admitted(ls_member *member) {
    const ls_match *match = member->room->match;
    const ls_room_settings *settings = &match->settings;
    const ls_secret *secret = &member->room->shard->secrets->ticket;
    uint8_t shown[LS_TICKET_SHOWN_SIZE];
    uint8_t key[LS_KEY_SIZE];
    ls_ticket_show(match->origin.id, member->number, shown);
    ls_credential_key(LS_CREDENTIAL_TICKET, (ls_bytes){secret->text, secret->size},
                      (ls_bytes){shown, sizeof shown}, match->origin.room, key);
    uint64_t hold_ns =
        settings->disconnect_timeout_ns + ls_max(settings->rejoin_timeout_ns, settings->loading_timeout_ns);

    ls_pb_admitted admitted = LS_PB_INIT(ADMITTED);
    admitted.match_id = ls_pb_bytes(match->origin.id, sizeof match->origin.id);
    admitted.member = member->number;
    admitted.ticket_key = ls_pb_bytes(key, sizeof key);
    admitted.role = member->role;
    admitted.seat = member->role == LS_ROLE(PLAYER) ? member->seat : 0;
    admitted.metadata = ls_pb_text(settings->metadata);
    admitted.message_rate = settings->message_rate;
    admitted.max_snapshot_size = (uint32_t)settings->max_snapshot_size;
    admitted.seats = settings->players;
    admitted.tick_rate = settings->tick_rate;
    admitted.max_input_size = (uint32_t)settings->max_input_size;
    admitted.inputs_sealed = ls_member_inputs_sealed(member);
    admitted.hold_ms = (uint32_t)(hold_ns / LS_MS);
    admitted.epoch = ls_quorum_epoch(member->room);
    bool is_queued = ls_member_send(member, LS_RECORD(ADMITTED), &admitted.base);
    sodium_memzero(key, sizeof key);
    return is_queued;
}

static void start_serving(ls_member *member, ls_connection *connection, const ls_pb_claim *claim) {
    ls_connection_serve(connection, member, member->role, claim->input_offset,
                        member->room->match->settings.max_bandwidth);
    member->connection = connection;
    member->connection_serial = connection->serial;
    member->next_sequence =
        claim->input_sequence ? claim->input_sequence : ls_member_inputs_sealed(member) + 1;
    memset(member->stale_seats, ls_member_sees_roster(member) ? 0xff : 0, sizeof member->stale_seats);
    member->has_stale_seats = true;
    member->has_stale_lobby = ls_match_has_queue(member->room->match);
    member->clock_due_ns = 0;
    member->uploads_asked = 0;
    member->uses_snapshots = claim->snapshots;
    member->is_compact = connection->link.is_compact = claim->compact;
    member->follows = claim->follows;
    member->relays_version = 0;
    member->is_ahead = false;
    if (claim->log_offset == 0 && ls_snapshots_are_worthwhile(member)) {
        ls_snapshots_want(member, 0, true);
    } else {
        ls_cursor_open(member, LS_STREAM_GAME, claim->log_offset, claim->log_checksum);
    }
}

void ls_seating_attach(ls_member *member, ls_connection *connection, const ls_pb_claim *claim) {
    uint64_t instance_hash = ls_instance_hash(claim->instance);
    bool is_new = member->participant->instance_hash == 0;
    bool is_same_process = member->participant->instance_hash == instance_hash;
    ls_connection *previous = detach(member);
    ls_member_apply(member,
                    (ls_match_record){.type = LS_MATCH_CLAIM,
                                      .claim = {instance_hash, connection->handshake->request.platform}});
    member->ready = member->ready && is_same_process;
    member->token_expiry_s = ls_max(member->token_expiry_s, connection->handshake->request.claims.expires_s);
    member->hashed_frames = is_same_process ? member->hashed_frames : 0;
    start_serving(member, connection, claim);
    ls_member_notify(member, is_new ? LS_NOTICE_JOINED : LS_NOTICE_REJOINED, LOCKSTEP_REASON_NONE);
    set_present(member, true);
    if (!is_same_process && member->room->phase == LS_RUNNING && member->role == LS_ROLE(PLAYER)) {
        ls_member_note_attendance(member);
    }
    member->barrier = commit_for(member); /* for its ticket, and its count of sealed inputs */
    close_connection(member, previous, is_same_process ? LOCKSTEP_REASON_NONE : LOCKSTEP_REASON_REPLACED);
    if (!send_admitted(member)) {
        ls_member_fail(member, LOCKSTEP_REASON_OUT_OF_MEMORY);
    }
    member->epoch_told_at = claim->epoch == ls_quorum_epoch(member->room) ? 0 : connection->control.end;
}
