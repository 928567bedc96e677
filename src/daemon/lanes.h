/* Threads for work that may block. Each lane does its tasks in order and waits for no other lane. Every task
 * comes back to the one thread that makes these calls, so only that thread allocates, counts and frees. */
#ifndef LS_DAEMON_LANES_H
#define LS_DAEMON_LANES_H

#include "base/list.h"
#include "base/numbers.h"

typedef struct ls_lanes ls_lanes;

/* A sync waits for the first two only. */
typedef enum ls_lane_name {
    LS_LANE_COMMITS,
    LS_LANE_REVOKES,
    LS_LANE_READS,
    LS_LANE_CHORES,
    LS_LANE_COUNT
} ls_lane_name;

typedef struct ls_task {
    ls_list node;
    bool (*run)(struct ls_task *task);
    bool succeeded;
} ls_task;

/* NULL if out of memory, descriptors or threads. */
ls_lanes *ls_lanes_open(void);

/* Every task must have come back. */
void ls_lanes_close(ls_lanes *lanes);

/* The task starts after the next flush, so that many share one wake-up. */
void ls_lanes_add(ls_lanes *lanes, ls_lane_name name, ls_task *task);
void ls_lanes_flush(ls_lanes *lanes);

/* Readable when there is something to collect. */
int ls_lanes_descriptor(const ls_lanes *lanes);

/* Appends the finished tasks to a list, each lane's in order. */
void ls_lanes_collect(ls_lanes *lanes, ls_list *finished);

#endif
