/* Drives one client over WebSockets to relays on 127.0.0.1, as lockstep_socket does over UDP. */
#ifndef TESTS_SOAK_WEBSOCKET_H
#define TESTS_SOAK_WEBSOCKET_H

#include <lockstep/client.h>

typedef struct websocket {
    uint16_t port;  /* the one that the game gave */
    int descriptor; /* -1 while closed */
    bool is_upgraded;
    uint32_t path_generation;
    uint64_t retry_ns;
    size_t size;
    uint8_t input[8 * LOCKSTEP_DATAGRAM_MAX];
} websocket;

/* A TCP connection to the port, or -1. */
int websocket_connect(uint16_t port);

/* Opens a new WebSocket whenever the last has closed, or the client asks for another path. */
void websocket_pump(websocket *self, lockstep_client *client);

void websocket_close(websocket *self);

#endif
