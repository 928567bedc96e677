/* What the parts of the client share. Nothing outside src/client includes this. */
#ifndef LS_CLIENT_CORE_H
#define LS_CLIENT_CORE_H

#include "client/attempt.h"
#include "client/feed.h"
#include "client/outbox.h"
#include "client/roster.h"
#include "client/server_clock.h"
#include "wire/link.h"

#define LS_RECENT_ECHOES 32

/* One connection. The client makes a new one whenever the server may have forgotten the last. */
typedef struct ls_session {
    bool open;
    bool confirmed; /* the server has sent a packet on it */
    bool admitted;
    ls_channel channel;
    ls_link link;
    ls_pb_claim claim;
    ls_byte_log control_out;
    ls_receiver control_in;
    bool told_ready;
    uint64_t path_response;
    uint64_t grace_ns; /* added to the silence allowed, until confirmed */
    uint8_t echoes[LS_RECENT_ECHOES][LS_ECHO_SIZE];
    ls_server_clock clock;
} ls_session;

typedef enum ls_client_phase {
    LS_ACTIVE,
    LS_LEAVING,
    LS_CLOSED
} ls_client_phase;

/* The slot of lockstep_client_set_latest(). */
typedef struct ls_latest {
    ls_buffer value;
    bool is_set;
    bool may_pass; /* the path has just come back: one value may join a long backlog */
    uint64_t due_ns;
} ls_latest;

/* Events are worked out from the state and from what the game has been told, so they need no queue. */
typedef struct ls_told {
    bool joined;
    bool roster_is_stale;
    bool started;
    bool reconnecting;
    bool ended;
    bool closed;
} ls_told;

struct lockstep_client {
    ls_identity identity;
    uint64_t connect_timeout_ns;
    uint64_t reconnect_timeout_ns;
    uint64_t send_queue_size;
    ls_random random;
    uint64_t instance;

    ls_client_phase phase;
    bool driven;
    uint64_t now_ns;
    uint64_t heard_ns; /* the last authentic packet, on any connection */
    uint64_t give_up_ns;
    uint64_t new_path_ns;
    uint32_t path_generation;
    uint8_t joining_step;
    bool reconnecting;
    ls_attempt attempt;
    ls_session session;

    bool joined;
    bool ready;
    int32_t seat;
    uint32_t tick_rate;
    uint32_t max_input_size;
    ls_roster roster;
    ls_feed feed;
    ls_outbox outbox;
    uint64_t inputs_due_ns;
    ls_latest latest;

    lockstep_reason reason; /* of leaving, or of the close */
    char detail[LS_DETAIL_MAX + 1];
    uint64_t farewell_due_ns;

    ls_told told;
    lockstep_event event;
    lockstep_stats stats;
    ls_arena packet_arena;
    ls_arena record_arena;
};

/* ---- client.c ---- */

/* `detail` may be NULL. */
void ls_client_close(lockstep_client *client, lockstep_reason reason, const char *detail);

/* When the slot becomes an input, and making it so. */
uint64_t ls_latest_due(const lockstep_client *client);
void ls_latest_commit(lockstep_client *client);

/* ---- control.c ---- */

/* Acts on the control records that have arrived. Returns why the client cannot go on, if so. */
lockstep_reason ls_client_read_control(lockstep_client *client);

/* Whether the server lacks something that the control stream should tell it, and writing that. */
bool ls_client_control_is_stale(const lockstep_client *client);
bool ls_client_write_control(lockstep_client *client);

/* ---- session.c ---- */

/* Replaces the session with one on the channel. `trip_ns` is how long the handshake's last step took. */
void ls_session_open(lockstep_client *client, const ls_channel *channel, uint64_t trip_ns);
void ls_session_free(ls_session *session);

/* Whether the datagram was authentic. It may close the client. */
bool ls_session_receive(lockstep_client *client, ls_bytes datagram);

bool ls_session_sent_recently(const ls_session *session, const uint8_t echo[LS_ECHO_SIZE]);
uint64_t ls_session_due(const lockstep_client *client);

/* The next datagram if one is due, or else 0. */
size_t ls_session_transmit(lockstep_client *client, uint8_t out[LOCKSTEP_DATAGRAM_MAX]);

/* A packet that says client->reason. */
size_t ls_session_transmit_farewell(lockstep_client *client, uint8_t out[LOCKSTEP_DATAGRAM_MAX]);

#endif
