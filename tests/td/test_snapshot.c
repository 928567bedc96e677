#include <stdlib.h>

#include "bot_match.h"
#include "testing.h"

enum {
    SEED = 7,
    WORD_SIZE = 8
};

static td_game game;
static td_game loaded;
static uint8_t bytes[TD_SNAPSHOT_MAX];
static size_t size;

/* Plays until each kind of list has something in it. */
static int save_a_battle(void **state) {
    (void)state;
    td_start(&game, &(lockstep_match){.seed = SEED, .metadata = ""});
    while (game.sides[0].bullet_count == 0 || game.sides[1].bullet_count == 0) {
        assert_null(td_result(&game));
        run_bot_frame(&game, SEED);
    }
    size = td_save(&game, bytes);
    return 0;
}

static void put_word(uint8_t *at, uint64_t value) {
    for (int i = 0; i < WORD_SIZE; i++) {
        at[i] = (uint8_t)(value >> 8 * i);
    }
}

static void a_game_loaded_at_every_frame_keeps_step_with_one_never_saved(void **state) {
    (void)state;
    assert_true(td_load(&loaded, bytes, size));
    while (!td_result(&game)) {
        run_bot_frame(&game, SEED);
        run_bot_frame(&loaded, SEED);
        assert_true(td_load(&loaded, bytes, td_save(&loaded, bytes)));
        assert_int_equal(td_hash(&loaded), td_hash(&game));
    }
}

static void the_fullest_state_fits(void **state) {
    (void)state;
    for (int32_t seat = 0; seat < TD_SIDES; seat++) {
        td_side *side = &game.sides[seat];
        side->soldier_count = side->tower_count = side->bullet_count = TD_LIST_MAX;
        for (int32_t i = 1; i < TD_LIST_MAX; i++) {
            side->soldiers[i] = side->soldiers[0];
            side->towers[i] = side->towers[0];
            side->bullets[i] = side->bullets[0];
        }
    }
    assert_true(td_load(&loaded, bytes, td_save(&game, bytes)));
    assert_int_equal(loaded.sides[1].bullet_count, TD_LIST_MAX);
}

static void any_other_size_is_refused(void **state) {
    (void)state;
    for (size_t cut = 1; cut <= size + WORD_SIZE; cut++) {
        uint8_t *exact = malloc(cut); /* so that a sanitizer sees a read past it */
        assert_non_null(exact);
        memcpy(exact, bytes, cut);
        assert_int_equal(td_load(&loaded, exact, cut), cut == size);
        free(exact);
    }
    assert_false(td_load(&loaded, NULL, 0));
}

static void a_forged_word_is_refused_or_changes_the_hash_and_is_safe_to_play_on(void **state) {
    (void)state;
    static const int64_t values[] = {0,       -1,      1,         3,         TD_LIST_MAX + 1, UINT16_MAX,
                                     1 << 24, 1 << 30, INT32_MAX, INT64_MAX, INT64_MIN};
    static uint8_t forged[TD_SNAPSHOT_MAX];
    static uint8_t again[TD_SNAPSHOT_MAX];
    int refused = 0;
    int taken = 0;
    for (size_t at = 0; at < size; at += WORD_SIZE) {
        for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
            memcpy(forged, bytes, size);
            put_word(forged + at, (uint64_t)values[i]);
            if (!td_load(&loaded, forged, size)) {
                refused++;
                continue;
            }
            taken++;
            assert_int_equal(td_save(&loaded, again), size);
            assert_memory_equal(again, forged, size);
            assert_int_equal(td_hash(&loaded) == td_hash(&game), memcmp(forged, bytes, size) == 0);
            for (int frame = 0; frame < 30; frame++) {
                run_bot_frame(&loaded, SEED);
            }
        }
    }
    assert_true(taken > 0 && refused > taken);
}

#define BATTLE_TEST(name) cmocka_unit_test_setup(name, save_a_battle)

int main(void) {
    const struct CMUnitTest tests[] = {
        BATTLE_TEST(a_game_loaded_at_every_frame_keeps_step_with_one_never_saved),
        BATTLE_TEST(the_fullest_state_fits),
        BATTLE_TEST(any_other_size_is_refused),
        BATTLE_TEST(a_forged_word_is_refused_or_changes_the_hash_and_is_safe_to_play_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
