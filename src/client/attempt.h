/* One try at a handshake: KNOCK, COOKIE, HELLO, WELCOME. It repeats its last datagram until answered.
 *
 * A HELLO may go unanswered because the path drops datagrams of its size. To find out, the attempt then also
 * sends probes: KNOCKs that are by turns small and as large as the HELLO. */
#ifndef LS_CLIENT_ATTEMPT_H
#define LS_CLIENT_ATTEMPT_H

#include "crypto/random.h"
#include "transport/channel.h"

/* Who the client says it is, and to whom. */
typedef struct ls_identity {
    ls_name room;
    ls_name player;
    ls_name game_version;
    ls_name platform;
    ls_role role;
    bool searches; /* `room` is then the name of a queue */
    ls_credential credential;
    bool is_pinned;
    uint8_t relay_key[LS_KEY_SIZE]; /* the pinned one */
} ls_identity;

typedef enum ls_attempt_stage {
    LS_ATTEMPT_NONE,
    LS_ATTEMPT_KNOCKING,
    LS_ATTEMPT_GREETING
} ls_attempt_stage;

/* All zeros is no attempt. */
typedef struct ls_attempt {
    ls_attempt_stage stage;
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX];
    size_t size;
    ls_noise noise;
    uint64_t stage_ns; /* when the stage began */
    uint64_t due_ns;
    uint64_t held_ns; /* the end of a pause, which a new path must not cut short */
    uint32_t turn;    /* counts the datagrams sent while probing */
    uint32_t small_answers;
    bool large_was_answered;
} ls_attempt;

void ls_attempt_knock(ls_attempt *attempt, uint64_t now_ns, const ls_identity *identity, ls_random *random);

/* Moves on to the HELLO, given a COOKIE of at least LS_COOKIE_DATAGRAM_MIN bytes. Returns false and changes
 * nothing if the COOKIE lacks the pinned relay key, or has a key that cannot be used. */
bool ls_attempt_hello(ls_attempt *attempt, uint64_t now_ns, const ls_identity *identity, ls_random *random,
                      ls_bytes answer);

/* Whether an answer of at least LS_ANSWER_SIZE bytes echoes the attempt's datagram. */
bool ls_attempt_is_answered_by(const ls_attempt *attempt, ls_bytes answer);

/* Whether a COOKIE of at least LS_ANSWER_SIZE bytes answers a probe. Notes it if so. */
bool ls_attempt_take_probe_answer(ls_attempt *attempt, ls_bytes answer);

/* Whether the probes show that the HELLO is too large for the path. */
bool ls_attempt_is_too_large(const ls_attempt *attempt);

/* If the WELCOME is authentic: ends the attempt, fills the channel, and returns the message, in the arena. */
const ls_pb_welcome *ls_attempt_finish(ls_attempt *attempt, ls_bytes welcome, ls_arena *arena,
                                       ls_channel *channel);

void ls_attempt_abandon(ls_attempt *attempt);

/* When the datagram is next to be sent, or LS_NEVER. */
uint64_t ls_attempt_due(const ls_attempt *attempt);
size_t ls_attempt_transmit(ls_attempt *attempt, uint64_t now_ns, bool path_is_reliable,
                           uint8_t out[LOCKSTEP_DATAGRAM_MAX]);

static inline void ls_attempt_hold(ls_attempt *attempt, uint64_t until_ns) {
    attempt->held_ns = until_ns;
    attempt->due_ns = ls_max(attempt->due_ns, until_ns);
}

#endif
