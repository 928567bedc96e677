#include "services/verifier/system_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/numbers.h"

#define LATER_CALLS 160 /* the numbers after io_uring_setup's, with some to spare */
#define SOCKET_TYPE_MASK 0xf
#define INT_MASK 0xffffffffU
#define NEW_NAMESPACES                                                                                       \
    (CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUSER |            \
     CLONE_NEWUTS)
#ifdef __s390__
#define CLONE_FLAGS_ARGUMENT 1
#else
#define CLONE_FLAGS_ARGUMENT 0
#endif

/* Calls that touch only the process itself, what it has open, or a path that Landlock judges. A name that
 * this processor lacks is passed over. There is no setpgid or setsid, so killing the group leaves nothing. */
static const char harmless[] =
    /* Memory */
    "brk cacheflush get_mempolicy madvise mbind membarrier memfd_create mincore mlock mlock2 mmap mmap2 "
    "mprotect mremap msync munlock munmap pkey_alloc pkey_free pkey_mprotect riscv_flush_icache "
    /* Threads and children */
    "arch_prctl execve execveat exit exit_group fork futex futex_time64 prctl restart_syscall rseq "
    "sched_yield set_robust_list set_thread_area set_tid_address set_tls vfork wait4 waitid waitpid "
    /* Signals and time */
    "alarm clock_getres clock_getres_time64 clock_gettime clock_gettime64 clock_nanosleep "
    "clock_nanosleep_time64 getitimer gettimeofday nanosleep pause rt_sigaction rt_sigpending rt_sigprocmask "
    "rt_sigreturn rt_sigsuspend rt_sigtimedwait setitimer sigaltstack signalfd4 sigreturn time timer_create "
    "timer_delete timer_gettime timer_settime timerfd_create timerfd_gettime timerfd_settime times "
    /* Questions */
    "capget getcpu getcwd getegid getegid32 geteuid geteuid32 getgid getgid32 getgroups getgroups32 getpgid "
    "getpgrp getpid getppid getpriority getrandom getresgid getresuid getrlimit getrusage getsid gettid "
    "getuid getuid32 sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getparam "
    "sched_getscheduler setrlimit sysinfo ugetrlimit uname "
    /* Paths */
    "access chdir creat faccessat fstatat64 link linkat lstat lstat64 mkdir mkdirat mknod mknodat newfstatat "
    "readlink readlinkat rename renameat renameat2 rmdir stat stat64 statfs statfs64 statx umask unlink "
    "unlinkat "
    /* Descriptors */
    "_llseek _newselect close copy_file_range dup dup2 dup3 epoll_create epoll_create1 epoll_ctl epoll_pwait "
    "epoll_wait eventfd eventfd2 fadvise64 fadvise64_64 fchdir fdatasync flock fstat fstat64 fstatfs "
    "fstatfs64 fsync ftruncate ftruncate64 getdents getdents64 getpeername getsockname getsockopt lseek pipe "
    "pipe2 poll ppoll pread64 preadv pselect6 pwrite64 pwritev read readv recvfrom recvmsg select sendfile "
    "sendfile64 sendmsg sendto setsockopt shutdown splice write writev";

typedef struct filter {
    scmp_filter_ctx context;
    int error;
} filter;

static void add(filter *self, uint32_t action, int call, unsigned count, const struct scmp_arg_cmp *tests) {
    int result = call < 0 ? 0 : seccomp_rule_add_array(self->context, action, call, count, tests);
    self->error = self->error ? self->error : -result;
}

static void allow_masked(filter *self, int call, unsigned argument, uint64_t mask, uint64_t value) {
    add(self, SCMP_ACT_ALLOW, call, 1, &SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, mask, value));
}

/* The kernel reads only 32 bits of an int. */
static void allow_if(filter *self, int call, unsigned argument, int value) {
    allow_masked(self, call, argument, INT_MASK, (uint32_t)value);
}

static void allow_harmless(filter *self) {
    char names[sizeof harmless];
    memcpy(names, harmless, sizeof names);
    for (char *rest = names; rest;) {
        add(self, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(strsep(&rest, " ")), 0, NULL);
    }
    /* Libraries do without the calls from Linux 5.1 on, such as clone3 and openat2, if the kernel seems old.
     */
    for (int call = SYS_pidfd_send_signal; call < SYS_io_uring_setup + LATER_CALLS; call++) {
        add(self, SCMP_ACT_ERRNO(ENOSYS), call, 0, NULL);
    }
}

/* Before Linux 6.2, Landlock lets O_TRUNC empty a file that is not opened for writing. */
static void allow_open(filter *self, int call, unsigned flags) {
    allow_masked(self, call, flags, O_ACCMODE | O_TRUNC, O_RDONLY);
    allow_masked(self, call, flags, O_ACCMODE, O_WRONLY);
    allow_masked(self, call, flags, O_ACCMODE, O_RDWR);
}

static void allow_files(filter *self) {
    /* Not F_SETOWN, which has signals sent to any process, and not F_SETLEASE, which holds up the daemon's
     * opens. */
    static const int commands[] = {F_DUPFD,      F_DUPFD_CLOEXEC, F_GETFD,    F_SETFD,  F_GETFL,
                                   F_SETFL,      F_GETLK,         F_SETLK,    F_SETLKW, F_GETPIPE_SZ,
                                   F_SETPIPE_SZ, F_ADD_SEALS,     F_GET_SEALS};
    static const int requests[] = {FIOCLEX, FIONCLEX, FIONBIO, FIONREAD, TCGETS, TIOCGWINSZ};
    allow_open(self, SCMP_SYS(open), 1);
    allow_open(self, SCMP_SYS(openat), 2);
    for (size_t i = 0; i < LS_COUNT(commands); i++) {
        allow_if(self, SCMP_SYS(fcntl), 1, commands[i]);
        allow_if(self, SCMP_SYS(fcntl64), 1, commands[i]);
    }
    for (size_t i = 0; i < LS_COUNT(requests); i++) {
        allow_if(self, SCMP_SYS(ioctl), 1, requests[i]);
    }
    /* Node talks to its children through these. A pair of datagram sockets could send to any named socket. */
    allow_masked(self, SCMP_SYS(socketpair), 1, SOCKET_TYPE_MASK, SOCK_STREAM);
}

static void allow_own_processes(filter *self) {
    const int takes_pid[] = {SCMP_SYS(kill),
                             SCMP_SYS(tgkill),
                             SCMP_SYS(rt_sigqueueinfo),
                             SCMP_SYS(rt_tgsigqueueinfo),
                             SCMP_SYS(prlimit64),
                             SCMP_SYS(sched_setaffinity)};
    for (size_t i = 0; i < LS_COUNT(takes_pid); i++) {
        allow_if(self, takes_pid[i], 0, 0);
        allow_if(self, takes_pid[i], 0, getpid());
    }
    add(self, SCMP_ACT_ALLOW, SCMP_SYS(setpriority), 2,
        (struct scmp_arg_cmp[]){SCMP_A0(SCMP_CMP_EQ, PRIO_PROCESS, 0), SCMP_A1(SCMP_CMP_EQ, 0, 0)});
    /* These succeed and do nothing. Mono sets its threads' priorities, and complains on standard output if it
     * cannot. */
    add(self, SCMP_ACT_ERRNO(0), SCMP_SYS(sched_setscheduler), 0, NULL);
    add(self, SCMP_ACT_ERRNO(0), SCMP_SYS(sched_setparam), 0, NULL);
    allow_masked(self, SCMP_SYS(clone), CLONE_FLAGS_ARGUMENT, NEW_NAMESPACES | CLONE_PARENT, 0);
    /* LeakSanitizer traces its own threads, and Landlock keeps tracing within the sandbox. PTRACE_TRACEME
     * would make the daemon a tracer. */
    add(self, SCMP_ACT_ALLOW, SCMP_SYS(ptrace), 1, &SCMP_A0(SCMP_CMP_NE, PTRACE_TRACEME, 0));
}

int ls_filter_system_calls(void) {
    filter self = {.context = seccomp_init(SCMP_ACT_ERRNO(EPERM))};
    if (!self.context) {
        return ENOSYS;
    }
    seccomp_attr_set(self.context, SCMP_FLTATR_API_SYSRAWRC, 1);
    allow_harmless(&self);
    allow_files(&self);
    allow_own_processes(&self);
    int error = self.error ? self.error : -seccomp_load(self.context);
    seccomp_release(self.context);
    return error;
}
