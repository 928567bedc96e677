/* A room hosts one match on a shard, from its lobby to a while after its end. It joins the match's state and
 * its commit log to what a restart does not keep: members, timers, ballots and snapshots. A room's name that
 * nobody uses has no ls_room, and costs nothing. */
#ifndef LS_RELAY_SESSION_ROOM_H
#define LS_RELAY_SESSION_ROOM_H

#include "match/apply.h"
#include "match/ballots.h"
#include "match/schedule.h"
#include "relay/context.h"

typedef struct ls_quota ls_quota;
typedef struct ls_snapshot ls_snapshot;

/* See snapshots.h. All zeros has none. */
typedef struct ls_room_snapshots {
    ls_snapshot *latest;
    ls_snapshot *next_delayed; /* the next that delayed spectators will be allowed */
    ls_snapshot *delayed;
    bool has_downloads;
    bool is_wanted_for_later;
    uint64_t next_for_spectator_ns; /* spectators may cause an upload only so often */
} ls_room_snapshots;

typedef struct ls_room_seat {
    ls_member *member;
    ls_budget speed_budget;
    uint32_t voter; /* this and the next are a member's number, or 0; see cluster/quorum.h */
    uint32_t offered_voter;

    /* A player's idle time in the lobby adds up. While the player is idle, the total is the awake time since
     * `idle_since_ns`. Otherwise that field is LS_NEVER, and `idle_ns` keeps the total. */
    uint64_t idle_since_ns;
    uint64_t idle_ns;

    /* The seat's latest input, and its longest gap between two inputs, in time played. */
    uint64_t last_input_ns; /* 0 before the first */
    uint64_t longest_gap_ns;
} ls_room_seat;

typedef enum ls_ownership_state {
    LS_OWNED,
    LS_UNVERIFIED, /* restored from the disk, and the store has not said yet that it is still ours */
    LS_GIVING,     /* it stands still until the store has all of it */
    LS_GIVEN,      /* its members have been sent to the heir */
    LS_HEIR,       /* loaded from the store; nothing of it is committed */
    LS_TAKING      /* the same, once the store may have raised the epoch for us */
} ls_ownership_state;

/* Names one version of a match's copy. */
typedef char ls_stamp[LS_RELAY_ADDRESS_MAX + 64];

/* See cluster/. All zeros outside a cluster. */
typedef struct ls_ownership {
    ls_ownership_state state;
    ls_list in_changed;
    ls_list in_told;
    bool is_described;
    bool was_copied; /* so another relay could take it over */
    bool is_lost;
    bool names_heir; /* this and the next tell of the exchange under way */
    bool offers_voters;
    bool is_reading;
    ls_buffer piece; /* of the replay, read back from the disk */
    uint64_t piece_offset;
    ls_buffer listing;     /* empty unless it is listed */
    uint64_t answered_lsn; /* of the latest answer to a command */

    uint32_t voters;
    uint32_t offered_voters;
    uint64_t since_ns;
    bool has_majority; /* this and the next four are an heir's */
    bool is_stalled;   /* too few have come in time */
    bool is_probing;
    uint64_t give_up_ns;
    ls_stamp stamp;
    ls_node peer; /* an owner's heir, or an heir's owner */
} ls_ownership;

struct ls_room {
    ls_shard *shard;
    const ls_match *match; /* only ls_room_apply() changes it */
    ls_phase phase;        /* the match's, but LS_ENDED once the room is closed */
    const char *failure;   /* ls_out_of_memory or a broken invariant; the room closes when it next runs */
    bool is_closed;        /* it has no members or name any more, and only waits to deliver its notices */
    bool is_woken;         /* see ls_room_wake() */
    ls_timer timer;
    ls_list in_waiting;
    ls_list in_ended;

    ls_list members;
    uint32_t member_count;
    uint32_t spectator_count;
    ls_quota *quota; /* of the address that the room counts against, or NULL */
    ls_budget newcomer_budget;

    ls_schedule schedule;
    bool schedule_changed; /* and the members have not been told */
    uint64_t opened_ns;
    uint64_t active_ns;   /* awake time: when somebody last joined, left or got ready */
    uint64_t deserted_ns; /* awake time: since when no player is there, or LS_NEVER */
    uint64_t resume_ns;   /* when the present pause runs out */
    uint64_t result_due_ns;
    uint64_t reported_ns; /* time played when the first report was seen, or LS_NEVER */
    uint64_t ended_ns;
    uint64_t sample_due_ns; /* of the players' links, for the counters */

    /* For a queue's room. */
    uint64_t listed_version;  /* the match's, as the matchmaker has it; 0 after any other change */
    ls_buffer lobby_record;   /* what members and lists are told */
    uint32_t waiting;         /* its share of the shard's counter */
    uint64_t enough_since_ns; /* since when it has had min_players, or LS_NEVER */
    uint64_t requeue_due_ns;
    ls_budget host_budget;

    ls_ballots ballots;
    ls_budget desync_budget; /* of notices */
    bool has_new_votes;
    uint64_t count_due_ns; /* of the ballots */
    ls_room_snapshots snapshots;
    uint64_t evidence_until_ns;

    ls_buffer notices;           /* those that wait for a barrier */
    ls_buffer end;               /* the encoded End record, for LS_NOTICE_MATCH_SETTLED */
    bool awaits_acknowledgement; /* of that notice; the state file stays until then */
    uint64_t spent_lsn;          /* of the record that the room is spent */

    ls_commit_log log;
    ls_ownership ownership;
    ls_room_seat seats[]; /* in the order of the match's */
};

/* Takes over the match. NULL, with the match freed, if out of memory or if the match is NULL. */
ls_room *ls_room_create(ls_shard *shard, ls_match *match);

/* The room must have no members or snapshots, and be out of the directory. */
void ls_room_free(ls_room *room);

/* Has the room run as soon as the shard does. A change only asks for this, and leaves what follows from it
 * until then, so that no member or room is freed while a caller still uses it. */
void ls_room_wake(ls_room *room);

/* Marks the room to be closed. Other rooms are not affected. */
void ls_room_fail(ls_room *room, const char *failure);

/* Keeps the shard's counts of lobbies and members right. */
void ls_room_set_phase(ls_room *room, ls_phase phase);

/* False if the match is unchanged for lack of memory, or if the room has failed or is closed. */
bool ls_room_apply(ls_room *room, ls_match_record record);

/* Appends a record to the log, and applies it. If that gives false, the room has failed and commits no more.
 */
bool ls_room_append(ls_room *room, ls_record_kind kind, const ProtobufCMessage *message);

/* Hands the match as it now stands to the write-ahead log. Once the barrier is passed, members may be told.
 */
ls_barrier ls_room_commit(ls_room *room);

/* The same for what leaves the relay in a webhook or an API answer, with LS_JOB_SYNC or LS_JOB_APPLY. */
ls_barrier ls_room_persist(ls_room *room, ls_job_type stage);

/* Puts the next frame within one period from now. */
void ls_room_anchor(ls_room *room);

/* Gives the present pause its full time from now. */
void ls_room_limit_pause(ls_room *room);

/* Starts `lobby_timeout` afresh, but not during a drain, which members could otherwise hold up for ever. */
static inline void ls_room_note_activity(ls_room *room) {
    room->active_ns = room->shard->is_draining ? room->active_ns : ls_shard_awake_ns(room->shard);
}

/* A lobby whose players the backend has not chosen. In a cluster it is moved instead, if that is possible. */
static inline bool ls_room_is_closed_by_drain(const ls_room *room) {
    const ls_match *match = room->match;
    bool is_chosen = match->origin.roster || (match->settings.access == LS_ACCESS_TOKEN &&
                                              match->player_count > 0 && !ls_match_has_queue(match));
    return room->phase == LS_LOBBY && !is_chosen;
}

static inline bool ls_room_has_replay(const ls_room *room) {
    return room->match->settings.record && ls_match_has_started(room->match);
}

/* Fills in what is known of the match, and passes the notice on at once. */
void ls_room_notify(ls_room *room, ls_notice notice);

/* The same, but only once the match as it now stands has passed that stage. Such notices keep their order. */
void ls_room_notify_after(ls_room *room, ls_job_type stage, ls_notice notice);
void ls_room_deliver_notices(ls_room *room);

/* Whether a commit or a notice is still behind its barrier. */
bool ls_room_is_waiting(const ls_room *room);

#endif
