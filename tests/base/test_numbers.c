/* Integers as bytes, the rate budget, and small arithmetic. */
#include <string.h>

#include "base/budget.h"
#include "base/bytes.h"
#include "base/seeded.h"
#include "testing.h"

static void big_endian_puts_the_high_byte_first_and_no_more_than_asked(void **state) {
    (void)state;
    const uint8_t expected[] = {0xf1, 2, 3, 4, 5, 6, 7, 8, 0};
    for (size_t size = 1; size <= 8; size++) {
        uint8_t bytes[9] = {0};
        uint64_t value = UINT64_C(0xf102030405060708);
        ls_put_be(bytes, value, size);
        assert_memory_equal(bytes, expected + 8 - size, size + 1);
        assert_int_equal(ls_get_be(bytes, size), value & UINT64_MAX >> (64 - 8 * size));
    }
}

static void check_varint(uint64_t value, size_t size) {
    uint8_t bytes[LS_VARINT_MAX];
    uint64_t read = 0;
    assert_int_equal(ls_varint_size(value), size);
    assert_int_equal(ls_put_varint(bytes, value), size);
    assert_int_equal(ls_get_varint(bytes, size - 1, &read), 0);
    assert_int_equal(ls_get_varint(bytes, size, &read), size);
    assert_int_equal(read, value);
}

static void varints_of_every_width_read_back_unless_cut(void **state) {
    (void)state;
    uint64_t random = 1;
    check_varint(0, 1);
    for (size_t bit = 0; bit < 64; bit++) {
        uint64_t lowest = UINT64_C(1) << bit;
        check_varint(lowest, bit / 7 + 1);
        check_varint(lowest + seeded_below(&random, lowest), bit / 7 + 1);
        check_varint(lowest + (lowest - 1), bit / 7 + 1);
    }
}

static void varints_are_protobufs_and_end_within_ten_bytes(void **state) {
    (void)state;
    uint8_t bytes[12];
    assert_int_equal(ls_put_varint(bytes, 300), 2);
    assert_memory_equal(bytes, "\xac\x02", 2);
    memset(bytes, 0x80, sizeof bytes);
    bytes[LS_VARINT_MAX] = 1;
    uint64_t read = 0;
    assert_int_equal(ls_get_varint(bytes, sizeof bytes, &read), 0);
}

static void a_budget_agrees_with_a_token_bucket(void **state) {
    (void)state;
    const int64_t burst = 500;
    ls_budget budget = {0};
    int64_t tokens = burst; /* the last spending may overdraw it */
    uint64_t random = 1;
    for (uint64_t step = 0, now_ns = 0; step < 100000; step++) {
        uint64_t passed_ns = seeded_below(&random, step % 100 == 0 ? 2000 : 50);
        uint64_t cost_ns = seeded_below(&random, 200);
        now_ns += passed_ns;
        tokens = tokens + (int64_t)passed_ns > burst ? burst : tokens + (int64_t)passed_ns;
        if (tokens < 0) {
            assert_int_equal(ls_budget_open_at(&budget, (uint64_t)burst), now_ns + (uint64_t)-tokens);
        }
        assert_int_equal(ls_budget_take(&budget, now_ns, cost_ns, (uint64_t)burst), tokens >= 0);
        tokens -= tokens >= 0 ? (int64_t)cost_ns : 0;
    }
}

static void arithmetic_saturates(void **state) {
    (void)state;
    assert_int_equal(ls_excess(5, 3), 2);
    assert_int_equal(ls_excess(3, UINT64_MAX), 0);
    assert_int_equal(ls_clamp(1, 2, 4), 2);
    assert_int_equal(ls_clamp(3, 2, 4), 3);
    assert_int_equal(ls_clamp(LS_NEVER, 2, 4), 4);
    assert_int_equal(ls_saturate32(7), 7);
    assert_int_equal(ls_saturate32(UINT64_C(1) << 32), UINT32_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(big_endian_puts_the_high_byte_first_and_no_more_than_asked),
        cmocka_unit_test(varints_of_every_width_read_back_unless_cut),
        cmocka_unit_test(varints_are_protobufs_and_end_within_ten_bytes),
        cmocka_unit_test(a_budget_agrees_with_a_token_bucket),
        cmocka_unit_test(arithmetic_saturates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
