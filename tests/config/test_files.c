/* Encodings, things that are not files, and the limits. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <uchar.h>

#include "config/file_limits.h"
#include "fixture.h"

#define NAME "大厅😀"

/* For the caller to free. In `piece`, each # becomes its number. */
static char *repeated(const char *start, const char *piece, size_t times, const char *end) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    assert_non_null(out);
    fputs(start, out);
    for (size_t i = 0; i < times; i++) {
        for (const char *at = piece; *at; at++) {
            if (*at == '#') {
                fprintf(out, "%zu", i);
            } else {
                fputc(*at, out);
            }
        }
    }
    fputs(end, out);
    assert_int_equal(fclose(out), 0);
    return text;
}

static void write_utf16(const char16_t *text, bool big_endian) {
    uint8_t bytes[256];
    size_t size = 0;
    for (; *text; text++, size += 2) {
        bytes[size + big_endian] = (uint8_t)*text;
        bytes[size + !big_endian] = (uint8_t)(*text >> 8);
    }
    write_bytes(CONFIG_FILE, bytes, size);
}

static void marks_line_ends_and_harmless_tabs_make_no_difference(void **state) {
    (void)state;
    static const char *const texts[] = {
        "\ufeffrooms:\r\n  - name: " NAME "\r\n",
        "rooms:\r  - name: " NAME,
        "\ufefflog:\n\ufeffrooms:\n  - name: " NAME,
        "rooms:\n\t\n\t# comment\n  - name:\t" NAME "\t# comment\n",
        "%YAML 1.2\n---\nrooms:\n  - name: " NAME "\n...\n---\n",
        "{\n\t\"rooms\": [\n\t\t{\"name\":\"" NAME "\"}\n\t]\n}\n",
    };
    for (size_t i = 0; i < LS_COUNT(texts); i++) {
        assert_string_equal(load(texts[i])->relay.rooms[0].name, NAME);
    }
    assert_mistake("rooms:\r\n\r\n  - name: a\r    players: 0\n", "4: rooms[].players: ", "out of range");
}

static void utf16_loads_with_and_without_a_mark(void **state) {
    (void)state;
    static const char16_t text[] = u"\ufeffrooms:\r\n  - name: " NAME "\r\n";
    for (int form = 0; form < 4; form++) {
        write_utf16(text + form / 2, form % 2 == 1);
        assert_string_equal(load_path(CONFIG_FILE)->relay.rooms[0].name, NAME);
    }
}

static void other_encodings_are_refused_with_the_line(void **state) {
    (void)state;
    assert_mistake(ROOM "# \xb7\xbf\xbc\xe4\n", "3: the file is not UTF-8 or UTF-16", "GBK");
    assert_mistake(ROOM "\n# caf\xe9\n", "4: the file is not UTF-8 or UTF-16", "save it as UTF-8");
    assert_mistake(ROOM "\x1a", "3: ", "U+001A");

    write_utf16((const char16_t[]){'a', '\n', 0xd800, 'b', 0}, false);
    assert_contains(refusal_of_path(CONFIG_FILE), ":2: the UTF-16 text is damaged");
    write_bytes(CONFIG_FILE, "\xff\xfe\0\0r\0\0\0", 8);
    assert_contains(refusal_of_path(CONFIG_FILE), ":1: the file is UTF-32");
}

static void only_a_regular_file_is_read(void **state) {
    (void)state;
    assert_int_equal(mkfifo("fifo", 0600), 0);
    assert_contains(refusal_of_path("fifo"), "fifo: cannot read the config: it is a pipe");
    assert_contains(refusal_of_path("."), "it is a folder");
    assert_string_equal(refusal_of_path("absent"),
                        "absent: cannot read the config: No such file or directory");
}

static void assert_limit(const char *start, const char *piece, size_t most, const char *part) {
    char *text = repeated(start, piece, most, "");
    assert_true(load(text)->relay.room_count > 0);
    free(text);
    text = repeated(start, piece, most + 1, "");
    assert_contains(refusal(text), part);
    free(text);
}

static void each_limit_is_exact(void **state) {
    (void)state;
    assert_limit(ROOM, "\n", LS_CONFIG_FILE_MIB * LS_MIB - strlen(ROOM), "limit of 4 MiB");
    assert_limit(ROOM "x-a: ", "a", LS_CONFIG_TEXT_MAX, "limit of 4095 bytes");
    assert_limit(ROOM "x-a:\n", "- ", LS_CONFIG_DEPTH_MAX - 1, "limit of 32");
    assert_limit(ROOM, "x-#: &a# 1\n", LS_CONFIG_ANCHORS_MAX, "limit of 1000 anchors");
    assert_limit("rooms:\n", "- name: r#\n", LS_CONFIG_ROOMS_MAX, "limit of 4096");
}

static void the_most_rooms_print_a_file_that_loads(void **state) {
    (void)state;
    char *text = repeated("rooms:\n", "- name: a-room-with-quite-a-long-name-#\n", LS_CONFIG_ROOMS_MAX, "");
    char *settings = printed(load(text));
    assert_int_equal(load(settings)->relay.room_count, LS_CONFIG_ROOMS_MAX);
    free(settings);
    free(text);
}

static void deep_nesting_is_refused_before_the_rest_is_read(void **state) {
    (void)state;
    char *text = repeated("x-a: ", "[", 1000000, "");
    assert_mistake(text, "1: x-a: ", "deeper than the limit");
    free(text);
}

static void aliases_count_as_what_they_stand_for(void **state) {
    (void)state;
    char text[2048] = "x-0: &a0 [a, a]\n";
    for (int i = 1; i < 30; i++) {
        snprintf(text + strlen(text), sizeof text - strlen(text), "x-%d: &a%d [*a%d, *a%d]\n", i, i, i - 1,
                 i - 1);
    }
    assert_mistake(text, "17: x-16: ", "limit of 500000 keys and values");
    assert_mistake("x-a: &a [[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]\nx-b: [[[[[[[[[[[[[[[[*a]]]]]]]]]]]]]]]]",
                   "2: x-b: ", "deeper than the limit");
}

static void an_alias_cycle_is_refused(void **state) {
    (void)state;
    assert_mistake("x-a: &a [*a]", "1: x-a: ", "cycle");
    assert_mistake("rooms:\n  - &r\n    name: a\n    <<: *r\n", "4: <<: ", "cycle");
}

static void a_file_cut_anywhere_loads_or_is_refused_with_a_line(void **state) {
    (void)state;
    static const char text[] = "x-a: &a {seed: 0x1f}\nserver:\n  listen: [a, \"[::1]:7\"] # 注\n"
                               "rooms:\n  - name: '" NAME "'\n    <<: *a\n    max_duration: 1.5h\n";
    for (size_t size = 0; size < sizeof text; size++) {
        ls_config config;
        ls_config_error error;
        write_bytes(CONFIG_FILE, text, size);
        if (ls_config_load(CONFIG_FILE, &config, &error)) {
            assert_string_equal(config.relay.rooms[0].name, NAME);
            ls_config_free(&config);
        } else {
            assert_in_range(error.text[strlen(CONFIG_FILE ":")], '1', '9');
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(marks_line_ends_and_harmless_tabs_make_no_difference),
        SCRATCH_TEST(utf16_loads_with_and_without_a_mark),
        SCRATCH_TEST(other_encodings_are_refused_with_the_line),
        SCRATCH_TEST(only_a_regular_file_is_read),
        SCRATCH_TEST(each_limit_is_exact),
        SCRATCH_TEST(the_most_rooms_print_a_file_that_loads),
        SCRATCH_TEST(deep_nesting_is_refused_before_the_rest_is_read),
        SCRATCH_TEST(aliases_count_as_what_they_stand_for),
        SCRATCH_TEST(an_alias_cycle_is_refused),
        SCRATCH_TEST(a_file_cut_anywhere_loads_or_is_refused_with_a_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
