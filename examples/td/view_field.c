/* Things that move are drawn between their last two logic positions; things that stand are just drawn. */
#include "view.h"

enum {
    TILE_COLUMNS = 4,
    TILE_ROWS = 2,
    GRASS = 22,
    TUFT = 28,
    IN_RANGE = 28,
    CURSOR = 71,
    ROAD = 236,
    ROAD_IN_RANGE = 238,
    WATER = 25,
    RIPPLE = 39,
    BRIDGE = 94,
    WHITE = 231,
    ICE = 159
};

const uint8_t td_side_colours[TD_SIDES] = {81, 209};

typedef const char *const sprite[TILE_ROWS];
static sprite TOWERS[TD_KINDS] = {{" ▙▟ ", "▗██▖"}, {" ▄▄▄", "▟█▙ "}, {" ▟▙ ", " ▜▛ "}};
static sprite CASTLE = {"▙▟▙▟", "█▛▜█"};
static sprite RUIN = {"  ▗ ", "▙▖▟▄"};
static sprite CAMP = {"▐▀▘ ", "▐   "};
static const char *const SOLDIERS[TD_KINDS] = {"▴", "●", "◆"};
static const char *const BULLETS[TD_KINDS] = {"·", "•", "*"};
static const uint8_t TOWER_COLOURS[TD_KINDS] = {222, 250, ICE};

typedef struct point {
    float x, y;
} point;

static point between(lockstep_vec2 from, lockstep_vec2 to, float alpha) {
    point a = {lockstep_fixed_to_float(from.x), lockstep_fixed_to_float(from.y)};
    point b = {lockstep_fixed_to_float(to.x), lockstep_fixed_to_float(to.y)};
    return (point){a.x + (b.x - a.x) * alpha, a.y + (b.y - a.y) * alpha};
}

static void put_at(td_picture *picture, point at, uint8_t ink, const char *text) {
    td_put(picture, TD_FIELD_LEFT + (int)((at.x + 0.5F) * TILE_COLUMNS),
           TD_FIELD_TOP + (int)((at.y + 0.5F) * TILE_ROWS), TD_COLUMNS, ink, text);
}

static void put_sprite(td_picture *picture, td_tile tile, uint8_t ink, sprite rows) {
    for (int row = 0; row < TILE_ROWS; row++) {
        td_put(picture, TD_FIELD_LEFT + tile.x * TILE_COLUMNS, TD_FIELD_TOP + tile.y * TILE_ROWS + row,
               TD_COLUMNS, ink, rows[row]);
    }
}

static td_cell ground(const td_session *session, td_tile cursor, float range, int column, int row) {
    td_tile tile = {column / TILE_COLUMNS, row / TILE_ROWS};
    float dx = ((float)column + 0.5F) / TILE_COLUMNS - 0.5F - (float)cursor.x;
    float dy = ((float)row + 0.5F) / TILE_ROWS - 0.5F - (float)cursor.y;
    bool in_range = dx * dx + dy * dy < range * range;
    if (session->side != TD_NOBODY && tile.x == cursor.x && tile.y == cursor.y) {
        return (td_cell){L' ', WHITE, CURSOR};
    }
    if (td_is_road(0, tile) || td_is_road(1, tile)) {
        return (td_cell){L' ', WHITE, tile.x == TD_RIVER ? BRIDGE : in_range ? ROAD_IN_RANGE : ROAD};
    }
    if (tile.x == TD_RIVER) {
        int flow = row + 7 * column - session->current.age / 12;
        return (td_cell){flow % 5 == 0 ? L'~' : L' ', RIPPLE, WATER};
    }
    bool has_tuft = (column * 7 + row * row * 13) % 23 == 0;
    return (td_cell){has_tuft ? L'"' : L' ', TUFT, in_range ? IN_RANGE : GRASS};
}

static void draw_ground(td_picture *picture, const td_session *session, td_tile cursor) {
    const td_side *own = &session->current.sides[session->side == 1];
    int32_t index = session->side == TD_NOBODY ? -1 : td_tower_at(own, cursor);
    float range = 0;
    if (index >= 0) {
        range = lockstep_fixed_to_float(td_range(own->towers[index].kind, own->towers[index].level));
    }
    for (int row = 0; row < TD_HEIGHT * TILE_ROWS; row++) {
        for (int column = 0; column < TD_WIDTH * TILE_COLUMNS; column++) {
            picture->cells[TD_FIELD_TOP + row][TD_FIELD_LEFT + column] =
                ground(session, cursor, range, column, row);
        }
    }
}

static void draw_buildings(td_picture *picture, const td_session *session, int32_t seat) {
    static const char *const ranks[TD_LEVEL_MAX] = {"", "²", "³"};
    const td_side *side = &session->current.sides[seat];
    bool has_fallen = session->match && side->lives == 0;
    put_sprite(picture, td_waypoint(seat, 0), td_side_colours[seat], CAMP);
    put_sprite(picture, td_waypoint(1 - seat, TD_WAYPOINTS - 1), td_side_colours[seat],
               has_fallen ? RUIN : CASTLE);
    for (int32_t i = 0; i < side->tower_count; i++) {
        const td_tower *tower = &side->towers[i];
        put_sprite(picture, tower->tile, TOWER_COLOURS[tower->kind], TOWERS[tower->kind]);
        put_at(picture, (point){(float)tower->tile.x + 0.3F, (float)tower->tile.y}, WHITE,
               ranks[tower->level - 1]);
    }
}

static void draw_soldiers(td_picture *picture, const td_side *before, const td_side *now, int32_t seat,
                          float alpha) {
    static const char *const gauges[] = {"▁", "▂", "▃", "▄", "▅", "▆"};
    static const uint8_t gauge_colours[] = {196, 202, 208, 220, 154, 118};
    for (int32_t i = now->soldier_count - 1; i >= 0; i--) {
        const td_soldier *soldier = &now->soldiers[i];
        const td_soldier *earlier = soldier; /* a newcomer has no earlier place */
        for (int32_t j = 0; j < before->soldier_count; j++) {
            earlier = before->soldiers[j].id == soldier->id ? &before->soldiers[j] : earlier;
        }
        point at = between(earlier->at, soldier->at, alpha);
        /* The logic has them in single file. Spread over the road, they hide each other less. */
        at.x += (float)(soldier->id % 3) * 0.25F - 0.375F;
        at.y += (float)(soldier->id % 2) * 0.5F - 0.25F;
        if (soldier->health < soldier->full_health) {
            int32_t level = soldier->health * 6 / soldier->full_health;
            put_at(picture, (point){at.x + 0.25F, at.y}, gauge_colours[level], gauges[level]);
        }
        uint8_t ink = soldier->health < earlier->health || soldier->chill > 0 ? WHITE : td_side_colours[seat];
        put_at(picture, at, ink, SOLDIERS[soldier->kind]);
    }
}

static void draw_bullets(td_picture *picture, const td_side *before, const td_side *now, float alpha) {
    for (int32_t i = 0; i < now->bullet_count; i++) {
        const td_bullet *bullet = &now->bullets[i];
        for (int32_t j = 0; j < before->bullet_count; j++) {
            if (before->bullets[j].id == bullet->id) {
                put_at(picture, between(before->bullets[j].at, bullet->at, alpha),
                       TOWER_COLOURS[bullet->kind], BULLETS[bullet->kind]);
            }
        }
    }
}

void td_draw_field(td_picture *picture, const td_session *session, float alpha, td_tile cursor) {
    draw_ground(picture, session, cursor);
    for (int32_t seat = 0; seat < TD_SIDES; seat++) {
        draw_soldiers(picture, &session->previous.sides[seat], &session->current.sides[seat], seat, alpha);
    }
    for (int32_t seat = 0; seat < TD_SIDES; seat++) {
        draw_bullets(picture, &session->previous.sides[seat], &session->current.sides[seat], alpha);
    }
    /* Last, since a cell holds one glyph: whatever passed over a building would cut a hole in it. */
    for (int32_t seat = 0; seat < TD_SIDES; seat++) {
        draw_buildings(picture, session, seat);
    }
}
