#include "storage/faulty_disk.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <uv.h>

#include "base/text.h"
#include "config/config.h"

#define SHORT_WRITE 3
#define PLENTY SIZE_MAX
#define POLL_US 200

ls_disk *disk;

static char folder[64];
static pthread_mutex_t reported_lock = PTHREAD_MUTEX_INITIALIZER;
static char reported[4096];

static atomic_bool hangs[CALL_COUNT];
static atomic_int failures[CALL_COUNT];
static atomic_size_t counts[CALL_COUNT];
static atomic_bool is_hung;
static atomic_size_t space = PLENTY;

static bool goes_through(file_call call) {
    counts[call]++;
    if (atomic_exchange(&hangs[call], false)) {
        for (is_hung = true; is_hung;) {
            usleep(POLL_US);
        }
    }
    errno = failures[call];
    return errno == 0;
}

int __real_openat(int at, const char *name, int flags, ...);
ssize_t __real_pwrite(int file, const void *data, size_t size, off_t offset);
ssize_t __real_pread(int file, void *data, size_t size, off_t offset);
int __real_renameat(int from_at, const char *from, int to_at, const char *to);
int __real_unlinkat(int at, const char *name, int flags);
__typeof__(__real_openat) __wrap_openat;
__typeof__(__real_pwrite) __wrap_pwrite;
__typeof__(__real_pread) __wrap_pread;
__typeof__(__real_renameat) __wrap_renameat;
__typeof__(__real_unlinkat) __wrap_unlinkat;
int __wrap_fsync(int file);
int __wrap_syncfs(int file);
int __wrap_fstatvfs(int file, struct statvfs *status);

int __wrap_openat(int at, const char *name, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    return goes_through(CALL_OPEN) ? __real_openat(at, name, flags, mode) : -1;
}

ssize_t __wrap_pwrite(int file, const void *data, size_t size, off_t offset) {
    if (!goes_through(CALL_WRITE)) {
        return -1;
    }
    if (space != PLENTY) {
        size = ls_min(ls_min(size, SHORT_WRITE), space);
        space -= size;
    }
    errno = ENOSPC;
    return size > 0 ? __real_pwrite(file, data, size, offset) : -1;
}

ssize_t __wrap_pread(int file, void *data, size_t size, off_t offset) {
    return goes_through(CALL_READ) ? __real_pread(file, data, ls_min(size, SHORT_WRITE), offset) : -1;
}

int __wrap_renameat(int from_at, const char *from, int to_at, const char *to) {
    return goes_through(CALL_RENAME) ? __real_renameat(from_at, from, to_at, to) : -1;
}

int __wrap_unlinkat(int at, const char *name, int flags) {
    return goes_through(CALL_REMOVE) ? __real_unlinkat(at, name, flags) : -1;
}

/* A real sync would only make the tests wait for the machine's disk. */
int __wrap_fsync(int file) {
    (void)file;
    return goes_through(CALL_SYNC) ? 0 : -1;
}

int __wrap_syncfs(int file) {
    return __wrap_fsync(file);
}

int __wrap_fstatvfs(int file, struct statvfs *status) {
    (void)file;
    *status = (struct statvfs){.f_frsize = 1, .f_blocks = space != PLENTY, .f_bavail = space};
    return 0;
}

void hang_next(file_call call) {
    hangs[call] = true;
}

void wait_until_hung(void) {
    for (uint64_t deadline_ns = uv_hrtime() + TIMEOUT_NS; !is_hung; usleep(POLL_US)) {
        assert_true(uv_hrtime() < deadline_ns);
    }
}

void wake(void) {
    is_hung = false;
}

void fail_calls(file_call call, int cause) {
    failures[call] = cause;
}

void leave_space(size_t size) {
    space = size;
}

size_t calls_made(file_call call) {
    return counts[call];
}

static void on_failure(void *context, const char *action, const ls_file *file, int cause) {
    (void)context;
    pthread_mutex_lock(&reported_lock);
    ls_append(reported, sizeof reported, "%s %s: %s\n", action, file->name, strerror(cause));
    pthread_mutex_unlock(&reported_lock);
}

int open_disk(void **state) {
    (void)state;
    for (size_t call = 0; call < CALL_COUNT; call++) {
        hangs[call] = false;
        failures[call] = 0;
    }
    space = PLENTY;
    snprintf(folder, sizeof folder, "/tmp/lockstep-disk-XXXXXX");
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    ls_config_error error;
    disk = ls_disk_open(folder, 0, &error);
    assert_non_null(disk);
    reported[0] = '\0';
    ls_disk_on_failure(disk, on_failure, NULL);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

int close_disk(void **state) {
    (void)state;
    ls_disk_close(disk);
    return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void put_file(const char *path, const char *text) {
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

static const char *text_of(const char *path) {
    static char text[64 * 1024];
    FILE *file = fopen(path, "re");
    assert_non_null(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

void assert_file(const char *path, const char *text) {
    assert_string_equal(text_of(path), text);
}

const char *failures_reported(void) {
    return reported;
}
