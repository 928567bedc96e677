/* The predictor's requests, in a duel with 60 ms each way. sim/ticks.c checks every confirmed state. */
#include <math.h>
#include <string.h>

#include "sim/world.h"

#define RATE 30
#define PERIOD_NS (LS_SECOND / RATE)
#define RENDER_NS (LS_SECOND / 60)
#define DELAY_NS (60 * LS_MS)
#define ACTION_SIZE 20
#define SLOTS (LOCKSTEP_PREDICTION_WINDOW_MAX + 1)

/* Beside the simulator's game, the first player runs one in which the rival walks at its held value. */
typedef struct duel {
    sim_world *world;
    sim_player *me;
    sim_player *rival;
    uint32_t head;
    double place;
    double previous;
    double places[SLOTS];
    uint32_t heads[SLOTS];
    uint32_t counts[LOCKSTEP_REQUEST_SYNC_FAILED + 1];
    uint32_t actions_run[2]; /* by seat, in steps of any kind */
    uint32_t asked_frame;
    bool acts;         /* at the next request for input */
    bool expects_halt; /* replaces the guess about the rival */
} duel;

static void step(duel *self, const lockstep_frame *frame) {
    assert_int_equal(frame->number, self->head++);
    self->previous = self->place;
    for (const lockstep_input *input = frame->inputs; input < frame->inputs + frame->input_count; input++) {
        if (input->size == ACTION_SIZE) {
            self->actions_run[input->seat]++;
        } else if (input->seat == 1) {
            self->place += (double)ls_get_be(input->data + 4, 4);
        }
    }
}

static void watch(sim_player *player, const lockstep_request *request) {
    duel *self = player->ticks.watch_context;
    self->counts[request->type]++;
    if (request->type == LOCKSTEP_REQUEST_INPUT) {
        self->asked_frame = request->frame_number;
        assert_true(!self->acts || sim_send_at(player, request->frame_number, ACTION_SIZE) == LOCKSTEP_OK);
        self->acts = false;
    } else if (request->type == LOCKSTEP_REQUEST_STEP) {
        step(self, request->frame);
    } else if (request->type == LOCKSTEP_REQUEST_SAVE) {
        self->places[request->slot] = self->place;
        self->heads[request->slot] = self->head;
    } else if (request->type == LOCKSTEP_REQUEST_LOAD) {
        self->place = self->previous = self->places[request->slot];
        self->head = self->heads[request->slot];
    } else if (request->type == LOCKSTEP_REQUEST_CONFIRM && self->expects_halt) {
        uint8_t halt[SIM_TICK_SIZE] = {[3] = 1};
        assert_int_equal(lockstep_predictor_set_guess(player->ticks.predictor, 1, halt, sizeof halt),
                         LOCKSTEP_OK);
    }
}

static void act_after_each_tenth_tick(sim_player *player, const lockstep_request *request) {
    if (request->type == LOCKSTEP_REQUEST_INPUT && request->frame_number % 10 == 0) {
        sim_send_at(player, request->frame_number, ACTION_SIZE);
    }
}

static void start(duel *self, lockstep_predictor_options options) {
    *self = (duel){.world = sim_create(1)};
    self->world->has_true_labels = true;
    ls_room_settings *room = sim_add_room(self->world, "room", 2, RATE);
    room->pauses = 1;
    sim_player *players[2];
    sim_fill(self->world, room, DELAY_NS, players);
    for (size_t i = 0; i < 2; i++) {
        sim_wake(players[i]);
        players[i]->render_ns = RENDER_NS;
        players[i]->ticks.timing = SIM_PREDICTED;
    }
    self->me = players[0];
    self->rival = players[1];
    self->head = sim_frames(self->me);
    self->me->ticks.options = options;
    self->me->ticks.watch = watch;
    self->me->ticks.watch_context = self;
    sim_run(self->world, 3 * LS_SECOND);
    memset(self->counts, 0, sizeof self->counts);
}

static const lockstep_predictor_stats *stats_of(const duel *self) {
    return lockstep_predictor_get_stats(self->me->ticks.predictor);
}

static void a_right_guess_costs_no_rollback_and_a_wrong_one_exactly_one(void **state) {
    (void)state;
    duel self;
    start(&self, lockstep_predictor_defaults());
    assert_int_equal(lockstep_predictor_slots(self.me->ticks.predictor), 13);
    for (uint32_t i = 0; i < 10; i++) {
        self.me->ticks.value = 8 * i;
        sim_run(self.world, 300 * LS_MS);
    }
    assert_int_equal(self.counts[LOCKSTEP_REQUEST_LOAD], 0);
    assert_in_range(self.counts[LOCKSTEP_REQUEST_STEP], 89, 91);
    assert_in_range(stats_of(&self)->depth, 3, 6);
    lockstep_predictor_stats before = *stats_of(&self);
    for (uint32_t i = 1; i <= 15; i++) {
        self.rival->ticks.value = 8 * i;
        sim_run(self.world, 200 * LS_MS);
    }
    assert_int_equal(stats_of(&self)->rollbacks_per_second, 5);
    sim_run(self.world, LS_SECOND);
    assert_int_equal(self.counts[LOCKSTEP_REQUEST_LOAD], 15);
    assert_int_equal(stats_of(&self)->rollbacks - before.rollbacks, 15);
    assert_in_range(stats_of(&self)->frames_rolled_back - before.frames_rolled_back, 15 * 4, 15 * 6);
    assert_int_equal(stats_of(&self)->late_inputs, before.late_inputs);
    sim_destroy(self.world);
}

static void an_own_action_shows_at_once_and_a_rival_s_is_never_repeated(void **state) {
    (void)state;
    duel self;
    start(&self, lockstep_predictor_defaults());
    self.acts = true;
    SIM_RUN_UNTIL(self.world, !self.acts, PERIOD_NS + RENDER_NS)
    assert_int_equal(self.actions_run[0], 1);
    self.rival->ticks.watch = act_after_each_tenth_tick;
    sim_run(self.world, 30 * PERIOD_NS);
    self.rival->ticks.watch = NULL;
    sim_run(self.world, LS_SECOND);
    assert_int_equal(self.actions_run[1], 3);
    assert_int_equal(self.counts[LOCKSTEP_REQUEST_LOAD], 3);

    /* Nor is one from a player who sends only now and then. */
    self.rival->ticks.timing = SIM_UNTIMED;
    sim_run(self.world, LS_SECOND);
    self.counts[LOCKSTEP_REQUEST_LOAD] = 0;
    for (int i = 0; i < 3; i++) {
        sim_send(self.rival, ACTION_SIZE);
        sim_run(self.world, 500 * LS_MS);
    }
    assert_int_equal(self.actions_run[1], 6);
    assert_int_equal(self.counts[LOCKSTEP_REQUEST_LOAD], 3);
    sim_destroy(self.world);
}

static void the_game_can_replace_the_guess(void **state) {
    (void)state;
    duel self;
    start(&self, lockstep_predictor_defaults());
    lockstep_predictor *predictor = self.me->ticks.predictor;
    self.rival->ticks.value = 2;
    sim_run(self.world, LS_SECOND);
    assert_true(self.place == self.places[stats_of(&self)->confirmed_slot] + 2 * stats_of(&self)->depth);
    self.expects_halt = true;
    sim_run(self.world, LS_SECOND);
    assert_true(stats_of(&self)->depth > 2 && self.place == self.places[stats_of(&self)->confirmed_slot]);
    assert_int_equal(lockstep_predictor_set_guess(predictor, 2, NULL, 0), LOCKSTEP_ERROR_ARGUMENT);
    assert_int_equal(lockstep_predictor_set_guess(predictor, 1, NULL, 0), LOCKSTEP_OK);
    sim_destroy(self.world);
}

static void two_actions_in_a_row_are_no_held_value(void **state) {
    (void)state;
    duel self;
    start(&self, lockstep_predictor_defaults());
    self.rival->ticks.timing = SIM_UNTIMED;
    sim_run(self.world, LS_SECOND);
    uint32_t frame = sim_frames(self.rival) + 10;
    sim_send_at(self.rival, frame, ACTION_SIZE);
    sim_send_at(self.rival, frame + 1, ACTION_SIZE);
    sim_run(self.world, LS_SECOND);
    assert_int_equal(self.actions_run[1], 2);
    sim_destroy(self.world);
}

static void a_guess_ends_when_its_seat_is_left(void **state) {
    (void)state;
    duel self;
    start(&self, lockstep_predictor_defaults());
    self.rival->ticks.timing = SIM_UNTIMED;
    sim_run(self.world, LS_SECOND);
    uint8_t halt[SIM_TICK_SIZE] = {[3] = 1};
    lockstep_predictor_set_guess(self.me->ticks.predictor, 1, halt, sizeof halt);
    lockstep_client_leave(self.rival->client);
    sim_run(self.world, LS_SECOND);
    uint64_t rollbacks = stats_of(&self)->rollbacks;
    sim_run(self.world, LS_SECOND);
    assert_true(rollbacks > 0 && stats_of(&self)->rollbacks == rollbacks);
    sim_destroy(self.world);
}

static void a_player_who_comes_back_gets_no_effects_of_the_past(void **state) {
    (void)state;
    duel self;
    start(&self, lockstep_predictor_defaults());
    self.rival->ticks.value = 1;
    sim_run(self.world, LS_SECOND);
    self.rival->ticks.value = 0;
    sim_run(self.world, 2 * LS_SECOND);
    sim_kill(self.me);
    sim_player *again = sim_return(self.me);
    sim_set_link(again, DELAY_NS, 0);
    again->render_ns = RENDER_NS;
    again->ticks.timing = SIM_PREDICTED;
    sim_run(self.world, 3 * LS_SECOND);
    assert_true(sim_frames(again) + RATE > sim_frames(self.rival));
    assert_int_equal(again->ticks.effects_raised, 0);
    self.rival->ticks.value = 1;
    SIM_RUN_UNTIL(self.world, again->ticks.effects_confirmed > 0, LS_SECOND)
    sim_destroy(self.world);
}

/* The simulator's game raises an effect in each frame in which a seat holds the value 1. */
static void effects_come_once_and_are_then_confirmed_or_cancelled(void **state) {
    (void)state;
    duel self;
    start(&self, lockstep_predictor_defaults());
    const sim_ticks *ticks = &self.me->ticks;
    self.me->ticks.value = 1;
    SIM_RUN_UNTIL(self.world, ticks->effects_raised == 1, PERIOD_NS + RENDER_NS)
    self.me->ticks.value = 0;
    self.rival->ticks.value = 8; /* a rollback runs the effect's frame again */
    sim_run(self.world, LS_SECOND);
    assert_true(ticks->effects_raised == 1 && ticks->effects_confirmed == 1 && ticks->effects_cancelled == 0);
    assert_int_equal(self.counts[LOCKSTEP_REQUEST_LOAD], 1);

    /* An input that comes late moves its effect to another frame, and does not bring a second. */
    self.me->ticks.value = 1;
    self.me->up.held_until_ns = self.world->now_ns + 200 * LS_MS;
    SIM_RUN_UNTIL(self.world, ticks->effects_raised == 2, PERIOD_NS + RENDER_NS)
    self.me->ticks.value = 0;
    sim_run(self.world, LS_SECOND);
    assert_true(ticks->effects_raised == 2 && ticks->effects_confirmed == 2 && ticks->effects_cancelled == 0);
    assert_in_range(stats_of(&self)->late_inputs, 2, 6);

    /* The rival lets go, which this player learns only some frames later. */
    self.rival->ticks.value = 1;
    sim_run(self.world, LS_SECOND);
    self.rival->ticks.value = 0;
    sim_run(self.world, LS_SECOND);
    assert_in_range(ticks->effects_cancelled, 3, 6);
    assert_int_equal(ticks->effects_raised, ticks->effects_confirmed + ticks->effects_cancelled);
    sim_destroy(self.world);
}

static void the_input_delay_is_fixed_or_follows_the_round_trip(void **state) {
    (void)state;
    duel self;
    lockstep_predictor_options options = lockstep_predictor_defaults();
    options.min_input_delay_ms = options.max_input_delay_ms = 67;
    start(&self, options);
    for (int render = 0; render < 20; render++) {
        sim_run(self.world, RENDER_NS);
        assert_in_range(self.asked_frame + 1 - self.head, 2, 3);
    }
    assert_int_equal(stats_of(&self)->input_delay_ns, 67 * LS_MS);
    sim_destroy(self.world);

    start(&self, lockstep_predictor_defaults());
    static const uint64_t cases_ms[][3] = {{60, 0, 0}, {120, 40, 60}, {250, 100, 100}, {60, 0, 0}};
    for (size_t i = 0; i < LS_COUNT(cases_ms); i++) {
        sim_set_link(self.me, cases_ms[i][0] * LS_MS, 0);
        sim_run(self.world, 5 * LS_SECOND);
        assert_in_range((stats_of(&self)->input_delay_ns + LS_MS / 2) / LS_MS, cases_ms[i][1],
                        cases_ms[i][2]);
    }
    sim_destroy(self.world);
}

static void a_link_slower_than_the_window_still_gets_every_input_in(void **state) {
    (void)state;
    duel self;
    lockstep_predictor_options options = lockstep_predictor_defaults();
    options.window = 2;
    options.max_input_delay_ms = 0;
    start(&self, options);
    sim_run(self.world, 3 * LS_SECOND);
    assert_in_range(self.counts[LOCKSTEP_REQUEST_INPUT], 89, 91);
    assert_int_equal(stats_of(&self)->depth, 2);
    sim_destroy(self.world);
}

static void it_stops_at_the_window_in_an_outage_and_shows_the_true_state_in_a_pause(void **state) {
    (void)state;
    duel self;
    start(&self, lockstep_predictor_defaults());
    sim_set_down(self.me, true);
    sim_run(self.world, LS_SECOND);
    memset(self.counts, 0, sizeof self.counts);
    sim_run(self.world, LS_SECOND);
    assert_int_equal(stats_of(&self)->depth, 12);
    assert_true(self.counts[LOCKSTEP_REQUEST_INPUT] == 0 && self.counts[LOCKSTEP_REQUEST_STEP] == 0);
    sim_set_down(self.me, false);
    sim_run(self.world, 2 * LS_SECOND);
    assert_in_range(stats_of(&self)->depth, 3, 6);

    uint64_t late_inputs = stats_of(&self)->late_inputs;
    sim_pause(self.rival);
    sim_run(self.world, LS_SECOND);
    assert_int_equal(stats_of(&self)->depth, 0);
    assert_float_equal(lockstep_predictor_alpha(self.me->ticks.predictor), 1, 0);
    assert_int_equal(self.head, sim_seen_count(self.me->history));
    sim_resume(self.rival);
    sim_run(self.world, LS_SECOND);
    assert_in_range(stats_of(&self)->depth, 3, 6);
    assert_int_equal(stats_of(&self)->late_inputs, late_inputs);
    sim_destroy(self.world);
}

/* The largest move of the drawn rival in one render, while it sets off at 8 a tick, which is 4 a render. */
static double largest_move(uint32_t smoothing_ms) {
    duel self;
    lockstep_predictor_options options = lockstep_predictor_defaults();
    options.smoothing_ms = smoothing_ms;
    start(&self, options);
    lockstep_predictor *predictor = self.me->ticks.predictor;
    lockstep_smoother smoother = {0};
    double drawn = 0;
    double largest = 0;
    self.rival->ticks.value = 8;
    for (int render = 0; render < 90; render++) {
        sim_run(self.world, RENDER_NS);
        double next = lockstep_predictor_smooth(predictor, &smoother, self.previous, self.place);
        assert_true(next >= drawn - 0.01);
        largest = fmax(largest, next - drawn);
        drawn = next;
    }
    assert_float_equal(drawn, self.previous + 8 * lockstep_predictor_alpha(predictor), 0.01);
    sim_destroy(self.world);
    return largest;
}

static void a_correction_glides_and_does_not_jump(void **state) {
    (void)state;
    assert_true(largest_move(0) > 24);
    assert_true(largest_move(50) < 13);
}

static void bad_options_and_an_early_start_are_refused(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    sim_add_room(world, "room", 2, RATE);
    lockstep_client *client = sim_joined(sim_join(world, "room", "ann"))->client;
    lockstep_predictor *predictor = NULL;
    lockstep_predictor_options options = lockstep_predictor_defaults();
    assert_int_equal(lockstep_predictor_create(client, &options, &predictor), LOCKSTEP_TRY_LATER);
    options.window = LOCKSTEP_PREDICTION_WINDOW_MAX + 1;
    assert_int_equal(lockstep_predictor_create(client, &options, &predictor), LOCKSTEP_ERROR_ARGUMENT);
    options.window = 0;
    options.min_input_delay_ms = options.max_input_delay_ms + 1;
    assert_int_equal(lockstep_predictor_create(client, &options, &predictor), LOCKSTEP_ERROR_ARGUMENT);
    assert_null(predictor);
    sim_destroy(world);
}

static void a_diverged_predictor_is_resynced_by_a_snapshot_of_a_confirmed_state(void **state) {
    (void)state;
    sim_world *world = sim_create(1);
    world->snapshots = world->has_true_labels = true;
    ls_room_settings *room = sim_add_room(world, "room", 3, RATE);
    room->desync = LS_DESYNC_RESYNC;
    sim_player *players[3];
    sim_fill(world, room, DELAY_NS, players);
    for (uint32_t turn = 0; turn < 100; turn++) {
        sim_player *player = players[turn % 3];
        sim_wake(player);
        player->render_ns = RENDER_NS;
        player->ticks.timing = SIM_PREDICTED;
        player->ticks.value = turn % 4;
        if (turn == 30) {
            sim_diverge(player, 1);
        }
        sim_run(world, 100 * LS_MS);
    }
    assert_true(players[0]->game.taken == 1 && sim_desync_count(players[1]) == 1 && sim_in_step(players[0]));
    assert_in_range(lockstep_predictor_get_stats(players[0]->ticks.predictor)->depth, 3, 6);
    sim_destroy(world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_right_guess_costs_no_rollback_and_a_wrong_one_exactly_one),
        cmocka_unit_test(an_own_action_shows_at_once_and_a_rival_s_is_never_repeated),
        cmocka_unit_test(the_game_can_replace_the_guess),
        cmocka_unit_test(two_actions_in_a_row_are_no_held_value),
        cmocka_unit_test(a_guess_ends_when_its_seat_is_left),
        cmocka_unit_test(a_player_who_comes_back_gets_no_effects_of_the_past),
        cmocka_unit_test(effects_come_once_and_are_then_confirmed_or_cancelled),
        cmocka_unit_test(the_input_delay_is_fixed_or_follows_the_round_trip),
        cmocka_unit_test(a_link_slower_than_the_window_still_gets_every_input_in),
        cmocka_unit_test(it_stops_at_the_window_in_an_outage_and_shows_the_true_state_in_a_pause),
        cmocka_unit_test(a_correction_glides_and_does_not_jump),
        cmocka_unit_test(bad_options_and_an_early_start_are_refused),
        cmocka_unit_test(a_diverged_predictor_is_resynced_by_a_snapshot_of_a_confirmed_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
