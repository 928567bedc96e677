import { KEY_SIZE } from "../base/constants.js";
import { LockstepError } from "../base/errors.js";
import type { Client } from "../client/client.js";
import type { LobbyPage } from "../client/lobby.js";
import type { TicketStorage } from "../client/types.js";
import { entryOf } from "../socket/entry.js";
import type { Entry, ListOptions, Server } from "../socket/entry.js";
import type { Nearest, NearestOptions } from "../socket/regions.js";
import { Socket } from "../socket/socket.js";
import type { SocketOptions, Transport } from "../socket/transport.js";
import type { MiniGameApi } from "./api.js";
import { udp, webSocket } from "./transports.js";

/** Opens a new path as soon as the old one may be dead: a host may close a hidden game's sockets, and not say so. */
class WatchfulSocket extends Socket {
    private readonly renew = (): void => this.networkChanged();

    constructor(
        private readonly api: MiniGameApi,
        client: Client,
        transport: Transport,
        options: SocketOptions,
    ) {
        super(client, transport, options);
        api.onShow(this.renew);
        api.onNetworkStatusChange(this.renew);
    }

    override close(): void {
        super.close();
        this.api.offShow(this.renew);
        this.api.offNetworkStatusChange?.(this.renew);
    }
}

/** What a client needs from a mini-game host: `new MiniGame(wx)` in WeChat, and `new MiniGame(tt)` in Douyin. */
export class MiniGame {
    /** For a client's option `storage`. Tickets and the guest identity in it outlive the game's process. */
    readonly storage: TicketStorage;
    private readonly entry: Entry;

    constructor(private readonly api: MiniGameApi) {
        if (typeof (api as Partial<MiniGameApi> | undefined)?.connectSocket !== "function") {
            throw new LockstepError("argument", "MiniGame takes the host's API object, such as wx or tt");
        }
        this.storage = {
            getItem: (key) => api.getStorageSync(key) as string,
            setItem: (key, value) => api.setStorageSync(key, value),
            removeItem: (key) => api.removeStorageSync(key),
        };
        this.entry = entryOf(
            (address) => (address.includes("://") ? webSocket(api, address) : udp(api, address)),
            (client, transport, options) => new WatchfulSocket(api, client, transport, options),
        );
    }

    /** Secret random bytes for the option `entropy` of one client. */
    entropy(): Promise<Uint8Array> {
        return new Promise((resolve, reject) => {
            const source = this.api.getRandomValues ? this.api : this.api.getUserCryptoManager?.();
            if (!source?.getRandomValues) {
                throw new LockstepError("system", "there is no getRandomValues, so take `entropy` from your backend");
            }
            source.getRandomValues({
                length: KEY_SIZE,
                success: ({ randomValues }) => resolve(new Uint8Array(randomValues)),
                fail: ({ errMsg }) => reject(new LockstepError("system", errMsg)),
            });
        });
    }

    /** Like the package's connect(), over the host's UDP and WebSocket. So are the next two. */
    connect(client: Client, server: Server, fallback?: Server): Socket {
        return this.entry.connect(client, server, fallback);
    }

    async listGames(options: ListOptions, server: Server, fallback?: Server): Promise<LobbyPage> {
        const entropy = options.entropy ?? (await this.entropy());
        return this.entry.listGames({ ...options, entropy }, server, fallback);
    }

    async nearest<Each extends Server>(servers: readonly Each[], options: NearestOptions = {}): Promise<Nearest<Each>> {
        const entropy = options.entropy ?? (await this.entropy());
        return this.entry.nearest(servers, { ...options, entropy });
    }
}
