/* The state as bytes: each field as a little-endian number of 64 bits. One walk over the fields both saves
 * and loads, and the hash is that of the bytes, so the three cannot drift apart. */
#include "game.h"

enum {
    WORD_SIZE = 8,
    COUNT_MAX = 1 << 24, /* far above any honest value, and far below an overflow */
    ID_MAX = 1 << 30
};

typedef struct tape {
    const uint8_t *in; /* when loading */
    uint8_t *out;      /* when saving */
    size_t size, at;
    bool failed;
} tape;

static void word(tape *self, uint64_t *value) {
    if (self->size - self->at < WORD_SIZE) {
        self->failed = true;
        return;
    }
    uint64_t loaded = 0;
    for (int shift = 0; shift < 64; shift += 8, self->at++) {
        if (self->out) {
            self->out[self->at] = (uint8_t)(*value >> shift);
        } else {
            loaded |= (uint64_t)self->in[self->at] << shift;
        }
    }
    *value = self->out ? *value : loaded;
}

/* A value out of bounds fails the load, and is replaced so that the rest of the walk is safe. */
static void bounded(tape *self, int64_t *value, int64_t min, int64_t max) {
    word(self, (uint64_t *)value);
    if (!self->out && (*value < min || *value > max)) {
        self->failed = true;
        *value = min;
    }
}

static void number(tape *self, int32_t *value, int32_t min, int32_t max) {
    int64_t wide = *value;
    bounded(self, &wide, min, max);
    *value = (int32_t)wide;
}

static void place(tape *self, lockstep_vec2 *at) {
    bounded(self, &at->x, 0, LOCKSTEP_FIXED(TD_WIDTH - 1));
    bounded(self, &at->y, 0, LOCKSTEP_FIXED(TD_HEIGHT - 1));
}

static void walk_soldier(tape *self, td_soldier *soldier) {
    number(self, &soldier->id, 0, ID_MAX);
    number(self, &soldier->kind, 0, TD_KINDS - 1);
    number(self, &soldier->health, 1, COUNT_MAX);
    number(self, &soldier->full_health, 1, COUNT_MAX);
    number(self, &soldier->chill, 0, COUNT_MAX);
    number(self, &soldier->waypoint, 1, TD_WAYPOINTS - 1);
    bounded(self, &soldier->speed, 0, LOCKSTEP_FIXED_ONE);
    bounded(self, &soldier->walked, 0, LOCKSTEP_FIXED(COUNT_MAX));
    place(self, &soldier->at);
}

static void walk_tower(tape *self, td_tower *tower) {
    number(self, &tower->tile.x, 0, TD_WIDTH - 1);
    number(self, &tower->tile.y, 0, TD_HEIGHT - 1);
    number(self, &tower->kind, 0, TD_KINDS - 1);
    number(self, &tower->level, 1, TD_LEVEL_MAX);
    number(self, &tower->reload, 0, COUNT_MAX);
}

static void walk_bullet(tape *self, td_bullet *bullet) {
    number(self, &bullet->id, 0, ID_MAX);
    number(self, &bullet->kind, 0, TD_KINDS - 1);
    number(self, &bullet->damage, 0, UINT16_MAX);
    number(self, &bullet->target, 0, ID_MAX);
    place(self, &bullet->at);
    place(self, &bullet->aim);
}

static void walk_side(tape *self, td_side *side) {
    number(self, &side->gold, 0, TD_GOLD_MAX);
    number(self, &side->income, 0, TD_GOLD_MAX);
    number(self, &side->lives, 0, TD_LIVES);
    number(self, &side->soldier_count, 0, TD_LIST_MAX);
    for (int32_t i = 0; i < side->soldier_count; i++) {
        walk_soldier(self, &side->soldiers[i]);
    }
    number(self, &side->tower_count, 0, TD_LIST_MAX);
    for (int32_t i = 0; i < side->tower_count; i++) {
        walk_tower(self, &side->towers[i]);
    }
    number(self, &side->bullet_count, 0, TD_LIST_MAX);
    for (int32_t i = 0; i < side->bullet_count; i++) {
        walk_bullet(self, &side->bullets[i]);
    }
}

static void walk_game(tape *self, td_game *game) {
    word(self, &game->random.state);
    word(self, &game->random.increment);
    number(self, &game->age, 0, TD_AGE_MAX);
    number(self, &game->siege_frame, 0, TD_SIEGE_FRAME);
    number(self, &game->next_id, 0, ID_MAX);
    number(self, &game->winner, TD_NOBODY, TD_SIDES - 1);
    for (int32_t seat = 0; seat < TD_SIDES; seat++) {
        walk_side(self, &game->sides[seat]);
    }
}

size_t td_save(const td_game *game, uint8_t bytes[TD_SNAPSHOT_MAX]) {
    td_game copy = *game;
    tape self = {.out = bytes, .size = TD_SNAPSHOT_MAX};
    walk_game(&self, &copy);
    return self.at;
}

bool td_load(td_game *game, const uint8_t *bytes, size_t size) {
    tape self = {.in = bytes, .size = size};
    *game = (td_game){0};
    walk_game(&self, game);
    return !self.failed && self.at == size;
}

uint64_t td_hash(const td_game *game) {
    uint8_t bytes[TD_SNAPSHOT_MAX];
    return lockstep_hash_bytes(LOCKSTEP_HASH_START, bytes, td_save(game, bytes));
}
