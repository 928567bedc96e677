#include "daemon/tcp_listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

#include "daemon/udp.h"

/* The kernel may free a killed daemon's lock on the state folder a moment before its ports. */
#define BIND_RETRIES 20
#define BIND_RETRY_US 10000

/* A descriptor, or minus an errno. */
static int listen_on(const struct addrinfo *entry) {
    int descriptor = socket(entry->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0) {
        return -errno;
    }
    setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (entry->ai_family == AF_INET6) {
        setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    }
    if (bind(descriptor, entry->ai_addr, entry->ai_addrlen) != 0 || listen(descriptor, SOMAXCONN) != 0) {
        int cause = errno;
        close(descriptor);
        return -cause;
    }
    return descriptor;
}

static int listen_on_first(const struct addrinfo *entry) {
    int result = -EADDRNOTAVAIL;
    for (; entry && (result == -EADDRNOTAVAIL || result == -EAFNOSUPPORT); entry = entry->ai_next) {
        result = listen_on(entry);
        for (int retry = 0; result == -EADDRINUSE && retry < BIND_RETRIES; retry++) {
            usleep(BIND_RETRY_US);
            result = listen_on(entry);
        }
    }
    return result;
}

int ls_tcp_listen(const char *key, const ls_host_port *address, ls_host_port *bound, ls_config_error *error) {
    char port[8];
    snprintf(port, sizeof port, "%u", (unsigned)address->port);
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    int lookup = getaddrinfo(address->host, port, &hints, &found);
    int result = -1;
    if (lookup == 0) {
        result = listen_on_first(found);
        freeaddrinfo(found);
    }
    if (result == -EAFNOSUPPORT && strcmp(address->host, "::") == 0) {
        struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons(address->port)};
        result = listen_on(&(struct addrinfo){
            .ai_family = AF_INET, .ai_addr = (struct sockaddr *)&any, .ai_addrlen = sizeof any});
    }
    if (result < 0) {
        char text[LS_HOST_PORT_TEXT_SIZE];
        snprintf(error->text, sizeof error->text, "%s: cannot listen on TCP %s: %s%s", key,
                 ls_host_port_format(address, text), lookup ? gai_strerror(lookup) : strerror(-result),
                 result == -EADDRINUSE
                     ? "; stop the program that has this port, choose another, or set it to off"
                     : "");
        return -1;
    }
    struct sockaddr_storage local = {0};
    getsockname(result, (struct sockaddr *)&local, &(socklen_t){sizeof local});
    ls_path path = ls_path_from(&local);
    *bound = ls_path_remote(&path);
    return result;
}
