#include "services/agones/agones_plan.h"

/* Returns the places that are held now. A new room uses up the oldest held place. */
static uint64_t update_holds(ls_agones_plan *plan, const ls_agones_observation *observed) {
    if (observed->now_ns - plan->aged_ns >= observed->hold_ns) {
        plan->held[0] = plan->held[1];
        plan->held[1] = 0;
        plan->aged_ns = observed->now_ns;
    }
    plan->held[1] += ls_excess(observed->count, plan->count);
    uint64_t opened = ls_excess(observed->rooms, plan->rooms);
    for (size_t i = 0; i < LS_COUNT(plan->held); i++) {
        uint64_t taken = ls_min(opened, plan->held[i]);
        plan->held[i] -= taken;
        opened -= taken;
    }
    plan->count = observed->count;
    plan->rooms = observed->rooms;
    return plan->held[0] + plan->held[1];
}

static bool refuses_rooms(const ls_agones_observation *observed) {
    return observed->is_draining || observed->cannot_record;
}

/* A server that refuses new rooms offers no free place. The capacity never exceeds the Fleet's. */
static ls_agones_step correct_counter(ls_agones_plan *plan, const ls_agones_observation *observed,
                                      uint64_t held) {
    plan->fleet_capacity = ls_max(plan->fleet_capacity, observed->capacity);
    uint64_t capacity =
        ls_min(plan->fleet_capacity,
               refuses_rooms(observed) ? observed->rooms : ls_max(observed->max_rooms, observed->rooms));
    uint64_t count = ls_min(observed->rooms + held, capacity);
    if (capacity != observed->capacity) {
        return (ls_agones_step){LS_AGONES_SET_CAPACITY, (int64_t)capacity};
    }
    if (count != observed->count) {
        return (ls_agones_step){LS_AGONES_ADD_TO_COUNT, (int64_t)count - (int64_t)observed->count};
    }
    return (ls_agones_step){LS_AGONES_REST, 0};
}

/* Agones deletes Ready servers at will, and Allocated ones never. Without a counter, nothing tells an idle
 * server from one that waits for its players. */
static ls_agones_action correct_state(const ls_agones_plan *plan, const ls_agones_observation *observed,
                                      uint64_t held) {
    if (observed->state == LS_AGONES_READY && observed->rooms > 0) {
        return LS_AGONES_SAY_ALLOCATED;
    }
    bool is_new = observed->state == LS_AGONES_STARTING && !plan->has_said_ready;
    bool is_idle = observed->has_counter && observed->now_ns - plan->used_ns >= observed->hold_ns;
    /* In a cluster a drain moves the matches. Until it starts, other relays could keep sending more here. */
    bool can_move = observed->has_cluster && held == 0;
    /* Agones never removes the label. A retired server that stayed Ready would count towards the autoscaler's
     * buffer for ever, and take no room. */
    if (observed->is_retired && (is_idle || can_move || observed->state == LS_AGONES_READY)) {
        return observed->is_draining ? LS_AGONES_REST : LS_AGONES_DRAIN;
    }
    return (is_new || is_idle) && !refuses_rooms(observed) ? LS_AGONES_SAY_READY : LS_AGONES_REST;
}

ls_agones_step ls_agones_decide(ls_agones_plan *plan, const ls_agones_observation *observed) {
    uint64_t held = update_holds(plan, observed);
    if (observed->state != LS_AGONES_ALLOCATED || observed->rooms + held > 0 || plan->used_ns == 0) {
        plan->used_ns = observed->now_ns;
    }
    ls_agones_step step = {correct_state(plan, observed, held), 0};
    return step.action == LS_AGONES_REST && observed->has_counter ? correct_counter(plan, observed, held)
                                                                  : step;
}

void ls_agones_confirm(ls_agones_plan *plan, ls_agones_step step, uint64_t now_ns) {
    if (step.action == LS_AGONES_SAY_READY) {
        /* Agones' state takes a while to change. Do not say Ready again meanwhile: that could undo an
         * allocation. */
        plan->has_said_ready = true;
        plan->used_ns = now_ns;
    } else if (step.action == LS_AGONES_SET_CAPACITY) {
        plan->count = ls_min(plan->count, (uint64_t)step.value);
    } else if (step.action == LS_AGONES_ADD_TO_COUNT) {
        plan->count += (uint64_t)step.value;
    }
}
