import {
    AIM_MAX_MS,
    LEAD_ERROR_MAX_MS,
    LEAD_FRAMES,
    LEAD_LOSSY,
    LEAD_MARGIN_MS,
    LEAD_OUTLIER_MS,
    LEAD_OUTLIERS_MAX,
    LEAD_RANK,
    LEAD_RENDER_DECAY,
    LEAD_RENDER_MAX_MS,
    LEAD_REPAIR_MAX_MS,
    LEAD_REPORT_LIFE_MS,
    LEAD_REPORTS,
    LEAD_REPORTS_MIN,
    LEAD_STEERING,
} from "../base/constants.js";
import { clamp } from "../base/rates.js";
import type { Clock } from "../generated/lockstep_pb.js";
import type { Estimator } from "../wire/estimator.js";
import type { ServerClock } from "./server-clock.js";

interface Sent {
    readonly frame: number;
    /** The frame's seal on the server's clock, less the time of sending on ours. */
    readonly aheadMs: number;
}

/**
 * Decides when each frame's input is due: as late as possible, but early enough to reach the server in time.
 *
 * The lead is the time from sending an input until its frame is sealed. The server reports how early inputs arrive,
 * which shows the lead that they needed, the repair of a loss included. The third worst of the recent reports sets the
 * lead, so that a spike or two do not. Without reports the round trip does.
 *
 * Every clock given to a method must have a schedule.
 */
export class Lead {
    /** In frames: those up to it are due. */
    position = 0;
    /** When the match was last seen not to tick. */
    haltedMs = 0;
    private next = 0; // the next frame to hand out
    private advancedMs = 0;
    private renderMs = 0; // the longest recent time between two advances, by which an input may leave late

    private reportedMs = 0;
    private outliers = 0; // reports in a row that were far beyond the lead
    private neededMs = 0; // the third worst of `transitsMs`
    private transitsMs: number[] = []; // an arrival on the server's clock, less the sending on ours
    private readonly sent: (Sent | undefined)[] = [];

    report(nowMs: number, { aimedFrame, earlyUs }: Clock): void {
        const sent = this.sent[aimedFrame % LEAD_FRAMES];
        if (aimedFrame === 0 || sent?.frame !== aimedFrame) {
            return;
        }
        const transitMs = sent.aheadMs - earlyUs / 1000;
        const isOutlier = this.transitsMs.length > 0 && transitMs - this.neededMs > LEAD_OUTLIER_MS;
        this.outliers = isOutlier ? this.outliers + 1 : 0;
        this.reportedMs = nowMs;
        if (!isOutlier || this.outliers > LEAD_OUTLIERS_MAX) {
            this.transitsMs = [...this.transitsMs, transitMs].slice(-LEAD_REPORTS);
            const worstFirst = [...this.transitsMs].sort((a, b) => b - a);
            this.neededMs = Math.min(...worstFirst.slice(0, LEAD_RANK));
        }
    }

    /** Call for a new connection, whose server may have another clock. */
    forgetClock(): void {
        this.forgetReports();
        this.sent.length = 0;
    }

    /** The usual count of frames from the newest that has arrived to the one that is due. */
    framesInFlight(clock: ServerClock, estimator: Estimator): number {
        return Math.floor(Math.max(this.leadMs(clock, estimator), estimator.roundTripMs) / clock.periodMs) + 1;
    }

    /** Moves the position on, but not to `limit`: the first frame that must get no input yet. */
    advance(nowMs: number, clock: ServerClock, estimator: Estimator, limit: number): void {
        const elapsedMs = nowMs - this.advancedMs;
        if (elapsedMs === 0) {
            return;
        }
        this.advancedMs = nowMs;
        const decayedMs = this.renderMs - this.renderMs / LEAD_RENDER_DECAY;
        this.renderMs = Math.max(elapsedMs <= LEAD_RENDER_MAX_MS ? elapsedMs : 0, decayedMs);
        if (nowMs - this.reportedMs > LEAD_REPORT_LIFE_MS) {
            this.forgetReports();
        }
        const { periodMs } = clock;
        const arrival = clock.at(nowMs + this.leadMs(clock, estimator));
        const target = arrival.openFrame - arrival.sealInMs / periodMs;
        const reachable = clock.at(nowMs + estimator.minRttMs).openFrame;

        const step = Math.min(elapsedMs, LEAD_RENDER_MAX_MS) / periodMs;
        const error = target - this.position;
        const mayStand = elapsedMs > LEAD_RENDER_MAX_MS || error * periodMs < -LEAD_ERROR_MAX_MS;
        const slowest = mayStand ? 0 : step * (1 - LEAD_STEERING);
        let position = this.position + clamp(error, slowest, step * (1 + LEAD_STEERING));
        // An input that cannot arrive in time would only crowd a later frame, so its frame is skipped.
        if ((this.next < reachable || (error - step) * periodMs > LEAD_ERROR_MAX_MS) && reachable < limit) {
            position = Math.max(position, target);
            this.next = Math.max(this.next, reachable, Math.min(Math.floor(position), limit - 1));
        }
        this.position = Math.max(this.position, Math.min(position, limit - 1e-6));
    }

    /** Hands out the next frame, if it is due. */
    take(nowMs: number, clock: ServerClock): number | undefined {
        if (this.next > this.position) {
            return undefined;
        }
        const frame = this.next++;
        this.sent[frame % LEAD_FRAMES] = { frame, aheadMs: clock.sealMs(frame) - nowMs };
        return frame;
    }

    private forgetReports(): void {
        this.transitsMs = [];
        this.outliers = 0;
    }

    /** The lead, counted as ServerClock.at() counts: from when the server sent what arrives now. */
    private leadMs(clock: ServerClock, estimator: Estimator): number {
        const reports = this.transitsMs.length;
        let pathMs = reports >= LEAD_REPORTS_MIN ? estimator.minRttMs : estimator.roundTripMs + 2 * estimator.jitterMs;
        if (estimator.lossOut.share > LEAD_LOSSY) {
            // The third copy leaves with the next input, or two renders later.
            pathMs += Math.max(Math.min(clock.periodMs, LEAD_REPAIR_MAX_MS), 2 * this.renderMs);
        }
        const reportedMs = this.neededMs + clock.offsetMs;
        if (reports >= LEAD_RANK && reportedMs > pathMs) {
            pathMs = Math.min(reportedMs, estimator.roundTripMs + AIM_MAX_MS);
        }
        return pathMs + this.renderMs + LEAD_MARGIN_MS;
    }
}
