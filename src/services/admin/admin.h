/* The admin API's state. Everything in this folder runs on the main thread unless it says otherwise. */
#ifndef LS_SERVICES_ADMIN_ADMIN_H
#define LS_SERVICES_ADMIN_ADMIN_H

#include "base/budget.h"
#include "daemon/daemon.h"
#include "services/admin/http.h"
#include "services/admin/replay_store.h"

typedef struct ls_forwarder ls_forwarder;

typedef struct ls_admin {
    ls_daemon *daemon;
    bool has_http; /* without admin.listen, it serves only what other relays forward */
    ls_http http;
    ls_forwarder *forwarder;            /* NULL outside a cluster; workers may read this and `relay` */
    char relay[LS_HOST_PORT_TEXT_SIZE]; /* this relay's address in the cluster */
    uint64_t opened_ns;
    ls_replay_store replays;
    ls_list fetches;     /* queued replay jobs; the first one is running */
    uint64_t answers[6]; /* responses, by the first digit of their status */
    uint64_t unauthorized;
    ls_budget unauthorized_lines;
} ls_admin;

static inline bool ls_server_status_is_ready(const ls_server_status *status) {
    return status->is_serving && status->is_advancing && !status->is_draining && !status->cannot_record;
}

#endif
