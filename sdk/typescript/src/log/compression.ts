/**
 * Decompresses a frame's inputs: each is coded, in bits, as its difference from its seat's previous input.
 * docs/protocol.md has the format.
 */
import { BitReader, unzigzag } from "../base/bits.js";
import {
    COMPRESSED_DATA_MAX,
    COMPRESSED_INPUTS_MAX,
    REFERENCE_MAX,
    SEAT_SERVER,
    STEP_BITS,
    STEP_MAX,
} from "../base/constants.js";
import { demand } from "../base/errors.js";
import type { Frame } from "../generated/lockstep_pb.js";

/** Written as this many zeros, and then a one unless it is the last. */
const Form = { repeated: 0, edited: 1, reshaped: 2, literal: 3 } as const;

/** An input, as far as the next is compressed against it. */
class Reference {
    lag = 0;
    size = 0;
    readonly data = new Uint8Array(REFERENCE_MAX);

    /** Copies, because a game may change the bytes of a frame that it was given. */
    remember(lag: number, column: Uint8Array, start: number, size: number): void {
        this.lag = lag;
        this.size = Math.min(size, REFERENCE_MAX);
        for (let i = 0; i < this.size; i++) {
            this.data[i] = column[start + i] ?? 0;
        }
    }
}

const NO_REFERENCE = new Reference();

// Used only within one call of decompress(), so all readers share them.
const previous = new Reference();
const seatColumn = new Uint8Array(COMPRESSED_INPUTS_MAX);
const dataColumn = new Uint8Array(COMPRESSED_DATA_MAX);

/** The distance from one input's seat to the next's. Swapping 0 and 1 gives the usual case the short code. */
function swapGap(gap: number): number {
    return gap < 2 ? 1 - gap : gap;
}

function getForm(reader: BitReader): number {
    let form = 0;
    while (form < Form.literal && !reader.bits(1)) {
        form++;
    }
    return form;
}

function getEdits(reader: BitReader, count: number, start: number, end: number): void {
    for (let at = start; count > 0; count--, at++) {
        at += reader.golomb();
        demand(at < end, "a compressed input has an edit in its tail or past its end");
        if (reader.bits(1)) {
            dataColumn[at] = reader.bits(8);
        } else {
            const step = reader.bits(STEP_BITS) - STEP_MAX;
            dataColumn[at] = (dataColumn[at] ?? 0) + (step < 0 ? step : step + 1);
        }
    }
}

/** Writes an input's bytes into `dataColumn`, from `start` on. */
function getData(reader: BitReader, form: number, reference: Reference, start: number, size: number): void {
    if (form === Form.literal) {
        for (let i = 0; i < size; i++) {
            dataColumn[start + i] = reader.bits(8);
        }
        return;
    }
    const tail = size === reference.size ? 0 : reader.golomb();
    demand(tail <= Math.min(size, reference.size), "a compressed input has too long a tail");
    for (let i = 0; i < size; i++) {
        const from = i < size - tail ? i : i - size + reference.size;
        dataColumn[start + i] = from < reference.size ? (reference.data[from] ?? 0) : 0;
    }
    const edits = form === Form.repeated ? 0 : reader.golomb() + Number(form === Form.edited);
    getEdits(reader, edits, start, start + size - tail);
}

/** One reader's history: each seat's previous input. */
export class Decompressor {
    private readonly history = new Map<number, Reference>(); // empty until a frame has had inputs in columns

    clear(): void {
        this.history.clear();
    }

    /**
     * If the frame is compressed, fills in its columns, which are its own. Does not move the history on. Throws
     * Malformed.
     */
    decompress(frame: Frame): void {
        const { compressed, sizes, lags } = frame;
        if (compressed.length === 0) {
            return;
        }
        const hasColumns = frame.seats.length + sizes.length + lags.length + frame.data.length > 0;
        demand(!hasColumns, "a frame has both columns and compressed inputs");
        demand(this.history.size > 0, "a frame is compressed, with no inputs before it");
        const reader = new BitReader(compressed);
        let end = 0;
        for (let seat = -1; !reader.isFinished;) {
            const gap = swapGap(reader.golomb());
            seat += gap;
            demand(seat >= 0 && seat <= SEAT_SERVER, "a compressed input is from no seat");
            const reference = gap ? (this.history.get(seat) ?? NO_REFERENCE) : previous;
            const form = getForm(reader);
            const lag = (reference.lag + (form >= Form.reshaped ? unzigzag(reader.golomb()) : 0)) | 0;
            const size = (reference.size + (form >= Form.reshaped ? unzigzag(reader.golomb()) : 0)) >>> 0;
            const fits = sizes.length < COMPRESSED_INPUTS_MAX && end + size <= COMPRESSED_DATA_MAX;
            demand(fits, "a compressed frame expands too far");
            getData(reader, form, reference, end, size);
            previous.remember(lag, dataColumn, end, size);
            seatColumn[sizes.length] = seat;
            sizes.push(size);
            lags.push(lag);
            end += size;
        }
        frame.seats = seatColumn.slice(0, sizes.length);
        frame.data = dataColumn.slice(0, end);
    }

    /** Takes in a frame whose columns are valid. Inputs that were logged in columns replace the whole history. */
    follow({ seats, sizes, lags, data, compressed }: Frame): void {
        const { history } = this;
        if (seats.length > 0 && compressed.length === 0) {
            history.forEach((reference) => (reference.lag = reference.size = 0));
        }
        for (let i = 0, start = 0; i < seats.length; i++) {
            const seat = seats[i] ?? 0;
            const size = sizes[i] ?? 0;
            const reference = history.get(seat) ?? new Reference();
            reference.remember(lags[i] ?? 0, data, start, size);
            history.set(seat, reference);
            start += size;
        }
    }
}
