import {
    JITTER_ROUNDS,
    JITTER_ROUND_MS,
    NEGLIGIBLE_MS,
    ROUND_ARRIVALS_MIN,
    OUTAGE_MS,
    SPEED_NORMAL,
} from "../base/constants.js";
import { clamp, excess } from "../base/rates.js";

/** Progress is counted in parts of a frame. A millisecond is worth `pace` of them: tick rate times thousandths. */
export const PARTS_OF_A_FRAME = 1000 * SPEED_NORMAL;

const MARGIN = 1.25; // the next delay may be a little worse than those seen
const SINK_RATE = 0.04; // the buffer shrinks by 4% of the elapsed time, which the clock's 5% can follow

class Round {
    lateParts = 0;
    worstMs = 0;
    ageMs = 0;
    arrivals = 0;

    /** A `distorted` round includes a recovery, so it is left out of the buffer's size. */
    constructor(public distorted: boolean) {}
}

/**
 * Sizes the jitter buffer from the number of new frames that each render finds.
 *
 * A lateness counter grows with time and falls by one period with each frame, but never below zero. On a steady link it
 * moves between zero and one period, and anything beyond that is jitter. The counter is reset about once a second,
 * which starts a new "round" and forgets clock drift. The buffer covers the second worst of the recent rounds, so that
 * a single spike does not raise it.
 */
export class Jitter {
    bufferMs: number;
    /** Lateness since the start of the previous round. */
    lateParts = 0;
    private neededMs: number; // the buffer rises to this at once, and sinks to it slowly
    private silenceMs = Infinity;
    private round = new Round(false);
    private history: number[] = [];

    constructor(
        private readonly minMs: number,
        private readonly maxMs: number,
    ) {
        this.bufferMs = this.neededMs = minMs;
    }

    /** Forgets the schedule on which frames were coming, and keeps the buffer. */
    restart(): void {
        this.lateParts = 0;
        this.round = new Round(true);
    }

    disregardRound(): void {
        this.round.distorted = true;
    }

    /**
     * Call once a render, with the count of new frames. Returns whether they are the first, or end an outage or a
     * pause.
     */
    observe(pace: number, elapsedMs: number, arrived: number): boolean {
        const { round } = this;
        // Use the values from the last render, when the frames were still missing. Otherwise a slow render would be
        // mistaken for a slow link.
        const overdueMs = excess(round.lateParts, PARTS_OF_A_FRAME) / pace;
        const isOutage = this.silenceMs > PARTS_OF_A_FRAME / pace + Math.max(OUTAGE_MS, this.maxMs);

        this.bufferMs = Math.max(this.bufferMs - elapsedMs * SINK_RATE, this.neededMs);
        this.silenceMs = arrived > 0 ? 0 : this.silenceMs + elapsedMs;
        this.lateParts = excess(this.lateParts + elapsedMs * pace, arrived * PARTS_OF_A_FRAME);
        round.lateParts = excess(round.lateParts + elapsedMs * pace, arrived * PARTS_OF_A_FRAME);
        round.ageMs += elapsedMs;

        if (arrived === 0) {
            return false; // jitter and an outage can be told apart only once the gap ends
        }
        if (isOutage) {
            this.restart();
            return true;
        }
        round.worstMs = Math.max(round.worstMs, overdueMs);
        if (++round.arrivals >= ROUND_ARRIVALS_MIN && round.ageMs >= JITTER_ROUND_MS) {
            this.endRound();
        }
        return false;
    }

    private endRound(): void {
        if (!this.round.distorted) {
            this.history = [...this.history, this.round.worstMs].slice(-JITTER_ROUNDS);
            const seenMs = [...this.history].sort((a, b) => b - a)[1] ?? 0;
            this.neededMs = clamp(seenMs > NEGLIGIBLE_MS ? seenMs * MARGIN : 0, this.minMs, this.maxMs);
        }
        this.lateParts = this.round.lateParts;
        this.round = new Round(false);
    }
}
