import assert from "node:assert/strict";
import { test } from "node:test";

import { fixed, hash, Random } from "../dist/det/index.js";
import { checkVectors } from "./support/calculator.js";
import type { DetVectors } from "./support/calculator.js";
import { vectorFile } from "./support/vectors.js";

test("the kit gives the C library's bits for every vector", (t) => {
    const { right, wrong } = checkVectors(vectorFile("det") as DetVectors);
    assert.deepEqual(wrong, []);
    assert(right > 4000);
    t.diagnostic(`${right} cases`);
});

test("the constants are the nearest steps", () => {
    assert.deepEqual(
        [fixed.HALF_PI, fixed.PI, fixed.TWO_PI],
        ["1.57079632679489661923", "3.14159265358979323846", "6.28318530717958647693"].map(fixed.parse),
    );
});

test("a floating-point number cannot slip into the state", () => {
    const slips = [
        () => fixed.fromInt(0.5),
        () => fixed.fromRatio(0.1, 3),
        () => fixed.pow(1n, 0.5),
        () => hash.int(0n, NaN),
    ];
    slips.forEach((slip) => assert.throws(slip, RangeError));
    assert.throws(() => Random.seed(1n).below(2.5), RangeError);
    assert.throws(() => fixed.mul(fixed.ONE, 2 as never), TypeError);
    assert.throws(() => fixed.add(1 as never, 2 as never), TypeError);
});

test("a copy of a generator goes on alike, and apart", () => {
    const first = Random.seed(5n, 2n);
    const copies = [first.clone(), Random.load(Uint8Array.of(0, ...first.save()).subarray(1))];
    const next = first.u64();
    assert.deepEqual(
        copies.map((copy) => copy.u64()),
        [next, next],
    );
    assert.throws(() => Random.load(new Uint8Array(15)), RangeError);
});

test("text of any length is parsed", () => {
    assert.equal(fixed.parse(`${"0".repeat(1e5)}1.5${"0".repeat(1e5)}1`), fixed.ONE + fixed.HALF);
    assert.throws(() => fixed.parse("9".repeat(1e5)), RangeError);
});
