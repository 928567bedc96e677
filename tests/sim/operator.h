/* An operator at the relay (operator.c), and the contract on what it was promised (contract_operator.c). */
#ifndef TESTS_SIM_OPERATOR_H
#define TESTS_SIM_OPERATOR_H

#include "relay/commands.h"
#include "relay/views.h"
#include "sim/contract.h"

typedef struct sim_server_input {
    uint64_t hash;
    ls_name key;
} sim_server_input;

/* What was asked of one match and told of it, from its lobby on. */
typedef struct sim_ledger {
    uint8_t id[LOCKSTEP_MATCH_ID_SIZE];
    ls_name room;
    ls_room_settings settings; /* that it must keep */
    ls_buffer roster;          /* ls_reservation */
    uint32_t done[LS_COMMAND_INPUT + 1];

    ls_buffer inputs;      /* sim_server_input, by sequence */
    uint64_t inputs_kept;  /* the first so many were answered for */
    uint64_t inputs_known; /* likewise, or accepted by this process */
    bool is_pause_kept;
    bool is_end_kept;
    uint32_t pace_commands;

    bool is_tampered_with;   /* by a test, in memory or on the disk */
    bool is_open;            /* its start was reported, and nothing since has closed it for the backend */
    bool awaits_settling;    /* in this process */
    bool is_settled;         /* likewise */
    uint64_t acknowledge_ns; /* when the daemon's services will answer that, or 0 if they owe nothing */
    uint32_t settlings;
    lockstep_end_cause cause; /* as first reported */
    lockstep_outcome outcome;
    bool was_recorded; /* this and the next two are of the last time */
    bool had_end;
    ls_arguments verifier;
} sim_ledger;

/* ---- operator.c ---- */

ls_answer sim_create_room(sim_world *world, ls_create_request order);
ls_answer sim_command(sim_world *world, ls_command command);

/* A command without arguments, and an input of text. */
ls_command_status sim_steer(sim_world *world, const char *room, ls_command_type type);
ls_answer sim_put(sim_world *world, const char *room, const char *text, const char *key);

/* Runs until the answer may be given, and for no longer. */
void sim_await(sim_world *world, ls_answer answer);

/* Takes world->settings and world->secrets as they now are. */
void sim_reload(sim_world *world);

/* The new one signs, and the one before still admits. */
void sim_rotate_secret(sim_world *world);

void sim_drain_server(sim_world *world);

/* Plays the daemon's services: acknowledges the settled matches whose time has come. Returns the next such
 * time. */
uint64_t sim_acknowledge(sim_world *world);

/* The room must have a match. */
ls_room_view sim_view(const sim_world *world, const char *room);

/* ---- contract_operator.c ---- */

/* NULL if nobody ever joined or created it. */
sim_ledger *sim_ledger_of(const sim_world *world, const uint8_t *match_id);

void sim_check_order(sim_world *world, const ls_create_request *order, const ls_answer *answer);
void sim_check_command(sim_world *world, const ls_command *command, const ls_answer *answer);
void sim_check_notice(sim_world *world, const ls_notice *notice);

/* Notes the answers that may be given by now. */
void sim_collect_answers(sim_world *world);

void sim_check_roster(const sim_world *world, const sim_ledger *ledger, const lockstep_player *player);
void sim_check_server_input(const sim_world *world, sim_history *history, const lockstep_input *input);
void sim_check_state_may_go(const sim_world *world, const sim_recording *recording);

/* When a process is gone, and when the next has restored what it left. */
void sim_forget_answers(sim_world *world);

/* In a cluster: the answers that this relay holds back, or those about this match, will never be given. */
void sim_forget_promises(sim_world *world, const ls_shard *relay, const sim_ledger *ledger);

void sim_check_promises(const sim_world *world);

/* That the list, the views and the counters tell one story. */
void sim_check_views(const sim_world *world);

void sim_ledgers_free(sim_world *world);

#endif
