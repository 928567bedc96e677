/** Bad networks on loopback, between a test's own clients and its own daemon. */
import { createSocket } from "node:dgram";
import type { Socket } from "node:dgram";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { TestContext } from "node:test";

import { WebSocket, WebSocketServer } from "ws";

import { Random } from "../../dist/det/index.js";
import { atEnd } from "./programs.js";

type Direction = "up" | "down";

export class Proxy {
    address = "";
    /** The share of datagrams that is dropped, in each direction. */
    loss = 0;
    readonly dropped = { up: 0, down: 0 };
    readonly passed = { up: 0, down: 0 };
    /** The clients' ports or connections so far. */
    paths = 0;
    private readonly random = Random.seed(1n);

    passes(direction: Direction): boolean {
        const isLost = this.random.u32() / 2 ** 32 < this.loss;
        (isLost ? this.dropped : this.passed)[direction]++;
        return !isLost;
    }
}

export async function udpProxy(t: TestContext, server: string, loss = 0): Promise<Proxy> {
    const proxy = Object.assign(new Proxy(), { loss });
    const serverPort = Number(server.split(":")[1]);
    const front = createSocket("udp4");
    const backs = new Map<number, Socket>();
    const backOf = (port: number): Socket => {
        const back = backs.get(port) ?? createSocket("udp4").bind(0, "127.0.0.1");
        if (!backs.has(port)) {
            back.on("message", (answer) => proxy.passes("down") && front.send(answer, port, "127.0.0.1"));
            proxy.paths = backs.set(port, back).size;
        }
        return back;
    };
    front.on("message", (bytes, { port }) => proxy.passes("up") && backOf(port).send(bytes, serverPort, "127.0.0.1"));
    await once(front.bind(0, "127.0.0.1"), "listening");
    atEnd(t, () => [front, ...backs.values()].forEach((socket) => socket.close()));
    proxy.address = `127.0.0.1:${front.address().port}`;
    return proxy;
}

/** It drops whole messages, as a full queue at either end would, and passes a close on. */
export async function webSocketProxy(t: TestContext, url: string, loss = 0): Promise<Proxy & { cut(): void }> {
    const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
    const cut = (): void => server.clients.forEach((front) => front.terminate());
    const proxy = Object.assign(new Proxy(), { loss, cut });
    const forward = (from: WebSocket, to: WebSocket, direction: Direction): void => {
        from.on("message", (bytes) => to.readyState === WebSocket.OPEN && proxy.passes(direction) && to.send(bytes));
        from.on("close", () => to.terminate());
        from.on("error", () => to.terminate());
    };
    server.on("connection", (front) => {
        const back = new WebSocket(url);
        proxy.paths++;
        front.pause();
        back.on("open", () => front.resume());
        forward(front, back, "up");
        forward(back, front, "down");
    });
    await once(server, "listening");
    atEnd(t, () => {
        cut();
        server.close();
    });
    proxy.address = `ws://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return proxy;
}
