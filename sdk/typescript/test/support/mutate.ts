import type { Random } from "../../dist/det/index.js";

/** A copy with one to three bytes changed, often to a value at a boundary. */
export function mutate(random: Random, bytes: Uint8Array): Uint8Array {
    const copy = bytes.slice();
    for (let count = random.int(1, 3); count > 0; count--) {
        copy[random.below(copy.length)] = [0, 1, 0x7f, 0x80, 0xff][random.below(8)] ?? random.below(256);
    }
    return copy;
}
