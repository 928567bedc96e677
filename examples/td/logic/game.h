/* The rules of the tower defence. The state follows from the match and its frames alone: nothing in this
 * folder knows of a screen, a clock or a network. Lengths are in tiles and times in frames. */
#ifndef TD_GAME_H
#define TD_GAME_H

#include <lockstep/det.h>
#include <lockstep/match.h>

#define TD_VERSION "td 1" /* change it with the rules or the snapshot */

enum {
    TD_WIDTH = 19,
    TD_HEIGHT = 9,
    TD_RIVER = TD_WIDTH / 2, /* side 0 builds to the left of this column, and side 1 to the right */
    TD_WAYPOINTS = 7,
    TD_SIDES = 2, /* seats 0 and 1; any further seats only look on */
    TD_NOBODY = -1,
    TD_KINDS = 3,     /* of soldier, and of tower */
    TD_LIST_MAX = 64, /* one side's soldiers, towers or bullets */
    TD_LEVEL_MAX = 3,
    TD_LIVES = 20,
    TD_GOLD_MAX = 99999,
    TD_PAYDAY_FRAMES = 90,
    TD_SIEGE_FRAME = 5400, /* from here on both castles crumble, so that every match ends */
    TD_BLITZ_SIEGE_FRAME = 600,
    TD_CRUMBLE_FRAMES = 30,
    TD_AGE_MAX = TD_SIEGE_FRAME + TD_LIVES * TD_CRUMBLE_FRAMES,
    TD_COMMAND_SIZE = 24,
    TD_SNAPSHOT_MAX = 24 * 1024
};

typedef struct td_tile {
    int32_t x, y;
} td_tile;

typedef struct td_soldier_kind {
    const char *name; /* also the command that sends a squad */
    int32_t cost, income, squad;
    int32_t health, speed, bounty, harm; /* of each; speed in thousandths of a tile a frame */
} td_soldier_kind;

typedef struct td_tower_kind {
    const char *name; /* also the command that builds one */
    int32_t cost, damage, reload, chill;
    int32_t range, splash; /* tenths of a tile */
} td_tower_kind;

extern const td_soldier_kind td_soldier_kinds[TD_KINDS];
extern const td_tower_kind td_tower_kinds[TD_KINDS];

typedef struct td_soldier {
    int32_t id, kind, health, full_health;
    int32_t chill;    /* frames left at half speed */
    int32_t waypoint; /* that it walks towards */
    lockstep_fixed speed, walked;
    lockstep_vec2 at;
} td_soldier;

typedef struct td_tower {
    td_tile tile;
    int32_t kind, level;
    int32_t reload; /* frames until it can fire */
} td_tower;

typedef struct td_bullet {
    int32_t id, kind, damage;
    int32_t target;        /* a soldier's id */
    lockstep_vec2 at, aim; /* it flies on to `aim` if the target dies first */
} td_bullet;

typedef struct td_side {
    int32_t gold, income, lives;
    int32_t soldier_count, tower_count, bullet_count;
    td_soldier soldiers[TD_LIST_MAX]; /* on their way to the other side's castle */
    td_tower towers[TD_LIST_MAX];
    td_bullet bullets[TD_LIST_MAX];
} td_side;

/* It holds no pointer, so assignment copies it. */
typedef struct td_game {
    lockstep_random random;
    int32_t age; /* frames run */
    int32_t siege_frame;
    int32_t next_id;
    int32_t winner; /* a side, or TD_NOBODY */
    td_side sides[TD_SIDES];
} td_game;

/* ---- game.c ---- */

/* In a room whose metadata is "blitz", the siege comes early. */
void td_start(td_game *game, const lockstep_match *match);

/* Runs one frame, whatever is in it. Once there is a winner it changes nothing. */
void td_tick(td_game *game, const lockstep_frame *frame);

/* The static text that players report, or NULL while there is no winner. */
const char *td_result(const td_game *game);

/* ---- field.c ---- */

/* The road of a side's soldiers runs straight from each waypoint to the next, and ends at the enemy. */
td_tile td_waypoint(int32_t side, int32_t index);
bool td_is_road(int32_t side, td_tile tile);
lockstep_vec2 td_centre(td_tile tile);

/* An index into the side's towers, or -1. */
int32_t td_tower_at(const td_side *side, td_tile tile);
bool td_can_build(const td_game *game, int32_t side, td_tile tile);
lockstep_fixed td_range(int32_t kind, int32_t level);

/* ---- commands.c ---- */

/* Carries out an input's command if it is well formed, allowed and paid for, and otherwise ignores it. */
void td_obey(td_game *game, const lockstep_input *input);
int32_t td_upgrade_cost(const td_tower *tower);
int32_t td_refund(const td_tower *tower);

/* Adds to gold or income, up to TD_GOLD_MAX. */
void td_earn(int32_t *purse, int32_t amount);

/* ---- snapshot.c ---- */

/* Returns the size. */
size_t td_save(const td_game *game, uint8_t bytes[TD_SNAPSHOT_MAX]);

/* Takes any bytes. After false, *game is not to be used. */
bool td_load(td_game *game, const uint8_t *bytes, size_t size);
uint64_t td_hash(const td_game *game);

/* ---- strategy.c ---- */

/* What a bot on `side` does after the frame just run: false for nothing, or else a command as a C string. */
bool td_choose(const td_game *game, int32_t side, uint64_t seed, char command[TD_COMMAND_SIZE]);

#endif
