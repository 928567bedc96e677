import { demand } from "./errors.js";
import { UINT32_MAX } from "./limits.js";

/** Reads bits, the high bit of each byte first, and Exp-Golomb numbers. Each read throws Malformed. */
export class BitReader {
    private at = 0; // in bits

    constructor(private readonly bytes: Uint8Array) {}

    /** Whether only the zeros that fill the last byte are left. */
    get isFinished(): boolean {
        const left = 8 * this.bytes.length - this.at;
        return left < 8 && ((this.bytes[this.at >>> 3] ?? 0) & ((1 << left) - 1)) === 0;
    }

    /** `count` is at most 32. The value is multiplied up, since a shift would make it signed. */
    bits(count: number): number {
        const end = this.at + count;
        demand(end <= 8 * this.bytes.length, "a run of bits is cut short");
        let value = 0;
        for (; this.at < end; this.at++) {
            value = 2 * value + (((this.bytes[this.at >>> 3] ?? 0) >>> (7 - (this.at & 7))) & 1);
        }
        return value;
    }

    golomb(): number {
        let zeros = 0;
        while (zeros <= 32 && !this.bits(1)) {
            zeros++;
        }
        const value = zeros <= 32 ? 2 ** zeros + this.bits(zeros) - 1 : Infinity;
        demand(value <= UINT32_MAX, "a number in a run of bits is too large");
        return value;
    }
}

/** Maps 0, 1, 2, 3 and so on to 0, -1, 1, -2. */
export function unzigzag(value: number): number {
    return (value >>> 1) ^ -(value & 1);
}
