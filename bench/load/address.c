#include "address.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"

#define RELAYS_MAX 64

struct addrinfo *bench_look_up(const char *address) {
    const char *colon = strrchr(address, ':');
    unsigned long port = 0;
    if (!colon || colon == address || !bench_parse_whole(colon + 1, UINT16_MAX, &port)) {
        bench_fail("\"%s\" is not HOST:PORT", address);
        return NULL;
    }
    bool has_brackets = address[0] == '[' && colon[-1] == ']';
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * has_brackets, address + has_brackets);
    struct addrinfo *found = NULL;
    struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_DGRAM};
    int error = has_brackets ? EAI_NONAME : getaddrinfo(host, colon + 1, &hints, &found);
    hints.ai_family = AF_INET6;
    if (error && (error = getaddrinfo(host, colon + 1, &hints, &found))) {
        bench_fail("cannot look up \"%s\": %s", host, gai_strerror(error));
        return NULL;
    }
    return found;
}

const struct addrinfo *bench_look_up_relay(const char *address) {
    static struct {
        char address[NI_MAXHOST];
        struct addrinfo *found;
    } relays[RELAYS_MAX];
    for (size_t i = 0; i < RELAYS_MAX; i++) {
        if (!relays[i].address[0]) {
            snprintf(relays[i].address, sizeof relays[i].address, "%s", address);
            relays[i].found = bench_look_up(address);
        }
        if (strcmp(relays[i].address, address) == 0) {
            return relays[i].found;
        }
    }
    return NULL;
}
