#include "relay/tempo.h"

#include "relay/match.h"

static const char not_running[] = "the match is not running";

static bool is_player(uint32_t seat) {
    return seat < LOCKSTEP_SEATS_MAX;
}

uint32_t ls_tempo_next_speed(const ls_pace *pace) {
    return pace->speeding.is_due ? pace->speeding.value : pace->speed;
}

bool ls_tempo_will_be_paused(const ls_pace *pace) {
    return pace->paused || pace->pausing.is_due;
}

uint32_t ls_tempo_fastest(const ls_match *match) {
    return (uint32_t)ls_min(LOCKSTEP_SPEED_MAX,
                            LOCKSTEP_TICK_RATE_MAX * LOCKSTEP_SPEED_NORMAL / match->settings.tick_rate);
}

static uint32_t pauser(const ls_pace *pace) {
    return pace->paused ? pace->paused_by : pace->pausing.seat;
}

static bool is_in_range(const ls_room_settings *settings, uint32_t speed) {
    return speed >= settings->min_speed && speed <= settings->max_speed;
}

/* Only the server can have left the room's range, which a member's request would otherwise undo. */
static bool is_speed_imposed(const ls_match *match) {
    const ls_pace *pace = &match->pace;
    if (pace->speeding.is_due) {
        return pace->speeding.seat == LOCKSTEP_SEAT_SERVER;
    }
    return pace->speed != LOCKSTEP_SPEED_NORMAL && !is_in_range(&match->settings, pace->speed);
}

static void resume(ls_match *match, uint32_t seat) {
    ls_pace *pace = &match->pace;
    pace->pausing.is_due = false;
    if (pace->paused) {
        pace->paused = false;
        pace->resuming = (ls_change){true, seat, 0};
        ls_tempo_anchor(match);
        ls_match_review(match);
    }
}

void ls_tempo_anchor(ls_match *match) {
    ls_schedule_anchor(&match->schedule, match->relay->now.ns, match->settings.tick_rate, match->pace.speed);
    match->schedule_changed = true;
}

const char *ls_tempo_pause(ls_match *match, uint32_t seat) {
    ls_pace *pace = &match->pace;
    if (match->phase != LS_RUNNING) {
        return not_running;
    }
    if (ls_tempo_will_be_paused(pace)) {
        return "the match is paused already";
    }
    if (is_player(seat) && match->seats[seat].pauses_used >= match->settings.pauses) {
        return match->settings.pauses > 0 ? "this seat has no pauses left" : "the room allows no pauses";
    }
    pace->pausing = (ls_change){true, seat, 0};
    return NULL;
}

const char *ls_tempo_resume(ls_match *match, uint32_t seat) {
    ls_pace *pace = &match->pace;
    if (match->phase != LS_RUNNING || !ls_tempo_will_be_paused(pace)) {
        return "the match is not paused";
    }
    if (seat != pauser(pace) && (is_player(seat) || pauser(pace) == LOCKSTEP_SEAT_SERVER)) {
        return "only whoever paused the match may resume it";
    }
    resume(match, seat);
    return NULL;
}

const char *ls_tempo_set_speed(ls_match *match, uint32_t seat, uint32_t speed) {
    const ls_room_settings *settings = &match->settings;
    if (match->phase != LS_RUNNING) {
        return not_running;
    }
    if (!is_in_range(settings, speed)) {
        return "the room does not allow that speed";
    }
    if (is_speed_imposed(match)) {
        return "the server has set the speed";
    }
    if (speed > ls_tempo_fastest(match)) {
        return "that would be more than 240 frames a second";
    }
    if (is_player(seat) && !ls_budget_take(&match->seats[seat].speed_budget, match->relay->now.ns,
                                           LS_CHANGE_SPACING_NS, LS_CHANGE_BURST_NS)) {
        return "this seat has changed the speed too often";
    }
    match->pace.speeding = (ls_change){speed != match->pace.speed, seat, speed};
    return NULL;
}

/* Each of these also makes its own a member's request for the same, which a restart would forget. */

bool ls_tempo_impose_pause(ls_match *match) {
    ls_pace *pace = &match->pace;
    if (ls_tempo_will_be_paused(pace) && pauser(pace) == LOCKSTEP_SEAT_SERVER) {
        return false;
    }
    if (pace->paused) {
        pace->paused_by = LOCKSTEP_SEAT_SERVER;
        pace->resume_ns = LS_NEVER;
    } else {
        pace->pausing = (ls_change){true, LOCKSTEP_SEAT_SERVER, 0};
    }
    return true;
}

bool ls_tempo_impose_resume(ls_match *match) {
    ls_pace *pace = &match->pace;
    bool changes = ls_tempo_will_be_paused(pace) ||
                   (pace->resuming.is_due && pace->resuming.seat != LOCKSTEP_SEAT_SERVER);
    resume(match, LOCKSTEP_SEAT_SERVER);
    pace->resuming.seat = LOCKSTEP_SEAT_SERVER;
    return changes;
}

bool ls_tempo_impose_speed(ls_match *match, uint32_t speed) {
    ls_pace *pace = &match->pace;
    bool changes = speed != ls_tempo_next_speed(pace) ||
                   (pace->speeding.is_due && pace->speeding.seat != LOCKSTEP_SEAT_SERVER);
    pace->speeding = (ls_change){speed != pace->speed, LOCKSTEP_SEAT_SERVER, speed};
    return changes;
}

void ls_tempo_limit_pause(ls_match *match) {
    match->pace.resume_ns = match->pace.paused_by == LOCKSTEP_SEAT_SERVER
                                ? LS_NEVER
                                : match->relay->now.ns + match->settings.pause_limit_ns;
}

void ls_tempo_apply(ls_match *match) {
    ls_pace *pace = &match->pace;
    if (pace->speeding.is_due) {
        pace->speed = pace->speeding.value;
        ls_tempo_anchor(match);
    }
    if (pace->pausing.is_due) {
        pace->paused = match->schedule_changed = true;
        pace->paused_by = pace->pausing.seat;
        ls_tempo_limit_pause(match);
        if (is_player(pace->paused_by)) {
            match->seats[pace->paused_by].pauses_used++;
        }
    }
    pace->resuming.is_due = pace->speeding.is_due = pace->pausing.is_due = false;
}

void ls_tempo_watch(ls_match *match) {
    const ls_pace *pace = &match->pace;
    const ls_seat *owner = pace->paused ? ls_match_seat(match, pace->paused_by) : NULL;
    if (pace->paused && (match->relay->now.ns >= pace->resume_ns || (owner && !owner->member))) {
        resume(match, LOCKSTEP_SEAT_SERVER);
    }
}
