#include "websocket.h"

#include <errno.h>
#include <lockstep/socket.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/numbers.h"
#include "report.h"

#define RETRY_NS (250 * LS_MS)
#define BINARY 0x82
#define MASKED 0x80
#define TWO_BYTE_SIZE 126
#define MASK_SIZE 4

int websocket_connect(uint16_t port) {
    struct sockaddr_in relay = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int descriptor = socket(AF_INET, SOCK_STREAM, 0);
    if (descriptor < 0) {
        soak_fail("cannot open a socket: %s", strerror(errno));
    }
    if (connect(descriptor, (const struct sockaddr *)&relay, sizeof relay) != 0) {
        close(descriptor);
        return -1;
    }
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return descriptor;
}

void websocket_close(websocket *self) {
    if (self->descriptor >= 0) {
        close(self->descriptor);
    }
    self->descriptor = -1;
    self->is_upgraded = false;
    self->size = 0;
}

static void write_all(websocket *self, const void *data, size_t size) {
    if (send(self->descriptor, data, size, MSG_DONTWAIT | MSG_NOSIGNAL) != (ssize_t)size) {
        websocket_close(self);
    }
}

static void reopen(websocket *self, const lockstep_client *client) {
    static const char request[] = "GET / HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\n"
                                  "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                                  "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";
    const lockstep_relay *relay = lockstep_client_relay(client);
    const char *port = relay ? strrchr(relay->websocket, ':') : NULL;
    if (relay && !port) {
        soak_fail("the relay at %s was named without its WebSocket", relay->address);
    }
    websocket_close(self);
    self->path_generation = lockstep_client_path_generation(client);
    self->retry_ns = lockstep_now_ns() + RETRY_NS;
    self->descriptor = websocket_connect(port ? (uint16_t)strtoul(port + 1, NULL, 10) : self->port);
    if (self->descriptor >= 0) {
        write_all(self, request, sizeof request - 1);
    }
}

/* This and take_frame() return the bytes of input that they have used, which are 0 until enough has come. */
static size_t take_upgrade(websocket *self, lockstep_client *client) {
    const uint8_t *end = memmem(self->input, self->size, "\r\n\r\n", 4);
    if (!end) {
        return 0;
    }
    size_t size = (size_t)(end + 4 - self->input);
    if (memcmp(self->input, "HTTP/1.1 101", strlen("HTTP/1.1 101")) != 0) {
        soak_fail("a WebSocket was refused: %.*s", (int)size, (const char *)self->input);
    }
    self->is_upgraded = true;
    lockstep_client_set_path(client, lockstep_now_ns(), LOCKSTEP_PATH_RELIABLE);
    ++*soak_figure("websockets");
    return size;
}

/* A close frame needs no answer, and no WebSocket here is silent for long enough to be pinged. */
static size_t take_frame(const websocket *self, lockstep_client *client) {
    const uint8_t *frame = self->input;
    size_t header = frame[1] == TWO_BYTE_SIZE ? 4 : 2;
    size_t size = frame[1] == TWO_BYTE_SIZE ? (size_t)frame[2] << 8 | frame[3] : frame[1];
    if (self->size < header + size) {
        return 0;
    }
    if (frame[0] == BINARY) {
        lockstep_client_receive(client, lockstep_now_ns(), frame + header, size);
    }
    return header + size;
}

static void receive(websocket *self, lockstep_client *client) {
    ssize_t got =
        recv(self->descriptor, self->input + self->size, sizeof self->input - self->size, MSG_DONTWAIT);
    if (got == 0 || (got < 0 && errno != EAGAIN)) {
        websocket_close(self);
    }
    self->size += got > 0 ? (size_t)got : 0;
    for (size_t used = 0;
         (used = self->is_upgraded ? take_frame(self, client) : take_upgrade(self, client));) {
        self->size -= used;
        memmove(self->input, self->input + used, self->size);
    }
}

/* The mask is all zeros, which leaves the datagram as it is. */
static void send_frame(websocket *self, const uint8_t *datagram, size_t size) {
    uint8_t frame[4 + MASK_SIZE + LOCKSTEP_DATAGRAM_MAX] = {BINARY, (uint8_t)(MASKED | size)};
    size_t header = 2;
    if (size >= TWO_BYTE_SIZE) {
        frame[1] = MASKED | TWO_BYTE_SIZE;
        frame[header++] = (uint8_t)(size >> 8);
        frame[header++] = (uint8_t)size;
    }
    memcpy(frame + header + MASK_SIZE, datagram, size);
    write_all(self, frame, header + MASK_SIZE + size);
}

void websocket_pump(websocket *self, lockstep_client *client) {
    if (self->descriptor >= 0) {
        receive(self, client);
    }
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX];
    for (size_t size = 0; (size = lockstep_client_transmit(client, lockstep_now_ns(), datagram));) {
        if (self->is_upgraded && self->path_generation == lockstep_client_path_generation(client)) {
            send_frame(self, datagram, size);
        }
    }
    if (self->path_generation != lockstep_client_path_generation(client) ||
        (self->descriptor < 0 && lockstep_now_ns() >= self->retry_ns)) {
        reopen(self, client);
    }
}
