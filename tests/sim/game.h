/* The game in each simulated player. Its state is a running hash of all frames, and a snapshot is that state,
 * its frame, and filling that follows from both. */
#ifndef TESTS_SIM_GAME_H
#define TESTS_SIM_GAME_H

#include <lockstep/client.h>

#include "base/buffer.h"
#include "base/limits.h"

#define SIM_SNAPSHOT_MIN 12

typedef struct sim_player sim_player;

typedef struct sim_message {
    uint64_t at_ns;
    uint32_t sender;
    lockstep_audience audience;
    uint32_t target;
    uint32_t size;
    char data[LOCKSTEP_MESSAGE_MAX + 1]; /* terminated */
} sim_message;

/* A snapshot that the game was offered. */
typedef struct sim_snapshot {
    uint64_t at_ns;
    uint32_t frame;
    uint32_t size;
    bool accepted;
} sim_snapshot;

/* A test sets the first group, at any time. */
typedef struct sim_game {
    uint32_t snapshot_size; /* of those that it gives; SIM_SNAPSHOT_MIN at least */
    bool lies;              /* its snapshots do not have the hash that it reported */
    bool ignores_asks;
    bool cannot_load; /* rejects every snapshot */
    bool silent;      /* reports no hashes */

    uint64_t state;
    uint32_t asks;  /* frames that had snapshot_due */
    uint32_t given; /* snapshots that its client took */
    uint32_t taken; /* snapshots that it accepted */
    uint32_t said;
    uint32_t denials;
    char denial[LS_DETAIL_MAX + 1]; /* the last */
    ls_buffer messages;             /* sim_message */
    ls_buffer desyncs;              /* lockstep_desync */
    ls_buffer snapshots;            /* sim_snapshot */
} sim_game;

/* Spoils the state. Games given the same `how` at the same frame go wrong alike. */
void sim_diverge(sim_player *player, uint64_t how);

/* Whether its state is the true one after the frames that it has taken. */
bool sim_in_step(const sim_player *player);

lockstep_status sim_report(sim_player *player, const char *result);

/* A side message that the contract follows to its receivers. */
lockstep_status sim_say(sim_player *player, lockstep_audience audience, uint32_t target);

/* What it was told, oldest first. An index past the end fails the test. */
size_t sim_message_count(const sim_player *player);
size_t sim_desync_count(const sim_player *player);
size_t sim_snapshot_count(const sim_player *player);
const sim_message *sim_message_at(const sim_player *player, size_t index);
const lockstep_desync *sim_desync_at(const sim_player *player, size_t index);
const sim_snapshot *sim_snapshot_at(const sim_player *player, size_t index);

/* For player.c. */
void sim_game_run(sim_player *player, const lockstep_frame *frame, uint64_t frame_hash);
void sim_game_take_event(sim_player *player, const lockstep_event *event);
void sim_game_free(sim_game *game);

#endif
