/** The package's entry for Node. */
import { Socket, webSocket } from "./common.js";
import type { Client, Transport } from "./common.js";
import { udp } from "./socket/udp.js";

export * from "./common.js";
export { DEFAULT_PORT, udp } from "./socket/udp.js";

/** Starts driving the client. `server` is HOST:PORT for UDP, a ws:// or wss:// address, or a transport. */
export function connect(client: Client, server: string | Transport): Socket {
    if (typeof server !== "string") {
        return new Socket(client, server);
    }
    return new Socket(client, server.includes("://") ? webSocket(server) : udp(server));
}
