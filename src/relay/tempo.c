#include "relay/tempo.h"

#include "relay/match.h"

static const char not_running[] = "the match is not running";

static bool is_player(uint32_t seat) {
    return seat < LOCKSTEP_SEATS_MAX;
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
    if (pace->paused || pace->pausing.is_due) {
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
    if (match->phase != LS_RUNNING || (!pace->paused && !pace->pausing.is_due)) {
        return "the match is not paused";
    }
    if (is_player(seat) && seat != (pace->paused ? pace->paused_by : pace->pausing.seat)) {
        return "only whoever paused the match may resume it";
    }
    pace->pausing.is_due = false;
    if (pace->paused) {
        pace->paused = false;
        pace->resuming = (ls_change){true, seat, 0};
        ls_tempo_anchor(match);
        ls_match_review(match);
    }
    return NULL;
}

const char *ls_tempo_set_speed(ls_match *match, uint32_t seat, uint32_t speed) {
    const ls_room_settings *settings = &match->settings;
    if (match->phase != LS_RUNNING) {
        return not_running;
    }
    if (speed < settings->min_speed || speed > settings->max_speed) {
        return "the room does not allow that speed";
    }
    if ((uint64_t)speed * settings->tick_rate > LOCKSTEP_TICK_RATE_MAX * LOCKSTEP_SPEED_NORMAL) {
        return "that would be more than 240 frames a second";
    }
    if (is_player(seat) && !ls_budget_take(&match->seats[seat].speed_budget, match->relay->now.ns,
                                           LS_CHANGE_SPACING_NS, LS_CHANGE_BURST_NS)) {
        return "this seat has changed the speed too often";
    }
    match->pace.speeding = (ls_change){speed != match->pace.speed, seat, speed};
    return NULL;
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
        pace->resume_ns = match->relay->now.ns + match->settings.pause_limit_ns;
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
        ls_tempo_resume(match, LOCKSTEP_SEAT_SERVER);
    }
}
