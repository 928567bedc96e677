import type { Reason } from "../base/errors.js";
import type { Desync, End, Match, Player } from "../log/match.js";
import type { Lobby } from "./lobby.js";

/** Text kept by key, in the shape of `sessionStorage`. */
export interface TicketStorage {
    getItem(key: string): string | null | undefined;
    setItem(key: string, value: string): void;
    removeItem(key: string): void;
}

export interface ClientOptions {
    /** A room to join by its name. Give either this or `queue`. */
    readonly room?: string | undefined;
    /** The queue in which the client searches for a room. */
    readonly queue?: string | undefined;
    /** By default "quick", or "code" if there is a `code`. */
    readonly search?: SearchKind | undefined;
    /** A lobby's `code`, in any letter case. */
    readonly code?: string | undefined;
    /**
     * Such as `{ mode: "duel" }` or "mode=duel". A quick match needs the same ones, a new game gets them, and a list
     * shows the games that have at least these.
     */
    readonly attributes?: string | Readonly<Record<string, string | number | boolean>> | undefined;
    /** For a list: the `next` of the page before. */
    readonly after?: bigint | undefined;
    /**
     * Who searches, without a token: 16 to 64 secret characters. By default the client makes a random identity and keeps
     * it in `storage`, or in a page's `localStorage`. Each open tab has its own.
     */
    readonly guest?: string | undefined;
    /** Not needed with a token or a ticket. */
    readonly player?: string | undefined;
    /** A JWT from the game's backend; none for an open room. */
    readonly token?: string | undefined;
    /** An earlier client's `ticket`; used in place of the token. */
    readonly ticket?: string | undefined;
    /**
     * Pins the relay's key, as `lockstepctl status` prints it: the client then tells any other relay nothing, and closes
     * with "wrong_relay_key". Without it, the client takes the key that the relay offers.
     */
    readonly relayKey?: string | undefined;
    /**
     * Where the client keeps its ticket, so that the next one takes the place back: `sessionStorage` survives a
     * reload. If that place is gone, the next client joins afresh by its name or token.
     */
    readonly storage?: TicketStorage | undefined;
    /** All members of a match must give the same one. */
    readonly gameVersion?: string | undefined;
    /** Shown in the server's log. */
    readonly platform?: string | undefined;
    readonly spectate?: boolean | undefined;
    /** Whether the game can save and load its state as snapshots. */
    readonly snapshots?: boolean | undefined;
    /** For each of the three steps of joining; default 10,000. */
    readonly connectTimeoutMs?: number | undefined;
    /** Default 0: for as long as the server holds the seat. */
    readonly reconnectTimeoutMs?: number | undefined;
    /** Bytes of waiting inputs before "try_later"; default 256 KiB. */
    readonly sendQueueSize?: number | undefined;
    /** 32 secret random bytes, for a host without `crypto.getRandomValues`. Never give the same ones twice. */
    readonly entropy?: Uint8Array | undefined;
}

// Indexed by their numbers on the wire.
export const roles = ["player", "spectator", "referee"] as const;
export const searchKinds = ["quick", "create", "code", "return", "rematch", "list"] as const;
export const audiences = ["room", "team", "seat"] as const;

export type Role = (typeof roles)[number];
export type Audience = (typeof audiences)[number];

/**
 * - "quick": back to the player's running match, or else into the fullest game.
 * - "create": a new private game, with this player as its host.
 * - "code": the game with that code. This is the only search that may spectate.
 * - "return": back to the player's seat, or else closes with "match_gone".
 * - "rematch": the same, but an ended match leads to a new lobby with its players.
 * - "list": joins nothing, sets `lobbyPage`, and closes with "answered". listGames() is easier.
 */
export type SearchKind = (typeof searchKinds)[number];

/** "reliable": in order and without loss while it lasts, as a WebSocket is. */
export type PathKind = "lossy" | "reliable";

/** "applied": it is in a frame that this client did not receive. */
export type Fate = "applied" | "not_applied" | "unknown";

export interface Seat {
    readonly player: Player;
    readonly ready: boolean;
    readonly connected: boolean;
    readonly progress: number;
}

export interface Message {
    /** A seat, or SEAT_REFEREE. */
    readonly sender: number;
    readonly audience: Audience | "unknown";
    readonly target: number;
    readonly data: Uint8Array;
}

export interface Snapshot {
    /** The state is that after this frame. */
    readonly frame: number;
    /** The state hash that the room agreed on for that frame. */
    readonly hash: bigint;
    /** Another player's bytes: check them as you would any input. */
    readonly data: Uint8Array;
}

export interface Closed {
    readonly type: "closed";
    readonly reason: Reason;
    /** A phrase for people, without control characters; may be empty. */
    readonly detail: string;
}

/** Skip types that you do not know. */
export type ClientEvent =
    | { readonly type: "joined"; readonly seat: number | undefined }
    | { readonly type: "roster" }
    | { readonly type: "lobby"; readonly lobby: Lobby }
    | { readonly type: "started"; readonly match: Match }
    | { readonly type: "reconnecting" }
    | { readonly type: "reconnected" }
    | { readonly type: "message"; readonly message: Message }
    | { readonly type: "desync"; readonly desync: Desync }
    | { readonly type: "snapshot"; readonly snapshot: Snapshot }
    | { readonly type: "denied"; readonly detail: string }
    | { readonly type: "ended"; readonly end: End }
    | { readonly type: "input_fate"; readonly sequence: number; readonly fate: Fate }
    | Closed;

export interface Traffic {
    datagramsSent: number;
    datagramsReceived: number;
    datagramsRejected: number;
    bytesSent: number;
    bytesReceived: number;
}

/** As of the moment when the client was last driven. For display and timing, never for the simulation. */
export interface Stats extends Readonly<Traffic> {
    /** Smoothed; 0 until measured. */
    readonly roundTripMs: number;
    readonly jitterMs: number;
    /** The recent share of datagrams lost, 0 to 1. */
    readonly lossUp: number;
    readonly lossDown: number;
    /** The server's wall clock; 0 until known. */
    readonly serverUnixMs: number;
    /** The frame that is open on the server. */
    readonly serverFrame: number;
    /** Sealed by the server and not yet taken here. */
    readonly framesBehind: number;
    /** Accepted and not yet seen in a frame. */
    readonly inputsWaiting: number;
    readonly oldestInputAgeMs: number;
    /** The earliest frame that an input sent now can reach. */
    readonly sendFrame: number;
    /** The time left to send for `sendFrame`; Infinity while no frames are sealed. */
    readonly sendWithinMs: number;
    /**
     * By the server's latest report, how long before its frame the least early aimed input arrived. Negative if it was
     * late, and 0 without a report.
     */
    readonly inputEarlyMs: number;
}

/** Where a relay of a cluster is reached. */
export interface Relay {
    /** HOST:PORT, for UDP. */
    readonly address: string;
    /** A URL, or empty. */
    readonly websocket: string;
}
