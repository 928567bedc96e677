/** Finds the nearest of several relays. The probe is a KNOCK, which costs a relay no state. */
import {
    ECHO_SIZE,
    PROTOCOL_VERSION,
    REGION_KNOCK_COPIES,
    REGION_OPENING_WAIT_MS,
    REGION_REPEAT_MS,
    REGION_TIMEOUT_MS,
} from "../base/constants.js";
import { LockstepError, RelayError } from "../base/errors.js";
import { answers, DatagramType, knock } from "../wire/datagram.js";
import { Entropy } from "../wire/entropy.js";
import { Paths } from "./paths.js";
import { hostTiming } from "./timing.js";
import type { Timing, Transport } from "./transport.js";

export interface Nearest<Server> {
    readonly server: Server;
    readonly roundTripMs: number;
    /** In the order of the servers; undefined for one that had not answered by the decision. */
    readonly roundTripsMs: readonly (number | undefined)[];
}

export interface NearestOptions {
    /** As for a client. */
    readonly entropy?: Uint8Array | undefined;
    /** By default the host's own. */
    readonly timing?: Timing | undefined;
}

/** Measures the round trip to one relay. */
class Probe {
    readonly paths: Paths;
    roundTripMs = Infinity;
    problem: string | undefined;
    knockDueMs = Infinity;
    private readonly knocks: { readonly datagram: Uint8Array; readonly sentMs: number }[] = [];

    constructor(
        transport: Transport,
        private readonly timing: Timing,
        wake: () => void,
    ) {
        this.paths = new Paths(transport, timing, {
            opened: () => {
                this.knockDueMs = 0;
                wake();
            },
            received: (datagram) => {
                wake();
                return this.receive(datagram);
            },
            failed: (problem) => {
                this.problem = problem;
                this.knockDueMs = Infinity;
                wake();
            },
        });
        this.paths.run(timing.now());
    }

    sendDue(entropy: Entropy): void {
        if (this.timing.now() >= this.knockDueMs) {
            this.knockDueMs = this.timing.now() + REGION_REPEAT_MS;
            for (let count = 0; count < REGION_KNOCK_COPIES; count++) {
                const datagram = knock("", entropy.bytes(ECHO_SIZE));
                this.knocks.push({ datagram, sentMs: this.timing.now() });
                this.paths.send(datagram.slice());
            }
        }
    }

    /** From when on this relay need not be waited for. */
    settledMs(bestMs: number, firstAnswerMs: number): number {
        if (this.problem !== undefined || this.roundTripMs < Infinity) {
            return 0;
        }
        const first = this.knocks[0];
        return first ? first.sentMs + bestMs : firstAnswerMs + REGION_OPENING_WAIT_MS;
    }

    private receive(answer: Uint8Array): boolean {
        const isCookie = answer[0] === PROTOCOL_VERSION && answer[1] === DatagramType.cookie;
        const asked = isCookie ? this.knocks.find(({ datagram }) => answers(answer, datagram)) : undefined;
        this.roundTripMs = Math.min(this.roundTripMs, asked ? this.timing.now() - asked.sentMs : Infinity);
        return asked !== undefined;
    }
}

export async function measure<Server>(
    servers: readonly Server[],
    transportOf: (server: Server) => Transport,
    { entropy: seed, timing = hostTiming }: NearestOptions = {},
): Promise<Nearest<Server>> {
    if (servers.length === 0) {
        throw new LockstepError("argument", "there must be at least one server");
    }
    const entropy = new Entropy(seed);
    const endMs = timing.now() + REGION_TIMEOUT_MS;
    let wake = (): void => undefined;
    const probes = servers.map(transportOf).map((transport) => new Probe(transport, timing, () => wake()));
    let bestMs: number;
    for (let firstAnswerMs = Infinity; ;) {
        probes.forEach((probe) => probe.sendDue(entropy));
        const nowMs = timing.now();
        const best = (bestMs = Math.min(...probes.map(({ roundTripMs }) => roundTripMs)));
        const first = (firstAnswerMs = Math.min(firstAnswerMs, best < Infinity ? nowMs : Infinity));
        const decisionMs = Math.min(endMs, Math.max(...probes.map((probe) => probe.settledMs(best, first))));
        if (nowMs >= decisionMs) {
            break;
        }
        const dueMs = Math.min(decisionMs, ...probes.map(({ knockDueMs }) => knockDueMs));
        let cancel = (): void => undefined;
        await new Promise<void>((resolve) => (cancel = timing.after(Math.ceil(dueMs - nowMs), (wake = resolve))));
        cancel();
    }
    probes.forEach(({ paths }) => paths.close());
    const roundTripsMs = probes.map(({ roundTripMs }) => (roundTripMs < Infinity ? roundTripMs : undefined));
    const server = servers[roundTripsMs.indexOf(bestMs)];
    if (server === undefined) {
        throw new RelayError("timed_out", probes.flatMap(({ problem }) => problem ?? []).join("; "));
    }
    return { server, roundTripMs: bestMs, roundTripsMs };
}
