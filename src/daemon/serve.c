/* The order of starting and stopping. */
#include "daemon/serve.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "config/secrets.h"
#include "crypto/relay_key.h"
#include "daemon/state.h"
#include "daemon/workers.h"
#include "storage/jobs.h"

#define LOCK_TIMEOUT_NS (2 * LS_SECOND)
#define CLOSE_TIMEOUT_MS 1000

static const int signal_numbers[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR1};

/* All that lives as long as the process serves. */
typedef struct process {
    ls_daemon daemon;
    uv_signal_t signals[LS_COUNT(signal_numbers)];
    uv_timer_t close_timer;
    bool is_stuck; /* a thread or a handle did not finish in time, so exit without freeing anything */
} process;

static int fail(const ls_config_error *error) {
    fprintf(stderr, "%s\n", error->text);
    return EXIT_FAILURE;
}

static bool succeeded(int uv_error, ls_config_error *error) {
    if (uv_error) {
        snprintf(error->text, sizeof error->text, "lockstepd: cannot start: %s", uv_strerror(uv_error));
    }
    return !uv_error;
}

static void on_signal(uv_signal_t *handle, int number) {
    ls_daemon *daemon = handle->data;
    ls_config_error error;
    if (!daemon->status.is_serving) {
        return;
    }
    if (number == SIGHUP) {
        ls_daemon_reload(daemon, &error);
    } else if (number == SIGUSR1) {
        ls_daemon_drain(daemon);
    } else {
        daemon->stop_signal = number == SIGINT ? "SIGINT" : "SIGTERM";
        uv_stop(&daemon->loop);
    }
}

static int watch_signals(process *self) {
    int error = 0;
    for (size_t i = 0; !error && i < LS_COUNT(signal_numbers); i++) {
        self->signals[i].data = &self->daemon;
        error = uv_signal_init(&self->daemon.loop, &self->signals[i]);
        error = error ? error : uv_signal_start(&self->signals[i], on_signal, signal_numbers[i]);
        uv_unref((uv_handle_t *)&self->signals[i]);
    }
    return error;
}

static bool open_services(ls_daemon *daemon, ls_config_error *error) {
    for (const ls_service *const *service = daemon->known_services; *service; service++) {
        void *self = NULL;
        bool opened = (*service)->open(daemon, &self, error);
        if (self) {
            daemon->services[daemon->service_count++] = (ls_open_service){*service, self};
        }
        if (!opened) {
            return false;
        }
    }
    return true;
}

static void on_close_timeout(uv_timer_t *timer) {
    uv_stop(timer->loop);
}

static void close_services(process *self) {
    ls_daemon *daemon = &self->daemon;
    ls_disk_monitor_cancel(&daemon->disk_monitor);
    LS_EACH_SERVICE(daemon, each, close) {
        each->service->close(each->self);
    }
    uv_update_time(&daemon->loop);
    uv_timer_init(&daemon->loop, &self->close_timer);
    uv_timer_start(&self->close_timer, on_close_timeout, CLOSE_TIMEOUT_MS, 0);
    uv_unref((uv_handle_t *)&self->close_timer);
    if (uv_run(&daemon->loop, UV_RUN_DEFAULT) != 0) {
        self->is_stuck = true;
        return;
    }
    LS_EACH_SERVICE(daemon, each, free) {
        each->service->free(each->self);
    }
    daemon->service_count = 0;
    ls_disk_monitor_close(&daemon->disk_monitor);
}

static void run_until_stopped(ls_daemon *daemon) {
    const ls_config *config = &daemon->setup->config;
    ls_report_listening(daemon->log, &daemon->workers[0].sockets, config->socket_buffer_size);
    ls_log_line line;
    ls_log_start(&line, LS_LOG_INFO, "ready");
    ls_log_word(&line, "version", lockstep_version());
    ls_log_number(&line, "rooms", config->relay.room_count);
    ls_log_text(&line, "state_dir", config->state_dir);
    const ls_secret *ticket = &daemon->setup->secrets.ticket;
    char relay_key[LS_RELAY_KEY_TEXT_SIZE];
    ls_log_word(&line, "relay_key", ls_relay_key_text((ls_bytes){ticket->text, ticket->size}, relay_key));
    ls_log_write(daemon->log, &line);

    daemon->status.is_serving = true;
    uv_update_time(&daemon->loop);
    ls_heartbeat_start(daemon);
    ls_mailbox_hold(&daemon->mailbox);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    ls_mailbox_release(&daemon->mailbox);
    daemon->status.is_serving = false;
    uv_timer_stop(&daemon->heartbeat.timer);
    ls_heartbeat_announce(daemon);
}

/* On a full disk, retention runs first. Otherwise old replays could keep the daemon from ever starting. */
static bool recover_wal(ls_daemon *daemon, ls_config_error *error) {
    bool is_recovered = ls_wal_recover(daemon->disk);
    if (!is_recovered && errno == ENOSPC) {
        ls_disk_monitor_check(&daemon->disk_monitor, daemon->setup->config.retention);
        is_recovered = ls_wal_recover(daemon->disk);
    }
    if (is_recovered) {
        ls_disk_monitor_start(&daemon->disk_monitor, daemon->setup->config.retention);
    } else {
        snprintf(error->text, sizeof error->text,
                 "server.state_dir: cannot copy the write-ahead log into the matches' files: %s",
                 errno == EPROTONOSUPPORT ? "a later release wrote it" : strerror(errno));
    }
    return is_recovered;
}

/* The loop is never closed: its signal handles keep a second signal from cutting the exit short. */
static bool run_loop(process *self, ls_config_error *error) {
    ls_daemon *daemon = &self->daemon;
    if (!succeeded(uv_loop_init(&daemon->loop), error) ||
        !succeeded(ls_mailbox_open(&daemon->mailbox, &daemon->loop), error)) {
        return false;
    }
    bool has_monitor =
        ls_disk_monitor_open(&daemon->disk_monitor, daemon->disk, daemon->log, &daemon->mailbox);
    bool started = succeeded(has_monitor ? watch_signals(self) : UV_ENOMEM, error) &&
                   recover_wal(daemon, error) && succeeded(ls_workers_open(daemon), error) &&
                   ls_workers_listen(daemon, error) && open_services(daemon, error) &&
                   (!daemon->workers->cluster || ls_cluster_link_check(daemon->workers->cluster, error)) &&
                   succeeded(ls_workers_start(daemon), error);
    if (started) {
        run_until_stopped(daemon);
    }
    self->is_stuck = !ls_workers_stop(daemon);
    close_services(self);
    if (started) {
        ls_report_trouble(daemon->log, &daemon->status.totals, &daemon->heartbeat.reported);
        ls_report_stopped(daemon->log, &daemon->status.totals.relay, daemon->stop_signal);
    }
    if (!self->is_stuck) {
        ls_workers_free(daemon);
    }
    return started;
}

/* Each WebSocket takes a descriptor, and the soft limit is often only 1,024. */
static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* The state folder is locked before the ports are bound, and unlocked after they are closed. A new daemon
 * that gets the lock therefore finds the ports free. */
static bool prepare(ls_daemon *daemon, ls_config_error *error) {
    ls_setup *setup = daemon->setup = ls_setup_load(daemon->config_path, error);
    if (!setup || !ls_secrets_prepare(&setup->config, &setup->secrets, error)) {
        return false;
    }
    daemon->disk = ls_disk_open(setup->config.state_dir, LOCK_TIMEOUT_NS, error);
    if (!daemon->disk) {
        return false;
    }
    daemon->log = ls_log_open(STDERR_FILENO, setup->config.log_level, setup->config.log_format);
    ls_disk_log_attach(&daemon->disk_log, daemon->disk, daemon->log);
    return succeeded(daemon->log ? 0 : UV_ENOMEM, error);
}

int ls_serve(const char *config_path, const ls_service *const *services) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* the write fails instead */
    raise_descriptor_limit();
#ifdef M_MMAP_THRESHOLD
    /* Left alone, glibc raises this and then keeps the megabytes that each apply of the log uses briefly. */
    mallopt(M_MMAP_THRESHOLD, 128 * LS_KIB);
#endif
    static process self;
    ls_daemon *daemon = &self.daemon;
    *daemon = (ls_daemon){.config_path = config_path,
                          .known_services = services,
                          .status.started_unix_s = (uint64_t)time(NULL)};
    ls_config_error error;
    bool served = prepare(daemon, &error) && run_loop(&self, &error);
    ls_log_flush(daemon->log);
    int exit_status = served ? EXIT_SUCCESS : fail(&error);
    if (self.is_stuck) {
        _exit(exit_status); /* exit() would wait for libuv's threads */
    }
    ls_disk_close(daemon->disk);
    ls_log_close(daemon->log);
    ls_setup_free(daemon->setup);
    return exit_status;
}

int ls_check(const char *config_path, const ls_service *const *services) {
    ls_config_error error;
    ls_setup *setup = ls_setup_load(config_path, &error);
    if (!setup) {
        return fail(&error);
    }
    ls_config_print(&setup->config, stdout);
    int exit_status = EXIT_FAILURE;
    if (fflush(stdout) != 0) {
        perror("lockstepd: standard output");
    } else {
        exit_status = ls_setup_check(setup, services, &error) ? EXIT_SUCCESS : fail(&error);
    }
    ls_setup_free(setup);
    return exit_status;
}
