import { SUSPENDED_MS } from "../base/constants.js";
import { checkWhole } from "../base/errors.js";
import { UINT32_MAX } from "../base/limits.js";
import type { Client } from "../client/client.js";
import { answers, DatagramType } from "../wire/datagram.js";
import type { Impairment } from "./impairment.js";
import { Route } from "./route.js";
import type { RouteEvents } from "./route.js";
import type { SocketOptions, Timing, Transport } from "./transport.js";

const PUMP_DATAGRAMS_MAX = 512; // so that a backlog cannot hold up a render
const FALLBACK_AFTER_MIN_MS = 200;
const KNOCK_SPACING_MS = 250; // also the longest time between runs, if there is a fallback
const RETURN_TRIAL_MS = 2000; // how long each try of the preferred route lasts
const RETURN_MIN_MS = 5000;
const RETURN_MAX_MS = 60_000;
const OVERLAP_MS = 1000; // the server uses the old route until it has validated the new
const HANDSHAKE_STEPS = 3;

/**
 * Moves datagrams between a client and one of two routes. When the active route falls silent, the router sends KNOCKs
 * on the other, which cost the server no state, and switches only once one is answered. While on the fallback, it tries
 * the preferred route in the same way now and then.
 */
export class Router {
    private readonly preferred: Route;
    private readonly fallbackAfterMs: number;
    private active: Route;
    private standby: Route | undefined;
    private knock: Uint8Array | undefined; // while the standby route is being tried
    private knockDueMs = 0;
    private ranMs = -Infinity;
    private answeredMs = 0; // the last answer on the active route that showed it to work both ways
    private dataMs = 0; // the last DATA on the active route
    private overlapEndMs = 0;
    private returnAtMs = 0;
    private returnMs = RETURN_MIN_MS;
    private generation: number;

    constructor(
        private readonly client: Client,
        transport: Transport,
        { fallback, fallbackAfterMs = 1000 }: SocketOptions,
        private readonly timing: Timing,
        wake: () => void,
    ) {
        const events: RouteEvents = {
            opened: (route) => {
                this.takeOpening(route);
            },
            received: (route, datagram) => this.receive(route, datagram),
            failed: (problem) => {
                client.pathFailed(problem);
            },
            wake,
        };
        this.fallbackAfterMs = checkWhole("fallbackAfterMs", fallbackAfterMs, FALLBACK_AFTER_MIN_MS, UINT32_MAX);
        this.active = this.preferred = new Route(transport, timing, events);
        this.standby = fallback && new Route(fallback, timing, events);
        this.generation = client.pathGeneration;
    }

    get isOnFallback(): boolean {
        return this.active !== this.preferred;
    }

    /** Whether the client has no more to send, and all that it sent has left. */
    get isDone(): boolean {
        return this.client.deadlineMs === Infinity && !this.active.isSending;
    }

    get deadlineMs(): number {
        const watchMs = this.standby ? Math.min(this.ranMs + KNOCK_SPACING_MS, this.standby.deadlineMs) : Infinity;
        return Math.min(this.client.deadlineMs, this.active.deadlineMs, watchMs);
    }

    run(nowMs: number): void {
        const { client, preferred } = this;
        if (nowMs - this.ranMs > SUSPENDED_MS) {
            this.answeredMs = this.dataMs = nowMs;
        }
        this.ranMs = nowMs;
        preferred.deliverDelayed(nowMs);
        for (let count = 0, datagram; count < PUMP_DATAGRAMS_MAX && (datagram = client.transmit(nowMs)); count++) {
            this.active.follow(client.relay); // transmit() may have turned to another
            this.active.send(nowMs, datagram);
        }
        preferred.deliverDelayed(nowMs);
        if (this.isDone) {
            return;
        }
        this.active.follow(client.relay);
        this.standby?.follow(client.relay);
        if (client.pathGeneration !== this.generation) {
            this.generation = client.pathGeneration;
            this.active.renew();
        }
        this.active.keepOpen(nowMs);
        if (this.standby) {
            this.tend(this.standby, nowMs);
        }
    }

    impair(impairment: Impairment | undefined): void {
        this.preferred.impair(impairment);
    }

    /** The next run opens a new path, and tries the preferred route at once. */
    startAfresh(): void {
        this.active.renew();
        this.standby?.renew();
        this.returnAtMs = this.timing.now();
        this.returnMs = RETURN_MIN_MS;
    }

    close(): void {
        this.active.close();
        this.standby?.close();
    }

    private takeOpening(route: Route): void {
        if (route === this.active) {
            this.client.setPath(this.timing.now(), route.transport.reliable ? "reliable" : "lossy");
        } else {
            this.knockDueMs = 0;
        }
    }

    private receive(route: Route, datagram: Uint8Array): boolean {
        const nowMs = this.timing.now();
        if (route === this.standby && this.knock && answers(datagram, this.knock)) {
            this.moveTo(route, nowMs);
            return true;
        }
        const isAnswer = this.client.receive(nowMs, datagram);
        if (isAnswer && route === this.active && this.client.provedMs >= nowMs) {
            this.answeredMs = nowMs;
            this.dataMs = datagram[1] === DatagramType.data ? nowMs : this.dataMs;
        }
        return isAnswer;
    }

    private moveTo(route: Route, nowMs: number): void {
        [this.active, this.standby] = [route, this.active];
        this.knock = undefined;
        this.answeredMs = this.dataMs = nowMs;
        this.overlapEndMs = nowMs + OVERLAP_MS;
        if (this.isOnFallback) {
            this.putOffReturn(nowMs);
        }
        this.takeOpening(route);
    }

    /** Backs off, so that a route which passes KNOCKs and little else does not keep interrupting the match. */
    private putOffReturn(nowMs: number): void {
        this.returnAtMs = nowMs + this.returnMs;
        this.returnMs = Math.min(2 * this.returnMs, RETURN_MAX_MS);
    }

    private tend(standby: Route, nowMs: number): void {
        const { fallbackAfterMs, isOnFallback } = this;
        if (isOnFallback && nowMs >= this.returnAtMs + RETURN_TRIAL_MS) {
            this.putOffReturn(nowMs);
        }
        const isSilent =
            nowMs - this.answeredMs >= fallbackAfterMs || nowMs - this.dataMs >= HANDSHAKE_STEPS * fallbackAfterMs;
        if (isSilent || (isOnFallback && nowMs >= this.returnAtMs)) {
            this.knockOn(standby, nowMs);
        } else if (nowMs < this.overlapEndMs) {
            standby.keepOpen(nowMs);
        } else {
            standby.close();
            this.knock = undefined;
        }
    }

    private knockOn(standby: Route, nowMs: number): void {
        this.knock ??= this.client.makeKnock();
        standby.keepOpen(nowMs);
        if (nowMs >= this.knockDueMs) {
            this.knockDueMs = nowMs + KNOCK_SPACING_MS;
            standby.send(nowMs, this.knock.slice());
        }
    }
}
