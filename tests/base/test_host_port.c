/* The text form of an address. */
#include <string.h>

#include "base/host_port.h"
#include "base/numbers.h"
#include "testing.h"

static void each_form_parses_and_prints(void **state) {
    (void)state;
    const struct {
        const char *text;
        const char *host;
        uint16_t port;
        const char *printed;
    } cases[] = {
        {"localhost", "localhost", 7777, "localhost:7777"},
        {"Relay-1_a.example.:1", "Relay-1_a.example.", 1, "Relay-1_a.example.:1"},
        {"127.0.0.1:0", "127.0.0.1", 0, "127.0.0.1:0"},
        {"[::]", "::", 7777, "[::]:7777"},
        {"[fe80::1%eth0]:65535", "fe80::1%eth0", 65535, "[fe80::1%eth0]:65535"},
        {"[::ffff:127.0.0.1]:080", "::ffff:127.0.0.1", 80, "[::ffff:127.0.0.1]:80"},
    };
    for (size_t i = 0; i < LS_COUNT(cases); i++) {
        ls_host_port address;
        char text[LS_HOST_PORT_TEXT_SIZE];
        assert_true(ls_host_port_parse(cases[i].text, 7777, &address));
        assert_string_equal(address.host, cases[i].host);
        assert_int_equal(address.port, cases[i].port);
        assert_string_equal(ls_host_port_format(&address, text), cases[i].printed);
    }
}

static void malformed_addresses_are_refused(void **state) {
    (void)state;
    const char *bad[] = {"",           ":",        ":80",        "host:",    "host:65536",
                         "host:-1",    "host:80 ", "host:80:80", "host：80", " host",
                         "udp://host", "::1",      "[",          "[]",       "[::1",
                         "[::1]80",    "[::1]:",   "[host]",     "a%b"};
    for (size_t i = 0; i < LS_COUNT(bad); i++) {
        ls_host_port address;
        assert_false(ls_host_port_parse(bad[i], 7777, &address));
    }
}

static void the_longest_host_fits_and_a_longer_one_is_refused(void **state) {
    (void)state;
    char text[LS_HOST_PORT_TEXT_SIZE] = "[";
    memset(text + 1, ':', LS_HOST_MAX);
    memcpy(text + 1 + LS_HOST_MAX, "]:65535", sizeof "]:65535");
    ls_host_port address;
    char printed[LS_HOST_PORT_TEXT_SIZE];
    assert_true(ls_host_port_parse(text, 0, &address));
    assert_string_equal(ls_host_port_format(&address, printed), text);

    char longer[LS_HOST_MAX + 2] = {0};
    memset(longer, 'a', LS_HOST_MAX + 1);
    assert_false(ls_host_port_parse(longer, 0, &address));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_parses_and_prints),
        cmocka_unit_test(malformed_addresses_are_refused),
        cmocka_unit_test(the_longest_host_fits_and_a_longer_one_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
