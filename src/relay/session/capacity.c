#include "relay/session/capacity.h"

static void publish(_Atomic uint64_t *total, uint64_t *published, uint64_t own) {
    if (own != *published) {
        *total += own - *published;
        *published = own;
    }
}

void ls_capacity_publish(ls_shard *shard) {
    ls_occupancy *occupancy = shard->partition.occupancy;
    if (occupancy) {
        publish(&occupancy->rooms, &shard->published_rooms, shard->rooms.count);
        publish(&occupancy->members, &shard->published_members, shard->counters.members);
    }
}

static bool has_token_rooms(const ls_relay_settings *settings) {
    bool has_any = false;
    for (size_t i = 0; !has_any && i < settings->room_count; i++) {
        has_any = settings->rooms[i].access == LS_ACCESS_TOKEN;
    }
    return has_any;
}

/* Whether `used` leaves only what is kept for tokens. Otherwise anybody could lock their holders out. */
static bool is_reserved(const ls_shard *shard, bool is_anonymous, uint64_t used, uint64_t limit) {
    return is_anonymous && used >= limit - limit * shard->settings->token_reserve / 1000 &&
           has_token_rooms(shard->settings);
}

const char *ls_capacity_lack_of_room(const ls_shard *shard, const ls_room_settings *settings,
                                     bool is_anonymous) {
    const ls_occupancy *occupancy = shard->partition.occupancy;
    uint64_t rooms = shard->rooms.count + (occupancy ? occupancy->rooms - shard->published_rooms : 0);
    if (rooms >= shard->settings->max_rooms) {
        return "has as many rooms as max_rooms allows";
    }
    if (settings->record && shard->is_disk_full) {
        return "cannot record a match, because its disk is full";
    }
    if (settings->record && ls_wal_is_stuck(&shard->wal, shard->now.ns)) {
        return "cannot record a match, because its disk fails or does not answer";
    }
    if (shard->load > shard->settings->max_load) {
        return "is as busy as max_load allows";
    }
    bool is_for_tokens = is_reserved(shard, is_anonymous, rooms, shard->settings->max_rooms) ||
                         (shard->settings->max_load < 1000 &&
                          is_reserved(shard, is_anonymous, shard->load, shard->settings->max_load));
    return is_for_tokens ? "has only its token_reserve left" : NULL;
}

bool ls_capacity_has_place(const ls_shard *shard, bool is_anonymous) {
    const ls_occupancy *occupancy = shard->partition.occupancy;
    uint64_t places =
        shard->counters.places + (occupancy ? occupancy->members - shard->published_members : 0);
    return places < shard->settings->max_members &&
           !is_reserved(shard, is_anonymous, places, shard->settings->max_members);
}

bool ls_capacity_has_snapshot_memory(const ls_shard *shard, const ls_room_settings *settings) {
    uint64_t limit = shard->settings->max_snapshot_memory / ls_max(shard->partition.count, 1);
    uint64_t wanted = shard->snapshot_memory + settings->max_snapshot_size;
    return shard->snapshot_memory == 0 ||
           (wanted <= limit && !is_reserved(shard, settings->access == LS_ACCESS_OPEN, wanted - 1, limit));
}

bool ls_capacity_is_open(const ls_shard *shard) {
    static const ls_room_settings recorded = {.record = true};
    return !shard->is_draining && !shard->is_stopping && !ls_capacity_lack_of_room(shard, &recorded, false) &&
           ls_capacity_has_place(shard, false);
}
