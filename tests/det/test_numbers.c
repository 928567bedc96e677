/* What a table of arguments and results cannot show: macros, pointers, and behaviour over many calls. */
#include <stdlib.h>
#include <string.h>

#include <lockstep/det.h>

#include "testing.h"

#define ONE LOCKSTEP_FIXED_ONE
#define UNTOUCHED 77

static void the_macros_agree_with_the_functions(void **state) {
    (void)state;
    const int32_t values[] = {INT32_MIN, -1000, -7, -1, 0, 1, 2, 3, 7, 10, 1 << 30, INT32_MAX};
    const size_t count = sizeof values / sizeof *values;
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(LOCKSTEP_FIXED(values[i]), lockstep_fixed_from_int(values[i]));
        for (size_t j = 0; j < count; j++) {
            if (values[j] > 0) {
                lockstep_fixed ratio = lockstep_fixed_from_ratio(values[i], values[j]);
                assert_int_equal(LOCKSTEP_FIXED_RATIO(values[i], values[j]), ratio);
                assert_int_equal(LOCKSTEP_FIXED_RATIO(values[i], (size_t)values[j]), ratio);
            }
        }
    }
}

static lockstep_fixed parsed(const char *text) {
    lockstep_fixed value = 0;
    assert_int_equal(lockstep_fixed_parse(text, strlen(text), &value), LOCKSTEP_PARSE_OK);
    return value;
}

static void the_constants_are_the_nearest_steps(void **state) {
    (void)state;
    assert_int_equal(LOCKSTEP_FIXED_HALF, parsed("0.5"));
    assert_int_equal(LOCKSTEP_FIXED_HALF_PI, parsed("1.57079632679489661923"));
    assert_int_equal(LOCKSTEP_FIXED_PI, parsed("3.14159265358979323846"));
    assert_int_equal(LOCKSTEP_FIXED_TWO_PI, parsed("6.28318530717958647693"));
}

static void parsing_reads_its_size_and_no_further(void **state) {
    (void)state;
    const char text[] = {'-', '1', '.', '5'};
    const lockstep_fixed values[] = {UNTOUCHED, -ONE, -ONE, -ONE - ONE / 2};
    for (size_t size = 1; size <= sizeof text; size++) {
        char *exact = malloc(size);
        assert_non_null(exact);
        lockstep_fixed value = UNTOUCHED;
        lockstep_fixed_parse(memcpy(exact, text, size), size, &value);
        free(exact);
        assert_int_equal(value, values[size - 1]);
    }
}

static void a_failed_parse_names_its_cause_and_leaves_the_value(void **state) {
    (void)state;
    lockstep_fixed value = UNTOUCHED;
    assert_int_equal(lockstep_fixed_parse("", 0, &value), LOCKSTEP_PARSE_EMPTY);
    assert_int_equal(lockstep_fixed_parse("1", 2, &value), LOCKSTEP_PARSE_SYNTAX);
    assert_int_equal(lockstep_fixed_parse("2147483648", 10, &value), LOCKSTEP_PARSE_RANGE);
    assert_int_equal(value, UNTOUCHED);
    assert_non_null(strstr(lockstep_parse_status_text(LOCKSTEP_PARSE_RANGE), "below 2147483648"));
    assert_string_equal(lockstep_parse_status_name((lockstep_parse_status)9), "unknown");
}

static void the_longest_text_fills_its_buffer(void **state) {
    (void)state;
    char text[LOCKSTEP_FIXED_TEXT_SIZE];
    assert_int_equal(lockstep_fixed_format(LOCKSTEP_FIXED_MIN + 1, text), sizeof text - 1);
    assert_string_equal(text, "-2147483647.9999999998");
}

static void the_least_reach_arrives_from_any_direction(void **state) {
    (void)state;
    for (int i = 0; i < 9 * 9 * 9; i++) {
        lockstep_vec3 place = {i % 9 - 4, i / 9 % 9 - 4, i / 81 - 4}, home = {0, 0, 0};
        for (int move = 0; move < 12; move++) {
            place = lockstep_vec3_move_towards(place, home, 1);
        }
        assert_memory_equal(&place, &home, sizeof home);
    }
}

static void a_sweep_sets_the_time_only_for_a_hit(void **state) {
    (void)state;
    lockstep_circle bullet = {{0, 0}, 0}, target = {{LOCKSTEP_FIXED(500), 0}, 1};
    lockstep_box point = {{0, 0}, {0, 0}}, wall = {{LOCKSTEP_FIXED(500), -1}, {LOCKSTEP_FIXED(500), 1}};
    lockstep_vec2 through = {LOCKSTEP_FIXED(1000), 0}, past = {LOCKSTEP_FIXED(1000), 4};
    lockstep_fixed time = UNTOUCHED;
    assert_false(lockstep_circles_sweep(bullet, past, target, &time));
    assert_false(lockstep_boxes_sweep(point, past, wall, &time));
    assert_int_equal(time, UNTOUCHED);
    assert_true(lockstep_circles_sweep(bullet, through, target, NULL));
    assert_true(lockstep_boxes_sweep(point, through, wall, NULL));
    assert_true(lockstep_boxes_sweep(point, through, wall, &time));
    assert_int_equal(time, LOCKSTEP_FIXED_HALF);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_macros_agree_with_the_functions),
        cmocka_unit_test(the_constants_are_the_nearest_steps),
        cmocka_unit_test(parsing_reads_its_size_and_no_further),
        cmocka_unit_test(a_failed_parse_names_its_cause_and_leaves_the_value),
        cmocka_unit_test(the_longest_text_fills_its_buffer),
        cmocka_unit_test(the_least_reach_arrives_from_any_direction),
        cmocka_unit_test(a_sweep_sets_the_time_only_for_a_hit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
