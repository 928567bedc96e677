/** How a host's own sockets carry the client's datagrams. */
import type { Relay } from "../client/types.js";

/** What a path tells its socket, at any time from the call of open() on. */
export interface PathEvents {
    /** The path can now send. */
    opened(): void;
    /** Returns whether the datagram was the server's answer. Its bytes are not kept. */
    received(datagram: Uint8Array): boolean;
    /** The path could not be opened, or is over. The socket closes it, and opens another. */
    failed(problem: string): void;
}

/** One local port or one connection, which leads to the server. */
export interface Path {
    /**
     * Sends up to 1,200 bytes. The array spans its whole buffer, and the path may keep it. The path may lose, repeat
     * and reorder datagrams.
     */
    send(datagram: Uint8Array): void;
    close(): void;
}

export interface Transport {
    /**
     * Whether its paths deliver everything in order, as a WebSocket does. The client then sends no redundant copies.
     */
    readonly reliable: boolean;
    /**
     * Called at first, after a failure, after a long silence, and when the client turns to another relay of a cluster.
     * The path must lead to `relay`, or without one to the game's address. If it throws, that is a failure.
     */
    open(events: PathEvents, relay?: Relay): Path;
}

/** A clock and a timer, for a host that has its own, or for a simulation. */
export interface Timing {
    /** Milliseconds, never negative and never going back. */
    now(): number;
    /** Calls back once, after about that long. Returns what cancels it. */
    after(delayMs: number, callback: () => void): () => void;
}

export interface SocketOptions {
    /** A second way to the same server, for as long as the first gets no answer. */
    readonly fallback?: Transport | undefined;
    /** The silence after which the other way is tried; default 1,000, and 200 at the least. */
    readonly fallbackAfterMs?: number | undefined;
    /** By default the host's own. */
    readonly timing?: Timing | undefined;
}
