/* The lockstep loop: events in, frames through the rules, and hashes, snapshots and the result out. A live
 * match and a replay take the same path. */
#ifndef TD_SESSION_H
#define TD_SESSION_H

#include <lockstep/lockstep.h>

#include "logic/game.h"

typedef struct td_options {
    const char *source; /* HOST:PORT, or a replay's path */
    const char *room, *player, *token, *ticket_file, *caption_file;
    bool spectate;
    int64_t cheat_at; /* a frame, or -1 */
    int64_t loss_percent;
    int64_t speed;
} td_options;

typedef struct td_session {
    td_options options;
    lockstep_client *client;
    lockstep_socket *socket;     /* NULL in a replay */
    lockstep_clock *clock;       /* NULL before the start */
    const lockstep_match *match; /* likewise */
    int32_t side;                /* this member's, or TD_NOBODY */
    int64_t frame;               /* the last one run, or -1 */
    td_game previous;            /* one frame before `current`, to draw between the two */
    td_game current;
    uint32_t replay_speed;
    bool paused, reconnecting, closed;
    lockstep_reason reason; /* once closed */
    char notice[200];       /* the latest message for the player */
    uint64_t notice_ns;
    bool logs_notices; /* to standard error too */
} td_session;

/* Both print the reason for a failure on standard error. Call td_session_close() either way. */
bool td_session_join(td_session *self, const td_options *options);
bool td_session_open_replay(td_session *self, const td_options *options);

/* Exchanges datagrams, and handles the client's events. */
void td_session_poll(td_session *self);

/* Runs the next frame and returns it, or NULL if it is not there yet. */
const lockstep_frame *td_session_step(td_session *self);

/* Runs the frames that the clock gives to one render. */
void td_session_advance(td_session *self, uint64_t elapsed_ns);

/* Whether no frame will ever follow. The last ones may still be waiting when the client closes. */
bool td_session_is_over(const td_session *self);

void td_session_send(td_session *self, const char *command);

__attribute__((format(printf, 2, 3))) void td_session_notify(td_session *self, const char *format, ...);

/* Leaves the match if still in it, and frees everything. The seat is held if `may_return` and the player can
 * rejoin. */
void td_session_close(td_session *self, bool may_return);

#endif
