/* Which replays are deleted, and which never are. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "daemon/retention.h"
#include "store_rig.h"

#define NOW_S 1000
#define ANY_SIZE UINT64_MAX

static void put_aged(const char *path, const char *text, time_t age_s) {
    put_file(path, text);
    const struct timespec times[] = {{.tv_sec = NOW_S - age_s}, {.tv_sec = NOW_S - age_s}};
    assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
}

static bool is_named_live(void *context, const char *name) {
    (void)context;
    return strcmp(name, "live") == 0;
}

static void sweep(uint64_t max_age_s, uint64_t max_size) {
    ls_retention limits = {max_age_s * LS_SECOND, max_size};
    ls_retention_sweep(disk, limits, NOW_S * LS_SECOND, is_named_live, NULL);
}

static void age_counts_from_the_last_write(void **state) {
    (void)state;
    put_aged("replays/a.lsr", "a", 100);
    put_aged("replays/b.lsr", "b", 101);
    put_aged("replays/c.lsr", "c", -500);
    sweep(100, ANY_SIZE);
    assert_false(exists("replays/b.lsr"));
    assert_true(exists("replays/a.lsr") && exists("replays/c.lsr"));
}

static void the_oldest_go_with_their_evidence_until_the_rest_fit(void **state) {
    (void)state;
    put_aged("replays/a.lsr", "12", 1);
    put_aged("replays/m.1.lsr", "12", 3);
    put_aged("replays/m.1.before", "12", 0);
    put_aged("replays/m.1.seat-0", "12", 0);
    put_aged("replays/m.10.lsr", "12", 2);
    sweep(NOW_S, 10);
    assert_true(exists("replays/m.1.lsr"));
    sweep(NOW_S, 9);
    assert_false(exists("replays/m.1.lsr") || exists("replays/m.1.before") || exists("replays/m.1.seat-0"));
    assert_true(exists("replays/a.lsr") && exists("replays/m.10.lsr"));
    assert_non_null(strstr(logged(), " info replays_deleted count=1 bytes=6 bytes_kept=4\n"));
}

static void a_match_that_is_live_or_has_a_state_stays_and_counts(void **state) {
    (void)state;
    put_aged("replays/live.lsr", "12", 900);
    put_aged("replays/live.seat-0", "12", 900);
    put_aged("replays/saved.lsr", "12", 900);
    put_file("running/saved.state", "");
    put_aged("replays/young.lsr", "12", 0);
    sweep(1, 7);
    assert_true(exists("replays/live.lsr") && exists("replays/live.seat-0") && exists("replays/saved.lsr"));
    assert_false(exists("replays/young.lsr"));
}

static void other_files_are_left_alone(void **state) {
    (void)state;
    put_aged("replays/notes.txt", "12", 900);
    assert_int_equal(mkdir("replays/folder.lsr", 0700), 0);
    sweep(1, 0);
    assert_true(exists("replays/notes.txt") && exists("replays/folder.lsr"));
    assert_string_equal(logged(), "");
}

static void a_replay_that_cannot_be_deleted_is_logged(void **state) {
    (void)state;
    put_aged("replays/a.lsr", "a", 900);
    fail_calls(CALL_REMOVE, EACCES);
    sweep(1, 0);
    assert_non_null(strstr(logged(), "disk_failed action=remove"));
    assert_null(strstr(logged(), "replays_deleted"));
}

static void an_unrecorded_match_is_spared_until_it_ends(void **state) {
    (void)state;
    commit("a", 0, "state", 0, "frames");
    expect("commit a");
    ls_job revoke = job_of(LS_JOB_REVOKE, "a");
    submit(revoke);
    assert_true(ls_store_sync(store, "word", PATIENCE_NS));
    expect("revoke a");
    /* Chores are done in order, so the sweep is over once the evidence is there. */
    ls_store_sweep(store, (ls_retention){LS_HOUR, 0});
    store_bytes(LS_JOB_EVIDENCE, "a.seat-0", 0, "snapshot");
    wait_until_exists("replays/a.seat-0", true);
    assert_true(exists("replays/a.lsr"));

    ls_store_note_end(store, revoke.match_id);
    ls_store_collect(store);
    ls_store_sweep(store, (ls_retention){LS_HOUR, 0});
    ls_store_flush(store);
    wait_until_exists("replays/a.lsr", false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(age_counts_from_the_last_write),
        STORE_TEST(the_oldest_go_with_their_evidence_until_the_rest_fit),
        STORE_TEST(a_match_that_is_live_or_has_a_state_stays_and_counts),
        STORE_TEST(other_files_are_left_alone),
        STORE_TEST(a_replay_that_cannot_be_deleted_is_logged),
        STORE_TEST(an_unrecorded_match_is_spared_until_it_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
