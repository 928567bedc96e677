/* One client of the soak, with a UDP socket or a WebSocket of its own. */
#ifndef TESTS_SOAK_VISITOR_H
#define TESTS_SOAK_VISITOR_H

#include <lockstep/matchmaking.h>
#include <lockstep/socket.h>

#include "game.h"
#include "websocket.h"

/* How a visitor comes to its match: by `search` if that has a queue, and otherwise by the room's name. */
typedef struct entrance {
    uint16_t port;
    lockstep_search search; /* the visitor adds its guest identity */
    const char *secret;     /* signs its token; NULL for an open room */
    bool spectates;
} entrance;

typedef struct visitor {
    lockstep_client *client; /* NULL while nobody is there */
    lockstep_socket *socket; /* NULL on a WebSocket */
    websocket websocket;
    bool uses_websocket;
    uint16_t port; /* of the relay that the game gave */
    char guest[LOCKSTEP_GUEST_SIZE];
    game game;
    bool has_joined;
    bool has_left;
    lockstep_reason closed_for;
} visitor;

/* Becomes a new person, who has not come yet. */
void visitor_init(visitor *self, history *shared, bool predicts, bool uses_websocket);

void visitor_arrive(visitor *self, entrance way);

/* Gives its client another relay to start from, as a new look-up of the cluster's name would. */
void visitor_dial(visitor *self, uint16_t port);

/* As a game that crashed and was started again: it has only its ticket, or in a queue its guest identity. */
void visitor_return(visitor *self, entrance way);

/* It is run until it is closed. */
void visitor_leave(visitor *self);

/* Without a word to the server. */
void visitor_vanish(visitor *self);

/* One turn of its game loop, with inputs if it `acts`. */
void visitor_run(visitor *self, bool acts);

/* Whether it has taken a frame, and has not left. */
bool visitor_is_playing(const visitor *self);

/* Whether it plays, and has seen all its inputs in frames. */
bool visitor_is_settled(const visitor *self);

#endif
