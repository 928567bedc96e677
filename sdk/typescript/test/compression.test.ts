/** Compressed inputs, with the bits spelled out as docs/protocol.md gives them. */
import assert from "node:assert/strict";
import { test } from "node:test";

import { join } from "../dist/base/bytes.js";
import { Malformed } from "../dist/base/errors.js";
import { Replay } from "../dist/common.js";
import { Random } from "../dist/det/index.js";
import * as pb from "../dist/generated/lockstep_pb.js";
import { NoteKind } from "../dist/generated/storage_pb.js";
import { Decompressor } from "../dist/log/compression.js";
import { LogReceiver } from "../dist/log/log-receiver.js";
import { readFrame } from "../dist/log/reading.js";
import { block, fileHeader } from "../dist/offline/file.js";
import { decode, encode, frameRecord } from "../dist/wire/records.js";
import { Game } from "./support/game.js";
import { mutate } from "./support/mutate.js";
import { Stage, start } from "./support/stage.js";
import { fromHex, toHex } from "./support/vectors.js";

type Input = [seat: number, lag: number, hex: string];

const NEXT = "1";
const AGAIN = "010";
const REPEATED = "1";

function number(value: number): string {
    const digits = (value + 1).toString(2);
    return "0".repeat(digits.length - 1) + digits;
}

const change = (value: number) => number(value < 0 ? -2 * value - 1 : 2 * value);
const byte = (value: number) => value.toString(2).padStart(8, "0");
const set = (skip: number, value: number) => `${number(skip)}1${byte(value)}`;
const step = (skip: number, code: number) => `${number(skip)}0${byte(code).slice(5)}`;
const edited = (...edits: string[]) => `01${number(edits.length - 1)}${edits.join("")}`;
const literal = (lag: number, size: number, ...bytes: number[]) =>
    `000${change(lag)}${change(size)}${bytes.map(byte).join("")}`;
const reshaped = (lag: number, size: number, tail = 0, ...edits: string[]) =>
    `001${change(lag)}${change(size)}${size ? number(tail) : ""}${number(edits.length)}${edits.join("")}`;

function packed(...bits: string[]): Uint8Array {
    const bytes = bits.join("").match(/.{1,8}/g) ?? [];
    return encode(pb.FrameSchema, { compressed: Uint8Array.from(bytes, (each) => parseInt(each.padEnd(8, "0"), 2)) });
}

function columns(...inputs: Input[]): Uint8Array {
    return encode(pb.FrameSchema, {
        seats: Uint8Array.from(inputs, ([seat]) => seat),
        lags: inputs.map(([, lag]) => lag),
        sizes: inputs.map(([, , hex]) => hex.length / 2),
        data: fromHex(inputs.map(([, , hex]) => hex).join("")),
    });
}

const FIRST = columns([0, 2, "00ff1020"], [1, 3, "aa"]);
const record = (body: Uint8Array) => frameRecord(pb.RecordKind.RECORD_FRAME, body);

/** The inputs of the last of these frames, in a room of four seats. */
function lastOf(...bodies: Uint8Array[]): Input[] {
    const decompressor = new Decompressor();
    const frames = bodies.map((body) => readFrame(body, 4, decompressor));
    return frames.at(-1)?.inputs.map(({ seat, lag, data }) => [seat, lag, toHex(data)]) ?? [];
}

const after = (...bits: string[]) => lastOf(FIRST, packed(...bits));

function assertRefused(bodies: Uint8Array[], detail: RegExp): void {
    assert.throws(
        () => lastOf(...bodies),
        (error) => error instanceof Malformed && detail.test(error.message),
    );
}

test("each form gives its input", () => {
    assert.deepEqual(after(NEXT, REPEATED), [[0, 2, "00ff1020"]]);
    assert.deepEqual(after(NEXT, edited(step(0, 3), step(0, 4), set(1, 0x77))), [[0, 2, "ff001077"]]);
    assert.deepEqual(after(NEXT, reshaped(-3, 0)), [[0, -1, "00ff1020"]]);
    assert.deepEqual(after(NEXT, reshaped(0, 2)), [[0, 2, "00ff10200000"]]);
    assert.deepEqual(after(NEXT, reshaped(0, 2, 1, set(4, 9))), [[0, 2, "00ff10200920"]]);
    assert.deepEqual(after(NEXT, reshaped(0, -2, 1)), [[0, 2, "0020"]]);
    assert.deepEqual(after(NEXT, literal(1, -2, 5, 6)), [[0, 3, "0506"]]);
    assert.deepEqual(
        [0, 1, 2, 3, 4, 5, 6, 7].map((code) => after(number(2), edited(step(0, code)))[0]?.[2]),
        ["a6", "a7", "a8", "a9", "ab", "ac", "ad", "ae"],
    );
});

test("a reference is the seat's previous input, even in the same frame, or else empty", () => {
    assert.deepEqual(after(number(2), edited(set(0, 1)), AGAIN, REPEATED, NEXT, REPEATED, number(253), REPEATED), [
        [1, 3, "01"],
        [1, 3, "01"],
        [2, 0, ""],
        [255, 0, ""],
    ]);
});

test("a reference has only the first 256 bytes", () => {
    const long = columns([0, 0, "11".repeat(255) + "2233"]);
    assert.deepEqual(lastOf(long, packed(NEXT, REPEATED)), [[0, 0, "11".repeat(255) + "22"]]);
    const grown = "11".repeat(255) + "220022";
    assert.deepEqual(lastOf(long, packed(NEXT, reshaped(0, 2, 1), AGAIN, REPEATED)), [
        [0, 0, grown],
        [0, 0, grown.slice(0, 512)],
    ]);
});

test("inputs in columns reset every reference, and other frames keep those of absent seats", () => {
    const second = packed(number(2), REPEATED);
    const events = encode(pb.FrameSchema, { events: [{ type: pb.EventType.EVENT_LEFT }] });
    assert.deepEqual(lastOf(FIRST, new Uint8Array(), events, packed(NEXT, REPEATED), second), [[1, 3, "aa"]]);
    assert.deepEqual(lastOf(FIRST, columns([0, 1, "01"]), second), [[1, 0, ""]]);
});

test("lags wrap, and numbers reach 2^32 - 1", () => {
    assert.deepEqual(after(NEXT, reshaped(2 ** 31 - 1, 0)), [[0, -(2 ** 31) + 1, "00ff1020"]]);
    assert.deepEqual(after(NEXT, reshaped(-(2 ** 31), 0)), [[0, -(2 ** 31) + 2, "00ff1020"]]);
});

test("what the protocol forbids is refused", () => {
    const again = packed(NEXT, REPEATED);
    for (const column of [{ seats: Uint8Array.of(0) }, { sizes: [0] }, { lags: [0] }, { data: Uint8Array.of(0) }]) {
        assertRefused([FIRST, join([again, encode(pb.FrameSchema, column)])], /both columns/);
    }
    assertRefused([again], /no inputs before/);
    assertRefused([encode(pb.FrameSchema, { events: [{ type: pb.EventType.EVENT_LEFT }] }), again], /no inputs before/);
    const faults: [string, RegExp][] = [
        ["00000000", /cut short/],
        [NEXT + REPEATED + "0".repeat(14), /cut short/],
        [NEXT + REPEATED + "000001", /cut short/],
        [NEXT + literal(0, 0, 1, 2), /cut short/],
        [NEXT + "01" + number(2 ** 32 - 1), /cut short/],
        [NEXT + "001" + number(2 ** 32) + "11", /too large/],
        [number(2 ** 33), /too large/],
        [AGAIN + REPEATED, /compressed input is from no seat/],
        [number(257) + REPEATED, /compressed input is from no seat/],
        [NEXT + REPEATED + number(2 ** 32 - 1) + REPEATED, /compressed input is from no seat/],
        [number(5) + REPEATED, /or from no seat/],
        [NEXT + reshaped(0, -1, 4), /too long a tail/],
        [NEXT + reshaped(0, 1, 5), /too long a tail/],
        [NEXT + reshaped(0, 1, 2, set(3, 0)), /edit in its tail/],
        [NEXT + edited(set(4, 0)), /past its end/],
        [NEXT + edited(set(1, 0), set(2 ** 32 - 1, 0)), /past its end/],
        [NEXT + reshaped(0, -5), /expands too far/],
    ];
    faults.forEach(([bits, detail]) => assertRefused([FIRST, packed(bits)], detail));
});

test("a frame expands to at most 1,024 inputs and 16,384 bytes", () => {
    const many = (count: number) => packed(NEXT, REPEATED, (AGAIN + REPEATED).repeat(count - 1));
    assert.equal(lastOf(FIRST, many(1024)).length, 1024);
    assertRefused([FIRST, many(1025)], /expands too far/);
    const large = (size: number) => packed(NEXT, reshaped(0, size - 5), NEXT, REPEATED);
    assert.deepEqual(
        lastOf(FIRST, large(16384)).map(([, , hex]) => hex.length / 2),
        [16383, 1],
    );
    assertRefused([FIRST, large(16385)], /expands too far/);
});

test("changed bits give a frame or Malformed", () => {
    const random = new Random(1n, 0n);
    const body = packed(NEXT, reshaped(1, 2, 1, set(1, 9)), AGAIN, edited(step(2, 7)), NEXT, literal(0, 1, 4, 5));
    let refused = 0;
    for (let i = 0; i < 2000; i++) {
        const compressed = mutate(random, decode(pb.FrameSchema, body).compressed);
        try {
            lastOf(FIRST, encode(pb.FrameSchema, { compressed }));
        } catch (error) {
            assert(error instanceof Malformed);
            refused++;
        }
    }
    assert(refused > 0 && refused < 2000);
});

const COUNTING = [FIRST, ...Array.from({ length: 3 }, () => packed(number(2), edited(step(0, 4))))].map(record);
const lastInputs = (game: Game) => game.frames.map(({ inputs }) => toHex(inputs.at(-1)?.data));

test("a game that is behind gets every frame, and may keep or change it", () => {
    const stage = Stage.playing();
    stage.write(1, ...COUNTING);
    stage.step(2);
    stage.frames.forEach(({ inputs }) => inputs.forEach(({ data }) => data.fill(0)));
    stage.step();
    assert.deepEqual(lastInputs(stage), ["00", "00", "ac", "ad"]);
});

test("a jump to a snapshot forgets the references of both cursors", () => {
    const log = new LogReceiver();
    log.receiver.add(0, join([start(), ...COUNTING]));
    log.scan();
    assert(log.next(undefined));
    log.jump(decode(pb.SnapshotSchema, encode(pb.SnapshotSchema, { frame: 9, logOffset: 500n, speed: 1000 })));
    for (const { decompressor } of [log.arrived, log.taken]) {
        assert.throws(() => readFrame(packed(NEXT, REPEATED), 2, decompressor), /no inputs before/);
    }
});

test("a replay of version 2 plays up to a frame that does not decode", () => {
    const header = Uint8Array.of(...fileHeader().subarray(0, 11), 2);
    const recording = frameRecord(NoteKind.NOTE_RECORDING, new Uint8Array());
    const records = [recording, start({ compressed: true }), ...COUNTING, record(packed(AGAIN, REPEATED))];
    const game = new Game(new Replay(join([header, block(join(records))])));
    game.step();
    assert.deepEqual([lastInputs(game), game.reason], [["aa", "ab", "ac", "ad"], "replay_damaged"]);
});
