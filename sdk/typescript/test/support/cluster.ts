/** A real Redis, and relays that form a cluster on it. */
import { once } from "node:events";
import { createServer } from "node:net";
import type { AddressInfo } from "node:net";
import type { TestContext } from "node:test";

import { Daemon, makeFolder, Program } from "./programs.js";
import type { Settings } from "./programs.js";

async function freePort(): Promise<number> {
    const server = createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    const { port } = server.address() as AddressInfo;
    await once(server.close(), "close");
    return port;
}

export async function startCluster(t: TestContext, room: Settings): Promise<[Daemon, Daemon]> {
    const port = String(await freePort());
    const redis = new Program(t, ["redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", makeFolder(t)]);
    await redis.until(() => redis.output.includes("Ready to accept connections"));

    async function startRelay(): Promise<Daemon> {
        const daemon = new Daemon(t, room, undefined);
        daemon.address = daemon.webSocketAddress = `127.0.0.1:${await freePort()}`;
        daemon.cluster = { redis: `redis://127.0.0.1:${port}`, advertise: daemon.address, websocket_url: daemon.url };
        await daemon.start();
        return daemon;
    }
    return [await startRelay(), await startRelay()];
}
