/* The thread pool, for work that may block. Work is added to a queue, which starts its tasks in order and
 * runs up to `limit` of them at once. With a limit of 1, they also finish in order.
 *
 * The pool reserves `limit` threads for each queue. A stuck queue therefore cannot starve another, two queues
 * share no lock, and adding a task never allocates, starts a thread or fails.
 *
 * A queue belongs to the thread that owns its mailbox. Only that thread may call these functions. */
#ifndef LS_STORAGE_POOL_H
#define LS_STORAGE_POOL_H

#include "storage/mailbox.h"

typedef struct ls_queue ls_queue;

typedef struct ls_task {
    void (*run)(struct ls_task *task);  /* on a thread of the pool */
    void (*done)(struct ls_task *task); /* then on the owner's thread; may free the task or add it again */

    /* Private to the pool. */
    ls_message message;
    ls_queue *queue;
} ls_task;

/* `thread_name` is a constant of up to 15 bytes. NULL if out of memory or threads. */
ls_queue *ls_queue_open(ls_mailbox *mailbox, const char *thread_name, size_t limit);

/* Joins the queue's threads. No task may be pending. Accepts NULL. */
void ls_queue_close(ls_queue *queue);

/* The task must stay in place until its `done` is called. It keeps the mailbox's loop running until then. */
void ls_queue_add(ls_queue *queue, ls_task *task);

/* Lowering the limit lets running tasks finish. False if not enough threads could be started: the queue then
 * works with those that it has, and the call may be repeated. */
bool ls_queue_set_limit(ls_queue *queue, size_t limit);

/* Tasks that were added and whose `done` has not been called. */
size_t ls_queue_pending(const ls_queue *queue);

/* Delivers the mailbox's messages until no task is pending. False once uv_hrtime() reaches the deadline. */
bool ls_queue_wait(ls_queue *queue, uint64_t deadline_ns);

/* Tasks that occupy a thread now. */
size_t ls_queue_running(ls_queue *queue);

#endif
