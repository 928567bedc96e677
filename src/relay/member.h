/* A place in a match, and the streams of the connection that serves it. The place outlives connections, and
 * a connection outlives silence: a client back from a tunnel needs no handshake. */
#ifndef LS_RELAY_MEMBER_H
#define LS_RELAY_MEMBER_H

#include "relay/proof.h"
#include "wire/link.h"

struct ls_member {
    ls_match *match;
    ls_list in_match;
    ls_timer timer;

    uint32_t number;
    ls_role role;
    uint32_t seat; /* a player's */
    ls_name name;
    ls_name platform;
    uint32_t team;
    uint8_t data[LS_TOKEN_DATA_MAX];
    size_t data_size;
    bool has_token;

    bool ready;
    bool connected;
    uint64_t disconnected_ns;
    uint64_t instance; /* the client process that holds the place */
    uint64_t connection_serial;

    /* The rest is valid while there is a connection. */
    ls_connection *connection;
    ls_link link;
    ls_receiver receivers[LS_STREAM_COUNT];
    uint64_t queue_sequence; /* of the input at the front of its stream */
    ls_byte_log control;
    uint8_t stale_seats[LOCKSTEP_SEATS_MAX / 8]; /* a bit for each that it has not been told of */
    bool has_stale_seats;
    uint64_t clock_due_ns;
};

/* Takes the seat, if the applicant is a player. NULL if out of memory. */
ls_member *ls_member_create(ls_match *match, const ls_applicant *applicant, uint32_t seat);

/* Gives up the place. Closes the connection with the reason, or silently with LOCKSTEP_REASON_NONE. */
void ls_member_destroy(ls_member *member, lockstep_reason reason);

/* The connection takes over from any earlier one, whose queued inputs go with it. */
void ls_member_attach(ls_member *member, ls_connection *connection, const ls_pb_claim *claim);

/* Closes the connection, and holds the place. */
void ls_member_cut_off(ls_member *member, lockstep_reason reason);

/* May close the connection, and may destroy the member. */
void ls_member_receive(ls_member *member, const ls_pb_packet *packet);

/* News for the member. None of these destroys it. */
void ls_member_moved(ls_member *member);
void ls_member_offer_log(ls_member *member, bool schedule_changed);
void ls_member_seat_changed(ls_member *member, uint32_t seat);

uint64_t ls_member_inputs_sealed(const ls_member *member);

/* Points into the member. */
ls_pb_player ls_member_player(const ls_member *member);

#endif
