/* The relays that lockstepd is measured against. They play the same game as plainly as can be: no handshake,
 * no encryption, no recording, no lobby. Rooms tick from the start, spread over the period as lockstepd's
 * are. */
#ifndef BENCH_RIVALS_H
#define BENCH_RIVALS_H

#include <netinet/in.h>

#include "load/load.h"

#define RIVAL_TICK_RATE 30
#define RIVAL_ENTRY_SIZE (1 + BENCH_INPUT_SIZE)
#define RIVAL_FRAME_MAX 1196

extern const bench_command rival_floor_serve_command;
extern const bench_command rival_floor_load_command;
extern const bench_command rival_enet_serve_command;
extern const bench_command rival_enet_load_command;
extern const bench_command rival_proxy_command;

/* A frame is its number, its count of inputs, and then a seat and the bytes for each input. */
typedef struct rival_frame {
    uint32_t number;
    uint32_t count;
    uint8_t entries[RIVAL_FRAME_MAX - 2 * sizeof(uint32_t)];
} rival_frame;

/* A full frame drops the input. */
void rival_frame_add(rival_frame *frame, uint32_t seat, const uint8_t input[BENCH_INPUT_SIZE]);
bool rival_frame_is_full(const rival_frame *frame);
size_t rival_frame_size(const rival_frame *frame);

/* Records a frame that a member has received. The member's own inputs in it count on from `sequence`. */
void rival_frame_take(bench_member *member, uint64_t now_ns, uint64_t sequence, const void *data,
                      size_t size);

typedef struct rival_server {
    uint32_t rooms;
    uint32_t room_size;
    uint32_t padded_size; /* the floor's frames are at least this long */
    void *self;
    void (*receive)(struct rival_server *server); /* optional; before each millisecond's rooms */
    void (*tick)(struct rival_server *server, uint32_t room);
    void (*flush)(struct rival_server *server); /* optional; after them */
} rival_server;

/* Returns BENCH_GO_ON, or the exit status. */
int rival_read_options(rival_server *server, int argc, char **argv);

/* Prints the address, and ticks until a signal. */
void rival_serve(rival_server *server, uint16_t port);

/* A socket on a free port of 127.0.0.1, with lockstepd's buffer sizes. On failure, prints why and returns
 * -1. */
int rival_listen(uint16_t *port);

#endif
