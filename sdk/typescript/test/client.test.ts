/** The client's own rules and timers, against a scripted server on simulated time. */
import assert from "node:assert/strict";
import { test } from "node:test";

import { crc32, join } from "../dist/base/bytes.js";
import { Client } from "../dist/common.js";
import type { ClientOptions, ErrorCode } from "../dist/common.js";
import * as pb from "../dist/generated/lockstep_pb.js";
import { DatagramType } from "../dist/wire/datagram.js";
import { encodeRecord, frameRecord } from "../dist/wire/records.js";
import { bytesOf } from "./support/game.js";
import { admitted, frame, refusal, Stage, start } from "./support/stage.js";

const { RecordKind } = pb;

function fatesOf(stage: Stage): string[] {
    stage.step();
    return stage.told("input_fate").map(({ sequence, fate }) => `${sequence} ${fate}`);
}

function offerSnapshot(stage: Stage): void {
    const header = {
        frame: 9,
        hash: 5n,
        logOffset: 500n,
        logChecksum: 42,
        sequences: [0n, 3n],
        speed: 2000,
        start: start(),
    };
    stage.write(0, encodeRecord(RecordKind.RECORD_SNAPSHOT_OFFER, pb.SnapshotOfferSchema, { stream: 11 }));
    stage.write(
        11,
        encodeRecord(RecordKind.RECORD_SNAPSHOT, pb.SnapshotSchema, header),
        frameRecord(RecordKind.RECORD_SNAPSHOT_DATA, bytesOf("state")),
    );
}

test("a wrong option is named", () => {
    const wrong: [Partial<ClientOptions>, ErrorCode][] = [
        [{ room: "" }, "room_name"],
        [{ room: "厅".repeat(22) }, "room_name"],
        [{ room: 5 as never }, "room_name"],
        [{ player: "" }, "player_name"],
        [{ player: "a\nb" }, "player_name"],
        [{ player: "\ud800" }, "player_name"],
        [{ gameVersion: "x".repeat(65) }, "label"],
        [{ token: "a.b.c" }, "token"],
        [{ token: "a".repeat(769) }, "token_size"],
        [{ token: 5 as never }, "token"],
        [{ ticket: "1abc" }, "ticket"],
        [{ connectTimeoutMs: 0 }, "argument"],
        [{ sendQueueSize: NaN }, "argument"],
        [{ entropy: new Uint8Array(31) }, "argument"],
    ];
    for (const [options, code] of wrong) {
        assert.throws(() => new Client({ room: "room", player: "alice", ...options }), { name: "LockstepError", code });
    }
});

test("a wrong argument throws, and a wrong moment gives a status", () => {
    const early = new Stage().client;
    assert.deepEqual([early.send(bytesOf("")), early.pause(), early.ticket], ["try_later", "try_later", undefined]);
    const { client } = Stage.playing();
    assert.throws(() => client.send("move" as never), { code: "argument", message: /must be a Uint8Array/ });
    assert.throws(() => client.send(new Uint8Array(101)), {
        code: "input_size",
        message: /101 bytes, and may have 100/,
    });
    assert.throws(() => client.setChoice(new Uint8Array(257)), { code: "size" });
    assert.throws(() => client.reportResult(new Uint8Array(1025)), { code: "size" });
    assert.throws(() => client.sendMessage("seat", 2, bytesOf("")), { code: "argument" });
    assert.throws(() => client.sendMessage("all" as never, 0, bytesOf("")), { code: "argument" });
    assert.throws(() => client.setSpeed(1.5), { code: "argument" });
    assert.throws(() => client.reportHash(0, -1n), { code: "argument" });
    const undue = [client.reportHash(0, 1n), client.giveSnapshot(0, bytesOf("")), client.acceptSnapshot(1n)];
    assert.deepEqual(undue, ["not_due", "not_due", "not_due"]);
    client.leave();
    assert.equal(client.send(bytesOf("")), "closed");
});

test("an unanswered knock is repeated byte for byte, from new paths, until the time-out", () => {
    const stage = new Stage().pass(9999);
    assert.equal(stage.sent.length, 50);
    assert.deepEqual(stage.sent[49], stage.sent[0]);
    assert.equal(stage.client.pathGeneration, 3);
    stage.client.pathFailed("no\u001b route");
    stage.pass(1).step();
    assert.deepEqual(stage.events, [{ type: "closed", reason: "timed_out", detail: "no\\u001b route" }]);
    assert.equal(stage.client.deadlineMs, Infinity);
});

test("a resume claims the log and the kept inputs, and says the status again", () => {
    const stage = Stage.playing();
    stage.client.setReady();
    ["one", "two"].forEach((text) => stage.client.send(bytesOf(text)));
    stage.pass(10).write(1, frame(0));
    const [firstClaim] = stage.packets.map(({ claim }) => claim);
    stage.pass(500).step();
    stage.packets.length = 0;
    const log = join([start(), frame(0)]);
    const { instance, logOffset, logChecksum, inputSequence, inputOffset } =
        stage.shakeHands().packets.at(-1)?.claim ?? assert.fail();
    assert.deepEqual([instance, logOffset, logChecksum], [firstClaim?.instance, BigInt(log.length), crc32(log)]);
    assert.deepEqual([inputSequence, inputOffset], [2n, 7n]);
    assert.deepEqual(stage.chunks(1).at(-1)?.data, Uint8Array.of(0x22, 5, 0x12, 3, ...bytesOf("two")));
    assert.deepEqual(stage.chunks(0).at(-1)?.data, Uint8Array.of(0x3a, 2, 8, 1));
    stage.write(0, admitted());
    stage.step();
    assert.deepEqual(stage.events.slice(-2), [{ type: "reconnecting" }, { type: "reconnected" }]);
});

test("it gives up when the server's hold is over, with a fate for each input", () => {
    const stage = Stage.playing();
    stage.client.send(bytesOf("sent"));
    stage.pass(65_499);
    assert.deepEqual(fatesOf(stage), []);
    stage.client.send(bytesOf("never left"));
    stage.nowMs++;
    assert.deepEqual(fatesOf(stage.pass()), ["1 unknown", "2 not_applied"]);
    assert.equal(stage.reason, "timed_out");
});

test("the server's last word settles the fates", () => {
    const stage = Stage.playing();
    ["a", "b"].forEach((text) => stage.client.send(bytesOf(text)));
    stage.pass(10).say({ close: { reason: 999 as number, detail: "new", inputsKnown: true, inputsSealed: 1n } });
    assert.deepEqual(fatesOf(stage), ["1 applied", "2 not_applied"]);
    assert.deepEqual(stage.told("closed"), [{ type: "closed", reason: "unknown", detail: "reason 999 new" }]);
});

test("an hour's suspension is not the server's silence", () => {
    const stage = Stage.playing().pass(1000);
    stage.nowMs += 3_600_000;
    stage.pass().shakeHands().write(0, admitted());
    stage.write(1, frame());
    stage.step();
    assert.deepEqual([stage.frame, stage.reason], [0, undefined]);
});

test("a client that is driven only every other second still gives up in the end", () => {
    const stage = new Stage();
    for (; stage.nowMs < 60_000; stage.nowMs += 2000) {
        stage.pass().step();
    }
    assert.equal(stage.reason, "timed_out");
});

test("an unauthenticated refusal ends a join, but nothing that may be alive", () => {
    const joining = new Stage().pass();
    assert(joining.give(Uint8Array.of(2, ...refusal(joining.last(DatagramType.knock), 1).subarray(1))));
    joining.step();
    assert.equal(joining.reason, "protocol_version");

    const stage = Stage.playing();
    const knocks = (): number => stage.sent.filter(([, type]) => type === DatagramType.knock).length;
    assert(stage.give(refusal(stage.last(DatagramType.data), 2)));
    assert.equal(knocks(), 2);
    stage.give(refusal(stage.last(DatagramType.knock), 4));
    stage.write(1, frame());
    stage.pass(400).step();
    assert.deepEqual([stage.frame, stage.reason, knocks()], [0, undefined, 2]);
    stage.pass(5000).give(refusal(stage.last(DatagramType.knock), 4));
    stage.step();
    assert.equal(stage.reason, "bad_ticket");
});

test("an input is repeated on a lossy path, goes once on a reliable one, and again on a new one", () => {
    const copies = (["lossy", "reliable"] as const).map((path) => {
        const stage = Stage.playing();
        stage.client.setPath(stage.nowMs, path);
        stage.client.send(bytesOf("move"));
        const before = stage.pass(450).chunks(1).length;
        stage.client.setPath(stage.nowMs, path);
        assert.equal(stage.pass().chunks(1).length, before + 1);
        assert.deepEqual(
            stage.packets.at(-1)?.receipts.map(({ stream }) => stream),
            [0, 1],
        );
        return before;
    });
    assert.deepEqual(copies, [3, 1]);
});

test("a path challenge is answered at once", () => {
    const stage = Stage.playing();
    stage.say({ pathChallenge: 2n ** 63n + 5n });
    assert.equal(stage.packets.at(-1)?.pathResponse, 2n ** 63n + 5n);
});

test("the slot queues only a few old values in an outage, and the last one in the end", () => {
    const stage = Stage.playing();
    for (let value = 0; value < 200; value++) {
        stage.client.setLatest(Uint8Array.of(value));
        stage.pass(16);
    }
    assert.equal(stage.client.stats.inputsWaiting, 4);
    stage.say();
    assert.equal(stage.pass(100).client.stats.inputsWaiting, 5);
    assert(stage.chunks(1).some(({ data }) => data.at(-1) === 199));
});

test("side messages keep to the room's rate", () => {
    const stage = Stage.playing();
    const burst = (): number =>
        Array.from({ length: 20 }).filter(() => stage.client.sendMessage("room", 0, bytesOf("")) === "ok").length;
    assert.equal(burst(), 10);
    stage.pass(400);
    assert.equal(burst(), 2);
});

test("a result leaves before the farewell, which is repeated until the client gives up", () => {
    const stage = Stage.playing();
    stage.client.reportResult(bytesOf("won"));
    stage.client.leave();
    assert(stage.pass(200).packets.every(({ close }) => !close));
    const received = Math.max(...stage.chunks(0).map(({ offset, data }) => Number(offset) + data.length));
    stage.say({ receipts: [{ stream: 0, received: BigInt(received), window: 20_000 }] });
    stage.pass(5000).step();
    assert(stage.packets.filter(({ close }) => close?.reason === pb.Reason.LEFT).length >= 5);
    assert.equal(stage.reason, "left");
});

test("a snapshot that is accepted after its connection is gone is claimed on a new one", () => {
    const stage = Stage.playing({ snapshots: true });
    offerSnapshot(stage);
    stage.write(1, frame());
    assert.deepEqual(stage.client.poll(), {
        type: "snapshot",
        snapshot: { frame: 9, hash: 5n, data: bytesOf("state") },
    });
    assert.equal(stage.client.framesReady, 0);
    stage.pass(500).shakeHands().write(0, admitted());
    assert.equal(stage.client.acceptSnapshot(5n), "ok");
    const claim = stage.shakeHands().packets.at(-1)?.claim;
    assert.deepEqual([claim?.logOffset, claim?.logChecksum], [500n, 42]);
    stage.write(0, admitted());
    stage.write(1, frame(1));
    const next = stage.client.nextFrame();
    assert.deepEqual([next?.number, next?.speed, next?.inputs[0]?.sequence], [10, 2000, 4]);
});

test("after a rejected snapshot the frames go on from where they were", () => {
    const stage = Stage.playing({ snapshots: true });
    offerSnapshot(stage);
    stage.write(1, frame());
    stage.client.rejectSnapshot();
    assert.deepEqual(stage.pass().chunks(0).at(-1)?.data.slice(-6), Uint8Array.of(0x5a, 4, 8, 6, 0x10, 11));
    assert.equal(stage.client.nextFrame()?.number, 0);
});

test("the statistics follow the server's schedule", () => {
    const stage = Stage.playing();
    const clock = {
        monotonicUs: 9_000_000n,
        unixUs: 5_000_000n,
        openFrame: 100,
        sealInUs: 10_000,
        periodNs: 50_000_000,
    };
    stage.say({ clock });
    stage.client.send(bytesOf(""));
    const { serverFrame, framesBehind, sendFrame, sendWithinMs, serverUnixMs, oldestInputAgeMs } = stage
        .pass(120)
        .pass().client.stats;
    assert.deepEqual([serverFrame, framesBehind, sendFrame], [103, 103, 103]);
    assert.deepEqual([sendWithinMs, serverUnixMs, oldestInputAgeMs].map(Math.round), [39, 5120, 120]);
});

test("a storage that throws or holds rubbish costs only the ticket", () => {
    const forbid = (): never => assert.fail("forbidden");
    for (const getItem of [forbid, () => "rubbish"]) {
        const stage = Stage.playing({ storage: { getItem, setItem: forbid, removeItem: forbid } });
        stage.say({ close: { reason: pb.Reason.KICKED } });
        stage.step();
        assert.equal(stage.reason, "kicked");
    }
});
