/* The admin API's state. Everything in this folder runs on the main thread unless it says otherwise. */
#ifndef LS_ADMIN_ADMIN_H
#define LS_ADMIN_ADMIN_H

#include "admin/http.h"
#include "admin/replay_shelf.h"
#include "base/budget.h"
#include "daemon/daemon.h"

typedef struct ls_admin {
    ls_daemon *daemon;
    ls_http http;
    uint64_t opened_ns;
    ls_shelf shelf;
    ls_list fetches;     /* requests for replays; the first is being served */
    uint64_t answers[6]; /* by the first digit of their status */
    uint64_t unauthorized;
    ls_budget unauthorized_lines;
} ls_admin;

static inline bool ls_condition_is_ready(const ls_condition *condition) {
    return condition->is_serving && condition->is_advancing && !condition->is_draining;
}

#endif
