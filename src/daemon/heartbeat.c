/* The heartbeat: twice a second, the main thread sends a request to each worker in turn. The answers show
 * that the workers are alive, refresh the status, and tell when a drain is over. The heartbeat also drives
 * the disk monitor and the periodic warnings. */
#include "daemon/state.h"
#include "relay/commands.h"

#define INTERVAL_MS 500
#define DRAINING_INTERVAL_MS 50
#define STUCK_AFTER_MS 3000
#define MINUTE_MS 60000

ls_server_status ls_daemon_status(const ls_daemon *daemon) {
    ls_server_status status = daemon->status;
    uint64_t started_ms = daemon->heartbeat.started_ms;
    status.is_advancing = started_ms == 0 || uv_now(&daemon->loop) < started_ms + STUCK_AFTER_MS;
    status.disk_free_size = daemon->disk_monitor.free_size;
    status.disk_reserve_size = daemon->disk_monitor.reserve_size;
    status.cannot_record =
        status.disk_free_size < LS_SPACE_TO_RECORD || status.totals.relay.stuck_workers > 0;
    return status;
}

void ls_heartbeat_announce(ls_daemon *daemon) {
    LS_EACH_SERVICE(daemon, each, heartbeat) {
        each->service->heartbeat(each->self);
    }
}

static bool is_any_service_busy(ls_daemon *daemon) {
    LS_EACH_SERVICE(daemon, each, is_busy) {
        if (each->service->is_busy(each->self)) {
            return true;
        }
    }
    return false;
}

/* Call this only when every shard has answered that it is drained. A worker posts its notices before that
 * answer, so the services have seen every match's end by now. */
static void end_drain_if_over(ls_daemon *daemon) {
    ls_heartbeat *heartbeat = &daemon->heartbeat;
    uint64_t now_ms = uv_now(&daemon->loop);
    heartbeat->drained_ms = heartbeat->drained_ms ? heartbeat->drained_ms : now_ms;
    if (is_any_service_busy(daemon)) {
        if ((now_ms - heartbeat->drained_ms) * LS_MS < daemon->setup->config.drain_timeout_ns) {
            return;
        }
        ls_log_event(daemon->log, LS_LOG_WARNING, "drain_timeout",
                     "unfinished verifiers and webhooks are left to the next start");
    }
    uv_stop(&daemon->loop);
}

static void run_heartbeat(ls_worker_request *request, ls_shard *shard, ls_instant now) {
    ls_heartbeat *heartbeat = LS_OWNER(request, ls_heartbeat, request);
    ls_shard_set_disk_full(shard, now, heartbeat->is_disk_full);
    ls_worker_add_totals(request->worker, &heartbeat->totals);
    heartbeat->is_drained = heartbeat->is_drained && ls_shard_is_drained(shard);
}

static void on_timer(uv_timer_t *timer) {
    ls_daemon *daemon = timer->data;
    ls_heartbeat *heartbeat = &daemon->heartbeat;
    heartbeat->started_ms = uv_now(&daemon->loop);
    heartbeat->totals = (ls_totals){0};
    heartbeat->is_drained = true;
    heartbeat->is_disk_full = daemon->disk_monitor.free_size < LS_SPACE_TO_RECORD;
    ls_disk_monitor_poll(&daemon->disk_monitor, daemon->setup->config.retention);
    ls_daemon_request_all(daemon, &heartbeat->request);
}

static void finish_heartbeat(ls_worker_request *request) {
    ls_heartbeat *heartbeat = LS_OWNER(request, ls_heartbeat, request);
    ls_daemon *daemon = LS_OWNER(heartbeat, ls_daemon, heartbeat);
    heartbeat->started_ms = 0;
    if (daemon->has_stopped) {
        return;
    }
    daemon->status.totals = heartbeat->totals;
    if (uv_now(&daemon->loop) >= heartbeat->report_due_ms) {
        heartbeat->report_due_ms = uv_now(&daemon->loop) + MINUTE_MS;
        ls_report_trouble(daemon->log, &heartbeat->totals, &heartbeat->reported);
    }
    ls_heartbeat_announce(daemon);
    if (heartbeat->is_drained) {
        end_drain_if_over(daemon);
    }
    uv_timer_start(&heartbeat->timer, on_timer,
                   daemon->status.is_draining ? DRAINING_INTERVAL_MS : INTERVAL_MS, 0);
}

void ls_heartbeat_start(ls_daemon *daemon) {
    ls_heartbeat *heartbeat = &daemon->heartbeat;
    heartbeat->request = (ls_worker_request){.run = run_heartbeat, .done = finish_heartbeat};
    heartbeat->timer.data = daemon;
    uv_timer_init(&daemon->loop, &heartbeat->timer);
    uv_unref((uv_handle_t *)&heartbeat->timer);
    on_timer(&heartbeat->timer);
}

/* ---- Draining ---- */

static void run_drain(ls_worker_request *request, ls_shard *shard, ls_instant now) {
    (void)request;
    ls_shard_drain(shard, now);
}

static void finish_drain(ls_worker_request *request) {
    (void)request;
}

void ls_daemon_drain(ls_daemon *daemon) {
    if (daemon->status.is_draining) {
        return;
    }
    daemon->status.is_draining = true;
    for (size_t i = 0; i < daemon->worker_count; i++) {
        daemon->drains[i] = (ls_worker_request){.run = run_drain, .done = finish_drain};
        ls_daemon_request_worker(daemon, &daemon->workers[i], &daemon->drains[i]);
    }
    ls_log_line line;
    ls_log_start(&line, LS_LOG_INFO, "draining");
    ls_log_number(&line, "rooms", daemon->status.totals.relay.rooms);
    ls_log_write(daemon->log, &line);
    if (daemon->heartbeat.started_ms == 0 && !daemon->has_stopped) {
        uv_timer_start(&daemon->heartbeat.timer, on_timer, 0, 0);
    }
}
