/* Deletes replays that are too old or, together, too large: the oldest first, each with its evidence. */
#ifndef LS_DAEMON_RETENTION_H
#define LS_DAEMON_RETENTION_H

#include "daemon/disk.h"

/* Asked just before a match's replay would be deleted. */
typedef bool ls_retention_veto(void *context, const char *name);

/* Blocks. A replay that has a state, awaits its verdict or is vetoed stays, and counts towards the size. A
 * file that is neither a replay nor named after one stays, and does not count. */
void ls_retention_sweep(ls_disk *disk, ls_retention limits, uint64_t now_unix_ns, ls_retention_veto *veto,
                        void *context);

#endif
