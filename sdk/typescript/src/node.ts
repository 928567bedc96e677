/** The package's entry for Node. */
import { entryOf } from "./socket/entry.js";
import { udp } from "./socket/udp.js";
import { webSocket } from "./socket/websocket.js";

export * from "./common.js";
export { DEFAULT_PORT } from "./base/constants.js";
export { udp } from "./socket/udp.js";

export const { connect, listGames, nearest } = entryOf((address) =>
    address.includes("://") ? webSocket(address) : udp(address),
);
