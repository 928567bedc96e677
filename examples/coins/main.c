/* A whole lockstep game loop, played by a bot. docs/c.md walks through it. */
#include <inttypes.h>
#include <lockstep/lockstep.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "game.h"

#define RENDER_PERIOD_NS (1000000000 / 60)

typedef struct app {
    lockstep_client *client;
    lockstep_socket *socket;
    lockstep_clock *clock; /* NULL until the match starts */
    int32_t seat;
    game previous; /* one frame before `current`, to draw between the two */
    game current;
    int32_t coin_grabbed; /* the last one that this player reached for */
    bool is_over;         /* and `current` is the final state */
    bool closed;

    /* With --predict; see docs/prediction.md. */
    bool predicts;
    lockstep_predictor *predictor;
    game *saved;
    lockstep_smoother smoother;
} app;

static void require(lockstep_status status) {
    if (status != LOCKSTEP_OK) {
        fprintf(stderr, "coins: %s\n", lockstep_status_text(status));
        exit(EXIT_FAILURE);
    }
}

static void start_match(app *self, const lockstep_match *match) {
    lockstep_clock_options options = lockstep_clock_defaults();
    options.tick_rate = match->tick_rate;
    require(lockstep_clock_create(&options, &self->clock));
    game_start(&self->current, match);
    self->previous = self->current;
    if (self->predicts) {
        lockstep_predictor_options defaults = lockstep_predictor_defaults();
        require(lockstep_predictor_create(self->client, &defaults, &self->predictor));
        self->saved = calloc(lockstep_predictor_slots(self->predictor), sizeof *self->saved);
        require(self->saved ? LOCKSTEP_OK : LOCKSTEP_ERROR_MEMORY);
    }
}

static void take_events(app *self) {
    for (const lockstep_event *event; (event = lockstep_client_poll(self->client));) {
        if (event->type == LOCKSTEP_EVENT_JOINED) {
            require(event->seat >= 0 ? LOCKSTEP_OK : LOCKSTEP_ERROR_SPECTATOR); /* this game only plays */
            self->seat = event->seat;
            fprintf(stderr, "joined in seat %" PRId32 "\n", self->seat);
            lockstep_client_set_ready(self->client, true); /* a real game loads its level first */
        } else if (event->type == LOCKSTEP_EVENT_STARTED) {
            start_match(self, event->match);
        } else if (event->type == LOCKSTEP_EVENT_DESYNC) {
            fprintf(stderr, "coins: the players' states differ at frame %" PRIu32 "\n", event->desync->frame);
        } else if (event->type == LOCKSTEP_EVENT_CLOSED) {
            self->closed = true;
            if (!self->is_over) {
                fprintf(stderr, "coins: %s%s%s\n", lockstep_reason_text(event->reason),
                        *event->detail ? ": " : "", event->detail);
            }
        }
    }
}

/* Where a real game reads its controls. It only sends: the state changes when the input is in a frame. */
static void play(app *self) {
    const game *state = &self->current;
    const runner *me = &state->runners[self->seat];
    if (me->goal != state->coin_place) {
        /* Only the newest goal matters, so it goes in the slot. */
        const uint8_t run[] = {COMMAND_RUN_TO, (uint8_t)state->coin_place};
        lockstep_client_set_latest(self->client, run, sizeof run);
    } else if (me->place == state->coin_place && self->coin_grabbed != state->coin_number) {
        /* Once taken it is never lost. If the queue is full, the next render tries again. */
        const uint8_t grab[] = {COMMAND_GRAB, (uint8_t)state->coin_number};
        if (lockstep_client_send(self->client, grab, sizeof grab, NULL) == LOCKSTEP_OK) {
            self->coin_grabbed = state->coin_number;
        }
    }
}

static void simulate(app *self, uint64_t elapsed_ns) {
    uint32_t steps =
        lockstep_clock_advance(self->clock, elapsed_ns, lockstep_client_frames_ready(self->client));
    /* Every member must stop at the same frame, however its renders fall. */
    for (; steps > 0 && !self->is_over; steps--) {
        const lockstep_frame *frame = lockstep_client_next_frame(self->client);
        require(frame ? LOCKSTEP_OK : LOCKSTEP_ERROR_MEMORY);
        self->previous = self->current;
        game_tick(&self->current, frame);
        if (frame->hash_due) {
            lockstep_client_report_hash(self->client, frame->number, game_hash(&self->current));
        }
        lockstep_clock_set_speed(self->clock, frame->speed);
        self->is_over = game_is_over(&self->current);
    }
}

/* The held value goes first and at every tick, and then any action. */
static void play_tick(app *self, uint32_t frame) {
    const game *state = &self->current;
    const uint8_t run[] = {COMMAND_RUN_TO, (uint8_t)state->coin_place};
    const uint8_t grab[] = {COMMAND_GRAB, (uint8_t)state->coin_number};
    lockstep_client_send_at(self->client, frame, run, sizeof run, NULL);
    if (state->runners[self->seat].place == state->coin_place) {
        lockstep_client_send_at(self->client, frame, grab, sizeof grab, NULL);
    }
}

/* In place of simulate() and play(). */
static void predict(app *self) {
    for (const lockstep_request *request;
         !self->is_over && (request = lockstep_predictor_next(self->predictor));) {
        game *slot = &self->saved[request->slot];
        if (request->type == LOCKSTEP_REQUEST_INPUT) {
            play_tick(self, request->frame_number);
        } else if (request->type == LOCKSTEP_REQUEST_STEP) {
            self->previous = self->current;
            game_tick(&self->current, request->frame);
        } else if (request->type == LOCKSTEP_REQUEST_SAVE) {
            *slot = self->current;
            if (request->hash_due) {
                lockstep_predictor_give_hash(self->predictor, game_hash(slot));
            }
        } else if (request->type == LOCKSTEP_REQUEST_LOAD) {
            self->previous = self->current = *slot;
        } else if (request->type == LOCKSTEP_REQUEST_CONFIRM && game_is_over(slot)) {
            self->current = *slot; /* a win that is only predicted does not count */
            self->is_over = true;
        }
    }
}

/* Floating point is safe here, because nothing flows back into the state. */
static void draw(app *self) {
    double from = self->previous.runners[self->seat].place;
    double to = self->current.runners[self->seat].place;
    double place = self->predictor ? lockstep_predictor_smooth(self->predictor, &self->smoother, from, to)
                                   : from + (to - from) * (double)lockstep_clock_alpha(self->clock);
    fprintf(stderr, "at %5.2f, coin at %2" PRId32 "\r", place, self->current.coin_place);
}

/* Every honest player reports the same bytes: each seat's coins. */
static void finish(app *self) {
    uint8_t result[LOCKSTEP_SEATS_MAX];
    for (uint32_t seat = 0; seat < self->current.seats; seat++) {
        result[seat] = (uint8_t)self->current.runners[seat].coins;
    }
    lockstep_client_report_result(self->client, result, self->current.seats);
    lockstep_client_leave(self->client);
}

static void run(app *self) {
    for (uint64_t last_ns = lockstep_now_ns(); !self->closed;) {
        uint64_t now_ns = lockstep_now_ns();
        require(lockstep_socket_pump(self->socket));
        take_events(self);
        if (self->is_over) {
            finish(self);
        } else if (self->clock) {
            if (self->predictor) {
                predict(self);
            } else {
                simulate(self, now_ns - last_ns);
                play(self);
            }
            require(lockstep_socket_pump(self->socket)); /* so that the input leaves before the drawing */
            draw(self);
        }
        last_ns = now_ns;
        lockstep_socket_wait(self->socket, RENDER_PERIOD_NS); /* a real game waits for the display */
    }
}

int main(int argc, char **argv) {
    app self = {.coin_grabbed = -1, .predicts = argc > 1 && strcmp(argv[1], "--predict") == 0};
    argc -= self.predicts;
    argv += self.predicts;
    bool has_queue = argc > 1 && strcmp(argv[1], "--queue") == 0;
    argc -= has_queue;
    argv += has_queue;
    if (argc != 4 && argc != 5) {
        fputs("Usage: coins [--predict] HOST:PORT ROOM PLAYER [TOKEN]\n"
              "       coins [--predict] --queue HOST:PORT QUEUE PLAYER [TOKEN]\n",
              stderr);
        return 2;
    }
    lockstep_client_options options = lockstep_client_defaults();
    options.player = argv[3];
    options.token = argc == 5 ? argv[4] : NULL;
    options.game_version = "coins 1"; /* change it with the rules */

    if (has_queue) {
        char guest[LOCKSTEP_GUEST_SIZE];
        require(lockstep_guest_load(NULL, guest)); /* a real game names a file, to find its match again */
        lockstep_search quick_match = {.queue = argv[2], .guest = guest};
        require(lockstep_client_search(&options, &quick_match, &self.client));
    } else {
        options.room = argv[2];
        require(lockstep_client_create(&options, &self.client));
    }
    require(lockstep_socket_open(self.client, argv[1], &self.socket));
    run(&self);
    lockstep_predictor_destroy(self.predictor);
    free(self.saved);
    lockstep_clock_destroy(self.clock);
    lockstep_socket_close(self.socket);
    lockstep_client_destroy(self.client);

    if (!self.is_over) {
        return EXIT_FAILURE;
    }
    printf("%" PRIu32 " frames, hash %016" PRIx64 ", coins:", self.current.frames_run,
           game_hash(&self.current));
    for (uint32_t seat = 0; seat < self.current.seats; seat++) {
        printf(" %" PRId32, self.current.runners[seat].coins);
    }
    putchar('\n');
    return EXIT_SUCCESS;
}
