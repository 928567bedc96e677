/* Settings from the environment and from systemd, commands, URLs and origins, and what a reload may change.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "config/secrets.h"
#include "fixture.h"

#define SECRET_A "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define SECRET_B "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"
#define CLEAN_TEST(test) cmocka_unit_test_setup_teardown(test, enter_clean_scratch, leave_scratch)

static ls_config_error error;

static int enter_clean_scratch(void **state) {
    clearenv();
    return enter_scratch(state);
}

static void set(const char *name, const char *value) {
    assert_int_equal(setenv(name, value, 1), 0);
}

static void variables_win_over_the_file(void **state) {
    (void)state;
    set("LOCKSTEPD_SERVER_LISTEN", "[::1]:1, 10.0.0.5");
    set("LOCKSTEPD_SERVER_MAX_ROOMS", "7");
    set("LOCKSTEPD_ADMIN_LISTEN", "off");
    set("LOCKSTEPD_LOG_LEVEL", "");
    const ls_config *config =
        load("server: {listen: [a:1, b:2, c:3], max_rooms: 9}\nlog: {level: debug}\n" ROOM);
    assert_int_equal(config->listen.count, 2);
    assert_string_equal(config->listen.items[0].host, "::1");
    assert_string_equal(config->listen.items[1].host, "10.0.0.5");
    assert_int_equal(config->listen.items[1].port, 7777);
    assert_int_equal(config->relay.max_rooms, 7);
    assert_string_equal(config->admin_listen.host, "");
    assert_int_equal(config->log_level, LS_LOG_DEBUG);
}

static void a_variable_with_a_mistake_is_named(void **state) {
    (void)state;
    set("LOCKSTEPD_LOG_FORMAT", "xml");
    set("LOCKSTEPD_SERVER_LISTN", "a:1");
    const char *message = refusal(ROOM);
    assert_contains(message, "environment: LOCKSTEPD_LOG_FORMAT: \"xml\"");
    assert_contains(message, "environment: LOCKSTEPD_SERVER_LISTN: unknown key; did you mean listen?");
}

static void the_variables_that_kubernetes_makes_are_no_mistake(void **state) {
    (void)state;
    set("LOCKSTEPD_PORT", "udp://10.0.0.1:7777");
    set("LOCKSTEPD_ADMIN_SERVICE_HOST", "10.0.0.2");
    set("LOCKSTEPD_ADMIN_PORT_7780_TCP", "tcp://10.0.0.2:7780");
    set("LOCKSTEPD_VERSION", "mine");
    assert_int_equal(load(ROOM)->admin_listen.port, 7780);
}

static void rooms_may_come_from_a_variable(void **state) {
    (void)state;
    set("LOCKSTEPD_ROOMS", "[{name: \"m-*\", players: 4}, {name: b}]");
    const ls_config *config = load(ROOM);
    assert_int_equal(config->relay.room_count, 2);
    assert_string_equal(config->relay.rooms[0].name, "m-*");
    assert_int_equal(config->relay.rooms[0].players, 4);
    assert_int_equal(load("")->relay.room_count, 2);
    set("LOCKSTEPD_ROOMS", "- name: a\n  players: 200\n");
    assert_contains(refusal(ROOM), "LOCKSTEPD_ROOMS:2: rooms[].players: \"200\" is out of range");
    set("LOCKSTEPD_ROOMS", "duel");
    assert_contains(refusal(ROOM), "LOCKSTEPD_ROOMS:1: rooms: \"duel\" is not a list");
}

static void assert_admin_secret(const char *config_text, const char *expected) {
    ls_secret secret;
    assert_true(ls_secrets_read_admin(load(config_text), &secret, &error));
    assert_int_equal(secret.size, strlen(expected));
    assert_memory_equal(secret.text, expected, secret.size);
}

static void a_secret_comes_from_its_variable_or_file_or_credential(void **state) {
    (void)state;
    static const char named[] = "admin: {secret_file: mine}\n" ROOM;
    assert_int_equal(mkdir("credentials", 0700), 0);
    set("CREDENTIALS_DIRECTORY", scratch_path("credentials"));
    write_text("credentials/admin.secret", SECRET_A "1");
    assert_admin_secret(ROOM, SECRET_A "1");
    write_text("credentials/mine", SECRET_A "2");
    assert_admin_secret(named, SECRET_A "2");
    write_text("mine", SECRET_A "3");
    assert_admin_secret(named, SECRET_A "3");
    set("LOCKSTEPD_ADMIN_SECRET", SECRET_B "\n");
    assert_admin_secret(named, SECRET_B);

    set("LOCKSTEPD_TOKEN_SECRET", "hunter2");
    assert_false(ls_secrets_check(load(ROOM), &error));
    assert_contains(error.text, "LOCKSTEPD_TOKEN_SECRET: the secret is shorter");
    assert_null(strstr(error.text, "hunter2"));
}

static void a_verifier_is_a_list_of_words(void **state) {
    (void)state;
    char *text = printed(
        load(ROOM "    verifier: [./bin/game, verify, '', 'a b', ./x]\n  - {name: b, verifier: game}\n"));
    assert_contains(text, scratch_path("bin/game"));
    assert_contains(text, "/game\", \"verify\", \"\", \"a b\", \"./x\"]\n");
    assert_contains(text, "verifier: [\"game\"]\n");
    char *again = printed(load(text));
    assert_string_equal(text, again);
    free(text);
    free(again);
    assert_mistake(ROOM "    verifier: game verify\n", "3: rooms[].verifier", "no shell will split it");
    assert_mistake(ROOM "    verifier: ['']\n", "3: rooms[].verifier", "is empty");
    assert_mistake(ROOM "    verifier: [a, [b]]\n", "3: rooms[].verifier", "found a list");
    assert_mistake(ROOM "    verifier: [a]\n    record: false\n", "3: rooms[].verifier", "record: false");
    assert_mistake(ROOM
                   "    verifier: [1,2,3,4,5,6,7,8,9,0,1,2,3,4,5,6,7,8,9,0,1,2,3,4,5,6,7,8,9,0,1,2,3,4]\n",
                   "3: rooms[].verifier", "too long");
}

static void origins_are_spelt_as_browsers_send_them(void **state) {
    (void)state;
    char *text = printed(load("websocket: {origins: ['HTTPS://Game.Example:443/', 'http://[::1]:80', "
                              "'http://localhost:443', 'capacitor://localhost', 'null']}\n" ROOM));
    assert_contains(text, "[\"https://game.example\", \"http://[::1]\", \"http://localhost:443\", "
                          "\"capacitor://localhost\", \"null\"]");
    free(text);
    assert_mistake("websocket: {origins: game.example}\n" ROOM, "1: websocket.origins", "has no scheme");
    assert_mistake("websocket: {origins: 'https://a/b'}\n" ROOM, "1: websocket.origins", "has a path");
    assert_mistake("websocket: {key_file: k}\n" ROOM, "1: websocket", "needs both");
}

static void a_webhook_is_http_or_https(void **state) {
    (void)state;
    assert_string_equal(load("webhook: {url: 'https://a/b?c'}\n" ROOM)->webhook.url, "https://a/b?c");
    assert_mistake("webhook: {url: 'file:///a'}\n" ROOM, "1: webhook.url", "does not start with http");
    assert_mistake("webhook: {url: 'http:///a'}\n" ROOM, "1: webhook.url", "has no host");
    assert_mistake("webhook: {url: 'http://a/b c'}\n" ROOM, "1: webhook.url", "holds a space");
}

static void only_a_change_of_value_needs_a_restart(void **state) {
    (void)state;
    static ls_config running;
    running = *load("server: {listen: localhost}\n" ROOM);
    assert_true(ls_config_can_follow(
        &running, load("server: {listen: [LOCALHOST:7777], max_rooms: 1}\nrooms: [{name: b}]\n"), &error));
    assert_false(ls_config_can_follow(
        &running, load("server: {listen: localhost}\nlog: {format: json}\n" ROOM), &error));
    assert_string_equal(error.text, "log.format: changing it from text to json needs a restart");
}

/* The unit's reload makes fresh copies of the credentials, in another folder than those of the start. */
static void a_fresh_copy_of_the_ticket_secret_needs_no_restart(void **state) {
    (void)state;
    static const char named[] = "server: {ticket_secret_file: store/lockstepd.ticket.secret}\n" ROOM;
    static ls_config running;
    ls_secrets secrets;
    assert_int_equal(mkdir("credentials", 0700), 0);
    assert_int_equal(mkdir("runtime", 0700), 0);
    set("CREDENTIALS_DIRECTORY", scratch_path("credentials"));
    set("RUNTIME_DIRECTORY", scratch_path("runtime"));
    write_text("credentials/lockstepd.ticket.secret", SECRET_A);
    running = *load(named);
    assert_true(ls_secrets_prepare(&running, &secrets, &error));
    assert_memory_equal(secrets.ticket.text, SECRET_A, strlen(SECRET_A));

    write_text("runtime/lockstepd.ticket.secret", SECRET_A);
    assert_true(ls_config_can_follow(&running, load(named), &error));
    assert_false(ls_config_can_follow(&running, load("server: {ticket_secret_file: other}\n" ROOM), &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CLEAN_TEST(variables_win_over_the_file),
        CLEAN_TEST(a_variable_with_a_mistake_is_named),
        CLEAN_TEST(the_variables_that_kubernetes_makes_are_no_mistake),
        CLEAN_TEST(rooms_may_come_from_a_variable),
        CLEAN_TEST(a_secret_comes_from_its_variable_or_file_or_credential),
        CLEAN_TEST(a_verifier_is_a_list_of_words),
        CLEAN_TEST(origins_are_spelt_as_browsers_send_them),
        CLEAN_TEST(a_webhook_is_http_or_https),
        CLEAN_TEST(only_a_change_of_value_needs_a_restart),
        CLEAN_TEST(a_fresh_copy_of_the_ticket_secret_needs_no_restart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
