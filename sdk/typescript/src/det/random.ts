import type { Fixed } from "./fixed.js";
import { ONE, u64 } from "./wide.js";

const MULTIPLIER = 6364136223846793005n;
const SAVED_SIZE = 16;

/**
 * Seeded random numbers: O'Neill's PCG32. It is part of the game's state, so copy, hash and save it with the rest.
 * Not for secrets. Ranges have no bias; an empty one gives its lower end and draws nothing.
 */
export class Random {
    /** Any two values of 64 bits are a working generator. */
    constructor(
        public state: bigint,
        readonly increment: bigint,
    ) {}

    /** One seed gives a different sequence for each stream below 2^63. */
    static seed(seed: bigint, stream = 0n): Random {
        const increment = u64((stream << 1n) | 1n);
        return new Random(u64((increment + seed) * MULTIPLIER + increment), increment);
    }

    static load(bytes: Uint8Array): Random {
        if (bytes.length !== SAVED_SIZE) {
            throw new RangeError(`a saved generator has ${SAVED_SIZE} bytes, not ${bytes.length}`);
        }
        const view = new DataView(bytes.buffer, bytes.byteOffset, SAVED_SIZE);
        return new Random(view.getBigUint64(0, true), view.getBigUint64(8, true));
    }

    /** The state and then the increment, little-endian. */
    save(): Uint8Array {
        const view = new DataView(new ArrayBuffer(SAVED_SIZE));
        view.setBigUint64(0, this.state, true);
        view.setBigUint64(8, this.increment, true);
        return new Uint8Array(view.buffer);
    }

    clone(): Random {
        return new Random(this.state, this.increment);
    }

    u32(): number {
        const { state } = this;
        this.state = u64(state * MULTIPLIER + (this.increment | 1n));
        const mixed = Number(BigInt.asUintN(32, ((state >> 18n) ^ state) >> 27n));
        const rotation = Number(state >> 59n);
        return ((mixed >>> rotation) | (mixed << -rotation)) >>> 0;
    }

    /** Two draws, the high half first. */
    u64(): bigint {
        return (BigInt(this.u32()) << 32n) | BigInt(this.u32());
    }

    /** From 0 to bound - 1. */
    below(bound: number): number {
        return Number(this.fixed(0n, BigInt(bound)));
    }

    /** From low to high, both included. */
    int(low: number, high: number): number {
        return Number(this.fixed(BigInt(low), BigInt(high) + 1n));
    }

    /** From low up to, but not including, high. */
    fixed(low: Fixed, high: Fixed): Fixed {
        const bound = high - low;
        if (bound <= 0n) {
            return low;
        }
        // The lowest draws are made again, so that those which remain are a multiple of the bound.
        const isNarrow = bound <= ONE;
        const surplus = u64((isNarrow ? ONE : 0n) - bound) % bound;
        for (;;) {
            const draw = isNarrow ? BigInt(this.u32()) : this.u64();
            if (draw >= surplus) {
                return low + (draw % bound);
            }
        }
    }

    /** Never true at 0 or less, always at 1 or more. One draw in any case. */
    chance(probability: Fixed): boolean {
        return BigInt(this.u32()) < probability;
    }

    /** In place: Fisher-Yates, from the last item down. */
    shuffle(items: { readonly length: number; [index: number]: unknown }): void {
        for (let last = items.length - 1; last > 0; last--) {
            const chosen = this.below(last + 1);
            [items[chosen], items[last]] = [items[last], items[chosen]];
        }
    }
}
