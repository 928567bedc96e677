/* The write-ahead log's state machine. Each test plays the disk, one job at a time. */
#include "log/block.h"
#include "log/commit_log.h"
#include "log/wal.h"
#include "testing.h"

#define DEADLINE_NS (80 * LS_MS)

static ls_wal wal;
static uint64_t now_ns;

/* Returns the LSN after the transaction. */
static uint64_t append(size_t size) {
    static const uint8_t data[256 * LS_KIB];
    assert_true(size <= sizeof data);
    assert_true(ls_wal_append(&wal, now_ns, &(ls_wal_entry){.name = "a", .data = {data, size}}, 1));
    return ls_wal_end(&wal);
}

static bool has_passed(uint64_t lsn, ls_job_type stage) {
    return ls_wal_has_passed(&wal, (ls_barrier){lsn, stage});
}

static ls_job take(ls_job_type type) {
    ls_job job;
    assert_true(ls_wal_next_job(&wal, now_ns, &job));
    assert_int_equal(job.type, type);
    return job;
}

static void complete(ls_job_type type, bool succeeded) {
    ls_wal_complete(&wal, now_ns, DEADLINE_NS, type, succeeded);
}

static ls_job run(ls_job_type type, bool succeeded) {
    ls_job job = take(type);
    complete(type, succeeded);
    return job;
}

static void assert_no_job(void) {
    assert_false(ls_wal_next_job(&wal, now_ns, &(ls_job){0}));
}

static void wait_for_deadline(void) {
    assert_no_job();
    assert_in_range(ls_wal_deadline(&wal, DEADLINE_NS), now_ns + 1, LS_NEVER - 1);
    now_ns = ls_wal_deadline(&wal, DEADLINE_NS);
    ls_wal_watch(&wal, now_ns, DEADLINE_NS);
}

static void assert_covers(ls_job job, uint64_t segment_lsn, uint64_t from_lsn, uint64_t to_lsn) {
    uint32_t worker = 0;
    uint64_t lsn = 0;
    assert_true(ls_wal_parse_segment_name(job.name, &worker, &lsn));
    assert_int_equal(worker, wal.worker);
    assert_int_equal(lsn, segment_lsn);
    assert_int_equal(lsn + job.offset, from_lsn);
    assert_int_equal(lsn + job.offset + job.size, to_lsn);
}

/* Time starts at 0, so the first sync and the first apply are a whole interval away. */
static int create(void **state) {
    (void)state;
    ls_wal_init(&wal);
    wal.worker = 3;
    now_ns = 0;
    return 0;
}

static int destroy(void **state) {
    (void)state;
    ls_wal_free(&wal);
    return 0;
}

static void bytes_pass_the_stages_in_order_and_at_their_intervals(void **state) {
    (void)state;
    append(10);
    uint64_t lsn = append(20);
    const uint64_t due_ns[LS_WAL_STAGES] = {0, LS_WAL_SYNC_NS, LS_WAL_APPLY_NS, LS_WAL_APPLY_NS};
    for (ls_job_type stage = 0; stage < LS_WAL_STAGES; stage++) {
        if (now_ns < due_ns[stage]) {
            wait_for_deadline();
        }
        assert_int_equal(now_ns, due_ns[stage]);
        assert_int_equal(ls_wal_backlog(&wal), stage <= LS_JOB_APPLY ? lsn : 0);
        assert_covers(take(stage), 0, 0, lsn);
        assert_false(has_passed(lsn, stage));
        complete(stage, true);
        assert_true(has_passed(lsn, stage));
    }
    assert_int_equal(ls_wal_deadline(&wal, DEADLINE_NS), LS_NEVER);
}

static void a_barrier_hurries_the_stages_up_to_its_own_and_no_further(void **state) {
    (void)state;
    assert_true(ls_wal_has_passed(&wal, (ls_barrier){0}));
    ls_barrier synced = ls_wal_request(&wal, append(10), LS_JOB_SYNC);
    run(LS_JOB_WRITE, true);
    take(LS_JOB_SYNC);

    /* The sync under way began too early for this barrier. */
    ls_barrier later = ls_wal_request(&wal, append(10), LS_JOB_SYNC);
    run(LS_JOB_WRITE, true);
    assert_false(ls_wal_has_passed(&wal, synced));
    complete(LS_JOB_SYNC, true);
    assert_true(ls_wal_has_passed(&wal, synced));
    assert_false(ls_wal_has_passed(&wal, later));
    assert_covers(run(LS_JOB_SYNC, true), 0, synced.lsn, later.lsn);
    assert_true(ls_wal_has_passed(&wal, later));
    assert_no_job();

    ls_barrier applied = ls_wal_request(&wal, later.lsn, LS_JOB_APPLY);
    run(LS_JOB_APPLY, true);
    assert_true(ls_wal_has_passed(&wal, applied));
}

static void a_write_that_hangs_is_left_behind_at_the_deadline_and_catches_up(void **state) {
    (void)state;
    uint64_t first = append(10);
    take(LS_JOB_WRITE);
    ls_wal_watch(&wal, DEADLINE_NS - 1, DEADLINE_NS);
    assert_false(has_passed(first, LS_JOB_WRITE));
    wait_for_deadline();
    assert_int_equal(now_ns, DEADLINE_NS);
    assert_true(has_passed(first, LS_JOB_WRITE));

    uint64_t second = append(10);
    assert_true(has_passed(second, LS_JOB_WRITE));
    assert_false(has_passed(first, LS_JOB_SYNC));
    assert_int_equal(ls_wal_exposure(&wal), second);
    assert_false(ls_wal_is_stuck(&wal, LS_WAL_STUCK_NS - 1));
    assert_true(ls_wal_is_stuck(&wal, LS_WAL_STUCK_NS));

    now_ns = LS_WAL_STUCK_NS;
    complete(LS_JOB_WRITE, true);
    assert_true(wal.is_behind);
    assert_false(ls_wal_is_stuck(&wal, now_ns));
    assert_covers(run(LS_JOB_WRITE, true), 0, first, second);
    assert_int_equal(ls_wal_exposure(&wal), 0);
    assert_false(has_passed(append(10), LS_JOB_WRITE));
}

static void a_failed_write_commits_at_once_and_is_made_again(void **state) {
    (void)state;
    uint64_t first = append(10);
    run(LS_JOB_WRITE, false);
    assert_true(has_passed(first, LS_JOB_WRITE));
    uint64_t second = append(10);
    wait_for_deadline();
    assert_covers(run(LS_JOB_WRITE, true), 0, 0, second);
    assert_false(wal.is_behind);
}

static void catching_up_takes_several_writes_of_whole_transactions(void **state) {
    (void)state;
    const size_t appended = 12;
    for (size_t i = 0; i < appended; i++) {
        append(256 * LS_KIB);
    }
    run(LS_JOB_WRITE, false);
    wait_for_deadline();
    size_t writes = 0;
    size_t entries = 0;
    for (; wal.is_behind; writes++) {
        ls_job job = take(LS_JOB_WRITE);
        ls_wal_reader reader = ls_wal_reader_of(job.data, job.offset == 0);
        while (ls_wal_read(&reader, &(ls_wal_entry){0})) {
            entries++;
        }
        assert_int_equal(reader.rest.size, 0);
        complete(LS_JOB_WRITE, true);
    }
    assert_true(writes > 1);
    assert_int_equal(entries, appended);
}

static void a_failed_sync_has_its_bytes_written_again(void **state) {
    (void)state;
    uint64_t safe = ls_wal_request(&wal, append(10), LS_JOB_SYNC).lsn;
    run(LS_JOB_WRITE, true);
    run(LS_JOB_SYNC, true);
    uint64_t lost = ls_wal_request(&wal, append(20), LS_JOB_SYNC).lsn;
    run(LS_JOB_WRITE, true);
    take(LS_JOB_SYNC);

    /* A write that is under way when the sync fails must not skip the lost bytes when it completes. */
    uint64_t end = append(30);
    take(LS_JOB_WRITE);
    complete(LS_JOB_SYNC, false);
    complete(LS_JOB_WRITE, true);
    assert_true(has_passed(end, LS_JOB_WRITE));
    assert_false(has_passed(lost, LS_JOB_SYNC));

    ls_job again = take(LS_JOB_WRITE);
    assert_covers(again, 0, safe, end);
    ls_wal_reader reader = ls_wal_reader_of(again.data, false);
    ls_wal_entry entry;
    assert_true(ls_wal_read(&reader, &entry) && entry.data.size == 20);
    complete(LS_JOB_WRITE, true);
    wait_for_deadline();
    assert_covers(run(LS_JOB_SYNC, true), 0, safe, end);
    assert_true(has_passed(end, LS_JOB_SYNC));
}

static void a_failed_retirement_has_its_segment_applied_again(void **state) {
    (void)state;
    ls_barrier retired = ls_wal_request(&wal, append(10), LS_JOB_RETIRE);
    for (ls_job_type stage = 0; stage < LS_WAL_STAGES; stage++) {
        run(stage, stage != LS_JOB_RETIRE);
    }
    assert_false(ls_wal_has_passed(&wal, retired));
    assert_covers(run(LS_JOB_APPLY, true), 0, 0, retired.lsn);
    wait_for_deadline();
    run(LS_JOB_RETIRE, true);
    assert_true(ls_wal_has_passed(&wal, retired));
}

static void a_segment_rolls_over_by_age_and_no_job_spans_two(void **state) {
    (void)state;
    append(10);
    now_ns = LS_WAL_SEGMENT_NS - 1;
    uint64_t boundary = append(10);
    now_ns++;
    uint64_t end = append(10);
    for (ls_job_type stage = 0; stage < LS_WAL_STAGES; stage++) {
        assert_covers(run(stage, true), 0, 0, boundary);
        ls_job second = take(stage);
        assert_covers(second, boundary, boundary, end);
        assert_int_equal(ls_file_check(second.data, LS_FILE_WAL),
                         stage == LS_JOB_WRITE ? LS_FILE_READABLE : LS_FILE_FOREIGN);
        complete(stage, true);
    }
    uint64_t next = append(10);
    assert_covers(take(LS_JOB_WRITE), end, end, next); /* a retired segment takes no more */
}

static void a_segment_rolls_over_by_size(void **state) {
    (void)state;
    uint64_t boundary = 0;
    while (boundary < LS_WAL_SEGMENT_SIZE) {
        boundary = append(256 * LS_KIB);
    }
    uint64_t end = append(10);
    while (!has_passed(boundary, LS_JOB_WRITE)) {
        assert_string_equal(run(LS_JOB_WRITE, true).name, "03-0000000000000000");
    }
    assert_covers(take(LS_JOB_WRITE), boundary, boundary, end);
}

static void a_stray_file_is_not_taken_for_a_segment(void **state) {
    (void)state;
    static const char *const names[] = {"",     "03", "03-", "3-0000000000000000", "03-0000000000000000.tmp",
                                        "notes"};
    for (size_t i = 0; i < LS_COUNT(names); i++) {
        assert_false(ls_wal_parse_segment_name(names[i], &(uint32_t){0}, &(uint64_t){0}));
    }
}

static void a_copy_that_lacks_its_end_is_written_only_as_far_as_it_goes(void **state) {
    (void)state;
    static const uint8_t replay[4096];
    ls_commit_log log = {.name = "a", .replay_size = sizeof replay};
    assert_true(ls_commit_log_write_replay(&log, &wal, now_ns, (ls_bytes){replay, 100}));
    assert_in_range(ls_wal_end(&wal), 100, 300);
}

#define WAL_TEST(name) cmocka_unit_test_setup_teardown(name, create, destroy)

int main(void) {
    const struct CMUnitTest tests[] = {
        WAL_TEST(bytes_pass_the_stages_in_order_and_at_their_intervals),
        WAL_TEST(a_barrier_hurries_the_stages_up_to_its_own_and_no_further),
        WAL_TEST(a_write_that_hangs_is_left_behind_at_the_deadline_and_catches_up),
        WAL_TEST(a_failed_write_commits_at_once_and_is_made_again),
        WAL_TEST(catching_up_takes_several_writes_of_whole_transactions),
        WAL_TEST(a_failed_sync_has_its_bytes_written_again),
        WAL_TEST(a_failed_retirement_has_its_segment_applied_again),
        WAL_TEST(a_segment_rolls_over_by_age_and_no_job_spans_two),
        WAL_TEST(a_segment_rolls_over_by_size),
        WAL_TEST(a_copy_that_lacks_its_end_is_written_only_as_far_as_it_goes),
        cmocka_unit_test(a_stray_file_is_not_taken_for_a_segment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
