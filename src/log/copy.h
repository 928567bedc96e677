/* What a cluster's Redis still lacks of a match's two files. The state file is kept whole, since it is small.
 * Of the replay only the newest bytes are kept, and older ones are read back from the disk. */
#ifndef LS_LOG_COPY_H
#define LS_LOG_COPY_H

#include "base/buffer.h"
#include "log/wal_format.h"

/* All zeros keeps no copy. */
typedef struct ls_copy {
    bool is_kept;
    uint64_t epoch; /* counts the match's owners; 0 outside a cluster */
    ls_buffer state;
    uint64_t state_stored;
    uint64_t state_sent; /* becomes `state_stored` when the store confirms it */
    ls_buffer replay;    /* from `replay_start` to the file's end */
    uint64_t replay_start;
    uint64_t replay_stored;
    uint64_t start_lsn; /* once this is applied, the disk has the replay up to `replay_start` */
    uint64_t end_lsn;   /* the same for the end of `replay` */
} ls_copy;

/* Follows an entry of the write-ahead log. `lsn` is the end of the transaction that holds it. Gives the
 * copy up if memory runs out, or if the replay passes LS_COPY_MAX. */
void ls_copy_follow(ls_copy *copy, const ls_wal_entry *entry, uint64_t lsn);

/* Notes how much of the replay the store holds, which may be less than before. */
void ls_copy_set_stored(ls_copy *copy, uint64_t size);

/* Bytes of both files. */
uint64_t ls_copy_lag(const ls_copy *copy);

void ls_copy_give_up(ls_copy *copy);

#endif
