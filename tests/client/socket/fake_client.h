/* A mock of the five functions that drive a client. Datagrams are text, and one that starts with '+' counts
 * as the server's answer. */
#ifndef TESTS_CLIENT_SOCKET_FAKE_CLIENT_H
#define TESTS_CLIENT_SOCKET_FAKE_CLIENT_H

#include <lockstep/client.h>

struct lockstep_client {
    const char *outgoing;
    size_t outgoing_copies; /* still to be sent */
    size_t transmit_calls;
    size_t received;
    size_t last_size;
    char last[LOCKSTEP_DATAGRAM_MAX + 1];
    uint64_t last_at_ns;
    uint64_t deadline_ns;
    uint32_t generation;
    bool silent; /* the next transmit raises the generation */
};

#endif
