/** count.c in JavaScript. Usage: node count.mjs PACKAGE_FOLDER HOST:PORT PLAYER */
import { Buffer } from "node:buffer";
import console from "node:console";
import process from "node:process";

const [folder, address, player] = process.argv.slice(2);
const { Client, connect } = await import(`${folder}/dist/node.js`);
const client = new Client({ room: "count", player });
const socket = connect(client, address);
client.setReady();

let [sent, seen, reason] = [0, 0n, undefined];
while (!reason) {
    await socket.wait();
    reason = [...client.events()].find(({ type }) => type === "closed")?.reason;
    for (const frame of client.frames()) {
        for (const { seat, data } of frame.inputs) {
            seen++;
            console.log(`${frame.number} ${seat} ${Buffer.from(data)}`);
        }
        if (frame.hashDue) {
            client.reportHash(frame.number, seen);
        }
        sent += client.send(Buffer.from(`${sent}`)) === "ok" ? 1 : 0;
    }
}
console.error(reason);
