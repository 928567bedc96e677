import assert from "node:assert/strict";
import type { TestContext } from "node:test";

import { Client, connect } from "../../dist/node.js";
import type { ClientOptions, Socket, Transport } from "../../dist/node.js";
import { bytesOf, Game } from "./game.js";
import { atEnd, Daemon, TIMEOUT_MS, until } from "./programs.js";
import type { Certificate, Settings } from "./programs.js";

export type Seated = Game & { readonly socket: Socket };
export type JoinOptions = Partial<ClientOptions> & {
    readonly server?: string | Transport;
    readonly fallback?: Transport;
};

export function numbered(count: number, prefix = ""): string[] {
    return Array.from({ length: count }, (_, number) => `${prefix}${number}`);
}

/** Games in one room of a real daemon. They all run while the test waits. */
export class Table {
    private readonly games: Game[] = [];

    constructor(
        private readonly t: TestContext,
        readonly daemon: Daemon,
    ) {}

    static async open(t: TestContext, room: Settings = {}, tls?: Certificate): Promise<Table> {
        return new Table(t, await Daemon.start(t, { tick_rate: 60, hash_interval: 5, ...room }, tls));
    }

    /** Does not wait for the join. */
    connect(player: string, { server = this.daemon.address, fallback, ...options }: JoinOptions = {}): Seated {
        const client = new Client({ room: "room", player, connectTimeoutMs: TIMEOUT_MS, ...options });
        const game = Object.assign(new Game(client), { socket: connect(client, server, fallback) });
        atEnd(this.t, () => game.socket.close());
        this.games.push(game);
        return game;
    }

    async join(player: string, options: JoinOptions = {}): Promise<Seated> {
        const game = this.connect(player, options);
        const [first] = await this.until(() => game.events.length > 0 && game.events);
        assert.equal(first?.type, "joined", JSON.stringify(first));
        return game;
    }

    /** Seats alice and then bob, and waits for their first frame. */
    async start(first: JoinOptions = {}, second = first): Promise<[Seated, Seated]> {
        const games: [Seated, Seated] = [await this.join("alice", first), await this.join("bob", second)];
        games.forEach(({ client }) => client.setReady());
        await this.until(() => games.every(({ frames }) => frames.length > 0));
        return games;
    }

    until: typeof until = (condition) =>
        until(() => {
            this.games.forEach((game) => game.step());
            return condition();
        }).catch((error: unknown) => {
            const games = this.games.map(({ frame, reason }) => ({ frame, reason }));
            throw new Error(`no ${condition.toString()} with ${JSON.stringify(games)}`, { cause: error });
        });

    async refusal(player: string, options: JoinOptions = {}): Promise<string> {
        const game = this.connect(player, options);
        const reason = await this.until(() => game.reason);
        assert.equal(game.events.length, 1);
        return reason;
    }

    /** Sends one input in each turn of the wait, and more later if the queue is full. */
    async type({ client }: Game, texts: readonly string[]): Promise<void> {
        let sent = 0;
        await this.until(() => (sent += Number(client.send(bytesOf(texts[sent] ?? "")) === "ok")) === texts.length);
    }

    /** Waits until all have run a frame that none had yet, and compares their states after it. */
    async assertInStep(...games: Game[]): Promise<void> {
        const frame = Math.max(...games.map((game) => game.client.stats.serverFrame)) + 1;
        await this.until(() => games.every((game) => game.frame >= frame));
        const last = Math.min(...games.map((game) => game.frame));
        await this.until(() => games.every((game) => game.states.has(last)));
        assert.equal(new Set(games.map(({ states }) => states.get(last))).size, 1);
    }
}
