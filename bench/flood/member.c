/* A flood from a player of the match whose client has no pacing. Each datagram is properly encrypted, and
 * full of inputs and of status changes, which the relay must send on to the whole room. The player acks
 * nothing. */
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "inputs.h"
#include "strangers.h"
#include "transport/packet_builder.h"

#define CHUNK_SIZE 500
#define INPUT_SIZE 16
#define CYCLE_SIZE_MAX 64
#define AHEAD_MAX (16 * LS_KIB) /* bytes sent beyond the relay's ack before starting again from it */

/* A stream that repeats a cycle of records for ever. */
typedef struct stream {
    uint8_t bytes[CHUNK_SIZE + CYCLE_SIZE_MAX];
    size_t cycle_size;
    uint64_t offset;
    uint64_t confirmed;
} stream;

typedef struct member {
    ls_channel channel;
    stream streams[LS_STREAM_GAME + 1];
} member;

static bool fill(stream *self, ls_record_kind kind, const ProtobufCMessage *first,
                 const ProtobufCMessage *second) {
    ls_buffer cycle = {0};
    bool is_encoded = ls_record_encode(&cycle, kind, first) && ls_record_encode(&cycle, kind, second);
    assert(cycle.size <= CYCLE_SIZE_MAX);
    self->cycle_size = cycle.size;
    for (size_t i = 0; is_encoded && i < sizeof self->bytes; i++) {
        self->bytes[i] = cycle.data[i % cycle.size];
    }
    ls_buffer_free(&cycle);
    return is_encoded;
}

static bool prepare(flood_source *source, uint64_t count) {
    (void)count;
    static const ls_identity identity = {.room = FLOOD_ROOM, .player = "flooder"};
    ls_pb_status status = LS_PB_INIT(STATUS);
    status.ready = true;
    status.progress = 100;
    /* Two inputs take turns, since the relay would compress a repeated one to almost nothing. */
    uint8_t bytes[2][INPUT_SIZE];
    bench_fill_random(&(uint64_t){0}, bytes, sizeof bytes);
    ls_pb_input inputs[2] = {LS_PB_INIT(INPUT), LS_PB_INIT(INPUT)};
    inputs[0].data = ls_pb_bytes(bytes[0], INPUT_SIZE);
    inputs[1].data = ls_pb_bytes(bytes[1], INPUT_SIZE);
    member *self = source->state = calloc(1, sizeof *self);
    if (!self || !fill(&self->streams[LS_STREAM_CONTROL], LS_RECORD(STATUS), &status.base, &status.base) ||
        !fill(&self->streams[LS_STREAM_GAME], LS_RECORD(INPUT), &inputs[0].base, &inputs[1].base)) {
        return bench_fail("out of memory");
    }
    ls_attempt attempt;
    uint8_t answer[LOCKSTEP_DATAGRAM_MAX];
    size_t size = flood_hello(source, 0, &identity, &attempt)
                      ? flood_source_ask(source, 0, (ls_bytes){attempt.datagram, attempt.size}, answer)
                      : 0;
    LS_STACK_ARENA(arena, LS_PACKET_ARENA_SIZE);
    return size > 0 && (ls_attempt_finish(&attempt, (ls_bytes){answer, size}, &arena, &self->channel) ||
                        bench_fail("the flooding member was not welcomed"));
}

static size_t write_packet(flood_source *source, uint8_t *datagram) {
    member *self = source->state;
    ls_pb_chunk chunks[LS_COUNT(self->streams)];
    ls_pb_chunk *chunk_list[LS_COUNT(self->streams)];
    for (uint32_t i = 0; i < LS_COUNT(self->streams); i++) {
        stream *from = &self->streams[i];
        from->offset = from->offset - from->confirmed > AHEAD_MAX ? from->confirmed : from->offset;
        chunks[i] = (ls_pb_chunk)LS_PB_INIT(CHUNK);
        chunks[i].stream = i;
        chunks[i].offset = from->offset;
        chunks[i].data = ls_pb_bytes(from->bytes + from->offset % from->cycle_size, CHUNK_SIZE);
        chunk_list[i] = &chunks[i];
        from->offset += CHUNK_SIZE;
    }
    ls_pb_claim claim = LS_PB_INIT(CLAIM);
    claim.instance = 1;
    claim.compact = true;
    ls_pb_packet packet = LS_PB_INIT(PACKET);
    packet.claim = self->channel.received_count == 0 ? &claim : NULL;
    packet.chunks = chunk_list;
    packet.n_chunks = LS_COUNT(chunk_list);
    return ls_channel_encrypt(&self->channel, &packet, datagram);
}

static void take_receipts(flood_source *source, ls_bytes answer) {
    member *self = source->state;
    LS_STACK_ARENA(arena, LS_PACKET_ARENA_SIZE);
    const ls_pb_packet *packet = NULL;
    if (ls_channel_decrypt(&self->channel, 0, answer, &arena, &packet) != LS_ACCEPTED) {
        return;
    }
    stream *inputs = &self->streams[LS_STREAM_GAME];
    inputs->confirmed = ls_max(inputs->confirmed, packet->game_received);
    for (size_t i = 0; i < packet->n_receipts; i++) {
        const ls_pb_ack *receipt = packet->receipts[i];
        if (receipt->stream < LS_COUNT(self->streams)) {
            self->streams[receipt->stream].confirmed = receipt->received;
        }
    }
}

const flood_kind flood_member = {"member",
                                 1,
                                 .is_at_full_speed = true,
                                 .prepare = prepare,
                                 .write = write_packet,
                                 .take_answer = take_receipts};
