/* The queues that run a shard's jobs, on a disk that hangs or fails. */
#include <errno.h>
#include <string.h>
#include <uv.h>

#include "base/text.h"
#include "daemon/store.h"
#include "storage/boot.h"
#include "storage/faulty_disk.h"

#define STORE_TEST(test) cmocka_unit_test_setup_teardown(test, open_store, close_store)

static ls_store *store;
static ls_mailbox mailbox;
static char completions[256];

static void on_completion(void *context, const ls_job *job, bool succeeded) {
    static const char *const types[] = {"write", "sync", "apply", "retire", "read"};
    (void)context;
    ls_append(completions, sizeof completions, "%s%s", types[job->type], succeeded ? "" : " failed");
    if (job->type == LS_JOB_READ && succeeded) {
        ls_append(completions, sizeof completions, " %.*s", (int)job->data.size, job->data.data);
    }
}

static int open_store(void **state) {
    open_disk(state);
    assert_int_equal(ls_mailbox_open(&mailbox, NULL), 0);
    store = ls_store_open(disk, &mailbox, on_completion, NULL);
    assert_non_null(store);
    return 0;
}

static int close_store(void **state) {
    wake();
    assert_true(ls_store_close(store, TIMEOUT_NS));
    ls_mailbox_close(&mailbox);
    return close_disk(state);
}

static bool submit(ls_job_type type, uint64_t offset, uint64_t size) {
    ls_job job = {.type = type, .name = "a", .offset = offset, .size = size};
    job.data = (ls_bytes){(const uint8_t *)"bytes", type == LS_JOB_WRITE ? (size_t)size : 0};
    return ls_store_submit(store, &job);
}

static void expect(const char *completion) {
    for (completions[0] = '\0'; !completions[0];) {
        assert_true(ls_mailbox_wait(&mailbox, uv_hrtime() + TIMEOUT_NS));
    }
    assert_string_equal(completions, completion);
}

static void a_read_gives_all_its_bytes_or_fails(void **state) {
    (void)state;
    assert_true(submit(LS_JOB_READ, 0, 1));
    expect("read failed");
    put_file("replays/a.lsr", "0123456789");
    assert_true(submit(LS_JOB_READ, 1, 8));
    expect("read 12345678");
    assert_true(submit(LS_JOB_READ, 5, 6));
    expect("read failed");
}

static void reads_are_refused_while_too_many_bytes_are_being_read(void **state) {
    (void)state;
    assert_true(submit(LS_JOB_READ, 0, LS_STORE_READS_SIZE));
    assert_false(submit(LS_JOB_READ, 0, 1));
    expect("read failed");
    assert_true(submit(LS_JOB_READ, 0, 1));
}

static void writes_and_reads_do_not_wait_for_a_stuck_sync(void **state) {
    (void)state;
    put_file("replays/a.lsr", "old");
    hang_next(CALL_SYNC);
    assert_true(submit(LS_JOB_SYNC, 0, 0));
    wait_until_hung();
    assert_true(submit(LS_JOB_WRITE, 0, 5));
    expect("write");
    assert_file("wal/a", "bytes");
    assert_true(submit(LS_JOB_READ, 0, 3));
    expect("read old");
    wake();
    expect("sync");
}

static void the_boot_word_counts_as_written_only_once_it_is_synced(void **state) {
    (void)state;
    fail_calls(CALL_SYNC, EIO);
    assert_false(ls_store_write_boot(store, "id", TIMEOUT_NS));
    fail_calls(CALL_SYNC, 0);
    assert_true(ls_store_write_boot(store, LS_BOOT_SYNCED, TIMEOUT_NS));
    assert_file("boot", "synced\n");
    hang_next(CALL_SYNC);
    assert_false(ls_store_write_boot(store, "id", LS_MS));
    wait_until_hung();
    assert_false(ls_store_write_boot(store, LS_BOOT_SYNCED, TIMEOUT_NS));
}

static void closing_gives_up_on_a_stuck_job(void **state) {
    (void)state;
    hang_next(CALL_WRITE);
    assert_true(submit(LS_JOB_WRITE, 0, 5));
    wait_until_hung();
    assert_false(ls_store_close(store, LS_MS));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_read_gives_all_its_bytes_or_fails),
        STORE_TEST(reads_are_refused_while_too_many_bytes_are_being_read),
        STORE_TEST(writes_and_reads_do_not_wait_for_a_stuck_sync),
        STORE_TEST(the_boot_word_counts_as_written_only_once_it_is_synced),
        STORE_TEST(closing_gives_up_on_a_stuck_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
