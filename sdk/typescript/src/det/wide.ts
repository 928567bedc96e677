/** Whole numbers of any size, rounded as the C kit rounds them. "Size" is a magnitude, never negative. */

export const ONE = 1n << 32n;
export const MIN = -(1n << 63n);
export const MAX = (1n << 63n) - 1n;

export function u64(value: bigint): bigint {
    return BigInt.asUintN(64, value);
}

export function magnitude(value: bigint): bigint {
    return value < 0n ? -value : value;
}

export function saturate(value: bigint): bigint {
    return BigInt.asIntN(64, value) === value ? value : value > 0n ? MAX : MIN;
}

/** Saturated. */
export function signed(negative: boolean, size: bigint): bigint {
    return saturate(negative ? -size : size);
}

/** value / 2^bits to the nearest, a tie away from zero. */
export function roundOff(value: bigint, bits: bigint): bigint {
    const half = 1n << (bits - 1n);
    return value < 0n ? -((half - value) >> bits) : (value + half) >> bits;
}

/** Of sizes, a tie upwards. Dividing by 0 gives more than any result can hold. */
export function divideNearest(dividend: bigint, divisor: bigint): bigint {
    return divisor === 0n ? 1n << 64n : (dividend + (divisor >> 1n)) / divisor;
}

/** Of a size below 2^64; 0 for 0. */
export function bitLength(size: bigint): bigint {
    const high = Number(size >> 32n);
    return BigInt(high ? 64 - Math.clz32(high) : 32 - Math.clz32(Number(size)));
}

/** To the nearest. Floating point only gives a first guess, from which Newton's method falls to the exact floor. */
export function squareRoot(size: bigint): bigint {
    if (size === 0n) {
        return 0n;
    }
    let root = BigInt(Math.ceil(Math.sqrt(Number(size))));
    do {
        root = (root + size / root) >> 1n;
    } while (root * root > size);
    return size - root * root > root ? root + 1n : root;
}
