#include "relay/session/phases.h"

#include "log/block.h"
#include "match/seal.h"
#include "relay/cluster/quorum.h"
#include "relay/session/desync.h"
#include "relay/session/directory.h"
#include "relay/session/ending.h"
#include "relay/session/fanout.h"
#include "relay/session/listing.h"
#include "relay/session/lobby.h"
#include "relay/session/quotas.h"
#include "relay/session/seating.h"
#include "relay/session/snapshots.h"
#include "relay/session/spent.h"
#include "relay/session/tick.h"
#include "relay/session/upload.h"

static uint64_t now_ns(const ls_room *room) {
    return room->shard->now.ns;
}

static void apply(ls_room *room, ls_match_record_type type) {
    ls_room_apply(room, (ls_match_record){.type = type, .seat = LOCKSTEP_SEAT_SERVER});
}

typedef struct headcount {
    uint32_t present;
    uint32_t connected;
    uint32_t ahead;     /* of the restored log */
    uint32_t unsettled; /* ahead, or still expected back */
} headcount;

static headcount count_players(const ls_room *room) {
    headcount count = {0};
    for (uint32_t seat = 0; seat < room->match->settings.players; seat++) {
        const ls_member *member = room->seats[seat].member;
        if (member) {
            count.present += member->participant->is_present;
            count.connected += member->connected;
            count.ahead += member->is_ahead;
            count.unsettled += member->is_ahead || (member->participant->is_present && !member->connected);
        }
    }
    return count;
}

static void note_attendance(const ls_room *room) {
    for (uint32_t seat = 0; seat < room->match->settings.players; seat++) {
        if (room->seats[seat].member) {
            ls_member_note_attendance(room->seats[seat].member);
        }
    }
}

/* ---- Closing ---- */

static void retire(ls_room *room) {
    room->ended_ns = now_ns(room);
    ls_directory_retire(room);
    ls_quota_release_room(room);
}

static void remove_members(ls_room *room, lockstep_reason reason) {
    for (ls_member *member = NULL; (member = ls_room_first_member(room));) {
        ls_seating_remove(member, reason);
    }
    ls_snapshots_free(room);
}

void ls_phases_discard(ls_room *room) {
    room->is_closed = true;
    ls_room_set_phase(room, LS_ENDED);
    remove_members(room, LOCKSTEP_REASON_NONE);
    ls_quota_release_room(room);
    ls_listing_withdraw(room);
    ls_directory_remove(room);
    ls_room_free(room);
}

/* Until then the state file stays, so that after a crash LS_NOTICE_MATCH_SETTLED comes again. */
static bool has_told_all(const ls_room *room) {
    return room->notices.size == 0 && !room->awaits_acknowledgement;
}

void ls_phases_close(ls_room *room, lockstep_reason reason) {
    if (ls_room_is_inherited(room)) { /* the match is not ours to close */
        room->is_closed = true;
        ls_buffer_clear(&room->notices);
        ls_room_set_phase(room, LS_ENDED);
        retire(room);
        remove_members(room, LOCKSTEP_REASON_NONE);
        ls_commit_log_remove_replay(&room->log, &room->shard->wal, now_ns(room));
        ls_room_wake(room);
        return;
    }
    bool was_running = room->phase == LS_RUNNING;
    bool was_lobby = room->phase == LS_LOBBY;
    bool has_roster = room->match->origin.roster != NULL;
    bool is_failure = was_running || (was_lobby && (has_roster || room->member_count > 0));
    ls_room_commit(room);
    room->is_closed = true;
    ls_room_set_phase(room, LS_ENDED);
    retire(room);
    room->shard->counters.ended[0] += was_running;
    /* A closed lobby's tokens must not open another, which would lack the backend's roster. */
    if (was_running || (was_lobby && (reason == LOCKSTEP_REASON_LOBBY_CLOSED ||
                                      (reason == LOCKSTEP_REASON_LOBBY_EXPIRED && has_roster)))) {
        ls_spent_note(room);
    }
    if (was_running || was_lobby || has_told_all(room)) {
        ls_commit_log_remove_state(&room->log, &room->shard->wal, now_ns(room));
    }
    ls_cluster_describe(room);
    if (is_failure) {
        const char *detail = room->failure == ls_out_of_memory ? NULL : room->failure;
        ls_room_notify_after(room, LS_JOB_APPLY,
                             (ls_notice){.type = LS_NOTICE_MATCH_FAILED, .reason = reason, .detail = detail});
    }
    remove_members(room, reason);
    ls_listing_withdraw(room);
    ls_room_wake(room);
}

/* ---- Ending ---- */

static void settle(ls_room *room) {
    retire(room);
    if (ls_match_has_started(room->match)) {
        ls_room_notify_after(room, LS_JOB_APPLY, (ls_notice){.type = LS_NOTICE_MATCH_SETTLED});
    }
}

void ls_phases_end(ls_room *room, lockstep_end_cause cause) {
    const ls_match *match = room->match;
    ls_sealed_end end;
    ls_desync_count(room, true);
    /* The backend was told that its inputs are taken, so those that still wait get one more frame. */
    if (!match->was_interrupted && ls_server_inputs_waiting(&match->server_inputs) > 0) {
        ls_tick_last(room);
    }
    note_attendance(room);
    ls_seal_end(match, cause, &end);
    if (!ls_record_encode(&room->end, LS_RECORD(END), &end.message.base)) {
        ls_room_fail(room, ls_out_of_memory);
    }
    if (ls_room_append(room, LS_RECORD(END), &end.message.base)) {
        room->shard->counters.ended[cause]++;
        ls_spent_note(room);
        ls_room_notify_after(room, LS_JOB_SYNC, (ls_notice){.type = LS_NOTICE_MATCH_ENDED});
        settle(room);
    }
}

/* The room lingers, to tell members who come back why their match is over. */
static void interrupt(ls_room *room) {
    apply(room, LS_MATCH_INTERRUPTED);
    if (room->phase == LS_RUNNING) {
        ls_phases_end(room, LOCKSTEP_END_INTERRUPTED);
        return;
    }
    apply(room, LS_MATCH_CLOSE_LOBBY);
    retire(room);
    if (room->match->origin.roster) {
        ls_room_notify_after(
            room, LS_JOB_SYNC,
            (ls_notice){.type = LS_NOTICE_MATCH_FAILED, .reason = LOCKSTEP_REASON_MATCH_INTERRUPTED});
    }
    for (ls_member *member = ls_room_first_member(room); member; member = ls_member_next(member)) {
        ls_seating_disconnect(member, LOCKSTEP_REASON_MATCH_INTERRUPTED);
    }
}

void ls_phases_give_up(ls_room *room) {
    headcount count = count_players(room);
    if (room->phase == LS_RUNNING && count.present + count.ahead == 0) {
        ls_phases_end(room, LOCKSTEP_END_ABANDONED);
    } else {
        interrupt(room);
    }
}

/* ---- Opening ---- */

ls_room *ls_phases_open(ls_shard *shard, const ls_room_settings *settings, ls_match_origin *origin,
                        const char *game_version) {
    do {
        ls_random_fill(&shard->random, origin->id, sizeof origin->id);
    } while (ls_directory_by_id_or_closed(shard, origin->id));
    origin->seed = settings->seed.fixed ? settings->seed.value : ls_random_nonzero(&shard->random);
    origin->created_unix_ns = shard->now.unix_ns;
    ls_room *room = ls_room_create(shard, ls_match_create(settings, origin, game_version));
    if (room && !(ls_directory_add(room) && ls_directory_take_name(room))) {
        ls_phases_discard(room);
        return NULL;
    }
    return room;
}

bool ls_phases_resume(ls_room *room) {
    const ls_match *match = room->match;
    room->schedule.ordinal = room->shard->starts++;
    ls_room_anchor(room);
    ls_room_limit_pause(room);
    if (room->phase == LS_ENDED) {
        settle(room);
        if (!ls_match_has_started(match) && !match->was_interrupted) {
            ls_phases_close(room, LOCKSTEP_REASON_LOBBY_CLOSED);
        }
    } else if (match->was_interrupted || ls_directory_by_name(room->shard, match->origin.room)) {
        /* Two matches for one room mean that a removal was lost, and so that one went on unrecorded. */
        interrupt(room);
    } else if (ls_directory_take_name(room)) {
        if (!ls_room_is_inherited(room)) {
            ls_room_notify(room, (ls_notice){.type = LS_NOTICE_MATCH_RESTORED});
        }
    } else {
        return false;
    }
    ls_room_commit(room); /* this also cuts off what a crash tore */
    ls_listing_update(room);
    return !room->failure;
}

/* After a crash, players may have seen frames that the disk never got. Going on would then fork the match, so
 * it waits until enough of them are back to tell. One player alone is not believed, unless there is no other:
 * if the match goes on, that player is refused for having another history. */
static void confirm(ls_room *room) {
    headcount count = count_players(room);
    if (count.ahead >= 2 || (count.ahead == 1 && room->match->player_count == 1)) {
        interrupt(room);
    } else if (count.connected > 0 && count.unsettled <= 1) {
        apply(room, LS_MATCH_CONFIRMED);
    }
}

/* ---- Starting ---- */

void ls_phases_start(ls_room *room) {
    ls_sealed_start start;
    ls_pb_recording recording = LS_PB_INIT(RECORDING);
    recording.started_unix_ms = room->shard->now.unix_ns / LS_MS;
    recording.recorder = ls_pb_text("lockstepd " LS_VERSION);
    ls_commit_log_note(&room->log, LS_NOTE(RECORDING), &recording.base);
    ls_seal_start(room->match, &start);
    start.message.compressed = room->match->settings.compress_inputs;
    LS_EACH_MEMBER(room, member) {
        start.message.compressed &= member->is_compact;
    }
    room->schedule.ordinal = room->shard->starts++;
    if (ls_room_append(room, LS_RECORD(START), &start.message.base)) {
        room->shard->counters.started++;
        note_attendance(room);
        ls_spent_note(room); /* before the commit, so that no started match can be opened again */
        ls_room_notify_after(room, LS_JOB_APPLY, (ls_notice){.type = LS_NOTICE_MATCH_STARTED});
    }
}

/* ---- The match ---- */

static uint64_t thousandths(const ls_loss *loss) {
    return (uint64_t)(ls_loss_share(loss) * 1000 + 0.5F);
}

static void sample_links(ls_room *room) {
    ls_relay_counters *counters = &room->shard->counters;
    room->sample_due_ns = now_ns(room) + LS_SECOND;
    for (uint32_t seat = 0; seat < room->match->settings.players; seat++) {
        const ls_member *member = room->seats[seat].member;
        ls_link_quality quality =
            member && member->connected ? ls_member_quality(member) : (ls_link_quality){0};
        if (quality.round_trip_ns > 0) {
            ls_histogram_add(&counters->round_trip, &ls_round_trip_bounds, quality.round_trip_ns);
            ls_histogram_add(&counters->loss_up, &ls_loss_bounds, thousandths(&quality.loss_up));
            ls_histogram_add(&counters->loss_down, &ls_loss_bounds, thousandths(&quality.loss_down));
        }
    }
}

/* A pause ends when its time is up, or when whoever made it has left. */
static bool is_pause_over(const ls_room *room) {
    const ls_match *match = room->match;
    return match->paused &&
           (now_ns(room) >= room->resume_ns || (ls_match_has_seat(match, match->paused_by) &&
                                                !ls_match_seat(match, match->paused_by)->occupant));
}

static uint64_t abandon_due(const ls_room *room) {
    return room->match->player_count == 0
               ? 0
               : ls_shard_time_out(room->shard, room->deserted_ns, room->match->settings.abandon_timeout_ns);
}

/* Returns the cause for which the match must end now, or 0. */
static lockstep_end_cause play(ls_room *room) {
    if (now_ns(room) >= room->sample_due_ns) {
        sample_links(room);
    }
    if (is_pause_over(room)) {
        apply(room, LS_MATCH_RESUME);
    }
    ls_tick_run(room);
    ls_desync_count(room, false);
    bool ends_by_desync = ls_desync_apply_policy(room);
    if (ls_ending_is_due(room)) {
        return LOCKSTEP_END_RESULT;
    }
    return ends_by_desync ? LOCKSTEP_END_DESYNC : ls_tick_is_out_of_time(room) ? LOCKSTEP_END_TIME_LIMIT : 0;
}

static void run_match(ls_room *room) {
    lockstep_end_cause cause = room->match->is_unconfirmed ? 0 : play(room);
    headcount count = count_players(room);
    room->deserted_ns =
        count.present > 0 ? LS_NEVER : ls_min(room->deserted_ns, ls_shard_awake_ns(room->shard));
    if (cause) {
        ls_phases_end(room, cause);
    } else if (abandon_due(room) <= now_ns(room) && room->match->is_unconfirmed && count.ahead > 0) {
        interrupt(room);
    } else if (abandon_due(room) <= now_ns(room)) {
        ls_phases_end(room, LOCKSTEP_END_ABANDONED);
    }
}

/* ---- The timer ---- */

static uint64_t linger_end(const ls_room *room) {
    const ls_room_settings *settings = &room->match->settings;
    return room->log.in_flight_count > 0
               ? LS_NEVER
               : room->ended_ns + settings->linger_ns + settings->spectator_delay_ns;
}

static uint64_t phase_deadline(const ls_room *room) {
    const ls_match *match = room->match;
    if (room->phase != LS_RUNNING) {
        return room->phase == LS_LOBBY ? ls_lobby_deadline(room) : linger_end(room);
    }
    if (match->is_unconfirmed) {
        return abandon_due(room);
    }
    return ls_min(ls_min(match->paused ? room->resume_ns : ls_tick_deadline(room), room->result_due_ns),
                  ls_min(abandon_due(room), room->count_due_ns));
}

static lockstep_reason reason_to_close(const ls_room *room) {
    const ls_match *match = room->match;
    if (room->failure) {
        return room->failure == ls_out_of_memory ? LOCKSTEP_REASON_OUT_OF_MEMORY
                                                 : LOCKSTEP_REASON_MATCH_INTERRUPTED;
    }
    if (room->phase == LS_LOBBY && ls_lobby_expiry(room) <= now_ns(room)) {
        return LOCKSTEP_REASON_LOBBY_EXPIRED;
    }
    /* A backend's room waits for its players, and afterwards for a repeat of the request that created it. */
    bool is_awaited = match->origin.roster && (room->phase == LS_LOBBY || ls_match_has_started(match));
    bool is_empty = !is_awaited && room->member_count == 0 && room->notices.size == 0;
    bool is_over = is_empty || (room->phase == LS_LOBBY && ls_lobby_is_hopeless(match)) ||
                   (room->phase == LS_ENDED && linger_end(room) <= now_ns(room));
    return is_over ? LOCKSTEP_REASON_MATCH_GONE : LOCKSTEP_REASON_NONE;
}

static void advance(ls_room *room) {
    if (room->match->is_unconfirmed) {
        confirm(room);
    }
    if (room->phase == LS_RUNNING) {
        run_match(room);
    } else if (room->phase == LS_LOBBY && ls_lobby_run(room)) {
        ls_phases_start(room);
    }
    ls_room_commit(room);
}

static void hold(ls_room *room) {
    if (room->ownership.state == LS_HEIR && ls_quorum_has_majority(room)) {
        ls_cluster_touch(room, true);
    }
    ls_room_commit(room);
}

static void sleep_until(ls_room *room, uint64_t due_ns) {
    ls_timers_move(&room->shard->timers[LS_ROOM_TIMERS], &room->timer,
                   room->is_woken ? now_ns(room) : due_ns);
}

void ls_phases_run(ls_room *room) {
    bool is_held = ls_quorum_holds(room) && !room->failure;
    if (!room->is_closed && is_held) {
        hold(room);
    } else if (!room->is_closed && !room->failure) {
        advance(room);
    }
    ls_listing_update(room);
    /* From here on, a wake-up is news that this run has not seen. */
    room->is_woken = false;
    ls_fanout_committed(room);
    ls_room_deliver_notices(room);
    if (room->is_closed) {
        if (has_told_all(room)) {
            ls_commit_log_remove_state(&room->log, &room->shard->wal, now_ns(room));
            ls_phases_discard(room);
        } else {
            sleep_until(room, LS_NEVER);
        }
        return;
    }
    ls_fanout_delayed(room);
    ls_snapshots_run(room);
    lockstep_reason reason = is_held ? LOCKSTEP_REASON_NONE : reason_to_close(room);
    if (reason) {
        ls_phases_close(room, reason);
        return;
    }
    uint64_t due_ns =
        ls_min(is_held ? now_ns(room) + LS_BEAT_NS / 2 : phase_deadline(room), ls_uploads_deadline(room));
    due_ns = ls_min(due_ns, room->spectator_count > 0 ? ls_delay_deadline(&room->log.delay) : LS_NEVER);
    sleep_until(room, due_ns);
}
