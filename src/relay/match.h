/* One match, from its lobby to a while after its end. A room is only a name that leads to its present match:
 * an empty room costs nothing. */
#ifndef LS_RELAY_MATCH_H
#define LS_RELAY_MATCH_H

#include "relay/core.h"
#include "relay/schedule.h"

typedef enum ls_phase {
    LS_LOBBY,
    LS_RUNNING,
    LS_ENDED
} ls_phase;

typedef struct ls_seat {
    ls_member *member;
    uint64_t inputs_sealed;
    /* What the log last said of the seat. A frame's events are the difference from the present. */
    uint32_t logged_member; /* 0 for vacant */
    bool logged_connected;
} ls_seat;

struct ls_match {
    ls_relay *relay;
    ls_room_settings settings;
    ls_name room;
    ls_name game_version;
    uint8_t id[LOCKSTEP_MATCH_ID_SIZE];
    uint64_t seed;
    ls_phase phase;
    ls_timer timer;

    ls_list members;
    uint32_t last_member; /* numbers are never reused, since tickets name them */
    uint32_t player_count;
    uint32_t spectator_count;

    ls_schedule schedule;
    uint64_t time_limit_ns;
    uint64_t deserted_ns; /* since when no player is connected, or LS_NEVER */
    uint64_t ended_ns;
    uint32_t frames;
    ls_byte_log log;
    ls_seat seats[];
};

ls_match *ls_match_by_room(const ls_relay *relay, const char *room);
ls_match *ls_match_by_id(const ls_relay *relay, const uint8_t id[LOCKSTEP_MATCH_ID_SIZE]);

/* A lobby, for a room that the settings have. NULL if out of memory. */
ls_match *ls_match_create(ls_relay *relay, const char *room, const char *game_version);

/* Closes the members' connections with the reason, or silently with LOCKSTEP_REASON_NONE. */
void ls_match_destroy(ls_match *match, lockstep_reason reason);

/* After any change of members: has the match's timer see whether it should start, end or go. Doing that
 * later, not here, means that no member is ever freed under its own feet. */
void ls_match_review(ls_match *match);

/* Also tells every member. */
void ls_match_seat_changed(ls_match *match, uint32_t seat);

ls_pb_clock ls_match_clock(const ls_match *match);

#endif
