/* A game built against a later release may set an option that this one does not have. */
#include <lockstep/lockstep.h>

#include "base/numbers.h"
#include "testing.h"

static lockstep_client_options member_options(void) {
    lockstep_client_options options = lockstep_client_defaults();
    options.room = "room";
    options.player = "player";
    return options;
}

static void a_client_refuses_an_option_of_a_later_release(void **state) {
    (void)state;
    lockstep_client_options options = member_options();
    lockstep_client *client = NULL;
    for (size_t i = 0; i < LS_COUNT(options.reserved); i++) {
        options.reserved[i] = 1;
        assert_int_equal(lockstep_client_create(&options, &client), LOCKSTEP_ERROR_ARGUMENT);
        options.reserved[i] = 0;
    }
    assert_int_equal(lockstep_client_create(&options, &client), LOCKSTEP_OK);
    lockstep_client_destroy(client);
}

static void so_does_a_local_match(void **state) {
    (void)state;
    lockstep_local_options options = lockstep_local_defaults();
    lockstep_client *client = NULL;
    assert_int_equal(lockstep_local_create(&options, &client), LOCKSTEP_OK);
    lockstep_client_destroy(client);
    options.reserved[0] = 1;
    assert_int_equal(lockstep_local_create(&options, &client), LOCKSTEP_ERROR_ARGUMENT);
}

static void so_does_a_clock(void **state) {
    (void)state;
    lockstep_clock_options options = lockstep_clock_defaults();
    options.tick_rate = 30;
    lockstep_clock *clock = NULL;
    assert_int_equal(lockstep_clock_create(&options, &clock), LOCKSTEP_OK);
    lockstep_clock_destroy(clock);
    options.reserved[0] = 1;
    assert_int_equal(lockstep_clock_create(&options, &clock), LOCKSTEP_ERROR_ARGUMENT);
}

static void so_does_an_impairment(void **state) {
    (void)state;
    lockstep_client_options options = member_options();
    lockstep_client *client = NULL;
    lockstep_socket *socket = NULL;
    assert_int_equal(lockstep_client_create(&options, &client), LOCKSTEP_OK);
    assert_int_equal(lockstep_socket_open(client, "127.0.0.1", &socket), LOCKSTEP_OK); /* never pumped */
    lockstep_impairment impairment = {.delay_ms = 1};
    assert_int_equal(lockstep_socket_impair(socket, &impairment), LOCKSTEP_OK);
    impairment.reserved[0] = 1;
    assert_int_equal(lockstep_socket_impair(socket, &impairment), LOCKSTEP_ERROR_ARGUMENT);
    lockstep_socket_close(socket);
    lockstep_client_destroy(client);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_client_refuses_an_option_of_a_later_release),
        cmocka_unit_test(so_does_a_local_match),
        cmocka_unit_test(so_does_a_clock),
        cmocka_unit_test(so_does_an_impairment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
