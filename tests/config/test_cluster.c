/* The keys of a cluster, and the ticket secret that its relays share. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/secrets.h"
#include "fixture.h"

#define CLUSTER(url, more) "cluster: {advertise: relay, redis: \"" url "\"" more "}\n" ROOM
#define SECRET_A "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define SECRET_B "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"

static void a_url_gives_each_part(void **state) {
    (void)state;
    assert_false(ls_config_has_cluster(load(ROOM)));
    const ls_cluster_settings *cluster = &load(CLUSTER("redis://store", ""))->cluster;
    assert_string_equal(cluster->redis.address.host, "store");
    assert_int_equal(cluster->redis.address.port, 6379);
    assert_false(cluster->redis.has_tls);
    assert_string_equal(cluster->prefix, "lockstep:");
    assert_int_equal(cluster->advertise.port, 7777);

    cluster = &load(CLUSTER("rediss://ann:a%40b%2F@[::1]:7/12", ", ca_file: ca.pem, prefix: eu"))->cluster;
    assert_string_equal(cluster->redis.address.host, "::1");
    assert_int_equal(cluster->redis.address.port, 7);
    assert_true(cluster->redis.has_tls);
    assert_string_equal(cluster->redis.user, "ann");
    assert_string_equal(cluster->redis.password, "a@b/");
    assert_int_equal(cluster->redis.database, 12);
    assert_string_equal(cluster->ca_file, scratch_path("ca.pem"));
    assert_string_equal(cluster->prefix, "eu");
}

static void a_wrong_url_is_named_but_not_quoted(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {CLUSTER("http://:sesame@store", ""), "does not start with redis://"},
        {CLUSTER("redis://sesame@store", ""), "a user without a password"},
        {CLUSTER("redis://:sesame@store:0", ""), "port"},
        {CLUSTER("redis://:sesame@store/first", ""), "a database's number"},
        {CLUSTER("redis://:sesame@store?db=1", ""), "a database's number"},
        {CLUSTER("redis://:sesame/1@store", ""), "percent-encode"},
        {CLUSTER("redis://:sesame%00@store", ""), "control character"}};
    for (size_t i = 0; i < LS_COUNT(cases); i++) {
        assert_mistake(cases[i][0], "1: cluster.redis", cases[i][1]);
        assert_null(strstr(refusal(cases[i][0]), "sesame"));
    }
}

static void a_password_is_not_quoted_under_any_key(void **state) {
    (void)state;
    static const char *const cases[] = {"cluster: redis://:sesame@store\n" ROOM,
                                        "cluster:\n  redis:redis://:sesame@store\n" ROOM,
                                        "cluster: {redis:redis://:sesame@store}\n" ROOM,
                                        "cluster: {advertise: 'redis://:sesame@store'}\n" ROOM,
                                        "webhook: {url: 'https://ann:open sesame@backend/a'}\n" ROOM,
                                        "webhook: {url: 'ann:ses@me sesame@backend/a'}\n" ROOM};
    for (size_t i = 0; i < LS_COUNT(cases); i++) {
        const char *message = refusal(cases[i]);
        assert_contains(message, ":***@");
        assert_null(strstr(message, "sesame"));
    }
}

static void the_password_is_not_printed_and_its_change_needs_a_restart(void **state) {
    (void)state;
    assert_int_equal(setenv("LOCKSTEPD_CLUSTER_REDIS", "redis://ann:sesame@other", 1), 0);
    ls_config running;
    ls_config_error error;
    write_text(CONFIG_FILE, CLUSTER("redis://store", ""));
    assert_true(ls_config_load(CONFIG_FILE, &running, &error));
    unsetenv("LOCKSTEPD_CLUSTER_REDIS");
    char *text = printed(&running);
    assert_contains(text, "redis://:***@other:6379/0");
    assert_null(strstr(text, "sesame"));
    free(text);
    assert_true(ls_config_can_follow(&running, load(CLUSTER("redis://ann:sesame@other", "")), &error));
    assert_false(ls_config_can_follow(&running, load(CLUSTER("redis://ann:changed@other", "")), &error));
    assert_string_equal(error.text, "cluster.redis: changing its user or password needs a restart");
    ls_config_free(&running);
}

static void a_relay_must_say_where_players_reach_it(void **state) {
    (void)state;
    assert_mistake("cluster: {redis: \"redis://store\"}\n" ROOM, "1: cluster.advertise", "missing");
    assert_contains(refusal("cluster: {advertise: 0.0.0.0}\n" ROOM), "an address to listen on");
    assert_contains(refusal("cluster: {advertise: \"relay:0\"}\n" ROOM), "an address to listen on");
    assert_mistake(CLUSTER("redis://store", "") "websocket: {listen: 127.0.0.1}\n",
                   "1: cluster.websocket_url", "missing");
    assert_mistake(CLUSTER("redis://store", ", websocket_url: \"https://relay\""), "1: cluster.websocket_url",
                   "ws://");
    assert_string_equal(
        load(CLUSTER("redis://store", ", websocket_url: \"wss://relay/a\""))->cluster.websocket_url,
        "wss://relay/a");
}

static void an_authority_needs_tls(void **state) {
    (void)state;
    assert_mistake(CLUSTER("redis://store", ", ca_file: ca.pem"), "1: cluster.ca_file", "rediss://");
}

static void the_ticket_secret_comes_from_its_variable_or_file(void **state) {
    (void)state;
    ls_secrets secrets;
    ls_config_error error;
    const ls_config *config = load("server: {ticket_secret_file: shared}\n" ROOM);
    assert_false(ls_secrets_prepare(config, &secrets, &error));
    assert_contains(error.text, scratch_path("shared"));
    write_text("shared", SECRET_A "\n");
    assert_int_equal(chmod("shared", 0600), 0);
    assert_true(ls_secrets_prepare(config, &secrets, &error));
    assert_int_equal(secrets.ticket.size, strlen(SECRET_A));
    assert_memory_equal(secrets.ticket.text, SECRET_A, secrets.ticket.size);

    assert_int_equal(setenv("LOCKSTEPD_TICKET_SECRET", SECRET_B, 1), 0);
    assert_true(ls_secrets_prepare(load("server: {ticket_secret_file: shared}\n" ROOM), &secrets, &error));
    unsetenv("LOCKSTEPD_TICKET_SECRET");
    assert_memory_equal(secrets.ticket.text, SECRET_B, strlen(SECRET_B));
    assert_int_equal(access("state/ticket.secret", F_OK), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_url_gives_each_part),
        SCRATCH_TEST(a_wrong_url_is_named_but_not_quoted),
        SCRATCH_TEST(a_password_is_not_quoted_under_any_key),
        SCRATCH_TEST(the_password_is_not_printed_and_its_change_needs_a_restart),
        SCRATCH_TEST(a_relay_must_say_where_players_reach_it),
        SCRATCH_TEST(an_authority_needs_tls),
        SCRATCH_TEST(the_ticket_secret_comes_from_its_variable_or_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
