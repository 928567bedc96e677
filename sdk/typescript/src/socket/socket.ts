import { checkTime, LockstepError } from "../base/errors.js";
import { excess } from "../base/rates.js";
import type { Client } from "../client/client.js";
import { Impaired } from "./impairment.js";
import type { Impairment } from "./impairment.js";
import { Paths } from "./paths.js";
import { hostTiming } from "./timing.js";
import type { Timing, Transport } from "./transport.js";

const PUMP_DATAGRAMS_MAX = 512; // so that a backlog cannot hold up a render

/**
 * Drives one client over a transport, by itself: when a datagram arrives, when the game has something to send,
 * and by a timer. So it needs no animation frames, and keeps the seat while a tab is hidden. It closes itself
 * when the client's connection is over.
 */
export class Socket {
    private readonly paths: Paths;
    private readonly up = new Impaired(0n);
    private readonly down = new Impaired(1n);
    private pathGeneration: number;
    private isOpen = true;
    private isPumpQueued = false;
    private timer: { readonly atMs: number; readonly cancel: () => void } | undefined;
    private readonly waiters = new Set<() => void>();

    constructor(
        readonly client: Client,
        transport: Transport,
        private readonly timing: Timing = hostTiming,
    ) {
        if (client.onWork) {
            throw new LockstepError("argument", "the client has a socket already");
        }
        this.pathGeneration = client.pathGeneration;
        this.paths = new Paths(transport, timing, {
            opened: () => {
                client.setPath(timing.now(), transport.reliable ? "reliable" : "lossy");
                this.pumpSoon();
            },
            received: (datagram) => this.receive(datagram),
            failed: (problem) => {
                client.pathFailed(problem);
                this.pumpSoon();
            },
        });
        client.onWork = () => {
            this.pumpSoon();
        };
        this.pumpSoon();
    }

    /** Sends what is due now, rather than when the present task ends: before a long drawing, for example. */
    pump(): void {
        const { client, paths, up, down } = this;
        if (!this.isOpen) {
            return;
        }
        const nowMs = this.timing.now();
        down.deliverDue(nowMs);
        for (let count = 0, datagram; count < PUMP_DATAGRAMS_MAX && (datagram = client.transmit(nowMs)); count++) {
            const bytes = datagram;
            up.pass(nowMs, () => {
                paths.send(bytes);
            });
        }
        up.deliverDue(nowMs);
        const dueMs = Math.min(client.deadlineMs, up.deadlineMs);
        if (dueMs === Infinity) {
            this.close();
            return;
        }
        if (client.pathGeneration !== this.pathGeneration) {
            this.pathGeneration = client.pathGeneration;
            paths.renew();
        }
        paths.run(nowMs);
        this.setTimer(Math.min(dueMs, down.deadlineMs, paths.deadlineMs), nowMs);
        this.wakeWaiters();
    }

    /** For a loop without renders: settles when there may be new events or frames, or after that long at most. */
    wait(timeoutMs = 100): Promise<void> {
        checkTime("timeoutMs", timeoutMs);
        return new Promise((resolve) => {
            const wake = (): void => {
                this.waiters.delete(wake);
                cancel();
                resolve();
            };
            const cancel = this.timing.after(timeoutMs, wake);
            this.waiters.add(wake);
        });
    }

    /** May be called at any time; nothing restores the plain network. Datagrams already delayed still arrive. */
    impair(impairment?: Impairment): void {
        this.up.configure(impairment);
        this.down.configure(impairment);
    }

    /** Stops without telling the server. The client may then be given to another socket. */
    close(): void {
        if (this.isOpen) {
            this.isOpen = false;
            this.client.onWork = undefined;
            this.timer?.cancel();
            this.paths.close();
            this.wakeWaiters();
        }
    }

    private receive(datagram: Uint8Array): boolean {
        const { client, down, timing } = this;
        this.pumpSoon();
        if (!down.isActive) {
            return client.receive(timing.now(), datagram);
        }
        const copy = new Uint8Array(datagram);
        down.pass(timing.now(), () => client.receive(timing.now(), copy));
        return true;
    }

    /** Once the caller's code has run, so that all it sends in one go shares a datagram. */
    private pumpSoon(): void {
        if (!this.isPumpQueued) {
            this.isPumpQueued = true;
            void Promise.resolve().then(() => {
                this.isPumpQueued = false;
                this.pump();
            });
        }
    }

    /** A timer that is early costs less than setting a new one for each datagram, and one that is overdue may be slowed. */
    private setTimer(atMs: number, nowMs: number): void {
        if (this.timer && this.timer.atMs <= atMs && this.timer.atMs > nowMs) {
            return;
        }
        this.timer?.cancel();
        const cancel = this.timing.after(Math.ceil(excess(atMs, nowMs)), () => {
            this.timer = undefined;
            this.pump();
        });
        this.timer = { atMs, cancel };
    }

    private wakeWaiters(): void {
        [...this.waiters].forEach((wake) => {
            wake();
        });
    }
}
