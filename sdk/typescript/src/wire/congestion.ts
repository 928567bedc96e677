import {
    DEBT_MAX_MS,
    JITTER_MAX_MS,
    LIFTED_SHARE,
    LONGER_PATH_MS,
    LONG_QUEUE_MS,
    MIN_RTT_WINDOW_MS,
    QUEUE_DRAIN_MS,
    QUEUE_MS,
    PATH_OUTAGE_MS,
    RECOVERY_MAX_MS,
    RECOVERY_MIN_MS,
    ROUTE_CHANGE_MS,
    SAFE_SHARE,
    SAMPLE_SPACING_MS,
    SPACING_MAX_MS,
    STEP_DEBT_MS,
} from "../base/constants.js";
import { Budget, excess, RecentMin } from "../base/rates.js";
import type { Estimator } from "./estimator.js";

/**
 * Delay-based congestion control for redundant copies. When the RTT shows a queue, the measured delivery rate is taken
 * as the path's capacity, `rate`. `allowedRate` then drops below it, and rises again until the limit is lifted or the
 * queue returns. Rates are in bytes a millisecond.
 */
export class CongestionControl {
    /** The least time between two rounds; 0 unless the queue is long. */
    spacingMs = 0;
    private readonly minRtt = new RecentMin(MIN_RTT_WINDOW_MS); // unlike the estimator's, it outlasts a change of path
    private olderRttMs = 0;
    private newerRttMs = 0;
    private rttDropMs = 0; // the mean fall between RTT samples: large under jitter, and near 0 while a queue grows
    private olderSample = { atMs: 0, size: 0 };
    private newerSample = { atMs: 0, size: 0 };
    private rate = 0; // 0 while unknown
    private allowedRate = 0;
    private readonly budget = new Budget();
    private recoveryMs = 0; // from the end of a queue until `allowedRate` reaches `rate`
    private hasQueue = false;
    private sinceMs = 0; // when the queue began, last shrank by a quarter, or ended
    private peakMs = 0;
    private observedMs = Infinity;
    private cautiousUntilMs = 0; // after an outage both ends send all that waited, before a queue can show

    constructor(private readonly estimator: Estimator) {}

    /** Call with each new RTT sample. */
    observe(nowMs: number, roundTripMs: number): void {
        if (nowMs - this.observedMs >= PATH_OUTAGE_MS) {
            this.cautiousUntilMs = nowMs + PATH_OUTAGE_MS;
        }
        this.observedMs = nowMs;
        const rate = this.measureRate(nowMs);
        const queueMs = this.measureQueue(nowMs, roundTripMs);
        const leastMs = Math.max(QUEUE_MS, this.minRtt.value / 4);
        const jitterMs = Math.min((this.hasQueue ? 3 : 6) * this.rttDropMs, JITTER_MAX_MS);
        if (rate > 0 && queueMs > leastMs + jitterMs) {
            if (!this.hasQueue) {
                this.beginQueue(nowMs, rate);
            }
            this.rate = Math.max(this.rate, (7 * this.rate + rate) / 8);
            this.drain(nowMs, queueMs);
        } else if (this.rate > 0) {
            this.raiseAllowedRate(nowMs);
        }
    }

    spend(nowMs: number, size: number): void {
        if (this.rate > 0) {
            this.budget.spend(nowMs, size / this.allowedRate);
            this.budget.earnedAtMs = Math.min(this.budget.earnedAtMs, nowMs + DEBT_MAX_MS);
        }
    }

    /** How many steps of redundancy to drop now. The count grows with the bytes sent beyond `allowedRate`. */
    stepsDown(nowMs: number): number {
        const shedsAll = this.spacingMs > 0 || nowMs < this.cautiousUntilMs;
        return Math.floor((shedsAll ? DEBT_MAX_MS : excess(this.budget.earnedAtMs, nowMs)) / STEP_DEBT_MS);
    }

    /** The delivery rate over the last one or two sample spacings; 0 during the first. */
    private measureRate(nowMs: number): number {
        const size = this.estimator.deliveredSize;
        if (nowMs - this.newerSample.atMs >= SAMPLE_SPACING_MS || this.newerSample.size === 0) {
            this.olderSample = this.newerSample;
            this.newerSample = { atMs: nowMs, size };
        }
        const from = this.olderSample;
        return from.size > 0 ? (size - from.size) / (nowMs - from.atMs) : 0;
    }

    /**
     * The queueing delay: how far the least of the last three RTT samples lies above the min RTT. Only the part on the
     * way out counts, if the peer's clock tells it.
     */
    private measureQueue(nowMs: number, roundTripMs: number): number {
        const leastMs = Math.min(roundTripMs, this.olderRttMs, this.newerRttMs);
        this.rttDropMs = (15 * this.rttDropMs + excess(this.newerRttMs, roundTripMs)) / 16;
        this.olderRttMs = this.newerRttMs;
        this.newerRttMs = roundTripMs;
        // An outage changes the client's port, and the queue after it must not pass for the new path's own delay.
        this.minRtt.add(nowMs, roundTripMs);
        const baseMs = Math.min(this.estimator.minRttMs, this.minRtt.value + LONGER_PATH_MS);
        return Math.min(excess(leastMs, baseMs), this.estimator.queueOutMs);
    }

    /** A queue near the same rate as last time shows a real limit, so the next probe beyond it comes later. */
    private beginQueue(nowMs: number, rate: number): void {
        if (this.rate > 0 && this.allowedRate < (this.rate * 7) / 8) {
            this.rate = Math.max(rate, (this.rate * 7) / 8); // we were well below `rate`, so the path has slowed
        } else {
            const isKnown = rate < this.rate * 1.5;
            this.recoveryMs = isKnown ? Math.min(8 * this.recoveryMs, RECOVERY_MAX_MS) : RECOVERY_MIN_MS;
            this.rate = rate;
        }
        this.hasQueue = true;
        this.sinceMs = nowMs;
        this.peakMs = 0;
    }

    private drain(nowMs: number, queueMs: number): void {
        if (queueMs < this.peakMs * 0.75) {
            this.sinceMs = nowMs;
            this.peakMs = queueMs;
        }
        this.peakMs = Math.max(this.peakMs, queueMs);
        this.spacingMs = Math.min(excess(queueMs, LONG_QUEUE_MS), SPACING_MAX_MS);
        this.allowedRate = (this.rate * SAFE_SHARE * QUEUE_DRAIN_MS) / (QUEUE_DRAIN_MS + queueMs);
        if (nowMs - this.sinceMs >= ROUTE_CHANGE_MS + queueMs) {
            this.recoveryMs = RECOVERY_MIN_MS;
            this.minRtt.forget();
            this.estimator.forgetMinRtt();
        }
    }

    /** Raises `allowedRate` while there is no queue: slowly up to `rate`, and ever faster beyond it. */
    private raiseAllowedRate(nowMs: number): void {
        if (this.hasQueue) {
            this.hasQueue = false;
            this.spacingMs = 0;
            this.sinceMs = nowMs;
        }
        const time = (nowMs - this.sinceMs) / this.recoveryMs;
        const share = SAFE_SHARE + (1 - SAFE_SHARE) * time * time;
        this.allowedRate = this.rate * share;
        this.rate = share >= LIFTED_SHARE ? 0 : this.rate;
    }
}
