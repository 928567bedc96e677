#include "match/compression.h"

#include <string.h>

#include "base/bits.h"

#define STEP_BITS 3
#define STEP_MAX (1 << (STEP_BITS - 1)) /* a byte that moves no further is coded as a step */

/* Written as this many zeros, and then a one unless it is the last. */
typedef enum form {
    REPEATED,
    EDITED,   /* bytes differ; the lag and the size do not */
    RESHAPED, /* anything may differ */
    LITERAL
} form;

typedef struct input {
    uint32_t lag;
    ls_bytes data;
} input;

/* ---- The history ---- */

typedef struct remembered {
    uint32_t lag;
    uint32_t size;
    uint8_t data[LS_REFERENCE_MAX];
} remembered;

/* The server's seat, 255, comes first, so that a small room has a short history. */
static size_t slot_of(uint32_t seat) {
    return (seat + 1) % 256;
}

static input as_reference(input previous) {
    return (input){previous.lag, {previous.data.data, (size_t)ls_min(previous.data.size, LS_REFERENCE_MAX)}};
}

static input recall(const ls_input_history *history, uint32_t seat) {
    if (slot_of(seat) >= LS_ITEM_COUNT(&history->seats, remembered)) {
        return (input){0, {history->seats.data, 0}};
    }
    const remembered *slot = &LS_ITEMS(&history->seats, remembered)[slot_of(seat)];
    return (input){slot->lag, {slot->data, slot->size}};
}

void ls_input_history_clear(ls_input_history *history) {
    ls_buffer_clear(&history->seats);
}

void ls_input_history_free(ls_input_history *history) {
    ls_buffer_free(&history->seats);
}

bool ls_input_history_follow(ls_input_history *history, const ls_pb_frame *frame) {
    ls_buffer *seats = &history->seats;
    size_t needed = 0;
    for (size_t i = 0; i < frame->seats.len; i++) {
        needed = (size_t)ls_max(needed, slot_of(frame->seats.data[i]) + 1);
    }
    size_t kept = frame->compressed.len > 0 || needed == 0 ? LS_ITEM_COUNT(seats, remembered) : 0;
    size_t missing = (size_t)ls_excess(needed * sizeof(remembered), seats->size);
    if (missing > 0 && !ls_buffer_grow(seats, missing)) {
        return false;
    }
    remembered *slots = LS_ITEMS(seats, remembered);
    for (size_t i = kept; i < LS_ITEM_COUNT(seats, remembered); i++) {
        slots[i].lag = slots[i].size = 0;
    }
    const uint8_t *data = ls_bytes_of(frame->data).data;
    for (size_t i = 0; i < frame->seats.len; data += frame->sizes[i++]) {
        remembered *slot = &slots[slot_of(frame->seats.data[i])];
        slot->lag = (uint32_t)frame->lags[i];
        slot->size = (uint32_t)ls_min(frame->sizes[i], LS_REFERENCE_MAX);
        memcpy(slot->data, data, slot->size);
    }
    return true;
}

/* The distance from one input's seat to the next's. Swapping 0 and 1 gives the usual case the short code. */
static uint32_t swap_gap(uint32_t gap) {
    return gap < 2 ? 1 - gap : gap;
}

/* ---- Writing ---- */

static void put_form(ls_bit_writer *out, form how) {
    ls_put_bits(out, how != LITERAL, (unsigned)ls_min(how + 1, LITERAL));
}

static uint8_t byte_at(ls_bytes reference, size_t at) {
    return at < reference.size ? reference.data[at] : 0;
}

/* How many bytes at the end are the reference's. Those moved when a field before them changed its length. */
static uint32_t common_tail(ls_bytes reference, ls_bytes data) {
    uint32_t size = 0;
    while (size < ls_min(reference.size, data.size) &&
           reference.data[reference.size - 1 - size] == data.data[data.size - 1 - size]) {
        size++;
    }
    return size;
}

/* Writes each byte of `head` that differs from the reference. Returns their count. */
static uint32_t put_edits(ls_bit_writer *out, ls_bytes reference, ls_bytes head) {
    uint32_t count = 0;
    for (size_t at = 0, next = 0; at < head.size; at++) {
        uint8_t step = (uint8_t)(head.data[at] - byte_at(reference, at));
        if (step == 0) {
            continue;
        }
        ls_put_golomb(out, (uint32_t)(at - next));
        if ((uint8_t)(step + STEP_MAX) <= 2 * STEP_MAX) {
            ls_put_bits(out, (uint8_t)(step + STEP_MAX - (step <= STEP_MAX)), 1 + STEP_BITS);
        } else {
            ls_put_bits(out, 0x100 | head.data[at], 1 + 8);
        }
        next = at + 1;
        count++;
    }
    return count;
}

static void put_input(ls_bit_writer *out, input reference, input next) {
    uint32_t size_change = (uint32_t)(next.data.size - reference.data.size);
    uint32_t tail = size_change ? common_tail(reference.data, next.data) : 0;
    ls_bytes head = {next.data.data, next.data.size - tail};
    ls_bit_writer trial = {0};
    uint32_t edits = put_edits(&trial, reference.data, head);
    bool has_shape = next.lag == reference.lag && size_change == 0;
    size_t edited_bits = 8 * trial.size + trial.pending_count + ls_golomb_size(edits) +
                         (size_change ? ls_golomb_size(tail) : 0);
    form how = has_shape && edits == 0            ? REPEATED
               : edited_bits > 8 * next.data.size ? LITERAL
               : has_shape                        ? EDITED
                                                  : RESHAPED;
    put_form(out, how);
    if (how >= RESHAPED) {
        ls_put_golomb(out, ls_zigzag(next.lag - reference.lag));
        ls_put_golomb(out, ls_zigzag(size_change));
    }
    if (how == LITERAL) {
        for (size_t i = 0; i < next.data.size; i++) {
            ls_put_bits(out, next.data.data[i], 8);
        }
    } else if (how != REPEATED) {
        if (size_change) {
            ls_put_golomb(out, tail);
        }
        ls_put_golomb(out, edits - (how == EDITED));
        put_edits(out, reference.data, head);
    }
}

static void put_inputs(ls_bit_writer *out, const ls_input_history *history, const ls_pb_frame *frame) {
    uint32_t seat = UINT32_MAX;
    input previous = {0, {ls_bytes_of(frame->data).data, 0}};
    for (size_t i = 0; i < frame->seats.len; i++) {
        uint32_t gap = frame->seats.data[i] - seat;
        input next = {(uint32_t)frame->lags[i], {previous.data.data + previous.data.size, frame->sizes[i]}};
        seat += gap;
        ls_put_golomb(out, swap_gap(gap));
        put_input(out, gap ? recall(history, seat) : as_reference(previous), next);
        previous = next;
    }
    ls_bits_finish(out);
}

bool ls_frame_compress(ls_input_history *history, const ls_pb_frame *frame, ls_compressed_frame *out) {
    /* The columns take three bytes for each input, at the least. */
    ls_bit_writer bits = {.data = out->bits, .capacity = frame->data.len + 3 * frame->seats.len};
    if (history->seats.size > 0 && frame->seats.len <= LS_COMPRESSED_INPUTS_MAX &&
        frame->data.len <= LS_COMPRESSED_DATA_MAX) {
        put_inputs(&bits, history, frame);
    }
    ls_pb_frame *message = &out->message;
    *message = *frame;
    message->compressed = ls_pb_bytes(bits.data, bits.size <= bits.capacity ? bits.size : 0);
    if (!ls_input_history_follow(history, message)) {
        return false;
    }
    if (message->compressed.len > 0) {
        message->seats.len = message->n_sizes = message->n_lags = message->data.len = 0;
    }
    return true;
}

/* ---- Reading ---- */

static form get_form(ls_bit_reader *in) {
    form how = REPEATED;
    while (how < LITERAL && !ls_get_bits(in, 1)) {
        how++;
    }
    return how;
}

static void get_edits(ls_bit_reader *in, uint64_t count, uint8_t *head, size_t size) {
    for (uint64_t at = 0; count > 0 && !in->has_failed; count--, at++) {
        at += ls_get_golomb(in);
        if (at >= size) {
            in->has_failed = true;
        } else if (ls_get_bits(in, 1)) {
            head[at] = (uint8_t)ls_get_bits(in, 8);
        } else {
            uint32_t step = ls_get_bits(in, STEP_BITS);
            head[at] = (uint8_t)(head[at] + step - STEP_MAX + (step >= STEP_MAX));
        }
    }
}

static void get_data(ls_bit_reader *in, form how, ls_bytes reference, uint8_t *data, size_t size) {
    if (how == LITERAL) {
        for (size_t i = 0; i < size; i++) {
            data[i] = (uint8_t)ls_get_bits(in, 8);
        }
        return;
    }
    size_t tail = size != reference.size ? ls_get_golomb(in) : 0;
    if (tail > ls_min(size, reference.size)) {
        in->has_failed = true;
        return;
    }
    memset(data, 0, size);
    memcpy(data, reference.data, (size_t)ls_min(size, reference.size));
    memcpy(data + size - tail, reference.data + reference.size - tail, tail);
    get_edits(in, how == REPEATED ? 0 : (uint64_t)ls_get_golomb(in) + (how == EDITED), data, size - tail);
}

static lockstep_reason get_inputs(ls_bit_reader *in, const ls_input_history *history, ls_frame_builder *out) {
    input previous = {0};
    for (int64_t seat = -1; !ls_bits_are_finished(in);) {
        uint32_t gap = swap_gap(ls_get_golomb(in));
        seat += gap;
        input reference = gap ? recall(history, (uint32_t)seat) : as_reference(previous);
        form how = get_form(in);
        uint32_t lag = reference.lag + (how >= RESHAPED ? ls_unzigzag(ls_get_golomb(in)) : 0);
        uint32_t size =
            (uint32_t)reference.data.size + (how >= RESHAPED ? ls_unzigzag(ls_get_golomb(in)) : 0);
        if (seat < 0 || seat > UINT8_MAX || out->seats.size == LS_COMPRESSED_INPUTS_MAX ||
            size > LS_COMPRESSED_DATA_MAX - out->data.size) {
            return LOCKSTEP_REASON_PROTOCOL_ERROR;
        }
        uint8_t *data = ls_frame_builder_grow(out, (uint32_t)seat, lag, size);
        if (!data) {
            return LOCKSTEP_REASON_OUT_OF_MEMORY;
        }
        if (gap == 0) {
            reference.data.data = data - previous.data.size; /* the column may have moved */
        }
        get_data(in, how, reference.data, data, size);
        if (in->has_failed) {
            return LOCKSTEP_REASON_PROTOCOL_ERROR;
        }
        previous = (input){lag, {data, size}};
    }
    return LOCKSTEP_REASON_NONE;
}

lockstep_reason ls_frame_decompress(ls_decompressor *decompressor, ls_pb_frame *frame) {
    if (frame->compressed.len == 0) {
        return LOCKSTEP_REASON_NONE;
    }
    if (decompressor->history.seats.size == 0 ||
        frame->seats.len + frame->n_sizes + frame->n_lags + frame->data.len > 0) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    ls_frame_builder_start(&decompressor->columns, 0);
    lockstep_reason failure = get_inputs(&(ls_bit_reader){.bytes = ls_bytes_of(frame->compressed)},
                                         &decompressor->history, &decompressor->columns);
    if (!failure) {
        ls_pb_frame columns = ls_frame_builder_message(&decompressor->columns);
        columns.n_events = frame->n_events;
        columns.events = frame->events;
        columns.compressed = frame->compressed;
        *frame = columns;
    }
    return failure;
}

void ls_decompressor_free(ls_decompressor *decompressor) {
    ls_input_history_free(&decompressor->history);
    ls_frame_builder_free(&decompressor->columns);
}
