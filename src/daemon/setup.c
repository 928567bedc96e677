/* Loading a config with its secrets, and swapping it for the running one. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "config/secrets.h"
#include "daemon/state.h"
#include "relay/commands.h"

ls_setup *ls_setup_load(const char *path, ls_config_error *error) {
    ls_setup *setup = calloc(1, sizeof *setup);
    if (!setup) {
        snprintf(error->text, sizeof error->text, "out of memory");
    } else if (!ls_config_load(path, &setup->config, error)) {
        free(setup);
        return NULL;
    }
    return setup;
}

void ls_setup_free(ls_setup *setup) {
    if (setup) {
        ls_config_free(&setup->config);
        sodium_memzero(&setup->secrets, sizeof setup->secrets);
        free(setup);
    }
}

bool ls_setup_check(const ls_setup *setup, const ls_service *const *services, ls_config_error *error) {
    for (; *services; services++) {
        if ((*services)->check && !(*services)->check(&setup->config, error)) {
            return false;
        }
    }
    return ls_secrets_check(&setup->config, error);
}

static void run_reconfigure(ls_worker_request *request, ls_shard *shard, ls_instant now) {
    (void)now;
    const ls_setup *old = LS_OWNER(request, ls_reconfigure_request, request)->from;
    ls_shard_reconfigure(shard, &old->successor->config.relay, &old->successor->secrets);
}

static void finish_reconfigure(ls_worker_request *request) {
    ls_setup *old = LS_OWNER(request, ls_reconfigure_request, request)->from;
    if (--old->requests_left == 0) {
        ls_setup_free(old);
    }
}

static void swap_in(ls_daemon *daemon, ls_setup *next) {
    ls_setup *old = daemon->setup;
    /* Keep the ticket secret, because members hold tickets made with it. A new one takes effect at a restart.
     */
    next->secrets.ticket = old->secrets.ticket;
    daemon->setup = next;
    old->successor = next;
    old->requests_left = daemon->worker_count;
    for (size_t i = 0; i < daemon->worker_count; i++) {
        old->requests[i] =
            (ls_reconfigure_request){{.run = run_reconfigure, .done = finish_reconfigure}, old};
        ls_daemon_request_worker(daemon, &daemon->workers[i], &old->requests[i].request);
    }
    LS_EACH_SERVICE(daemon, each, reloaded) {
        each->service->reloaded(each->self);
    }
}

static void log_failure(ls_log *log, const ls_config_error *error) {
    ls_config_error copy = *error;
    for (char *rest = copy.text; rest;) {
        ls_log_event(log, LS_LOG_ERROR, "reload_failed", strsep(&rest, "\n"));
    }
}

bool ls_daemon_reload(ls_daemon *daemon, ls_config_error *error) {
    ls_setup *next = ls_setup_load(daemon->config_path, error);
    bool is_fit = next && ls_config_can_follow(&daemon->setup->config, &next->config, error) &&
                  ls_setup_check(next, daemon->known_services, error) &&
                  ls_secrets_prepare(&next->config, &next->secrets, error);
    daemon->status.last_reload_failed = !is_fit;
    if (!is_fit) {
        daemon->status.failed_reloads++;
        log_failure(daemon->log, error);
        ls_setup_free(next);
        return false;
    }
    daemon->status.reloads++;
    swap_in(daemon, next);
    /* Log the reload under the more verbose of the old and the new level. */
    ls_log_level level = next->config.log_level;
    if (!ls_log_wants(daemon->log, level)) {
        ls_log_set_level(daemon->log, level);
    }
    ls_log_line line;
    ls_log_start(&line, LS_LOG_INFO, "reloaded");
    ls_log_number(&line, "rooms", next->config.relay.room_count);
    ls_log_number(&line, "token_secrets", next->secrets.token_count);
    ls_log_write(daemon->log, &line);
    ls_log_set_level(daemon->log, level);
    return true;
}
