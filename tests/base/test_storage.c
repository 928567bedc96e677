/* The arena, the buffer and the byte log. */
#include <stdalign.h>
#include <string.h>

#include "base/arena.h"
#include "base/byte_log.h"
#include "base/numbers.h"
#include "base/scarce_memory.h"
#include "base/seeded.h"
#include "testing.h"

#define PIECE_MAX 10000

/* The model of both queues is an endless stream, whose bytes follow from their offset. */
static const uint8_t *stream_at(uint64_t offset, size_t size) {
    static uint8_t piece[PIECE_MAX];
    assert_true(size <= sizeof piece);
    for (size_t i = 0; i < size; i++) {
        uint64_t at = offset + i;
        piece[i] = (uint8_t)seeded_32(&at);
    }
    return piece;
}

static void arena_pieces_are_aligned_apart_and_within_the_limit(void **state) {
    (void)state;
    ls_arena arena = {0};
    uint64_t random = 1;
    for (size_t round = 0; round < 300; round++) {
        size_t limit = seeded_below(&random, 20 * round + 1) + 1;
        assert_true(ls_arena_reset(&arena, limit));
        for (size_t end = 0;;) {
            size_t size = seeded_below(&random, 100);
            uint8_t *piece = ls_arena_take(&arena, size);
            if (!piece) {
                assert_true(end + 15 + size > limit);
                break;
            }
            assert_int_equal((uintptr_t)piece % alignof(max_align_t), 0);
            assert_in_range(piece - arena.block, end, limit - size);
            memset(piece, 0xab, size);
            end = (size_t)(piece - arena.block) + size;
        }
    }
    ls_arena_free(&arena);
}

static void an_arena_gives_exactly_its_limit_and_reuses_its_block(void **state) {
    (void)state;
    ls_arena arena = {0};
    assert_null(ls_arena_take(&arena, 1));
    assert_true(ls_arena_reset(&arena, 1000));
    size_t before = allocations_made();
    assert_true(ls_arena_reset(&arena, 100));
    assert_null(ls_arena_take(&arena, SIZE_MAX));
    assert_null(ls_arena_take(&arena, 101));
    assert_non_null(ls_arena_take(&arena, 100));
    assert_null(ls_arena_take(&arena, 1));
    assert_int_equal(allocations_made(), before);
    ls_arena_free(&arena);
}

static void an_arena_without_memory_gives_nothing_and_recovers(void **state) {
    (void)state;
    ls_arena arena = {0};
    assert_true(ls_arena_reset(&arena, 100));
    allow_allocations(0);
    bool grown = ls_arena_reset(&arena, 1000);
    allow_allocations(SIZE_MAX);
    assert_false(grown);
    assert_null(ls_arena_take(&arena, 1));
    assert_true(ls_arena_reset(&arena, 1000));
    assert_non_null(ls_arena_take(&arena, 1000));
    ls_arena_free(&arena);
}

static void a_buffer_is_a_queue_even_when_memory_fails(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 50; seed++) {
        ls_buffer buffer = {0};
        uint64_t random = seed;
        for (size_t step = 0, front = 0, back = 0; step < 300; step++) {
            size_t size = seeded_below(&random, ls_min(20 * seed + 2, PIECE_MAX - buffer.size + 1));
            bool scarce = seeded_below(&random, 4) == 0;
            allow_allocations(scarce ? 0 : SIZE_MAX);
            bool appended = ls_buffer_append(&buffer, stream_at(back, size), size);
            allow_allocations(SIZE_MAX);
            assert_true(appended || scarce);
            back += appended ? size : 0;

            size_t consumed = seeded_below(&random, 3) == 0 ? seeded_below(&random, buffer.size + 1) : 0;
            ls_buffer_consume(&buffer, consumed);
            front += consumed;
            assert_int_equal(buffer.size, back - front);
            assert_memory_equal(buffer.data, stream_at(front, buffer.size), buffer.size);
        }
        ls_buffer_free(&buffer);
    }
}

static void a_steady_flow_through_a_buffer_allocates_nothing(void **state) {
    (void)state;
    ls_buffer buffer = {0};
    assert_non_null(ls_buffer_grow(&buffer, 5000));
    size_t warm = 0;
    for (size_t step = 0; step < 10000; step++) {
        warm = step == 100 ? allocations_made() : warm;
        assert_non_null(ls_buffer_grow(&buffer, 300));
        ls_buffer_consume(&buffer, 300);
    }
    assert_int_equal(allocations_made(), warm);
    ls_buffer_free(&buffer);
}

static void a_buffer_takes_nothing_and_refuses_the_impossible(void **state) {
    (void)state;
    ls_buffer buffer = {0};
    ls_buffer_clear(&buffer);
    assert_true(ls_buffer_append(&buffer, NULL, 0));
    assert_true(ls_buffer_append(&buffer, "abc", 3));
    assert_null(ls_buffer_grow(&buffer, SIZE_MAX));
    assert_null(ls_buffer_grow(&buffer, SIZE_MAX / 2));
    assert_int_equal(buffer.size, 3);
    ls_buffer_clear(&buffer);
    assert_int_equal(buffer.size, 0);
    ls_buffer_free(&buffer);
}

/* Often on a multiple of 4096, or next to one, where pages meet. */
static uint64_t pick_offset(uint64_t *random, uint64_t low, uint64_t high) {
    uint64_t offset = low + seeded_below(random, high - low + 1);
    if (seeded_below(random, 2) == 0) {
        offset = ls_excess(offset / 4096 * 4096 + seeded_below(random, 3), 1);
    }
    return ls_clamp(offset, low, high);
}

static void check_some_of(const ls_byte_log *log, uint64_t *random) {
    static uint8_t read[PIECE_MAX];
    uint64_t from = pick_offset(random, log->start, log->end);
    size_t size = pick_offset(random, from, ls_min(log->end, from + PIECE_MAX)) - from;
    ls_byte_log_read(log, from, read, size);
    assert_memory_equal(read, stream_at(from, size), size);
}

static void a_log_reads_back_what_was_appended_even_when_memory_fails(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        ls_byte_log log = {0};
        uint64_t random = seed;
        for (uint64_t step = 0, start = 0, end = 0; step < 300; step++) {
            size_t size = pick_offset(&random, end, end + PIECE_MAX) - end;
            bool scarce = seeded_below(&random, 4) == 0;
            allow_allocations(scarce ? seeded_below(&random, 3) : SIZE_MAX);
            bool appended = ls_byte_log_append(&log, stream_at(end, size), size);
            allow_allocations(SIZE_MAX);
            assert_true(appended || scarce);
            end += appended ? size : 0;

            if (seeded_below(&random, 2 * seed + 1) == 0) {
                uint64_t offset = pick_offset(&random, ls_excess(start, 100), end);
                ls_byte_log_drop_before(&log, offset);
                start = ls_max(start, offset);
            }
            assert_true(log.start == start && log.end == end);
            check_some_of(&log, &random);
        }
        ls_byte_log_free(&log);
    }
}

static void a_log_gives_back_the_pages_that_it_drops(void **state) {
    (void)state;
    ls_byte_log log = {0};
    for (size_t step = 0; step < 1000; step++) {
        assert_true(ls_byte_log_append(&log, stream_at(0, 1000), 1000));
        ls_byte_log_drop_before(&log, log.end);
        assert_true(LS_ITEM_COUNT(&log.pages, uint8_t *) <= 1);
    }
    ls_byte_log_free(&log);
    assert_int_equal(log.end, 0);
}

static void a_log_that_is_shed_holds_nothing_and_goes_on(void **state) {
    (void)state;
    ls_byte_log log = {0};
    for (uint64_t end = 0; end < 20000; end += 1000) {
        uint8_t read[10];
        assert_true(ls_byte_log_append(&log, stream_at(end, 1000), 1000));
        ls_byte_log_shed(&log, log.end - sizeof read);
        ls_byte_log_read(&log, log.start, read, sizeof read);
        assert_memory_equal(read, stream_at(end + 1000 - sizeof read, sizeof read), sizeof read);
        ls_byte_log_shed(&log, log.end);
        assert_null(log.pages.block);
        assert_int_equal(log.start, end + 1000);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_pieces_are_aligned_apart_and_within_the_limit),
        cmocka_unit_test(an_arena_gives_exactly_its_limit_and_reuses_its_block),
        cmocka_unit_test(an_arena_without_memory_gives_nothing_and_recovers),
        cmocka_unit_test(a_buffer_is_a_queue_even_when_memory_fails),
        cmocka_unit_test(a_steady_flow_through_a_buffer_allocates_nothing),
        cmocka_unit_test(a_buffer_takes_nothing_and_refuses_the_impossible),
        cmocka_unit_test(a_log_reads_back_what_was_appended_even_when_memory_fails),
        cmocka_unit_test(a_log_gives_back_the_pages_that_it_drops),
        cmocka_unit_test(a_log_that_is_shed_holds_nothing_and_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
