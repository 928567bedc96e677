/* UTF-8, labels, escaping, patterns and decimal numbers. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "base/seeded.h"
#include "base/text.h"
#include "testing.h"

/* In `size` bytes, whether or not that is the shortest form. */
static void encode(uint32_t value, size_t size, char bytes[4]) {
    static const uint8_t lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    for (size_t i = size - 1; i > 0; i--, value >>= 6) {
        bytes[i] = (char)(0x80 | (value & 0x3f));
    }
    bytes[0] = (char)(lead[size] | value);
}

static void only_the_shortest_form_of_a_real_character_decodes(void **state) {
    (void)state;
    const uint32_t capacity[] = {0, 0x80, 0x800, 0x10000, 0x200000};
    for (size_t size = 1; size <= 4; size++) {
        for (uint32_t value = 0; value < capacity[size]; value++) {
            char bytes[4];
            encode(value, size, bytes);
            bool valid = value >= capacity[size - 1] && value <= 0x10ffff && value >> 11 != 0xd800 >> 11;
            uint32_t decoded = 0;
            assert_int_equal(ls_utf8_decode(bytes, size - 1, &decoded), 0);
            assert_int_equal(ls_utf8_decode(bytes, size, &decoded), valid ? size : 0);
            assert_true(!valid || decoded == value);
        }
    }
}

static void stray_and_missing_continuation_bytes_do_not_decode(void **state) {
    (void)state;
    const char *bad[] = {"\x80", "\xbf\x80", "\xc3(", "\xe4\xb8(", "\xe4\xc3\xa9", "\xf8\x88\x80\x80\x80",
                         "\xff"};
    for (size_t i = 0; i < LS_COUNT(bad); i++) {
        uint32_t decoded = 0;
        assert_int_equal(ls_utf8_decode(bad[i], strlen(bad[i]), &decoded), 0);
    }
}

static void labels_are_short_utf8_without_control_characters(void **state) {
    (void)state;
    const char *good[] = {"a", "two words", "房间", "🎮", "\xc2\xa0"};
    const char *bad[] = {"a\n", "\x1f", "\x7f", "\xc2\x9f", "\xb7\xbf\xbc\xe4", "\xe6\x88"};
    ls_name copy;
    for (size_t i = 0; i < LS_COUNT(good); i++) {
        assert_true(ls_name_valid(good[i], strlen(good[i])) && ls_label_copy(copy, good[i]));
        assert_string_equal(copy, good[i]);
    }
    for (size_t i = 0; i < LS_COUNT(bad); i++) {
        assert_false(ls_name_valid(bad[i], strlen(bad[i])) || ls_label_copy(copy, bad[i]));
        assert_string_equal(copy, "");
    }
    assert_false(ls_label_valid("a\0b", 3));
    assert_true(ls_label_valid("", 0) && !ls_name_valid("", 0) && ls_label_copy(copy, NULL));

    char longest[LOCKSTEP_NAME_MAX + 2] = {0};
    memset(longest, 'x', LOCKSTEP_NAME_MAX + 1);
    assert_false(ls_label_copy(copy, longest));
    assert_true(ls_label_copy(copy, longest + 1));
    assert_string_equal(copy, longest + 1);
}

static void what_could_disturb_a_log_line_is_escaped(void **state) {
    (void)state;
    char out[64];
    const char right_to_left[] = {'\xe2', '\x80', '\xae', 0};
    assert_string_equal(ls_text_printable(out, sizeof out, "房 \"\\\n\x1b\xff"), "房 \"\\\\x0a\\x1b\\xff");
    assert_string_equal(ls_text_printable(out, sizeof out, right_to_left), "\\xe2\\x80\\xae");
    assert_string_equal(ls_text_quoted(out, sizeof out, "a\"b\\\t"), "\"a\\\"b\\\\\\x09\"");
}

static void escaped_text_is_cut_between_characters(void **state) {
    (void)state;
    const char *by_capacity[] = {"", "a", "a", "a", "a房", "a房", "a房", "a房", "a房\\x0a"};
    for (size_t i = 0; i < LS_COUNT(by_capacity); i++) {
        char out[16];
        char quoted[16];
        memset(out, '#', sizeof out);
        assert_string_equal(ls_text_printable(out, i + 1, "a房\n"), by_capacity[i]);
        assert_int_equal(out[i + 1], '#');
        snprintf(quoted, sizeof quoted, "\"%s\"", by_capacity[i]);
        assert_string_equal(ls_text_quoted(out, i + 3, "a房\n"), quoted);
        assert_int_equal(out[i + 3], '#');
    }
}

static void the_worst_label_fits_its_quoted_size(void **state) {
    (void)state;
    ls_name worst = {0};
    memset(worst, 0xff, LOCKSTEP_NAME_MAX);
    char out[LS_QUOTED_SIZE];
    assert_int_equal(strlen(ls_text_quoted(out, sizeof out, worst)), 4 * LOCKSTEP_NAME_MAX + 2);
}

static void random_word(char word[8], const char *alphabet, uint64_t *random) {
    size_t size = seeded_below(random, 8);
    for (size_t i = 0; i < size; i++) {
        word[i] = alphabet[seeded_below(random, strlen(alphabet))];
    }
    word[size] = '\0';
}

static void patterns_agree_with_fnmatch(void **state) {
    (void)state;
    uint64_t random = 1;
    for (size_t i = 0; i < 200000; i++) {
        char pattern[8];
        char name[8];
        random_word(pattern, "ab*", &random);
        random_word(name, "aabb*", &random);
        assert_int_equal(ls_pattern_matches(pattern, name), fnmatch(pattern, name, 0) == 0);
    }
    assert_false(ls_pattern_matches("a?", "ab"));
}

static void whole_numbers_parse_up_to_their_maximum(void **state) {
    (void)state;
    uint64_t random = 1;
    for (size_t i = 0; i < 20000; i++) {
        uint64_t number = seeded_64(&random) >> i % 64;
        uint64_t max = ls_excess(number, 2) + seeded_below(&random, 4);
        char text[24];
        snprintf(text, sizeof text, "%llu", (unsigned long long)number);
        uint64_t value = 0;
        assert_int_equal(ls_parse_whole(text, max, &value), number <= max);
        assert_true(number > max || value == number);
    }
}

static void whole_numbers_are_digits_and_nothing_else(void **state) {
    (void)state;
    const char *bad[] = {"", "-1", "+1", " 1", "1 ", "1.0", "0x1", "1/", "1:", "１", "18446744073709551616"};
    uint64_t value = 0;
    for (size_t i = 0; i < LS_COUNT(bad); i++) {
        assert_false(ls_parse_whole(bad[i], UINT64_MAX, &value));
    }
    assert_true(ls_parse_whole("0018446744073709551615", UINT64_MAX, &value));
    assert_int_equal(value, UINT64_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_shortest_form_of_a_real_character_decodes),
        cmocka_unit_test(stray_and_missing_continuation_bytes_do_not_decode),
        cmocka_unit_test(labels_are_short_utf8_without_control_characters),
        cmocka_unit_test(what_could_disturb_a_log_line_is_escaped),
        cmocka_unit_test(escaped_text_is_cut_between_characters),
        cmocka_unit_test(the_worst_label_fits_its_quoted_size),
        cmocka_unit_test(patterns_agree_with_fnmatch),
        cmocka_unit_test(whole_numbers_parse_up_to_their_maximum),
        cmocka_unit_test(whole_numbers_are_digits_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
