#include "relay/cluster/quorum.h"

#include "relay/session/member.h"

#define VOTE_NS (300 * LS_MS) /* less than the silence after which a client turns to another relay */
#define DESERTION_NS LS_SECOND

static const ls_member *voter_at(const ls_room *room, uint32_t seat) {
    const ls_member *member = room->seats[seat].member;
    bool votes = member && (room->phase == LS_LOBBY ? member->participant->instance_hash != 0
                                                    : room->match->seats[seat].logged_connected);
    return votes && room->phase != LS_ENDED ? member : NULL;
}

uint32_t ls_quorum_voters(const ls_room *room) {
    uint32_t count = 0;
    for (uint32_t seat = 0; seat < room->match->settings.players; seat++) {
        count += voter_at(room, seat) != NULL;
    }
    return count;
}

/* When the member last counted, or 0. */
static uint64_t last_heard_ns(const ls_member *member) {
    const ls_link *link = member->connection ? &member->connection->link : NULL;
    bool counts = link && (!ls_room_is_inherited(member->room) ||
                           link->senders[LS_STREAM_CONTROL].acked >= member->epoch_told_at);
    return ls_max(member->waiting_ns, counts ? link->heard_ns : 0);
}

/* Uses the real time, not the awake time: a relay that was frozen must notice that its players have gone. */
static uint32_t count_heard(const ls_room *room, uint64_t within_ns) {
    uint32_t count = 0;
    for (uint32_t seat = 0; seat < room->match->settings.players; seat++) {
        const ls_member *member = voter_at(room, seat);
        uint64_t heard_ns = member ? last_heard_ns(member) : 0;
        count += heard_ns > 0 && room->shard->now.ns - heard_ns < within_ns;
    }
    return count;
}

bool ls_quorum_has_majority(const ls_room *room, uint32_t voters) {
    return voters == 0 || 2 * count_heard(room, VOTE_NS) > voters;
}

bool ls_quorum_holds(const ls_room *room) {
    ls_ownership_state state = room->ownership.state;
    if (state != LS_OWNED && state != LS_UNVERIFIED) {
        return true;
    }
    return ls_cluster_is_behind(room->shard) && room->ownership.was_copied &&
           2 * count_heard(room, DESERTION_NS) < ls_quorum_voters(room);
}
