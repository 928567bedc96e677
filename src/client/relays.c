#include "client/relays.h"

#include <string.h>

#include "base/text.h"

#define TURN_NS (500 * LS_MS)        /* for an answer, plus two round trips */
#define TURN_GROWTH_NS (100 * LS_MS) /* with each turn, so that a slow path gets through in the end */
#define TURN_GROWTHS_MAX 15
#define TURN_ANSWERS 2

bool ls_known_relay_read(ls_known_relay *known, const ls_pb_relay *relay) {
    return relay && relay->address[0] &&
           ls_word_copy(known->address, sizeof known->address, ls_text_bytes(relay->address)) &&
           ls_word_copy(known->websocket, sizeof known->websocket, ls_text_bytes(relay->websocket));
}

lockstep_reason ls_relays_read(ls_relays *relays, ls_arena *arena, ls_bytes body) {
    const ls_pb_relays *message = LS_DECODE(relays, arena, body);
    if (!message) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    ls_buffer_clear(&relays->others);
    for (size_t i = 0; i < ls_min(message->n_relays, LS_RELAYS_MAX); i++) {
        ls_known_relay known;
        if (!ls_known_relay_read(&known, message->relays[i])) {
            return LOCKSTEP_REASON_PROTOCOL_ERROR;
        }
        if (!ls_buffer_append(&relays->others, &known, sizeof known)) {
            return LOCKSTEP_REASON_OUT_OF_MEMORY;
        }
    }
    return LOCKSTEP_REASON_NONE;
}

/* The others, and then the game's address unless that is the home. */
static size_t count_alternatives(const ls_relays *relays) {
    return LS_ITEM_COUNT(&relays->others, ls_known_relay) + (relays->home.address[0] != '\0');
}

uint64_t ls_relays_due(const ls_relays *relays, bool path_is_reliable) {
    uint64_t turn_ns =
        TURN_NS + 2 * relays->round_trip_ns + ls_min(relays->turns, TURN_GROWTHS_MAX) * TURN_GROWTH_NS;
    uint64_t silence_ns =
        relays->turns + relays->redirects == 0 ? LS_SILENCE_NS : 0; /* until a resume starts */
    /* A WebSocket must first be opened, and a stall of one is no loss. */
    return count_alternatives(relays) == 0
               ? LS_NEVER
               : relays->since_ns + silence_ns + (path_is_reliable ? 3 : 1) * turn_ns;
}

static bool go_to(ls_relays *relays, uint64_t now_ns, const ls_known_relay *relay) {
    bool is_other = strcmp(relays->current.address, relay->address) != 0;
    relays->current = *relay;
    relays->view = (lockstep_relay){relays->current.address, relays->current.websocket};
    relays->since_ns = now_ns;
    relays->answers = 0;
    relays->is_away = true;
    return is_other;
}

bool ls_relays_turn(ls_relays *relays, uint64_t now_ns) {
    static const ls_known_relay given = {"", ""};
    size_t index = relays->turns / 2 % count_alternatives(relays);
    bool is_listed = index < LS_ITEM_COUNT(&relays->others, ls_known_relay);
    return go_to(relays, now_ns,
                 relays->turns++ % 2 ? &relays->home
                 : is_listed         ? &LS_ITEMS(&relays->others, ls_known_relay)[index]
                                     : &given);
}

/* A relay does not list itself, and may be the only one left if it sends the client to a lost one. */
static void remember_current(ls_relays *relays) {
    ls_buffer *others = &relays->others;
    bool is_known = !relays->current.address[0];
    for (size_t i = 0; i < LS_ITEM_COUNT(others, ls_known_relay); i++) {
        is_known |= strcmp(LS_ITEMS(others, ls_known_relay)[i].address, relays->current.address) == 0;
    }
    if (!is_known && ls_buffer_insert(others, 0, &relays->current, sizeof relays->current)) {
        others->size = ls_min(others->size, LS_RELAYS_MAX * sizeof relays->current);
    }
}

bool ls_relays_follow(ls_relays *relays, uint64_t now_ns, const ls_known_relay *relay) {
    remember_current(relays);
    relays->home = *relay;
    relays->turns += relays->turns % 2; /* the next turn is to an alternative */
    relays->redirects++;
    return go_to(relays, now_ns, relay);
}

bool ls_relays_note_packet(ls_relays *relays, uint64_t now_ns) {
    bool has_changed = relays->is_away && go_to(relays, now_ns, &relays->of_session);
    if (relays->is_away) {
        relays->home = relays->of_session;
    }
    relays->is_away = false;
    relays->since_ns = now_ns;
    relays->turns = relays->redirects = relays->answers = 0;
    return has_changed;
}

void ls_relays_note_answer(ls_relays *relays, uint64_t now_ns) {
    if (relays->answers < TURN_ANSWERS) {
        relays->answers++;
        relays->since_ns = now_ns;
    }
}

void ls_relays_note_session(ls_relays *relays, uint64_t now_ns, uint64_t round_trip_ns) {
    relays->of_session = relays->current;
    relays->round_trip_ns = ls_min(round_trip_ns, LS_SECOND);
    ls_relays_note_answer(relays, now_ns);
}
