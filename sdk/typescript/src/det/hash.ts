/**
 * A hash of the game's state, fed one value at a time: each function takes the hash so far and gives the next.
 * Every integer counts as 64 bits. It finds accidents; it is not cryptographic.
 */
import type { Random } from "./random.js";
import type { Vec2 } from "./vec2.js";
import type { Vec3 } from "./vec3.js";
import { u64 } from "./wide.js";

export const START = 0n;

/** The first output of SplitMix64 when seeded with hash ^ value. Throws a RangeError for a number that is not whole. */
export function uint(hash: bigint, value: bigint | number): bigint {
    hash = u64((hash ^ BigInt(value)) + 0x9e3779b97f4a7c15n);
    hash = u64((hash ^ (hash >> 30n)) * 0xbf58476d1ce4e5b9n);
    hash = u64((hash ^ (hash >> 27n)) * 0x94d049bb133111ebn);
    return hash ^ (hash >> 31n);
}

// A negative value counts as its two's complement.
export { uint as fixed, uint as int };

export function bool(hash: bigint, value: boolean): bigint {
    return uint(hash, value ? 1n : 0n);
}

export function vec2(hash: bigint, { x, y }: Vec2): bigint {
    return uint(uint(hash, x), y);
}

export function vec3(hash: bigint, vector: Vec3): bigint {
    return uint(vec2(hash, vector), vector.z);
}

export function random(hash: bigint, { state, increment }: Random): bigint {
    return uint(uint(hash, state), increment);
}

/** The size, then little-endian words of 8 bytes, the last one filled with zeros. */
export function bytes(hash: bigint, data: Uint8Array): bigint {
    const padded = new Uint8Array(Math.ceil(data.length / 8) * 8);
    const words = new DataView(padded.buffer);
    padded.set(data);
    hash = uint(hash, data.length);
    for (let at = 0; at < padded.length; at += 8) {
        hash = uint(hash, words.getBigUint64(at, true));
    }
    return hash;
}
