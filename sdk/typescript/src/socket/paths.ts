import { messageOf } from "../base/text.js";
import type { Relay } from "../client/types.js";
import type { Path, PathEvents, Timing, Transport } from "./transport.js";

const OPENING_MAX_MS = 10_000;
const PAUSE_MIN_MS = 100; // before a path that failed is replaced; it doubles with each failure in a row
const PAUSE_MAX_MS = 2000;

interface Slot {
    path?: Path;
    readonly startedMs: number;
}

/** Keeps one path open. A new one takes over only once it can send, and the one before it still receives. */
export class Paths {
    private opening: Slot | undefined;
    private current: Slot | undefined;
    private previous: Slot | undefined;
    private openAtMs = 0;
    private pauseMs = PAUSE_MIN_MS;

    constructor(
        private readonly transport: Transport,
        private readonly timing: Timing,
        private readonly owner: PathEvents,
        private readonly relay?: Relay,
    ) {}

    get deadlineMs(): number {
        return this.opening ? this.opening.startedMs + OPENING_MAX_MS : this.openAtMs;
    }

    /** Asks for a new path, unless one is on its way. */
    renew(): void {
        if (!this.opening && this.current) {
            this.openAtMs = 0;
        }
    }

    run(nowMs: number): void {
        if (nowMs < this.deadlineMs) {
            return;
        }
        if (this.opening) {
            this.fail(this.opening, `no connection within ${OPENING_MAX_MS / 1000} s`);
        } else {
            this.open(nowMs);
        }
    }

    send(datagram: Uint8Array): void {
        const slot = this.current;
        try {
            slot?.path?.send(datagram);
        } catch (error) {
            this.fail(slot, messageOf(error));
        }
    }

    close(): void {
        [this.opening, this.current, this.previous].forEach((slot) => this.drop(slot));
        this.openAtMs = Infinity;
    }

    private has(slot: Slot): boolean {
        return [this.opening, this.current, this.previous].includes(slot);
    }

    private open(nowMs: number): void {
        const slot: Slot = { startedMs: nowMs };
        this.opening = slot;
        this.openAtMs = Infinity;
        try {
            const events: PathEvents = {
                opened: () => {
                    this.adopt(slot);
                },
                received: (datagram) => this.has(slot) && this.receive(datagram),
                failed: (problem) => {
                    this.fail(slot, problem);
                },
            };
            slot.path = this.transport.open(events, this.relay);
        } catch (error) {
            this.fail(slot, messageOf(error));
        }
        if (!this.has(slot)) {
            this.drop(slot); // the path failed before open() returned
        }
    }

    private adopt(slot: Slot): void {
        if (slot === this.opening) {
            this.drop(this.previous);
            [this.opening, this.current, this.previous] = [undefined, slot, this.current];
            this.openAtMs = Infinity;
            this.owner.opened();
        }
    }

    private receive(datagram: Uint8Array): boolean {
        const isAnswer = this.owner.received(datagram);
        this.pauseMs = isAnswer ? PAUSE_MIN_MS : this.pauseMs;
        return isAnswer;
    }

    private fail(slot: Slot | undefined, problem: string): void {
        const wasNeeded = slot && (slot === this.opening || slot === this.current);
        if (slot && this.has(slot)) {
            this.drop(slot);
        }
        if (wasNeeded) {
            this.openAtMs = this.timing.now() + this.pauseMs;
            this.pauseMs = Math.min(2 * this.pauseMs, PAUSE_MAX_MS);
            this.owner.failed(problem);
        }
    }

    private drop(slot: Slot | undefined): void {
        for (const name of ["opening", "current", "previous"] as const) {
            this[name] = this[name] === slot ? undefined : this[name];
        }
        try {
            slot?.path?.close();
        } catch {
            // The path is dropped whether or not it closed cleanly.
        }
    }
}
