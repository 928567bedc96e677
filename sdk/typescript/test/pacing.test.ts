/** What the conformance programs cannot see of pacing and prediction: how they get the time from a Socket. */
import assert from "node:assert/strict";
import { test } from "node:test";

import { LocalMatch, Predictor, Socket } from "../dist/common.js";
import type { Client } from "../dist/common.js";

/** Each gives the frames whose inputs are due in one render. */
const askers: Record<string, (client: Client) => () => number[]> = {
    "inputDue()": (client) => () => {
        const frames = [];
        for (let frame; (frame = client.inputDue()) !== undefined;) {
            frames.push(frame);
        }
        return frames;
    },
    "a predictor"(client) {
        const predictor = new Predictor(client);
        return () =>
            Array.from(predictor.requests()).flatMap((each) => (each.type === "input" ? each.frameNumber : []));
    },
};

for (const [name, askerOf] of Object.entries(askers)) {
    test(`${name} takes the present time from the socket, though no timer has fired`, () => {
        let nowMs = 1000;
        const client = new LocalMatch({ tickRate: 50 });
        const transport = { reliable: true, open: () => ({ send: () => undefined, close: () => undefined }) };
        const socket = new Socket(client, transport, { timing: { now: () => nowMs, after: () => () => undefined } });
        client.setReady();
        socket.pump();
        assert.throws(() => new Predictor(client), { code: "try_later" });
        Array.from(client.events());
        const ask = askerOf(client);
        const render = (): number[] => ((nowMs += 10), ask());
        Array.from({ length: 300 }, render); // until the lead has settled
        const frames = Array.from({ length: 100 }, render).flat();
        assert.deepEqual(
            frames.map((frame) => frame - (frames[0] ?? 0)),
            Array.from({ length: 50 }, (_, i) => i),
        );
        socket.close();
    });
}
