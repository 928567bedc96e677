/* A packet being filled, with the storage that its parts point to. It lives on the stack and is not moved. */
#ifndef LS_WIRE_DRAFT_H
#define LS_WIRE_DRAFT_H

#include "wire/channel.h"

#define LS_DRAFT_CHUNKS_MAX 16

/* What a stream is for, in order of priority. Its number on the wire is this, plus LS_STREAM_STRIDE for each
 * time that it was started afresh, so that stragglers of the old one are told apart. */
typedef enum ls_stream {
    LS_STREAM_CONTROL = 0,
    LS_STREAM_GAME = 1, /* inputs up, the match's log down */
    LS_STREAM_SIDE = 2,
    LS_STREAM_SNAPSHOT = 3,
    LS_STREAM_COUNT
} ls_stream;

#define LS_STREAM_STRIDE 8

typedef struct ls_draft {
    ls_pb_packet packet;
    size_t room; /* bytes left for chunks, from ls_draft_measure() on */
    ls_pb_receipt receipts[LS_STREAM_COUNT];
    ls_pb_receipt *receipt_list[LS_STREAM_COUNT];
    uint32_t ranges[LS_STREAM_COUNT][2 * LS_STREAM_RANGES_MAX];
    ls_pb_chunk chunks[LS_DRAFT_CHUNKS_MAX];
    ls_pb_chunk *chunk_list[LS_DRAFT_CHUNKS_MAX];
    uint8_t data[LS_PACKET_MAX];
} ls_draft;

void ls_draft_init(ls_draft *draft);

/* A blank receipt for the stream, with storage for its ranges. */
ls_pb_receipt *ls_draft_add_receipt(ls_draft *draft, ls_stream stream);

/* Call when everything but the chunks is in. Returns the size of the datagram so far. */
size_t ls_draft_measure(ls_draft *draft);

/* The most that ls_draft_add_bytes() would surely take at this offset. */
size_t ls_draft_space(const ls_draft *draft, uint32_t stream, uint64_t offset);

/* Names bytes of a stream to be carried, joining them to a chunk beside them. False if they do not fit. */
bool ls_draft_add_bytes(ls_draft *draft, uint32_t stream, uint64_t offset, size_t size);

#endif
