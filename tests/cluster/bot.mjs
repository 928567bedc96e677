/** The web page's own loop and strategy, in Node. It takes the arguments of `lockstep-td bot`, and prints the same. */
import console from "node:console";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";

import { Client, connect } from "lockstepd-client";
import { Live } from "../../examples/td-web/src/live.ts";
import { result } from "../../examples/td-web/src/logic/game.ts";
import { hashText } from "../../examples/td-web/src/logic/snapshot.ts";
import { VERSION } from "../../examples/td-web/src/logic/state.ts";

globalThis.document = { hidden: true };

const { values, positionals } = parseArgs({
    options: { room: { type: "string" }, player: { type: "string" }, spectate: { type: "boolean" } },
    allowPositionals: true,
});
const client = new Client({ ...values, gameVersion: VERSION });
const live = new Live(connect(client, positionals[1]), true);
client.setReady(true);

async function until(condition) {
    while (!condition() && !live.isOver) {
        await setTimeout(10);
    }
}

await until(() => client.roster.some(Boolean));
console.error(live.closed?.reason ?? "joined");
await until(() => false);
console.log(JSON.stringify({ hash: hashText(live.current), result: result(live.current), reason: live.closed.reason }));
