#include "client/socket/fake_client.h"

#include <string.h>

#include "testing.h"

bool lockstep_client_receive(lockstep_client *client, uint64_t now_ns, const void *datagram, size_t size) {
    assert_true(size <= LOCKSTEP_DATAGRAM_MAX);
    memcpy(client->last, datagram, size);
    client->last[size] = '\0';
    client->last_size = size;
    client->last_at_ns = now_ns;
    client->received++;
    return client->last[0] == '+';
}

size_t lockstep_client_transmit(lockstep_client *client, uint64_t now_ns,
                                uint8_t datagram[LOCKSTEP_DATAGRAM_MAX]) {
    (void)now_ns;
    client->transmit_calls++;
    client->generation += client->silent;
    client->silent = false;
    if (client->outgoing_copies == 0) {
        return 0;
    }
    client->outgoing_copies--;
    size_t size = strlen(client->outgoing);
    memcpy(datagram, client->outgoing, size);
    return size;
}

uint64_t lockstep_client_deadline_ns(const lockstep_client *client) {
    return client->deadline_ns;
}

uint32_t lockstep_client_path_generation(const lockstep_client *client) {
    return client->generation;
}

const lockstep_relay *lockstep_client_relay(const lockstep_client *client) {
    (void)client;
    return NULL;
}
