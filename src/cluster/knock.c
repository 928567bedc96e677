#include "cluster/knock.h"

#include <lockstep/socket.h>
#include <netdb.h>
#include <poll.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/host_port.h"
#include "transport/datagram.h"

#define KNOCKS 5
#define KNOCK_MS 200

static bool knock(const struct addrinfo *target) {
    uint8_t echo[LS_ECHO_SIZE];
    uint8_t datagram[LOCKSTEP_DATAGRAM_MAX];
    randombytes_buf(echo, sizeof echo);
    size_t size = ls_knock_write(datagram, 0, echo, LS_KNOCK_SIZE);
    struct pollfd waiter = {.fd = socket(target->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0), .events = POLLIN};
    if (waiter.fd < 0) {
        return false;
    }
    bool is_answered = connect(waiter.fd, target->ai_addr, target->ai_addrlen) == 0 &&
                       send(waiter.fd, datagram, size, 0) > 0 && poll(&waiter, 1, KNOCK_MS) > 0 &&
                       recv(waiter.fd, datagram, sizeof datagram, MSG_DONTWAIT) >= LS_ANSWER_SIZE &&
                       memcmp(datagram + 2, echo, sizeof echo) == 0;
    close(waiter.fd);
    return is_answered;
}

bool ls_relay_answers(const char *address) {
    ls_host_port relay;
    char port[8];
    struct addrinfo *found = NULL;
    if (!ls_host_port_parse(address, LOCKSTEP_DEFAULT_PORT, &relay) ||
        snprintf(port, sizeof port, "%u", relay.port) < 0 ||
        getaddrinfo(relay.host, port, &(struct addrinfo){.ai_socktype = SOCK_DGRAM}, &found) != 0) {
        return false;
    }
    bool is_answered = false;
    const struct addrinfo *target = found;
    for (int i = 0; i < KNOCKS && !is_answered; i++, target = target->ai_next ? target->ai_next : found) {
        is_answered = knock(target);
    }
    freeaddrinfo(found);
    return is_answered;
}
