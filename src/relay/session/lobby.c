#include "relay/session/lobby.h"

#include "relay/session/seating.h"

#define REQUEUE_SPACING_NS LS_SECOND

static uint32_t count_ready(const ls_room *room) {
    uint32_t count = 0;
    for (uint32_t seat = 0; seat < room->match->settings.players; seat++) {
        count += ls_member_is_ready(room->seats[seat].member);
    }
    return count;
}

static bool has_enough(const ls_match *match, uint32_t players) {
    return players >= (match->settings.min_players ? match->settings.min_players : match->settings.players);
}

static bool is_open_to_strangers(const ls_match *match) {
    return ls_match_has_queue(match) && !match->lobby.is_private;
}

/* ---- The start ---- */

/* The grace for more players may run out while a newcomer is loading. Waiting for each in turn could go on
 * for ever, so the wait has one ready_timeout in all. */
static uint64_t queued_start_due(const ls_room *room, uint32_t ready) {
    const ls_match *match = room->match;
    bool are_all_ready = ready == match->player_count;
    if (match->lobby.is_private) {
        return match->lobby.quorum > 0 && ready >= match->lobby.quorum && are_all_ready ? 0 : LS_NEVER;
    }
    if (!has_enough(match, ready) || room->enough_since_ns == LS_NEVER) {
        return LS_NEVER;
    }
    return room->enough_since_ns + match->settings.start_timeout_ns +
           (are_all_ready ? 0 : match->settings.ready_timeout_ns);
}

static uint64_t start_due(const ls_room *room) {
    const ls_match *match = room->match;
    uint32_t ready = match->is_unconfirmed ? 0 : count_ready(room);
    size_t reserved = ls_match_roster_count(match->origin.roster);
    if (ready == (reserved > 0 ? reserved : match->settings.players)) {
        return 0;
    }
    if (ls_match_has_queue(match)) {
        return queued_start_due(room, ready);
    }
    return has_enough(match, ready) ? room->opened_ns + match->settings.start_timeout_ns : LS_NEVER;
}

/* ---- Idle players ---- */

/* Among friends the host decides whom to wait for, apart from those who never came to a rematch. */
static bool is_idle(const ls_member *member, uint32_t ready) {
    const ls_match *match = member->room->match;
    if (!ls_match_has_queue(match)) {
        return !member->ready;
    }
    if (ls_member_is_ready(member)) {
        return false;
    }
    if (match->lobby.is_private) {
        return ready > 0 && (!match->lobby.is_hosted || !member->participant->instance_hash);
    }
    return !member->connected || (ready > 0 && has_enough(match, match->player_count));
}

/* Visitors keep a lobby open, so an idle player has a time-out of its own. */
static uint64_t seat_expiry(const ls_room *room, uint32_t seat) {
    const ls_room_settings *settings = &room->match->settings;
    uint64_t timeout_ns =
        ls_match_has_queue(room->match) ? settings->ready_timeout_ns : settings->lobby_timeout_ns;
    return room->seats[seat].member
               ? ls_shard_time_out(room->shard, room->seats[seat].idle_since_ns, timeout_ns)
               : LS_NEVER;
}

static void remove_idle_players(ls_room *room) {
    uint64_t awake_ns = ls_shard_awake_ns(room->shard);
    uint32_t ready = count_ready(room);
    for (uint32_t i = 0; i < room->match->settings.players; i++) {
        ls_room_seat *seat = &room->seats[i];
        if (seat->member && is_idle(seat->member, ready) == (seat->idle_since_ns == LS_NEVER)) {
            bool was_idle = seat->idle_since_ns != LS_NEVER;
            seat->idle_ns = was_idle ? awake_ns - seat->idle_since_ns : seat->idle_ns;
            seat->idle_since_ns = was_idle ? LS_NEVER : awake_ns - seat->idle_ns;
        }
        if (seat->member && seat_expiry(room, i) <= room->shard->now.ns) {
            ls_seating_remove(seat->member, ls_match_has_queue(room->match) ? LOCKSTEP_REASON_IDLE
                                                                            : LOCKSTEP_REASON_SEAT_LOST);
        }
    }
}

/* ---- Merging lobbies ----
 *
 * When a player cancels or never arrives, two lobbies may each wait for the other's players. Those of the
 * emptier one are then sent over. */

static bool may_requeue(const ls_match *match) {
    return is_open_to_strangers(match) && !match->is_unconfirmed && !has_enough(match, match->player_count);
}

/* Friends stay together. In a lobby without a host, anybody may be the one whom a friend has joined. */
static bool is_unattached(const ls_member *member) {
    const ls_lobby *lobby = &member->room->match->lobby;
    return lobby->is_hosted ? member->is_stranger && member->number != lobby->host : !lobby->has_friends;
}

/* The player's token must last for the search and the join. Inputs are numbered for a seat that has had none,
 * so their sender goes to no running match. */
static bool promote(const ls_member *member) {
    const ls_room *room = member->room;
    ls_shard *shard = room->shard;
    bool has_credential = !member->participant->has_token ||
                          member->token_expiry_s > shard->now.unix_ns / LS_SECOND + LS_PASS_LIFE_S;
    if (!member->connected || !has_credential || !is_unattached(member)) {
        return false;
    }
    ls_searcher searcher = {.person = member->participant->person,
                            .lobby_only = member->connection->receivers[LS_STREAM_GAME].received > 0,
                            .is_overdue = shard->now.ns - room->opened_ns > LS_HOLD_NS};
    return ls_matchmaker_promote(ls_shard_matchmaker(shard), shard->now.ns, room->match->origin.code,
                                 searcher);
}

static void requeue(ls_room *room) {
    room->requeue_due_ns = room->shard->now.ns + REQUEUE_SPACING_NS;
    bool is_listed = room->listed_version == room->match->version; /* or the matchmaker would misjudge it */
    for (uint32_t seat = 0; is_listed && seat < room->match->settings.players; seat++) {
        ls_member *member = room->seats[seat].member;
        if (member && promote(member)) {
            room->shard->counters.requeued++;
            ls_seating_remove(member, LOCKSTEP_REASON_REQUEUED);
        }
    }
}

/* ---- The timer ---- */

uint64_t ls_lobby_expiry(const ls_room *room) {
    return ls_shard_time_out(room->shard, room->active_ns, room->match->settings.lobby_timeout_ns);
}

uint64_t ls_lobby_deadline(const ls_room *room) {
    uint64_t due_ns = ls_min(start_due(room), ls_lobby_expiry(room));
    for (uint32_t seat = 0; seat < room->match->settings.players; seat++) {
        due_ns = ls_min(due_ns, seat_expiry(room, seat));
    }
    return ls_min(due_ns, may_requeue(room->match) ? room->requeue_due_ns : LS_NEVER);
}

bool ls_lobby_run(ls_room *room) {
    const ls_match *match = room->match;
    uint64_t now_ns = room->shard->now.ns;
    room->enough_since_ns = is_open_to_strangers(match) && has_enough(match, match->player_count)
                                ? ls_min(room->enough_since_ns, now_ns)
                                : LS_NEVER;
    if (start_due(room) <= now_ns) {
        return true;
    }
    if (ls_lobby_expiry(room) > now_ns) {
        remove_idle_players(room);
    }
    if (may_requeue(match) && room->requeue_due_ns <= now_ns) {
        requeue(room);
    }
    return false;
}
