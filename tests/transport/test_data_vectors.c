/* Packets, records and frames, against bytes from an independent implementation. */
#include <string.h>

#include "match/frame.h"
#include "testing.h"
#include "transport/link.h"
#include "vectors/vectors.h"

/* ---- Packets ---- */

static ls_channel channel_for(const json_t *vector) {
    ls_channel channel = {0};
    memcpy(channel.send_key, vector_bytes(vector, "key").data, LS_KEY_SIZE);
    memcpy(channel.receive_key, channel.send_key, LS_KEY_SIZE);
    return channel;
}

static ls_reject open_vector(ls_channel *channel, const json_t *vector) {
    ls_arena arena = {0};
    const ls_pb_packet *packet = NULL;
    ls_reject reject = ls_channel_decrypt(channel, 0, vector_bytes(vector, "datagram"), &arena, &packet);
    if (!reject && json_object_get(vector, "plaintext")) {
        assert_same_bytes(packed(packet), vector_bytes(vector, "plaintext"));
    }
    ls_arena_free(&arena);
    return reject;
}

static void check_packet(const json_t *vector) {
    ls_channel channel = channel_for(vector);
    channel.route = (uint32_t)ls_get_be(vector_bytes(vector, "route").data, 4);
    channel.connection = vector_number(vector, "connection");
    channel.last_sent = vector_number(vector, "number") - 1;
    uint8_t out[LOCKSTEP_DATAGRAM_MAX];
    size_t size = ls_channel_encrypt(
        &channel, vector_message(json_object_get(vector, "packet"), &lockstep__wire__packet__descriptor),
        out);
    assert_same_bytes((ls_bytes){out, size}, vector_bytes(vector, "datagram"));
    assert_int_equal(open_vector(&channel, vector), LS_ACCEPTED);
}

static void packets_encrypt_and_decrypt_as_specified(void **state) {
    (void)state;
    vectors_check("packets", "packets", check_packet);
}

/* A link that has sent all that the vectors acknowledge, and awaits the game's stream from `offset` on. */
typedef struct listener {
    ls_channel channel;
    ls_link link;
    ls_receiver game;
} listener;

static void hear(listener *self, uint64_t offset, const ls_pb_packet *packet) {
    *self = (listener){0};
    ls_link_init(&self->link, &self->channel, 0, LS_MIB);
    ls_estimator_sent(&self->link.estimator, 0, packet->latest_packet, LS_DATA_OVERHEAD);
    for (ls_stream stream = 0; stream < LS_STREAM_COUNT; stream++) {
        self->link.senders[stream] =
            (ls_sender){.stream = stream, .sent = LS_STREAM_OFFSET_MAX, .end = LS_STREAM_OFFSET_MAX};
    }
    ls_receiver_init(&self->game, offset, LS_CONTROL_WINDOW);
    self->link.receivers[LS_STREAM_GAME] = &self->game;
    assert_true(ls_link_accept(&self->link, LS_SECOND, packet));
}

static void check_short_form(const json_t *vector) {
    check_packet(vector);
    const ls_pb_packet *forms[] = {
        vector_message(json_object_get(vector, "packet"), &lockstep__wire__packet__descriptor),
        vector_message(json_object_get(vector, "long"), &lockstep__wire__packet__descriptor)};
    const ls_pb_packet *expected = forms[1];
    uint64_t offset = expected->n_chunks > 0 ? expected->chunks[0]->offset : 0;
    listener ends[2];
    for (size_t i = 0; i < 2; i++) {
        hear(&ends[i], offset, forms[i]);
        assert_int_equal(ends[i].link.estimator.loss_out.received, expected->packets_received);
        assert_int_equal(ends[i].link.senders[LS_STREAM_GAME].limit, forms[0]->game_received);
        assert_int_equal(ends[i].link.acks_owed[LS_STREAM_GAME] > 0, expected->n_chunks > 0);
        assert_int_equal(ends[i].link.is_compact, forms[i]->latest_packet && !forms[i]->packets_received);
    }
    assert_int_equal(ends[0].game.received, ends[1].game.received);
    assert_same_bytes((ls_bytes){ends[0].game.bytes.data, ends[0].game.bytes.size},
                      (ls_bytes){ends[1].game.bytes.data, ends[1].game.bytes.size});
    for (size_t i = 0; i < 2; i++) {
        ls_link_free(&ends[i].link);
        ls_receiver_free(&ends[i].game);
    }
}

static void a_short_form_has_the_effect_of_its_long_one(void **state) {
    (void)state;
    vectors_check("packets", "short_forms", check_short_form);
}

static void check_invalid_packet(const json_t *vector) {
    ls_channel channel = channel_for(vector);
    assert_string_equal(ls_reject_name(open_vector(&channel, vector)), vector_text(vector, "fault"));
}

static void a_bad_packet_is_dropped_under_its_name(void **state) {
    (void)state;
    vectors_check("packets", "invalid", check_invalid_packet);
}

static void check_next_in_window(const json_t *vector) {
    static ls_channel channel;
    memcpy(channel.receive_key, vector_bytes(vector, "key").data, LS_KEY_SIZE);
    assert_int_equal(open_vector(&channel, vector),
                     json_is_true(json_object_get(vector, "accepted")) ? LS_ACCEPTED : LS_REJECT_REPLAYED);
}

static void the_replay_window_has_the_specified_edges(void **state) {
    (void)state;
    vectors_check("packets", "replay_window", check_next_in_window);
}

/* ---- Records ---- */

static void assert_parses(const json_t *vector, ls_bytes body) {
    ls_bytes bytes = vector_bytes(vector, "record");
    ls_record record;
    for (size_t size = 0; size < bytes.size; size++) {
        assert_int_equal(ls_record_parse((ls_bytes){bytes.data, size}, bytes.size, &record), LS_INCOMPLETE);
    }
    assert_int_equal(ls_record_parse(bytes, bytes.size - 1, &record), LS_MALFORMED);
    assert_int_equal(ls_record_parse(bytes, bytes.size, &record), LS_PARSED);
    assert_int_equal(record.kind, vector_number(vector, "kind"));
    assert_int_equal(record.size, bytes.size);
    assert_same_bytes(record.body, body);
}

static void check_record(const json_t *vector) {
    static const ProtobufCMessageDescriptor *const types[] = {
        [LS_RECORD(FRAME)] = &lockstep__wire__frame__descriptor,
        [LS_RECORD(START)] = &lockstep__wire__start__descriptor,
        [LS_RECORD(END)] = &lockstep__wire__end__descriptor,
        [LS_RECORD(INPUT)] = &lockstep__wire__input__descriptor,
        [LS_RECORD(ADMITTED)] = &lockstep__wire__admitted__descriptor,
        [LS_RECORD(SEAT)] = &lockstep__wire__seat__descriptor,
        [LS_RECORD(STATUS)] = &lockstep__wire__status__descriptor,
        [LS_RECORD(DESYNC)] = &lockstep__wire__desync__descriptor,
        [LS_RECORD(HASH)] = &lockstep__wire__hash__descriptor,
        [LS_RECORD(RESULT)] = &lockstep__wire__result__descriptor,
        [LS_RECORD(REQUEST)] = &lockstep__wire__request__descriptor,
        [LS_RECORD(DENIAL)] = &lockstep__wire__denial__descriptor,
        [LS_RECORD(MESSAGE)] = &lockstep__wire__message__descriptor,
        [LS_RECORD(SNAPSHOT_ASK)] = &lockstep__wire__snapshot_ask__descriptor,
        [LS_RECORD(SNAPSHOT_OFFER)] = &lockstep__wire__snapshot_offer__descriptor,
        [LS_RECORD(SNAPSHOT)] = &lockstep__wire__snapshot__descriptor,
        [LS_RECORD(SEEK)] = &lockstep__wire__seek__descriptor,
    };
    uint32_t kind = vector_number(vector, "kind");
    assert_true(kind >= 1 && kind < LS_COUNT(types) && types[kind]);
    assert_string_equal(types[kind]->short_name, vector_text(vector, "type"));
    const ProtobufCMessage *message = vector_message(json_object_get(vector, "message"), types[kind]);
    ls_buffer out = {0};
    assert_true(ls_record_encode(&out, (ls_record_kind)kind, message));
    assert_same_bytes((ls_bytes){out.data, out.size}, vector_bytes(vector, "record"));
    ls_buffer_free(&out);
    assert_parses(vector, packed(message));
}

static void check_raw_record(const json_t *vector) {
    assert_parses(vector, vector_bytes(vector, "body"));
}

static void a_record_is_parsed_only_when_whole_and_within_its_limit(void **state) {
    (void)state;
    vectors_check("records", "records", check_record);
    vectors_check("records", "snapshot_data", check_raw_record);
    vectors_check("records", "unknown_kinds", check_raw_record);
}

static void check_malformed_record(const json_t *vector) {
    ls_record record;
    assert_int_equal(ls_record_parse(vector_bytes(vector, "bytes"), LS_CONTROL_WINDOW, &record),
                     LS_MALFORMED);
}

static void a_malformed_record_is_not_waited_for(void **state) {
    (void)state;
    vectors_check("records", "malformed_on_stream_0", check_malformed_record);
}

/* ---- Frames ---- */

static void assert_event(const lockstep_frame_event *event, const ls_pb_event *expected) {
    assert_int_equal(event->type, expected->type);
    assert_int_equal(event->seat, expected->seat);
    assert_int_equal(event->value, expected->value);
    assert_int_equal(event->player != NULL, expected->player != NULL);
    if (event->player && expected->player) {
        assert_string_equal(event->player->name, expected->player->name);
        assert_int_equal(event->player->seat, expected->player->seat);
        assert_int_equal(event->player->team, expected->player->team);
        assert_same_bytes((ls_bytes){event->player->data, event->player->data_size},
                          (ls_bytes){expected->player->data.data, expected->player->data.len});
    }
}

/* Of the case's keys, `events` alone is a field of a Frame. */
static const ls_pb_frame *events_of(const json_t *vector) {
    return vector_message(vector, &lockstep__wire__frame__descriptor);
}

static void assert_reads(ls_frame_reader *reader, const json_t *vector) {
    const json_t *inputs = json_object_get(vector, "inputs");
    const ls_pb_frame *events = events_of(vector);
    assert_int_equal(ls_frame_reader_next(reader, vector_bytes(vector, "body")), LOCKSTEP_REASON_NONE);
    assert_int_equal(reader->frame.number, vector_number(vector, "number"));
    assert_int_equal(reader->frame.input_count, json_array_size(inputs));
    assert_int_equal(reader->frame.event_count, events->n_events);
    for (size_t i = 0; i < events->n_events; i++) {
        assert_event(&reader->frame.events[i], events->events[i]);
    }
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const json_t *expected = json_array_get(inputs, i);
        const lockstep_input *input = &reader->frame.inputs[i];
        assert_non_null(input->data);
        assert_int_equal(input->seat, vector_number(expected, "seat"));
        assert_int_equal(input->client_frame, vector_number(expected, "client_frame"));
        assert_same_bytes((ls_bytes){input->data, input->size}, vector_bytes(expected, "data"));
    }
}

static void check_frame(const json_t *vector) {
    ls_frame_reader reader = {.next_number = vector_number(vector, "number")};
    assert_reads(&reader, vector);
    ls_frame_builder builder = {0};
    ls_frame_builder_start(&builder, reader.frame.number);
    for (size_t i = 0; i < reader.frame.input_count; i++) {
        const lockstep_input *input = &reader.frame.inputs[i];
        assert_true(ls_frame_builder_add(&builder, input->seat, input->client_frame,
                                         (ls_bytes){input->data, input->size}));
    }
    const ls_pb_frame *events = events_of(vector);
    ls_pb_frame built = ls_frame_builder_message(&builder);
    built.n_events = events->n_events;
    built.events = events->events;
    if (json_is_true(json_object_get(vector, "canonical"))) {
        assert_same_bytes(packed(&built), vector_bytes(vector, "body"));
    }
    ls_frame_builder_free(&builder);
    ls_frame_reader_free(&reader);
}

static void frames_unpack_and_pack_as_specified(void **state) {
    (void)state;
    vectors_check("frames", "frames", check_frame);
}

static void check_invalid_frame(const json_t *vector) {
    ls_frame_reader reader = {0};
    assert_int_equal(ls_frame_reader_next(&reader, vector_bytes(vector, "body")),
                     LOCKSTEP_REASON_PROTOCOL_ERROR);
    assert_int_equal(reader.next_number, 0);
    assert_int_equal(reader.sequences[0], 0);
    ls_frame_reader_free(&reader);
}

static void an_invalid_frame_does_not_move_the_reader(void **state) {
    (void)state;
    vectors_check("frames", "invalid", check_invalid_frame);
}

static void check_sequence(const json_t *vector) {
    const json_t *frames = json_object_get(vector, "frames");
    ls_frame_reader reader = {.next_number = vector_number(json_array_get(frames, 0), "number")};
    for (size_t i = 0; i < json_array_size(frames); i++) {
        assert_reads(&reader, json_array_get(frames, i));
    }
    ls_frame_reader_free(&reader);
}

static void compressed_inputs_expand_as_specified(void **state) {
    (void)state;
    vectors_check("compression", "sequences", check_sequence);
}

static void check_invalid_sequence(const json_t *vector) {
    const json_t *bodies = json_object_get(vector, "bodies");
    size_t last = json_array_size(bodies) - 1;
    ls_frame_reader reader = {0};
    for (size_t i = 0; i <= last; i++) {
        assert_int_equal(ls_frame_reader_next(&reader, vector_hex(json_array_get(bodies, i))),
                         i == last ? LOCKSTEP_REASON_PROTOCOL_ERROR : LOCKSTEP_REASON_NONE);
    }
    assert_int_equal(reader.next_number, last);
    ls_frame_reader_free(&reader);
}

static void invalid_compressed_inputs_are_a_protocol_error(void **state) {
    (void)state;
    vectors_check("compression", "invalid", check_invalid_sequence);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packets_encrypt_and_decrypt_as_specified),
        cmocka_unit_test(a_short_form_has_the_effect_of_its_long_one),
        cmocka_unit_test(a_bad_packet_is_dropped_under_its_name),
        cmocka_unit_test(the_replay_window_has_the_specified_edges),
        cmocka_unit_test(a_record_is_parsed_only_when_whole_and_within_its_limit),
        cmocka_unit_test(a_malformed_record_is_not_waited_for),
        cmocka_unit_test(frames_unpack_and_pack_as_specified),
        cmocka_unit_test(an_invalid_frame_does_not_move_the_reader),
        cmocka_unit_test(compressed_inputs_expand_as_specified),
        cmocka_unit_test(invalid_compressed_inputs_are_a_protocol_error),
    };
    return cmocka_run_group_tests(tests, NULL, vectors_release);
}
