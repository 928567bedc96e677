/* The client's state and internal functions. Only src/client and white-box tests include this. */
#ifndef LS_CLIENT_CORE_H
#define LS_CLIENT_CORE_H

#include "client/attempt.h"
#include "client/feed.h"
#include "client/lead.h"
#include "client/outbox.h"
#include "client/relays.h"
#include "client/roster.h"
#include "client/search.h"
#include "client/server_clock.h"
#include "transport/link.h"

#define LS_RECENT_ECHOES 32

/* One connection. The client makes a new one whenever the server may have forgotten the last. */
typedef struct ls_session {
    bool open;
    uint32_t number; /* counts the client's sessions */
    bool confirmed;  /* the server has sent a packet on this connection */
    bool admitted;
    ls_channel channel;
    ls_byte_log control_out;
    uint64_t urgent_control_end; /* later records are hashes, which wait for a packet that leaves anyway */
    ls_receiver control_in;
    bool status_sent;
    bool result_sent;
    ls_byte_log side_out;
    ls_receiver side_in;
    ls_pb_snapshot_ask ask; /* `ask.stream` is 0 unless the server is waiting for a snapshot */
    ls_byte_log snapshot_out;
    ls_receiver snapshot_in;
    uint64_t path_response;
    uint64_t opened_ns;
    uint64_t clock_due_ns;
    uint64_t grace_ns; /* added to the silence time-out until `confirmed` */
    ls_link link;      /* the last field that every tick touches */
    ls_pb_claim claim;
    uint8_t echoes[LS_RECENT_ECHOES][LS_ECHO_SIZE];
    ls_server_clock clock;
} ls_session;

typedef enum ls_client_phase {
    LS_ACTIVE,
    LS_LEAVING,
    LS_CLOSED
} ls_client_phase;

/* The value given to lockstep_client_set_latest(), until it is queued as an input. */
typedef struct ls_latest {
    ls_buffer value;
    bool is_set;
    bool may_pass; /* the path has just recovered, so one value may be queued despite a long backlog */
    uint64_t due_ns;
} ls_latest;

/* The player's lobby status, as the game last set it. */
typedef struct ls_status {
    bool ready;
    uint32_t progress;
    uint32_t team;
    bool has_team;
    uint32_t revision; /* of the lobby that `ready` is about */
    uint8_t choice[LOCKSTEP_CHOICE_MAX];
    size_t choice_size;
} ls_status;

/* A downloaded snapshot, which the game must accept or reject. */
typedef struct ls_offered {
    const ls_pb_snapshot *message; /* NULL unless it waits for the game's answer */
    lockstep_snapshot view;
    ls_buffer bytes;
    ls_arena arena;
    uint32_t session;
    uint32_t stream;
} ls_offered;

/* Replaces the server for a replay or a local match. A client that has one does no networking. */
typedef struct ls_offline {
    void (*serve)(lockstep_client *client); /* called by transmit, poll, next_frame; also once closed */
    uint64_t (*deadline)(const lockstep_client *client);
    void (*destroy)(lockstep_client *client);
} ls_offline;

/* What has been reported to the game. lockstep_client_poll() derives the next event by comparing this with
 * the client's state, so events need no queue. */
typedef struct ls_reported {
    bool joined;
    bool roster_is_stale;
    bool lobby_is_stale;
    bool started;
    bool snapshot;
    bool reconnecting;
    bool ended;
    bool closed;
} ls_reported;

struct lockstep_client {
    ls_client_phase phase;
    bool driven;
    uint64_t now_ns;
    uint64_t last_received_ns; /* when the last authentic packet arrived, on any connection */
    uint64_t give_up_ns;
    uint64_t new_path_ns;
    uint64_t close_due_ns;
    uint32_t path_generation;
    bool path_is_reliable;
    uint8_t joining_step;
    bool reconnecting;
    bool has_departed; /* the game has left or detached, even if the match was over by then */
    ls_offline *offline;

    bool joined;
    bool uses_snapshots;
    bool has_result;
    int32_t seat;
    uint32_t tick_rate;
    uint32_t max_input_size;
    uint64_t send_queue_size;
    ls_outbox outbox;
    uint64_t inputs_due_ns;
    uint64_t fates_reported; /* inputs up to this sequence need no input-fate event */
    ls_latest latest;
    ls_offered offered;

    ls_reported reported;
    lockstep_event event;
    ls_buffer denials; /* unreported texts, each `sizeof denial` bytes */
    lockstep_stats stats;

    ls_feed feed;
    ls_session session;
    uint32_t sessions;
    ls_attempt attempt;
    ls_relays relays;

    ls_identity identity;
    uint64_t connect_timeout_ns;
    uint64_t reconnect_timeout_ns;
    ls_random random;
    uint64_t instance;

    ls_status status;
    uint32_t max_snapshot_size;
    uint32_t message_rate;
    char metadata[LOCKSTEP_METADATA_MAX + 1];
    ls_roster roster;
    ls_budget message_budget;
    ls_buffer result;

    lockstep_reason reason; /* why the client is leaving or has closed */
    char detail[LS_DETAIL_MAX + 1];

    lockstep_message message;
    lockstep_desync desync;
    char denial[LS_DETAIL_MAX + 1];
    ls_arena message_arena;
    ls_arena record_arena;

    ls_lead lead;

    ls_search search;
    lockstep_lobby lobby; /* all zeros without one */
    ls_arena lobby_arena;
};

/* The files below are layers: each calls only those listed before it. events.c, driver.c and client.c come
 * last, and define only public functions. */

/* ---- close.c ---- */

/* Closes without sending anything. `detail` may be NULL. */
void ls_client_close(lockstep_client *client, lockstep_reason reason, const char *detail);

/* Closes on the client's own decision, and sends the server one Close packet. */
void ls_client_close_and_notify(lockstep_client *client, lockstep_reason reason, const char *detail);

/* ---- inputs.c ---- */

/* When the value of lockstep_client_set_latest() should be queued as an input, or LS_NEVER. */
uint64_t ls_latest_due(const lockstep_client *client);
void ls_latest_commit(lockstep_client *client);

/* ---- pacing.c ---- */

/* Whether the client is a player whose match is sealing frames, as far as it knows. */
bool ls_client_is_ticking(const lockstep_client *client);

/* lockstep_client_input_due() for a game that runs up to `window` frames ahead, or with 0 for any other. */
bool ls_client_input_due(lockstep_client *client, uint32_t window, uint32_t *frame);

/* ---- control.c ---- */

/* Whether the status or the result has yet to be written on this connection. */
bool ls_client_control_is_stale(const lockstep_client *client);

/* Writes them. False if out of memory. */
bool ls_client_write_control(lockstep_client *client);

/* Appends a record to the control stream. LOCKSTEP_TRY_LATER if there is no connection, or too much of the
 * stream is unacknowledged. */
lockstep_status ls_client_send_control(lockstep_client *client, ls_record_kind kind,
                                       const ProtobufCMessage *message);
lockstep_status ls_client_request(lockstep_client *client, ls_request_type type, uint32_t value);

/* ---- commands.c ---- */

/* LOCKSTEP_OK for a player or referee who has joined and is not leaving. */
lockstep_status ls_client_may_send(const lockstep_client *client);

/* ls_client_request(), if ls_client_may_send() allows it. */
lockstep_status ls_client_ask(lockstep_client *client, ls_request_type type, uint32_t value);

/* Sets client->message to the next side message, if one has arrived. */
bool ls_client_take_message(lockstep_client *client);

/* ---- lobby.c ---- */

/* The view points into the message. */
lockstep_lobby ls_lobby_view(const ls_pb_lobby *message);
lockstep_reason ls_client_read_lobby(lockstep_client *client, ls_bytes body);

/* ---- session.c ---- */

/* Replaces the session with one on the channel. `handshake_rtt_ns` is the time from HELLO to WELCOME. */
void ls_session_open(lockstep_client *client, const ls_channel *channel, uint64_t handshake_rtt_ns);
void ls_session_free(ls_session *session);

bool ls_session_sent_recently(const ls_session *session, const uint8_t echo[LS_ECHO_SIZE]);
uint64_t ls_session_due(const lockstep_client *client);

/* Writes the next datagram and returns its size, or 0 if none is due. */
size_t ls_session_transmit(lockstep_client *client, uint8_t out[LOCKSTEP_DATAGRAM_MAX]);

/* Writes a Close packet with client->reason. */
size_t ls_session_transmit_close(lockstep_client *client, uint8_t out[LOCKSTEP_DATAGRAM_MAX]);

/* ---- search.c ---- */

/* Makes the guest's alias for the relay that has this key, which may be empty. No relay thus learns anything
 * with which to take the guest's seat on another. */
void ls_search_meet_relay(ls_search *search, ls_bytes relay_key);

/* After the handshake with a queue. */
void ls_search_ask(lockstep_client *client, const ls_channel *channel, uint64_t handshake_rtt_ns);

/* When ls_search_transmit() is to be called, or LS_NEVER. */
uint64_t ls_search_due(const lockstep_client *client);
size_t ls_search_transmit(lockstep_client *client, uint8_t out[LOCKSTEP_DATAGRAM_MAX]);

/* While the search is asking. Returns whether the datagram was its answer. May close the client. */
bool ls_search_receive(lockstep_client *client, ls_bytes datagram);

/* For a room's refusal or close. Returns true if a quick match goes on instead, from the start. */
bool ls_search_again(lockstep_client *client, lockstep_reason reason);

/* ---- snapshots.c ---- */

/* Each function that returns a reason gives LOCKSTEP_REASON_NONE, or why the client must close. */
lockstep_reason ls_client_read_snapshot_ask(lockstep_client *client, ls_bytes body);
lockstep_reason ls_client_read_snapshot_offer(lockstep_client *client, ls_bytes body);

/* Once the whole snapshot has arrived, moves it to client->offered for the game to accept or reject. */
lockstep_reason ls_client_read_snapshot(lockstep_client *client);

/* ---- receive.c ---- */

lockstep_reason ls_client_read_control_record(lockstep_client *client, const ls_record *record);

/* Scans the log records that have arrived, and drops the inputs that they contain from the outbox. */
lockstep_reason ls_client_read_log(lockstep_client *client);

/* Returns whether the datagram was authentic. May close the client. */
bool ls_session_receive(lockstep_client *client, ls_bytes datagram);

/* ---- offline_server.c ---- */

/* Runs client->offline, if there is one. */
void ls_client_serve_offline(lockstep_client *client);

/* An offline server passes its records to the client through these. Each closes the client if the same
 * record from a relay would. ls_client_take_log() returns false, and takes nothing, while the log's window is
 * full of frames that the game has not taken. */
void ls_client_take_control(lockstep_client *client, ls_record_kind kind, const ProtobufCMessage *message);
bool ls_client_take_log(lockstep_client *client, ls_bytes bytes);

#endif
