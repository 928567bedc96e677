/* The lock on the state folder, and when the boot file vouches for the matches. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "daemon/boot.h"
#include "store_rig.h"

static void a_folder_has_one_holder(void **state) {
    (void)state;
    char folder[LS_PATH_SIZE];
    ls_config_error error;
    assert_null(ls_disk_open(getcwd(folder, sizeof folder), LS_MS, &error));
    assert_non_null(strstr(error.text, folder));
    assert_non_null(strstr(error.text, "another lockstepd"));
}

static void only_this_boot_or_a_synced_stop_is_trusted(void **state) {
    (void)state;
    assert_true(ls_boot_was_interrupted(disk, "first"));
    assert_true(ls_boot_write(disk, "a-long-boot-id"));
    assert_false(ls_boot_was_interrupted(disk, "a-long-boot-id"));
    assert_true(ls_boot_was_interrupted(disk, "a-long"));
    assert_true(ls_boot_write(disk, LS_BOOT_SYNCED));
    assert_file("boot", "synced\n");
    assert_false(ls_boot_was_interrupted(disk, "any"));
    assert_true(ls_boot_write(disk, LS_BOOT_UNKNOWN));
    assert_true(ls_boot_was_interrupted(disk, LS_BOOT_UNKNOWN));
}

static void a_word_that_is_there_already_is_still_synced(void **state) {
    (void)state;
    put_file("boot", "id\n");
    fail_calls(CALL_SYNC, EIO);
    assert_false(ls_boot_write(disk, "id"));
}

static void a_sync_finishes_the_commits_before_it_writes_the_word(void **state) {
    (void)state;
    put_file("boot", "id\n");
    hang_next(CALL_WRITE);
    commit("a", 0, "state", 0, "frames");
    wait_until_hung();
    assert_false(ls_store_sync(store, LS_BOOT_SYNCED, LS_MS));
    assert_file("boot", "id\n");
    wake();
    size_t before = calls_made(CALL_SYNC);
    assert_true(ls_store_sync(store, LS_BOOT_SYNCED, PATIENCE_NS));
    expect("commit a");
    assert_file("boot", "synced\n");
    assert_int_equal(calls_made(CALL_SYNC) - before, 3 + LS_FOLDER_COUNT); /* state, replay and boot */
}

static void a_failed_sync_writes_no_word_however_many_matches_there_are(void **state) {
    (void)state;
    put_file("boot", "id\n");
    fail_calls(CALL_SYNC, EIO);
    for (int i = 0; i < 40; i++) {
        char path[32];
        snprintf(path, sizeof path, "running/%d.state", i);
        put_file(path, "state");
        assert_false(ls_store_sync(store, LS_BOOT_SYNCED, PATIENCE_NS));
    }
    assert_file("boot", "id\n");
    fail_calls(CALL_SYNC, 0);
    size_t before = calls_made(CALL_SYNC);
    assert_true(ls_store_sync(store, LS_BOOT_SYNCED, PATIENCE_NS));
    assert_true(calls_made(CALL_SYNC) - before < 10);
}

static void a_state_that_outlived_its_revoke_forbids_the_word(void **state) {
    (void)state;
    put_file("running/a.state", "state");
    fail_calls(CALL_REMOVE, EROFS);
    fail_calls(CALL_OPEN, EROFS);
    submit(job_of(LS_JOB_REVOKE, "a"));
    expect("revoke a failed");
    fail_calls(CALL_OPEN, 0);
    assert_false(ls_store_sync(store, LS_BOOT_SYNCED, PATIENCE_NS));
    assert_false(exists("boot"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_folder_has_one_holder),
        STORE_TEST(only_this_boot_or_a_synced_stop_is_trusted),
        STORE_TEST(a_word_that_is_there_already_is_still_synced),
        STORE_TEST(a_sync_finishes_the_commits_before_it_writes_the_word),
        STORE_TEST(a_failed_sync_writes_no_word_however_many_matches_there_are),
        STORE_TEST(a_state_that_outlived_its_revoke_forbids_the_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
