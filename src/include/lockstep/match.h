/* What every member of a match sees alike: its start, its frames and its end. A simulation that reads
 * nothing else stays in step with all the others. */
#ifndef LOCKSTEP_MATCH_H
#define LOCKSTEP_MATCH_H

#include <lockstep/api.h>

#define LOCKSTEP_SEAT_REFEREE 254
#define LOCKSTEP_SEAT_SERVER 255 /* the seat of an input or event that no player caused */

typedef struct lockstep_player {
    const char *name;    /* UTF-8 without control characters */
    const uint8_t *data; /* the `data` claim of the player's token: a string's text, or else compact JSON */
    uint32_t data_size;
    uint32_t seat;
    uint32_t team;
    uint32_t choice_size;
    const uint8_t *choice; /* the player's own, such as a hero */
    uint64_t reserved[4];
} lockstep_player;

typedef struct lockstep_match {
    uint8_t id[LOCKSTEP_MATCH_ID_SIZE];
    uint64_t seed;
    uint32_t tick_rate;
    uint32_t seats;
    const lockstep_player *players; /* those seated at the start, in seat order */
    uint32_t player_count;
    const char *room;
    const char *game_version;
    const char *metadata;   /* the room's, such as a map */
    uint32_t hash_interval; /* frames; 0 if the room compares no hashes */
    const char *attributes; /* those that the players searched by, sorted: "map=desert,mode=duel"; or "" */
    uint32_t empty_seat_count;
    uint8_t empty_seats[LOCKSTEP_SEATS_MAX]; /* those that nobody has at the start, for the game's own bots */
} lockstep_match;

typedef struct lockstep_input {
    const uint8_t *data;
    uint32_t size;
    uint32_t seat;
    uint64_t sequence;     /* counts the seat's inputs from 1; the sender's send call returned it */
    uint32_t client_frame; /* the sender's own label, or the frame that it was aimed at */
    uint32_t reserved;
} lockstep_input;

typedef enum lockstep_frame_event_type {
    LOCKSTEP_FRAME_JOINED = 1,       /* a vacant seat was taken after the start */
    LOCKSTEP_FRAME_DISCONNECTED = 2, /* the player is silent; the seat is held */
    LOCKSTEP_FRAME_RECONNECTED = 3,
    LOCKSTEP_FRAME_LEFT = 4,   /* the seat is vacant: given up, or held for too long */
    LOCKSTEP_FRAME_KICKED = 5, /* in place of LEFT */
    LOCKSTEP_FRAME_PAUSED = 6, /* the next frame comes when the match resumes */
    LOCKSTEP_FRAME_RESUMED = 7,
    LOCKSTEP_FRAME_SPEED = 8 /* `value` is the speed from the next frame on */
} lockstep_frame_event_type;

typedef struct lockstep_frame_event {
    uint32_t type; /* a lockstep_frame_event_type, or a number that a later server added */
    uint32_t seat;
    uint32_t value;
    const lockstep_player *player; /* with LOCKSTEP_FRAME_JOINED, otherwise NULL */
    uint64_t reserved[2];
} lockstep_frame_event;

/* Apply the events first, then the inputs, each in the order given. */
typedef struct lockstep_frame {
    uint32_t number;
    uint32_t event_count;
    uint32_t input_count;
    const lockstep_frame_event *events;
    const lockstep_input *inputs; /* by seat, then by sequence */
    uint32_t speed;               /* the match's speed after this frame, in thousandths */
    bool hash_due;                /* after running it, call lockstep_client_report_hash() */
    /* After running it, call lockstep_client_give_snapshot(). This is the only field that differs between
     * members. */
    bool snapshot_due;
} lockstep_frame;

typedef struct lockstep_desync {
    uint32_t frame; /* the first frame whose hashes differ */
    /* No hash had a majority. `seats` are then those that differ from the largest group, or in a tie from the
     * lowest seat. */
    bool undecided;
    bool by_referee;
    uint32_t seat_count;
    uint8_t seats[LOCKSTEP_SEATS_MAX];
} lockstep_desync;

typedef enum lockstep_end_cause {
    LOCKSTEP_END_TIME_LIMIT = 1,
    LOCKSTEP_END_ABANDONED = 2,
    LOCKSTEP_END_RESULT = 3,
    LOCKSTEP_END_DESYNC = 4,
    LOCKSTEP_END_INTERRUPTED = 5, /* the server's machine went down */
    LOCKSTEP_END_OPERATOR = 6     /* through the admin API */
} lockstep_end_cause;

typedef enum lockstep_outcome {
    LOCKSTEP_OUTCOME_ABANDONED = 0, /* too few reported, and something else ended the match */
    LOCKSTEP_OUTCOME_AGREED = 1,
    LOCKSTEP_OUTCOME_DISPUTED = 2,
    LOCKSTEP_OUTCOME_UNCONFIRMED = 3 /* too few reported, and the others stopped playing: see `reports` */
} lockstep_outcome;

typedef struct lockstep_report {
    const uint8_t *data;
    uint32_t size;
    uint32_t seat; /* or LOCKSTEP_SEAT_REFEREE */
    uint32_t reserved;
} lockstep_report;

typedef struct lockstep_end {
    uint32_t cause;   /* a lockstep_end_cause */
    uint32_t outcome; /* a lockstep_outcome */
    uint32_t frames;
    uint32_t result_size;
    const uint8_t *result; /* the referee's, or else that of a majority of the players, or else NULL */
    const lockstep_report *reports; /* each member's own result */
    uint32_t report_count;
} lockstep_end;

/* Static lower-case names, such as "disconnected"; "unknown" for a number from a later release. */
LOCKSTEP_API const char *lockstep_frame_event_name(uint32_t type);
LOCKSTEP_API const char *lockstep_end_cause_name(uint32_t cause);
LOCKSTEP_API const char *lockstep_outcome_name(uint32_t outcome);

#endif
