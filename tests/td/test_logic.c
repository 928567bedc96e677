#include <stdio.h>
#include <stdlib.h>

#include "bot_match.h"
#include "testing.h"

enum {
    RUNNERS,
    GRUNTS,
    BRUTE
};

static td_game game;

static void start(uint64_t seed, const char *metadata) {
    td_start(&game, &(lockstep_match){.seed = seed, .metadata = metadata});
}

static int start_plain(void **state) {
    (void)state;
    start(1, "");
    return 0;
}

/* The bytes end with their allocation, so that a sanitizer sees a read past them. */
static void order_bytes(uint32_t seat, const void *data, size_t size) {
    uint8_t *copy = malloc(size + 1);
    assert_non_null(copy);
    memcpy(copy + 1, data, size);
    lockstep_input input = {.data = copy + 1, .size = (uint32_t)size, .seat = seat};
    td_tick(&game, &(lockstep_frame){.inputs = &input, .input_count = 1});
    free(copy);
}

static void order(uint32_t seat, const char *command) {
    order_bytes(seat, command, strlen(command));
}

static void idle(int frames) {
    while (frames-- > 0) {
        td_tick(&game, &(lockstep_frame){0});
    }
}

static void assert_ignored(uint32_t seat, const char *data, size_t size) {
    td_game before = game;
    idle(1);
    uint64_t untouched = td_hash(&game);
    game = before;
    order_bytes(seat, data, size);
    if (td_hash(&game) != untouched) {
        fail_msg("seat %u was obeyed: \"%s\"", seat, data);
    }
}

static void a_tower_is_built_upgraded_and_sold_at_its_prices(void **state) {
    (void)state;
    td_side *own = &game.sides[0];
    order(0, "archer 5 3");
    assert_int_equal(own->gold, 100);
    order(0, "upgrade 5 3");
    assert_int_equal(own->gold, 50);
    assert_int_equal(own->towers[0].level, 2);
    assert_ignored(0, "upgrade 5 3", 11); /* it costs 100 now */
    order(LOCKSTEP_SEAT_SERVER, "gift 0 1000");
    order(0, "upgrade 5 3");
    assert_int_equal(own->gold, 950);
    assert_ignored(0, "upgrade 5 3", 11);
    order(0, "sell 5 3");
    assert_int_equal(own->gold, 1025);
    assert_int_equal(own->tower_count, 0);
}

static void malformed_and_forbidden_commands_change_nothing(void **state) {
    (void)state;
    static const char *const commands[] = {"",
                                           "archer",
                                           "archer ",
                                           "archer 5",
                                           "archer 5 ",
                                           "archer 5 4 ",
                                           "archer  5 4",
                                           "archer5 4",
                                           "Archer 5 4",
                                           "archer -1 4",
                                           "archer 00005 4",
                                           "archer 5 4 1",
                                           "archer 5 9",
                                           "archer 9 4",
                                           "archer 13 4",
                                           "archer 4 4",
                                           "archer 5 3",
                                           "archer 9999 9999",
                                           "sell 5 4",
                                           "sell 13 3",
                                           "upgrade 13 3",
                                           "grunts ",
                                           "grunt",
                                           "resign now",
                                           "gift 0 10",
                                           "\xff\xfe"};
    order(0, "archer 5 3");
    order(1, "archer 13 3");
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        assert_ignored(0, commands[i], strlen(commands[i]));
    }
    assert_ignored(0, "grunts", sizeof "grunts");
    assert_ignored(2, "grunts", 6);
    assert_ignored(LOCKSTEP_SEAT_REFEREE, "gift 0 10", 9);
    assert_ignored(LOCKSTEP_SEAT_SERVER, "gift 2 10", 9);
    assert_ignored(LOCKSTEP_SEAT_SERVER, "resign", 6);
}

static void a_squad_raises_the_pay_and_its_soldiers_differ_in_speed(void **state) {
    (void)state;
    td_side *own = &game.sides[1];
    order(1, "grunts");
    assert_int_equal(own->soldier_count, 4);
    assert_true(own->soldiers[0].speed > own->soldiers[3].speed);
    idle(TD_PAYDAY_FRAMES - 2);
    assert_int_equal(own->gold, 110);
    idle(1);
    assert_int_equal(own->gold, 132);
}

static void soldiers_who_reach_the_castle_take_lives(void **state) {
    (void)state;
    order(0, "brute");
    order(0, "runners");
    idle(900);
    assert_int_equal(game.sides[0].soldier_count, 0);
    assert_int_equal(game.sides[1].lives, TD_LIVES - 4 - 2);
    assert_int_equal(game.sides[0].lives, TD_LIVES);
}

static void a_tower_fires_at_the_foremost_in_its_range_and_earns_the_bounty(void **state) {
    (void)state;
    const td_side *defender = &game.sides[1];
    order(1, "archer 13 5");
    order(0, "runners");
    while (defender->bullet_count == 0) {
        assert_true(game.sides[0].soldier_count == 2);
        idle(1);
    }
    const td_soldier *first = &game.sides[0].soldiers[0];
    assert_int_equal(defender->bullets[0].target, first->id);
    lockstep_fixed distance = lockstep_vec2_distance(first->at, td_centre((td_tile){13, 5}));
    assert_in_range(distance, td_range(0, 1) - first->speed, td_range(0, 1));
    idle(4 * TD_PAYDAY_FRAMES - game.age);
    assert_int_equal(defender->lives, TD_LIVES);
    assert_int_equal(defender->gold, 100 + 4 * 20 + 2 * td_soldier_kinds[RUNNERS].bounty);
}

static void frost_slows_all_whom_it_splashes(void **state) {
    (void)state;
    const td_soldier *soldiers = game.sides[0].soldiers;
    order(1, "frost 10 2");
    order(0, "grunts");
    while (soldiers[0].chill == 0) {
        assert_true(game.age < 100);
        idle(1);
    }
    assert_true(soldiers[1].chill > 0);
    assert_int_equal(soldiers[1].health, td_soldier_kinds[GRUNTS].health - 3);
    td_soldier before = soldiers[0];
    idle(1);
    assert_in_range(2 * (soldiers[0].walked - before.walked), before.speed, before.speed + 1);
}

static void full_lists_and_purses_take_no_more(void **state) {
    (void)state;
    for (int i = 0; i < 11; i++) {
        order(LOCKSTEP_SEAT_SERVER, "gift 0 9999");
    }
    assert_int_equal(game.sides[0].gold, TD_GOLD_MAX);
    for (int i = 0; i < TD_LIST_MAX + 1; i++) {
        order(0, "brute");
    }
    assert_int_equal(game.sides[0].soldier_count, TD_LIST_MAX);
    assert_int_equal(game.sides[0].gold, TD_GOLD_MAX - TD_LIST_MAX * td_soldier_kinds[BRUTE].cost);
}

static void whoever_resigns_or_leaves_loses_and_then_nothing_changes(void **state) {
    (void)state;
    order(0, "resign");
    assert_string_equal(td_result(&game), "seat 1 wins");
    uint64_t hash = td_hash(&game);
    order(1, "resign");
    assert_int_equal(td_hash(&game), hash);

    start(1, "");
    lockstep_frame_event events[] = {{.type = LOCKSTEP_FRAME_DISCONNECTED, .seat = 0},
                                     {.type = LOCKSTEP_FRAME_LEFT, .seat = 2},
                                     {.type = LOCKSTEP_FRAME_KICKED, .seat = 1}};
    td_tick(&game, &(lockstep_frame){.events = events, .event_count = 2});
    assert_null(td_result(&game));
    td_tick(&game, &(lockstep_frame){.events = events, .event_count = 3});
    assert_string_equal(td_result(&game), "seat 0 wins");
}

static void the_siege_ends_a_match_in_which_nobody_moves(void **state) {
    (void)state;
    idle(TD_AGE_MAX - 1);
    assert_null(td_result(&game));
    idle(1);
    assert_non_null(td_result(&game));
}

static void bots_beat_each_other_from_either_side_and_mostly_before_the_siege(void **state) {
    (void)state;
    int wins[TD_SIDES] = {0};
    int sieges = 0;
    for (uint64_t seed = 1; seed <= 12; seed++) {
        start(seed, "");
        while (!td_result(&game)) {
            assert_true(game.age < TD_AGE_MAX);
            run_bot_frame(&game, seed);
        }
        wins[game.winner]++;
        sieges += game.age > TD_SIEGE_FRAME;
    }
    assert_in_range(wins[0], 3, 9);
    assert_in_range(sieges, 0, 3);
}

static void the_command_vectors_hold(void **state) {
    (void)state;
    FILE *file = fopen(SOURCE_DIR "/tests/td/commands.vectors", "r");
    assert_non_null(file);
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (line[0] != '#') {
            char *rest;
            uint64_t hash = strtoull(line, &rest, 16);
            uint32_t seat = (uint32_t)strtoul(rest, &rest, 10);
            order_bytes(seat, rest + 2, strcspn(rest + 2, "\""));
            idle(19);
            assert_int_equal(td_hash(&game), hash);
        }
    }
    fclose(file);
    assert_string_equal(td_result(&game), "seat 0 wins");
}

#define GAME_TEST(name) cmocka_unit_test_setup(name, start_plain)

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(a_tower_is_built_upgraded_and_sold_at_its_prices),
        GAME_TEST(malformed_and_forbidden_commands_change_nothing),
        GAME_TEST(a_squad_raises_the_pay_and_its_soldiers_differ_in_speed),
        GAME_TEST(soldiers_who_reach_the_castle_take_lives),
        GAME_TEST(a_tower_fires_at_the_foremost_in_its_range_and_earns_the_bounty),
        GAME_TEST(frost_slows_all_whom_it_splashes),
        GAME_TEST(full_lists_and_purses_take_no_more),
        GAME_TEST(whoever_resigns_or_leaves_loses_and_then_nothing_changes),
        GAME_TEST(the_siege_ends_a_match_in_which_nobody_moves),
        GAME_TEST(bots_beat_each_other_from_either_side_and_mostly_before_the_siege),
        GAME_TEST(the_command_vectors_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
