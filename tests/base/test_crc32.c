/* The checksum, against the values that zlib gives. */
#include <string.h>

#include "base/crc32.h"
#include "testing.h"

static uint32_t of_text(const char *text) {
    return ls_crc32(0, text, strlen(text));
}

static void known_texts_give_known_values(void **state) {
    (void)state;
    assert_int_equal(of_text(""), 0);
    assert_int_equal(of_text("a"), 0xe8b7be43);
    assert_int_equal(of_text("123456789"), 0xcbf43926);
    assert_int_equal(of_text("The quick brown fox jumps over the lazy dog"), 0x414fa339);
}

static void every_byte_value_gives_the_same_sum_wherever_it_is_cut(void **state) {
    (void)state;
    uint8_t bytes[256];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (uint8_t)i;
    }
    for (size_t cut = 0; cut <= sizeof bytes; cut++) {
        assert_int_equal(ls_crc32(ls_crc32(0, bytes, cut), bytes + cut, sizeof bytes - cut), 0x29058c73);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_texts_give_known_values),
        cmocka_unit_test(every_byte_value_gives_the_same_sum_wherever_it_is_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
