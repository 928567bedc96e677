/** The package's entry for Node. */
import { entryOf } from "./socket/entry.js";
import { udp } from "./socket/udp.js";
import { webSocket } from "./socket/websocket.js";

export * from "./common.js";
export { DEFAULT_PORT } from "./base/constants.js";
export { udp } from "./socket/udp.js";

const entry = entryOf((address) => (address.includes("://") ? webSocket(address) : udp(address)));

/**
 * Starts driving the client. A server is HOST:PORT for UDP, a URL or a transport. The fallback is used while
 * the first gets no answer.
 */
export const connect = entry.connect;
/** One page of a queue's open games. Rejects with a RelayError. */
export const listGames = entry.listGames;
/** The server with the shortest round trip. Rejects with a RelayError if none answers within 3 s. */
export const nearest = entry.nearest;
