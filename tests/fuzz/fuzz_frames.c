/* The frames of one log, each as a piece. What they decode to must survive being compressed again. */
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "match/frame.h"

typedef struct copy {
    ls_input_history history;
    ls_frame_builder columns;
    ls_frame_reader reader;
} copy;

static bool is_in_seat_order(const lockstep_frame *frame) {
    for (uint32_t i = 1; i < frame->input_count; i++) {
        if (frame->inputs[i].seat < frame->inputs[i - 1].seat) {
            return false;
        }
    }
    return true;
}

static void check_bounds(const lockstep_frame *frame) {
    uint64_t size = 0;
    for (uint32_t i = 0; i < frame->input_count; i++) {
        size += frame->inputs[i].size;
    }
    FUZZ_CHECK(frame->input_count > 0 && frame->input_count <= LS_COMPRESSED_INPUTS_MAX);
    FUZZ_CHECK(size <= LS_COMPRESSED_DATA_MAX && is_in_seat_order(frame));
}

static void check_round_trip(copy *self, const lockstep_frame *frame) {
    static ls_compressed_frame logged;
    ls_frame_builder_start(&self->columns, frame->number);
    for (const lockstep_input *input = frame->inputs; input < frame->inputs + frame->input_count; input++) {
        FUZZ_CHECK(ls_frame_builder_add(&self->columns, input->seat, input->client_frame,
                                        (ls_bytes){input->data, input->size}));
    }
    ls_pb_frame plain = ls_frame_builder_message(&self->columns);
    FUZZ_CHECK(ls_frame_compress(&self->history, &plain, &logged));
    size_t size = protobuf_c_message_get_packed_size(&logged.message.base);
    FUZZ_CHECK(size <= protobuf_c_message_get_packed_size(&plain.base));
    uint8_t *body = malloc(size + !size);
    FUZZ_CHECK(body);
    protobuf_c_message_pack(&logged.message.base, body);

    const lockstep_frame *again = &self->reader.frame;
    self->reader.next_number = frame->number;
    FUZZ_CHECK(!ls_frame_reader_next(&self->reader, (ls_bytes){body, size}));
    FUZZ_CHECK(again->input_count == frame->input_count);
    for (uint32_t i = 0; i < frame->input_count; i++) {
        const lockstep_input *sent = &frame->inputs[i];
        const lockstep_input *read = &again->inputs[i];
        FUZZ_CHECK(read->seat == sent->seat && read->client_frame == sent->client_frame);
        FUZZ_CHECK(read->size == sent->size && memcmp(read->data, sent->data, sent->size) == 0);
    }
    free(body);
}

static bool is_compressed(ls_bytes body) {
    ls_arena arena = {0};
    FUZZ_CHECK(ls_arena_reset_for_record(&arena, body.size));
    const ls_pb_frame *message = LS_DECODE(frame, &arena, body);
    FUZZ_CHECK(message);
    bool has_bits = message->compressed.len > 0;
    ls_arena_free(&arena);
    return has_bits;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ls_frame_reader reader = {0};
    copy again = {0};
    for (ls_bytes rest = {data, size}; rest.size > 0;) {
        ls_bytes body = fuzz_take_piece(&rest);
        uint8_t *exact = fuzz_copy(body);
        uint32_t number = reader.next_number;
        lockstep_reason failure = ls_frame_reader_next(&reader, (ls_bytes){exact, body.size});
        FUZZ_CHECK(!failure || failure == LOCKSTEP_REASON_PROTOCOL_ERROR);
        FUZZ_CHECK(reader.next_number == number + !failure);
        if (!failure && is_compressed(body)) {
            check_bounds(&reader.frame);
        }
        /* Columns may be in any order, but the relay compresses only what it has sealed. */
        if (!failure && is_in_seat_order(&reader.frame)) {
            check_round_trip(&again, &reader.frame);
        }
        free(exact);
    }
    ls_input_history_free(&again.history);
    ls_frame_builder_free(&again.columns);
    ls_frame_reader_free(&again.reader);
    ls_frame_reader_free(&reader);
    return 0;
}
