/** Estimates a path's round-trip time (RTT), its loss, and the bytes delivered over it. */
import {
    ESTIMATOR_PACKETS,
    LOSS_NEGLIGIBLE,
    LOSS_PRIOR_OUT,
    LOSS_PRIOR_WEIGHT,
    LOSS_WINDOW,
    MIN_RTT_WINDOW_MS,
    OUTAGE_PACKETS,
    OUTAGE_WEIGHT,
    ROUND_TRIP_MAX_MS,
    RUNS_PRIOR_LOST,
    RUNS_WINDOW,
    SURGE_MS,
} from "../base/constants.js";
import { clamp, RecentMin } from "../base/rates.js";

const ROUND_TRIP_MIN_MS = 0.001;
const TIMED_ACK_DELAY_MAX_MS = 1000; // The two clocks drift too far over a long ack delay, as across a suspend.
const CLOCK_GRAIN_MS = 1; // browsers round their clocks, so an ack delay can seem to exceed the RTT

/** What a packet from the peer says about ours. */
export interface PacketReport {
    readonly latest: number;
    readonly received: number;
    readonly delayMs: number;
    /** The peer's clock when it sent the report, or 0. */
    readonly peerMs: number;
}

/** A two-state model of loss, after Gilbert. */
export interface LossModel {
    /** The chance that a packet is lost. */
    readonly first: number;
    /** The same, if the packet before it was lost. */
    readonly next: number;
}

/** Estimates loss from two counters: the highest packet number received, and the count of packets received. */
class Loss {
    latest = 0;
    received = 0;
    /** Reordering can take it a little below 0. */
    average = 0;
    private weight = LOSS_PRIOR_WEIGHT;

    get share(): number {
        return Math.max(this.average, 0);
    }

    /** Returns how much the new packets count in the average, from 0 to 1. */
    update(latest: number, received: number): number {
        if (latest <= this.latest || received < this.received || received > latest) {
            return 0;
        }
        const sent = latest - this.latest;
        const lost = sent - (received - this.received);
        const weight = Math.min(lost > OUTAGE_PACKETS ? OUTAGE_WEIGHT : sent, LOSS_WINDOW);
        this.weight = Math.min(this.weight + weight, LOSS_WINDOW);
        this.average += ((lost / sent - this.average) * weight) / this.weight;
        this.latest = latest;
        this.received = received;
        return weight / this.weight;
    }
}

/** The outgoing loss over a longer time: sums in which old packets count less and less. */
class LossRuns {
    sent = LOSS_PRIOR_WEIGHT;
    lost = 0;
    /** Of packets that were lost one after another. */
    runs = 0;

    /**
     * A report says how many packets were lost since the last report, but not which. They made one run, and more if
     * further runs began between the packets that arrived. A straggler takes back a loss but not its run, so
     * reordering does not pass for long runs.
     */
    count(sent: number, received: number): void {
        const lost = sent - received;
        if (sent === 0 || lost > OUTAGE_PACKETS) {
            return;
        }
        const kept = RUNS_WINDOW / (RUNS_WINDOW + sent);
        this.sent = kept * this.sent + sent;
        this.lost = Math.max(kept * this.lost + lost, 0); // an outage that was skipped may have stragglers
        const further = (((received - 1) / 2) * this.runs) / Math.max(this.sent - this.lost, 1);
        this.runs = kept * this.runs + (lost > 0 ? 1 + further : 0);
        if (this.runs < LOSS_NEGLIGIBLE) {
            this.lost = this.runs = 0;
        }
    }
}

export class Estimator {
    /** Smoothed; 0 until measured. */
    roundTripMs = 0;
    jitterMs = 0;
    /** Bytes in all packets up to the latest acked, lost or not. */
    deliveredSize = 0;
    /** How far the latest trip to the peer lay above the least; Infinity if the peer tells no time. */
    queueOutMs = Infinity;
    readonly lossOut = new Loss();
    readonly lossIn = new Loss();
    readonly runsOut = new LossRuns();
    private assumedLossOut = LOSS_PRIOR_OUT; // what is left of the loss that a new path is assumed to have
    private readonly minTripOut = new RecentMin(MIN_RTT_WINDOW_MS); // includes the unknown offset between our clocks
    private readonly minRtt = new RecentMin(MIN_RTT_WINDOW_MS);
    private readonly sentMs = new Float64Array(ESTIMATOR_PACKETS);
    private readonly sentSizes = new Uint16Array(ESTIMATOR_PACKETS);
    private lastSent = 0;

    /** The round trip with empty queues. */
    get minRttMs(): number {
        return this.minRtt.value;
    }

    /** The outgoing loss to send repeats for. It includes the assumed loss, so it is not a figure to report. */
    get expectedLoss(): LossModel {
        const { sent, lost, runs } = this.runsOut;
        const first = Math.max(this.lossOut.average, lost / sent) + this.assumedLossOut;
        return { first, next: Math.max(first, (lost - runs) / (lost + RUNS_PRIOR_LOST)) };
    }

    /** The size of a recent packet, with IP's and UDP's headers. */
    sentSize(packet: number): number {
        return this.sentSizes[packet % ESTIMATOR_PACKETS] ?? 0;
    }

    sent(nowMs: number, packet: number, size: number): void {
        this.lastSent = packet;
        this.sentSizes[packet % ESTIMATOR_PACKETS] = size;
        this.sentMs[packet % ESTIMATOR_PACKETS] = nowMs;
    }

    /** Returns a new RTT sample, or 0 if the report gives none. */
    acknowledged(nowMs: number, { latest, received, delayMs, peerMs }: PacketReport): number {
        if (latest <= this.lossOut.latest || latest > this.lastSent) {
            return 0;
        }
        for (let packet = Math.max(this.lossOut.latest, latest - ESTIMATOR_PACKETS); packet++ < latest;) {
            this.deliveredSize += this.sentSize(packet);
        }
        const { latest: latestBefore, received: receivedBefore } = this.lossOut;
        this.assumedLossOut *= 1 - this.lossOut.update(latest, received);
        this.runsOut.count(this.lossOut.latest - latestBefore, this.lossOut.received - receivedBefore);
        // If the acked packet's send time has been overwritten, the oldest time in the ring gives a lower bound.
        const timed = Math.max(latest, this.lastSent - ESTIMATOR_PACKETS + 1);
        const elapsedMs = nowMs - (this.sentMs[timed % ESTIMATOR_PACKETS] ?? 0);
        if (delayMs > elapsedMs + CLOCK_GRAIN_MS || delayMs > TIMED_ACK_DELAY_MAX_MS) {
            return 0;
        }
        if (peerMs > 0) {
            const tripMs = peerMs - delayMs - (nowMs - elapsedMs);
            this.minTripOut.add(nowMs, tripMs);
            this.queueOutMs = tripMs - this.minTripOut.value;
        }
        // Cap the sample: a packet that lay unread while either side was suspended would swamp the average.
        const smoothed = this.roundTripMs;
        const mostMs = Math.min(smoothed ? 2 * smoothed + SURGE_MS : Infinity, ROUND_TRIP_MAX_MS);
        const sampleMs = clamp(elapsedMs - delayMs, ROUND_TRIP_MIN_MS, mostMs);
        this.jitterMs = smoothed ? (3 * this.jitterMs + Math.abs(sampleMs - smoothed)) / 4 : sampleMs / 4;
        this.roundTripMs = smoothed ? (7 * smoothed + sampleMs) / 8 : sampleMs;
        this.minRtt.add(nowMs, sampleMs);
        return sampleMs;
    }

    /** Call after a change of path: the old min RTT would make a longer path look congested. */
    forgetMinRtt(): void {
        this.minRtt.forget();
    }
}
