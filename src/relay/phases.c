#include "relay/phases.h"

#include "relay/match.h"
#include "relay/member.h"
#include "relay/results.h"
#include "relay/seal.h"
#include "relay/spent.h"

#define BLOCK_FULL (4 * LS_MIB) /* with one more frame, still within a block's limit */

static uint64_t now_ns(const ls_match *match) {
    return match->relay->now.ns;
}

typedef struct headcount {
    uint32_t present;
    uint32_t ready; /* and connected */
} headcount;

static headcount count_players(const ls_match *match) {
    headcount count = {0};
    for (uint32_t seat = 0; seat < match->settings.players; seat++) {
        const ls_member *member = match->seats[seat].member;
        count.present += member && ls_member_is_present(member);
        count.ready += member && member->connected && member->ready;
    }
    return count;
}

/* ---- The lobby ---- */

static uint64_t start_due(const ls_match *match) {
    const ls_room_settings *settings = &match->settings;
    uint32_t ready = count_players(match).ready;
    if (ready == settings->players) {
        return 0;
    }
    bool has_enough = settings->min_players > 0 && ready >= settings->min_players;
    return has_enough ? match->opened_ns + settings->start_timeout_ns : LS_NEVER;
}

static uint64_t lobby_expiry(const ls_match *match) {
    return ls_relay_time_out(match->relay, match->active_ns, match->settings.lobby_timeout_ns);
}

static bool start(ls_match *match) {
    if (!ls_seal_start(match)) {
        return false;
    }
    match->phase = LS_RUNNING;
    match->schedule.ordinal = match->relay->starts++;
    ls_tempo_anchor(match);
    ls_spent_note(match);
    ls_match_notify(match, (ls_notice){.type = LS_NOTICE_MATCH_STARTED});
    return true;
}

/* ---- The match ---- */

static void enter_ended(ls_match *match) {
    match->phase = LS_ENDED;
    match->ended_ns = now_ns(match);
    ls_list_append(&match->relay->ended, &match->in_ended);
    match->schedule_changed = true;
    ls_match_leave_room(match);
}

static bool end(ls_match *match, lockstep_end_cause cause) {
    lockstep_outcome outcome = LOCKSTEP_OUTCOME_ABANDONED;
    if (!ls_votes_count(match, true) || !ls_seal_end(match, cause, &outcome)) {
        return false;
    }
    enter_ended(match);
    ls_spent_note(match);
    ls_match_notify(match, (ls_notice){.type = LS_NOTICE_MATCH_ENDED, .cause = cause, .outcome = outcome});
    return true;
}

/* To the nearest frame, since periods are rounded down. */
static bool is_out_of_time(const ls_match *match) {
    return match->frames > 0 && (match->played_ps + ls_schedule_period_ps(&match->schedule) / 2) / 1000 >=
                                    match->settings.max_duration_ns;
}

static uint64_t tick_due(const ls_match *match) {
    return match->pace.paused ? LS_NEVER : ls_schedule_deadline(&match->schedule);
}

/* Seals every frame that is due, to be sent together, so that being late never causes a flood. */
static bool tick(ls_match *match) {
    bool stalled = ls_excess(now_ns(match), tick_due(match)) > LS_STALL_NS;
    while (tick_due(match) <= now_ns(match) && !is_out_of_time(match)) {
        if (!ls_seal_frame(match)) {
            return false;
        }
        match->played_ps += ls_schedule_period_ps(&match->schedule);
        ls_schedule_advance(&match->schedule);
        ls_tempo_apply(match);
        ls_donation_frame_sealed(match);
        if (stalled) {
            match->relay->counters.stalls++;
            ls_tempo_anchor(match);
        }
        if (match->journal.block.size >= BLOCK_FULL) {
            ls_journal_commit(match);
        }
    }
    return true;
}

/* Acts on the standing of each seat. Returns whether the room's policy ends the match. */
static bool apply_desync_policy(ls_match *match) {
    ls_desync_policy policy = match->settings.desync;
    bool may_remove = now_ns(match) >= match->evidence_until_ns || !ls_donation_is_running(match, true);
    for (uint32_t i = 0; policy != LS_DESYNC_REPORT && i < match->settings.players; i++) {
        ls_seat *seat = &match->seats[i];
        ls_member *member = seat->member;
        if (!member || seat->standing == LS_IN_STEP) {
            continue;
        }
        if (policy == LS_DESYNC_END && may_remove) {
            return true;
        }
        if (policy == LS_DESYNC_KICK && may_remove && seat->standing == LS_DIVERGED) {
            ls_match_kick(member);
        } else if (policy == LS_DESYNC_RESYNC && member->connected && member->uses_snapshots &&
                   !member->taker.is_waiting && !member->taker.offered &&
                   now_ns(match) >= member->taker.rest_until_ns && ls_snapshots_are_possible(match)) {
            ls_snapshots_want(member, seat->differed_frame, false);
        }
    }
    return false;
}

static uint64_t abandon_due(const ls_match *match) {
    return match->player_count == 0
               ? 0
               : ls_relay_time_out(match->relay, match->deserted_ns, match->settings.abandon_timeout_ns);
}

static bool play(ls_match *match) {
    ls_tempo_watch(match);
    if (!tick(match) || !ls_votes_count(match, false)) {
        return false;
    }
    bool ends_by_desync = apply_desync_policy(match);
    ls_results_watch(match);
    match->deserted_ns =
        count_players(match).present > 0 ? LS_NEVER : ls_min(match->deserted_ns, now_ns(match));
    if (match->result_due_ns <= now_ns(match)) {
        return end(match, LOCKSTEP_END_RESULT);
    }
    if (ends_by_desync || is_out_of_time(match)) {
        return end(match, ends_by_desync ? LOCKSTEP_END_DESYNC : LOCKSTEP_END_TIME_LIMIT);
    }
    return abandon_due(match) > now_ns(match) || end(match, LOCKSTEP_END_ABANDONED);
}

/* ---- The timer ---- */

static uint64_t linger_end(const ls_match *match) {
    return match->ended_ns + match->settings.linger_ns + match->settings.spectator_delay_ns;
}

static uint64_t phase_deadline(const ls_match *match) {
    switch (match->phase) {
    case LS_LOBBY:
        return ls_min(start_due(match), lobby_expiry(match));
    case LS_RUNNING:
        return ls_min(
            ls_min(match->pace.paused ? match->pace.resume_ns : tick_due(match), match->result_due_ns),
            ls_min(abandon_due(match), ls_votes_deadline(match)));
    default:
        return linger_end(match);
    }
}

/* Why the match is to be destroyed now, if it is. */
static lockstep_reason reason_to_go(const ls_match *match) {
    if (match->phase == LS_LOBBY && lobby_expiry(match) <= now_ns(match)) {
        return LOCKSTEP_REASON_LOBBY_EXPIRED;
    }
    bool is_empty = !ls_match_first(match) && ls_journal_deadline(match) == LS_NEVER;
    bool is_over = is_empty || (match->phase == LS_ENDED && linger_end(match) <= now_ns(match));
    return is_over ? LOCKSTEP_REASON_MATCH_GONE : LOCKSTEP_REASON_NONE;
}

static void release_to_spectators(ls_match *match) {
    bool moved = ls_delay_release(match);
    for (ls_member *member = ls_match_first(match); moved && member; member = ls_member_next(member)) {
        if (ls_member_is_delayed(member)) {
            ls_member_offer_log(member, false);
        }
    }
}

void ls_phases_run(ls_match *match) {
    ls_timers *timers = &match->relay->timers;
    ls_journal_watch(match);
    bool is_healthy = match->phase == LS_RUNNING
                          ? play(match)
                          : match->phase == LS_ENDED || start_due(match) > now_ns(match) || start(match);
    if (!is_healthy) {
        ls_match_destroy(match, LOCKSTEP_REASON_OUT_OF_MEMORY);
        return;
    }
    /* A lobby is worth saving from its first player on, who also fixes its game version. */
    if (match->phase != LS_LOBBY || (match->last_member > 0 && ls_match_first(match))) {
        ls_journal_commit(match);
    }
    /* From here on, a call for a review is news that this run has not seen. */
    ls_timers_move(timers, &match->timer, LS_NEVER);
    release_to_spectators(match);
    ls_donation_watch(match);
    ls_snapshots_watch(match);
    lockstep_reason reason = reason_to_go(match);
    if (reason) {
        ls_match_destroy(match, reason);
        return;
    }
    uint64_t due_ns =
        ls_min(ls_min(phase_deadline(match), ls_journal_deadline(match)), ls_donation_deadline(match));
    due_ns = ls_min(due_ns, match->spectator_count > 0 ? ls_delay_deadline(match) : LS_NEVER);
    ls_timers_move(timers, &match->timer, ls_min(due_ns, ls_timers_due(timers, &match->timer)));
}

bool ls_phases_resume(ls_match *match, bool interrupted) {
    ls_relay *relay = match->relay;
    ls_journal *journal = &match->journal;
    journal->visible = (ls_horizon){journal->log.end, match->frames};
    journal->restored_end = journal->log.end;
    ls_delay_add(match, journal->visible, 0);
    match->schedule.ordinal = relay->starts++;
    match->pace.resume_ns = relay->now.ns + match->settings.pause_limit_ns;
    ls_tempo_anchor(match);
    /* Two matches for one room mean that a removal was lost, and so that one of them went on unrecorded. */
    match->was_interrupted |=
        interrupted || (match->phase != LS_ENDED && ls_match_by_room(relay, match->room));
    if (match->phase == LS_RUNNING && match->was_interrupted) {
        if (!end(match, LOCKSTEP_END_INTERRUPTED)) {
            return false;
        }
    } else if (match->phase == LS_ENDED || match->was_interrupted) {
        enter_ended(match);
    } else if (ls_match_enter_room(match)) {
        ls_match_notify(match, (ls_notice){.type = LS_NOTICE_MATCH_RESTORED});
    } else {
        return false;
    }
    /* This first commit also cuts off what the crash tore. */
    ls_journal_touch(match);
    ls_journal_commit(match);
    return true;
}
