/** The package's entry for browsers, and for other hosts that have a WebSocket. */
import { entryOf } from "./socket/entry.js";
import { webSocket } from "./socket/websocket.js";

export * from "./common.js";

export const { connect, listGames, nearest } = entryOf(webSocket);
