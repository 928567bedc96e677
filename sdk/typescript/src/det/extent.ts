/** The magnitudes of a vector's parts, or of the difference between two points. */
import { bitLength, divideNearest, squareRoot } from "./wide.js";

export type Extent = readonly [x: bigint, y: bigint, z: bigint];

export function squared([x, y, z]: Extent): bigint {
    return x * x + y * y + z * z;
}

/** A negative count shifts down. */
export function shifted([x, y, z]: Extent, bits: bigint): Extent {
    return [x << bits, y << bits, z << bits];
}

/** The same direction with the given length; zero stays zero. The parts are first brought to 63 bits. */
export function resized(extent: Extent, length: bigint): Extent {
    const full = shifted(extent, 63n - bitLength(extent[0] | extent[1] | extent[2]));
    const divisor = squareRoot(squared(full));
    const part = (size: bigint): bigint => divideNearest(size * length, divisor);
    return divisor === 0n ? extent : [part(full[0]), part(full[1]), part(full[2])];
}
