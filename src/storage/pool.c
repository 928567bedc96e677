#include "storage/pool.h"

#include <assert.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/numbers.h"
#include "storage/thread.h"

struct ls_queue {
    ls_mailbox *mailbox;
    const char *thread_name;
    ls_buffer threads; /* uv_thread_t */
    size_t pending;

    uv_mutex_t lock; /* guards the fields below, and is never held while a task runs */
    uv_cond_t has_work;
    ls_list waiting;
    size_t running;
    size_t limit;
    bool is_closing;
};

static void run_thread(void *argument) {
    ls_queue *queue = argument;
    uv_mutex_lock(&queue->lock);
    while (!queue->is_closing) {
        if (ls_list_empty(&queue->waiting) || queue->running >= queue->limit) {
            uv_cond_wait(&queue->has_work, &queue->lock);
            continue;
        }
        ls_task *task = LS_OWNER(queue->waiting.next, ls_task, message.node);
        ls_list_remove(&task->message.node);
        queue->running++;
        uv_mutex_unlock(&queue->lock);
        task->run(task);
        /* Post before giving up the slot. A queue whose limit was lowered to 1 has spare threads, and one of
         * them could otherwise run and post the next task first. */
        ls_mailbox_post(queue->mailbox, &task->message);
        uv_mutex_lock(&queue->lock);
        queue->running--;
    }
    uv_mutex_unlock(&queue->lock);
}

static void finish_task(ls_message *message) {
    ls_task *task = LS_OWNER(message, ls_task, message);
    task->queue->pending--;
    ls_mailbox_release(task->queue->mailbox);
    task->done(task);
}

void ls_queue_add(ls_queue *queue, ls_task *task) {
    task->queue = queue;
    task->message.deliver = finish_task;
    queue->pending++;
    ls_mailbox_hold(queue->mailbox);
    uv_mutex_lock(&queue->lock);
    ls_list_append(&queue->waiting, &task->message.node);
    uv_mutex_unlock(&queue->lock);
    uv_cond_signal(&queue->has_work);
}

bool ls_queue_set_limit(ls_queue *queue, size_t limit) {
    uv_mutex_lock(&queue->lock);
    queue->limit = limit;
    uv_mutex_unlock(&queue->lock);
    uv_cond_broadcast(&queue->has_work);
    while (LS_ITEM_COUNT(&queue->threads, uv_thread_t) < limit) {
        uv_thread_t *thread = ls_buffer_grow(&queue->threads, sizeof *thread);
        if (!thread) {
            return false;
        }
        if (ls_thread_start(thread, queue->thread_name, run_thread, queue) != 0) {
            queue->threads.size -= sizeof *thread;
            return false;
        }
    }
    return true;
}

size_t ls_queue_pending(const ls_queue *queue) {
    return queue->pending;
}

bool ls_queue_wait(ls_queue *queue, uint64_t deadline_ns) {
    while (queue->pending > 0 && ls_mailbox_wait(queue->mailbox, deadline_ns)) {
    }
    return queue->pending == 0;
}

size_t ls_queue_running(ls_queue *queue) {
    uv_mutex_lock(&queue->lock);
    size_t running = queue->running;
    uv_mutex_unlock(&queue->lock);
    return running;
}

ls_queue *ls_queue_open(ls_mailbox *mailbox, const char *thread_name, size_t limit) {
    ls_queue *queue = calloc(1, sizeof *queue);
    if (!queue || uv_mutex_init(&queue->lock) != 0 || uv_cond_init(&queue->has_work) != 0) {
        free(queue);
        return NULL;
    }
    queue->mailbox = mailbox;
    queue->thread_name = thread_name;
    ls_list_init(&queue->waiting);
    if (!ls_queue_set_limit(queue, limit)) {
        ls_queue_close(queue);
        return NULL;
    }
    return queue;
}

void ls_queue_close(ls_queue *queue) {
    if (!queue) {
        return;
    }
    assert(queue->pending == 0);
    uv_mutex_lock(&queue->lock);
    queue->is_closing = true;
    uv_mutex_unlock(&queue->lock);
    uv_cond_broadcast(&queue->has_work);
    for (size_t i = 0; i < LS_ITEM_COUNT(&queue->threads, uv_thread_t); i++) {
        uv_thread_join(&LS_ITEMS(&queue->threads, uv_thread_t)[i]);
    }
    ls_buffer_free(&queue->threads);
    uv_cond_destroy(&queue->has_work);
    uv_mutex_destroy(&queue->lock);
    free(queue);
}
