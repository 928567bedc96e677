#include "game.h"

/* The game's own generator, because rand() differs between platforms. */
static void drop_coin(game *self) {
    self->random = self->random * 6364136223846793005U + 1442695040888963407U;
    self->coin_place = (int32_t)((self->random >> 33) % TRACK_LENGTH);
}

void game_start(game *self, const lockstep_match *match) {
    *self = (game){.random = match->seed, .seats = match->seats};
    drop_coin(self);
}

/* The relay passes on whatever a player sends, so the rules check it. Every member ignores the same. */
static void apply(game *self, const lockstep_input *input) {
    if (input->seat >= self->seats || input->size != 2 || game_is_over(self)) {
        return;
    }
    runner *sender = &self->runners[input->seat];
    int32_t command = input->data[0];
    int32_t argument = input->data[1];
    if (command == COMMAND_RUN_TO && argument < TRACK_LENGTH) {
        sender->goal = argument;
    } else if (command == COMMAND_GRAB && argument == self->coin_number &&
               sender->place == self->coin_place) {
        sender->coins++;
        self->coin_number++;
        drop_coin(self);
    }
}

void game_tick(game *self, const lockstep_frame *frame) {
    for (uint32_t i = 0; i < frame->event_count; i++) {
        const lockstep_frame_event *event = &frame->events[i];
        bool is_gone = event->type == LOCKSTEP_FRAME_LEFT || event->type == LOCKSTEP_FRAME_KICKED;
        if (is_gone && event->seat < self->seats) {
            self->runners[event->seat] = (runner){0};
        }
    }
    for (uint32_t i = 0; i < frame->input_count; i++) {
        apply(self, &frame->inputs[i]);
    }
    for (uint32_t seat = 0; seat < self->seats; seat++) {
        runner *each = &self->runners[seat];
        int32_t way = each->goal - each->place;
        int32_t stride = 1 + (COIN_COUNT - each->coins) / 2; /* coins are heavy */
        each->place += way > stride ? stride : way < -stride ? -stride : way;
    }
    self->frames_run++;
}

bool game_is_over(const game *self) {
    return self->coin_number == COIN_COUNT;
}

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

/* Field by field, because padding and byte order differ between platforms. */
uint64_t game_hash(const game *self) {
    uint64_t hash = mix(mix(self->random, self->frames_run), (uint64_t)self->coin_number);
    for (uint32_t seat = 0; seat < self->seats; seat++) {
        const runner *each = &self->runners[seat];
        hash = mix(mix(mix(hash, (uint64_t)each->place), (uint64_t)each->goal), (uint64_t)each->coins);
    }
    return hash;
}
