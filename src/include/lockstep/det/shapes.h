/* Whether circles and upright boxes meet. A shape includes its edge, so touching counts. A radius of 0 is a
 * point. A circle with a negative radius, and a box with min above max, meet nothing. */
#ifndef LOCKSTEP_DET_SHAPES_H
#define LOCKSTEP_DET_SHAPES_H

#include <lockstep/det/vector.h>

typedef struct lockstep_circle {
    lockstep_vec2 centre;
    lockstep_fixed radius;
} lockstep_circle;

typedef struct lockstep_box {
    lockstep_vec2 min, max;
} lockstep_box;

/* All three are exact. */
LOCKSTEP_DET_API bool lockstep_circles_overlap(lockstep_circle a, lockstep_circle b);
LOCKSTEP_DET_API bool lockstep_boxes_overlap(lockstep_box a, lockstep_box b);
LOCKSTEP_DET_API bool lockstep_circle_box_overlap(lockstep_circle circle, lockstep_box box);

/* Whether `moving` meets `still` anywhere on its way by `motion`, however fast it goes. If so, *time is the
 * part of the motion before they first touch, from 0 to 1 and rounded down; otherwise it is untouched. `time`
 * may be NULL. If both move, pass the difference of their motions.
 *
 * Boxes are exact. Circles may act as if larger or smaller by 2^-56 of the longest length involved. */
LOCKSTEP_DET_API bool lockstep_circles_sweep(lockstep_circle moving, lockstep_vec2 motion,
                                             lockstep_circle still, lockstep_fixed *time);
LOCKSTEP_DET_API bool lockstep_boxes_sweep(lockstep_box moving, lockstep_vec2 motion, lockstep_box still,
                                           lockstep_fixed *time);

#endif
