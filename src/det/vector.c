#include <lockstep/det/vector.h>

#include "extent.h"
#include "products.h"

static const lockstep_vec3 origin = {0, 0, 0};

lockstep_vec3 lockstep_vec3_add(lockstep_vec3 a, lockstep_vec3 b) {
    return (lockstep_vec3){lockstep_fixed_add(a.x, b.x), lockstep_fixed_add(a.y, b.y),
                           lockstep_fixed_add(a.z, b.z)};
}

lockstep_vec3 lockstep_vec3_sub(lockstep_vec3 a, lockstep_vec3 b) {
    return (lockstep_vec3){lockstep_fixed_sub(a.x, b.x), lockstep_fixed_sub(a.y, b.y),
                           lockstep_fixed_sub(a.z, b.z)};
}

lockstep_vec3 lockstep_vec3_scale(lockstep_vec3 vector, lockstep_fixed factor) {
    return (lockstep_vec3){lockstep_fixed_mul(vector.x, factor), lockstep_fixed_mul(vector.y, factor),
                           lockstep_fixed_mul(vector.z, factor)};
}

lockstep_fixed lockstep_vec3_dot(lockstep_vec3 a, lockstep_vec3 b) {
    ls_products sum = {{0, 0}, {0, 0}};
    ls_products_add(&sum, a.x, b.x);
    ls_products_add(&sum, a.y, b.y);
    ls_products_add(&sum, a.z, b.z);
    return ls_products_round(sum, 32);
}

lockstep_vec3 lockstep_vec3_cross(lockstep_vec3 a, lockstep_vec3 b) {
    return (lockstep_vec3){lockstep_vec2_cross((lockstep_vec2){a.y, a.z}, (lockstep_vec2){b.y, b.z}),
                           lockstep_vec2_cross((lockstep_vec2){a.z, a.x}, (lockstep_vec2){b.z, b.x}),
                           lockstep_vec2_cross((lockstep_vec2){a.x, a.y}, (lockstep_vec2){b.x, b.y})};
}

lockstep_fixed lockstep_vec3_length(lockstep_vec3 vector) {
    return lockstep_vec3_distance(origin, vector);
}

lockstep_fixed lockstep_vec3_distance(lockstep_vec3 a, lockstep_vec3 b) {
    ls_extent extent = ls_extent_between(a, b);
    return ls_extent_bit_length(extent) == 64 ? LOCKSTEP_FIXED_MAX
                                              : ls_signed(false, ls_extent_length(extent));
}

lockstep_vec3 lockstep_vec3_normalise(lockstep_vec3 vector) {
    ls_extent unit = ls_extent_resize(ls_extent_between(origin, vector), LS_ONE);
    return (lockstep_vec3){ls_signed(vector.x < 0, unit.x), ls_signed(vector.y < 0, unit.y),
                           ls_signed(vector.z < 0, unit.z)};
}

lockstep_vec3 lockstep_vec3_lerp(lockstep_vec3 from, lockstep_vec3 to, lockstep_fixed t) {
    return (lockstep_vec3){lockstep_fixed_lerp(from.x, to.x, t), lockstep_fixed_lerp(from.y, to.y, t),
                           lockstep_fixed_lerp(from.z, to.z, t)};
}

static lockstep_fixed approach(lockstep_fixed from, lockstep_fixed to, uint64_t amount) {
    return amount >= ls_gap(from, to) ? to : ls_offset(from, to < from, amount);
}

lockstep_vec3 lockstep_vec3_move_towards(lockstep_vec3 from, lockstep_vec3 to, lockstep_fixed reach) {
    if (reach <= 0) {
        return from;
    }
    ls_extent way = ls_extent_between(from, to);
    if (ls_extent_within(way, (uint64_t)reach)) {
        return to;
    }
    ls_extent move = ls_extent_resize(way, (uint64_t)reach);
    return (lockstep_vec3){approach(from.x, to.x, move.x), approach(from.y, to.y, move.y),
                           approach(from.z, to.z, move.z)};
}

/* ---- Two dimensions: where there is more to do than one call a part, three with z at 0 ---- */

static lockstep_vec3 lift(lockstep_vec2 vector) {
    return (lockstep_vec3){vector.x, vector.y, 0};
}

static lockstep_vec2 flatten(lockstep_vec3 vector) {
    return (lockstep_vec2){vector.x, vector.y};
}

lockstep_vec2 lockstep_vec2_add(lockstep_vec2 a, lockstep_vec2 b) {
    return (lockstep_vec2){lockstep_fixed_add(a.x, b.x), lockstep_fixed_add(a.y, b.y)};
}

lockstep_vec2 lockstep_vec2_sub(lockstep_vec2 a, lockstep_vec2 b) {
    return (lockstep_vec2){lockstep_fixed_sub(a.x, b.x), lockstep_fixed_sub(a.y, b.y)};
}

lockstep_vec2 lockstep_vec2_scale(lockstep_vec2 vector, lockstep_fixed factor) {
    return (lockstep_vec2){lockstep_fixed_mul(vector.x, factor), lockstep_fixed_mul(vector.y, factor)};
}

lockstep_fixed lockstep_vec2_dot(lockstep_vec2 a, lockstep_vec2 b) {
    return lockstep_vec3_dot(lift(a), lift(b));
}

lockstep_fixed lockstep_vec2_cross(lockstep_vec2 a, lockstep_vec2 b) {
    ls_products sum = {{0, 0}, {0, 0}};
    ls_products_add(&sum, a.x, b.y);
    ls_products_sub(&sum, a.y, b.x);
    return ls_products_round(sum, 32);
}

lockstep_fixed lockstep_vec2_length(lockstep_vec2 vector) {
    return lockstep_vec3_length(lift(vector));
}

lockstep_fixed lockstep_vec2_distance(lockstep_vec2 a, lockstep_vec2 b) {
    return lockstep_vec3_distance(lift(a), lift(b));
}

lockstep_vec2 lockstep_vec2_normalise(lockstep_vec2 vector) {
    return flatten(lockstep_vec3_normalise(lift(vector)));
}

lockstep_vec2 lockstep_vec2_lerp(lockstep_vec2 from, lockstep_vec2 to, lockstep_fixed t) {
    return (lockstep_vec2){lockstep_fixed_lerp(from.x, to.x, t), lockstep_fixed_lerp(from.y, to.y, t)};
}

lockstep_vec2 lockstep_vec2_move_towards(lockstep_vec2 from, lockstep_vec2 to, lockstep_fixed reach) {
    return flatten(lockstep_vec3_move_towards(lift(from), lift(to), reach));
}
