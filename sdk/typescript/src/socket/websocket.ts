import { LockstepError } from "../base/errors.js";
import { KIB } from "../base/limits.js";
import { printable } from "../base/text.js";
import type { Transport } from "./transport.js";

const BUFFERED_MAX = 64 * KIB; // on a stalled connection, more is dropped and later repaired

/** The part of the standard WebSocket that is used. The `ws` package has it too. */
export interface WebSocketLike {
    binaryType: string;
    readonly bufferedAmount: number;
    addEventListener(type: "open" | "error", listener: () => void): void;
    addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
    addEventListener(type: "close", listener: (event: { code: number }) => void): void;
    send(data: Uint8Array): void;
    close(): void;
}

export type WebSocketClass = new (url: string) => WebSocketLike;

function isWebSocketUrl(address: string): boolean {
    return /^wss?:\/\/[^\s/#]+[^\s#]*$/i.test(address);
}

/** Each binary message is one datagram. Node before 22 has no WebSocket of its own: give the `ws` package's. */
export function webSocket(url: string, given?: WebSocketClass): Transport {
    const host = globalThis as { WebSocket?: WebSocketClass };
    const Connection = given ?? host.WebSocket;
    if (!isWebSocketUrl(url)) {
        throw new LockstepError("address", `"${printable(url)}" is not of the form ws://HOST:PORT or wss://HOST:PORT`);
    }
    if (!Connection) {
        throw new LockstepError(
            "system",
            "there is no WebSocket, so give webSocket() a class, or connect() a transport",
        );
    }
    return {
        reliable: true,
        open(events) {
            const connection = new Connection(url);
            let problem = `cannot open ${url}`;
            connection.binaryType = "arraybuffer";
            connection.addEventListener("open", () => {
                problem = `${url} closed the connection`;
                events.opened();
            });
            connection.addEventListener("message", ({ data }) => {
                if (typeof data !== "string") {
                    events.received(new Uint8Array(data as ArrayBuffer));
                }
            });
            // A browser tells a page nothing more, whether the cause was the network, the certificate or the origin.
            connection.addEventListener("error", () => {
                events.failed(problem);
            });
            connection.addEventListener("close", ({ code }) => {
                events.failed(`${problem} (code ${code})`);
            });
            return {
                send(datagram) {
                    if (connection.bufferedAmount < BUFFERED_MAX) {
                        connection.send(datagram);
                    }
                },
                close() {
                    connection.close();
                },
            };
        },
    };
}
