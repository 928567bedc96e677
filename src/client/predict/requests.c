/* Decides the game's next request. Each function that returns a bool makes one request if it is due. */
#include "client/predict/effects.h"
#include "client/predict/state.h"

#define INPUT_DELAY_FROM_NS (200 * LS_MS) /* of round trip */
#define INPUT_DELAY_STEERING 0.05         /* the delay changes by this share of the elapsed time at most */
#define GUESS_LIFE_NS (100 * LS_MS)       /* a seat that is silent for longer is expected to stay so */
#define GUESS_LIFE_MIN 2                  /* frames */

static ls_slot *slot_of(lockstep_predictor *self, uint32_t state) {
    return &self->slots[ls_slot_number(self, state)];
}

static bool ask(lockstep_predictor *self, lockstep_request request) {
    self->request = request;
    return true;
}

static double period_ns(const lockstep_predictor *self) {
    const ls_feed *feed = &self->client->feed;
    return (double)LS_SECOND * LOCKSTEP_SPEED_NORMAL / feed->match.tick_rate /
           ls_speed_state_get(&feed->speed_state);
}

static uint32_t delay_frames(const lockstep_predictor *self) {
    return self->delay_ns > 0 ? (uint32_t)(self->delay_ns / period_ns(self)) + 1 : 0;
}

/* ---- The start of a render ---- */

/* Takes the game's state as confirmed: at first, and after a snapshot. */
static void restart(lockstep_predictor *self) {
    const ls_feed *feed = &self->client->feed;
    self->jumps = feed->jumps;
    self->confirmed = self->head = self->tested = self->test_floor = feed->reader.next_number;
    self->arrived = NULL;
    self->must_save = true;
    self->is_rendering = self->is_testing = false;
    ls_effects_doubt_from(&self->effects, 0);
    for (size_t i = 0; i < LOCKSTEP_SEATS_MAX; i++) {
        self->guesses[i].until = 0;
    }
}

static void follow_round_trip(lockstep_predictor *self) {
    uint64_t beyond_ns = ls_excess(self->client->session.link.estimator.round_trip_ns, INPUT_DELAY_FROM_NS);
    double wanted_ns = (double)ls_clamp(beyond_ns, self->options.min_input_delay_ms * LS_MS,
                                        self->options.max_input_delay_ms * LS_MS);
    double change_ns = wanted_ns - self->delay_ns;
    double most_ns = INPUT_DELAY_STEERING * (double)(self->client->now_ns - self->render_ns);
    bool is_first = self->render_ns == 0;
    self->delay_ns += is_first               ? change_ns
                      : change_ns > most_ns  ? most_ns
                      : change_ns < -most_ns ? -most_ns
                                             : change_ns;
}

static void begin_render(lockstep_predictor *self) {
    uint64_t now_ns = self->client->now_ns;
    self->is_rendering = true;
    follow_round_trip(self);
    self->render_ns = now_ns;
    self->steps_left = self->options.max_steps;
    self->last_head = self->head;
    if (now_ns - self->second_ns >= LS_SECOND) {
        uint64_t count = self->stats.rollbacks - self->rollbacks_by_then;
        self->stats.rollbacks_per_second =
            (uint32_t)((double)count * LS_SECOND / (double)(now_ns - self->second_ns) + 0.5);
        self->second_ns = now_ns;
        self->rollbacks_by_then = self->stats.rollbacks;
    }
}

/* Without a tick to follow, as in a pause, the game shows exactly the frames that have arrived. */
static void choose_state(lockstep_predictor *self) {
    const lockstep_client *client = self->client;
    uint32_t arrived = client->feed.frames_scanned;
    if (!ls_client_is_ticking(client) || self->options.sync_test) {
        self->position = self->wanted = arrived;
        return;
    }
    self->position = client->lead.position - self->delay_ns / period_ns(self);
    uint64_t wanted = self->position < 0 ? 0 : (uint64_t)self->position + 1;
    wanted = ls_max(ls_max(wanted, self->last_head), ls_excess(arrived, delay_frames(self)));
    self->wanted = (uint32_t)ls_min(ls_min(wanted, (uint64_t)arrived + self->options.window), UINT32_MAX);
}

/* ---- Requests that follow from the last ---- */

static bool report_sync_failure(lockstep_predictor *self) {
    if (!self->has_test_failed && !self->awaits_hash) {
        return false;
    }
    self->has_test_failed = self->awaits_hash = self->options.sync_test = false;
    return ask(self, (lockstep_request){.type = LOCKSTEP_REQUEST_SYNC_FAILED,
                                        .frame_number = (uint32_t)ls_excess(self->tested, 1)});
}

static bool save(lockstep_predictor *self) {
    if (!self->must_save) {
        return false;
    }
    uint32_t interval = self->client->feed.match.hash_interval;
    bool is_due = interval > 0 && self->head > self->confirmed && (self->head - 1) % interval == 0;
    self->must_save = slot_of(self, self->head)->has_hash = false;
    self->awaits_hash = self->options.sync_test;
    return ask(self, (lockstep_request){.type = LOCKSTEP_REQUEST_SAVE,
                                        .slot = ls_slot_number(self, self->head),
                                        .hash_due = is_due || self->options.sync_test});
}

static bool step(lockstep_predictor *self, const lockstep_frame *frame) {
    self->head++;
    self->must_save = true;
    self->steps_left -= self->steps_left > 0;
    return ask(self, (lockstep_request){
                         .type = LOCKSTEP_REQUEST_STEP, .frame_number = frame->number, .frame = frame});
}

static bool load(lockstep_predictor *self, uint32_t state) {
    self->head = state;
    return ask(self, (lockstep_request){.type = LOCKSTEP_REQUEST_LOAD, .slot = ls_slot_number(self, state)});
}

static bool roll_back(lockstep_predictor *self, uint32_t state) {
    self->stats.rollbacks++;
    self->stats.frames_rolled_back += self->head - state;
    ls_effects_doubt_from(&self->effects, state);
    return load(self, state);
}

static bool settle_effect(lockstep_predictor *self, bool is_in_doubt, uint32_t end) {
    ls_effect effect;
    return ls_effects_take(&self->effects, is_in_doubt, end, &effect) &&
           ask(self, (lockstep_request){.type = is_in_doubt ? LOCKSTEP_REQUEST_CANCEL_EFFECT
                                                            : LOCKSTEP_REQUEST_CONFIRM_EFFECT,
                                        .frame_number = effect.frame,
                                        .effect = effect.id});
}

static bool ask_input(lockstep_predictor *self) {
    uint32_t frame = 0;
    return ls_client_input_due(self->client, self->options.window + delay_frames(self), &frame) &&
           ask(self, (lockstep_request){.type = LOCKSTEP_REQUEST_INPUT, .frame_number = frame});
}

/* ---- The sync test: back to the oldest state that it can, and forward through the stored frames ---- */

static bool test_sync(lockstep_predictor *self) {
    if (self->head < self->confirmed) {
        bool is_last = self->head + 1 == self->confirmed;
        return step(self,
                    is_last ? &self->client->feed.reader.frame : &slot_of(self, self->head + 1)->cause.frame);
    }
    self->is_testing = self->options.sync_test && self->tested < self->confirmed;
    if (!self->is_testing) {
        return false;
    }
    uint32_t oldest = (uint32_t)ls_max(self->test_floor, ls_excess(self->confirmed, self->options.window));
    self->tested = self->confirmed;
    if (!ls_stored_frame_copy(&slot_of(self, self->confirmed)->cause, &self->client->feed.reader.frame)) {
        self->test_floor = self->confirmed;
    }
    self->must_save = true; /* for the hash of the state as loaded */
    return load(self, oldest);
}

/* ---- The server's frames ---- */

static void observe(lockstep_predictor *self, const lockstep_frame *frame) {
    uint32_t life = (uint32_t)ls_max(GUESS_LIFE_MIN, (uint64_t)((double)GUESS_LIFE_NS / period_ns(self)));
    for (const lockstep_frame_event *event = frame->events; event < frame->events + frame->event_count;
         event++) {
        if ((event->type == LOCKSTEP_FRAME_LEFT || event->type == LOCKSTEP_FRAME_KICKED) &&
            event->seat < LOCKSTEP_SEATS_MAX) {
            self->guesses[event->seat].until = 0;
        }
    }
    for (const lockstep_input *input = frame->inputs; input < frame->inputs + frame->input_count; input++) {
        if ((int32_t)input->seat == self->client->seat) {
            self->stats.late_inputs += input->client_frame < frame->number;
        } else if (input->seat < LOCKSTEP_SEATS_MAX) {
            ls_guess_observe(&self->guesses[input->seat], input, frame->number, life);
        }
    }
}

static bool confirm(lockstep_predictor *self) {
    const lockstep_frame *frame = self->arrived;
    const ls_slot *slot = slot_of(self, ++self->confirmed);
    self->arrived = NULL;
    self->effects_from = (uint32_t)ls_max(self->effects_from, self->confirmed);
    observe(self, frame);
    if (frame->hash_due && slot->has_hash) {
        lockstep_client_report_hash(self->client, frame->number, slot->hash);
    }
    return ask(self, (lockstep_request){.type = LOCKSTEP_REQUEST_CONFIRM,
                                        .frame_number = frame->number,
                                        .frame = frame,
                                        .slot = ls_slot_number(self, self->confirmed)});
}

static bool take_frame(lockstep_predictor *self) {
    if (!self->arrived && self->confirmed < self->wanted && self->steps_left > 0) {
        self->arrived = lockstep_client_next_frame(self->client);
        if (self->arrived && self->head > self->confirmed &&
            ls_stored_frame_differs(&slot_of(self, self->confirmed + 1)->cause, self->arrived)) {
            return roll_back(self, self->confirmed);
        }
    }
    return self->arrived && (self->head > self->confirmed ? confirm(self) : step(self, self->arrived));
}

/* ---- Predicted frames ---- */

/* A waiting input is expected in the frame that it was sent for, but not before one that it follows. */
static bool add_own_inputs(lockstep_predictor *self, ls_stored_frame *stored) {
    const lockstep_input *inputs = NULL;
    uint32_t count =
        ls_outbox_list(&self->client->outbox, (uint32_t)self->client->seat, &self->own_inputs, &inputs);
    uint64_t frame = self->confirmed;
    for (uint32_t i = 0; i < count && (frame = ls_max(frame, inputs[i].client_frame)) <= self->head; i++) {
        if (frame == self->head && !ls_stored_frame_add(stored, &inputs[i])) {
            return false;
        }
    }
    return true;
}

static bool add_guess(lockstep_predictor *self, ls_stored_frame *stored, uint32_t seat) {
    const ls_guess *guess = &self->guesses[seat];
    lockstep_input input = {.data = guess->value.data,
                            .size = (uint32_t)guess->value.size,
                            .seat = seat,
                            .sequence = self->client->feed.reader.sequences[seat] +
                                        (self->head - self->confirmed) + 1,
                            .client_frame = self->head - guess->lag};
    return self->confirmed >= guess->until || ls_stored_frame_add(stored, &input);
}

static bool predict(lockstep_predictor *self) {
    const ls_feed *feed = &self->client->feed;
    if (self->confirmed < feed->frames_scanned) {
        return false;
    }
    if (self->head > self->wanted) {
        return roll_back(self, (uint32_t)ls_max(self->wanted, self->confirmed));
    }
    if (self->head == self->wanted || self->steps_left == 0) {
        return false;
    }
    ls_stored_frame *stored = &slot_of(self, self->head + 1)->cause;
    ls_stored_frame_start(stored, self->head, ls_speed_state_get(&feed->speed_state));
    for (uint32_t seat = 0; seat < feed->match.seats; seat++) {
        if (!((int32_t)seat == self->client->seat ? add_own_inputs(self, stored)
                                                  : add_guess(self, stored, seat))) {
            return false;
        }
    }
    ls_stored_frame_finish(stored);
    return step(self, &stored->frame);
}

static bool advance(lockstep_predictor *self) {
    choose_state(self);
    return take_frame(self) || predict(self);
}

const lockstep_request *lockstep_predictor_next(lockstep_predictor *predictor) {
    lockstep_predictor *self = predictor;
    const ls_feed *feed = &self->client->feed;
    if (self->jumps != feed->jumps || self->confirmed + (self->arrived != NULL) != feed->reader.next_number) {
        restart(self);
    }
    if (!self->is_rendering) {
        begin_render(self);
    }
    self->request = (lockstep_request){0};
    /* An effect in doubt is cancelled only once the game is back where it was, since it may come later. */
    self->is_rendering = report_sync_failure(self) || save(self) || test_sync(self) ||
                         settle_effect(self, false, self->confirmed) || ask_input(self) || advance(self) ||
                         settle_effect(self, true, self->head >= self->wanted ? UINT32_MAX : self->confirmed);
    self->stats.confirmed_frames = self->confirmed;
    self->stats.confirmed_slot = ls_slot_number(self, self->confirmed);
    self->stats.depth = (uint32_t)ls_excess(self->head, self->confirmed);
    self->stats.input_delay_ns = (uint64_t)self->delay_ns;
    return self->is_rendering ? &self->request : NULL;
}
