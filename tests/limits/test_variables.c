/* A verifier inherits only so many variables. */
#include <stdio.h>
#include <stdlib.h>

#include "services/verifier/environment.h"
#include "testing.h"

static void too_many_variables_do_not_push_the_path_out(void **state) {
    (void)state;
    assert_int_equal(clearenv(), 0);
    for (int i = 0; i < 10 * LS_VARIABLES_MAX; i++) {
        char name[16];
        snprintf(name, sizeof name, "LC_%d", i);
        assert_int_equal(setenv(name, "C", 1), 0);
    }
    assert_int_equal(setenv("PATH", "/bin", 1), 0);
    char *chosen[LS_VARIABLES_MAX + 1];
    ls_choose_environment(chosen);
    assert_string_equal(chosen[0], "PATH=/bin");
    assert_non_null(chosen[LS_VARIABLES_MAX - 1]);
    assert_null(chosen[LS_VARIABLES_MAX]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(too_many_variables_do_not_push_the_path_out)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
