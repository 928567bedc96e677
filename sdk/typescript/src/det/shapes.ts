/**
 * Whether circles and upright boxes meet. Touching counts, and a radius of 0 is a point. A circle with a negative
 * radius, and a box with min above max, meet nothing.
 */
import { resized, shifted, squared } from "./extent.js";
import type { Extent } from "./extent.js";
import { clamp, max } from "./fixed.js";
import type { Fixed } from "./fixed.js";
import type { Vec2 } from "./vec2.js";
import { bitLength, magnitude, ONE, roundOff, signed, squareRoot } from "./wide.js";

const DIRECTION_BITS = 62n;

export interface Circle {
    readonly centre: Vec2;
    readonly radius: Fixed;
}

export interface Box {
    readonly min: Vec2;
    readonly max: Vec2;
}

/** Of a sweep, as an exact fraction of the motion. */
type Moment = readonly [travelled: bigint, whole: bigint];

function isBefore(a: Moment, b: Moment): boolean {
    return a[0] * b[1] < b[0] * a[1];
}

function between(a: Vec2, b: Vec2): Extent {
    return [magnitude(a.x - b.x), magnitude(a.y - b.y), 0n];
}

function isEmpty(box: Box): boolean {
    return box.min.x > box.max.x || box.min.y > box.max.y;
}

export function circlesOverlap(a: Circle, b: Circle): boolean {
    const radii = a.radius + b.radius;
    return a.radius >= 0n && b.radius >= 0n && squared(between(a.centre, b.centre)) <= radii * radii;
}

export function boxesOverlap(a: Box, b: Box): boolean {
    const meet = a.min.x <= b.max.x && b.min.x <= a.max.x && a.min.y <= b.max.y && b.min.y <= a.max.y;
    return meet && !isEmpty(a) && !isEmpty(b);
}

export function circleBoxOverlap(circle: Circle, box: Box): boolean {
    const { x, y } = circle.centre;
    const nearest = { x: clamp(x, box.min.x, box.max.x), y: clamp(y, box.min.y, box.max.y) };
    return !isEmpty(box) && circlesOverlap(circle, { centre: nearest, radius: 0n });
}

/**
 * The part of the motion before the two first touch, from 0 to 1 and rounded down, or undefined if they never do.
 * If both move, pass the difference of their motions.
 */
export function circlesSweep(moving: Circle, motion: Vec2, still: Circle): Fixed | undefined {
    if (circlesOverlap(moving, still)) {
        return 0n;
    }
    if (moving.radius < 0n || still.radius < 0n) {
        return undefined;
    }
    const [apartX, apartY] = between(moving.centre, still.centre);
    const way: Extent = [magnitude(motion.x), magnitude(motion.y), 0n];
    const [headingX, headingY] = resized(way, 1n << DIRECTION_BITS);
    const radii = moving.radius + still.radius;

    // All lengths are scaled alike, until the largest has 62 bits. The axes are mirrored to make the motion positive.
    const shift = 62n - bitLength(apartX | apartY | way[0] | way[1] | radii);
    const x = signed(still.centre.x < moving.centre.x !== motion.x < 0n, apartX << shift);
    const y = signed(still.centre.y < moving.centre.y !== motion.y < 0n, apartY << shift);
    const reach = radii << shift;
    const length = squareRoot(squared(shifted(way, shift)));

    // Where the still centre lies, seen along the motion.
    const ahead = roundOff(x * headingX + y * headingY, DIRECTION_BITS);
    const aside = magnitude(roundOff(x * headingY - y * headingX, DIRECTION_BITS));
    if (length === 0n || ahead <= 0n || aside > reach) {
        return undefined;
    }
    const travelled = max(ahead - squareRoot(reach * reach - aside * aside), 0n);
    return travelled <= length ? (travelled * ONE) / length : undefined;
}

/** The same for boxes, and exact. */
export function boxesSweep(moving: Box, motion: Vec2, still: Box): Fixed | undefined {
    let enter: Moment = [0n, 1n];
    let leave: Moment = [1n, 1n];
    for (const axis of ["x", "y"] as const) {
        // They overlap on this axis while the distance moved lies between these two.
        const least = still.min[axis] - moving.max[axis];
        const most = still.max[axis] - moving.min[axis];
        const speed = magnitude(motion[axis]);
        if (speed === 0n && (least > 0n || most < 0n)) {
            return undefined;
        }
        const first: Moment = [motion[axis] > 0n ? least : -most, speed];
        const last: Moment = [motion[axis] > 0n ? most : -least, speed];
        enter = speed > 0n && isBefore(enter, first) ? first : enter;
        leave = speed > 0n && isBefore(last, leave) ? last : leave;
    }
    return isEmpty(moving) || isEmpty(still) || isBefore(leave, enter) ? undefined : (enter[0] * ONE) / enter[1];
}
