/** The real programs, from the build folder in $LOCKSTEP_BUILD. Whatever a test starts ends with it. */
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import type { ChildProcess, SpawnOptions } from "node:child_process";
import { createHmac } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

/** Tests wait for conditions and never for a time, so this only bounds how long a failure takes. */
export const TIMEOUT_MS = 120_000;

// Time-outs that a loaded machine cannot trip. A test of one of them sets its own.
const ROOM_DEFAULTS = {
    name: "room",
    access: "open",
    disconnect_timeout: "10m",
    loading_timeout: "1h",
    rejoin_timeout: "1h",
    abandon_timeout: "1h",
    result_grace: "10m",
    snapshot_timeout: "10m",
    pause_limit: "1h",
};
const SHARED_SECRETS = { LOCKSTEPD_TICKET_SECRET: "a".repeat(64), LOCKSTEPD_TOKEN_SECRET: "b".repeat(64) };
const SERVICE_VARIABLE = /^(LOCKSTEPD_|NOTIFY_SOCKET|WATCHDOG_|CREDENTIALS_DIRECTORY|AGONES_|NODE_TEST_)/;

export type Settings = Record<string, unknown>;
type Truthy<Value> = Exclude<Value, false | 0 | "" | null | undefined>;

const cleanups = new WeakMap<TestContext, (() => unknown)[]>();

/** Like t.after(), but the last comes first: a folder goes after the program that writes to it. */
export function atEnd(t: TestContext, cleanup: () => unknown): void {
    const steps = cleanups.get(t) ?? [];
    if (steps.unshift(cleanup) === 1) {
        cleanups.set(t, steps);
        t.after(async () => {
            const failures: unknown[] = [];
            for (const step of steps) {
                try {
                    await step();
                } catch (error) {
                    failures.push(error); // the other steps must still run
                }
            }
            assert.deepEqual(failures, []);
        });
    }
}

/** Returns the condition's first true value. */
export async function until<Value>(condition: () => Value | Promise<Value>): Promise<Truthy<Value>> {
    for (const deadline = Date.now() + TIMEOUT_MS; Date.now() < deadline;) {
        const value = await condition();
        if (value) {
            return value as Truthy<Value>;
        }
        await sleep(10);
    }
    throw new Error(`gave up waiting for ${condition.toString()}`);
}

export function programPath(name: string): string {
    assert(process.env.LOCKSTEP_BUILD, "LOCKSTEP_BUILD must name the build folder");
    return join(process.env.LOCKSTEP_BUILD, "bin", name);
}

function environment(): NodeJS.ProcessEnv {
    return Object.fromEntries(Object.entries(process.env).filter(([name]) => !SERVICE_VARIABLE.test(name)));
}

/** Runs one of the project's programs to its end, and returns its output. Throws unless it exits with 0. */
export function run(name: string, ...words: string[]): string {
    return execFileSync(programPath(name), words, { encoding: "utf8", env: environment(), stdio: "pipe" });
}

export function makeFolder(t: TestContext): string {
    const folder = mkdtempSync(join(tmpdir(), "lockstep-test-"));
    atEnd(t, () => rmSync(folder, { recursive: true, maxRetries: 5 }));
    return folder;
}

export class Program {
    output = "";
    errors = "";
    /** Set once the program has exited and all its output has been read. */
    status: number | string | undefined;
    readonly process: ChildProcess;

    constructor(t: TestContext, [command = "", ...words]: string[], options: SpawnOptions = {}) {
        this.process = spawn(command, words, { env: environment(), ...options });
        this.process.stdout?.setEncoding("utf8").on("data", (text: string) => (this.output += text));
        this.process.stderr?.setEncoding("utf8").on("data", (text: string) => (this.errors += text));
        this.process.on("error", (error) => (this.status = error.message));
        this.process.on("close", (code, signal) => (this.status ??= code ?? signal ?? "unknown"));
        atEnd(t, () => this.stop());
    }

    toString(): string {
        return `${this.process.spawnargs.join(" ")} (status ${String(this.status)}) said:\n${this.errors.slice(-3000)}`;
    }

    /** Like until(), but fails at once if the program exits without meeting the condition. */
    async until<Value>(condition: () => Value): Promise<Truthy<Value>> {
        await until(() => condition() || this.status !== undefined).catch(() => undefined);
        const value = condition();
        assert(value, `no ${condition.toString()} from ${this.toString()}`);
        return value as Truthy<Value>;
    }

    /** Returns its output. */
    async succeeds(): Promise<string> {
        await this.until(() => this.status === 0);
        return this.output;
    }

    async stop(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
        this.process.kill(signal);
        await until(() => this.status !== undefined);
    }
}

/** The fields are named like the config's keys. */
export interface Certificate {
    readonly certificate_file: string;
    readonly key_file: string;
}

/** A self-signed certificate for 127.0.0.1. */
export async function makeCertificate(t: TestContext): Promise<Certificate> {
    const folder = makeFolder(t);
    const files = { certificate_file: join(folder, "relay.crt"), key_file: join(folder, "relay.key") };
    await new Program(t, [
        ...["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"],
        ...["-days", "2", "-subj", "/CN=relay", "-addext", "subjectAltName=IP:127.0.0.1"],
        ...["-keyout", files.key_file, "-out", files.certificate_file],
    ]).succeeds();
    return files;
}

/** A lockstepd with one room, on free ports of loopback. */
export class Daemon {
    address = "127.0.0.1:0";
    webSocketAddress = "127.0.0.1:0";
    /** The config's section, for a relay of a cluster. */
    cluster: Settings | undefined;
    private program: Program | undefined;
    private readonly folder: string;
    private readonly configPath: string;

    constructor(
        private readonly t: TestContext,
        private readonly room: Settings,
        private readonly tls: Certificate | undefined,
    ) {
        this.folder = makeFolder(t);
        this.configPath = join(this.folder, "lockstepd.yaml");
    }

    static async start(t: TestContext, room: Settings = {}, tls?: Certificate): Promise<Daemon> {
        const daemon = new Daemon(t, room, tls);
        await daemon.start();
        return daemon;
    }

    get url(): string {
        return `${this.tls ? "wss" : "ws"}://${this.webSocketAddress}`;
    }

    get log(): string {
        return this.program?.errors ?? "";
    }

    /** A second start has the same ports and state. */
    async start(): Promise<void> {
        const config = {
            server: { listen: this.address },
            websocket: { listen: this.webSocketAddress, ...this.tls },
            admin: { listen: "off" },
            cluster: this.cluster,
            replays: { write_deadline: "10s" }, // so that a busy machine is not a failing disk
            rooms: [{ ...ROOM_DEFAULTS, ...this.room }],
        };
        writeFileSync(this.configPath, JSON.stringify(config));
        const env = { ...environment(), ...(this.cluster && SHARED_SECRETS) };
        this.program = new Program(this.t, [programPath("lockstepd"), "--config", this.configPath], { env });
        await this.program.until(() => /^\S+ info ready\b/m.test(this.log));
        this.address = / listening address=(\S+)/.exec(this.log)?.[1] ?? "";
        this.webSocketAddress = / websocket_listening address=(\S+)/.exec(this.log)?.[1] ?? "127.0.0.1:0";
    }

    /** As by kill -9. */
    async crash(): Promise<void> {
        await this.program?.stop();
    }

    token(player: string, ...words: string[]): string {
        return run("lockstepctl", "--config", this.configPath, "token", "--room", "room", "--player", player, ...words);
    }

    /** A token with exactly this JSON text as its claims, as a game's backend would make it. */
    sign(claims: string): string {
        const secret = readFileSync(join(this.folder, "state", "token.secret"), "utf8").trim();
        const signed = ['{"alg":"HS256"}', claims].map((part) => Buffer.from(part).toString("base64url")).join(".");
        return `${signed}.${createHmac("sha256", secret).update(signed).digest("base64url")}`;
    }

    /** The path of the first match's replay, once that is whole. */
    async replay(): Promise<string> {
        const folder = join(this.folder, "state", "replays");
        return until(() =>
            readdirSync(folder)
                .filter((name) => name.endsWith(".lsr"))
                .map((name) => join(folder, name))
                .find((path) => /"state": ?"whole"/.test(run("lockstepctl", "replay", "info", path, "--json"))),
        );
    }
}
