/* What the kernel alone costs: recvmmsg and sendmmsg, with one datagram in and one out for each player and
 * tick. It repairs nothing. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "rivals.h"

#define BATCH 64
#define GREETING_SPACING_NS (200 * BENCH_MS)

typedef struct uplink {
    uint32_t player;
    uint32_t has_input;
    uint8_t input[BENCH_INPUT_SIZE];
    uint8_t padding[64]; /* to about the size of lockstepd's */
} uplink;

typedef struct floor_relay {
    int descriptor;
    struct sockaddr_in *addresses; /* of each player */
    rival_frame *frames;           /* of each room */
    uplink arrivals[BATCH];
    struct sockaddr_in sources[BATCH];
    struct iovec in_vectors[BATCH];
    struct mmsghdr in[BATCH];
    rival_frame sealed[BATCH];
    struct iovec out_vectors[BATCH];
    struct mmsghdr out[BATCH];
    unsigned out_count;
} floor_relay;

static void receive(rival_server *server) {
    floor_relay *self = server->self;
    for (int count = BATCH; count == BATCH;) {
        count = recvmmsg(self->descriptor, self->in, BATCH, 0, NULL);
        for (int i = 0; i < count; i++) {
            const uplink *arrival = &self->arrivals[i];
            if (arrival->player < server->rooms * server->room_size) {
                self->addresses[arrival->player] = self->sources[i];
                if (arrival->has_input) {
                    rival_frame_add(&self->frames[arrival->player / server->room_size],
                                    arrival->player % server->room_size, arrival->input);
                }
            }
        }
    }
}

static void flush(rival_server *server) {
    floor_relay *self = server->self;
    if (self->out_count > 0) {
        sendmmsg(self->descriptor, self->out, self->out_count, 0);
    }
    self->out_count = 0;
}

static void tick(rival_server *server, uint32_t room) {
    floor_relay *self = server->self;
    rival_frame *frame = &self->frames[room];
    size_t size = rival_frame_size(frame);
    for (uint32_t seat = 0; seat < server->room_size; seat++) {
        struct sockaddr_in *address = &self->addresses[room * server->room_size + seat];
        if (address->sin_port == 0) {
            continue;
        }
        unsigned at = self->out_count++;
        memcpy(&self->sealed[at], frame, size);
        self->out_vectors[at].iov_len = size > server->padded_size ? size : server->padded_size;
        self->out[at].msg_hdr.msg_name = address;
        if (self->out_count == BATCH) {
            flush(server);
        }
    }
    frame->number++;
    frame->count = 0;
}

static struct msghdr message_of(struct sockaddr_in *address, struct iovec *vector) {
    return (struct msghdr){
        .msg_name = address, .msg_namelen = sizeof *address, .msg_iov = vector, .msg_iovlen = 1};
}

static int serve(int argc, char **argv) {
    static floor_relay self;
    rival_server server = {.self = &self, .receive = receive, .tick = tick, .flush = flush};
    int status = rival_read_options(&server, argc, argv);
    if (status != BENCH_GO_ON) {
        return status;
    }
    uint16_t port = 0;
    self.descriptor = rival_listen(&port);
    self.addresses = calloc((size_t)server.rooms * server.room_size, sizeof *self.addresses);
    self.frames = calloc(server.rooms, sizeof *self.frames);
    if (self.descriptor < 0 || !self.addresses || !self.frames) {
        return BENCH_EXIT_FAILED;
    }
    for (size_t i = 0; i < BATCH; i++) {
        self.in_vectors[i] = (struct iovec){&self.arrivals[i], sizeof(uplink)};
        self.in[i].msg_hdr = message_of(&self.sources[i], &self.in_vectors[i]);
        self.out_vectors[i].iov_base = &self.sealed[i];
        self.out[i].msg_hdr = message_of(NULL, &self.out_vectors[i]);
    }
    rival_serve(&server, port);
    return EXIT_SUCCESS;
}

/* ---- Its client ---- */

static uint64_t send_input(bench_member *member, uint64_t now_ns, const uint8_t input[BENCH_INPUT_SIZE]) {
    uplink datagram = {.player = member->room * member->plan->room_size + member->place,
                       .has_input = input != NULL};
    if (input) {
        memcpy(datagram.input, input, BENCH_INPUT_SIZE);
    }
    send(member->descriptor, &datagram, sizeof datagram, 0);
    bench_member_count_traffic(member, false, 1, sizeof datagram);
    return input ? BENCH_NEVER : now_ns + GREETING_SPACING_NS;
}

static uint64_t run_client(bench_member *member, uint64_t now_ns, bool is_readable) {
    rival_frame frame;
    ssize_t size = is_readable ? recv(member->descriptor, &frame, sizeof frame, 0) : -1;
    if (size >= 0) {
        bench_member_count_traffic(member, true, 1, (size_t)size);
        rival_frame_take(member, now_ns, &frame, (size_t)size);
    }
    return member->stage == BENCH_JOINING ? send_input(member, now_ns, NULL) : BENCH_NEVER;
}

static void close_client(bench_member *member) {
    close(member->descriptor);
}

static int load(int argc, char **argv) {
    static const bench_protocol protocol = {bench_member_connect, run_client, send_input, NULL, close_client};
    return bench_load(&protocol, argc, argv);
}

const bench_command rival_floor_serve_command = {"floor", "serve with nothing but system calls", serve};
const bench_command rival_floor_load_command = {"floor-load", "the load for that", load};
