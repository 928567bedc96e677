/** Integer powers. The factors keep 64 significant bits, since in Q32.32 a small one would lose nearly all. */
import { bitLength, magnitude, MAX, ONE, roundOff, signed } from "./wide.js";

const TOP_BIT = 1n << 63n;
const DIGITS_MAX = (1n << 64n) - 1n;

/** digits * 2^scale, with the top bit of 64 digits set. */
interface Factor {
    readonly digits: bigint;
    readonly scale: bigint;
}

function multiply(a: Factor, b: Factor): Factor {
    const product = a.digits * b.digits;
    const dropped = product >> 64n >= TOP_BIT ? 64n : 63n;
    return { digits: product >> dropped, scale: a.scale + b.scale + dropped };
}

/** A power of two comes out one short in its last bit, which the final rounding makes up. */
function invert({ digits, scale }: Factor): Factor {
    return { digits: digits === TOP_BIT ? DIGITS_MAX : (TOP_BIT << 64n) / digits, scale: -127n - scale };
}

function toSteps({ digits, scale }: Factor): bigint {
    const dropped = -32n - scale;
    return dropped < 1n ? DIGITS_MAX : dropped > 64n ? 0n : roundOff(digits, dropped);
}

/**
 * For a whole exponent. Off by at most half a step plus |exponent| * 2^-62 of the result. Anything to the power 0
 * is 1, and 0 to a negative power is MAX.
 */
export function pow(base: bigint, exponent: number): bigint {
    const count = magnitude(BigInt(exponent));
    if (count === 0n || base === 0n) {
        return count === 0n ? ONE : exponent < 0 ? MAX : 0n;
    }
    const shift = 64n - bitLength(magnitude(base));
    let square = { digits: magnitude(base) << shift, scale: -32n - shift };
    let result = { digits: TOP_BIT, scale: -63n };
    for (let rest = count; rest > 0n; rest >>= 1n) {
        result = rest & 1n ? multiply(result, square) : result;
        square = multiply(square, square);
    }
    return signed(base < 0n && count % 2n === 1n, toSteps(exponent < 0 ? invert(result) : result));
}
