/* A place in a room. The place outlives connections, and a connection outlives silence: a client that is back
 * from a tunnel needs no handshake. seating.h creates and removes members. */
#ifndef LS_RELAY_SESSION_MEMBER_H
#define LS_RELAY_SESSION_MEMBER_H

#include "relay/net/connection.h"
#include "relay/session/room.h"

typedef struct ls_upload ls_upload;

typedef enum ls_cursor_state {
    LS_CURSOR_CLOSED, /* nothing is sent, as while the member waits for a snapshot */
    LS_CURSOR_IN_TAIL,
    LS_CURSOR_ON_DISK, /* further back than the log's tail */
    LS_CURSOR_LOST     /* what the member needs is gone */
} ls_cursor_state;

/* See cursor.h. */
typedef struct ls_cursor {
    ls_cursor_state state;
    ls_byte_log window;
    bool is_checked;   /* the client's log is known to be this one */
    uint32_t checksum; /* the client's, of the log before the window */
    uint32_t reads;
    bool is_reading;
} ls_cursor;

/* See snapshots.h. All zeros wants no snapshot. */
typedef struct ls_download {
    bool is_waiting;
    uint64_t rest_until_ns; /* after giving up, a resync is not tried again at once */
    bool may_start_over;    /* the log from its start would do instead */
    uint32_t min_frame;
    uint32_t failed_sources[LS_SNAPSHOT_SOURCES_MAX]; /* member numbers */
    uint32_t failures;
    uint32_t offers;
    ls_snapshot *offered;
    uint64_t offered_ns;
} ls_download;

typedef struct ls_link_quality {
    uint64_t round_trip_ns; /* 0 until measured */
    ls_loss loss_up;
    ls_loss loss_down;
} ls_link_quality;

/* What the latest comparison of a player's hash with another member's found. All zeros is none. */
typedef struct ls_comparison {
    uint32_t frames; /* up to the one compared */
    bool agreed;
    uint8_t side;         /* see ls_desync; 0 unless it found a tie */
    uint32_t split_frame; /* with a side: the first frame of the tie */
} ls_comparison;

struct ls_member {
    ls_room *room;
    ls_list in_room;
    ls_timer timer;
    const ls_participant *participant; /* the match's, or a spectator's own */
    ls_role role;                      /* these three are copies of what never changes in it */
    uint32_t seat;
    uint32_t number;
    bool connected;    /* it has a connection that has not timed out */
    uint64_t heard_ns; /* awake time; while the member is absent, when it was found to be */

    /* Valid while there is a connection. */
    ls_connection *connection;
    ls_barrier barrier;     /* the member is told nothing until this is passed */
    uint64_t next_sequence; /* of the input at the front of the connection's queue */
    uint64_t clock_due_ns;
    bool must_disconnect; /* see ls_member_fail() */
    lockstep_reason fault;
    bool has_stale_seats;
    bool has_stale_lobby;
    ls_cursor cursor;
    ls_upload *upload;
    uint8_t stale_seats[LOCKSTEP_SEATS_MAX / 8]; /* a bit for each seat whose change it has not been told */
    bool uses_snapshots;
    bool follows;            /* its client goes where a cluster sends it */
    uint64_t waiting_ns;     /* when a new process last claimed its place at an heir, or 0 */
    uint64_t epoch_told_at;  /* the control stream's offset after the record with the room's epoch */
    uint32_t relays_version; /* of the list that it was told */
    bool is_compact;         /* its latest client reads compressed frames; false after a restart */
    uint32_t uploads_asked;
    ls_download download;

    ls_quota *quota; /* of the address that the place counts against, or NULL */
    bool ready;
    bool was_ever_ready;
    bool is_stranger; /* a quick match brought it; false after a restart */
    bool is_ahead;    /* of the log that was restored after a crash */
    uint32_t progress;
    uint64_t connection_serial;
    uint64_t token_expiry_s; /* of the token that it last joined with; 0 after a restart */
    uint32_t hashed_frames;  /* up to its last hash */
    ls_comparison comparison;
    uint32_t acked_frames;        /* when its cursor was last open */
    ls_link_quality last_quality; /* of its last connection */
    ls_budget message_budget;
    ls_budget connection_budget;
    ls_budget rejection_budget;
    ls_participant spectator[]; /* one, for a spectator */
};

/* These give NULL at the end of the list. */
static inline ls_member *ls_member_at(const ls_room *room, const ls_list *node) {
    return node == &room->members ? NULL : LS_OWNER(node, ls_member, in_room);
}

static inline ls_member *ls_room_first_member(const ls_room *room) {
    return ls_member_at(room, room->members.next);
}

static inline ls_member *ls_member_next(const ls_member *member) {
    return ls_member_at(member->room, member->in_room.next);
}

#define LS_EACH_MEMBER(room, each)                                                                           \
    for (ls_member * (each) = ls_room_first_member(room); (each); (each) = ls_member_next(each))

/* NULL if nobody has that number. */
ls_member *ls_room_find_member(const ls_room *room, uint32_t number);

/* Whether the member is a spectator who is kept behind. */
static inline bool ls_member_is_delayed(const ls_member *member) {
    return member->role == LS_ROLE(SPECTATOR) && member->room->log.delay.delay_ns > 0;
}

/* How much of the log the member may see. */
static inline ls_log_position ls_member_visible(const ls_member *member) {
    return ls_member_is_delayed(member) ? member->room->log.delay.shown : member->room->log.committed;
}

/* A delayed spectator is told the lobby's roster, and after that only the events in its frames. */
static inline bool ls_member_sees_roster(const ls_member *member) {
    return !ls_member_is_delayed(member) || member->room->phase == LS_LOBBY;
}

static inline bool ls_member_may_send(const ls_member *member) {
    return member->connected && !member->must_disconnect &&
           ls_wal_has_passed(&member->room->shard->wal, member->barrier);
}

uint64_t ls_member_inputs_sealed(const ls_member *member);
ls_link_quality ls_member_quality(const ls_member *member);

/* Applies a record about the member's own seat, or changes a spectator in the same way. */
bool ls_member_apply(ls_member *member, ls_match_record record);

/* When silence makes a present member absent, or costs an absent one its place. */
uint64_t ls_member_presence_deadline(const ls_member *member);

/* Sets the member's timer to that deadline, or sooner. */
void ls_member_set_timer(ls_member *member, uint64_t due_ns);

/* Has a datagram sent to the member, which must have a connection, within that time. */
void ls_member_wake(ls_member *member, uint64_t within_ns);

/* Has the connection closed when the member's timer fires, which is at once. The place is held. With
 * LOCKSTEP_REASON_NONE the client is told nothing, and so shakes hands anew. */
void ls_member_fail(ls_member *member, lockstep_reason reason);

/* Queues a record on the control stream. False if the queue is full or memory ran out. */
bool ls_member_send(ls_member *member, ls_record_kind kind, const ProtobufCMessage *message);

void ls_member_notify(const ls_member *member, ls_notice_type type, lockstep_reason reason);

/* Names the address that the member was heard from. The connection moves there only a round trip later. */
void ls_member_notify_return(const ls_member *member, const ls_path *from);

/* Puts the figures of a player's link in the replay. */
void ls_member_note_attendance(const ls_member *member);

/* After a change to a member that others can see: has them told, and the room look at what follows. */
void ls_member_announce(const ls_member *member);

#endif
