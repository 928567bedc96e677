import { KIB } from "../base/constants.js";
import { LockstepError } from "../base/errors.js";
import { followWebSocket } from "./address.js";
import type { Transport } from "./transport.js";

const BUFFERED_MAX = 64 * KIB; // on a stalled connection, more is dropped and later repaired

type Handler = ((event: never) => void) | null;

/** The part of the standard WebSocket that is used. The `ws` package and the classes of game engines have it too. */
export interface WebSocketLike {
    binaryType: string;
    readonly bufferedAmount?: number;
    onopen?: Handler;
    onmessage?: Handler;
    onerror?: Handler;
    onclose?: Handler;
    send(data: ArrayBuffer): void;
    close(): void;
}

export type WebSocketClass = new (url: string) => WebSocketLike;

/** Each binary message is one datagram. Node before 22 has no WebSocket of its own: give the `ws` package's. */
export function webSocket(address: string, given?: WebSocketClass): Transport {
    const host = globalThis as { WebSocket?: WebSocketClass };
    const Connection = given ?? host.WebSocket;
    const follow = followWebSocket(address);
    if (!Connection) {
        throw new LockstepError(
            "system",
            "there is no WebSocket, so give webSocket() a class, or connect() a transport",
        );
    }
    return {
        reliable: true,
        open(events, relay) {
            const url = follow(relay);
            const connection = new Connection(url);
            let problem = `cannot open ${url}`;
            connection.binaryType = "arraybuffer";
            connection.onopen = () => {
                problem = `${url} closed the connection`;
                events.opened();
            };
            connection.onmessage = ({ data }: { data: string | ArrayBuffer }) => {
                if (typeof data !== "string") {
                    events.received(new Uint8Array(data));
                }
            };
            // A browser tells a page nothing more, whether the cause was the network, the certificate or the origin.
            connection.onerror = () => {
                events.failed(problem);
            };
            connection.onclose = ({ code }: { code: number }) => {
                events.failed(`${problem} (code ${code})`);
            };
            return {
                send(datagram) {
                    if ((connection.bufferedAmount ?? 0) < BUFFERED_MAX) {
                        connection.send(datagram.buffer as ArrayBuffer);
                    }
                },
                close() {
                    connection.close();
                },
            };
        },
    };
}
