/** The package's entry for browsers and mini-game hosts. */
import { Socket, webSocket } from "./common.js";
import type { Client, Transport } from "./common.js";

export * from "./common.js";

/** Starts driving the client. `server` is a ws:// or wss:// address, or a transport. */
export function connect(client: Client, server: string | Transport): Socket {
    return new Socket(client, typeof server === "string" ? webSocket(server) : server);
}
