import {
    CHEAP_REPEATS_SIZE,
    COPIES_MAX,
    EXTRAS_MAX,
    HEAVY_LOSS,
    LASTING_LOSS,
    LATE_SHARE,
    REPAIRED_SHARE,
    TRIAL_MAX_MS,
    TRIAL_MIN_MS,
    TRIAL_PAUSE_MS,
} from "../base/constants.js";
import { clamp, excess } from "../base/rates.js";
import { CongestionControl } from "./congestion.js";
import type { Estimator, LossModel } from "./estimator.js";
import type { Pacer } from "./pacer.js";

export interface Copies {
    /** How often a segment is sent, unless it is acked first. */
    readonly copies: number;
    /** Datagrams between two rounds that only carry such copies. */
    readonly extras: number;
}

export const ONE_COPY: Copies = { copies: 1, extras: 0 };
const NO_LOSS: LossModel = { first: 0, next: 0 };

/** How many copies in a row make the chance of losing all of them `share` or less. */
function copiesNeeded(loss: LossModel, share: number): number {
    let copies = 1;
    for (let chance = loss.first; chance > share && copies < COPIES_MAX; chance *= loss.next) {
        copies++;
    }
    return copies;
}

/** Decides how often live bytes are repeated: more as loss rises, and less while the repeats cause a queue. */
export class Redundancy {
    readonly congestion: CongestionControl;
    private trial: { untilMs: number; lengthMs: number; lossBefore: number } | undefined;
    private nextTrialMs = 0;

    constructor(
        private readonly estimator: Estimator,
        private readonly pacer: Pacer,
    ) {
        this.congestion = new CongestionControl(estimator);
    }

    /** The copies for a round that has `liveSize` new bytes. Repeats smaller than the headers always stay. */
    copies(nowMs: number, liveSize: number): Copies {
        if (this.pacer.isAtCap(nowMs)) {
            return ONE_COPY;
        }
        const loss = this.trial ? NO_LOSS : this.estimator.expectedLoss;
        const copies = Math.max(copiesNeeded(loss, REPAIRED_SHARE), 2);
        const extras = clamp(copiesNeeded(loss, LATE_SHARE) - 2, 0, EXTRAS_MAX);
        const stepsDown = this.congestion.stepsDown(nowMs);
        if (stepsDown <= extras) {
            return { copies, extras: extras - stepsDown };
        }
        // Once the extra copies are gone, the steps go down to three copies at most, then to two and one.
        const allowed = excess(Math.min(copies, 4), stepsDown - extras);
        const cheapCopies = 1 + Math.floor(CHEAP_REPEATS_SIZE / Math.max(liveSize, 1));
        return { copies: clamp(cheapCopies, allowed, copies), extras: 0 };
    }

    /** Call with each new RTT sample. */
    observe(nowMs: number, roundTripMs: number): void {
        this.congestion.observe(nowMs, roundTripMs);
        this.runTrial(nowMs);
    }

    /**
     * A traffic policer drops packets without queueing them, so the RTT does not reveal it. Heavy loss therefore starts
     * a trial with few repeats: if the loss falls, our own repeats were causing it.
     */
    private runTrial(nowMs: number): void {
        const { lossOut, runsOut } = this.estimator;
        const loss = lossOut.share;
        const isLasting = runsOut.lost > LASTING_LOSS * runsOut.sent;
        if (!this.trial) {
            if (loss > HEAVY_LOSS && isLasting && nowMs >= this.nextTrialMs) {
                this.trial = { untilMs: nowMs + TRIAL_MIN_MS, lengthMs: TRIAL_MIN_MS, lossBefore: loss };
            }
        } else if (nowMs >= this.trial.untilMs) {
            const helped = loss < (this.trial.lossBefore * 2) / 3;
            const lengthMs = 2 * this.trial.lengthMs;
            const goesOn = helped && lengthMs <= TRIAL_MAX_MS;
            this.trial = goesOn ? { ...this.trial, untilMs: nowMs + lengthMs, lengthMs } : undefined;
            this.nextTrialMs = helped ? nowMs : nowMs + TRIAL_PAUSE_MS;
        }
    }
}
