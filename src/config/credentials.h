/* Files that only root can read, of which the daemon gets copies. systemd copies them once, at the start. For
 * a reload, root makes fresh copies in the unit's runtime folder, and those win. */
#ifndef LS_CONFIG_CREDENTIALS_H
#define LS_CONFIG_CREDENTIALS_H

#include "config/config.h"

/* Where the shipped unit has the originals and the fresh copies. */
#define LS_CREDENTIAL_STORE "/etc/credstore"
#define LS_RUNTIME_FOLDER "/run/lockstepd"

/* The folder of the copies from the start, or of the fresh ones. NULL if there is none. */
const char *ls_credentials_folder(void);
const char *ls_fresh_credentials_folder(void);

/* False unless the daemon has a copy of this name. */
bool ls_path_of_credential(const char *name, char out[LS_PATH_SIZE]);

/* If the daemon cannot read `path`, and has a copy with that file's name, puts the copy's path in its place.
 */
void ls_credential_stand_in(char path[LS_PATH_SIZE]);

/* Copies each `store`/lockstepd.* into `folder`, for that folder's owner alone. A missing store is empty. */
bool ls_credentials_refresh(const char *store, const char *folder, ls_config_error *error);

#endif
