#include "game.h"

#include <string.h>

#include "report.h"

#define SNAPSHOT_SIZE 8192
#define CHAT_INPUTS 200 /* between two side messages */
#define HELD_INPUTS 16  /* for which a predicting player holds its stick, so that some guesses are right */
#define FNV_PRIME UINT64_C(0x100000001b3)

/* Large enough that a late return to literal frames is served from the replay, and not from memory. */
typedef struct move {
    uint32_t player;
    uint32_t stick;
    uint8_t padding[24];
} move;

static void require(const game *self, lockstep_status status) {
    if (status != LOCKSTEP_OK) {
        soak_fail("visitor-%u in %s: %s", self->player, self->history->room, lockstep_status_text(status));
    }
}

static move nth_move(const game *self, uint32_t number) {
    return (move){.player = self->player, .stick = self->predicts ? number / HELD_INPUTS : number};
}

/* Only a predicting player aims at `frame`. */
static void send_move(game *self, lockstep_client *client, uint32_t frame) {
    move next = nth_move(self, ++self->sent);
    require(self, self->predicts ? lockstep_client_send_at(client, frame, &next, sizeof next, NULL)
                                 : lockstep_client_send(client, &next, sizeof next, NULL));
    ++*soak_figure("inputs");
    if (self->sent % CHAT_INPUTS == 0) {
        lockstep_client_send_message(client, LOCKSTEP_TO_ROOM, 0, &next, sizeof next);
    }
}

static uint64_t step(uint64_t state, const lockstep_frame *frame) {
    state = (state ^ frame->number) * FNV_PRIME;
    for (uint32_t i = 0; i < frame->event_count; i++) {
        state = (state ^ frame->events[i].type << 8 ^ frame->events[i].seat) * FNV_PRIME;
    }
    for (const lockstep_input *input = frame->inputs; input < frame->inputs + frame->input_count; input++) {
        for (uint32_t i = 0; i < input->size; i++) {
            state = (state ^ input->seat << 8 ^ input->data[i]) * FNV_PRIME;
        }
    }
    return state;
}

static void check_echo(game *self, const lockstep_input *input) {
    move due = nth_move(self, self->echoed + 1);
    bool is_own = input->size == sizeof due && memcmp(input->data, &due.player, sizeof due.player) == 0;
    if (is_own && (++self->echoed > self->sent || memcmp(input->data, &due, sizeof due) != 0)) {
        soak_fail("visitor-%u in %s got another input in place of its number %u", self->player,
                  self->history->room, self->echoed);
    }
    self->input_size += input->size;
}

static void check_history(const game *self, uint32_t frame) {
    history *shared = self->history;
    if (frame == shared->frames && frame < HISTORY_FRAMES) {
        shared->states[shared->frames++] = self->state;
    }
    if (frame >= shared->frames || shared->states[frame] != self->state) {
        soak_fail("visitor-%u in %s has another history at frame %u", self->player, shared->room, frame);
    }
}

/* A hash or a snapshot that cannot go now is one that the relay does without. */
static void confirm(game *self, lockstep_client *client, const lockstep_frame *frame) {
    self->state = step(self->state, frame);
    self->frames = frame->number + 1;
    check_history(self, frame->number);
    for (uint32_t i = 0; i < frame->input_count; i++) {
        check_echo(self, &frame->inputs[i]);
    }
    if (frame->hash_due && !self->predicts) {
        lockstep_client_report_hash(client, frame->number, self->state);
    }
    if (frame->snapshot_due) {
        uint8_t snapshot[SNAPSHOT_SIZE] = {0};
        memcpy(snapshot, &self->state, sizeof self->state);
        lockstep_client_give_snapshot(client, frame->number, snapshot, sizeof snapshot);
    }
}

static void carry_out(game *self, lockstep_client *client, const lockstep_request *request, bool acts) {
    if (request->type == LOCKSTEP_REQUEST_INPUT && acts) {
        send_move(self, client, request->frame_number);
    } else if (request->type == LOCKSTEP_REQUEST_STEP) {
        self->predicted = step(self->predicted, request->frame);
    } else if (request->type == LOCKSTEP_REQUEST_SAVE) {
        self->saved[request->slot] = self->predicted;
        if (request->hash_due) {
            lockstep_predictor_give_hash(self->predictor, self->predicted);
        }
    } else if (request->type == LOCKSTEP_REQUEST_LOAD) {
        self->predicted = self->saved[request->slot];
        ++*soak_figure("rollbacks");
    } else if (request->type == LOCKSTEP_REQUEST_CONFIRM) {
        confirm(self, client, request->frame);
        if (self->saved[request->slot] != self->state) {
            soak_fail("the predictor of visitor-%u in %s confirmed a wrong state at frame %u", self->player,
                      self->history->room, request->frame->number);
        }
        ++*soak_figure("confirmed_frames");
    }
}

static void run_predicted(game *self, lockstep_client *client, bool acts) {
    if (!self->predictor) {
        lockstep_predictor_options options = lockstep_predictor_defaults();
        lockstep_status status = lockstep_predictor_create(client, &options, &self->predictor);
        if (status == LOCKSTEP_TRY_LATER) {
            return;
        }
        require(self, status);
    }
    for (const lockstep_request *request = NULL; (request = lockstep_predictor_next(self->predictor));) {
        carry_out(self, client, request, acts);
    }
}

void game_run(game *self, lockstep_client *client, bool acts) {
    if (self->predicts) {
        run_predicted(self, client, acts);
        return;
    }
    for (const lockstep_frame *frame = NULL; (frame = lockstep_client_next_frame(client));) {
        confirm(self, client, frame);
    }
    if (acts) {
        send_move(self, client, 0);
    }
}

void game_load(game *self, lockstep_client *client, const lockstep_snapshot *snapshot) {
    memcpy(&self->state, snapshot->data, sizeof self->state);
    self->predicted = self->state;
    check_history(self, snapshot->frame);
    require(self, lockstep_client_accept_snapshot(client, self->state));
    ++*soak_figure("snapshots");
}

void game_stop(game *self) {
    lockstep_predictor_destroy(self->predictor);
    *self = (game){
        .history = self->history, .player = self->player, .predicts = self->predicts, .sent = self->sent};
}
