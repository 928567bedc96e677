import { divideNearest, magnitude, ONE, roundOff, saturate } from "./wide.js";

const WHOLE_DIGITS_MAX = 10;
// A half step is a multiple of 10^-33, so later digits cannot move a number across one.
const PLACES_MAX = 33;

/** The shortest text that parses back to the value, such as "-12.1" or "3". */
export function format(value: bigint): string {
    const fraction = magnitude(value) % ONE;
    const whole = `${value < 0n ? "-" : ""}${magnitude(value) / ONE}`;
    for (let places = 1, scale = 10n; fraction > 0n; places++, scale *= 10n) {
        const digits = roundOff(fraction * scale, 32n);
        if (divideNearest(digits * ONE, scale) === fraction) {
            return `${whole}.${digits.toString().padStart(places, "0")}`;
        }
    }
    return whole;
}

/**
 * Reads an optional sign, then digits with at most one point among or beside them. Throws a SyntaxError for any
 * other text, and a RangeError for a number that does not fit.
 */
export function parse(text: string): bigint {
    const [, sign, whole = "", fraction = ""] = /^([+-]?)(\d*)(?:\.(\d*))?$/.exec(text) ?? [];
    if (whole + fraction === "") {
        const problem = "not a decimal number such as -12.5, without spaces or an exponent";
        throw new SyntaxError(text === "" ? "the text is empty" : problem);
    }
    const wholeDigits = whole.replace(/^0+/, "").slice(0, WHOLE_DIGITS_MAX + 1);
    const places = fraction.slice(0, PLACES_MAX);
    const size = divideNearest(BigInt(wholeDigits + places) * ONE, BigInt("1".padEnd(places.length + 1, "0")));
    const value = sign === "-" ? -size : size;
    if (saturate(value) !== value) {
        throw new RangeError("the number must be at least -2147483648 and below 2147483648");
    }
    return value;
}
