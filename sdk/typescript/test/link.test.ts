/** What a client puts in its packets, against a scripted server. */
import assert from "node:assert/strict";
import { test } from "node:test";

import { frame, Stage } from "./support/stage.js";

test("a client claims compact, and sends short forms only once the server has", () => {
    const stage = Stage.playing();
    assert(stage.packets[0]?.claim?.compact);
    stage.client.send(Uint8Array.of(1));
    stage.pass(100);
    assert(stage.chunks(1).length > 0);
    assert(stage.packets.every(({ gameData, gameReceived }) => gameData.length === 0 && gameReceived === 0n));
    stage.say({ packetsReceived: 0 });
    stage.packets.length = 0;
    stage.client.send(Uint8Array.of(2));
    stage.write(1, frame(1));
    stage.pass(100);
    assert(stage.packets.some(({ gameData }) => gameData.length > 0));
    assert(stage.packets.some(({ gameReceived }) => gameReceived > 0n));
    assert(stage.packets.every(({ packetsReceived }) => packetsReceived === 0));
});

test("every eighth ack of the game's stream has the window, and the next after a probe", () => {
    const stage = Stage.playing();
    const windows = () =>
        stage.packets.flatMap(({ receipts }) => receipts.filter(({ stream }) => stream === 1)).map((ack) => ack.window);
    for (let i = 0; i < 20; i++) {
        stage.write(1, frame(1));
        stage.pass(50);
    }
    assert.deepEqual(
        windows().flatMap((window, i) => (window > 0 ? [i] : [])),
        [0, 8, 16],
    );
    stage.packets.length = 0;
    stage.say({ chunks: [{ stream: 1 }] });
    stage.pass(50);
    assert.deepEqual(windows().map(Boolean), [true]);
});

test("a client tells its clock at most four times a second", () => {
    const stage = Stage.playing();
    for (let i = 0; i < 10; i++) {
        stage.pass(100).say();
    }
    const times = stage.packets.flatMap(({ clock }) => (clock ? [Number(clock.monotonicUs)] : []));
    assert(times.length >= 3);
    assert(times.every((us, i) => us - (times[i - 1] ?? 0) >= 250_000 && us <= 1_000_000));
});
