import { LOG_WINDOW } from "../base/constants.js";
import { demand, Malformed } from "../base/errors.js";
import { limits } from "../base/limits.js";
import { RecordKind } from "../generated/lockstep_pb.js";
import { AttendanceSchema, HashesSchema, NoteKind, RecordingSchema } from "../generated/storage_pb.js";
import { Decompressor } from "../log/compression.js";
import type { Match } from "../log/match.js";
import { isVoter, readDesync, readEnd, readFrame, readStart } from "../log/reading.js";
import { decode } from "../wire/records.js";
import type { StreamRecord } from "../wire/records.js";
import { Cut, recordsOfFile } from "./file.js";

export interface RecordedHash {
    /** Or SEAT_REFEREE. */
    readonly seat: number;
    readonly hash: bigint;
}

export function isOfLog({ kind }: StreamRecord): boolean {
    return kind < NoteKind.NOTE_RECORDING;
}

/**
 * A first pass over a replay, up to its first fault. It validates every record, because anyone can write a replay with
 * correct checksums.
 */
export class ReplayScan {
    /** How many records are valid. */
    records = 0;
    frames = 0;
    startedUnixMs = 0;
    match: Match | undefined;
    readonly reason: "match_ended" | "replay_cut" | "replay_damaged";
    readonly problem: string;
    readonly hashes = new Map<number, RecordedHash[]>();
    private readonly decompressor = new Decompressor();
    private ended = false;

    constructor(file: Uint8Array) {
        let fault: Malformed = new Cut("the file ends before the match does");
        try {
            for (const record of recordsOfFile(file)) {
                this.check(record);
                this.records++;
            }
        } catch (error) {
            if (!(error instanceof Malformed)) {
                throw error;
            }
            fault = error;
        }
        this.reason = this.ended ? "match_ended" : fault instanceof Cut ? "replay_cut" : "replay_damaged";
        this.problem = fault.message;
    }

    private check(record: StreamRecord): void {
        const { kind, body } = record;
        const isInPlace =
            (this.records === 0) === (kind === NoteKind.NOTE_RECORDING) &&
            (this.records === 1) === (kind === RecordKind.RECORD_START);
        demand(isInPlace, "there is not one recording note and then one start, before all else");
        if (isOfLog(record)) {
            demand(!this.ended, "the log goes on after its end");
            demand(record.bytes.length <= LOG_WINDOW, "a record of the log is too large for any client");
        }
        const seats = this.match?.seats ?? 0;
        if (kind === NoteKind.NOTE_RECORDING) {
            this.startedUnixMs = Number(decode(RecordingSchema, body).startedUnixMs);
        } else if (kind === RecordKind.RECORD_START) {
            this.match = readStart(body);
        } else if (kind === RecordKind.RECORD_FRAME) {
            readFrame(body, seats, this.decompressor);
            this.frames++;
        } else if (kind === RecordKind.RECORD_DESYNC) {
            readDesync(body, seats, this.frames);
        } else if (kind === RecordKind.RECORD_END) {
            readEnd(body, seats, this.frames);
            this.ended = true;
        } else if (kind === NoteKind.NOTE_HASHES) {
            this.keepHashes(body, seats);
        } else if (kind === NoteKind.NOTE_ATTENDANCE) {
            demand(isVoter(decode(AttendanceSchema, body).seat, seats), "attendance names a seat that does not exist");
        }
    }

    private keepHashes(body: Uint8Array, seats: number): void {
        const { frame, seats: voters, hashes } = decode(HashesSchema, body);
        const areVoters = voters.length <= limits.seatsMax + 1 && voters.every((seat) => isVoter(seat, seats));
        const exists = frame < this.frames && hashes.length === voters.length && areVoters;
        demand(exists, "hashes name a frame or a seat that does not exist");
        const kept = this.hashes.get(frame) ?? [];
        kept.push(...hashes.map((hash, i) => ({ seat: voters[i] ?? 0, hash })));
        this.hashes.set(frame, kept);
    }
}
