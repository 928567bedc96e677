/* The arithmetic behind the benchmarks' figures. */
#include "statistics.h"

#include "testing.h"

static void assert_near(double value, double expected, double tolerance) {
    assert_true(value >= expected - tolerance && value <= expected + tolerance);
}

static void a_fit_shows_a_period_rounded_to_whole_milliseconds(void **state) {
    (void)state;
    double arrivals_s[300];
    for (size_t i = 0; i < 300; i++) {
        arrivals_s[i] = 5 + 0.033 * (double)i;
    }
    assert_near(bench_fit_line(arrivals_s, 300), 0.033, 1e-12);
    assert_near(bench_percentile(arrivals_s, 300, 100), 0, 1e-9);
}

static void one_late_arrival_is_jitter_and_not_an_error_of_rate(void **state) {
    (void)state;
    double arrivals_s[900];
    for (size_t i = 0; i < 900; i++) {
        arrivals_s[i] = (double)i / 30;
    }
    arrivals_s[899] += 0.02;
    assert_near(bench_fit_line(arrivals_s, 900) * 30, 1, 1e-5);
    assert_near(arrivals_s[899], 0.02, 2e-4);
    assert_near(bench_percentile(arrivals_s, 900, 99), 0, 2e-4);
}

static void a_percentile_is_the_value_of_nearest_rank(void **state) {
    (void)state;
    double values[200];
    for (size_t i = 0; i < 200; i++) {
        values[i] = (double)(200 - i);
    }
    assert_near(bench_percentile(values, 200, 50), 100, 0);
    assert_near(bench_percentile(values, 200, 99), 198, 0);
    assert_near(bench_percentile(values, 200, 100), 200, 0);
    assert_near(bench_percentile(values, 1, 99), 1, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fit_shows_a_period_rounded_to_whole_milliseconds),
        cmocka_unit_test(one_late_arrival_is_jitter_and_not_an_error_of_rate),
        cmocka_unit_test(a_percentile_is_the_value_of_nearest_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
