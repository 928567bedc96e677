/** A packet being filled with chunks. */
import type { MessageInitShape } from "@bufbuild/protobuf";

import type { ByteLog } from "../base/byte-log.js";
import { join } from "../base/bytes.js";
import { DATA_OVERHEAD, PACKET_CHUNKS_MAX } from "../base/constants.js";
import { excess } from "../base/rates.js";
import { PacketSchema } from "../generated/lockstep_pb.js";
import { encode, varint } from "./records.js";

/** The kinds of stream, in order of priority. */
export const Purpose = { control: 0, game: 1, side: 2, snapshot: 3 } as const;

export type PacketFields = Omit<MessageInitShape<typeof PacketSchema>, "$typeName" | "$unknown">;

export interface Source {
    readonly stream: number;
    readonly log: ByteLog;
}

/** An upper bound on a chunk's framing: its tag and length, the stream, the offset, and the data's tag and length. */
function chunkOverhead(source: Source, offset: number): number {
    return 3 + 1 + varint(source.stream).length + 1 + varint(offset).length + 3;
}

export class PacketBuilder {
    private readonly head: Uint8Array;
    private readonly chunks: { source: Source; offset: number; size: number }[] = [];
    private capacity: number;

    /** `fields` are all but the chunks. */
    constructor(
        fields: PacketFields,
        readonly nowMs: number,
        readonly packet: number,
        readonly datagramMax: number,
    ) {
        this.head = encode(PacketSchema, fields);
        this.capacity = excess(datagramMax, DATA_OVERHEAD + this.head.length);
    }

    get hasBytes(): boolean {
        return this.chunks.some((chunk) => chunk.size > 0);
    }

    /** How many bytes at this offset are sure to fit in the packet. */
    space(source: Source, offset: number): number {
        return this.chunks.length === PACKET_CHUNKS_MAX ? 0 : excess(this.capacity, chunkOverhead(source, offset));
    }

    /**
     * Adds a range of a stream to the packet, merged with an adjacent chunk if there is one. False if it does not fit.
     */
    add(source: Source, offset: number, size: number): boolean {
        const beside = this.chunks.find(
            (chunk) =>
                chunk.source === source && (chunk.offset + chunk.size === offset || offset + size === chunk.offset),
        );
        const cost = beside ? size : size + chunkOverhead(source, offset);
        if (cost > this.capacity || (!beside && this.chunks.length === PACKET_CHUNKS_MAX)) {
            return false;
        }
        if (beside) {
            beside.offset = Math.min(beside.offset, offset);
            beside.size += size;
        } else {
            this.chunks.push({ source, offset, size });
        }
        this.capacity -= cost;
        return true;
    }

    /**
     * Concatenated protobuf messages decode as one, so the chunks are encoded apart from the other fields. With
     * `isCompact`, a chunk of the game's stream takes the short form.
     */
    encode(isCompact: boolean): Uint8Array {
        const chunks = [];
        let short;
        for (const { source, offset, size } of this.chunks) {
            const data = source.log.view(offset, offset + size);
            const chunk = { stream: source.stream, offset: BigInt(offset), data };
            if (isCompact && !short && chunk.stream === Purpose.game && size > 0) {
                short = chunk;
            } else {
                chunks.push(chunk);
            }
        }
        const fields = short ? { chunks, gameOffset: short.offset, gameData: short.data } : { chunks };
        return join([this.head, encode(PacketSchema, fields)]);
    }
}
