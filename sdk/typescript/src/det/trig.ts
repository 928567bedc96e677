/**
 * Taylor series on a small range, carried with about 30 bits more than the result keeps. Angles are in radians,
 * and each result is less than a step from the true one. "Qn" is a number with n bits of fraction.
 */
import { bitLength, divideNearest, magnitude, ONE, roundOff, signed, squareRoot, u64 } from "./wide.js";

const ONE_Q63 = 1n << 63n;
const PI_Q62 = 0xc90fdaa22168c235n;
const QUARTER_TURN = 1n << 62n;
const HALF_TURN = 2n * QUARTER_TURN;
const TURNS_PER_RADIAN_Q128 = 0x28be60db9391054a7f09d5f47d4d3770n;

// atan(0 / 8) to atan(8 / 8) in Q62.
const ARCTANGENT_OF_EIGHTHS = [
    0x0000000000000000n,
    0x07f56ea6ab0bdb72n,
    0x0fadbafc96406eb1n,
    0x16f61941e4def08en,
    0x1dac670561bb4f69n,
    0x23c01757bdfd67e7n,
    0x292f1f464d3dc249n,
    0x2e014f8af08c679dn,
    0x3243f6a8885a308dn,
];

function factorial(count: number): bigint {
    return count < 2 ? 1n : BigInt(count) * factorial(count - 1);
}

function termsOf(count: number, divisor: (index: number) => bigint): bigint[] {
    return Array.from({ length: count }, (_, index) => ONE_Q63 / divisor(index));
}

const SINE_TERMS = termsOf(9, (index) => factorial(2 * index + 1));
const COSINE_TERMS = termsOf(9, (index) => factorial(2 * index));
const ARCTANGENT_TERMS = termsOf(7, (index) => BigInt(2 * index + 1));

function mulHigh(a: bigint, b: bigint): bigint {
    return (a * b) >> 64n;
}

/** terms[0] - terms[1] x^2 + terms[2] x^4 - ... in Q63, for x in Q64. */
function series(terms: readonly bigint[], x: bigint): bigint {
    const square = mulHigh(x, x);
    return terms.reduceRight((sum, term) => term - mulHigh(sum, square), 0n);
}

/** The part of a turn, in Q64, that |angle| goes beyond its whole turns. */
function phaseOf(angle: bigint): bigint {
    return u64((magnitude(angle) * TURNS_PER_RADIAN_Q128) >> 96n);
}

/** |sin| in Q63. Symmetry leaves at most an eighth of a turn, from a zero or from a peak. */
function sineSize(phase: bigint): bigint {
    const inHalf = phase % HALF_TURN;
    const fromZero = inHalf > QUARTER_TURN ? HALF_TURN - inHalf : inHalf;
    const isNearZero = fromZero <= QUARTER_TURN / 2n;
    const radians = ((isNearZero ? fromZero : QUARTER_TURN - fromZero) * PI_Q62) >> 61n;
    return isNearZero ? mulHigh(series(SINE_TERMS, radians), radians) : series(COSINE_TERMS, radians);
}

function isSineNegative(phase: bigint): boolean {
    return u64(phase) >= HALF_TURN;
}

function sineOf(phase: bigint, mirrored: boolean): bigint {
    return signed(isSineNegative(phase) !== mirrored, roundOff(sineSize(phase), 31n));
}

export function sin(angle: bigint): bigint {
    return sineOf(phaseOf(angle), angle < 0n);
}

export function cos(angle: bigint): bigint {
    return sineOf(phaseOf(angle) + QUARTER_TURN, false);
}

/** Beyond 10,000 from zero, nine digits are right. */
export function tan(angle: bigint): bigint {
    const phase = phaseOf(angle);
    const isFalling = isSineNegative(phase) !== isSineNegative(phase + QUARTER_TURN);
    return signed(isFalling !== angle < 0n, divideNearest(sineSize(phase) * ONE, sineSize(phase + QUARTER_TURN)));
}

/** atan(rise / run) in Q62, for rise <= run. Turning back by a tabled angle leaves a slope under 1 / 8. */
function arctangent(rise: bigint, run: bigint): bigint {
    if (run === 0n) {
        return 0n;
    }
    const shift = 60n - bitLength(run);
    rise <<= shift;
    run <<= shift;
    const eighths = (8n * rise) / run;
    const slope = ((8n * rise - eighths * run) << 64n) / (8n * run + eighths * rise);
    return (ARCTANGENT_OF_EIGHTHS[Number(eighths)] ?? 0n) + mulHigh(series(ARCTANGENT_TERMS, slope), slope) / 2n;
}

/** From -pi to pi. With y at 0, it is pi for a negative x and otherwise 0. */
export function atan2(y: bigint, x: bigint): bigint {
    const [rise, run] = [magnitude(y), magnitude(x)];
    const angle = rise <= run ? arctangent(rise, run) : PI_Q62 / 2n - arctangent(run, rise);
    return signed(y < 0n, roundOff(x < 0n ? PI_Q62 - angle : angle, 30n));
}

/** The legs, in Q62, of a right triangle whose hypotenuse is 1. */
function legsOf(value: bigint): [given: bigint, other: bigint] {
    const leg = (value > ONE ? ONE : value < -ONE ? -ONE : value) << 30n;
    return [leg, squareRoot((1n << 124n) - leg * leg)];
}

/** Clamps its argument to -1 to 1, as acos() does. */
export function asin(sine: bigint): bigint {
    const [rise, run] = legsOf(sine);
    return atan2(rise, run);
}

export function acos(cosine: bigint): bigint {
    const [run, rise] = legsOf(cosine);
    return atan2(rise, run);
}
