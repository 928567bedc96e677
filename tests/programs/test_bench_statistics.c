/* The arithmetic behind the benchmarks' figures. */
#include "statistics.h"

#include <string.h>

#include "load/pending.h"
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

static bool echo(bench_pending *pending, uint64_t sequence, const char *bytes, uint64_t *sent_ns) {
    return bench_pending_take(pending, sequence, (const uint8_t *)bytes, sent_ns);
}

static void equal_inputs_are_told_apart_by_their_sequence(void **state) {
    (void)state;
    bench_pending pending = {0};
    uint64_t sent_ns = 0;
    for (uint64_t sequence = 1; sequence <= 5000; sequence++) {
        assert_int_equal(bench_pending_next_sequence(&pending), sequence);
        assert_true(bench_pending_add(&pending, 10 * sequence, (const uint8_t *)"the same"));
    }
    assert_true(echo(&pending, 1, "the same", &sent_ns));
    assert_int_equal(sent_ns, 10);
    assert_false(echo(&pending, 1, "the same", &sent_ns)); /* doubled */
    assert_true(echo(&pending, 3, "the same", &sent_ns));
    assert_int_equal(sent_ns, 30);
    assert_false(echo(&pending, 2, "the same", &sent_ns));    /* out of order */
    assert_false(echo(&pending, 4, "the sane", &sent_ns));    /* altered */
    assert_false(echo(&pending, 5001, "the same", &sent_ns)); /* never sent */
    assert_true(echo(&pending, 5000, "the same", &sent_ns));
    assert_int_equal(sent_ns, 50000);
    assert_int_equal(bench_pending_next_sequence(&pending), 5001);
    bench_pending_free(&pending);
}

static void each_player_plays_the_recordings_from_its_own_place(void **state) {
    (void)state;
    bench_inputs inputs = {0};
    char problem[BENCH_FREEDOOM_PROBLEM_SIZE];
    assert_true(bench_inputs_use_freedoom(&inputs, problem));
    size_t count = inputs.tics.size / BENCH_TIC_SIZE;
    assert_true(count > 3500);
    for (size_t player = 1; player < count; player++) {
        assert_int_not_equal(player * inputs.stride % count, 0);
    }
    for (size_t sequence = 1; sequence <= count; sequence++) {
        uint8_t expected[BENCH_INPUT_SIZE] = {0};
        uint8_t input[BENCH_INPUT_SIZE];
        memcpy(expected, inputs.tics.data + (inputs.stride + sequence) % count * BENCH_TIC_SIZE,
               BENCH_TIC_SIZE);
        bench_inputs_get(&inputs, 1, sequence, input);
        assert_memory_equal(input, expected, sizeof input);
    }
    bench_inputs_free(&inputs);
}

static void random_inputs_share_bytes_with_the_last_only_by_chance(void **state) {
    (void)state;
    uint8_t inputs[2][BENCH_INPUT_SIZE] = {0};
    unsigned shared = 0;
    for (uint64_t sequence = 1; sequence <= 3200; sequence++) {
        bench_inputs_get(&(bench_inputs){0}, 7, sequence, inputs[sequence % 2]);
        for (size_t i = 0; i < BENCH_INPUT_SIZE; i++) {
            shared += inputs[0][i] == inputs[1][i];
        }
    }
    assert_in_range(shared, 60, 140); /* 100 are expected */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fit_shows_a_period_rounded_to_whole_milliseconds),
        cmocka_unit_test(one_late_arrival_is_jitter_and_not_an_error_of_rate),
        cmocka_unit_test(a_percentile_is_the_value_of_nearest_rank),
        cmocka_unit_test(equal_inputs_are_told_apart_by_their_sequence),
        cmocka_unit_test(each_player_plays_the_recordings_from_its_own_place),
        cmocka_unit_test(random_inputs_share_bytes_with_the_last_only_by_chance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
