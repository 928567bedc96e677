/** Products and squares are kept whole: only the result is rounded and saturated. */
import { resized, squared } from "./extent.js";
import type { Extent } from "./extent.js";
import * as fixed from "./fixed.js";
import type { Fixed } from "./fixed.js";
import { magnitude, ONE, roundOff, saturate, signed, squareRoot } from "./wide.js";

export interface Vec3 {
    readonly x: Fixed;
    readonly y: Fixed;
    readonly z: Fixed;
}

export const ZERO: Vec3 = Object.freeze({ x: 0n, y: 0n, z: 0n });

function between(a: Vec3, b: Vec3): Extent {
    return [magnitude(a.x - b.x), magnitude(a.y - b.y), magnitude(a.z - b.z)];
}

function fromProducts(sum: bigint): Fixed {
    return saturate(roundOff(sum, 32n));
}

export function add(a: Vec3, b: Vec3): Vec3 {
    return { x: fixed.add(a.x, b.x), y: fixed.add(a.y, b.y), z: fixed.add(a.z, b.z) };
}

export function sub(a: Vec3, b: Vec3): Vec3 {
    return { x: fixed.sub(a.x, b.x), y: fixed.sub(a.y, b.y), z: fixed.sub(a.z, b.z) };
}

export function scale({ x, y, z }: Vec3, factor: Fixed): Vec3 {
    return { x: fixed.mul(x, factor), y: fixed.mul(y, factor), z: fixed.mul(z, factor) };
}

export function dot(a: Vec3, b: Vec3): Fixed {
    return fromProducts(a.x * b.x + a.y * b.y + a.z * b.z);
}

export function cross(a: Vec3, b: Vec3): Vec3 {
    return {
        x: fromProducts(a.y * b.z - a.z * b.y),
        y: fromProducts(a.z * b.x - a.x * b.z),
        z: fromProducts(a.x * b.y - a.y * b.x),
    };
}

export function length(vector: Vec3): Fixed {
    return distance(ZERO, vector);
}

export function distance(a: Vec3, b: Vec3): Fixed {
    return saturate(squareRoot(squared(between(a, b))));
}

/** Each part is less than a step from the true one. The zero vector stays zero. */
export function normalise(vector: Vec3): Vec3 {
    const [x, y, z] = resized(between(ZERO, vector), ONE);
    return { x: signed(vector.x < 0n, x), y: signed(vector.y < 0n, y), z: signed(vector.z < 0n, z) };
}

export function lerp(from: Vec3, to: Vec3, t: Fixed): Vec3 {
    return { x: fixed.lerp(from.x, to.x, t), y: fixed.lerp(from.y, to.y, t), z: fixed.lerp(from.z, to.z, t) };
}

function approach(from: Fixed, to: Fixed, amount: bigint): Fixed {
    return fixed.clamp(to, from - amount, from + amount);
}

/** Goes `reach` along the straight line, never past `to`, and gives exactly `to` once that is within reach. */
export function moveTowards(from: Vec3, to: Vec3, reach: Fixed): Vec3 {
    const way = between(from, to);
    if (reach <= 0n || squared(way) <= reach * reach) {
        return { ...(reach <= 0n ? from : to) };
    }
    const [x, y, z] = resized(way, reach);
    return { x: approach(from.x, to.x, x), y: approach(from.y, to.y, y), z: approach(from.z, to.z, z) };
}
