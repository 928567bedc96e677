import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { runInNewContext } from "node:vm";

import { build } from "esbuild";

/** Runs a module's source in a realm that has the language's own globals and no others. */
async function inBareHost(contents: string): Promise<unknown> {
    const resolveDir = fileURLToPath(new URL("../dist", import.meta.url));
    const { outputFiles } = await build({
        stdin: { contents, resolveDir },
        bundle: true,
        write: false,
        globalName: "made",
    });
    return runInNewContext(`${outputFiles[0]?.text ?? ""}; made`);
}

test("the polyfill's text codecs agree with Node's", async () => {
    const source = 'import "./polyfill.js"; export const Encoder = TextEncoder, Decoder = TextDecoder;';
    const { Encoder, Decoder } = (await inBareHost(source)) as {
        Encoder: typeof TextEncoder;
        Decoder: typeof TextDecoder;
    };
    for (const text of ["", "a%41 \n\0~", "é大厅😀\ufeff", "a\ud800b\udc00"]) {
        const bytes = new TextEncoder().encode(text);
        assert.deepEqual([...new Encoder().encode(text)], [...bytes]);
        assert.equal(new Decoder().decode(bytes), new TextDecoder().decode(bytes));
    }
    for (const bad of [[0x80], [0xc0, 0x80], [0xe5, 0xa4], [0xed, 0xa0, 0x80], [0xf5, 0x80, 0x80, 0x80]]) {
        assert.throws(() => new Decoder("utf-8", { fatal: true }).decode(Uint8Array.from(bad)), /not UTF-8/);
        assert.match(new Decoder().decode(Uint8Array.of(0x61, ...bad, 0x62)), /^a\ufffd+b$/);
    }
});

test("a host that lacks something is told what", async () => {
    const join =
        'import { Client, connect } from "./browser.js"; export const join = (options) => connect(new Client({ room: "a", player: "b", ...options }), "ws://host");';
    await assert.rejects(inBareHost(join), /install TextEncoder and TextDecoder/);
    const filled = (await inBareHost(`import "./polyfill.js"; ${join}`)) as { join(options?: object): unknown };
    assert.throws(() => filled.join(), /give the option `entropy`/);
    assert.throws(() => filled.join({ entropy: new Uint8Array(32) }), /there is no WebSocket/);
});
