#include "transport/packet_builder.h"

#include "transport/fast_codec.h"

void ls_packet_builder_init(ls_packet_builder *builder) {
    builder->packet = (ls_pb_packet)LS_PB_INIT(PACKET);
    builder->packet.receipts = builder->ack_list;
    builder->packet.chunks = builder->chunk_list;
    builder->datagram_max = LOCKSTEP_DATAGRAM_MAX;
    builder->capacity = 0;
}

ls_pb_ack *ls_packet_builder_add_ack(ls_packet_builder *builder, ls_stream stream) {
    ls_pb_ack *ack = &builder->acks[stream];
    *ack = (ls_pb_ack)LS_PB_INIT(RECEIPT);
    ack->stream = stream;
    ack->ranges = builder->ranges[stream];
    builder->ack_list[builder->packet.n_receipts++] = ack;
    return ack;
}

size_t ls_packet_builder_measure(ls_packet_builder *builder) {
    size_t size = ls_fast_packet_size(&builder->packet) + LS_DATA_OVERHEAD;
    builder->capacity = (size_t)ls_excess(builder->datagram_max, size);
    return size;
}

/* An upper bound on a chunk's framing: its tag and length, the stream, the offset, and the data's tag and
 * length. */
static size_t chunk_overhead(uint32_t stream, uint64_t offset) {
    return 3 + 1 + ls_varint_size(stream) + 1 + ls_varint_size(offset) + 3;
}

size_t ls_packet_builder_space(const ls_packet_builder *builder, uint32_t stream, uint64_t offset) {
    bool full = builder->packet.n_chunks == LS_PACKET_CHUNKS_MAX;
    return full ? 0 : (size_t)ls_excess(builder->capacity, chunk_overhead(stream, offset));
}

static ls_pb_chunk *chunk_beside(ls_packet_builder *builder, uint32_t stream, uint64_t offset, size_t size) {
    for (size_t i = 0; i < builder->packet.n_chunks; i++) {
        ls_pb_chunk *chunk = &builder->chunks[i];
        if (chunk->stream == stream &&
            (chunk->offset + chunk->data.len == offset || offset + size == chunk->offset)) {
            return chunk;
        }
    }
    return NULL;
}

bool ls_packet_builder_add_bytes(ls_packet_builder *builder, uint32_t stream, uint64_t offset, size_t size) {
    ls_pb_chunk *chunk = chunk_beside(builder, stream, offset, size);
    size_t cost = chunk ? size : size + chunk_overhead(stream, offset);
    if (cost > builder->capacity || (!chunk && builder->packet.n_chunks == LS_PACKET_CHUNKS_MAX)) {
        return false;
    }
    if (!chunk) {
        chunk = &builder->chunks[builder->packet.n_chunks];
        builder->chunk_list[builder->packet.n_chunks++] = chunk;
        *chunk = (ls_pb_chunk)LS_PB_INIT(CHUNK);
        chunk->stream = stream;
        chunk->offset = offset;
    }
    chunk->offset = ls_min(chunk->offset, offset);
    chunk->data.len += size;
    builder->capacity -= cost;
    return true;
}

void ls_packet_builder_shorten(ls_packet_builder *builder) {
    ls_pb_packet *packet = &builder->packet;
    for (size_t i = 0; i < packet->n_receipts; i++) {
        const ls_pb_ack *ack = packet->receipts[i];
        if (ack->stream == LS_STREAM_GAME && ack->received > 0 && ack->window == 0 && ack->n_ranges == 0) {
            packet->game_received = ack->received;
            packet->receipts[i] = packet->receipts[--packet->n_receipts];
            break;
        }
    }
    for (size_t i = 0; i < packet->n_chunks; i++) {
        const ls_pb_chunk *chunk = packet->chunks[i];
        if (chunk->stream == LS_STREAM_GAME && chunk->data.len > 0) {
            packet->game_offset = chunk->offset;
            packet->game_data = chunk->data;
            packet->chunks[i] = packet->chunks[--packet->n_chunks];
            break;
        }
    }
}
