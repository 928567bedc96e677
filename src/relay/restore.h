/* Makes a room from a match's files. */
#ifndef LS_RELAY_RESTORE_H
#define LS_RELAY_RESTORE_H

#include "relay/session/room.h"

/* With `inherited_id` the files are a cluster's copy of that match, and the room starts as its heir. */
ls_restore_result ls_restore(ls_shard *shard, const ls_saved_match *saved, const uint8_t *inherited_id,
                             ls_room **restored);

#endif
