/**
 * The framing of a replay file. Integers are big-endian.
 *
 *     file  = magic:8 version:4 block...
 *     block = size:4 records checksum:4      the CRC-32 of the size and the records
 */
import { bigEndian, crc32, equal, join, readBigEndian } from "../base/bytes.js";
import { MIB } from "../base/constants.js";
import { demand, LockstepError, Malformed } from "../base/errors.js";
import { recordsIn } from "../wire/records.js";
import type { StreamRecord } from "../wire/records.js";

const MAGIC = Uint8Array.of(0x89, 0x4c, 0x53, 0x52, 0x0d, 0x0a, 0x1a, 0x0a);
const PLAIN_VERSION = 1; // a local match compresses nothing, so older readers can take its file
const COMPRESSED_VERSION = 2;
const FILE_HEADER_SIZE = 12;
const BLOCK_OVERHEAD = 8;
const BLOCK_MAX = 16 * MIB;

/** The file is truncated, but valid up to there. */
export class Cut extends Malformed {}

export function fileHeader(): Uint8Array {
    return join([MAGIC, bigEndian(PLAIN_VERSION, 4)]);
}

export function block(records: Uint8Array): Uint8Array {
    const covered = join([bigEndian(records.length, 4), records]);
    return join([covered, bigEndian(crc32(covered), 4)]);
}

export function checkHeader(file: Uint8Array): void {
    const isReplay = file.length >= FILE_HEADER_SIZE && equal(file.subarray(0, MAGIC.length), MAGIC);
    const version = isReplay ? readBigEndian(file, MAGIC.length, 4) : 0;
    if (version !== PLAIN_VERSION && version !== COMPRESSED_VERSION) {
        throw new LockstepError(version === 0 ? "not_a_replay" : "replay_version");
    }
}

/** Yields the records before the first fault, and then throws Malformed. */
export function* recordsOfFile(file: Uint8Array): Generator<StreamRecord, void> {
    for (let at = FILE_HEADER_SIZE; at < file.length;) {
        const size = file.length - at < BLOCK_OVERHEAD ? BLOCK_MAX : readBigEndian(file, at, 4);
        demand(size > 0 && size <= BLOCK_MAX, "a block has a wrong size");
        const end = at + 4 + size;
        if (end + 4 > file.length) {
            throw new Cut("the file ends within a block");
        }
        demand(readBigEndian(file, end, 4) === crc32(file.subarray(at, end)), "a block has a wrong checksum");
        yield* recordsIn(file.subarray(at + 4, end));
        at = end + 4;
    }
}
