/** The packed tarball, installed outside the checkout, and used only as the README shows. */
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { createContext, runInContext } from "node:vm";

import { WebSocket } from "ws";

import { VERSION } from "../dist/common.js";
import type { Client, Frame } from "../dist/common.js";
import { Browser, bundle, serve } from "./support/browser.js";
import { Game } from "./support/game.js";
import { atEnd, Daemon, makeFolder, Program, until } from "./support/programs.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const TYPED = `import { Client, connect, type ClientEvent } from "lockstepd-client";
import { fixed, type Fixed } from "lockstepd-client/det";
export const event: ClientEvent | undefined = connect(new Client({ room: "a" }), "b").client.poll();
// @ts-expect-error a number is no fixed-point number
export const half: Fixed = fixed.mul(1, 0.5);
`;

interface Handlers {
    onOpen(): void;
    onMessage(buffer: ArrayBuffer): void;
    onClose(why: string): void;
}

/** What the README's third example expects of a mini-game host. */
const miniGameHost = {
    randomBytes,
    connect(url: string, handlers: Handlers): WebSocket {
        const connection = Object.assign(new WebSocket(url), { binaryType: "arraybuffer" as const });
        connection.on("open", () => handlers.onOpen());
        connection.on("message", (buffer: ArrayBuffer) => handlers.onMessage(buffer));
        connection.on("error", ({ message }) => handlers.onClose(message));
        return connection.on("close", () => handlers.onClose("closed"));
    },
};

test("the packed package", async (t) => {
    const cwd = makeFolder(t);
    const npm = (...words: string[]) => new Program(t, ["npm", ...words, "--ignore-scripts"], { cwd }).succeeds();
    writeFileSync(join(cwd, "package.json"), "{}");
    await npm("pack", ROOT);
    await npm("install", "--prefer-offline", "--no-audit", "--no-fund", `./lockstepd-client-${VERSION}.tgz`);
    const readme = readFileSync(join(cwd, "node_modules/lockstepd-client/README.md"), "utf8");
    const examples = Array.from(readme.matchAll(/^```js\n(.*?)^```/gms), ([, code = ""]) => code);
    const [forNode = "", forPage = "", forHost = ""] = examples;
    const bundled = (contents: string) => bundle({ stdin: { contents, resolveDir: cwd }, globalName: "example" });
    assert.equal(examples.length, 3);

    await t.test("plays a match on Node", async (t) => {
        const daemon = await Daemon.start(t, { name: "demo", tick_rate: 120 });
        writeFileSync(join(cwd, "play.mjs"), forNode);
        const players = ["alice", "bob"].map(
            (name) => new Program(t, [process.execPath, "play.mjs", daemon.address, name], { cwd }),
        );
        const [first = "", second] = await Promise.all(players.map((player) => player.succeeds()));
        assert.match(first, /^frame 60, state [0-9a-f]+\n$/);
        assert.deepEqual([second, players.map(({ errors }) => errors)], [first, ["", ""]]);
        assert.match(daemon.log, /outcome=agreed/);
    });

    await t.test("plays in Chromium, with a host that lacks text codecs, crypto and performance", async (t) => {
        const daemon = await Daemon.start(t, { name: "demo" });
        const bare = createContext({ setTimeout, clearTimeout });
        runInContext(await bundled(forHost), bare);
        assert.equal(
            runInContext("[typeof crypto, typeof performance, typeof URL].join()", bare),
            "undefined,undefined,undefined",
        );
        const { example } = bare as { example: { join(host: object, url: string, player: string): Client } };
        const game = new Game(example.join(miniGameHost, daemon.url, "玩家😀"));
        atEnd(t, () => game.client.leave());
        game.client.setReady();

        const origin = await serve(t, {
            "index.html": '<script src="game.js"></script>',
            "game.js": await bundled(forPage),
        });
        const page = await (await Browser.launch(t)).open(`${origin}/index.html`);
        const seen = page.evaluate((server) => {
            const { example } = window as unknown as { example: { play(options: object): Client } };
            return new Promise((resolve) => {
                const tick = ({ inputs: [input] }: Frame): unknown =>
                    input && resolve([client.roster[input.seat]?.player.name, [...input.data]]);
                const client = example.play({ server, player: "page", tick, draw: () => undefined });
            });
        }, daemon.url);
        await until(() => (game.step(), game.frames.length > 0));
        assert.equal(game.client.send(Uint8Array.of(4, 2)), "ok");
        assert.deepEqual(await seen, ["玩家😀", [4, 2]]);
        assert.equal(game.client.roster[game.client.ownSeat ?? -1]?.player.name, "玩家😀");
    });

    await t.test("has types that stand without Node's or the DOM's", async (t) => {
        const compiler = createRequire(import.meta.url).resolve("typescript/bin/tsc");
        writeFileSync(join(cwd, "typed.mts"), TYPED);
        const flags = "--strict --noEmit --lib es2020 --target es2020 --module esnext --moduleResolution bundler".split(
            " ",
        );
        const program = new Program(t, [process.execPath, compiler, ...flags, "typed.mts"], { cwd });
        await program.until(() => program.status !== undefined);
        assert.deepEqual([program.output, program.status], ["", 0]);
    });
});
