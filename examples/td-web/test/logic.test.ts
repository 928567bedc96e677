/** The rules reach the hashes that the C ones do. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { result, start, tick } from "../src/logic/game.ts";
import { hashText, load, save } from "../src/logic/snapshot.ts";
import { copy, type Game } from "../src/logic/state.ts";
import { botTurn } from "../src/logic/strategy.ts";

const SEED = 0xfedcba9876543210n;
const IDLE = { events: [], inputs: [] };

function shared(name: string): string {
    return readFileSync(new URL(`../../../tests/td/${name}`, import.meta.url), "utf8").trimEnd();
}

function order(game: Game, seat: number, command: string): void {
    tick(game, { events: [], inputs: [{ seat, data: new TextEncoder().encode(command) }] });
}

function battle(): Game {
    const game = start({ seed: SEED, metadata: "" });
    while (game.sides.every(({ bullets }) => bullets.length === 0)) {
        tick(game, botTurn(game, SEED));
    }
    return game;
}

await test("the scripted match ends on the expected hash", () => {
    let game = start({ seed: SEED, metadata: "" });
    while (!result(game)) {
        tick(game, botTurn(game, SEED));
        game = game.age % 100 === 0 ? (load(save(game)) ?? assert.fail("its own snapshot")) : copy(game);
    }
    assert.equal(hashText(game), shared("scripted_match.expected"));
});

await test("the command vectors hold", () => {
    const game = start({ seed: 1n, metadata: "" });
    for (const [line, hash, seat, command = ""] of shared("commands.vectors").matchAll(/^(\w+) (\d+) "(.*)"$/gm)) {
        order(game, Number(seat), command);
        for (let count = 0; count < 19; count++) {
            tick(game, IDLE);
        }
        assert.equal(hashText(game), hash, line);
    }
    assert.equal(result(game), "seat 0 wins");
});

await test("text that only JavaScript might take for a command is none", () => {
    for (const text of ["\ufeffgrunts", "grunts\n", "grunts\0", "archer 0x5 3", "archer ５ 3", "g".repeat(200_000)]) {
        const [game, untouched] = [start({ seed: 1n, metadata: "" }), start({ seed: 1n, metadata: "" })];
        order(game, 0, text);
        tick(untouched, IDLE);
        assert.deepEqual(game, untouched);
    }
});

await test("a snapshot of any other size is refused", () => {
    const bytes = save(battle());
    const longer = Uint8Array.of(...bytes, ...new Uint8Array(8));
    for (let size = 0; size <= longer.length; size++) {
        assert.equal(load(longer.subarray(0, size)) !== undefined, size === bytes.length);
    }
});

await test("a forged word is refused, or is kept exactly and is safe to play on", () => {
    const bytes = save(battle());
    let refused = 0;
    for (let at = 0; at < bytes.length; at += 8) {
        for (const value of [0n, -1n, 3n, 65n, 1n << 24n, (1n << 63n) - 1n]) {
            const forged = bytes.slice();
            new DataView(forged.buffer).setBigInt64(at, value, true);
            const game = load(forged);
            if (game) {
                assert.deepEqual(save(game), forged);
                tick(game, botTurn(game, SEED));
            } else {
                refused++;
            }
        }
    }
    assert.ok(refused > bytes.length / 8);
});
