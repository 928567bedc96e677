/* Runs a room's verifier on a replay, and holds what the players reported against what it prints. */
#ifndef LS_HOOKS_VERDICT_H
#define LS_HOOKS_VERDICT_H

#include <jansson.h>

#include "hooks/child.h"
#include "relay/settings.h"

typedef enum ls_verdict_status {
    LS_VERDICT_CONFIRMED,
    LS_VERDICT_DIVERGED,
    LS_VERDICT_UNCHECKED, /* the players reported nothing to compare */
    LS_VERDICT_FAILED,
    LS_VERDICT_STATUS_COUNT
} ls_verdict_status;

extern const char *const ls_verdict_statuses[LS_VERDICT_STATUS_COUNT];

/* Blocks, as ls_child_run() does. NULL if it was cancelled or out of memory. */
json_t *ls_verdict_reach(const ls_arguments *verifier, const char *replay_path, ls_child_limits limits);

/* For a match that has no whole replay. NULL if out of memory. */
json_t *ls_verdict_without_replay(void);

#endif
