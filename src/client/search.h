/* A client's search: what it asks the matchmaker, and what it has been told. */
#ifndef LS_CLIENT_SEARCH_H
#define LS_CLIENT_SEARCH_H

#include <lockstep/matchmaking.h>

#include "transport/channel.h"

/* All zeros for a client that was given its room. */
typedef struct ls_search {
    ls_name queue;
    ls_name guest;
    ls_name alias; /* sent in place of `guest` */
    ls_name code;
    ls_attributes attributes;
    lockstep_search_kind kind;
    uint64_t after;
    ls_credential credential; /* the client's first, which a ticket replaces on joining */
    uint32_t refusals;        /* since the client last joined */

    bool is_asking; /* the handshake is done, and the Search is repeated until it is answered */
    ls_channel channel;
    uint64_t due_ns;
    uint64_t give_up_ns; /* when to make a new handshake, as the relay may have restarted */

    ls_arena arena;
    const ls_pb_answer *answer; /* NULL until it has come */
    ls_buffer lobbies;          /* lockstep_lobby */
    lockstep_lobby_page page;
} ls_search;

#endif
