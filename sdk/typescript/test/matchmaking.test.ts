/** What the conformance tests cannot reach: guests, the list's promise, and regions. */
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { setImmediate as settle } from "node:timers/promises";

import type { Page } from "playwright-core";

import type * as Package from "../dist/minigame/index.js";
import { Client, connect, listGames, nearest } from "../dist/node.js";
import type { ClientOptions, Timing, Transport } from "../dist/node.js";
import { BareHost } from "./support/bare-host.js";
import { Browser, bundle, serve } from "./support/browser.js";
import { Phone } from "./support/minigame.js";
import { atEnd, Daemon, until } from "./support/programs.js";

const QUEUE = { name: "arena-*", queue: "arena", ready_timeout: "10m" };
const SEARCH = { queue: "arena", player: "Guest" };

describe("a search", () => {
    it("throws for options that cannot work", () => {
        for (const [options, code] of [
            [{ guest: "short" }, "guest"],
            [{ room: "room" }, "argument"],
            [{ search: "code" }, "argument"],
            [{ search: "create", code: "CDFGHJ" }, "argument"],
            [{ spectate: true }, "argument"],
            [{ attributes: { map: "a,mode=b" } }, "argument"],
            [{ attributes: { map: "a".repeat(128) } }, "size"],
            [{ queue: undefined, room: "room", code: "CDFGHJ" }, "argument"],
        ] satisfies [ClientOptions, string][]) {
            assert.throws(() => new Client({ ...SEARCH, ...options }), { code }, JSON.stringify(options));
        }
    });

    it("with a blank code finds no game, and no stranger", async (t) => {
        const { address } = await Daemon.start(t, QUEUE);
        const { client } = connect(new Client({ ...SEARCH, code: "" }), address);
        let reason = "";
        await until(() => {
            for (const event of client.events()) {
                reason = event.type === "closed" ? event.reason : event.type;
            }
            return reason;
        });
        assert.equal(reason, "unknown_code");
    });

    it("lists the games that have the attributes, and rejects with the relay's reason", async (t) => {
        const { address } = await Daemon.start(t, QUEUE);
        for (const map of ["desert", "ice"]) {
            const socket = connect(new Client({ ...SEARCH, attributes: { size: 2, map } }), address);
            atEnd(t, () => socket.close());
            await until(() => socket.client.lobby);
        }
        const { lobbies, next } = await listGames({ queue: "arena", attributes: { map: "ice" } }, address);
        assert.deepEqual([lobbies.map(({ attributes }) => attributes), next], [["map=ice,size=2"], undefined]);
        await assert.rejects(listGames({ queue: "other" }, address), { name: "RelayError", reason: "unknown_queue" });
    });

    it("in a mini-game measures, lists, and returns after a restart", async (t) => {
        const daemon = await Daemon.start(t, QUEUE);
        const phone = new Phone(t);
        async function launch(search: Package.SearchKind) {
            const loaded = (await new BareHost(t).load('export * from "./minigame/index.js";')) as typeof Package;
            const host = new loaded.MiniGame(phone.wx);
            const { server } = await host.nearest([daemon.address, daemon.url]);
            const client = new loaded.Client({
                ...SEARCH,
                search,
                storage: host.storage,
                entropy: await host.entropy(),
            });
            const socket = host.connect(client, server);
            atEnd(t, () => socket.close());
            const { code } = await until(() => client.lobby);
            socket.close();
            return {
                code,
                seat: client.ownSeat,
                listed: (await host.listGames({ queue: "arena" }, server)).lobbies[0]?.code,
            };
        }
        const first = await launch("quick");
        assert.equal(first.listed, first.code);
        assert.deepEqual(await launch("return"), first);
        assert.equal(phone.stored.size, 1);
    });

    for (const [name, prelude] of Object.entries({
        "with Web Locks": "",
        "as on plain HTTP": "delete Navigator.prototype.locks;",
    })) {
        it(`gives each open tab a guest of its own, and a reloaded or reopened tab the same one, ${name}`, async (t) => {
            const contents = `import { Client } from "../dist/browser.js"; ${prelude}
                window.clients = [0, 1].map(() => new Client(${JSON.stringify(SEARCH)}));`;
            const script = await bundle({ stdin: { contents, resolveDir: new URL(".", import.meta.url).pathname } });
            const url = `${await serve(t, { "index.html": '<script src="game.js"></script>', "game.js": script })}/index.html`;
            const browser = await Browser.launch(t);
            const guestOf = (page: Page) =>
                until(() => page.evaluate<string>("clients[0].guest === clients[1].guest && clients[0].guest"));
            const first = await browser.open(url);
            const firstGuest = await guestOf(first);
            const second = await browser.open(url);
            const secondGuest = await guestOf(second);
            assert.notEqual(firstGuest, secondGuest);
            await second.goto("about:blank");
            await second.close();
            await first.reload();
            assert.equal(await guestOf(first), firstGuest);
            assert.equal(await guestOf(await browser.open(url)), secondGuest);
            assert.deepEqual(browser.errors, []);
        });
    }
});

it("refuses to look for the seat of a guest that nothing has kept", () => {
    const { guest } = new Client(SEARCH);
    for (const search of ["return", "rematch"] as const) {
        assert.throws(() => new Client({ ...SEARCH, search }), { code: "guest" });
        assert.equal(new Client({ ...SEARCH, search, guest }).guest, guest);
    }
});

interface Relay {
    readonly roundTripMs?: number;
    readonly openingMs?: number;
    /** How many KNOCKs are lost before one gets through. */
    readonly losses?: number;
    readonly problem?: string;
}

/** Runs nearest() on simulated time. */
async function race(...relays: Relay[]) {
    let [nowMs, open] = [0, 0];
    const timers = new Set<{ atMs: number; callback: () => void }>();
    const timing: Timing = {
        now: () => nowMs,
        after(delayMs, callback) {
            const timer = { atMs: nowMs + delayMs, callback };
            timers.add(timer);
            return () => timers.delete(timer);
        },
    };
    const servers = relays.map(({ roundTripMs = Infinity, openingMs = 0, losses = 0, problem }): Transport => ({
        reliable: false,
        open(events) {
            open++;
            timing.after(openingMs, () => (problem ? events.failed(problem) : events.opened()));
            return {
                send(knock) {
                    const cookie = Uint8Array.of(knock[0] ?? 0, 2, ...knock.subarray(-16));
                    timing.after(losses-- > 0 ? Infinity : roundTripMs, () => events.received(cookie));
                },
                close: () => open--,
            };
        },
    }));
    let outcome: object | undefined;
    nearest(servers, { timing }).then(
        ({ server, roundTripsMs }) => (outcome = { chosen: servers.indexOf(server), roundTripsMs, nowMs }),
        (error: unknown) => {
            const { reason, detail } = error as Package.RelayError;
            outcome = { reason, detail, nowMs };
        },
    );
    await settle();
    while (!outcome) {
        const timer = [...timers].reduce((a, b) => (b.atMs < a.atMs ? b : a));
        timers.delete(timer);
        nowMs = timer.atMs;
        timer.callback();
        await settle();
    }
    assert.equal(open, 0);
    return outcome;
}

describe("nearest()", () => {
    it("decides in the nearest relay's round trip, despite two losses and a silent relay", async () => {
        const outcome = await race({ roundTripMs: 120 }, { roundTripMs: 30, losses: 2 }, {});
        assert.deepEqual(outcome, { chosen: 1, roundTripsMs: [undefined, 30, undefined], nowMs: 30 });
    });

    it("times a repeated KNOCK from its own sending", async () => {
        assert.deepEqual(await race({ roundTripMs: 30, losses: 3 }), { chosen: 0, roundTripsMs: [30], nowMs: 230 });
    });

    it("waits for a relay that opens late, but only for half a second", async () => {
        const outcome = await race({ roundTripMs: 80 }, { roundTripMs: 20, openingMs: 300 });
        assert.deepEqual(outcome, { chosen: 1, roundTripsMs: [80, 20], nowMs: 320 });
        const without = await race({ roundTripMs: 80 }, { roundTripMs: 20, openingMs: 900 });
        assert.deepEqual(without, { chosen: 0, roundTripsMs: [80, undefined], nowMs: 580 });
    });

    it("fails after three seconds, with what the paths reported", async () => {
        const outcome = await race({}, { problem: "no such host" });
        assert.deepEqual(outcome, { reason: "timed_out", detail: "no such host", nowMs: 3000 });
    });
});
