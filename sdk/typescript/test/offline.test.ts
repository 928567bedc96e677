/** Local matches, and replays that are whole, cut, damaged or made up. */
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";

import { join } from "../dist/base/bytes.js";
import { LocalMatch, Replay } from "../dist/common.js";
import type { LocalOptions } from "../dist/common.js";
import { Random } from "../dist/det/index.js";
import { EndSchema, RecordKind } from "../dist/generated/lockstep_pb.js";
import { HashesSchema, NoteKind } from "../dist/generated/storage_pb.js";
import { block, fileHeader, recordsOfFile } from "../dist/offline/file.js";
import { encodeRecord, frameRecord } from "../dist/wire/records.js";
import { bytesOf, Game, textOf } from "./support/game.js";
import { mutate } from "./support/mutate.js";
import { makeFolder, run } from "./support/programs.js";
import { frame, start } from "./support/stage.js";

class Local extends Game {
    declare readonly client: LocalMatch;
    readonly pieces: Uint8Array[];

    constructor(options: LocalOptions = {}) {
        const pieces: Uint8Array[] = [];
        super(new LocalMatch({ record: (piece) => pieces.push(piece), ...options }));
        this.pieces = pieces;
        this.client.setReady();
    }

    /** Plays as fast as possible up to frame `last`, with an input before each pump. */
    playTo(last: number, input = () => bytesOf(`at ${this.frame}`)): this {
        while (this.frame < last) {
            this.client.send(input());
            this.client.pump(this.client.deadlineMs);
            this.step();
        }
        return this;
    }

    finish(): Uint8Array {
        this.client.reportResult(bytesOf("won"));
        this.step();
        return join(this.pieces);
    }
}

/** Checks that the replay keeps what its `info` promises. */
function watch(file: Uint8Array): Game {
    const replay = new Replay(file);
    const game = new Game(replay);
    game.step();
    assert.deepEqual([game.frames.length, game.reason], [replay.info.frames, replay.info.reason]);
    return game;
}

test("a local match's replay gives the same game, and lockstepctl reads it", (t) => {
    const local = new Local({ seed: 2n ** 64n - 1n, metadata: "map", player: "玩家", hashInterval: 10 });
    local.client.setChoice(bytesOf("mage"));
    const file = local.playTo(99).finish();
    assert.deepEqual(
        local.events.map(({ type }) => type),
        ["joined", "roster", "started", "ended", "closed"],
    );
    assert.equal(textOf(local.client.match?.players[0]?.choice), "mage");
    assert.equal(local.inputs(0).length, 101);

    const watched = watch(file);
    assert.deepEqual(
        [watched.frames, watched.client.match, watched.told("ended")],
        [local.frames, local.client.match, local.told("ended")],
    );
    assert.deepEqual(
        [90, 91].map((number) => new Replay(file).hashes(number)),
        [[{ seat: 0, hash: local.states.get(90) }], []],
    );
    assert.deepEqual([watched.client.roster[0]?.player.name, watched.client.ticket], ["玩家", undefined]);

    const path = `${makeFolder(t)}/local.lsr`;
    writeFileSync(path, file);
    const {
        frames,
        inputs,
        hashes,
        end,
        file: state,
    } = JSON.parse(run("lockstepctl", "replay", "info", path, "--json")) as Record<string, unknown>;
    assert.deepEqual([frames, inputs, hashes], [100, 101, 10]);
    assert.match(JSON.stringify([end, state]), /"agreed".*"won".*"whole"/);
});

test("a local match keeps its rate, pauses, changes speed, and forgives a stall", () => {
    const local = new Local({ tickRate: 50 });
    const { client } = local;
    const framesBy = (fromMs: number, toMs: number): number => {
        for (let nowMs = fromMs; nowMs <= toMs; nowMs += 5) {
            client.pump(nowMs);
        }
        local.step();
        return local.frames.length;
    };
    client.pause();
    assert.equal(framesBy(0, 1000), 50);
    client.pause();
    assert.equal(framesBy(1000, 2000), 51);
    assert.equal(client.deadlineMs, Infinity);
    [client.resume(), client.setSpeed(2000), client.setSpeed(8000), client.kick(0), client.resume()].forEach((status) =>
        assert.equal(status, "ok"),
    );
    assert.equal(framesBy(2000, 3020), 152);
    assert.equal(framesBy(60_000, 60_000), 153);
    assert.deepEqual(local.frameEvents(), ["paused 0", "resumed 0", "speed 0"]);
    assert.match(
        local
            .told("denied")
            .map(({ detail }) => detail)
            .join(),
        /not running.*240 frames.*no referee.*not paused/,
    );
});

test("a local frame carries only the net change of pause and speed", () => {
    const local = new Local().playTo(0);
    const { client } = local;
    [client.pause(), client.resume(), client.setSpeed(2000), client.setSpeed(1000)].forEach((status) =>
        assert.equal(status, "ok"),
    );
    assert.deepEqual(local.playTo(1).frameEvents(), []);
    client.pause();
    local.playTo(2);
    [client.setSpeed(3000), client.resume(), client.pause(), client.setSpeed(2000)].forEach((status) =>
        assert.equal(status, "ok"),
    );
    assert.deepEqual(local.playTo(3).frameEvents(), ["paused 0", "resumed 0", "speed 0", "paused 0"]);
    assert.deepEqual([client.deadlineMs, local.told("denied")], [Infinity, []]);
});

test("a local match denies requests in the relay's words", () => {
    const local = new Local({ tickRate: 50 });
    const { client } = local;
    const inLobby = [client.pause(), client.resume(), client.setSpeed(2000), client.kick(0)];
    local.playTo(0);
    const inPlay = [client.resume(), client.pause(), client.pause(), client.setSpeed(8000), client.kick(0)];
    const ofHost = [client.setLocked(), client.start()];
    local.step();
    assert([...inLobby, ...inPlay, ...ofHost].every((status) => status === "ok"));
    assert.deepEqual(
        local.told("denied").map(({ detail }) => detail),
        [
            "the match is not running",
            "the match is not paused",
            "the match is not running",
            "a local match has no referee",
            "the match is not paused",
            "the match is paused already",
            "that would be more than 240 frames a second",
            "a local match has no referee",
            "this server does not know that request",
            "this server does not know that request",
        ],
    );
});

test("a local match sends the slot once a tick, and leaving ends its replay as abandoned", () => {
    const local = new Local().playTo(0);
    for (let nowMs = 100; nowMs < 1100; nowMs++) {
        local.client.setLatest(bytesOf("stick"));
        local.client.pump(nowMs);
    }
    local.step();
    local.client.leave();
    local.step();
    assert.equal(local.inputs(0).filter((text) => text === "stick").length, 30);
    assert.equal(local.reason, "left");
    assert.equal(watch(join(local.pieces)).told("ended")[0]?.end.cause, "abandoned");
});

test("a game that takes no frames holds a local match up, and a long replay passes through the window", () => {
    const local = new Local({ hashInterval: 0 });
    for (let turns = 0; local.client.deadlineMs < Infinity; turns++) {
        assert(turns < 300);
        local.client.send(new Uint8Array(16384));
        local.client.pump(local.client.deadlineMs);
    }
    local.poll();
    const count = [...local.client.frames()].length;
    const replay = new Replay(local.finish());
    assert.equal([...replay.events()].at(-1)?.type, "started");
    assert(count > 250 && replay.framesReady < count);
    assert.equal([...replay.frames()].length, count);
});

test("a recording that fails is reported, and the match goes on", () => {
    let pieces = 0;
    const local = new Local({ record: () => assert(++pieces < 3, "the disk is full") }).playTo(200);
    assert.equal(local.client.problem, "the disk is full");
    assert.equal(pieces, 3);
});

test("a file that is no replay, or of a later version, is refused", () => {
    assert.throws(() => new Replay(bytesOf("<!doctype html> not found")), { code: "not_a_replay" });
    assert.throws(() => new Replay(Uint8Array.of(...fileHeader().subarray(0, 11), 3)), { code: "replay_version" });
    assert.throws(() => new Replay(new ArrayBuffer(20) as never), { code: "argument" });
});

test("a replay that is cut or changed at any byte gives only true frames", () => {
    const local = new Local({ tickRate: 5, hashInterval: 4 }).playTo(16);
    const file = local.finish();
    const counts = new Set<number>();
    for (let at = fileHeader().length; at < file.length; at++) {
        const cut = watch(file.subarray(0, at));
        const changed = watch(file.map((byte, i) => (i === at ? byte ^ 0x40 : byte)));
        assert.equal(cut.reason, "replay_cut");
        assert.match(changed.reason ?? "", /^replay_(cut|damaged)$/);
        assert.deepEqual(cut.frames, local.frames.slice(0, cut.frames.length));
        assert.deepEqual(changed.frames, cut.frames);
        counts.add(cut.frames.length);
    }
    assert.deepEqual([...counts], [0, 5, 10, 15]);
});

test("a made-up replay with good checksums stops at the record that breaks a rule", () => {
    const recording = frameRecord(NoteKind.NOTE_RECORDING, new Uint8Array(0));
    const end = (frames: number, seat = 0) =>
        encodeRecord(RecordKind.RECORD_END, EndSchema, { frames, reports: [{ seat }] });
    const hashes = (number: number, seat: number) =>
        encodeRecord(NoteKind.NOTE_HASHES, HashesSchema, { frame: number, seats: Uint8Array.of(seat), hashes: [1n] });
    const faults: [Uint8Array, RegExp][] = [
        [start(), /one start/],
        [frame(2), /from no seat/],
        [frame(1, 0), /out of order/],
        [end(2), /count of frames/],
        [end(1, 255), /impossible result/],
        [hashes(1, 0), /does not exist/],
        [hashes(0, 2), /does not exist/],
        [frame(1).subarray(0, 3), /cut short/],
        [frameRecord(30, new Uint8Array(4 << 20)), /too large/],
    ];
    for (const [record, detail] of faults) {
        const game = watch(join([fileHeader(), block(join([recording, start(), frame(), record]))]));
        assert.deepEqual([game.frames.length, game.reason], [1, "replay_damaged"]);
        assert.match(game.told("closed")[0]?.detail ?? "", detail);
    }

    const random = Random.seed(4n);
    const records = join(
        [...recordsOfFile(new Local({ hashInterval: 2 }).playTo(5).finish())].map(({ bytes }) => bytes),
    );
    const reasons = Array.from(
        { length: 1000 },
        () => watch(join([fileHeader(), block(mutate(random, records))])).reason,
    );
    assert(reasons.includes("match_ended") && reasons.includes("replay_damaged"));
});
