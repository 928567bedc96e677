/* What repeating buys and what it costs, in a room of ten at 30 Hz with 50 ms each way. Simulated time is
 * exact, so the figures are pinned; each test prints its own. */
#include <stdlib.h>

#include "sim/world.h"

#define PLAYERS 10
#define PERIOD_NS (LS_SECOND / 30)
#define DELAY_NS (50 * LS_MS)
#define WARM_UP_NS (10 * LS_SECOND)

typedef struct figures {
    uint64_t frame_p99_ms; /* from the seal until the client has it */
    uint64_t echo_p99_ms;  /* from the send until the sender has its frame */
    uint64_t bytes_down;   /* for each player and tick */
    double datagrams_down;
    double datagrams_up;
} figures;

static int compare(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static uint64_t p99_ms(ls_buffer *samples) {
    size_t count = LS_ITEM_COUNT(samples, uint64_t);
    assert_true(count > 1000 && samples->data);
    qsort(samples->data, count, sizeof(uint64_t), compare);
    uint64_t value_ns = LS_ITEMS(samples, uint64_t)[count * 99 / 100];
    ls_buffer_free(samples);
    return (value_ns + LS_MS / 2) / LS_MS;
}

static void add_sample(ls_buffer *samples, uint64_t value) {
    assert_true(ls_buffer_append(samples, &value, sizeof value));
}

static figures measure(const char *title, sim_pipe up, sim_pipe down, bool irregular) {
    sim_world *world = sim_create(7);
    world->has_true_labels = true;
    sim_player *players[PLAYERS];
    sim_fill(world, sim_add_room(world, "room", PLAYERS, 30), DELAY_NS, players);
    sim_player *witness = sim_watch(world, "room", "witness");
    up.delay_ns = down.delay_ns = DELAY_NS;
    for (size_t i = 0; i < PLAYERS; i++) {
        players[i]->up = up;
        players[i]->down = down;
        players[i]->input_interval_ns = PERIOD_NS;
        players[i]->irregular = irregular;
        players[i]->next_input_ns = world->now_ns + seeded_below(&world->random, PERIOD_NS);
    }
    sim_run(world, WARM_UP_NS);
    uint32_t first_frame = sim_frames(witness);
    size_t first_input = sim_input_count(world);
    for (size_t i = 0; i < PLAYERS; i++) {
        players[i]->up.datagrams = players[i]->down.datagrams = players[i]->down.bytes = 0;
    }
    sim_run(world, 60 * LS_SECOND);
    uint32_t end_frame = sim_frames(witness);
    size_t end_input = sim_input_count(world);
    uint64_t ticks = (uint64_t)(end_frame - first_frame) * PLAYERS;
    figures result = {0};
    for (size_t i = 0; i < PLAYERS; i++) {
        result.bytes_down += players[i]->down.bytes;
        result.datagrams_down += (double)players[i]->down.datagrams / (double)ticks;
        result.datagrams_up += (double)players[i]->up.datagrams / (double)ticks;
    }
    result.bytes_down /= ticks;
    sim_run(world, 10 * LS_SECOND);

    ls_buffer samples = {0};
    for (size_t i = 0; i < PLAYERS; i++) {
        for (uint32_t frame = first_frame; frame < end_frame; frame++) {
            add_sample(&samples, sim_frame_time(players[i], frame) - sim_frame_time(witness, frame));
        }
    }
    result.frame_p99_ms = p99_ms(&samples);
    for (size_t i = first_input; i < end_input; i++) {
        add_sample(&samples, sim_input_at(world, i)->echoed_ns - sim_input_at(world, i)->sent_ns);
    }
    result.echo_p99_ms = p99_ms(&samples);
    print_message("%s: p99 frame %u ms, echo %u ms; a tick: %u bytes and %.2f datagrams down, %.2f up\n",
                  title, (unsigned)result.frame_p99_ms, (unsigned)result.echo_p99_ms,
                  (unsigned)result.bytes_down, result.datagrams_down, result.datagrams_up);
    sim_destroy(world);
    return result;
}

static void a_clean_link_costs_one_datagram_each_way_a_tick(void **state) {
    (void)state;
    figures clean = measure("clean", (sim_pipe){0}, (sim_pipe){0}, false);
    assert_float_equal(clean.datagrams_down, 1, 0.005);
    assert_float_equal(clean.datagrams_up, 1, 0.005);
    assert_in_range(clean.bytes_down, 1, 340);
    assert_int_equal(clean.frame_p99_ms, 50);
}

static void a_loss_costs_a_fraction_of_a_round_trip(void **state) {
    (void)state;
    static const struct {
        const char *title;
        double loss;
        uint64_t frame_ms;
        uint64_t echo_ms;
    } limits[] = {{"5% loss", 0.05, 85, 170},
                  {"10% loss", 0.1, 90, 185},
                  {"20% loss", 0.2, 100, 200},
                  {"30% loss", 0.3, 125, 230}};
    for (size_t i = 0; i < LS_COUNT(limits); i++) {
        sim_pipe lossy = {.loss = limits[i].loss};
        figures result = measure(limits[i].title, lossy, lossy, true);
        assert_in_range(result.frame_p99_ms, 50, limits[i].frame_ms);
        assert_in_range(result.echo_p99_ms, 100, limits[i].echo_ms);
    }
}

/* One copy of each frame is about 6.5 KB/s; repeating for 10% loss would be 30. */
static void repeats_back_off_where_they_would_fill_a_queue(void **state) {
    (void)state;
    sim_pipe narrow = {.loss = 0.1, .bandwidth = 14000, .queue_size = 30000};
    figures result = measure("10% loss, 112 kbit/s, 2 s of queue", (sim_pipe){.loss = 0.1}, narrow, true);
    assert_in_range(result.frame_p99_ms, 50, 1300); /* each try at more repeats costs a spike */
    assert_in_range(result.bytes_down, 1, 14000 / 30);
}

static void repeats_back_off_where_a_policer_drops_them(void **state) {
    (void)state;
    sim_pipe policed = {.loss = 0.1, .bandwidth = 14000, .queue_size = 4000, .polices = true};
    figures result = measure("10% loss, policed at 112 kbit/s", (sim_pipe){.loss = 0.1}, policed, true);
    assert_in_range(result.frame_p99_ms, 50, 500);
    assert_in_range(result.bytes_down, 1, 14000 / 30 * 3 / 2);
}

static void jitter_is_not_taken_for_a_queue(void **state) {
    (void)state;
    sim_pipe shaky = {.loss = 0.1, .jitter_ns = 100 * LS_MS};
    assert_in_range(measure("10% loss, 0 to 100 ms of jitter", shaky, shaky, true).frame_p99_ms, 50, 175);
}

static void a_longer_route_is_not_taken_for_a_queue_for_long(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_player *player;
    sim_fill(world, sim_add_room(world, "room", 1, 30), 10 * LS_MS, &player);
    sim_set_link(player, 10 * LS_MS, 0.2);
    sim_run(world, 5 * LS_SECOND);
    sim_set_link(player, 150 * LS_MS, 0.2);
    sim_run(world, 18 * LS_SECOND);
    player->down.datagrams = 0;
    sim_run(world, LS_SECOND);
    assert_in_range(player->down.datagrams, 60, 130); /* with extra copies again */
    sim_destroy(world);
}

static void no_member_gets_more_than_the_bandwidth_cap(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    ls_room_settings *room = sim_add_room(world, "room", 1, 30);
    room->max_bandwidth = 20000;
    sim_player *player;
    sim_fill(world, room, DELAY_NS, &player);
    for (int i = 0; i < 15; i++) {
        assert_int_equal(sim_send(player, LOCKSTEP_INPUT_MAX), LOCKSTEP_OK);
    }
    player->down.bytes = 0;
    sim_run(world, 10 * LS_SECOND);
    assert_in_range(player->down.bytes, 180000, 206000);
    sim_drain(player, 6 * LS_SECOND);
    sim_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clean_link_costs_one_datagram_each_way_a_tick),
        cmocka_unit_test(a_loss_costs_a_fraction_of_a_round_trip),
        cmocka_unit_test(repeats_back_off_where_they_would_fill_a_queue),
        cmocka_unit_test(repeats_back_off_where_a_policer_drops_them),
        cmocka_unit_test(jitter_is_not_taken_for_a_queue),
        cmocka_unit_test(a_longer_route_is_not_taken_for_a_queue_for_long),
        cmocka_unit_test(no_member_gets_more_than_the_bandwidth_cap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
