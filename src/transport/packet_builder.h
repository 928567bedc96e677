/* A packet being filled, with the storage that its parts point to. It lives on the stack and is not moved. */
#ifndef LS_TRANSPORT_PACKET_BUILDER_H
#define LS_TRANSPORT_PACKET_BUILDER_H

#include "transport/channel.h"

#define LS_PACKET_CHUNKS_MAX 16

/* The kinds of stream, in order of priority. A stream's number on the wire is its kind plus LS_STREAM_STRIDE
 * for each restart, so that late chunks from before a restart can be ignored. */
typedef enum ls_stream {
    LS_STREAM_CONTROL = 0,
    LS_STREAM_GAME = 1, /* inputs up, the match's log down */
    LS_STREAM_SIDE = 2,
    LS_STREAM_SNAPSHOT = 3,
    LS_STREAM_COUNT
} ls_stream;

#define LS_STREAM_STRIDE 8

typedef struct ls_packet_builder {
    ls_pb_packet packet;
    size_t datagram_max;
    size_t capacity; /* bytes left for chunks, from ls_packet_builder_measure() on */
    ls_pb_ack acks[LS_STREAM_COUNT];
    ls_pb_ack *ack_list[LS_STREAM_COUNT];
    uint32_t ranges[LS_STREAM_COUNT][2 * LS_STREAM_RANGES_MAX];
    ls_pb_chunk chunks[LS_PACKET_CHUNKS_MAX];
    ls_pb_chunk *chunk_list[LS_PACKET_CHUNKS_MAX];
    uint8_t data[LS_PACKET_MAX]; /* for chunks that cross a page of their log */
} ls_packet_builder;

void ls_packet_builder_init(ls_packet_builder *builder);

/* Adds an empty ack for the stream, with storage for its ranges. */
ls_pb_ack *ls_packet_builder_add_ack(ls_packet_builder *builder, ls_stream stream);

/* Call after adding everything but the chunks. Returns the size of the datagram so far. */
size_t ls_packet_builder_measure(ls_packet_builder *builder);

/* How many bytes at this offset are sure to fit in the packet. */
size_t ls_packet_builder_space(const ls_packet_builder *builder, uint32_t stream, uint64_t offset);

/* Adds a range of a stream to the packet, merged with an adjacent chunk if there is one. False if it does not
 * fit. */
bool ls_packet_builder_add_bytes(ls_packet_builder *builder, uint32_t stream, uint64_t offset, size_t size);

/* The last step: moves an ack and a chunk of the game's stream into the packet's short forms. */
void ls_packet_builder_shorten(ls_packet_builder *builder);

#endif
