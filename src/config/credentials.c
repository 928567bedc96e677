#include "config/credentials.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/files.h"

#define NAMES "lockstepd.*"
#define COPY_MAX LS_MIB /* as for systemd's own copies */

static const char *folder_in(const char *variable) {
    const char *folder = getenv(variable);
    return folder && folder[0] == '/' ? folder : NULL;
}

const char *ls_credentials_folder(void) {
    return folder_in("CREDENTIALS_DIRECTORY");
}

const char *ls_fresh_credentials_folder(void) {
    return folder_in("RUNTIME_DIRECTORY");
}

static bool holds(const char *folder, const char *name, char out[LS_PATH_SIZE]) {
    return folder && ls_path_resolve(folder, name, out) && access(out, F_OK) == 0;
}

bool ls_path_of_credential(const char *name, char out[LS_PATH_SIZE]) {
    return (ls_pattern_matches(NAMES, name) && holds(ls_fresh_credentials_folder(), name, out)) ||
           holds(ls_credentials_folder(), name, out);
}

void ls_credential_stand_in(char path[LS_PATH_SIZE]) {
    char copy[LS_PATH_SIZE];
    if (path[0] && access(path, R_OK) != 0 && ls_path_of_credential(strrchr(path, '/') + 1, copy)) {
        memcpy(path, copy, sizeof copy);
    }
}

/* The daemon owns `folder` and root writes there, so this opens no file that exists and follows no link.
 * Returns 0 or an errno. */
static int write_copy(int original, size_t size, int folder, const char *name) {
    char temporary[32];
    snprintf(temporary, sizeof temporary, "%d.new", (int)getpid());
    unlinkat(folder, temporary, 0);
    int copy = openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
    if (copy < 0) {
        return errno;
    }
    struct stat owner;
    errno = EIO; /* for a short copy, which sets none */
    bool is_done = sendfile(copy, original, NULL, size) == (ssize_t)size && fstat(folder, &owner) == 0 &&
                   fchown(copy, owner.st_uid, owner.st_gid) == 0 &&
                   renameat(folder, temporary, folder, name) == 0;
    int cause = is_done ? 0 : errno;
    close(copy);
    unlinkat(folder, temporary, 0);
    return cause;
}

/* Returns NULL, or the reason for failure. */
static const char *copy_one(int store, int folder, const char *name) {
    int original = openat(store, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (original < 0) {
        return strerror(errno);
    }
    struct stat status;
    const char *problem = "it must be a regular file of at most 1 MiB";
    if (fstat(original, &status) == 0 && S_ISREG(status.st_mode) && (uint64_t)status.st_size <= COPY_MAX) {
        int cause = write_copy(original, (size_t)status.st_size, folder, name);
        problem = cause ? strerror(cause) : NULL;
    }
    close(original);
    return problem;
}

static bool fail(ls_config_error *error, const char *store, const char *name, const char *folder,
                 const char *problem) {
    snprintf(error->text, sizeof error->text, "cannot copy %s/%s to %s: %s", store, name, folder, problem);
    return false;
}

bool ls_credentials_refresh(const char *store, const char *folder, ls_config_error *error) {
    DIR *originals = opendir(store);
    if (!originals) {
        return errno == ENOENT || fail(error, store, NAMES, folder, strerror(errno));
    }
    int copies = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_done = copies >= 0 || fail(error, store, NAMES, folder, strerror(errno));
    for (const struct dirent *entry = NULL; is_done && (entry = readdir(originals));) {
        const char *problem = ls_pattern_matches(NAMES, entry->d_name)
                                  ? copy_one(dirfd(originals), copies, entry->d_name)
                                  : NULL;
        is_done = !problem || fail(error, store, entry->d_name, folder, problem);
    }
    if (copies >= 0) {
        close(copies);
    }
    closedir(originals);
    return is_done;
}
