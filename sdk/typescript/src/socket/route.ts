import type { Relay } from "../client/types.js";
import { Impaired } from "./impairment.js";
import type { Impairment } from "./impairment.js";
import { Paths } from "./paths.js";
import type { Timing, Transport } from "./transport.js";

/** What a route tells its owner: the events of its paths, and that a timer is due. */
export interface RouteEvents {
    opened(route: Route): void;
    received(route: Route, datagram: Uint8Array): boolean;
    failed(problem: string): void;
    wake(): void;
}

/** One way to the server: keeps a path of its transport open while it is wanted, and impairs it on request. */
export class Route {
    private paths: Paths | undefined;
    private relay: Relay | undefined;
    private readonly up = new Impaired(0n);
    private readonly down = new Impaired(1n);

    constructor(
        readonly transport: Transport,
        private readonly timing: Timing,
        private readonly owner: RouteEvents,
    ) {}

    get deadlineMs(): number {
        return Math.min(this.up.deadlineMs, this.down.deadlineMs, this.paths?.deadlineMs ?? Infinity);
    }

    /** Whether the impairment still holds datagrams for the server. */
    get isSending(): boolean {
        return this.up.deadlineMs < Infinity;
    }

    impair(impairment: Impairment | undefined): void {
        this.up.configure(impairment);
        this.down.configure(impairment);
    }

    keepOpen(nowMs: number): void {
        const { owner } = this;
        this.paths ??= new Paths(
            this.transport,
            this.timing,
            {
                opened: () => {
                    owner.opened(this);
                    owner.wake();
                },
                received: (datagram) => this.receive(datagram),
                failed: (problem) => {
                    owner.failed(problem);
                    owner.wake();
                },
            },
            this.relay,
        );
        this.paths.run(nowMs);
    }

    /** Closes the paths to any other relay, which would otherwise answer the handshake that is meant for this one. */
    follow(relay: Relay | undefined): void {
        if (relay?.address !== this.relay?.address) {
            this.relay = relay;
            this.close();
        }
    }

    renew(): void {
        this.paths?.renew();
    }

    close(): void {
        this.paths?.close();
        this.paths = undefined;
    }

    send(nowMs: number, datagram: Uint8Array): void {
        this.up.pass(nowMs, () => this.paths?.send(datagram));
    }

    deliverDelayed(nowMs: number): void {
        this.down.deliverDue(nowMs);
        this.up.deliverDue(nowMs);
    }

    private receive(datagram: Uint8Array): boolean {
        this.owner.wake();
        if (!this.down.isActive) {
            return this.owner.received(this, datagram);
        }
        const copy = new Uint8Array(datagram);
        this.down.pass(this.timing.now(), () => this.owner.received(this, copy));
        return true;
    }
}
