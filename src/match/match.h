/* The state of one match, from its lobby to its end. It knows no connection, clock or disk.
 *
 * The state changes only through ls_match_apply() (apply.h), which live play, a restore and a local match all
 * use. A checkpoint (log/checkpoint.h) is this state, serialised. */
#ifndef LS_MATCH_MATCH_H
#define LS_MATCH_MATCH_H

#include <lockstep/match.h>

#include "base/budget.h"
#include "match/roster.h"
#include "match/server_inputs.h"
#include "match/settings.h"
#include "transport/messages.h"

/* The numbers of these two enums are stored in state files. */
typedef enum ls_phase {
    LS_LOBBY = 0,
    LS_RUNNING = 1,
    LS_ENDED = 2
} ls_phase;

/* How a seat's state hashes compare with the room's. */
typedef enum ls_standing {
    LS_IN_STEP = 0,
    LS_SUSPECTED = 1, /* they differ, but there is no majority */
    LS_DIVERGED = 2
} ls_standing;

/* Who a member is. The match holds its players and its referee. Spectators are no part of its state. */
typedef struct ls_participant {
    uint32_t number; /* what the member's ticket names; never 0 */
    ls_role role;
    uint32_t seat;   /* a player's, or LOCKSTEP_SEAT_REFEREE */
    bool is_present; /* connected, or expected back after a restart of the relay */
    bool has_token;
    uint32_t team;
    uint32_t disconnects;
    uint64_t instance_hash; /* of the client process that holds the place; 0 before the first */
    uint64_t person;        /* in a queue's room: a hash of the guest's identity, or of the token's subject */
    ls_name name;
    ls_name platform;
    size_t data_size;
    size_t choice_size;
    uint8_t data[LS_TOKEN_DATA_MAX];
    uint8_t choice[LOCKSTEP_CHOICE_MAX];
} ls_participant;

typedef struct ls_seat {
    ls_participant *occupant; /* NULL if vacant */
    uint64_t inputs_sealed;
    ls_budget input_budget; /* in bytes, on the clock of ls_match_bytes_earned() */

    /* What the log last said of the seat. The next frame's events are the difference from the occupant. */
    uint32_t logged_member; /* 0 for vacant */
    bool logged_connected;
    bool was_kicked; /* `logged_member` is gone by a kick, which the next frame will tell */

    uint32_t pauses_used;
    ls_standing standing;
    uint32_t first_differing_frame; /* since the seat was last in step */
    uint32_t last_differing_frame;
    bool has_result;
    ls_buffer result;
} ls_seat;

#define LS_SPECTATOR_BIT UINT32_C(0x80000000) /* set in a spectator's number, and in no other */

/* A kicked member, who may not come back. A spectator's name is banned only from watching, since the player
 * of that name may be somebody else. */
typedef struct ls_ban {
    uint32_t number;
    uint32_t spectator_number; /* a spectator of this name would get it, so its ticket is banned too */
    uint64_t person;           /* in a queue's room this is banned, and not the name */
    ls_name name;
} ls_ban;

/* A resume, a change of speed or a pause that waits for the next frame. The order is that of the events. */
enum ls_pending_kind {
    LS_PENDING_RESUME,
    LS_PENDING_SPEED,
    LS_PENDING_PAUSE,
    LS_PENDING_COUNT
};

typedef struct ls_pending_event {
    lockstep_frame_event_type type; /* 0 if none waits */
    uint32_t seat;
    uint32_t value;
} ls_pending_event;

typedef char ls_code[LS_CODE_LENGTH + 1];

/* What is fixed when a match is created. */
typedef struct ls_match_origin {
    uint8_t id[LOCKSTEP_MATCH_ID_SIZE];
    ls_name room;
    uint64_t seed;
    uint64_t created_unix_ns;
    uint64_t token_floor_s;  /* tokens issued up to then were for the room's previous match */
    ls_match_roster *roster; /* NULL if a join opened the room */
    ls_code code;            /* this and the attributes only in a queue's room */
    ls_attributes attributes;
} ls_match_origin;

/* What can change about a queue's room, beside its metadata. All zeros in any other room. */
typedef struct ls_lobby {
    uint32_t revision; /* counts the changes of the metadata */
    uint32_t host;     /* a player's number, or 0 */
    uint32_t quorum;   /* the players that a rematch starts with; 0 until the first match has started */
    bool is_hosted;    /* false after a quick match, where no stranger is put above the others */
    bool is_private;
    bool is_locked;
    bool has_friends; /* somebody came by its code, so its players are never sent apart */
} ls_lobby;

typedef struct ls_match {
    ls_room_settings settings;
    ls_match_origin origin;
    ls_name game_version;
    ls_lobby lobby;
    ls_buffer start;          /* the encoded Start record; empty in the lobby */
    ls_buffer bans;           /* ls_ban: the last LS_BANS_MAX */
    uint32_t last_member;     /* the latest number of a player or referee; 0 until the first */
    uint64_t latest_issue_s;  /* of the tokens that were used */
    uint64_t latest_expiry_s; /* likewise */
    bool was_evidence_asked;  /* snapshots were asked for at the first desync */
    bool was_interrupted;     /* members have seen frames that the stored log lacks, or may have */
    lockstep_end_cause cause;
    lockstep_outcome outcome;

    /* Grows with each change that must outlast a restart and that the log's input frames do not show. */
    uint64_t version;
    ls_phase phase;
    bool is_compressed;  /* the log may have compressed frames, so only a client that reads them may join */
    bool is_unconfirmed; /* restored after a crash, and the players may turn out to be ahead of the log */
    bool paused;         /* false as soon as a resume is pending, so that a frame comes to carry it */
    uint32_t paused_by;
    uint32_t speed; /* thousandths */
    ls_pending_event pending[LS_PENDING_COUNT];
    uint32_t frames;
    uint64_t played_ps;
    uint32_t player_count;
    ls_server_inputs server_inputs;
    ls_seat seats[]; /* the players', and then the referee's */
} ls_match;

/* Each frame earns every seat `frame_budget_size` bytes. */
static inline uint64_t ls_match_bytes_earned(const ls_match *match) {
    return match->frames * match->settings.frame_budget_size;
}

/* The bytes that a player may spend in the open frame. It can save up for one input of the largest size. */
static inline uint64_t ls_match_bytes_saved(const ls_match *match, uint32_t seat) {
    return ls_excess(ls_max(match->settings.max_input_size, match->settings.frame_budget_size),
                     ls_excess(match->seats[seat].input_budget.earned_at_ns, ls_match_bytes_earned(match)));
}

/* An empty lobby. It takes over the origin's roster, even if it gives NULL for lack of memory. */
ls_match *ls_match_create(const ls_room_settings *settings, const ls_match_origin *origin,
                          const char *game_version);

/* Accepts NULL. */
void ls_match_free(ls_match *match);

/* NULL, or the invariant that the state breaks. */
const char *ls_match_check(const ls_match *match);

/* For functions that return NULL or a broken invariant. It is on in release builds too. */
#define LS_INVARIANT(condition)                                                                              \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            return #condition;                                                                               \
        }                                                                                                    \
    } while (0)

/* Where a player's seat or LOCKSTEP_SEAT_REFEREE stands in `seats`. */
static inline uint32_t ls_seat_index(const ls_match *match, uint32_t seat) {
    return seat < match->settings.players ? seat : match->settings.players;
}

static inline bool ls_match_has_seat(const ls_match *match, uint32_t seat) {
    return seat < match->settings.players || seat == LOCKSTEP_SEAT_REFEREE;
}

static inline const ls_seat *ls_match_seat(const ls_match *match, uint32_t seat) {
    return &match->seats[ls_seat_index(match, seat)];
}

static inline bool ls_match_has_started(const ls_match *match) {
    return match->start.size > 0;
}

static inline bool ls_match_has_queue(const ls_match *match) {
    return match->settings.queue[0] != '\0';
}

static inline bool ls_match_is_ticking(const ls_match *match) {
    return match->phase == LS_RUNNING && !match->paused && !match->is_unconfirmed;
}

/* The speed and the pause as they will be once the next frame is sealed. */
uint32_t ls_match_next_speed(const ls_match *match);
bool ls_match_will_be_paused(const ls_match *match);

/* The seat whose pause that is. */
uint32_t ls_match_pauser(const ls_match *match);

/* A frame's share of the playing time, at the present speed. */
uint64_t ls_match_period_ps(const ls_match *match);

bool ls_match_bans_number(const ls_match *match, uint32_t number);
bool ls_match_bans_person(const ls_match *match, uint64_t person);
bool ls_match_bans_name(const ls_match *match, const char *name, ls_role role);

/* NULL if there is none. */
const ls_participant *ls_match_host(const ls_match *match);

/* The message points into the participant. */
ls_pb_player ls_participant_message(const ls_participant *participant);

#endif
