/** The functions that every entry of the package has. Entries differ only in the transport that an address names. */
import { RelayError } from "../base/errors.js";
import { Client } from "../client/client.js";
import type { LobbyPage } from "../client/lobby.js";
import type { ClientOptions } from "../client/types.js";
import { measure } from "./regions.js";
import type { Nearest, NearestOptions } from "./regions.js";
import { Socket } from "./socket.js";
import type { SocketOptions, Transport } from "./transport.js";

/** A ws:// or wss:// address, a transport, or HOST:PORT in a host that has UDP. */
export type Server = string | Transport;

/** `gameVersion` and `attributes` filter the list. */
export type ListOptions = { readonly queue: string } & Pick<
    ClientOptions,
    "gameVersion" | "attributes" | "after" | "token" | "relayKey" | "connectTimeoutMs" | "entropy"
>;

export interface Entry {
    readonly connect: (client: Client, server: Server, fallback?: Server) => Socket;
    readonly listGames: (options: ListOptions, server: Server, fallback?: Server) => Promise<LobbyPage>;
    readonly nearest: <Each extends Server>(
        servers: readonly Each[],
        options?: NearestOptions,
    ) => Promise<Nearest<Each>>;
}

async function awaitPage(socket: Socket): Promise<LobbyPage> {
    const { client } = socket;
    for (;;) {
        await socket.wait();
        const event = client.poll();
        if (client.lobbyPage) {
            return client.lobbyPage;
        }
        if (event?.type === "closed") {
            throw new RelayError(event.reason, event.detail);
        }
    }
}

export function entryOf(
    transportAt: (address: string) => Transport,
    open = (client: Client, transport: Transport, options: SocketOptions): Socket =>
        new Socket(client, transport, options),
): Entry {
    const transportOf = (server: Server): Transport => (typeof server === "string" ? transportAt(server) : server);
    const connect: Entry["connect"] = (client, server, fallback) =>
        open(client, transportOf(server), { fallback: fallback ? transportOf(fallback) : undefined });
    return {
        connect,
        listGames: async (options, server, fallback) =>
            awaitPage(connect(new Client({ ...options, search: "list" }), server, fallback)),
        nearest: (servers, options) => measure(servers, transportOf, options),
    };
}
