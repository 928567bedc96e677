/* Gives the shards what the last process left in the state folder. It blocks, so it comes before serving. */
#ifndef LS_DAEMON_RESTORE_H
#define LS_DAEMON_RESTORE_H

#include "daemon/log.h"
#include "relay/shard.h"
#include "storage/disk.h"

typedef struct ls_shards {
    ls_shard *items[LS_WORKERS_MAX];
    size_t count;
} ls_shards;

/* The write-ahead log must be recovered first. A file that cannot be restored is logged, and is no failure.
 * Returns 0 or a libuv error. */
int ls_restore_all(ls_disk *disk, ls_log *log, const ls_shards *shards, ls_instant now, ls_shutdown shutdown);

#endif
