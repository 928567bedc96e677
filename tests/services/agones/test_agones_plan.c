/* What Agones is told, on simulated time, with a sidecar that accepts every step at once. */
#include "services/agones/agones_plan.h"
#include "testing.h"

#define HOLD_S 10

static ls_agones_plan plan;
static ls_agones_observation server;

static int start_ready(void **state) {
    (void)state;
    plan = (ls_agones_plan){0};
    server = (ls_agones_observation){.now_ns = LS_HOUR,
                                     .hold_ns = HOLD_S * LS_SECOND,
                                     .state = LS_AGONES_READY,
                                     .has_counter = true,
                                     .capacity = 100,
                                     .max_rooms = 2000};
    return 0;
}

static void pass(unsigned seconds) {
    for (unsigned i = 0; i < 2 * seconds; i++) {
        server.now_ns += LS_SECOND / 2;
        ls_agones_step step = ls_agones_decide(&plan, &server);
        if (step.action == LS_AGONES_SAY_READY || step.action == LS_AGONES_SAY_ALLOCATED) {
            server.state = step.action == LS_AGONES_SAY_READY ? LS_AGONES_READY : LS_AGONES_ALLOCATED;
        } else if (step.action == LS_AGONES_DRAIN) {
            assert_false(server.is_draining);
            server.is_draining = true;
        } else if (step.action == LS_AGONES_SET_CAPACITY) {
            server.capacity = (uint64_t)step.value;
            server.count = ls_min(server.count, server.capacity);
        } else if (step.action == LS_AGONES_ADD_TO_COUNT) {
            server.count += (uint64_t)step.value;
        }
        assert_in_range(server.count, 0, server.capacity);
        ls_agones_confirm(&plan, step, server.now_ns);
    }
}

static void allocate(void) {
    server.state = LS_AGONES_ALLOCATED;
    server.count++;
}

static void ready_is_said_once_though_the_state_lags(void **state) {
    (void)state;
    server.state = LS_AGONES_STARTING;
    ls_agones_step step = ls_agones_decide(&plan, &server);
    assert_int_equal(step.action, LS_AGONES_SAY_READY);
    assert_int_equal(ls_agones_decide(&plan, &server).action, LS_AGONES_SAY_READY);
    ls_agones_confirm(&plan, step, server.now_ns);
    assert_int_equal(ls_agones_decide(&plan, &server).action, LS_AGONES_REST);
}

static void a_restart_with_matches_stays_allocated(void **state) {
    (void)state;
    server.state = LS_AGONES_ALLOCATED;
    server.count = 5;
    server.rooms = 3;
    pass(2 * HOLD_S + 1);
    assert_int_equal(server.state, LS_AGONES_ALLOCATED);
    assert_int_equal(server.count, 3);
}

static void an_allocation_holds_its_place_until_its_room_comes(void **state) {
    (void)state;
    pass(HOLD_S - 1);
    allocate();
    pass(HOLD_S);
    assert_int_equal(server.count, 1);
    server.rooms = 1;
    pass(1);
    assert_int_equal(server.count, 1);
    server.rooms = 0;
    pass(1);
    assert_int_equal(server.count, 0);
    assert_int_equal(server.state, LS_AGONES_ALLOCATED);
    pass(HOLD_S);
    assert_int_equal(server.state, LS_AGONES_READY);
}

static void an_unused_place_comes_free(void **state) {
    (void)state;
    allocate();
    pass(3 * HOLD_S + 1);
    assert_int_equal(server.count, 0);
    assert_int_equal(server.state, LS_AGONES_READY);
}

static void without_a_counter_an_allocated_server_stays_so(void **state) {
    (void)state;
    server.has_counter = false;
    server.state = LS_AGONES_ALLOCATED;
    pass(10 * HOLD_S);
    assert_int_equal(server.state, LS_AGONES_ALLOCATED);
}

static void the_capacity_is_the_lower_of_the_fleets_and_the_configs(void **state) {
    (void)state;
    server.max_rooms = 40;
    pass(1);
    assert_int_equal(server.capacity, 40);
    server.max_rooms = 2000;
    server.rooms = 150;
    pass(2);
    assert_int_equal(server.capacity, 100);
    assert_int_equal(server.count, 100);
}

static void a_draining_server_has_no_place_and_is_never_ready_again(void **state) {
    (void)state;
    server.rooms = 2;
    pass(2);
    allocate();
    server.is_draining = true;
    pass(1);
    assert_int_equal(server.capacity, 2);
    assert_int_equal(server.count, 2);
    server.rooms = 0;
    pass(10 * HOLD_S);
    assert_int_equal(server.capacity, 0);
    assert_int_equal(server.state, LS_AGONES_ALLOCATED);
}

/* Each second one room ends as another opens, so the number of rooms never shows that a place was taken. */
static void a_busy_server_does_not_drift(void **state) {
    (void)state;
    server.rooms = 50;
    pass(2);
    for (unsigned second = 0; second < 3600; second++) {
        allocate();
        pass(1);
        assert_in_range(server.count, server.rooms, server.rooms + 2 * HOLD_S);
    }
    pass(2 * HOLD_S);
    assert_int_equal(server.count, server.rooms);
}

static void a_retired_server_drains_once_no_room_is_there_or_to_come(void **state) {
    (void)state;
    allocate();
    server.is_retired = true;
    pass(HOLD_S - 1);
    server.rooms = 1;
    pass(5 * HOLD_S);
    assert_false(server.is_draining);
    server.rooms = 0;
    pass(2 * HOLD_S);
    assert_true(server.is_draining);
    assert_int_equal(server.state, LS_AGONES_ALLOCATED);
}

static void in_a_cluster_a_retired_server_waits_only_for_rooms_to_come(void **state) {
    (void)state;
    allocate();
    server.is_retired = server.has_cluster = true;
    pass(HOLD_S - 1);
    assert_false(server.is_draining);
    server.rooms = 1;
    pass(2);
    assert_true(server.is_draining);
    assert_int_equal(server.capacity, 1);
}

static void a_server_that_is_retired_just_as_it_says_ready_drains_too(void **state) {
    (void)state;
    server.is_retired = true;
    pass(1);
    assert_true(server.is_draining);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(ready_is_said_once_though_the_state_lags, start_ready),
        cmocka_unit_test_setup(a_restart_with_matches_stays_allocated, start_ready),
        cmocka_unit_test_setup(an_allocation_holds_its_place_until_its_room_comes, start_ready),
        cmocka_unit_test_setup(an_unused_place_comes_free, start_ready),
        cmocka_unit_test_setup(without_a_counter_an_allocated_server_stays_so, start_ready),
        cmocka_unit_test_setup(the_capacity_is_the_lower_of_the_fleets_and_the_configs, start_ready),
        cmocka_unit_test_setup(a_draining_server_has_no_place_and_is_never_ready_again, start_ready),
        cmocka_unit_test_setup(a_retired_server_drains_once_no_room_is_there_or_to_come, start_ready),
        cmocka_unit_test_setup(in_a_cluster_a_retired_server_waits_only_for_rooms_to_come, start_ready),
        cmocka_unit_test_setup(a_server_that_is_retired_just_as_it_says_ready_drains_too, start_ready),
        cmocka_unit_test_setup(a_busy_server_does_not_drift, start_ready),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
