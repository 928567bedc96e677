#include <ctype.h>
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config/secrets.h"
#include "config/state_folder.h"
#include "fixture.h"

#define SECRET "0123456789abcdef0123456789abcdef"
#define OWN_FILE "server: {token_secret_files: key}\n" ROOM
#define STARTS 8

static ls_secrets secrets;
static ls_config_error error;

static unsigned mode_of(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_mode & 0777;
}

static size_t entries_in(const char *path) {
    DIR *folder = opendir(path);
    assert_non_null(folder);
    size_t count = 0;
    while (readdir(folder)) {
        count++;
    }
    closedir(folder);
    return count - 2;
}

static void assert_secret(const ls_secret *secret, const char *text) {
    assert_int_equal(secret->size, strlen(text));
    assert_memory_equal(secret->text, text, secret->size);
}

/* The dry run and the start fail alike, and leave no secret in memory. */
static void assert_refused(const ls_config *config, const char *name, const char *reason) {
    ls_config_error foreseen;
    assert_false(ls_secrets_check(config, &foreseen));
    assert_false(ls_secrets_prepare(config, &secrets, &error));
    assert_string_equal(foreseen.text, error.text);
    assert_contains(error.text, scratch_path(name));
    assert_contains(error.text, reason);
    assert_null(strstr(error.text, "0123456789"));
    assert_memory_equal(&secrets, &(ls_secrets){0}, sizeof secrets);
}

static void the_first_start_makes_private_text_secrets(void **state) {
    (void)state;
    const ls_config *config = load("server: {state_dir: a/b/state}\n" ROOM);
    mode_t mask = umask(0);
    assert_true(ls_secrets_prepare(config, &secrets, &error));
    umask(mask);
    assert_int_equal(mode_of("a/b/state"), 0700);
    assert_int_equal(mode_of("a/b/state/token.secret"), 0600);
    assert_int_equal(mode_of("a/b/state/ticket.secret"), 0600);
    assert_int_equal(entries_in("a/b/state"), 3);
    assert_int_equal(secrets.token_count, 1);
    assert_int_equal(secrets.tokens[0].size, 64);
    assert_memory_not_equal(secrets.tokens[0].text, secrets.ticket.text, 64);
    for (size_t i = 0; i < secrets.tokens[0].size; i++) {
        assert_true(isgraph(secrets.tokens[0].text[i]));
    }
}

static void later_starts_and_tools_read_the_same_secrets(void **state) {
    (void)state;
    const ls_config *config = load(ROOM);
    ls_secrets first;
    ls_secret signing;
    assert_true(ls_secrets_prepare(config, &first, &error));
    assert_true(ls_secrets_prepare(config, &secrets, &error));
    assert_true(ls_secrets_read_signing(config, &signing, &error));
    assert_memory_equal(&first, &secrets, sizeof secrets);
    assert_memory_equal(&signing, &secrets.tokens[0], sizeof signing);
}

static void the_loser_of_a_race_keeps_the_winners_file(void **state) {
    (void)state;
    const ls_config *config = load("server: {state_dir: .}\n" ROOM);
    write_text("token.secret", SECRET);
    assert_int_equal(ls_state_folder_publish(config->state_dir, "token.secret", "late", 4), 0);
    assert_int_equal(entries_in("."), 2);
    assert_true(ls_secrets_prepare(config, &secrets, &error));
    assert_secret(&secrets.tokens[0], SECRET);
}

static void start_in_a_child(const ls_config *config, const int gate[2], int results) {
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        char nothing = 0;
        close(gate[1]);
        bool started = read(gate[0], &nothing, 1) == 0 && ls_secrets_prepare(config, &secrets, &error);
        _exit(started && write(results, secrets.tokens[0].text, 64) == 64 ? 0 : 1);
    }
}

static void starts_at_the_same_moment_agree(void **state) {
    (void)state;
    const ls_config *config = load("server: {state_dir: a/b}\n" ROOM);
    int gate[2];
    int results[2];
    assert_int_equal(pipe(gate), 0);
    assert_int_equal(pipe(results), 0);
    for (int i = 0; i < STARTS; i++) {
        start_in_a_child(config, gate, results[1]);
    }
    close(gate[0]);
    close(gate[1]);
    close(results[1]);
    for (int i = 0; i < STARTS; i++) {
        int status = -1;
        assert_true(wait(&status) > 0);
        assert_int_equal(status, 0);
    }
    assert_true(ls_secrets_prepare(config, &secrets, &error));
    for (int i = 0; i < STARTS; i++) {
        uint8_t seen[64];
        assert_int_equal(read(results[0], seen, sizeof seen), sizeof seen);
        assert_memory_equal(seen, secrets.tokens[0].text, sizeof seen);
    }
    close(results[0]);
    assert_int_equal(entries_in("a/b"), 3);
}

static void named_files_take_the_place_of_the_token_secret(void **state) {
    (void)state;
    write_text("new", " " SECRET " \t\r\n\n");
    write_text("old", SECRET);
    const ls_config *config = load("server: {token_secret_files: [new, old]}\n" ROOM);
    ls_secret signing;
    assert_true(ls_secrets_read_signing(config, &signing, &error));
    assert_secret(&signing, " " SECRET);
    assert_true(ls_secrets_prepare(config, &secrets, &error));
    assert_int_equal(secrets.token_count, 2);
    assert_secret(&secrets.tokens[1], SECRET);
    assert_int_equal(entries_in("state"), 2);
}

static void a_dry_run_and_a_tool_write_nothing(void **state) {
    (void)state;
    const ls_config *config = load("server: {state_dir: a/b}\n" ROOM);
    ls_secret signing;
    assert_true(ls_secrets_check(config, &error));
    assert_false(ls_secrets_read_signing(config, &signing, &error));
    assert_contains(error.text, "a/b/token.secret: the secret does not exist yet");
    assert_int_equal(entries_in("."), 1);
}

static void a_secret_has_a_least_and_a_greatest_size(void **state) {
    (void)state;
    const ls_config *config = load(OWN_FILE);
    char text[LS_SECRET_MAX + 1];
    memset(text, 'a', sizeof text);
    write_bytes("key", text, LS_SECRET_MAX + 1);
    assert_refused(config, "key", "longer than 1024 bytes");
    write_text("key", &(SECRET "\n")[1]);
    assert_refused(config, "key", "shorter than 32 bytes");
    text[LS_SECRET_MAX] = '\n';
    write_bytes("key", text, sizeof text);
    assert_true(ls_secrets_prepare(config, &secrets, &error));
    assert_int_equal(secrets.tokens[0].size, LS_SECRET_MAX);
}

static void a_secret_must_be_a_text_file(void **state) {
    (void)state;
    const ls_config *config = load(OWN_FILE);
    assert_refused(config, "key", "No such file or directory");
    write_text("key", "\ufeff" SECRET);
    assert_refused(config, "key", "byte-order mark");
    write_bytes("key", SECRET, sizeof SECRET);
    assert_refused(config, "key", "UTF-8 text");
    assert_int_equal(unlink("key") | mkfifo("key", 0600), 0);
    assert_refused(config, "key", "a pipe");
}

static void a_damaged_secret_is_not_replaced(void **state) {
    (void)state;
    write_text("token.secret", SECRET);
    write_text("ticket.secret", "");
    assert_refused(load("server: {state_dir: .}\n" ROOM), "ticket.secret", "shorter than");
}

static void a_state_folder_that_cannot_be_written_is_named(void **state) {
    (void)state;
    write_text("file", "");
    assert_int_equal(symlink("loop", "loop") | symlink("nowhere", "dangling"), 0);
    assert_refused(load("server: {state_dir: file}\n" ROOM), "file",
                   "cannot write the state folder: Not a directory");
    assert_refused(load("server: {state_dir: file/a/b}\n" ROOM), "file/a/b", "Not a directory");
    assert_refused(load("server: {state_dir: loop}\n" ROOM), "loop", "symbolic link");
    assert_refused(load("server: {state_dir: dangling}\n" ROOM), "dangling", "No such file or directory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_first_start_makes_private_text_secrets),
        SCRATCH_TEST(later_starts_and_tools_read_the_same_secrets),
        SCRATCH_TEST(the_loser_of_a_race_keeps_the_winners_file),
        SCRATCH_TEST(starts_at_the_same_moment_agree),
        SCRATCH_TEST(named_files_take_the_place_of_the_token_secret),
        SCRATCH_TEST(a_dry_run_and_a_tool_write_nothing),
        SCRATCH_TEST(a_secret_has_a_least_and_a_greatest_size),
        SCRATCH_TEST(a_secret_must_be_a_text_file),
        SCRATCH_TEST(a_damaged_secret_is_not_replaced),
        SCRATCH_TEST(a_state_folder_that_cannot_be_written_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
