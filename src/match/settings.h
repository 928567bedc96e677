/* The rules of one room. docs/configuration.md gives their ranges, which the match trusts. */
#ifndef LS_MATCH_SETTINGS_H
#define LS_MATCH_SETTINGS_H

#include "base/bytes.h"
#include "base/limits.h"
#include "base/text.h"

typedef enum ls_access {
    LS_ACCESS_TOKEN,
    LS_ACCESS_OPEN
} ls_access;

typedef enum ls_desync_policy {
    LS_DESYNC_REPORT,
    LS_DESYNC_KICK,
    LS_DESYNC_END,
    LS_DESYNC_RESYNC
} ls_desync_policy;

typedef struct ls_seed {
    bool fixed; /* otherwise each match draws its own */
    uint64_t value;
} ls_seed;

/* A program and its arguments, each terminated, one after another. No shell reads them. */
typedef struct ls_arguments {
    uint32_t count;
    char text[LS_ARGUMENTS_SIZE];
} ls_arguments;

/* Plain data: a match keeps its own copy. */
typedef struct ls_room_settings {
    ls_name name; /* with a *, a pattern */
    uint32_t players;
    uint32_t tick_rate;
    ls_access access;
    uint64_t max_duration_ns;
    ls_name game_version; /* empty: whatever the match's first player gives */
    ls_seed seed;
    uint32_t spectators;
    bool compress_inputs;           /* if all members at the start can read that */
    bool late_join;                 /* a vacant seat may be taken after the start */
    uint64_t max_input_size;        /* bytes */
    uint64_t frame_budget_size;     /* bytes of one player's inputs in one frame */
    uint32_t frame_budget_inputs;   /* their count */
    uint64_t disconnect_timeout_ns; /* of silence, until a member counts as disconnected */
    uint64_t loading_timeout_ns;    /* from then until a place in the lobby is lost */
    uint64_t rejoin_timeout_ns;     /* from then until a place in a running match is lost */
    uint64_t abandon_timeout_ns;    /* with every player disconnected, until the match ends */
    uint64_t max_history_size;      /* the most bytes of frames in memory: all that an unrecorded match has */
    uint64_t max_bandwidth;         /* bytes a second to one member */

    char metadata[LOCKSTEP_METADATA_MAX + 1];
    uint32_t min_players;      /* ready ones, to start after the start time-out; 0 is all */
    uint64_t start_timeout_ns; /* from the lobby's first player */
    uint64_t lobby_timeout_ns; /* with nobody joining, leaving or getting ready, until the lobby closes */
    uint32_t message_rate;     /* side messages a second from one member; 0 forbids them */
    uint64_t spectator_delay_ns;
    uint32_t pauses; /* for each seat */
    uint64_t pause_limit_ns;
    uint32_t min_speed; /* thousandths */
    uint32_t max_speed;
    uint32_t hash_interval; /* frames; 0 compares none, and so allows no snapshots */
    ls_desync_policy desync;
    uint64_t max_snapshot_size;   /* 0 allows none */
    uint64_t snapshot_age_ns;     /* the most play that a joining member should have to simulate */
    uint64_t snapshot_timeout_ns; /* for one upload, from the frame asked for */
    uint64_t result_grace_ns;     /* from a majority of reports until the end */
    uint64_t result_timeout_ns; /* of play without an input from those who have not reported, until the end */
    uint64_t linger_ns;         /* an ended match still serves its last frames and its outcome */
    bool record;
    bool api_only;             /* no join opens its lobby */
    ls_name queue;             /* empty unless the matchmaker makes these rooms; the next two only with one */
    uint32_t teams;            /* 0 leaves teams to the players */
    uint64_t ready_timeout_ns; /* for which a player may keep a lobby waiting */
    /* Never saved, so that only the config can name a program. A restored match gets it from there. */
    ls_arguments verifier;
} ls_room_settings;

/* Whether a seat that has `count` inputs in a frame may add one that brings its bytes to `size`. */
static inline bool ls_frame_budget_allows(const ls_room_settings *settings, size_t count, uint64_t size) {
    return count == 0 || (count < settings->frame_budget_inputs && size <= settings->frame_budget_size);
}

/* The defaults have no name. */
ls_room_settings ls_room_defaults(void);

#endif
