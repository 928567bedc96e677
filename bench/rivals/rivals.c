#include "rivals.h"

#include <arpa/inet.h>
#include <errno.h>
#include <lockstep/socket.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SLOT_MS 2 /* as in lockstepd */
#define SLOTS (1000 / RIVAL_TICK_RATE / SLOT_MS)
#define BUFFER_SIZE (4 << 20)

void rival_frame_add(rival_frame *frame, uint32_t seat, const uint8_t input[BENCH_INPUT_SIZE]) {
    if (!rival_frame_is_full(frame)) {
        uint8_t *entry = frame->entries + (size_t)frame->count++ * RIVAL_ENTRY_SIZE;
        entry[0] = (uint8_t)seat;
        memcpy(entry + 1, input, BENCH_INPUT_SIZE);
    }
}

bool rival_frame_is_full(const rival_frame *frame) {
    return rival_frame_size(frame) + RIVAL_ENTRY_SIZE > sizeof *frame;
}

size_t rival_frame_size(const rival_frame *frame) {
    return offsetof(rival_frame, entries) + (size_t)frame->count * RIVAL_ENTRY_SIZE;
}

void rival_frame_take(bench_member *member, uint64_t now_ns, uint64_t sequence, const void *data,
                      size_t size) {
    rival_frame frame;
    if (size < offsetof(rival_frame, entries) || size > sizeof frame) {
        return;
    }
    memcpy(&frame, data, size);
    if (member->stage < BENCH_PLAYING) {
        bench_member_started(member, RIVAL_TICK_RATE);
    }
    bench_member_got_frame(member, now_ns, frame.number);
    for (size_t i = 0; i < frame.count && rival_frame_size(&frame) <= size; i++) {
        const uint8_t *entry = frame.entries + i * RIVAL_ENTRY_SIZE;
        if (entry[0] == member->place) {
            bench_member_got_echo(member, now_ns, sequence++, entry + 1);
        }
    }
}

int rival_read_options(rival_server *server, int argc, char **argv) {
    static const char usage[] = "Options: --players N, --room-size N, and for the floor --pad BYTES\n";
    bench_option options[] = {{"players", .min = 1, .max = 60000, .number = 100},
                              {"room-size", .min = 1, .max = LOCKSTEP_SEATS_MAX, .number = 10},
                              {"pad", .max = RIVAL_FRAME_MAX}};
    int status =
        bench_read_line(&(bench_line){usage, options, BENCH_COUNT(options), .json = false}, argc, argv);
    server->room_size = (uint32_t)options[1].number;
    server->rooms = (uint32_t)((options[0].number + server->room_size - 1) / server->room_size);
    server->padded_size = (uint32_t)options[2].number;
    return status;
}

/* Wakes only for ticks. Waking for each datagram would cost more, and make no frame earlier. */
void rival_serve(rival_server *server, uint16_t port) {
    printf("127.0.0.1:%u\n", port);
    fflush(stdout);
    uint64_t start_ns = lockstep_now_ns();
    for (uint64_t slot = 0; !bench_interrupted; slot++) {
        uint64_t due_ns =
            start_ns + slot / SLOTS * BENCH_SECOND / RIVAL_TICK_RATE + slot % SLOTS * SLOT_MS * BENCH_MS;
        struct timespec due = {(time_t)(due_ns / BENCH_SECOND), (long)(due_ns % BENCH_SECOND)};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
        if (server->receive) {
            server->receive(server);
        }
        for (uint32_t room = (uint32_t)(slot % SLOTS); room < server->rooms; room += SLOTS) {
            server->tick(server, room);
        }
        if (server->flush) {
            server->flush(server);
        }
    }
}

int rival_listen(uint16_t *port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int descriptor = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0 || bind(descriptor, (struct sockaddr *)&address, size) != 0 ||
        getsockname(descriptor, (struct sockaddr *)&address, &size) != 0) {
        bench_fail("cannot listen: %s", strerror(errno));
        return -1;
    }
    setsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, &(int){BUFFER_SIZE}, sizeof(int));
    setsockopt(descriptor, SOL_SOCKET, SO_SNDBUF, &(int){BUFFER_SIZE}, sizeof(int));
    *port = ntohs(address.sin_port);
    return descriptor;
}
