import { ByteLog } from "../base/byte-log.js";
import { demand } from "../base/errors.js";
import { excess } from "../base/rates.js";
import { InputSchema, RecordKind } from "../generated/lockstep_pb.js";
import { encodeRecord } from "../wire/records.js";
import type { Fate } from "./types.js";

interface Entry {
    readonly endOffset: number;
    addedMs: number;
}

/**
 * A player's inputs, kept until they are seen in a frame. An acknowledgement only stops the repeats: a new
 * connection sends everything here again, and the server skips what it has sealed.
 */
export class Outbox {
    readonly log = new ByteLog();
    /** The last sequence that needs no more thought, and where the next one starts in the log. */
    settled = 0;
    settledOffset = 0;
    /** Nothing from here on has ever left. */
    sentOffset = 0;
    /** By the server's word, perhaps ahead of the frames. */
    knownSealed = 0;
    sealedIsFinal = false;
    private readonly waiting: Entry[] = [];

    get count(): number {
        return this.waiting.length;
    }

    get size(): number {
        return this.log.end - this.settledOffset;
    }

    add(clientFrame: number, data: Uint8Array): void {
        this.log.append(encodeRecord(RecordKind.RECORD_INPUT, InputSchema, { clientFrame, data }));
        this.waiting.push({ endOffset: this.log.end, addedMs: Infinity });
    }

    /** Dates the inputs added since the last call: the send call itself is given no time. */
    date(nowMs: number): void {
        for (let i = this.count - 1, entry; (entry = this.waiting[i]) && entry.addedMs === Infinity; i--) {
            entry.addedMs = nowMs;
        }
    }

    oldestAgeMs(nowMs: number): number {
        return excess(nowMs, this.waiting[0]?.addedMs ?? Infinity);
    }

    /** Whether at least `count` inputs end beyond the offset. */
    hasBeyond(offset: number, count: number): boolean {
        return (this.waiting[this.count - count]?.endOffset ?? 0) > offset;
    }

    /** Forgets the inputs up to this sequence. Throws Malformed. */
    settle(sequence: number): void {
        demand(sequence <= this.settled + this.count, "the log has inputs of this seat that were never sent");
        for (const { endOffset } of this.waiting.splice(0, excess(sequence, this.settled))) {
            this.settled++;
            this.settledOffset = endOffset;
        }
    }

    /** Of the oldest waiting input, once the client has closed. */
    get fate(): Fate {
        if (this.settled < this.knownSealed) {
            return "applied";
        }
        return this.sealedIsFinal || this.hasBeyond(this.sentOffset, this.count) ? "not_applied" : "unknown";
    }
}
