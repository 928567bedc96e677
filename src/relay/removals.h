/* Holds back the job that removes a settled match's state. Whoever acts on LS_NOTICE_MATCH_SETTLED needs a
 * moment to save what it has to do; after a crash in that moment, the state brings the notice again. */
#ifndef LS_RELAY_REMOVALS_H
#define LS_RELAY_REMOVALS_H

#include "base/buffer.h"
#include "base/timers.h"
#include "relay/relay.h"

typedef struct ls_removals {
    ls_timer timer;
    ls_buffer waiting;
} ls_removals;

/* False if out of memory. */
bool ls_removals_open(ls_relay *relay);

/* What still waits is left for the next process to restore. */
void ls_removals_close(ls_relay *relay);

/* Hands over a release or a revoke LS_SETTLED_HOLD_NS from now; short of memory, never. */
void ls_removals_add(ls_relay *relay, const ls_job *job);

#endif
