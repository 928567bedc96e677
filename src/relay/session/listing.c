#include "relay/session/listing.h"

#include <string.h>

#include "relay/cluster/games_feed.h"
#include "relay/cluster/quorum.h"
#include "relay/session/directory.h"

static ls_pb_lobby describe(const ls_match *match) {
    const ls_participant *host = ls_match_host(match);
    ls_pb_lobby message = LS_PB_INIT(LOBBY);
    message.room = ls_pb_text(match->origin.room);
    message.code = ls_pb_text(match->origin.code);
    message.game_version = ls_pb_text(match->game_version);
    message.attributes = ls_pb_text(match->origin.attributes);
    message.metadata = ls_pb_text(match->settings.metadata);
    message.revision = match->lobby.revision;
    message.host = ls_pb_text(host ? host->name : "");
    message.host_seat = host ? host->seat : 0;
    message.seats = match->settings.players;
    message.players = match->player_count;
    message.is_private = match->lobby.is_private;
    message.is_locked = match->lobby.is_locked;
    message.has_started = ls_match_has_started(match);
    return message;
}

/* False if out of memory. */
static bool update_record(ls_room *room) {
    ls_buffer *record = &room->shard->record;
    ls_buffer *told = &room->lobby_record;
    ls_pb_lobby message = describe(room->match);
    ls_buffer_clear(record);
    if (!ls_record_encode(record, LS_RECORD(LOBBY), &message.base)) {
        return false;
    }
    bool is_new = record->size != told->size || memcmp(record->data, told->data, told->size) != 0;
    LS_EACH_MEMBER(room, member) {
        member->has_stale_lobby |= is_new && room->phase == LS_LOBBY;
        if (member->has_stale_lobby && member->connected) {
            ls_member_wake(member, 0);
        }
    }
    ls_buffer_clear(told);
    return ls_buffer_append(told, record->data, record->size);
}

/* A running match that is deserted, or whose results are coming in, is no game to be sent to. */
static uint32_t vacancies(const ls_match *match) {
    bool is_attended = false;
    bool has_result = false;
    for (uint32_t i = 0; i < match->settings.players; i++) {
        is_attended |= match->seats[i].occupant && match->seats[i].occupant->is_present;
        has_result |= match->seats[i].has_result;
    }
    bool takes_players =
        match->phase == LS_LOBBY ||
        (match->phase == LS_RUNNING && match->settings.late_join && is_attended && !has_result);
    return takes_players && !match->lobby.is_locked ? match->settings.players - match->player_count : 0;
}

static bool publish(ls_room *room) {
    const ls_match *match = room->match;
    ls_listing listing = {.phase = match->phase,
                          .is_private = match->lobby.is_private,
                          .vacancies = ls_room_is_inherited(room) ? 0 : vacancies(match)};
    listing.is_anchored = match->lobby.is_hosted || match->lobby.has_friends || match->phase != LS_LOBBY;
    ls_label_copy(listing.pool.queue, match->settings.queue);
    ls_label_copy(listing.pool.game_version, match->game_version);
    ls_label_copy(listing.room, match->origin.room);
    memcpy(listing.pool.attributes, match->origin.attributes, sizeof listing.pool.attributes);
    memcpy(listing.code, match->origin.code, sizeof listing.code);
    memcpy(listing.match_id, match->origin.id, sizeof listing.match_id);

    ls_seated seated[LOCKSTEP_SEATS_MAX];
    size_t count = 0;
    for (uint32_t i = 0; i < match->settings.players; i++) {
        const ls_participant *occupant = match->seats[i].occupant;
        if (occupant) {
            seated[count++] =
                (ls_seated){occupant->person, occupant->instance_hash && match->phase != LS_ENDED};
        }
    }
    uint64_t banned[LS_BANS_MAX];
    size_t ban_count = LS_ITEM_COUNT(&match->bans, ls_ban);
    for (size_t i = 0; i < ban_count; i++) {
        banned[i] = LS_ITEMS(&match->bans, ls_ban)[i].person;
    }
    ls_bytes players = {(const uint8_t *)seated, count * sizeof *seated};
    ls_bytes bans = {(const uint8_t *)banned, ban_count * sizeof *banned};
    ls_bytes summary = {room->lobby_record.data, count > 0 ? room->lobby_record.size : 0};
    return ls_matchmaker_publish(ls_shard_matchmaker(room->shard), &listing, players, bans, summary) &&
           ls_games_feed_share(room, &listing, players, bans, summary);
}

static void count_waiting(ls_room *room, uint32_t players) {
    room->shard->counters.waiting += (uint64_t)players - room->waiting;
    room->waiting = players;
}

void ls_listing_withdraw(ls_room *room) {
    const ls_match *match = room->match;
    if (ls_match_has_queue(match)) {
        count_waiting(room, 0);
        room->listed_version = 0;
        ls_matchmaker_withdraw(ls_shard_matchmaker(room->shard), match->origin.code, match->origin.id);
        ls_games_feed_share(room, NULL, (ls_bytes){0}, (ls_bytes){0}, (ls_bytes){0});
    }
}

void ls_listing_update(ls_room *room) {
    const ls_match *match = room->match;
    if (!ls_match_has_queue(match) || room->listed_version == match->version) {
        return;
    }
    /* A rematch takes over the name and the code, while the match before it lingers. */
    ls_room *latest = ls_directory_latest(room->shard, match->origin.room);
    bool is_listed = !room->is_closed && !match->was_interrupted && latest == room;
    if (latest && room->is_closed) { /* a failed rematch returns the code to the match before it */
        latest->listed_version = 0;
        ls_room_wake(latest);
    }
    if (is_listed) {
        count_waiting(room, room->phase == LS_LOBBY && !match->lobby.is_private ? match->player_count : 0);
    } else {
        ls_listing_withdraw(room);
    }
    room->listed_version = update_record(room) && (!is_listed || publish(room)) ? match->version : 0;
}
