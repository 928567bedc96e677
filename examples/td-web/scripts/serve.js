// Usage: node serve.js FOLDER. Serves it to this machine alone, on a free port, and prints the address.
import process from "node:process";
import { context } from "esbuild";

const server = await context({});
const { port } = await server.serve({ servedir: process.argv[2], host: "127.0.0.1", port: 0 });
process.stdout.write(`http://127.0.0.1:${port}/\n`);
process.once("SIGTERM", () => server.dispose());
