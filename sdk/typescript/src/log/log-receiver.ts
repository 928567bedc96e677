import { crc32 } from "../base/bytes.js";
import { DESYNCS_MAX, LOG_WINDOW, SEAT_SERVER, STREAM_STRIDE } from "../base/constants.js";
import { demand } from "../base/errors.js";
import { RecordKind } from "../generated/lockstep_pb.js";
import type { Snapshot } from "../generated/lockstep_pb.js";
import { Purpose } from "../wire/packet-builder.js";
import { Receiver } from "../wire/receiver.js";
import { exactNumber, parseRecord } from "../wire/records.js";
import type { StreamRecord } from "../wire/records.js";
import { Decompressor } from "./compression.js";
import type { Desync, End, Frame, Match } from "./match.js";
import {
    INITIAL_PAUSE_AND_SPEED,
    isSpeed,
    readDesync,
    readEnd,
    readFrame,
    readStart,
    pauseAndSpeedAfter,
} from "./reading.js";

/** A position in the log, with the counts up to it. */
class Cursor {
    frames = 0;
    pauseAndSpeed = INITIAL_PAUSE_AND_SPEED;
    /** The count of inputs, by seat. */
    readonly sequences = new Float64Array(SEAT_SERVER + 1);
    readonly decompressor = new Decompressor();

    sequence(seat: number | undefined): number {
        return seat === undefined ? 0 : (this.sequences[seat] ?? 0);
    }

    count(seat: number): number {
        return (this.sequences[seat] = this.sequence(seat) + 1);
    }

    jump(snapshot: Snapshot): void {
        this.frames = snapshot.frame + 1;
        this.pauseAndSpeed = { speed: snapshot.speed, paused: snapshot.paused };
        this.sequences.set(snapshot.sequences.map(Number));
        this.sequences[SEAT_SERVER] = Number(snapshot.serverSequence);
        this.decompressor.clear();
    }
}

/**
 * A match's log as it arrives. One cursor checks and counts records on arrival, and the other hands frames to
 * the game, which may be far behind. Between them the frames stay encoded.
 */
export class LogReceiver {
    receiver = new Receiver(Purpose.game, LOG_WINDOW);
    readonly arrived = new Cursor();
    readonly taken = new Cursor();
    /** The offset up to which records were checked, and the checksum of the log before it. */
    scanned = 0;
    checksum = 0;
    /** How often the log has jumped to a snapshot. */
    jumps = 0;
    match: Match | undefined;
    end: End | undefined;
    private readonly desyncs: Desync[] = [];
    // Desyncs before this log offset were queued already. A snapshot may rewind the log to before them.
    private desyncsOffset = 0;

    get framesReady(): number {
        return this.arrived.frames - this.taken.frames;
    }

    /** Checks and counts the complete records that have arrived. Throws Malformed. */
    scan(): void {
        for (let record; !this.end && (record = this.receiver.peek(this.scanned));) {
            this.scanRecord(record);
            this.checksum = crc32(record.bytes, this.checksum);
            this.scanned += record.bytes.length;
            if (this.framesReady === 0) {
                this.receiver.consumeTo(this.scanned);
            }
        }
    }

    next(snapshotFrame: number | undefined): Frame | undefined {
        const { taken, match } = this;
        for (let record; match && this.framesReady > 0 && (record = this.receiver.take());) {
            if (record.kind !== RecordKind.RECORD_FRAME) {
                continue;
            }
            const number = taken.frames++;
            const { events, inputs } = readFrame(record.body, match.seats, taken.decompressor);
            taken.pauseAndSpeed = pauseAndSpeedAfter(taken.pauseAndSpeed, events);
            return {
                number,
                events,
                inputs: inputs.map(({ seat, lag, data }) => ({
                    seat,
                    sequence: taken.count(seat),
                    clientFrame: (number - lag) >>> 0,
                    data,
                })),
                speed: taken.pauseAndSpeed.speed,
                hashDue: this.isHashDue(number),
                snapshotDue: number === snapshotFrame,
            };
        }
        return undefined;
    }

    isHashDue(frame: number): boolean {
        const interval = this.match?.hashInterval ?? 0;
        return interval > 0 && frame % interval === 0;
    }

    /** The next desync whose frame has been taken. */
    takeDesync(): Desync | undefined {
        return (this.desyncs[0]?.frame ?? Infinity) < this.taken.frames ? this.desyncs.shift() : undefined;
    }

    /** Validates a snapshot's header, and reads the match's Start from it if needed. Throws Malformed. */
    checkSnapshot(snapshot: Snapshot): void {
        const start = parseRecord(snapshot.start, snapshot.start.length);
        demand(start && exactNumber(snapshot.logOffset) > 0 && isSpeed(snapshot.speed), "a snapshot is impossible");
        this.match ??= readStart(start.body);
        demand(snapshot.sequences.length === this.match.seats, "a snapshot has another count of seats");
        [...snapshot.sequences, snapshot.serverSequence].forEach(exactNumber);
    }

    /** Drops the buffered log, and continues from the frame after a validated snapshot. */
    jump(snapshot: Snapshot): void {
        this.jumps++;
        this.scanned = Number(snapshot.logOffset);
        this.checksum = snapshot.logChecksum;
        this.receiver = new Receiver(this.receiver.stream + STREAM_STRIDE, LOG_WINDOW, this.scanned);
        this.arrived.jump(snapshot);
        this.taken.jump(snapshot);
    }

    private scanRecord({ kind, body }: StreamRecord): void {
        const { arrived } = this;
        demand(
            (this.scanned === 0) === (kind === RecordKind.RECORD_START),
            "the log must have one start, at its front",
        );
        const { seats } = (this.match ??= readStart(body));
        if (kind === RecordKind.RECORD_FRAME) {
            const { events, inputs } = readFrame(body, seats, arrived.decompressor);
            inputs.forEach(({ seat }) => arrived.count(seat));
            arrived.pauseAndSpeed = pauseAndSpeedAfter(arrived.pauseAndSpeed, events);
            arrived.frames++;
        } else if (kind === RecordKind.RECORD_DESYNC) {
            const desync = readDesync(body, seats, arrived.frames);
            if (this.scanned >= this.desyncsOffset && this.desyncs.length < DESYNCS_MAX) {
                this.desyncsOffset = this.scanned + 1;
                this.desyncs.push(desync);
            }
        } else if (kind === RecordKind.RECORD_END) {
            this.end = readEnd(body, seats, arrived.frames);
        }
    }
}
