#include "relay/cluster/quorum.h"

#include "relay/session/member.h"

#define VOTE_NS (300 * LS_MS) /* less than the silence after which a client turns to another relay */
#define DESERTION_NS LS_SECOND

void ls_quorum_offer_voters(ls_room *room) {
    ls_ownership *ownership = &room->ownership;
    ownership->offered_voters = 0;
    for (uint32_t i = 0; i < room->match->settings.players; i++) {
        const ls_seat *seat = &room->match->seats[i];
        ls_room_seat *own = &room->seats[i];
        bool votes = seat->occupant && room->phase != LS_ENDED &&
                     (room->phase == LS_LOBBY ? seat->occupant->instance_hash != 0 : seat->logged_connected);
        own->offered_voter = votes ? seat->occupant->number : 0;
        own->voter = own->voter ? own->voter : own->offered_voter;
        ownership->offered_voters += votes;
    }
    ownership->voters = (uint32_t)ls_min(ownership->voters, ownership->offered_voters);
}

void ls_quorum_confirm_voters(ls_room *room) {
    room->ownership.voters = room->ownership.offered_voters;
    for (uint32_t i = 0; i < room->match->settings.players; i++) {
        room->seats[i].voter = room->seats[i].offered_voter;
    }
}

/* When the member was last heard, or 0. An heir ignores a connection until its client has the epoch. */
static uint64_t last_heard_ns(const ls_member *member) {
    const ls_link *link = member->connection ? &member->connection->link : NULL;
    bool counts = link && (!ls_room_is_inherited(member->room) ||
                           link->senders[LS_STREAM_CONTROL].acked >= member->epoch_told_at);
    return ls_max(member->waiting_ns, counts ? link->heard_ns : 0);
}

typedef struct tally {
    uint32_t heard;
    uint32_t missing; /* these may be at another relay */
} tally;

/* Uses the real time, not the awake time: a relay that was frozen must notice that its players have gone. */
static tally count_voters(const ls_room *room, uint64_t within_ns) {
    tally count = {0};
    for (uint32_t i = 0; i < room->match->settings.players; i++) {
        const ls_room_seat *seat = &room->seats[i];
        uint64_t heard_ns =
            seat->member && seat->member->number == seat->voter ? last_heard_ns(seat->member) : 0;
        bool is_heard = heard_ns > 0 && room->shard->now.ns - heard_ns < within_ns;
        count.heard += is_heard;
        count.missing += seat->voter && !is_heard;
    }
    return count;
}

bool ls_quorum_has_majority(const ls_room *room) {
    return room->ownership.voters == 0 || 2 * count_voters(room, VOTE_NS).heard > room->ownership.voters;
}

bool ls_quorum_holds(const ls_room *room) {
    const ls_ownership *ownership = &room->ownership;
    if (ownership->state != LS_OWNED && ownership->state != LS_UNVERIFIED) {
        return true;
    }
    return ls_cluster_is_behind(room->shard) && ownership->was_copied && room->phase != LS_ENDED &&
           2 * count_voters(room, DESERTION_NS).missing > ownership->voters;
}
