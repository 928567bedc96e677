import { limits, SPEED_NORMAL } from "../base/limits.js";
import { EventType, RequestType } from "../generated/lockstep_pb.js";

const EVENTS_MAX = 16;
const STALL_MS = 250; // later than this, a tick counts time afresh

/** When a local match seals its frames, and the pauses and changes of speed that wait for the next one. */
export class Pace {
    events: { type: EventType; value: number }[] = [];
    running = false;
    private speed = SPEED_NORMAL;
    private askedSpeed = SPEED_NORMAL; // from the next frame on
    private pauseAsked = false; // and not yet resumed
    private anchorMs = 0;
    private ticks = 0; // from the anchor to the next deadline

    constructor(private readonly tickRate: number) {}

    get deadlineMs(): number {
        const sinceMs = (this.ticks * 1000 * SPEED_NORMAL) / (this.tickRate * this.speed);
        return this.running ? this.anchorMs + sinceMs : Infinity;
    }

    /** Puts the next frame one period after that time. */
    run(fromMs: number): void {
        this.running = true;
        this.anchorMs = fromMs;
        this.ticks = 1;
    }

    /** Returns why not, if it is denied. */
    request(nowMs: number, type: RequestType, value: number): string | undefined {
        const denial = this.denialOf(type, value);
        if (denial !== undefined) {
            return denial;
        }
        if (type === RequestType.REQUEST_SPEED) {
            this.askedSpeed = value;
            this.events.push({ type: EventType.EVENT_SPEED, value });
            return undefined;
        }
        this.pauseAsked = type === RequestType.REQUEST_PAUSE;
        this.events.push({ type: this.pauseAsked ? EventType.EVENT_PAUSED : EventType.EVENT_RESUMED, value: 0 });
        if (!this.running) {
            this.run(nowMs);
        }
        return undefined;
    }

    /** After a frame was sealed with `events`. */
    step(nowMs: number): void {
        const dueMs = this.deadlineMs;
        const hasStalled = nowMs - dueMs > STALL_MS;
        this.ticks++;
        if (hasStalled || this.speed !== this.askedSpeed) {
            this.speed = this.askedSpeed;
            this.run(hasStalled ? nowMs : dueMs);
        }
        this.running = !this.pauseAsked;
        this.events = [];
    }

    private denialOf(type: RequestType, value: number): string | undefined {
        if (type === RequestType.REQUEST_RESUME) {
            return this.pauseAsked ? undefined : "the match is not paused";
        }
        // The last place is kept for a resume.
        if (this.events.length >= EVENTS_MAX - 1) {
            return "too many requests in one frame";
        }
        if (type === RequestType.REQUEST_PAUSE) {
            return this.pauseAsked ? "the match is paused already" : undefined;
        }
        if (type !== RequestType.REQUEST_SPEED) {
            return "a local match has no referee";
        }
        const isTooFast = this.tickRate * value > limits.tickRateMax * SPEED_NORMAL;
        return isTooFast ? `that speed needs more than ${limits.tickRateMax} frames a second` : undefined;
    }
}
