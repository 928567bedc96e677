/** The manual's game, Dots, as a reader has it after each of its three pages. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { Browser, bundle, serve } from "./support/browser.js";
import { Daemon, until } from "./support/programs.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

const read = (page: string): string => readFileSync(`${ROOT}../../docs/${page}.md`, "utf8");
const examples = (page: string): string[] =>
    Array.from(read(page).matchAll(/^```ts\n(.*?)^```/gms), ([, code = ""]) => code);

const [dots = "", plain = ""] = examples("guide");
const predicted = plain
    .replace("Clock", "Predictor")
    .replace(/^function run.*?^}\n/ms, examples("prediction")[0] ?? "");
const withButton = predicted.replace(/^run\(.*/m, examples("matchmaking")[0] ?? "");

for (const [name, main] of Object.entries({ plain, predicted, withButton })) {
    test(`two pages of Dots agree on the winner: ${name}`, async (t) => {
        const room = main === withButton ? { name: "arena-*", queue: "arena", ready_timeout: "10m" } : { name: "demo" };
        const daemon = await Daemon.start(t, { ...room, hash_interval: 1, result_grace: "10m", result_timeout: "10m" });
        const contents = dots + main.replace(/^.*"\.\/dots";/m, "").replace("ws://127.0.0.1:7778", daemon.url);
        const origin = await serve(t, {
            "index.html": /echo '(.*)' > index.html/.exec(read("guide"))?.[1]?.replace("out/", "") ?? "",
            "main.js": await bundle({ stdin: { contents, loader: "ts", resolveDir: ROOT } }),
        });
        // A browser each, since only the tab in front renders.
        for (const player of ["alice", "bob"]) {
            const page = await (await Browser.launch(t)).open(`${origin}/index.html#${player}`);
            await page.click("button");
            if (player === "bob") await page.keyboard.down("ArrowRight");
        }
        await until(() => daemon.log.includes("outcome="));
        assert.match(daemon.log, /outcome=agreed/);
        assert.doesNotMatch(daemon.log, / desync /);
    });
}
