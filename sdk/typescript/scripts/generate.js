// Before tsc: empties dist, writes src/generated from the relay's .proto files, and puts the licence where npm packs it.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import process from "node:process";

rmSync("dist", { recursive: true, force: true });
mkdirSync("src/generated", { recursive: true });
copyFileSync("../../LICENSE", "LICENSE");
// npm has put protoc-gen-es on the PATH.
const options = ["--es_out=src/generated", "--es_opt=target=ts,import_extension=js"];
const files = ["--proto_path=../../proto", "lockstep.proto", "storage.proto"];
const { error, status } = spawnSync("protoc", [...options, ...files], { stdio: "inherit" });
if (error) {
    process.stderr.write(`cannot run protoc (Debian's package is protobuf-compiler): ${error.message}\n`);
}
process.exit(status ?? 1);
