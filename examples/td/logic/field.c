/* The map: two roads, each the other turned by half a circle, and where towers may stand. */
#include "game.h"

static const td_tile ROAD[TD_WAYPOINTS] = {{8, 1}, {11, 1}, {11, 6}, {14, 6}, {14, 1}, {17, 1}, {17, 6}};

td_tile td_waypoint(int32_t side, int32_t index) {
    td_tile tile = ROAD[index];
    return side == 0 ? tile : (td_tile){TD_WIDTH - 1 - tile.x, TD_HEIGHT - 1 - tile.y};
}

static bool is_between(int32_t value, int32_t a, int32_t b) {
    return (value >= a && value <= b) || (value >= b && value <= a);
}

bool td_is_road(int32_t side, td_tile tile) {
    for (int32_t i = 1; i < TD_WAYPOINTS; i++) {
        td_tile from = td_waypoint(side, i - 1);
        td_tile to = td_waypoint(side, i);
        if (is_between(tile.x, from.x, to.x) && is_between(tile.y, from.y, to.y)) {
            return true;
        }
    }
    return false;
}

lockstep_vec2 td_centre(td_tile tile) {
    return (lockstep_vec2){lockstep_fixed_from_int(tile.x), lockstep_fixed_from_int(tile.y)};
}

int32_t td_tower_at(const td_side *side, td_tile tile) {
    for (int32_t i = 0; i < side->tower_count; i++) {
        if (side->towers[i].tile.x == tile.x && side->towers[i].tile.y == tile.y) {
            return i;
        }
    }
    return -1;
}

bool td_can_build(const td_game *game, int32_t side, td_tile tile) {
    const td_side *own = &game->sides[side];
    int32_t left = side == 0 ? 0 : TD_RIVER + 1;
    return is_between(tile.x, left, left + TD_RIVER - 1) && is_between(tile.y, 0, TD_HEIGHT - 1) &&
           !td_is_road(0, tile) && !td_is_road(1, tile) && td_tower_at(own, tile) < 0 &&
           own->tower_count < TD_LIST_MAX;
}

lockstep_fixed td_range(int32_t kind, int32_t level) {
    return lockstep_fixed_from_ratio(td_tower_kinds[kind].range + 3 * (level - 1), 10);
}
