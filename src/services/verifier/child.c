#include "services/verifier/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

#include "base/numbers.h"
#include "services/verifier/environment.h"
#include "services/verifier/launcher.h"
#include "services/verifier/sandbox.h"

#define POLL_MS 10 /* between checks of the child's exit, the clock and the cancel flag */
#define TRIAL_TIMEOUT_NS (30 * LS_SECOND)

enum {
    OUTPUT,
    ERRORS,
    STREAM_COUNT
};

/* ---- Starting ---- */

/* posix_spawn() cannot set a priority, but on Linux a child inherits that of the calling thread. The value is
 * relative to the main thread's, so that it does not add up when this thread runs another child. */
static void lower_priority(void) {
    setpriority(PRIO_PROCESS, (id_t)gettid(), getpriority(PRIO_PROCESS, (id_t)getpid()) + LS_CHILD_NICENESS);
}

/* Players choose a verifier's input. If it exhausts the memory, the kernel must kill it and not the daemon.
 */
static void prefer_for_oom_kill(pid_t pid) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/oom_score_adj", (int)pid);
    int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file >= 0) {
        dprintf(file, "1000");
        close(file);
    }
}

static int arrange_descriptors(posix_spawn_file_actions_t *actions, const int ends[STREAM_COUNT],
                               const ls_sandbox *sandbox) {
    int error = posix_spawn_file_actions_adddup2(actions, ends[OUTPUT], STDOUT_FILENO);
    error = error ? error : posix_spawn_file_actions_adddup2(actions, ends[ERRORS], STDERR_FILENO);
    if (sandbox) {
        error =
            error ? error : posix_spawn_file_actions_adddup2(actions, sandbox->launcher_end, STDIN_FILENO);
        error =
            error ? error
                  : posix_spawn_file_actions_adddup2(actions, sandbox->rules.descriptor, LS_LAUNCHER_RULESET);
        return error ? error : posix_spawn_file_actions_addclosefrom_np(actions, LS_LAUNCHER_RULESET + 1);
    }
    error = error ? error : posix_spawn_file_actions_addclosefrom_np(actions, STDERR_FILENO + 1);
    return error ? error : posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
}

static void arrange_signals_and_group(posix_spawnattr_t *attributes) {
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

/* fork() would stall every thread while it copied the page tables, so use posix_spawn(). Returns 0 or an
 * errno. */
static int spawn(char *const arguments[], ls_sandbox *sandbox, const int ends[STREAM_COUNT], pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    arrange_signals_and_group(&attributes);
    int error = arrange_descriptors(&actions, ends, sandbox);
    if (!error && sandbox) {
        char *words[LS_ARGUMENTS_MAX + 5] = {"lockstepd", LS_LAUNCHER_OPTION, sandbox->scratch};
        for (size_t i = 0; arguments[i]; i++) {
            words[3 + i] = arguments[i];
        }
        /* The launcher may need the whole environment to load, and passes only the harmless part on. */
        error = posix_spawn(pid, LS_LAUNCHER_PATH, &actions, &attributes, words, environ);
    } else if (!error) {
        char *environment[LS_VARIABLES_MAX + 1];
        ls_choose_environment(environment);
        error = posix_spawnp(pid, arguments[0], &actions, &attributes, arguments, environment);
    }
    if (!error) {
        prefer_for_oom_kill(*pid);
        error = sandbox ? ls_sandbox_admit(sandbox, *pid) : 0;
    }
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static void close_once(int *descriptor) {
    if (*descriptor >= 0) {
        close(*descriptor);
    }
    *descriptor = -1;
}

static int start(char *const arguments[], ls_sandbox *sandbox, struct pollfd streams[STREAM_COUNT],
                 pid_t *pid) {
    int pipes[STREAM_COUNT][2] = {{-1, -1}, {-1, -1}};
    int error = pipe2(pipes[OUTPUT], O_CLOEXEC) == 0 && pipe2(pipes[ERRORS], O_CLOEXEC) == 0
                    ? spawn(arguments, sandbox, (int[]){pipes[OUTPUT][1], pipes[ERRORS][1]}, pid)
                    : errno;
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        streams[i] = (struct pollfd){.fd = pipes[i][0], .events = POLLIN};
        close_once(&pipes[i][1]);
    }
    return error;
}

/* ---- Watching ---- */

static void keep_stderr_tail(ls_child *child, const char *text, size_t size) {
    char *tail = child->stderr_tail;
    size_t capacity = sizeof child->stderr_tail - 1;
    size_t added = (size_t)ls_min(size, capacity);
    size_t kept = (size_t)ls_min(strlen(tail), capacity - added);
    memmove(tail, tail + strlen(tail) - kept, kept);
    memcpy(tail + kept, text + size - added, added);
    tail[kept + added] = '\0';
}

/* Reads what is there, and adds to *total. False if out of memory. */
static bool take(ls_child *child, struct pollfd streams[STREAM_COUNT], uint64_t *total) {
    char piece[16 * LS_KIB];
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        if (!streams[i].revents) {
            continue;
        }
        ssize_t size = read(streams[i].fd, piece, sizeof piece);
        if (size <= 0) {
            close_once(&streams[i].fd);
            continue;
        }
        *total += (uint64_t)size;
        if (i == ERRORS) {
            keep_stderr_tail(child, piece, (size_t)size);
        } else if (!ls_buffer_append(&child->output, piece, (size_t)size)) {
            return false;
        }
    }
    return true;
}

/* Does not reap the child. Its process group's id therefore cannot be reused before the group is killed. */
static bool has_exited(pid_t pid, siginfo_t *exit) {
    *exit = (siginfo_t){0};
    return waitid(P_PID, (id_t)pid, exit, WEXITED | WNOHANG | WNOWAIT) == 0 && exit->si_pid == pid;
}

/* Waits for the child to exit, not for its pipes to close, because a grandchild may hold them open. */
static ls_child_end watch(ls_child *child, pid_t pid, struct pollfd streams[STREAM_COUNT],
                          ls_child_limits limits) {
    uint64_t deadline_ns = uv_hrtime() + limits.timeout_ns;
    uint64_t total = 0;
    for (siginfo_t exit; !atomic_load(limits.is_cancelled);) {
        bool is_late = uv_hrtime() >= deadline_ns;
        bool is_over = has_exited(pid, &exit);
        if (is_over) {
            kill(-pid, SIGKILL);
        } else if (is_late) {
            return LS_CHILD_TIMED_OUT;
        }
        int ready = poll(streams, STREAM_COUNT, is_over ? 0 : POLL_MS);
        if (ready > 0 && (!take(child, streams, &total) || total > limits.max_output_size)) {
            return LS_CHILD_FLOODED;
        }
        if (is_over && ready == 0) {
            child->code = exit.si_status;
            return exit.si_code == CLD_EXITED ? LS_CHILD_EXITED : LS_CHILD_SIGNALLED;
        }
    }
    return LS_CHILD_CANCELLED;
}

/* Kills the child by its own id too, since it may have left its group. If the daemon is process 1, as in a
 * container, it inherits the group's orphans and must reap them. */
static void kill_and_reap(pid_t pid) {
    siginfo_t exit;
    kill(-pid, SIGKILL);
    kill(pid, SIGKILL);
    waitid(P_PID, (id_t)pid, &exit, WEXITED);
    while (waitid(P_PGID, (id_t)pid, &exit, WEXITED) == 0) {
    }
}

/* `sandbox` may be NULL. */
static ls_child run(char *const arguments[], ls_sandbox *sandbox, ls_child_limits limits) {
    struct pollfd streams[STREAM_COUNT];
    pid_t pid = 0;
    ls_child child = {.end = LS_CHILD_NOT_RUN, .code = start(arguments, sandbox, streams, &pid)};
    if (child.code == 0 && pid > 0) {
        child.end = watch(&child, pid, streams, limits);
    }
    if (pid > 0) {
        kill_and_reap(pid);
    }
    close_once(&streams[OUTPUT].fd);
    close_once(&streams[ERRORS].fd);
    return child;
}

static ls_child run_in_sandbox(char *const arguments[], const ls_policy *policy, ls_child_limits limits) {
    ls_sandbox sandbox;
    int error = ls_sandbox_open(&sandbox, policy, arguments);
    ls_child child =
        error ? (ls_child){.end = LS_CHILD_NOT_RUN, .code = error} : run(arguments, &sandbox, limits);
    error = child.end == LS_CHILD_EXITED ? ls_sandbox_launch_error(&sandbox) : 0;
    if (error) {
        child.end = LS_CHILD_NOT_RUN;
        child.code = error;
    }
    ls_sandbox_close(&sandbox);
    return child;
}

ls_child ls_child_run(char *const arguments[], ls_child_limits limits) {
    ls_policy policy;
    ls_child child = {.end = LS_CHILD_NOT_RUN, .code = ENOMEM};
    lower_priority();
    if (ls_policy_copy(limits.policy, &policy)) {
        child = policy.is_on ? run_in_sandbox(arguments, &policy, limits) : run(arguments, NULL, limits);
        child.was_sandboxed = policy.is_on;
    }
    ls_policy_free(&policy);
    return child;
}

int ls_child_try_sandbox(void) {
    static const atomic_bool never;
    ls_child child = run_in_sandbox((char *[]){NULL}, &(ls_policy){0},
                                    (ls_child_limits){TRIAL_TIMEOUT_NS, LS_MIB, &never, NULL});
    ls_buffer_free(&child.output);
    if (child.end == LS_CHILD_NOT_RUN || (child.end == LS_CHILD_EXITED && child.code == 0)) {
        return child.code;
    }
    return EPERM; /* as when a filter kills the caller of a system call */
}
