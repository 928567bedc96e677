/** The package's entry for browsers, and for other hosts that have a WebSocket. */
import { entryOf } from "./socket/entry.js";
import { webSocket } from "./socket/websocket.js";

export * from "./common.js";

const entry = entryOf(webSocket);

/** Starts driving the client. A server is a URL or a transport. The fallback serves while the first is silent. */
export const connect = entry.connect;
/** One page of a queue's open games. Rejects with a RelayError. */
export const listGames = entry.listGames;
/** The server with the shortest round trip. Rejects with a RelayError if none answers within 3 s. */
export const nearest = entry.nearest;
