/* The thread pool, and the mailbox through which its tasks come back. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/numbers.h"
#include "storage/pool.h"
#include "storage/thread.h"
#include "testing.h"

#define TIMEOUT_NS (60 * LS_SECOND)
#define POOL_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

typedef struct job {
    ls_task task;
    atomic_bool is_blocked;
    pthread_t ran_on;
    size_t done_as; /* 1 for the first job that was done, and so on */
    size_t repeats;
} job;

static ls_mailbox mailbox;
static pthread_t owner;
static size_t done_count;

static void run_job(ls_task *task) {
    job *self = LS_OWNER(task, job, task);
    self->ran_on = pthread_self();
    while (self->is_blocked) {
        usleep(200);
    }
}

static void finish_job(ls_task *task) {
    job *self = LS_OWNER(task, job, task);
    assert_true(pthread_equal(pthread_self(), owner) && !pthread_equal(self->ran_on, owner));
    self->done_as = ++done_count;
    if (self->repeats > 0) {
        self->repeats--;
        ls_queue_add(task->queue, task);
    }
}

static void add(ls_queue *queue, job *added) {
    added->task = (ls_task){.run = run_job, .done = finish_job};
    ls_queue_add(queue, &added->task);
}

static void finish_and_close(ls_queue *queue) {
    assert_true(ls_queue_wait(queue, uv_hrtime() + TIMEOUT_NS));
    ls_queue_close(queue);
}

static void wait_until_running(ls_queue *queue, size_t count) {
    for (uint64_t deadline_ns = uv_hrtime() + TIMEOUT_NS; ls_queue_running(queue) != count; usleep(200)) {
        assert_true(uv_hrtime() < deadline_ns);
    }
}

static int set_up(void **state) {
    (void)state;
    owner = pthread_self();
    done_count = 0;
    mailbox = (ls_mailbox){0};
    return ls_mailbox_open(&mailbox, NULL);
}

static int tear_down(void **state) {
    (void)state;
    ls_mailbox_close(&mailbox);
    return 0;
}

static void with_a_limit_of_one_tasks_finish_in_order_even_if_threads_are_spare(void **state) {
    (void)state;
    static job jobs[5000];
    ls_queue *queue = ls_queue_open(&mailbox, "test", 4);
    assert_true(ls_queue_set_limit(queue, 1));
    for (size_t i = 0; i < LS_COUNT(jobs); i++) {
        add(queue, &jobs[i]);
    }
    finish_and_close(queue);
    for (size_t i = 0; i < LS_COUNT(jobs); i++) {
        assert_int_equal(jobs[i].done_as, i + 1);
    }
}

static void a_stuck_queue_blocks_no_other(void **state) {
    (void)state;
    job stuck = {.is_blocked = true};
    job behind = {0};
    job other = {.repeats = 1000};
    ls_queue *first = ls_queue_open(&mailbox, "test", 1);
    ls_queue *second = ls_queue_open(&mailbox, "test", 1);
    add(first, &stuck);
    add(first, &behind);
    add(second, &other);
    finish_and_close(second);
    assert_int_equal(done_count, 1001);
    assert_int_equal(ls_queue_pending(first), 2);
    assert_false(ls_mailbox_wait(&mailbox, 0));
    stuck.is_blocked = false;
    finish_and_close(first);
}

static void raising_the_limit_starts_waiting_tasks(void **state) {
    (void)state;
    job jobs[4] = {0};
    ls_queue *queue = ls_queue_open(&mailbox, "test", 2);
    for (size_t i = 0; i < LS_COUNT(jobs); i++) {
        jobs[i].is_blocked = true;
        add(queue, &jobs[i]);
    }
    wait_until_running(queue, 2);
    assert_true(ls_queue_set_limit(queue, 3));
    wait_until_running(queue, 3);
    for (size_t i = 0; i < LS_COUNT(jobs); i++) {
        jobs[i].is_blocked = false;
    }
    finish_and_close(queue);
}

static void a_loop_runs_for_as_long_as_a_task_is_pending(void **state) {
    (void)state;
    uv_loop_t loop;
    ls_mailbox on_loop = {0};
    job repeated = {.repeats = 9};
    assert_int_equal(uv_loop_init(&loop), 0);
    assert_int_equal(ls_mailbox_open(&on_loop, &loop), 0);
    assert_false(uv_loop_alive(&loop));
    ls_queue *queue = ls_queue_open(&on_loop, "test", 1);
    add(queue, &repeated);
    assert_int_equal(uv_run(&loop, UV_RUN_DEFAULT), 0);
    assert_int_equal(done_count, 10);
    ls_queue_close(queue);
    ls_loop_close(&loop);
    ls_mailbox_close(&on_loop);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        POOL_TEST(with_a_limit_of_one_tasks_finish_in_order_even_if_threads_are_spare),
        POOL_TEST(a_stuck_queue_blocks_no_other),
        POOL_TEST(raising_the_limit_starts_waiting_tasks),
        POOL_TEST(a_loop_runs_for_as_long_as_a_task_is_pending),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
