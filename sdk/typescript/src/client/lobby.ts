import { limits } from "../base/limits.js";
import type * as pb from "../generated/lockstep_pb.js";

/** A game that a queue has made. Its texts come from other players. */
export interface Lobby {
    readonly room: string;
    readonly code: string;
    readonly gameVersion: string;
    /** Sorted by name: "map=desert,mode=duel". */
    readonly attributes: string;
    readonly metadata: string;
    /** A name; "" in a lobby that quick match made, which has no host. */
    readonly host: string;
    readonly hostSeat: number | undefined;
    /** Counts the changes of the metadata. Each makes every player not ready. */
    readonly revision: number;
    readonly seats: number;
    readonly players: number;
    readonly isPrivate: boolean;
    readonly isLocked: boolean;
    /** In a list: a running match that takes late joiners. */
    readonly hasStarted: boolean;
}

export interface LobbyPage {
    /** Oldest first. May be empty although more pages follow. */
    readonly lobbies: readonly Lobby[];
    /** The option `after` for the next page; undefined on the last. */
    readonly next: bigint | undefined;
}

export function readLobby(message: pb.Lobby): Lobby {
    const { room, code, gameVersion, attributes, metadata, host, revision, isPrivate, isLocked, hasStarted } = message;
    const seats = Math.min(message.seats, limits.seatsMax);
    const players = Math.min(message.players, seats);
    const hostSeat = host && message.hostSeat < seats ? message.hostSeat : undefined;
    const texts = { room, code, gameVersion, attributes, metadata, host };
    return { ...texts, hostSeat, revision, seats, players, isPrivate, isLocked, hasStarted };
}
