/* What every member of a match sees alike: its start, its frames and its end. A simulation that reads
 * nothing else stays in step with all the others. */
#ifndef LOCKSTEP_MATCH_H
#define LOCKSTEP_MATCH_H

#include <lockstep/api.h>

#define LOCKSTEP_SEAT_SERVER 255 /* the seat of an input or event that no player caused */

typedef struct lockstep_player {
    const char *name;    /* UTF-8 without control characters */
    const uint8_t *data; /* the `data` claim of the player's token: a string's text, or else compact JSON */
    uint32_t data_size;
    uint32_t seat;
    uint32_t team;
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
} lockstep_match;

typedef struct lockstep_input {
    const uint8_t *data;
    uint32_t size;
    uint32_t seat;
    uint64_t sequence;     /* counts the seat's inputs from 1; the sender's send call returned it */
    uint32_t client_frame; /* the sender's own label; the server never acts on it */
} lockstep_input;

typedef enum lockstep_frame_event_type {
    LOCKSTEP_FRAME_JOINED = 1,       /* a vacant seat was taken after the start */
    LOCKSTEP_FRAME_DISCONNECTED = 2, /* the player is silent; the seat is held */
    LOCKSTEP_FRAME_RECONNECTED = 3,
    LOCKSTEP_FRAME_LEFT = 4 /* the seat is vacant: given up, or held for too long */
} lockstep_frame_event_type;

typedef struct lockstep_frame_event {
    uint32_t type; /* a lockstep_frame_event_type, or a number that a later server added */
    uint32_t seat;
    uint32_t value;
    const lockstep_player *player; /* with LOCKSTEP_FRAME_JOINED, otherwise NULL */
} lockstep_frame_event;

/* Apply the events first, then the inputs, each in the order given. */
typedef struct lockstep_frame {
    uint32_t number;
    uint32_t event_count;
    uint32_t input_count;
    const lockstep_frame_event *events;
    const lockstep_input *inputs; /* by seat, then by sequence */
} lockstep_frame;

typedef enum lockstep_end_cause {
    LOCKSTEP_END_TIME_LIMIT = 1,
    LOCKSTEP_END_ABANDONED = 2
} lockstep_end_cause;

/* Static lower-case names, such as "disconnected"; "unknown" for a number from a later release. */
LOCKSTEP_API const char *lockstep_frame_event_name(uint32_t type);
LOCKSTEP_API const char *lockstep_end_cause_name(uint32_t cause);

#endif
