/* What the kernel alone costs: recvmmsg and sendmmsg, with one datagram in and one out for each player and
 * tick. It repairs nothing. */
#include <stdlib.h>
#include <string.h>

#include "load/port.h"
#include "rivals.h"

#define BATCH 64
#define GREETING_SPACING_NS (200 * BENCH_MS)

typedef struct uplink {
    uint32_t player;
    uint32_t sequence; /* 0 in a greeting, which has no input */
    uint8_t input[BENCH_INPUT_SIZE];
    uint8_t padding[48]; /* to about the size of lockstepd's */
} uplink;

typedef struct downlink {
    uint32_t player;
    uint32_t sequence; /* of the player's first input in the frame */
    rival_frame frame;
} downlink;

typedef struct floor_player {
    struct sockaddr_in address;
    uint32_t first; /* the sequence of its first input in the open frame */
    uint32_t count; /* of its inputs there */
} floor_player;

typedef struct floor_relay {
    int descriptor;
    floor_player *players;
    rival_frame *frames; /* of each room */
    uplink arrivals[BATCH];
    struct sockaddr_in sources[BATCH];
    struct iovec in_vectors[BATCH];
    struct mmsghdr in[BATCH];
    downlink sealed[BATCH];
    struct iovec out_vectors[BATCH];
    struct mmsghdr out[BATCH];
    unsigned out_count;
} floor_relay;

/* A downlink has one sequence, so a player's inputs in a frame must have no gap. One after a gap is lost. */
static void take_uplink(rival_server *server, const uplink *arrival, const struct sockaddr_in *source) {
    floor_relay *self = server->self;
    floor_player *player = &self->players[arrival->player];
    player->address = *source;
    if (player->count == 0) {
        player->first = arrival->sequence;
    }
    if (arrival->sequence > 0 && arrival->sequence == player->first + player->count) {
        player->count++;
        rival_frame_add(&self->frames[arrival->player / server->room_size],
                        arrival->player % server->room_size, arrival->input);
    }
}

static void receive(rival_server *server) {
    floor_relay *self = server->self;
    for (int count = BATCH; count == BATCH;) {
        count = recvmmsg(self->descriptor, self->in, BATCH, 0, NULL);
        for (int i = 0; i < count; i++) {
            const uplink *arrival = &self->arrivals[i];
            if (arrival->player < server->rooms * server->room_size) {
                take_uplink(server, arrival, &self->sources[i]);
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
    size_t size = offsetof(downlink, frame) + rival_frame_size(frame);
    for (uint32_t seat = 0; seat < server->room_size; seat++) {
        floor_player *player = &self->players[room * server->room_size + seat];
        if (player->address.sin_port == 0) {
            continue;
        }
        unsigned at = self->out_count++;
        self->sealed[at].player = room * server->room_size + seat;
        self->sealed[at].sequence = player->first;
        player->count = 0;
        memcpy(&self->sealed[at].frame, frame, rival_frame_size(frame));
        self->out_vectors[at].iov_len = size > server->padded_size ? size : server->padded_size;
        self->out[at].msg_hdr.msg_name = &player->address;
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
    self.players = calloc((size_t)server.rooms * server.room_size, sizeof *self.players);
    self.frames = calloc(server.rooms, sizeof *self.frames);
    if (self.descriptor < 0 || !self.players || !self.frames) {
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

static bool open_client(bench_member *member, const struct addrinfo *server) {
    (void)server;
    member->self = member;
    bench_member_set_key(member, bench_player_number(member) + 1);
    return true;
}

static bool send_input(bench_member *member, uint64_t now_ns, uint64_t sequence,
                       const uint8_t input[BENCH_INPUT_SIZE]) {
    (void)now_ns;
    uplink datagram = {.player = bench_player_number(member), .sequence = (uint32_t)sequence};
    memcpy(datagram.input, input, BENCH_INPUT_SIZE);
    bench_port_send(member->port, NULL, &datagram, sizeof datagram);
    return true;
}

static void greet(bench_member *member, uint64_t now_ns) {
    if (member->stage == BENCH_JOINING) {
        bench_port_send(member->port, NULL, &(uplink){.player = bench_player_number(member)}, sizeof(uplink));
        bench_member_set_due(member, now_ns + GREETING_SPACING_NS);
    }
}

static void take_datagram(bench_port *port, uint64_t now_ns, const uint8_t *datagram, size_t size) {
    uint32_t header[2]; /* a downlink's player and sequence */
    bench_member *member = size >= sizeof header && memcpy(header, datagram, sizeof header)
                               ? bench_port_find(port, header[0] + 1)
                               : NULL;
    if (member) {
        rival_frame_take(member, now_ns, header[1], datagram + sizeof header, size - sizeof header);
    }
}

static void read_port(bench_port *port, uint64_t now_ns) {
    bench_port_receive(port, now_ns, take_datagram);
}

static int load(int argc, char **argv) {
    static const bench_protocol protocol = {.open_port = bench_port_open,
                                            .read = read_port,
                                            .flush = bench_port_flush,
                                            .close_port = bench_port_close,
                                            .open = open_client,
                                            .run = greet,
                                            .send = send_input};
    return bench_load(&protocol, argc, argv);
}

const bench_command rival_floor_serve_command = {"floor", "serve with nothing but system calls", serve};
const bench_command rival_floor_load_command = {"floor-load", "the load for that", load};
