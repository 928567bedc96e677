/* A real relay and real clients in a room and a queue, on a perfect network and disk, run by a script. Unlike
 * the simulator it holds them to no contract, since the script may speak for either side. With the same
 * script it does the same.
 *
 *   script = rules:1 step...
 *   step   = action:1 actor:1 argument:1 size:2 bytes */
#ifndef TESTS_FUZZ_STAGE_H
#define TESTS_FUZZ_STAGE_H

#include "fuzz/fuzz.h"
#include "relay/shard.h"
#include "transport/channel.h"

#define STAGE_ROOM "room"
#define STAGE_QUEUE "queue"
#define STAGE_ACTORS 4

/* Bits of the script's first byte. Its lowest two are the desync policy. */
enum stage_rule {
    RULE_UNRECORDED = 4,
    RULE_SPECTATOR_DELAY = 8,
    RULE_PATTERN = 16,
    RULE_SHORT_HISTORY = 32,
    RULE_ROSTER = 64,
    RULE_TOKENS_ONLY = 128
};

typedef enum stage_action {
    DO_WAIT, /* `argument` hundredths of a second */
    DO_JOIN, /* as a new process; `argument` is a stage_entry, from 128 on without snapshots or a pin; the
                bytes are a token's data */
    DO_SEND, /* the bytes, and `argument` times 64 more in a second input */
    DO_SAY,
    DO_CHOOSE,
    DO_REPORT,
    DO_PAUSE, /* or with an even argument, resume */
    DO_SPEED,
    DO_KICK,
    DO_LEAVE,
    DO_DIVERGE,
    DO_MOVE, /* to another address; an odd one is a WebSocket */
    DO_CUT,  /* what its two ends say is lost, or with an even argument no longer */
    DO_COMMAND,
    DO_SEARCH, /* as a new process; `argument` is a lockstep_search_kind, from 128 on with a token; the bytes
                  are the attributes, or a code in place of the latest room's */
    DO_HOST,   /* `argument` is a stage_request; the bytes are metadata */
    /* The rest are forgeries, for the victim's end of the actor's connection. */
    FORGE_DATAGRAM,  /* as it is, or with an odd argument with the right cookie, route or echo */
    FORGE_HANDSHAKE, /* the payload of a HELLO or a WELCOME; an even argument wraps the HELLO */
    FORGE_ENVELOPE,  /* the contents of a HELLO's envelope, always for the server */
    FORGE_PACKET,    /* sealed under the connection's key */
    /* The next bytes of the stream `argument`, in a short form if that has LS_STREAM_COUNT added. Cuts the
     * actor, since the two ends now differ. */
    FORGE_STREAM,
    ACTION_COUNT
} stage_action;

typedef enum stage_entry {
    AS_STRANGER,
    AS_PLAYER,
    AS_SPECTATOR,
    AS_REFEREE,
    BY_TICKET, /* of the member whose number is the actor's, counted from 1 */
    ENTRY_COUNT
} stage_entry;

typedef enum stage_request {
    HOST_METADATA,
    HOST_LOCK,
    HOST_UNLOCK,
    HOST_OPEN,
    HOST_START,
    REQUEST_COUNT
} stage_request;

typedef enum stage_side {
    SIDE_SERVER,
    SIDE_CLIENT
} stage_side;

typedef struct stage_actor {
    lockstep_client *client;
    ls_path path;
    bool is_cut;
    uint64_t salt;
} stage_actor;

typedef struct stage {
    stage_side victim;
    /* May be set. Sees each datagram that is not forged. */
    void (*tap)(const stage_actor *actor, stage_side to, ls_bytes datagram);

    ls_room_settings rooms[2]; /* STAGE_ROOM's, and STAGE_QUEUE's */
    ls_relay_settings settings;
    ls_secrets secrets;
    ls_shard *relay;
    ls_instant now;
    stage_actor actors[STAGE_ACTORS];
    ls_name room; /* that commands and tickets are for: STAGE_ROOM, or the last that a member joined */
    uint8_t joins;
    uint32_t steps;
    uint32_t turns;

    ls_buffer jobs;    /* ls_job: done, and the relay is still to be told */
    ls_buffer segment; /* the latest of the write-ahead log */
    /* One match's files: a later one overwrites them. */
    ls_buffer replay;
    ls_buffer state;
    ls_buffer spent_rooms;
} stage;

/* The stage is not moved while it is open. */
void stage_open(stage *scene, stage_side victim, uint32_t rules);
void stage_close(stage *scene);

/* Runs steps, within a bound on their number and their time. */
void stage_run(stage *scene, ls_bytes steps);
void stage_wait(stage *scene, uint64_t duration_ns);

/* The three above, for a whole script. */
void stage_perform(stage_side victim, ls_bytes script);

void stage_deliver(stage *scene, stage_actor *actor, stage_side to, ls_bytes datagram);

/* ---- forge.c ---- */

/* That of the actor's search while it awaits the answer, and else that of its room. */
ls_channel *stage_channel(const stage_actor *actor);

void stage_forge(stage *scene, stage_actor *actor, stage_action action, uint32_t argument, ls_bytes bytes);

static inline ls_bytes fuzz_bytes_in(const ls_buffer *buffer) {
    return (ls_bytes){buffer->data ? buffer->data : (const uint8_t *)"", buffer->size};
}

#endif
