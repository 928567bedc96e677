/* Datagrams that no honest client sends, beside a match that must not notice. */
#include <stdio.h>
#include <string.h>

#include "sim/world.h"

typedef struct captured {
    size_t size;
    uint8_t data[LOCKSTEP_DATAGRAM_MAX + 100];
} captured;

typedef struct scene {
    sim_world *world;
    sim_player *player;
    captured last[LS_DATA + 1]; /* that the player sent, by type */
    ls_relay_counters before;
} scene;

static bool capture(sim_player *player, bool upward, ls_bytes datagram) {
    scene *self = player->tap_context;
    if (upward) {
        self->last[datagram.data[1]].size = datagram.size;
        memcpy(self->last[datagram.data[1]].data, datagram.data, datagram.size);
    }
    return true;
}

static int set_up(void **state) {
    scene *self = *state = test_calloc(1, sizeof *self);
    self->world = sim_create(1);
    sim_add_room(self->world, "room", 1, 30);
    self->player = sim_join(self->world, "room", "honest");
    self->player->tap = capture;
    self->player->tap_context = self;
    self->player->input_interval_ns = LS_SECOND / 30;
    sim_run(self->world, LS_SECOND);
    self->before = sim_counters(self->world);
    return 0;
}

static int tear_down(void **state) {
    scene *self = *state;
    sim_run(self->world, LS_SECOND);
    sim_drain(self->player, 100 * LS_MS);
    assert_int_equal(self->player->reconnects + self->world->notices[LS_NOTICE_MOVED], 0);
    assert_in_range(sim_frames(self->player), sim_counters(self->world).frames - 1, UINT32_MAX);
    sim_destroy(self->world);
    test_free(self);
    return 0;
}

static uint64_t counted(const scene *self, ls_reject reject) {
    return sim_counters(self->world).received[reject] - self->before.received[reject];
}

/* From an address that has proved nothing, and so must get no more bytes than it sent. */
static void from_stranger(scene *self, const captured *datagram, size_t size) {
    ls_path path = sim_stranger(1);
    uint64_t answered = self->world->bytes_to_strangers;
    sim_inject(self->world, &path, (ls_bytes){datagram->data, size});
    assert_in_range(self->world->bytes_to_strangers - answered, 0, size);
}

static void from_home(scene *self, const captured *datagram) {
    ls_path path = sim_path_of(self->player);
    sim_inject(self->world, &path, (ls_bytes){datagram->data, datagram->size});
}

static void garbage_is_counted_and_costs_no_memory(void **state) {
    scene *self = *state;
    uint64_t *random = &self->world->random;
    for (int i = 0; i < 20000; i++) {
        captured junk;
        for (size_t at = 0; at < sizeof junk.data; at++) {
            junk.data[at] = (uint8_t)seeded_32(random);
        }
        if (i % 2) {
            junk.data[0] = LS_PROTOCOL_VERSION;
            junk.data[1] = (uint8_t)(2 + seeded_below(random, 5));
        } else if (junk.data[0] == LS_PROTOCOL_VERSION) {
            junk.data[0] = 0;
        }
        from_stranger(self, &junk, (size_t)seeded_below(random, sizeof junk.data));
    }
    uint64_t total = 0;
    for (ls_reject reject = LS_REJECT_SIZE; reject < LS_REJECT_COUNT; reject++) {
        total += counted(self, reject);
    }
    assert_int_equal(total, 20000);
    assert_true(counted(self, LS_REJECT_SIZE) && counted(self, LS_REJECT_VERSION) &&
                counted(self, LS_REJECT_TYPE) && counted(self, LS_REJECT_MALFORMED) &&
                counted(self, LS_REJECT_UNKNOWN_CONNECTION));
    assert_int_equal(sim_counters(self->world).connections, 1);
}

static void every_cut_and_every_flipped_bit_of_a_packet_is_dropped(void **state) {
    scene *self = *state;
    captured packet = self->last[LS_DATA];
    for (size_t size = 0; size <= LOCKSTEP_DATAGRAM_MAX + 1; size++) {
        if (size != packet.size) {
            from_stranger(self, &packet, size);
        }
    }
    assert_int_equal(counted(self, LS_REJECT_SIZE), LS_DATA_OVERHEAD + 1);
    for (size_t bit = 16; bit < 8 * packet.size; bit++) {
        packet.data[bit / 8] ^= (uint8_t)(1U << bit % 8);
        from_home(self, &packet);
        packet.data[bit / 8] ^= (uint8_t)(1U << bit % 8);
    }
    assert_int_equal(counted(self, LS_REJECT_UNKNOWN_CONNECTION), 32);
    assert_int_equal(counted(self, LS_REJECT_FORGED),
                     LOCKSTEP_DATAGRAM_MAX - LS_DATA_OVERHEAD + 8 * packet.size - 48);
    assert_int_equal(counted(self, LS_ACCEPTED), 0);
}

static void replays_change_nothing(void **state) {
    scene *self = *state;
    captured old_packet = self->last[LS_DATA];
    from_home(self, &old_packet);
    from_stranger(self, &old_packet, old_packet.size);
    from_home(self, &self->last[LS_HELLO]);
    assert_int_equal(counted(self, LS_REJECT_REPLAYED), 3);
    from_stranger(self, &self->last[LS_HELLO], self->last[LS_HELLO].size);
    assert_int_equal(counted(self, LS_REJECT_COOKIE), 1);
    sim_run(self->world, LS_MINUTE);
    from_home(self, &old_packet);
    from_home(self, &self->last[LS_HELLO]);
    assert_int_equal(counted(self, LS_REJECT_REPLAYED), 4);
    assert_int_equal(counted(self, LS_REJECT_COOKIE), 2);
    assert_int_equal(sim_counters(self->world).connections, 1);
}

static bool race_from_elsewhere(sim_player *player, bool upward, ls_bytes datagram) {
    if (capture(player, upward, datagram) && upward) {
        scene *self = player->tap_context;
        ls_path path = sim_stranger(2);
        sim_inject(self->world, &path, datagram);
    }
    return true;
}

static void copies_that_arrive_first_from_elsewhere_do_not_move_the_connection(void **state) {
    scene *self = *state;
    uint64_t sent = self->player->up.bytes;
    self->player->tap = race_from_elsewhere;
    sim_run(self->world, 10 * LS_SECOND);
    self->player->tap = NULL;
    assert_in_range(self->world->bytes_to_strangers, 1, self->player->up.bytes - sent - 28 * 300);
}

static void knocks_cost_no_memory_and_another_version_is_refused_by_name(void **state) {
    scene *self = *state;
    captured knock = self->last[LS_KNOCK];
    for (uint32_t i = 0; i < 5000; i++) {
        ls_path path = sim_stranger(i);
        sim_inject(self->world, &path, (ls_bytes){knock.data, knock.size});
    }
    assert_int_equal(self->world->bytes_to_strangers, 5000 * LS_COOKIE_DATAGRAM_SIZE);
    assert_int_equal(sim_counters(self->world).connections, 1);
    knock.data[0] = LS_PROTOCOL_VERSION + 1;
    from_stranger(self, &knock, knock.size);
    uint8_t expected[LS_REFUSAL_SIZE];
    ls_refusal_write(expected, ls_echo_of((ls_bytes){knock.data, knock.size}),
                     LOCKSTEP_REASON_PROTOCOL_VERSION);
    assert_memory_equal(self->world->last_to_stranger, expected, sizeof expected);
}

static bool speak_the_next_version(sim_player *player, bool upward, ls_bytes datagram) {
    uint8_t copy[LOCKSTEP_DATAGRAM_MAX];
    memcpy(copy, datagram.data, datagram.size);
    copy[0]++;
    ls_path path = sim_path_of(player);
    if (upward) {
        sim_inject(player->world, &path, (ls_bytes){copy, datagram.size});
    } else {
        sim_deliver_down(player, (ls_bytes){copy, datagram.size});
    }
    return false;
}

static void a_client_learns_of_a_version_mismatch_in_one_round_trip(void **state) {
    scene *self = *state;
    sim_player *other = sim_join(self->world, "room", "future");
    other->tap = speak_the_next_version;
    SIM_RUN_UNTIL(self->world, other->closed, 10 * LS_MS)
    assert_int_equal(other->reason, LOCKSTEP_REASON_PROTOCOL_VERSION);
}

/* With a cookie for its address, and a key that opens nothing. */
static void send_hellos(scene *self, uint32_t address, uint32_t count) {
    sim_world *world = self->world;
    ls_path path = sim_stranger(address);
    captured hello = self->last[LS_HELLO];
    sim_inject(world, &path, (ls_bytes){self->last[LS_KNOCK].data, LS_KNOCK_SIZE});
    memcpy(hello.data + LS_HEADER_SIZE, world->last_to_stranger + LS_ANSWER_SIZE, LS_COOKIE_SIZE);
    for (uint32_t i = 0; i < count; i++) {
        ls_put_be(hello.data + hello.size - 8, seeded_64(&world->random), 8);
        sim_inject(world, &path, (ls_bytes){hello.data, hello.size});
    }
}

static void handshakes_keep_to_their_budget_and_one_address_gets_half(void **state) {
    scene *self = *state;
    sim_player *newcomer = NULL;
    for (int ms = 0; ms < 2000; ms++) {
        send_hellos(self, 1, 20);
        newcomer = ms == 1000 ? sim_watch(self->world, "room", "newcomer") : newcomer;
        sim_run(self->world, LS_MS);
    }
    assert_true(newcomer->joined);
    assert_in_range(counted(self, LS_REJECT_FORGED), 2000, 2260);
    self->before = sim_counters(self->world);
    for (uint32_t ms = 0; ms < 2000; ms++) {
        uint64_t served = counted(self, LS_REJECT_FORGED);
        send_hellos(self, 2 + ms, 20);
        sim_run(self->world, LS_MS);
        assert_in_range(counted(self, LS_REJECT_FORGED) - served, 0, 3);
        assert_in_range(sim_counters(self->world).connections, 2, 505);
    }
    assert_in_range(counted(self, LS_REJECT_BUSY), 35000, 37000);
}

static void a_flood_from_fifty_addresses_does_not_shut_a_newcomer_out(void **state) {
    scene *self = *state;
    sim_player *newcomer = NULL;
    for (uint32_t ms = 0; ms < 1150; ms++) {
        for (uint32_t address = 0; address < 50; address++) {
            send_hellos(self, address, 1);
        }
        newcomer = ms == 1000 ? sim_watch(self->world, "room", "newcomer") : newcomer;
        sim_run(self->world, LS_MS);
    }
    assert_true(newcomer && newcomer->joined); /* by its first HELLO */
}

static void a_forged_refusal_never_ends_a_live_connection(void **state) {
    scene *self = *state;
    captured first_knock = self->last[LS_KNOCK];
    for (lockstep_reason reason = 0; reason <= LOCKSTEP_REASON_TIMED_OUT; reason++) {
        for (size_t type = LS_KNOCK; type <= LS_DATA; type += 2) {
            uint8_t refusal[LS_REFUSAL_SIZE];
            const captured *sent = &self->last[type];
            ls_refusal_write(refusal, ls_echo_of((ls_bytes){sent->data, sent->size}), reason);
            sim_deliver_down(self->player, (ls_bytes){refusal, sizeof refusal});
            sim_run(self->world, 10 * LS_MS);
        }
    }
    assert_false(self->player->closed);
    /* "Unknown connection" did start a resume. */
    assert_memory_not_equal(self->last[LS_KNOCK].data, first_knock.data, LS_KNOCK_SIZE);
}

#define IN_A_MATCH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_A_MATCH(garbage_is_counted_and_costs_no_memory),
        IN_A_MATCH(every_cut_and_every_flipped_bit_of_a_packet_is_dropped),
        IN_A_MATCH(replays_change_nothing),
        IN_A_MATCH(copies_that_arrive_first_from_elsewhere_do_not_move_the_connection),
        IN_A_MATCH(knocks_cost_no_memory_and_another_version_is_refused_by_name),
        IN_A_MATCH(a_client_learns_of_a_version_mismatch_in_one_round_trip),
        IN_A_MATCH(handshakes_keep_to_their_budget_and_one_address_gets_half),
        IN_A_MATCH(a_flood_from_fifty_addresses_does_not_shut_a_newcomer_out),
        IN_A_MATCH(a_forged_refusal_never_ends_a_live_connection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
