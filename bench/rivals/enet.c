/* A relay on ENet, with reliable packets, and tuned as far as its interface goes.
 *
 * ENet walks all of a host's peers in each service, so each room has a host of its own, on an address of its
 * own: the first room's, plus its number. A frame is one packet that the room shares. Under load a host is
 * served only at its tick, which costs least. A single room is served every millisecond, and so are its
 * clients, which repairs a loss soonest. */
#include <arpa/inet.h>
#include <enet/enet.h>
#include <stdlib.h>

#include "rivals.h"

#define TIMEOUT_MS 120000

typedef struct enet_room {
    ENetHost *host;
    rival_frame frame;
} enet_room;

/* With its default time-outs, ENet drops a connection within a minute at 10% loss. */
static void make_patient(ENetPeer *peer) {
    enet_peer_timeout(peer, ENET_PEER_TIMEOUT_LIMIT, TIMEOUT_MS, TIMEOUT_MS);
}

/* The first call reads the socket, and the rest only take what it read. */
static bool next_event(ENetHost *host, ENetEvent *event, bool *has_served) {
    int result = *has_served ? enet_host_check_events(host, event) : enet_host_service(host, event, 0);
    *has_served = true;
    return result > 0;
}

static void broadcast_frame(enet_room *room) {
    ENetPacket *packet =
        enet_packet_create(&room->frame, rival_frame_size(&room->frame), ENET_PACKET_FLAG_RELIABLE);
    if (packet) {
        enet_host_broadcast(room->host, 0, packet);
    }
    room->frame.count = 0;
}

/* A peer's `data` is never dereferenced: its offset from the room's address is the peer's seat. */
static void serve_room(enet_room *room) {
    ENetEvent event;
    for (bool has_served = false; next_event(room->host, &event, &has_served);) {
        if (event.type == ENET_EVENT_TYPE_CONNECT) {
            event.peer->data = (char *)room + event.data % sizeof *room;
            make_patient(event.peer);
            has_served = false; /* ENet stopped reading the socket at this event */
        } else if (event.type == ENET_EVENT_TYPE_RECEIVE) {
            if (rival_frame_is_full(&room->frame)) {
                broadcast_frame(room); /* a repaired loss can release more inputs than a frame holds */
            }
            if (event.packet->dataLength == BENCH_INPUT_SIZE) {
                rival_frame_add(&room->frame, (uint32_t)((char *)event.peer->data - (char *)room),
                                event.packet->data);
            }
            enet_packet_destroy(event.packet);
        }
    }
}

static void serve_only_room(rival_server *server) {
    serve_room(server->self);
}

static void tick(rival_server *server, uint32_t number) {
    enet_room *room = (enet_room *)server->self + number;
    serve_room(room);
    broadcast_frame(room);
    enet_host_flush(room->host);
    room->frame.number++;
}

static int serve(int argc, char **argv) {
    static enet_room *rooms;
    rival_server server = {.tick = tick};
    int status = rival_read_options(&server, argc, argv);
    if (status != BENCH_GO_ON) {
        return status;
    }
    server.self = rooms = calloc(server.rooms, sizeof *rooms);
    server.receive = server.rooms == 1 ? serve_only_room : NULL;
    uint16_t port = 0;
    for (uint32_t i = 0; i < server.rooms; i++) {
        ENetAddress address = {htonl(INADDR_LOOPBACK + i), port};
        if (!rooms || !(rooms[i].host = enet_host_create(&address, server.room_size, 1, 0, 0))) {
            bench_fail("cannot make room %u's host", i);
            return BENCH_EXIT_FAILED;
        }
        port = rooms[i].host->address.port;
    }
    rival_serve(&server, port);
    return EXIT_SUCCESS;
}

/* ---- Its client ---- */

static bool open_port(bench_port *port, const struct addrinfo *server) {
    (void)server;
    ENetHost *host = port->self = enet_host_create(NULL, port->count, 1, 0, 0);
    port->descriptor = host ? host->socket : -1;
    return host || bench_fail("cannot make a clients' host");
}

static void close_port(bench_port *port) {
    enet_host_destroy(port->self);
}

static bool open_client(bench_member *member, const struct addrinfo *server) {
    const struct sockaddr_in *first = (const struct sockaddr_in *)(const void *)server->ai_addr;
    ENetAddress address = {htonl(ntohl(first->sin_addr.s_addr) + member->room), ntohs(first->sin_port)};
    ENetPeer *peer = member->self = enet_host_connect(member->port->self, &address, 1, member->place);
    if (!peer) {
        return bench_fail("cannot make a client's peer");
    }
    peer->data = member;
    make_patient(peer);
    return true;
}

static void read_port(bench_port *port, uint64_t now_ns) {
    ENetEvent event;
    for (bool has_served = false; next_event(port->self, &event, &has_served);) {
        if (event.type == ENET_EVENT_TYPE_RECEIVE) {
            /* ENet delivers in order, so an echo must be the next one, and needs no sequence on the wire. */
            bench_member *member = event.peer->data;
            rival_frame_take(member, now_ns, member->pending.echoed + 1, event.packet->data,
                             event.packet->dataLength);
            enet_packet_destroy(event.packet);
        } else if (event.type == ENET_EVENT_TYPE_DISCONNECT) {
            bench_member_gone(event.peer->data, "ENet gave up its connection", "", false);
        }
    }
}

static void flush_port(bench_port *port) {
    ENetHost *host = port->self;
    enet_host_flush(host);
    bench_port_count_traffic(port, false, host->totalSentPackets, host->totalSentData);
    bench_port_count_traffic(port, true, host->totalReceivedPackets, host->totalReceivedData);
    host->totalSentPackets = host->totalSentData = host->totalReceivedPackets = host->totalReceivedData = 0;
}

static void run_client(bench_member *member, uint64_t now_ns) {
    read_port(member->port, now_ns);
    if (member->plan->players == member->plan->room_size) {
        bench_member_set_due(member, now_ns);
    } else if (member->stage != BENCH_PLAYING) {
        bench_member_set_due(member, now_ns + 100 * BENCH_MS);
    }
}

static bool send_input(bench_member *member, uint64_t now_ns, uint64_t sequence,
                       const uint8_t input[BENCH_INPUT_SIZE]) {
    (void)now_ns;
    (void)sequence;
    ENetPacket *packet = enet_packet_create(input, BENCH_INPUT_SIZE, ENET_PACKET_FLAG_RELIABLE);
    if (packet && enet_peer_send(member->self, 0, packet) != 0) {
        enet_packet_destroy(packet);
        return false;
    }
    member->port->has_output = true;
    return packet != NULL;
}

static int load(int argc, char **argv) {
    static const bench_protocol protocol = {.open_port = open_port,
                                            .read = read_port,
                                            .flush = flush_port,
                                            .close_port = close_port,
                                            .open = open_client,
                                            .run = run_client,
                                            .send = send_input};
    return bench_load(&protocol, argc, argv);
}

const bench_command rival_enet_serve_command = {"enet", "serve with ENet", serve};
const bench_command rival_enet_load_command = {"enet-load", "the load for that", load};
