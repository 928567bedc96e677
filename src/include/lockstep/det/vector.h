/* Vectors of fixed-point numbers. Products and squares are kept whole, so a long vector does not overflow in
 * them and a short one does not vanish: only the result is rounded and saturated, as in fixed.h. */
#ifndef LOCKSTEP_DET_VECTOR_H
#define LOCKSTEP_DET_VECTOR_H

#include <lockstep/det/fixed.h>

typedef struct lockstep_vec2 {
    lockstep_fixed x, y;
} lockstep_vec2;

typedef struct lockstep_vec3 {
    lockstep_fixed x, y, z;
} lockstep_vec3;

LOCKSTEP_DET_API lockstep_vec2 lockstep_vec2_add(lockstep_vec2 a, lockstep_vec2 b);
LOCKSTEP_DET_API lockstep_vec2 lockstep_vec2_sub(lockstep_vec2 a, lockstep_vec2 b);
LOCKSTEP_DET_API lockstep_vec2 lockstep_vec2_scale(lockstep_vec2 vector, lockstep_fixed factor);
LOCKSTEP_DET_API lockstep_fixed lockstep_vec2_dot(lockstep_vec2 a, lockstep_vec2 b);
/* a.x * b.y - a.y * b.x */
LOCKSTEP_DET_API lockstep_fixed lockstep_vec2_cross(lockstep_vec2 a, lockstep_vec2 b);
LOCKSTEP_DET_API lockstep_fixed lockstep_vec2_length(lockstep_vec2 vector);
LOCKSTEP_DET_API lockstep_fixed lockstep_vec2_distance(lockstep_vec2 a, lockstep_vec2 b);
/* Each part is less than a step from the true one. The zero vector stays zero. */
LOCKSTEP_DET_API lockstep_vec2 lockstep_vec2_normalise(lockstep_vec2 vector);
LOCKSTEP_DET_API lockstep_vec2 lockstep_vec2_lerp(lockstep_vec2 from, lockstep_vec2 to, lockstep_fixed t);
/* Goes `reach` along the straight line, never past `to`, and returns exactly `to` once that is within reach.
 * Any reach above 0 makes progress, and one below counts as 0. Each part is off by at most half a step plus
 * 2^-59 of the reach. */
LOCKSTEP_DET_API lockstep_vec2 lockstep_vec2_move_towards(lockstep_vec2 from, lockstep_vec2 to,
                                                          lockstep_fixed reach);

/* The same in three dimensions. */
LOCKSTEP_DET_API lockstep_vec3 lockstep_vec3_add(lockstep_vec3 a, lockstep_vec3 b);
LOCKSTEP_DET_API lockstep_vec3 lockstep_vec3_sub(lockstep_vec3 a, lockstep_vec3 b);
LOCKSTEP_DET_API lockstep_vec3 lockstep_vec3_scale(lockstep_vec3 vector, lockstep_fixed factor);
LOCKSTEP_DET_API lockstep_fixed lockstep_vec3_dot(lockstep_vec3 a, lockstep_vec3 b);
LOCKSTEP_DET_API lockstep_vec3 lockstep_vec3_cross(lockstep_vec3 a, lockstep_vec3 b);
LOCKSTEP_DET_API lockstep_fixed lockstep_vec3_length(lockstep_vec3 vector);
LOCKSTEP_DET_API lockstep_fixed lockstep_vec3_distance(lockstep_vec3 a, lockstep_vec3 b);
LOCKSTEP_DET_API lockstep_vec3 lockstep_vec3_normalise(lockstep_vec3 vector);
LOCKSTEP_DET_API lockstep_vec3 lockstep_vec3_lerp(lockstep_vec3 from, lockstep_vec3 to, lockstep_fixed t);
LOCKSTEP_DET_API lockstep_vec3 lockstep_vec3_move_towards(lockstep_vec3 from, lockstep_vec3 to,
                                                          lockstep_fixed reach);

#endif
