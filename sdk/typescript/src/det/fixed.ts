/**
 * Q32.32 fixed point: a bigint that counts steps of 2^-32, from -2,147,483,648 to one step under 2,147,483,648.
 *
 * Unless a comment says otherwise, a result is the exact one, rounded to the nearest step with a tie away from
 * zero, and saturates at MIN or MAX. Compare with the language's own operators; + and - are right too where they
 * cannot leave the range.
 */
import { divideNearest, magnitude, ONE, roundOff, saturate, signed, squareRoot } from "./wide.js";

export { format, parse } from "./decimal.js";
export { pow } from "./power.js";
export { acos, asin, atan2, cos, sin, tan } from "./trig.js";
export { MAX, MIN, ONE } from "./wide.js";

export type Fixed = bigint;

export const HALF: Fixed = ONE / 2n;
export const PI: Fixed = 13493037705n;
export const HALF_PI: Fixed = 6746518852n;
export const TWO_PI: Fixed = 26986075409n;

/** Throws a RangeError for a number that is not whole. */
export function fromInt(whole: number): Fixed {
    return saturate(BigInt(whole) * ONE);
}

/** Of whole numbers. A denominator of 0 is treated as in div(). */
export function fromRatio(numerator: number | bigint, denominator: number | bigint): Fixed {
    return div(BigInt(numerator), BigInt(denominator));
}

/** Rounds down: -0.5 gives -1. */
export function toInt(value: Fixed): number {
    return Number(value >> 32n);
}

/** For drawing only: nothing computed from it may return to the game's state. */
export function toNumber(value: Fixed): number {
    return Number(value) / 2 ** 32;
}

export function add(a: Fixed, b: Fixed): Fixed {
    return saturate(a + b);
}

export function sub(a: Fixed, b: Fixed): Fixed {
    return saturate(a - b);
}

export function mul(a: Fixed, b: Fixed): Fixed {
    return saturate(roundOff(a * b, 32n));
}

/** a / 0 saturates with the sign of a, and 0 / 0 is 0. */
export function div(a: Fixed, b: Fixed): Fixed {
    return a === 0n ? 0n : signed(a < 0n !== b < 0n, divideNearest(magnitude(a) * ONE, magnitude(b)));
}

/** Exact, with the sign of a. If b is 0, it is a. */
export function rem(a: Fixed, b: Fixed): Fixed {
    return b === 0n ? a : a % b;
}

export function neg(value: Fixed): Fixed {
    return saturate(-value);
}

export function abs(value: Fixed): Fixed {
    return saturate(magnitude(value));
}

export function floor(value: Fixed): Fixed {
    return value & -ONE;
}

export function ceil(value: Fixed): Fixed {
    return saturate(-floor(-value));
}

export function round(value: Fixed): Fixed {
    return saturate(roundOff(value, 32n) * ONE);
}

export function min(a: Fixed, b: Fixed): Fixed {
    return a < b ? a : b;
}

export function max(a: Fixed, b: Fixed): Fixed {
    return a > b ? a : b;
}

/** If low is above high, it is low. */
export function clamp(value: Fixed, low: Fixed, high: Fixed): Fixed {
    return max(min(value, high), low);
}

/** from + (to - from) * t. The product is rounded, and only the sum saturates. */
export function lerp(from: Fixed, to: Fixed, t: Fixed): Fixed {
    return saturate(from + roundOff((to - from) * t, 32n));
}

/** The nearest step to the true root; 0 for a negative value. */
export function sqrt(value: Fixed): Fixed {
    return value <= 0n ? 0n : squareRoot(value * ONE);
}
