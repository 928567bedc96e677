/* A search at and past its limits, in the simulator. */
#include "client/core.h"
#include "matchmaker/queue.h"

#define FAR_PAST 10 /* times a limit */

static lockstep_status search_with(const char *guest, const char *attributes) {
    lockstep_client_options options = sim_options(NULL, "ann");
    lockstep_search search = {.queue = SIM_QUEUE, .guest = guest, .attributes = attributes};
    lockstep_client *client = NULL;
    lockstep_status status = lockstep_client_search(&options, &search, &client);
    lockstep_client_destroy(client);
    return status;
}

static const char *pair_of_size(size_t size) {
    static char text[FAR_PAST * LOCKSTEP_ATTRIBUTES_MAX + 1];
    memset(text, 'a', size);
    text[size / 2] = '=';
    text[size] = '\0';
    return text;
}

static void the_longest_attributes_fit_a_pass_and_longer_ones_are_refused(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_add_queue(world, 2);
    const char *longest = pair_of_size(LOCKSTEP_ATTRIBUTES_MAX);
    assert_string_equal(sim_lobby(sim_search(world, LOCKSTEP_SEARCH_QUICK, 1, longest))->attributes, longest);
    sim_destroy(world);
    const char *guest = "an identity that is long enough";
    assert_int_equal(search_with(guest, longest), LOCKSTEP_OK);
    assert_int_not_equal(search_with(guest, pair_of_size(LOCKSTEP_ATTRIBUTES_MAX + 1)), LOCKSTEP_OK);
    assert_int_not_equal(search_with(guest, pair_of_size((size_t)FAR_PAST * LOCKSTEP_ATTRIBUTES_MAX)),
                         LOCKSTEP_OK);
}

static void a_guest_identity_must_be_long_enough(void **state) {
    (void)state;
    assert_int_equal(search_with(pair_of_size(LOCKSTEP_GUEST_MIN), NULL), LOCKSTEP_OK);
    assert_int_not_equal(search_with(pair_of_size(LOCKSTEP_GUEST_MIN - 1), NULL), LOCKSTEP_OK);
}

/* The relay's clock jumps after each answer, so that the pass is that old when it is shown. Returns the count
 * of answers. */
static unsigned search_with_passes_of_age(sim_player *player, int64_t age_s) {
    unsigned answers = 0;
    sim_set_link(player, 10 * LS_MS, 0);
    for (bool was_searching = true; !player->joined && !player->closed; sim_run(player->world, LS_MS)) {
        bool is_searching = player->client->identity.searches;
        if (was_searching && !is_searching) {
            sim_shift_clock(player->world, age_s * (int64_t)LS_SECOND);
            answers++;
        }
        was_searching = is_searching;
    }
    return answers;
}

static void an_old_pass_is_refused_and_a_quick_match_gives_up_in_the_end(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_add_queue(world, 2);
    sim_player *late = sim_search(world, LOCKSTEP_SEARCH_QUICK, 1, NULL);
    assert_int_equal(search_with_passes_of_age(late, LS_PASS_LIFE_S), 1 + LS_SEARCH_RETRIES_MAX);
    SIM_EXPECT_CLOSE(late, LOCKSTEP_REASON_MATCH_GONE, 0);
    sim_player *in_time = sim_search(world, LOCKSTEP_SEARCH_QUICK, 2, NULL);
    assert_int_equal(search_with_passes_of_age(in_time, LS_PASS_LIFE_S - 2), 1);
    assert_true(in_time->joined);
    sim_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_longest_attributes_fit_a_pass_and_longer_ones_are_refused),
        cmocka_unit_test(a_guest_identity_must_be_long_enough),
        cmocka_unit_test(an_old_pass_is_refused_and_a_quick_match_gives_up_in_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
