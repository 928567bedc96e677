#include "config/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Appends the segments of `path` to the absolute path in `out`, whose length is *size (0 for the root). */
static bool follow(const char *path, char out[LS_PATH_SIZE], size_t *size) {
    for (size_t length = 0; *path; path += length) {
        path += strspn(path, "/");
        length = strcspn(path, "/");
        if (length == 2 && strncmp(path, "..", 2) == 0) {
            const char *slash = memrchr(out, '/', *size);
            *size = slash ? (size_t)(slash - out) : 0;
        } else if (length > 1 || (length == 1 && *path != '.')) {
            if (*size + 1 + length >= LS_PATH_SIZE) {
                return false;
            }
            out[(*size)++] = '/';
            memcpy(out + *size, path, length);
            *size += length;
        }
    }
    return true;
}

bool ls_path_resolve(const char *folder, const char *path, char out[LS_PATH_SIZE]) {
    size_t size = 0;
    out[0] = '/';
    bool fits = (path[0] == '/' || follow(folder, out, &size)) && follow(path, out, &size);
    size = size > 0 ? size : 1;
    memset(out + size, 0, LS_PATH_SIZE - size);
    return fits;
}

bool ls_path_folder_of(const char *path, char out[LS_PATH_SIZE]) {
    char current[LS_PATH_SIZE] = "/";
    char file[LS_PATH_SIZE];
    if (path[0] != '/' && !getcwd(current, sizeof current)) {
        return false;
    }
    if (!ls_path_resolve(current, path, file)) {
        errno = ENAMETOOLONG;
        return false;
    }
    return ls_path_resolve(file, "..", out);
}

static const char *read_regular(int file, uint8_t *out, size_t capacity, size_t *size) {
    struct stat status;
    if (fstat(file, &status) != 0) {
        return strerror(errno);
    }
    if (!S_ISREG(status.st_mode)) {
        return S_ISDIR(status.st_mode) ? "it is a folder, not a file"
                                       : "it is a pipe or a device, not a file";
    }
    while (*size < capacity) {
        ssize_t got = read(file, out + *size, capacity - *size);
        if (got == 0) {
            break;
        }
        if (got > 0) {
            *size += (size_t)got;
        } else if (errno != EINTR) {
            return strerror(errno);
        }
    }
    return NULL;
}

const char *ls_file_read(const char *path, void *out, size_t capacity, size_t *size) {
    *size = 0;
    /* Without O_NONBLOCK, opening a FIFO waits for a writer. */
    int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0) {
        return strerror(errno);
    }
    const char *problem = read_regular(file, out, capacity, size);
    close(file);
    return problem;
}

void ls_reserve_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0) {
            open("/dev/null", O_RDONLY);
        }
    }
}
