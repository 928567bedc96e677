/* Decides what to tell Agones next, by comparing Agones' view of this server with the server's real state. It
 * does no I/O.
 *
 * An allocation adds 1 to the `rooms` counter before its room exists. So the right count is the number of
 * rooms plus the places held for allocations whose rooms may still come. */
#ifndef LS_SERVICES_AGONES_AGONES_PLAN_H
#define LS_SERVICES_AGONES_AGONES_PLAN_H

#include "base/numbers.h"

typedef enum ls_agones_state {
    LS_AGONES_STARTING,
    LS_AGONES_READY,
    LS_AGONES_ALLOCATED,
    LS_AGONES_OTHER /* on its way to Ready, reserved, or on its way out */
} ls_agones_state;

typedef struct ls_agones_observation {
    uint64_t now_ns;
    uint64_t hold_ns; /* a place is held for one to two of these */
    ls_agones_state state;
    bool has_counter;
    bool is_retired; /* the Fleet has labelled it as surplus, so no allocation picks it */
    uint64_t count;
    uint64_t capacity;
    uint64_t rooms;
    uint64_t max_rooms;
    bool is_draining;
    bool cannot_record;
    bool has_cluster;
} ls_agones_observation;

typedef enum ls_agones_action {
    LS_AGONES_REST,
    LS_AGONES_SAY_READY,
    LS_AGONES_SAY_ALLOCATED,
    LS_AGONES_DRAIN,
    LS_AGONES_SET_CAPACITY,
    LS_AGONES_ADD_TO_COUNT /* a difference, which loses no allocation that is made meanwhile */
} ls_agones_action;

typedef struct ls_agones_step {
    ls_agones_action action;
    int64_t value;
} ls_agones_step;

/* Start from all zeros. */
typedef struct ls_agones_plan {
    uint64_t count; /* Agones' count, as last read or set */
    uint64_t rooms;
    uint64_t held[2]; /* places held since the previous and the present period of hold_ns */
    uint64_t aged_ns;
    uint64_t used_ns; /* the last time that the server was not both allocated and empty */
    uint64_t fleet_capacity;
    bool has_said_ready;
} ls_agones_plan;

ls_agones_step ls_agones_decide(ls_agones_plan *plan, const ls_agones_observation *observed);

/* The sidecar has accepted the step. */
void ls_agones_confirm(ls_agones_plan *plan, ls_agones_step step, uint64_t now_ns);

#endif
