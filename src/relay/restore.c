/* Brings back what an earlier process left: spent rooms, and a room for each saved match. */
#include "relay/restore.h"

#include <string.h>

#include "relay/cluster/quorum.h"
#include "relay/session/directory.h"
#include "relay/session/phases.h"
#include "relay/session/seating.h"
#include "relay/session/spent.h"

bool ls_shard_restore_spent_rooms(ls_shard *shard, ls_instant now, ls_bytes file) {
    ls_shard_set_time(shard, now);
    return ls_spent_restore(shard, file);
}

/* False if out of memory. */
static bool revive(ls_room *room, ls_shutdown shutdown) {
    const ls_match *match = room->match;
    bool has_memory = ls_directory_add(room);
    ls_room_set_phase(room, match->phase);
    for (uint32_t i = 0; has_memory && i <= match->settings.players; i++) {
        has_memory = !match->seats[i].occupant || ls_seating_restore(room, match->seats[i].occupant);
    }
    ls_quorum_offer_voters(room);
    ls_quorum_confirm_voters(room);
    /* A ban's spectator number comes from the ticket secret, and is not saved. */
    for (size_t i = 0; has_memory && i < LS_ITEM_COUNT(&match->bans, ls_ban); i++) {
        has_memory = ls_seating_ban(room, LS_ITEMS(&match->bans, ls_ban)[i]);
    }
    if (shutdown != LS_SHUTDOWN_CLEAN) {
        bool is_crash = shutdown == LS_SHUTDOWN_CRASH;
        ls_room_apply(room, (ls_match_record){.type = is_crash ? LS_MATCH_CRASHED : LS_MATCH_INTERRUPTED});
    }
    return has_memory && ls_phases_resume(room);
}

static ls_restore_result check_origin(const ls_shard *shard, const ls_match_origin *origin) {
    if (!ls_shard_owns_room(shard, origin->room)) {
        return LS_RESTORE_ELSEWHERE;
    }
    return ls_directory_by_id_or_closed(shard, origin->id) ? LS_RESTORE_DAMAGED : LS_RESTORED;
}

/* A copy must be the match that it is stored as, since its name becomes that of files. */
static ls_restore_result check_copy(const ls_room *room, const ls_saved_match *saved, const uint8_t *id) {
    bool is_as_named = memcmp(room->match->origin.id, id, LOCKSTEP_MATCH_ID_SIZE) == 0 &&
                       strcmp(room->log.name, saved->name) == 0;
    return is_as_named ? LS_RESTORED : LS_RESTORE_DAMAGED;
}

ls_restore_result ls_restore(ls_shard *shard, const ls_saved_match *saved, const uint8_t *inherited_id,
                             ls_room **restored) {
    ls_recovery recovery = {.saved = saved,
                            .arena = &shard->record_arena,
                            .now = shard->now,
                            .write_deadline_ns = shard->settings->write_deadline_ns};
    ls_restore_result result = ls_recover_origin(&recovery);
    result = result ? result : check_origin(shard, &recovery.match->origin);
    if (result) {
        ls_match_free(recovery.match);
        return result;
    }
    const ls_room_settings *rule = ls_settings_find_room(shard->settings, recovery.match->origin.room);
    if (rule) {
        recovery.match->settings.verifier = rule->verifier;
    }
    ls_room *room = ls_room_create(shard, recovery.match);
    if (!room) {
        return LS_RESTORE_NO_MEMORY;
    }
    room->ownership.state = inherited_id ? LS_HEIR : shard->cluster ? LS_UNVERIFIED : LS_OWNED;
    room->ownership.was_copied = shard->cluster != NULL;
    result = inherited_id ? check_copy(room, saved, inherited_id) : LS_RESTORED;
    result = result ? result : ls_recover(&recovery, &room->log);
    if (!result && inherited_id && room->match->phase != LS_ENDED &&
        ls_directory_by_name(shard, room->match->origin.room)) {
        result = LS_RESTORE_ELSEWHERE; /* a store that was wiped can let one name have two matches */
    }
    result = result || revive(room, saved->shutdown) ? result : LS_RESTORE_NO_MEMORY;
    if (result) {
        ls_phases_discard(room);
    }
    *restored = result ? NULL : room;
    return result;
}

ls_restore_result ls_shard_restore(ls_shard *shard, ls_instant now, const ls_saved_match *saved) {
    ls_shard_set_time(shard, now);
    return ls_restore(shard, saved, NULL, &(ls_room *){NULL});
}
