import { ByteLog } from "../base/byte-log.js";
import {
    LIVE_MAX,
    SEGMENT_MARGIN,
    SEGMENT_MAX,
    STREAM_INITIAL_WINDOW,
    STREAM_SEGMENTS_MAX,
} from "../base/constants.js";
import { demand } from "../base/errors.js";
import { UINT32_MAX } from "../base/limits.js";
import type { Receipt } from "../generated/lockstep_pb.js";
import type { PacketBuilder } from "./packet-builder.js";

export type Ack = Pick<Receipt, "stream" | "received" | "window" | "ranges">;

type SegmentState = "flying" | "paced" | "lost" | "arrived";

interface Segment {
    readonly offset: number;
    size: number;
    sentMs: number; // when its last copy was sent
    packet: number; // the packet that carried that copy
    copies: number;
    state: SegmentState;
}

/** What has happened since the oldest unacked segment became the oldest. */
export class Stall {
    /** How often it was lost while later packets arrived, and the last packet that lost it. */
    losses = 0;
    packet = 0;
    /** The size of the largest later segment that has arrived. */
    arrived = 0;
}

/** Selects the segments that get another redundant copy. */
export interface RepeatRule {
    /** Of the round or the extra copy, in which no segment goes twice. */
    readonly firstPacket: number;
    /** Only segments that were sent fewer times than this. */
    readonly copies: number;
}

function isOverdue(run: Segment, latestPacket: number, sentBeforeMs: number): boolean {
    const isInFlight = run.state === "flying" || run.state === "paced";
    return isInFlight && run.packet <= latestPacket && run.sentMs < sentBeforeMs;
}

function deservesRepeat(run: Segment, rule: RepeatRule): boolean {
    return run.state === "flying" && run.copies < rule.copies && run.packet < rule.firstPacket;
}

/**
 * The sending end of a stream: a cursor into a log, and the state of each segment (range of bytes) sent from it. Bytes
 * offered while the cursor is at the end of the log are "live": they leave at once, and are repeated without waiting
 * for a loss. All other bytes are "backlog", which the link paces.
 */
export class Sender {
    /** The log must still hold everything from here on. */
    acked: number;
    sent: number;
    /** The end of the bytes offered so far. */
    end: number;
    pacedInFlight = 0;
    lostCount = 0;
    stall = new Stall();
    private liveEnd: number;
    private limit: number; // the end of the receiver's window
    private readonly segments: Segment[] = []; // from `acked` to `sent`

    constructor(
        readonly stream: number,
        readonly log = new ByteLog(),
        offset = 0,
    ) {
        this.acked = this.sent = this.end = this.liveEnd = offset;
        this.limit = offset + STREAM_INITIAL_WINDOW;
    }

    /** Allows the whole log to be sent. Returns whether that adds bytes. */
    offer(): boolean {
        if (this.log.end <= this.end) {
            return false;
        }
        if (Math.max(this.sent, this.liveEnd) === this.end) {
            this.liveEnd = Math.min(this.log.end, this.sent + LIVE_MAX);
        }
        this.end = this.log.end;
        return true;
    }

    /** Like offer() for bytes that are not urgent: they are all paced. */
    offerBacklog(): void {
        this.end = this.log.end;
    }

    /**
     * Applies an ack. A segment that the ack does not cover is marked lost if its last copy was in or before
     * `latestPacket` and left before `sentBeforeMs`. Throws Malformed.
     */
    acknowledge(ack: Ack, latestPacket: number, sentBeforeMs: number): void {
        const { ranges } = ack;
        let heldStart = 0;
        let heldEnd = Number(ack.received);
        const reach = ranges.reduce((end, size) => end + size, heldEnd);
        demand(ranges.length % 2 === 0 && reach <= this.sent, "an ack names bytes that were never sent");
        this.limit = Math.max(this.limit, heldEnd + ack.window);
        let next = 0;
        for (const run of this.segments) {
            for (; run.offset + run.size > heldEnd && next < ranges.length; next += 2) {
                heldStart = heldEnd + (ranges[next] ?? 0);
                heldEnd = heldStart + (ranges[next + 1] ?? 0);
            }
            if (run.offset >= heldStart && run.offset + run.size <= heldEnd) {
                this.stall.arrived = Math.max(this.stall.arrived, run.state === "arrived" ? 0 : run.size);
                this.setState(run, "arrived");
            } else if (isOverdue(run, latestPacket, sentBeforeMs)) {
                this.markLost(run, latestPacket);
            }
        }
        while (this.segments[0]?.state === "arrived") {
            this.acked += this.segments[0].size;
            this.segments.shift();
            this.stall = new Stall();
        }
    }

    /** The retransmission time-out: marks segments lost by the same rule, among the oldest `size` unacked bytes. */
    expire(latestPacket: number, sentBeforeMs: number, size = SEGMENT_MAX): void {
        for (const run of this.segments) {
            if (size <= 0) {
                break;
            }
            size -= run.state === "arrived" ? 0 : run.size;
            if (isOverdue(run, latestPacket, sentBeforeMs)) {
                this.markLost(run, latestPacket);
            }
        }
    }

    get hasNew(): boolean {
        return this.sent < Math.min(this.end, this.limit) && this.segments.length < STREAM_SEGMENTS_MAX;
    }

    get hasLive(): boolean {
        return this.sent < this.liveEnd && this.hasNew;
    }

    hasRepeat(rule: RepeatRule): boolean {
        return this.segments.some((run) => deservesRepeat(run, rule));
    }

    /** This method and the next two add what fits, and return the bytes added. Paced bytes get no repeats. */
    addLost(builder: PacketBuilder, paced: boolean): number {
        let size = 0;
        for (let index = 0, run; this.lostCount > 0 && (run = this.segments[index]); index++) {
            if (run.state !== "lost") {
                continue;
            }
            this.split(run, index, builder.datagramMax - SEGMENT_MARGIN);
            if (!this.carry(builder, run, paced)) {
                break;
            }
            run.copies = 1;
            size += run.size;
        }
        return size;
    }

    addNew(builder: PacketBuilder, paced: boolean): number {
        const wanted = this.hasNew ? Math.min(this.end, this.limit) - this.sent : 0;
        const size = Math.min(wanted, builder.datagramMax - SEGMENT_MARGIN, builder.space(this, this.sent));
        if (size > 0) {
            const run: Segment = { offset: this.sent, size, sentMs: 0, packet: 0, copies: 1, state: "flying" };
            this.segments.push(run);
            this.carry(builder, run, paced);
            this.sent += size;
        }
        return size;
    }

    /** Repeats the newest segments first, because they have had the fewest copies. */
    addRepeats(builder: PacketBuilder, rule: RepeatRule): number {
        let size = 0;
        for (const run of this.segments.filter((each) => deservesRepeat(each, rule)).reverse()) {
            if (!this.carry(builder, run, false)) {
                break;
            }
            run.copies++;
            size += run.size;
        }
        return size;
    }

    /** If the receiver's window blocks the stream, adds an empty chunk, which the receiver must answer with an ack. */
    addProbe(builder: PacketBuilder): void {
        if (this.sent < this.end && this.sent >= this.limit) {
            builder.add(this, this.sent, 0);
        }
    }

    /** `latestPacket` is UINT32_MAX if the peer has stopped acking. */
    private markLost(run: Segment, latestPacket: number): void {
        this.setState(run, "lost");
        if (run.offset === this.acked && latestPacket !== UINT32_MAX) {
            this.stall.losses++;
            this.stall.packet = run.packet;
        }
    }

    /** Cuts a lost segment in two, if it was made for larger datagrams. */
    private split(run: Segment, index: number, size: number): void {
        if (run.size > size) {
            this.segments.splice(index + 1, 0, { ...run, offset: run.offset + size, size: run.size - size });
            run.size = size;
            this.lostCount++;
        }
    }

    private carry(builder: PacketBuilder, run: Segment, paced: boolean): boolean {
        if (!builder.add(this, run.offset, run.size)) {
            return false;
        }
        run.sentMs = builder.nowMs;
        run.packet = builder.packet;
        this.setState(run, paced ? "paced" : "flying");
        return true;
    }

    private setState(run: Segment, state: SegmentState): void {
        this.pacedInFlight += (Number(state === "paced") - Number(run.state === "paced")) * run.size;
        this.lostCount += Number(state === "lost") - Number(run.state === "lost");
        run.state = state;
    }
}
