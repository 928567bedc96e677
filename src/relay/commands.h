/* What an operator or a backend can do to a shard's rooms, on the shard's own thread. */
#ifndef LS_RELAY_COMMANDS_H
#define LS_RELAY_COMMANDS_H

#include "relay/shard.h"

typedef enum ls_command_status {
    LS_COMMAND_DONE,
    LS_COMMAND_REPEATED,     /* it was so already, and nothing changed */
    LS_COMMAND_UNKNOWN_ROOM, /* no room or pattern of the config fits the name */
    LS_COMMAND_NO_MATCH,     /* the room is empty, or the match named is gone */
    LS_COMMAND_UNKNOWN_MEMBER,
    LS_COMMAND_ROOM_EXISTS, /* made with other values, or by a join */
    LS_COMMAND_WRONG_PHASE,
    LS_COMMAND_INVALID,
    LS_COMMAND_DRAINING,
    LS_COMMAND_SERVER_FULL,
    LS_COMMAND_TRY_LATER, /* the queue of the server's inputs is full, or the match is changing hands */
    LS_COMMAND_OUT_OF_MEMORY,
    LS_COMMAND_STATUS_COUNT
} ls_command_status;

typedef struct ls_answer {
    ls_command_status status;
    char text[2 * LS_DETAIL_MAX]; /* after a failure, a phrase for people */
    uint8_t match_id[LOCKSTEP_MATCH_ID_SIZE];
    ls_barrier barrier; /* see ls_shard_is_durable() */
    uint64_t sequence;  /* of an input */
} ls_answer;

/* Whether not even a power cut can undo what the answer tells of, or the match is not recorded. Hold the
 * answer back until then. Always true of a failure. */
bool ls_shard_is_durable(const ls_shard *shard, const ls_answer *answer);

/* ---- Creating ---- */

/* The config's settings for the name, but for what is given here. */
typedef struct ls_create_request {
    const char *room;
    uint32_t seats;               /* 0: as many as the roster needs, or else the config's */
    ls_seed seed;                 /* not fixed: the config's */
    const char *metadata;         /* NULL: the config's */
    const ls_reservation *roster; /* nobody else may play, and it starts when all these are ready */
    size_t roster_count;
} ls_create_request;

/* Opens a lobby that waits for its players, across restarts too, until its lobby_timeout. The same request
 * again is LS_COMMAND_REPEATED for as long as that match lasts or lingers. */
ls_answer ls_shard_create_room(ls_shard *shard, ls_instant now, const ls_create_request *request);

/* ---- Steering ---- */

typedef enum ls_command_type {
    LS_COMMAND_START, /* with the players who are there, ready or not */
    LS_COMMAND_PAUSE, /* until resumed: pause_limit and the seats' quotas do not apply, and no member can
                         resume */
    LS_COMMAND_RESUME,
    LS_COMMAND_SPEED, /* any that the protocol allows, and members cannot change one outside the room's range
                       */
    LS_COMMAND_KICK,
    LS_COMMAND_END,  /* a match with LOCKSTEP_END_OPERATOR, a lobby with LOCKSTEP_REASON_LOBBY_CLOSED */
    LS_COMMAND_MOVE, /* starts to hand the match to another relay of the cluster */
    LS_COMMAND_INPUT
} ls_command_type;

/* The server's inputs wait in a queue, through a lobby or a pause too. Each frame takes a player's budget of
 * them, and a match that ends seals the rest in one more frame. Only a lobby that closes drops them. */
typedef struct ls_command {
    ls_command_type type;
    const char *room;
    const uint8_t *match_id; /* NULL, or the command is for that match alone */
    uint32_t speed;          /* thousandths */
    const char *player;      /* whom to kick; NULL for whoever has `seat` */
    const ls_role *role;     /* of `player`; NULL for any, if the name is only one person's */
    uint32_t seat;
    const char *relay; /* the address to move to; NULL for any */
    ls_bytes input;    /* for seat 255; up to LOCKSTEP_INPUT_MAX */
    /* NULL, or a label. An input with one of the match's last LS_INPUT_KEYS_MAX keys is a repeat, even after
     * the end; if its bytes differ it is invalid. */
    const char *key;
} ls_command;

/* Without a match's id it is for the room's present match, or else its latest that still lingers. */
ls_answer ls_shard_command(ls_shard *shard, ls_instant now, const ls_command *command);

/* ---- The whole shard ---- */

/* Matches and lobbies keep their room's settings. The old arguments may be freed afterwards. */
void ls_shard_reconfigure(ls_shard *shard, const ls_relay_settings *settings, const ls_secrets *secrets);

/* From now on nothing opens a lobby. Those whose players a backend chose (by tokens, or through
 * ls_shard_create_room) may still start; the others close with LOCKSTEP_REASON_DRAINING. In a cluster,
 * lobbies and matches move to other relays instead, if they can. */
void ls_shard_drain(ls_shard *shard, ls_instant now);

/* Whether it drains, every match is settled, and no connected member is still owed frames. */
bool ls_shard_is_drained(const ls_shard *shard);

#endif
