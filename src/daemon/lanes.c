#include "daemon/lanes.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "daemon/thread.h"

#define TASKS_PER_WAKE 32 /* the first frames of a long batch need not wait for the last */

typedef struct lane {
    ls_lanes *lanes;
    uv_thread_t thread;
    uv_cond_t has_work;
    ls_list staged; /* the caller's alone */
    ls_list waiting;
} lane;

struct ls_lanes {
    int descriptor;
    size_t started;
    uv_mutex_t lock; /* guards all below, and is never held across a call that may block */
    lane items[LS_LANE_COUNT];
    ls_list finished;
    bool signalled;
    bool closing;
};

/* Outside the lock, or the woken thread would only go to sleep on it. */
static void signal_finished(ls_lanes *lanes) {
    lanes->signalled = true;
    uv_mutex_unlock(&lanes->lock);
    eventfd_write(lanes->descriptor, 1);
    uv_mutex_lock(&lanes->lock);
}

static void run_lane(void *argument) {
    lane *self = argument;
    ls_lanes *lanes = self->lanes;
    size_t count = 0;
    uv_mutex_lock(&lanes->lock);
    while (!lanes->closing) {
        if (ls_list_empty(&self->waiting)) {
            uv_cond_wait(&self->has_work, &lanes->lock);
            continue;
        }
        ls_task *task = LS_OWNER(self->waiting.next, ls_task, node);
        ls_list_remove(&task->node);
        uv_mutex_unlock(&lanes->lock);
        task->succeeded = task->run(task);
        uv_mutex_lock(&lanes->lock);
        ls_list_append(&lanes->finished, &task->node);
        if ((++count % TASKS_PER_WAKE == 0 || ls_list_empty(&self->waiting)) && !lanes->signalled) {
            signal_finished(lanes);
        }
    }
    uv_mutex_unlock(&lanes->lock);
}

static bool start_lane(ls_lanes *lanes, lane *self) {
    self->lanes = lanes;
    ls_list_init(&self->staged);
    ls_list_init(&self->waiting);
    if (uv_cond_init(&self->has_work) != 0) {
        return false;
    }
    if (ls_thread_start(&self->thread, "disk", run_lane, self) != 0) {
        uv_cond_destroy(&self->has_work);
        return false;
    }
    return true;
}

ls_lanes *ls_lanes_open(void) {
    ls_lanes *lanes = calloc(1, sizeof *lanes);
    if (!lanes || uv_mutex_init(&lanes->lock) != 0) {
        free(lanes);
        return NULL;
    }
    ls_list_init(&lanes->finished);
    lanes->descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    while (lanes->descriptor >= 0 && lanes->started < LS_LANE_COUNT &&
           start_lane(lanes, &lanes->items[lanes->started])) {
        lanes->started++;
    }
    if (lanes->started < LS_LANE_COUNT) {
        ls_lanes_close(lanes);
        return NULL;
    }
    return lanes;
}

void ls_lanes_close(ls_lanes *lanes) {
    uv_mutex_lock(&lanes->lock);
    lanes->closing = true;
    uv_mutex_unlock(&lanes->lock);
    for (lane *each = lanes->items; each < lanes->items + lanes->started; each++) {
        uv_cond_signal(&each->has_work);
        uv_thread_join(&each->thread);
        uv_cond_destroy(&each->has_work);
    }
    if (lanes->descriptor >= 0) {
        close(lanes->descriptor);
    }
    uv_mutex_destroy(&lanes->lock);
    free(lanes);
}

void ls_lanes_add(ls_lanes *lanes, ls_lane_name name, ls_task *task) {
    ls_list_append(&lanes->items[name].staged, &task->node);
}

void ls_lanes_flush(ls_lanes *lanes) {
    for (lane *each = lanes->items; each < lanes->items + LS_LANE_COUNT; each++) {
        if (!ls_list_empty(&each->staged)) {
            uv_mutex_lock(&lanes->lock);
            ls_list_move_all(&each->staged, &each->waiting);
            uv_mutex_unlock(&lanes->lock);
            uv_cond_signal(&each->has_work);
        }
    }
}

int ls_lanes_descriptor(const ls_lanes *lanes) {
    return lanes->descriptor;
}

void ls_lanes_collect(ls_lanes *lanes, ls_list *finished) {
    uv_mutex_lock(&lanes->lock);
    /* The flag stays up until the write that it announces has been read. */
    eventfd_t count = 0;
    lanes->signalled = lanes->signalled && eventfd_read(lanes->descriptor, &count) != 0;
    ls_list_move_all(&lanes->finished, finished);
    uv_mutex_unlock(&lanes->lock);
}
