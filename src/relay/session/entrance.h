/* The way into a queue's room: checks the pass, and opens the lobby or the rematch that it leads to. */
#ifndef LS_RELAY_SESSION_ENTRANCE_H
#define LS_RELAY_SESSION_ENTRANCE_H

#include "relay/session/member.h"

typedef struct ls_visitor {
    uint64_t person;
    bool came_by_code;
    bool is_stranger; /* it came by quick match */
    bool lobby_only;  /* it holds inputs that it has numbered from 1 */
} ls_visitor;

/* `*room` is the room of the request's name, or NULL. Without a refusal it is the room to enter. */
ls_refusal ls_entrance_pass(const ls_connection *connection, const ls_pb_claim *claim, ls_visitor *visitor,
                            ls_room **room);

#endif
