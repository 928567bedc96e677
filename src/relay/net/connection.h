/* One handshake's keys and the transport that runs under them, from the HELLO to the close. A connection is
 * known by its id, so its address may change. */
#ifndef LS_RELAY_NET_CONNECTION_H
#define LS_RELAY_NET_CONNECTION_H

#include "crypto/token.h"
#include "relay/context.h"
#include "transport/link.h"

/* Why a client is turned away or closed. All zeros is no refusal. */
typedef struct ls_refusal {
    lockstep_reason reason;
    char detail[LS_DETAIL_MAX + 1];
} ls_refusal;

#define LS_NO_REFUSAL ((ls_refusal){0})
#define LS_REFUSE(NAME) ((ls_refusal){.reason = LOCKSTEP_REASON_##NAME})

ls_refusal ls_refuse_with(lockstep_reason reason, const char *format, ...) LS_PRINTF(2, 3);

/* What an authenticated HELLO says about its sender. */
typedef struct ls_join_request {
    ls_credential_kind kind;
    ls_claims claims; /* a token's, or else what the HELLO says */
    uint32_t member;  /* a ticket's */
    ls_name game_version;
    ls_name platform;
    bool searches; /* `claims.room` is then the name of a queue */
} ls_join_request;

typedef enum ls_connection_state {
    LS_QUEUED,   /* its HELLO waits for the handshake budget */
    LS_WELCOMED, /* it has keys, and may claim a place */
    LS_SERVING,
    LS_CLOSING /* it answers every packet with the reason */
} ls_connection_state;

/* Kept until the connection serves a member. */
typedef struct ls_handshake {
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX]; /* the HELLO, and then its WELCOME */
    size_t size;
    ls_join_request request;
    uint64_t inquired;  /* ls_inquiry.since, for its room or its search */
    uint64_t missed_ns; /* when its search first found nothing, or 0 */
} ls_handshake;

/* An address that packets come from, but that has not proved that it receives. */
typedef struct ls_candidate_path {
    ls_path path;
    size_t credit; /* the address gets no more bytes than it has sent */
    uint64_t challenge;
    uint64_t next_challenge_ns;
} ls_candidate_path;

/* See session/aims.h. All zeros has seen no aimed input. */
typedef struct ls_aims {
    bool is_used;
    uint32_t frame; /* the aim of the least early input since the last report, or 0 */
    int32_t early_us;
    uint64_t dated_from; /* the offset in the input stream from which times of arrival are exact */
    ls_buffer arrivals;
} ls_aims;

struct ls_connection {
    ls_shard *shard;
    ls_connection_state state;
    ls_budget packet_budget;
    ls_path path;
    ls_channel channel;

    /* Valid while it serves. */
    ls_member *member;
    ls_byte_log control; /* outgoing; the log and snapshots are sent from where the room keeps them */
    ls_byte_log side;
    ls_receiver receivers[LS_STREAM_SNAPSHOT];
    ls_aims aims;
    ls_link link;

    ls_candidate_path candidate;
    ls_timer timer; /* the HELLO's turn, or else the end of a connection that serves nobody */
    ls_list in_unclaimed;
    uint64_t serial; /* the order of arrival */
    uint64_t hello_hash;
    ls_handshake *handshake;

    /* Valid while it closes. */
    ls_refusal refusal;
    bool inputs_known;
    uint64_t inputs_sealed;
    ls_buffer answer;  /* to its search; or with `moved`, an ls_relay_address */
    uint32_t epoch;    /* with `moved` */
    size_t heard_size; /* of the latest datagram; no answer is sent in a larger one */
    ls_barrier barrier;
    ls_list in_held_closes;
};

/* A queued connection. NULL if out of memory. */
ls_connection *ls_connection_create(ls_shard *shard, const ls_path *path, ls_bytes hello,
                                    uint64_t hello_hash);

/* Tells the client nothing. */
void ls_connection_destroy(ls_connection *connection);

/* Enters LS_WELCOMED or LS_CLOSING, which expire after a while. */
void ls_connection_wait(ls_connection *connection, ls_connection_state state);

/* Enters LS_SERVING, and opens the streams that a member of this role may use. */
void ls_connection_serve(ls_connection *connection, ls_member *member, ls_role role, uint64_t input_offset,
                         uint64_t max_bandwidth);

/* Sends the refusal once the barrier is passed, and again whenever the client speaks. `inputs_sealed` is NULL
 * if unknown. */
void ls_connection_close(ls_connection *connection, const ls_refusal *refusal, const uint64_t *inputs_sealed,
                         ls_barrier barrier);

/* Closes with `moved`, or with `cluster_unavailable` if memory runs out. An epoch of 0 is none. */
void ls_connection_redirect(ls_connection *connection, const ls_relay_address *relay, uint32_t epoch);

void ls_connections_send_held_closes(ls_shard *shard);
ls_pb_close ls_connection_close_message(const ls_connection *connection);

/* Takes one packet's worth from the budget. While that is overdrawn, datagrams are dropped unread. */
void ls_connection_charge(ls_connection *connection);

/* Answers a datagram that belongs to no connection with an unencrypted refusal, within a budget. */
void ls_refuse_datagram(ls_shard *shard, const ls_path *path, ls_bytes datagram, lockstep_reason reason);

/* A DATA datagram that a connection has decrypted. */
typedef struct ls_arrival {
    ls_connection *connection;
    const ls_pb_packet *packet; /* in the shard's packet arena */
    bool is_from_candidate;
    bool repeats_close; /* it came from the known address, after the close */
} ls_arrival;

ls_reject ls_connection_decrypt(ls_shard *shard, const ls_path *from, ls_bytes datagram, ls_arrival *arrival);

/* After the session has had the packet: repeats a close, or validates a new path. Returns true if the
 * connection has moved to that path. */
bool ls_connection_answer(const ls_arrival *arrival);

#endif
