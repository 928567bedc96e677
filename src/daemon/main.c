/* lockstepd: the command line, and the order of starting and stopping. */
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "config/secrets.h"
#include "daemon/service.h"
#include "daemon/worker.h"

#define EXIT_USAGE 2
#define LOCK_PATIENCE_NS (2 * LS_SECOND)

static const char usage[] =
    "Usage: lockstepd [--config FILE] [--check]\n"
    "\n"
    "The UDP relay for lockstep games. It runs in the foreground, logs to standard error, and stops on\n"
    "SIGTERM or SIGINT.\n"
    "\n"
    "  -c, --config FILE  the YAML config (default: $LOCKSTEPD_CONFIG, or /etc/lockstepd/lockstepd.yaml)\n"
    "      --check        validate the config, print the settings in effect, and exit\n"
    "  -h, --help         print this and exit\n"
    "      --version      print the version and exit\n";

typedef struct daemon_state {
    uv_loop_t loop;
    ls_worker worker;
    uv_signal_t signals[2];
    int stop_signal;
} daemon_state;

static int fail(const ls_config_error *error) {
    fprintf(stderr, "%s\n", error->text);
    return EXIT_FAILURE;
}

static void on_signal(uv_signal_t *handle, int number) {
    daemon_state *state = handle->data;
    state->stop_signal = number;
    uv_stop(&state->loop);
}

static int watch_signals(daemon_state *state) {
    static const int numbers[] = {SIGTERM, SIGINT};
    int error = 0;
    for (size_t i = 0; !error && i < LS_COUNT(numbers); i++) {
        state->signals[i].data = state;
        error = uv_signal_init(&state->loop, &state->signals[i]);
        error = error ? error : uv_signal_start(&state->signals[i], on_signal, numbers[i]);
    }
    return error;
}

static void close_handle(uv_handle_t *handle, void *unused) {
    (void)unused;
    uv_close(handle, NULL);
}

/* Returns 0 or a libuv error. Takes the disk out of the parts if it must stay open. */
static int run_loop(ls_worker_parts *parts) {
    const ls_config *config = parts->config;
    daemon_state state = {0};
    int error = uv_loop_init(&state.loop);
    if (error) {
        return error;
    }
    error = ls_worker_start(&state.worker, &state.loop, parts);
    error = error ? error : watch_signals(&state);
    if (!error) {
        ls_report_listening(&state.worker.report, parts->sockets, config->socket_buffer_size);
        ls_log_line line;
        ls_log_start(&line, LS_LOG_INFO, "ready");
        ls_log_word(&line, "version", lockstep_version());
        ls_log_number(&line, "rooms", config->relay.room_count);
        ls_log_text(&line, "state_dir", config->state_dir);
        ls_log_write(parts->log, &line);
        ls_service_notify("READY=1");
        uv_run(&state.loop, UV_RUN_DEFAULT);
        ls_service_notify("STOPPING=1");
        ls_worker_stop(&state.worker, state.stop_signal == SIGINT ? "SIGINT" : "SIGTERM");
    }
    /* Closing the handles restores the default action, and a second signal must not cut the log short. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    uv_walk(&state.loop, close_handle, NULL);
    uv_run(&state.loop, UV_RUN_DEFAULT);
    uv_loop_close(&state.loop);
    if (!ls_worker_free(&state.worker)) {
        ls_disk_set_log(parts->disk, NULL);
        parts->disk = NULL;
    }
    return error;
}

static int log_and_run(ls_worker_parts *parts) {
    parts->log = ls_log_open(STDERR_FILENO, parts->config->log_level);
    ls_disk_set_log(parts->disk, parts->log);
    int error = parts->log ? run_loop(parts) : UV_ENOMEM;
    ls_log_close(parts->log);
    if (error) {
        fprintf(stderr, "lockstepd: cannot start: %s\n", uv_strerror(error));
    }
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Each recorded match keeps two files open. */
static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static int serve(const ls_config *config) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* the write fails instead */
    raise_descriptor_limit();
    ls_config_error error;
    ls_secrets secrets;
    ls_sockets sockets = {0};
    ls_worker_parts parts = {.config = config, .secrets = &secrets, .sockets = &sockets};
    /* The lock comes before the ports, and goes after them, so that a successor finds them free. */
    if (ls_secrets_prepare(config, &secrets, &error)) {
        parts.disk = ls_disk_open(config->state_dir, LOCK_PATIENCE_NS, &error);
    }
    int status = parts.disk && ls_sockets_open(&sockets, config, &error) ? log_and_run(&parts) : fail(&error);
    ls_sockets_close(&sockets);
    ls_disk_close(parts.disk);
    sodium_memzero(&secrets, sizeof secrets);
    return status;
}

static int check(const ls_config *config) {
    ls_config_error error;
    ls_config_print(config, stdout);
    if (fflush(stdout) != 0) {
        perror("lockstepd: standard output");
        return EXIT_FAILURE;
    }
    return ls_secrets_check(config, &error) ? EXIT_SUCCESS : fail(&error);
}

static int load_and_run(const char *path, int (*action)(const ls_config *)) {
    ls_config config;
    ls_config_error error;
    if (sodium_init() < 0) {
        fputs("lockstepd: cannot start: the system gives no randomness\n", stderr);
        return EXIT_FAILURE;
    }
    if (!ls_config_load(path, &config, &error)) {
        return fail(&error);
    }
    int status = action(&config);
    ls_config_free(&config);
    return status;
}

/* A closed stream's number would go to a socket or to the loop, and libuv aborts on closing one of those. */
static void reserve_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0) {
            open("/dev/null", O_RDONLY);
        }
    }
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"config", required_argument, NULL, 'c'},
                                            {"check", no_argument, NULL, 'k'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {0}};
    const char *path = ls_config_default_path();
    int (*action)(const ls_config *) = serve;
    reserve_standard_streams();
    for (int option = 0; (option = getopt_long(argc, argv, "c:h", options, NULL)) != -1;) {
        switch (option) {
        case 'c':
            path = optarg;
            break;
        case 'k':
            action = check;
            break;
        case 'h':
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        case 'V':
            printf("lockstepd %s (protocol %d)\n", lockstep_version(), LS_PROTOCOL_VERSION);
            return EXIT_SUCCESS;
        default:
            fputs("Try lockstepd --help.\n", stderr);
            return EXIT_USAGE;
        }
    }
    if (optind < argc) {
        char quoted[LS_QUOTED_SIZE];
        fprintf(stderr, "lockstepd: unexpected argument %s; a config goes after --config\n",
                ls_text_quoted(quoted, sizeof quoted, argv[optind]));
        return EXIT_USAGE;
    }
    return load_and_run(path, action);
}
