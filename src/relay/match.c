#include "relay/match.h"

#include <stdlib.h>
#include <string.h>

#include "relay/member.h"
#include "relay/seal.h"

static uint64_t room_key(const ls_relay *relay, const char *room) {
    return ls_relay_hash(relay, room, strlen(room));
}

static uint64_t id_key(const ls_relay *relay, const uint8_t id[LOCKSTEP_MATCH_ID_SIZE]) {
    return ls_relay_hash(relay, id, LOCKSTEP_MATCH_ID_SIZE);
}

ls_match *ls_match_by_room(const ls_relay *relay, const char *room) {
    return ls_map_get(&relay->rooms, room_key(relay, room));
}

ls_match *ls_match_by_id(const ls_relay *relay, const uint8_t id[LOCKSTEP_MATCH_ID_SIZE]) {
    return ls_map_get(&relay->matches, id_key(relay, id));
}

static void notify(ls_match *match, ls_notice notice) {
    notice.room = match->room;
    notice.match_id = match->id;
    notice.frames = match->frames;
    ls_relay_notify(match->relay, &notice);
}

/* Players are served on the spot. Spectators go through their timers, behind every tick that is due. */
static void publish(ls_match *match, bool schedule_changed) {
    for (ls_list *node = match->members.next; node != &match->members; node = node->next) {
        ls_member_offer_log(LS_OWNER(node, ls_member, in_match), schedule_changed);
    }
}

static bool start(ls_match *match) {
    ls_relay *relay = match->relay;
    if (!ls_seal_start(match)) {
        return false;
    }
    match->phase = LS_RUNNING;
    match->schedule = ls_schedule_make(match->settings.tick_rate, relay->starts++);
    ls_schedule_anchor(&match->schedule, relay->now.ns);
    match->time_limit_ns = ls_schedule_opened(&match->schedule) + match->settings.max_duration_ns;
    notify(match, (ls_notice){.type = LS_NOTICE_MATCH_STARTED});
    publish(match, true);
    return true;
}

static bool end(ls_match *match, lockstep_end_cause cause) {
    ls_relay *relay = match->relay;
    if (!ls_seal_end(match, cause)) {
        return false;
    }
    match->phase = LS_ENDED;
    match->ended_ns = relay->now.ns;
    ls_map_remove(&relay->rooms, room_key(relay, match->room), match);
    notify(match, (ls_notice){.type = LS_NOTICE_MATCH_ENDED, .cause = cause});
    publish(match, true);
    return true;
}

typedef struct headcount {
    uint32_t connected;
    uint32_t ready; /* and connected */
} headcount;

static headcount count_players(const ls_match *match) {
    headcount count = {0};
    for (uint32_t seat = 0; seat < match->settings.players; seat++) {
        const ls_member *member = match->seats[seat].member;
        count.connected += member && member->connected;
        count.ready += member && member->connected && member->ready;
    }
    return count;
}

static bool is_abandoned(ls_match *match) {
    const ls_relay *relay = match->relay;
    match->deserted_ns =
        count_players(match).connected > 0 ? LS_NEVER : ls_min(match->deserted_ns, relay->now.ns);
    uint64_t deserted_for_ns = ls_excess(relay->now.ns, ls_max(match->deserted_ns, relay->awake_ns));
    return match->player_count == 0 || deserted_for_ns >= match->settings.abandon_timeout_ns;
}

/* Seals every frame that is due and sends them together, so that being late never causes a flood. */
static bool tick(ls_match *match) {
    ls_relay *relay = match->relay;
    ls_schedule *schedule = &match->schedule;
    uint32_t frames_before = match->frames;
    bool stalled = ls_excess(relay->now.ns, ls_schedule_deadline(schedule)) > LS_STALL_NS;
    while (ls_schedule_deadline(schedule) <= relay->now.ns) {
        if (!ls_seal_frame(match)) {
            return false;
        }
        schedule->ticks++;
        if (stalled) {
            relay->counters.stalls++;
            ls_schedule_anchor(schedule, relay->now.ns);
        }
        /* A microsecond's grace: deadlines are rounded down, and that must not add a frame. */
        if (ls_schedule_opened(schedule) + LS_US >= match->time_limit_ns) {
            return end(match, LOCKSTEP_END_TIME_LIMIT);
        }
    }
    if (is_abandoned(match)) {
        return end(match, LOCKSTEP_END_ABANDONED);
    }
    if (match->frames > frames_before) {
        publish(match, stalled);
        ls_byte_log_drop_before(&match->log, ls_excess(match->log.end, match->settings.max_history_size));
    }
    return true;
}

static uint64_t next_deadline(const ls_match *match) {
    switch (match->phase) {
    case LS_RUNNING:
        return ls_schedule_deadline(&match->schedule);
    case LS_ENDED:
        return match->ended_ns + LS_ENDED_LINGER_NS;
    default:
        return LS_NEVER;
    }
}

static void on_timer(ls_timer *timer) {
    ls_match *match = LS_OWNER(timer, ls_match, timer);
    bool healthy = true;
    if (match->phase == LS_RUNNING) {
        healthy = tick(match);
    } else if (match->phase == LS_LOBBY && count_players(match).ready == match->settings.players) {
        healthy = start(match);
    }
    if (!healthy) {
        ls_match_destroy(match, LOCKSTEP_REASON_OUT_OF_MEMORY);
    } else if (ls_list_empty(&match->members) || next_deadline(match) <= match->relay->now.ns) {
        ls_match_destroy(match, LOCKSTEP_REASON_MATCH_GONE);
    } else {
        ls_timers_move(&match->relay->timers, timer, next_deadline(match));
    }
}

ls_match *ls_match_create(ls_relay *relay, const char *room, const char *game_version) {
    const ls_room_settings *settings = ls_settings_find_room(relay->settings, room);
    ls_match *match = calloc(1, sizeof *match + settings->players * sizeof(ls_seat));
    if (!match) {
        return NULL;
    }
    match->relay = relay;
    match->settings = *settings;
    match->deserted_ns = LS_NEVER;
    ls_label_copy(match->room, room);
    ls_label_copy(match->game_version, game_version);
    ls_random_fill(&relay->random, match->id, sizeof match->id);
    match->seed = settings->seed.fixed ? settings->seed.value : ls_random_nonzero(&relay->random);
    ls_list_init(&match->members);
    if (!ls_timers_add(&relay->timers, &match->timer, on_timer) ||
        !ls_map_put(&relay->rooms, room_key(relay, room), match) ||
        !ls_map_put(&relay->matches, id_key(relay, match->id), match)) {
        ls_match_destroy(match, LOCKSTEP_REASON_NONE);
        return NULL;
    }
    return match;
}

void ls_match_destroy(ls_match *match, lockstep_reason reason) {
    ls_relay *relay = match->relay;
    if (match->phase == LS_RUNNING && reason) {
        notify(match, (ls_notice){.type = LS_NOTICE_MATCH_FAILED, .reason = reason});
    }
    match->phase = LS_ENDED;
    while (!ls_list_empty(&match->members)) {
        ls_member_destroy(LS_OWNER(match->members.next, ls_member, in_match), reason);
    }
    ls_timers_remove(&relay->timers, &match->timer);
    ls_map_remove(&relay->rooms, room_key(relay, match->room), match);
    ls_map_remove(&relay->matches, id_key(relay, match->id), match);
    ls_byte_log_free(&match->log);
    free(match);
}

void ls_match_review(ls_match *match) {
    ls_timers_move(&match->relay->timers, &match->timer, ls_min(match->relay->now.ns, next_deadline(match)));
}

void ls_match_seat_changed(ls_match *match, uint32_t seat) {
    for (ls_list *node = match->members.next; match->phase != LS_ENDED && node != &match->members;
         node = node->next) {
        ls_member_seat_changed(LS_OWNER(node, ls_member, in_match), seat);
    }
    ls_match_review(match);
}

ls_pb_clock ls_match_clock(const ls_match *match) {
    ls_instant now = match->relay->now;
    ls_pb_clock clock = LS_PB_INIT(CLOCK);
    clock.monotonic_us = now.ns / LS_US;
    clock.unix_us = now.unix_ns / LS_US;
    clock.open_frame = match->frames;
    if (match->phase == LS_RUNNING) {
        clock.seal_in_us = (uint32_t)(ls_excess(ls_schedule_deadline(&match->schedule), now.ns) / LS_US);
        clock.period_ns = (uint32_t)ls_schedule_period_ns(&match->schedule);
    }
    return clock;
}
