/* Serves snapshots to members who would otherwise have too much to simulate, or whose state has diverged.
 * One is fetched when somebody needs it, and kept for whoever comes next. The server cannot judge the bytes:
 * the receiver checks them against the hash that the room agreed on, and says if they fail. */
#ifndef LS_RELAY_SNAPSHOTS_H
#define LS_RELAY_SNAPSHOTS_H

#include "relay/core.h"

typedef struct ls_snapshot ls_snapshot;

/* A match's. All zeros has none. */
typedef struct ls_snapshots {
    ls_snapshot *latest;
    ls_snapshot *maturing; /* the next that delayed spectators will be allowed */
    ls_snapshot *mature;
    bool has_takers;
    bool is_wanted_for_later;
    uint64_t next_courtesy_ns; /* spectators may have a player asked only so often */
} ls_snapshots;

/* A connection's. All zeros wants none. */
typedef struct ls_taker {
    bool is_waiting;
    uint64_t rest_until_ns; /* after giving up, a resync is not tried again at once */
    bool may_start_over;    /* at the start of the log */
    uint32_t min_frame;
    uint32_t failed_donors[LS_DONORS_MAX];
    uint32_t failures;
    uint32_t offers;
    ls_snapshot *offered;
    uint64_t offered_ns;
} ls_taker;

bool ls_snapshots_are_possible(const ls_match *match);

/* Whether a joining member is better served by a snapshot than by the log from its start. */
bool ls_snapshots_are_worthwhile(const ls_member *member);

/* For a member whose cursor is held, or who has diverged at that frame. */
void ls_snapshots_want(ls_member *member, uint32_t min_frame, bool may_start_over);

/* Serves, asks and gives up, as is due. */
void ls_snapshots_watch(ls_match *match);

/* How a donation ended. */
void ls_snapshots_add(const ls_member *donor, const ls_pb_snapshot *account, ls_bytes data);
void ls_snapshots_fail(const ls_member *donor);

/* The receiver's answers. The first gives false if it makes no sense. */
bool ls_snapshots_accepted(ls_member *member, const ls_pb_seek *seek);
void ls_snapshots_rejected(ls_member *member, uint32_t stream);

void ls_taker_free(ls_taker *taker);
void ls_snapshots_free(ls_snapshots *snapshots);

#endif
