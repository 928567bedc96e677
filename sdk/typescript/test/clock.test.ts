import assert from "node:assert/strict";
import { test } from "node:test";

import { Clock } from "../dist/common.js";
import { Random } from "../dist/det/index.js";

const PERIOD_MS = 1000 / 30;
const RENDER_MS = 1000 / 144;

/** The drawn position in frames, and the frames left waiting, after each render of that many seconds. */
function play(
    clock: Clock,
    seconds: number,
    arrivalMs: (frame: number) => number,
): { position: number; waiting: number }[] {
    let arrived = 0;
    let run = 0;
    let nextMs = arrivalMs(0);
    return Array.from({ length: seconds * 144 }, (_, render) => {
        for (; nextMs <= render * RENDER_MS; nextMs = arrivalMs(arrived)) {
            arrived++;
        }
        run += clock.advance(RENDER_MS, arrived - run);
        assert(run <= arrived && clock.alpha >= 0 && clock.alpha <= 1);
        return { position: run - 1 + clock.alpha, waiting: arrived - run };
    });
}

/** The share of renders that moved by more or less than 5% from the match's pace. */
function roughness(renders: { position: number }[]): number {
    const moves = renders.slice(1).map(({ position }, i) => position - (renders[i]?.position ?? 0));
    assert(moves.every((move) => move >= 0));
    return moves.filter((move) => Math.abs((move * PERIOD_MS) / RENDER_MS - 1) > 0.0501).length / moves.length;
}

test("a steady link is drawn smoothly, with no buffer", () => {
    const clock = new Clock({ tickRate: 30 });
    const renders = play(clock, 20, (frame) => 50 + frame * PERIOD_MS).slice(144);
    assert(roughness(renders) < 0.001);
    assert(renders.every(({ waiting }) => waiting <= 1));
    assert.equal(clock.bufferMs, 0);
});

test("the buffer grows to cover jitter, and sinks when that is over", () => {
    const jittery = (clock: Clock, seconds: number) => {
        const random = Random.seed(1n);
        return play(clock, seconds, (frame) => frame * PERIOD_MS + (frame < 900 ? random.below(80) : 0));
    };
    const [adapting, unbuffered, calmed] = [250, 0, 250].map((maxBufferMs) => new Clock({ tickRate: 30, maxBufferMs }));
    assert(adapting && unbuffered && calmed);
    assert(roughness(jittery(adapting, 30).slice(1440)) < 0.01);
    assert(roughness(jittery(unbuffered, 30).slice(1440)) > 0.02);
    assert(adapting.bufferMs > 60 && adapting.bufferMs < 110);
    jittery(calmed, 60);
    assert.equal(calmed.bufferMs, 0);
});

test("after minutes without a render it catches up by maxSteps at a time", () => {
    const clock = new Clock({ tickRate: 30, maxSteps: 100 });
    assert.equal(clock.advance(300_000, 9000), 100);
    assert(clock.catchingUp);
    let ready = 8900;
    for (let render = 0; render < 90; render++) {
        ready -= clock.advance(1, ready);
    }
    assert.deepEqual([ready, clock.catchingUp], [0, false]);
});

test("stored frames keep exact pace at any speed", () => {
    for (const [speed, frames] of [
        [0, 0],
        [250, 76],
        [1000, 301],
        [16_000, 4801],
    ] as const) {
        const clock = new Clock({ tickRate: 30, stored: true });
        clock.setSpeed(speed);
        assert.equal(
            Array.from({ length: 1000 }, () => clock.advance(10, 9999)).reduce((a, b) => a + b),
            frames,
        );
    }
});

test("wrong values are refused, and a time that runs back counts as none", () => {
    const clock = new Clock({ tickRate: 30, stored: true });
    const wrong = [
        () => new Clock({ tickRate: 0 }),
        () => new Clock({ tickRate: 30, minBufferMs: 300 }),
        () => clock.setSpeed(NaN),
        () => clock.setSpeed(-1),
        () => clock.setSpeed(0.5),
        () => clock.advance(NaN, 1),
        () => clock.advance(undefined as never, 1),
        () => clock.advance(1, -1),
    ];
    wrong.forEach((call) => assert.throws(call, { code: "argument" }));
    assert.deepEqual([clock.advance(0, 9), clock.advance(-50, 9), clock.alpha], [1, 0, 0]);
});
