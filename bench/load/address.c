#include "address.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"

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
