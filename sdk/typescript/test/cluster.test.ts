/** How the transports follow the client's relay. */
import assert from "node:assert/strict";
import { test } from "node:test";
import type { TestContext } from "node:test";

import { WebSocket } from "ws";

import * as pb from "../dist/generated/lockstep_pb.js";
import * as minigame from "../dist/minigame/transports.js";
import { udp, webSocket } from "../dist/node.js";
import type { Transport } from "../dist/node.js";
import { followUdp, followWebSocket } from "../dist/socket/address.js";
import { DatagramType } from "../dist/wire/datagram.js";
import { startCluster } from "./support/cluster.js";
import { Phone } from "./support/minigame.js";
import type { Daemon } from "./support/programs.js";
import { Stage } from "./support/stage.js";
import { Table } from "./support/table.js";

const move = (stage: Stage, address: string): void =>
    stage.say({ close: { reason: pb.Reason.MOVED, relay: { address } } });

test("UDP follows every usable address, and stays where it was for another", () => {
    const follow = followUdp("given:1", () => false);
    const hosts = ["b:2", "c:0", undefined].map((address) => follow(address ? { address, websocket: "" } : undefined));
    assert.deepEqual(
        hosts.map(({ host, port }) => `${host}:${port}`),
        ["b:2", "b:2", "given:1"],
    );
});

test("a WebSocket follows every usable URL, and never drops TLS", () => {
    const visit = (given: string, urls: string[]): string[] => {
        const follow = followWebSocket(given);
        return [...urls.map((websocket) => follow({ address: "b:1", websocket })), follow(undefined)];
    };
    assert.deepEqual(visit("ws://a", ["", "ws://b", "http://c", "wss://d"]), [
        "ws://a",
        "ws://b",
        "ws://b",
        "wss://d",
        "ws://a",
    ]);
    assert.deepEqual(visit("WSS://a", ["ws://b", "wss://c", "WS://d"]), ["WSS://a", "wss://c", "wss://c", "WSS://a"]);
});

test("a move to an impossible address closes the client", () => {
    for (const address of ["", "a b", "höst", "a".repeat(201)]) {
        const stage = Stage.playing();
        move(stage, address);
        stage.step();
        assert.deepEqual([stage.reason, stage.client.relay], ["moved", undefined]);
    }
});

test("relays that disagree make the client pause, though each move opens a path", () => {
    const stage = Stage.playing();
    for (const address of ["b:1", "a:1"]) {
        move(stage, address);
        stage.shakeHands();
    }
    const before = stage.last(DatagramType.knock);
    move(stage, "b:1");
    stage.client.setPath(stage.nowMs, "lossy");
    assert.deepEqual([stage.client.pathGeneration, stage.client.relay?.address], [3, "b:1"]);
    assert.equal(stage.pass(99).last(DatagramType.knock), before);
    assert.notEqual(stage.pass(1).last(DatagramType.knock), before);
});

const transports: Record<string, (t: TestContext, daemon: Daemon) => Transport> = {
    UDP: (_, { address }) => udp(address),
    "a WebSocket": (_, { url }) => webSocket(url, WebSocket),
    "a mini-game's UDP": (t, { address }) => minigame.udp(new Phone(t).wx, address),
    "a mini-game's WebSocket": (t, { url }) => minigame.webSocket(new Phone(t).wx, url),
};

for (const [name, to] of Object.entries(transports)) {
    test(`${name} is sent on to the relay that has the match, and outlives that relay`, async (t) => {
        const [first, second] = await startCluster(t, { tick_rate: 30, hash_interval: 5 });
        const table = new Table(t, first);
        const [alice, bob] = await table.start({ server: to(t, first) }, { server: to(t, second) });
        assert.deepEqual(bob.client.relay, { address: first.address, websocket: first.url });
        const { ticket } = bob.client;
        bob.socket.close();
        const back = await table.join("bob", { ticket, server: to(t, second) });
        await table.assertInStep(alice, back);

        await first.crash();
        await table.until(() => alice.client.relay?.address === second.address);
        const { frame } = alice;
        await table.until(() => alice.frame > frame + 10);
        await table.assertInStep(alice, back);
    });
}
