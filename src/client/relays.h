/* Which relay of a cluster the client talks to. It goes where a relay sends it. In a silence it tries the
 * others by turns with its own, since the silence may as well be the player's. */
#ifndef LS_CLIENT_RELAYS_H
#define LS_CLIENT_RELAYS_H

#include <lockstep/client.h>

#include "base/limits.h"
#include "transport/messages.h"

/* An empty address stands for the one that the game gave. */
typedef struct ls_known_relay {
    char address[LS_RELAY_ADDRESS_MAX + 1];
    char websocket[LS_RELAY_ADDRESS_MAX + 1];
} ls_known_relay;

/* All zeros knows of no cluster. */
typedef struct ls_relays {
    uint64_t since_ns; /* when the present try began, or last got further */
    uint64_t round_trip_ns;
    uint32_t epoch;     /* the latest that a relay gave, for the next claim */
    uint32_t turns;     /* since the last packet */
    uint32_t redirects; /* likewise */
    uint8_t answers;    /* of the handshake, in this turn */
    bool is_away;       /* `current` or `home` may not be the relay of the session */
    ls_known_relay current;
    ls_known_relay home;
    ls_known_relay of_session;
    ls_buffer others; /* ls_known_relay */
    lockstep_relay view;
} ls_relays;

/* False if the relay has no address, or one that is too long or not plain ASCII. */
bool ls_known_relay_read(ls_known_relay *known, const ls_pb_relay *relay);

/* Takes a Relays record. Returns why the client must close, if it must. */
lockstep_reason ls_relays_read(ls_relays *relays, ls_arena *arena, ls_bytes body);

/* When to try the next one, or LS_NEVER. */
uint64_t ls_relays_due(const ls_relays *relays, bool path_is_reliable);

/* Each of these returns whether `current` has changed. */
bool ls_relays_turn(ls_relays *relays, uint64_t now_ns);
bool ls_relays_follow(ls_relays *relays, uint64_t now_ns, const ls_known_relay *relay);
bool ls_relays_note_packet(ls_relays *relays, uint64_t now_ns);

/* A COOKIE, and a WELCOME that opens a session. Only the first two answers of a turn prolong it, or a relay
 * that shakes hands and admits nobody would keep the client for ever. */
void ls_relays_note_answer(ls_relays *relays, uint64_t now_ns);
void ls_relays_note_session(ls_relays *relays, uint64_t now_ns, uint64_t round_trip_ns);

#endif
