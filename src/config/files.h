/* Paths, reading a small file without the risk of waiting on it, and the standard streams. */
#ifndef LS_CONFIG_FILES_H
#define LS_CONFIG_FILES_H

#include "config/config.h"

/* Starts a relative path at the absolute `folder`, and removes ".", ".." and spare slashes without looking
 * at the disk. False if the result does not fit. */
bool ls_path_resolve(const char *folder, const char *path, char out[LS_PATH_SIZE]);

/* The absolute path of the folder that holds a file. False, with errno set, on failure. */
bool ls_path_folder_of(const char *path, char out[LS_PATH_SIZE]);

/* False unless systemd has handed over a credential of this name. */
bool ls_path_of_credential(const char *name, char out[LS_PATH_SIZE]);

/* Reads the first `capacity` bytes of a regular file, leaving no copy in a buffer. Returns NULL, or the
 * reason why it cannot. */
const char *ls_file_read(const char *path, void *out, size_t capacity, size_t *size);

/* For the start of a program. A closed stream's number would go to a socket, which would then be sent what is
 * printed, or to the loop, and libuv aborts on closing that. The stand-in still fails every write. */
void ls_reserve_standard_streams(void);

#endif
