/** Whole matches against the real daemon, over UDP. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";

import { Replay, SEAT_REFEREE } from "../dist/node.js";
import { bytesOf, Game, textOf } from "./support/game.js";
import { numbered, Table } from "./support/table.js";

describe("against the daemon", { concurrency: 4 }, () => {
    it("shows the lobby, and starts with each player's choice", async (t) => {
        const table = await Table.open(t, { metadata: "map=delta", seed: "18446744073709551615" });
        const alice = await table.join("玩家", { gameVersion: "1.0" });
        const bob = await table.join("bob", { gameVersion: "1.0" });
        assert.deepEqual([bob.client.ownSeat, bob.client.seatCount, bob.client.metadata], [1, 2, "map=delta"]);
        alice.client.setChoice(bytesOf("mage"));
        alice.client.setTeam(7);
        alice.client.setProgress(40.5);
        alice.client.setReady();
        const shown = await table.until(() => bob.client.roster.find((seat) => seat?.ready));
        const player = { seat: 0, name: "玩家", team: 7, data: bytesOf(""), choice: bytesOf("mage") };
        assert.deepEqual(shown, { player, ready: true, connected: true, progress: 40 });
        assert.equal(alice.client.send(bytesOf("early")), "ok");
        assert.equal(alice.client.reportResult(bytesOf("")), "not_due");
        bob.client.setReady();
        await table.until(() => bob.inputs(0).length > 0 && alice.client.match);
        const { match } = bob.client;
        assert.deepEqual(alice.client.match, match);
        assert.deepEqual([match?.seed, match?.players[0], match?.gameVersion], [2n ** 64n - 1n, player, "1.0"]);
    });

    it("names each refusal", async (t) => {
        const table = await Table.open(t);
        await table.join("alice");
        const forged = `${table.daemon.token("eve").replace(/[^.]*$/, "")}${"A".repeat(43)}`;
        assert.equal(await table.refusal("alice"), "name_taken");
        assert.equal(await table.refusal("bob", { room: "other" }), "unknown_room");
        assert.equal(await table.refusal("bob", { gameVersion: "2" }), "game_version");
        assert.equal(await table.refusal("", { token: forged }), "bad_token");
        assert.equal(await table.refusal("", { ticket: `1${"A".repeat(70)}` }), "bad_ticket");
        await table.join("bob");
        assert.equal(await table.refusal("carol"), "room_full");
    });

    it("pushes back on a burst, and loses none of it", async (t) => {
        const table = await Table.open(t, { frame_budget_size: "2KiB" });
        const [alice, bob] = await table.start({ sendQueueSize: 100_000 });
        const texts = numbered(130).map((text, i) => text.padEnd(i % 20 ? 1000 : 16384, "."));
        const taken = texts.findIndex((text) => alice.client.send(bytesOf(text)) === "try_later");
        assert.deepEqual([taken, alice.client.lastSequence, alice.client.stats.inputsWaiting], [54, 54, 54]);
        await table.type(alice, texts.slice(taken));
        await table.until(() => bob.inputs(0).length >= texts.length && alice.client.stats.inputsWaiting === 0);
        assert.deepEqual(bob.inputs(0), texts);
        assert.deepEqual(
            bob.frames.flatMap(({ inputs }) => inputs.map(({ sequence }) => sequence - 1)),
            texts.map((_, i) => i),
        );
    });

    it("carries an input's label, and the slot's last value", async (t) => {
        const table = await Table.open(t);
        const [alice, bob] = await table.start();
        alice.client.send(bytesOf(""), 2 ** 32 - 1);
        numbered(50).forEach((text) => alice.client.setLatest(bytesOf(text)));
        await table.until(() => bob.inputs(0).includes("49"));
        assert.deepEqual(bob.inputs(0), ["", "49"]);
        assert.equal(bob.frames.flatMap(({ inputs }) => inputs)[0]?.clientFrame, 2 ** 32 - 1);
    });

    it("ends on the result, and the daemon's replay gives the same game", async (t) => {
        const table = await Table.open(t);
        const [alice, bob] = await table.start();
        const watcher = await table.join("carol", { spectate: true });
        assert.deepEqual(
            [watcher.client.role, watcher.client.send(bytesOf("")), watcher.client.pause()],
            ["spectator", "spectator", "spectator"],
        );
        await table.type(bob, numbered(20));
        await table.until(() => alice.inputs(1).length === 20 && Math.min(alice.frame, bob.frame) > 10);
        alice.client.reportResult(bytesOf("draw"));
        alice.client.leave();
        bob.client.reportResult(bytesOf("draw"));
        await table.until(() => alice.reason && bob.reason && watcher.reason);
        const { cause, outcome, result, reports, frames } = watcher.told("ended")[0]?.end ?? assert.fail();
        assert.deepEqual([cause, outcome, textOf(result), reports.length], ["result", "agreed", "draw", 2]);
        assert.deepEqual([watcher.frames.length, watcher.reason], [frames, "match_ended"]);

        const replay = new Replay(readFileSync(await table.daemon.replay()));
        const watched = new Game(replay);
        watched.step();
        assert.deepEqual([watched.frames, watched.reason], [watcher.frames, "match_ended"]);
        assert.deepEqual(
            replay.hashes(5),
            [0, 1].map((seat) => ({ seat, hash: watched.states.get(5) })),
        );
    });

    it("pauses, resumes and changes speed, or says why not", async (t) => {
        const table = await Table.open(t, { max_speed: 2 });
        const [alice, bob] = await table.start();
        alice.client.pause();
        await table.until(() => bob.frameEvents().includes("paused 0"));
        const pausedAt = bob.frame;
        bob.client.send(bytesOf("meanwhile"));
        bob.client.resume();
        bob.client.setSpeed(4000);
        await table.until(() => bob.told("denied").length === 2 && bob.client.stats.sendWithinMs === Infinity);
        assert(bob.told("denied").every(({ detail }) => detail.length > 0));
        assert.equal(bob.frame, pausedAt);
        alice.client.resume();
        alice.client.setSpeed(2000);
        await table.until(() => bob.frames.at(-1)?.speed === 2000 && bob.inputs(1).length > 0);
        assert.deepEqual(bob.frameEvents(), ["paused 0", "resumed 0", "speed 0"]);
    });

    it("passes side messages to their audience, and obeys a referee", async (t) => {
        const table = await Table.open(t, { access: "token" });
        const token = (name: string, ...words: string[]) => ({ token: table.daemon.token(name, ...words) });
        const [alice, bob] = await table.start(token("alice", "--team", "1"), token("bob", "--team", "2"));
        const referee = await table.join("", token("studio", "--role", "referee"));
        const heard = (game: Game) =>
            game.told("message").map(({ message }) => `${message.sender} ${textOf(message.data)}`);
        assert.deepEqual(
            [referee.client.role, referee.client.ownSeat, referee.client.send(bytesOf(""))],
            ["referee", undefined, "spectator"],
        );
        alice.client.sendMessage("team", 2, bytesOf("team"));
        alice.client.sendMessage("seat", SEAT_REFEREE, bytesOf("foul"));
        alice.client.sendMessage("room", 0, bytesOf("all"));
        await table.until(() => heard(bob).includes("0 all") && heard(referee).includes("0 all"));
        assert.deepEqual([heard(alice), heard(bob), heard(referee)], [[], ["0 team", "0 all"], ["0 foul", "0 all"]]);
        referee.client.kick(1);
        await table.until(() => alice.frameEvents().includes("kicked 1") && bob.reason);
        assert.equal(bob.reason, "kicked");
    });

    it("tells of a desync, and a snapshot mends it", async (t) => {
        const table = await Table.open(t, { desync: "resync" });
        const [alice, bob] = await table.start({ snapshots: true });
        await table.assertInStep(alice, bob);
        const spoiledAfter = bob.frame;
        bob.state ^= 1n;
        await table.until(() => bob.told("snapshot").length > 0 && alice.told("desync").length > 0);
        const { frame, seats, undecided } = alice.told("desync")[0]?.desync ?? assert.fail();
        assert.deepEqual([frame, seats, undecided], [spoiledAfter + 5 - (spoiledAfter % 5), [1], true]);
        await table.assertInStep(alice, bob);
    });

    it("starts a latecomer from a large snapshot, after rejecting a false one", async (t) => {
        const table = await Table.open(t, {
            players: 3,
            min_players: 2,
            start_timeout: "0s",
            late_join: true,
            snapshot_age: "100ms",
        });
        const [alice, bob] = await table.start({ snapshots: true });
        alice.snapshotSize = bob.snapshotSize = 300_000;
        alice.lies = bob.lies = true;
        await table.type(alice, numbered(5));
        await table.until(() => bob.inputs(0).length === 5 && bob.frame > 20);
        const carol = await table.join("carol", { snapshots: true });
        await table.until(() => carol.told("snapshot").length > 0);
        alice.lies = bob.lies = false;
        await table.assertInStep(alice, bob, carol);
        const [first, second] = carol.told("snapshot").map(({ snapshot }) => snapshot);
        assert.deepEqual([first?.data.length, carol.frames[0]?.number], [300_000, (second?.frame ?? NaN) + 1]);
        await table.type(alice, ["sixth"]);
        await table.assertInStep(alice, carol);
        await table.until(() => carol.frames.some(({ inputs }) => inputs[0]?.sequence === 6));
        assert.equal(
            bob.frames.flatMap(({ events }) => events).find(({ type }) => type === "joined")?.player?.name,
            "carol",
        );
    });

    it("declines a snapshot that is too large, so the latecomer gets the log", async (t) => {
        const table = await Table.open(t, { snapshot_age: "100ms", max_snapshot_size: 100 });
        const [alice, bob] = await table.start({ snapshots: true });
        alice.snapshotSize = bob.snapshotSize = 101;
        await table.until(() => bob.frame > 20);
        const carol = await table.join("carol", { snapshots: true, spectate: true });
        await table.assertInStep(alice, carol);
        assert.deepEqual([carol.frames[0]?.number, carol.told("snapshot")], [0, []]);
        assert([...alice.frames, ...bob.frames].some(({ snapshotDue }) => snapshotDue));
    });

    it("holds a detached seat for its ticket, and frees one that is left", async (t) => {
        const table = await Table.open(t);
        const [alice, bob] = await table.start();
        await table.type(alice, ["before"]);
        await table.until(() => alice.client.stats.inputsWaiting === 0);
        const { ticket } = alice.client;
        alice.client.detach();
        await table.until(() => alice.reason && bob.frameEvents().includes("disconnected 0"));
        const again = await table.join("", { ticket });
        await table.type(again, ["after"]);
        await table.until(() => again.inputs(0).length === 2);
        assert.deepEqual(
            [alice.reason, again.inputs(0), again.client.lastSequence],
            ["detached", ["before", "after"], 2],
        );
        again.client.leave();
        await table.until(() => bob.frameEvents().includes("left 0") && !bob.client.roster[0]);
        assert.equal(await table.refusal("", { ticket }), "seat_lost");
    });

    it("returns by a stored ticket, and joins afresh when that is stale", async (t) => {
        const table = await Table.open(t);
        const kept = new Map<string, string>();
        const storage = {
            getItem: kept.get.bind(kept),
            setItem: kept.set.bind(kept),
            removeItem: kept.delete.bind(kept),
        };
        const first = await table.join("alice", { storage });
        const second = await table.join("alice", { storage });
        await table.until(() => first.reason === "replaced");
        const [key, ticket] = [...kept][0] ?? assert.fail();
        assert.equal(ticket, second.client.ticket);

        second.client.leave();
        await table.until(() => second.reason);
        assert.equal(kept.size, 0);
        for (const stale of [ticket, `1${"A".repeat(70)}`]) {
            kept.set(key, stale);
            const fresh = await table.join("alice", { storage });
            assert.notEqual(fresh.client.ticket, stale);
            assert.equal(kept.get(key), fresh.client.ticket);
            fresh.client.leave();
            await table.until(() => fresh.reason);
        }
        const seats = [];
        for (const name of ["carol", "dave", "carol"]) {
            seats.push((await table.join("", { storage, token: table.daemon.token(name) })).client.ownSeat);
        }
        assert.deepEqual([seats, kept.size], [[0, 1, 0], 2]);
    });
});
