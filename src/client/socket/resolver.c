#include "client/socket/resolver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RETRY_PAUSE_NS (500 * LS_MS)

/* A running look-up is polled, less often as it ages. A wake-up would need a handle that the thread can still
 * signal after the socket has closed. */
#define CHECK_MIN_NS LS_MS
#define CHECK_MAX_NS (50 * LS_MS)

/* Shared by the resolver and the thread. Whichever releases it last frees it. */
typedef struct ls_look_up {
    ls_task task;
    volatile long holders;
    ls_host_port server;
    ls_addresses found; /* owned by the thread until it releases the look-up */
} ls_look_up;

bool ls_udp_address_equal(const ls_udp_address *a, const ls_udp_address *b) {
    return a->size == b->size && memcmp(&a->as.any, &b->as.any, (size_t)a->size) == 0;
}

static void add_address(ls_addresses *list, const ls_udp_address *address) {
    bool family_listed = false;
    for (size_t i = 0; i < list->count; i++) {
        if (ls_udp_address_equal(&list->items[i], address)) {
            return;
        }
        family_listed |= list->items[i].as.any.sa_family == address->as.any.sa_family;
    }
    if (list->count < LS_ADDRESSES_MAX) {
        list->items[list->count++] = *address;
    } else if (!family_listed) { /* this network may carry only one of IPv4 and IPv6 */
        list->items[LS_ADDRESSES_MAX - 1] = *address;
    }
}

/* Blocks, unless the flags hold AI_NUMERICHOST. */
static ls_addresses find_addresses(const ls_host_port *server, int flags) {
    ls_addresses list = {0};
    char port[sizeof "65535"];
    snprintf(port, sizeof port, "%u", (unsigned)server->port);
    struct addrinfo hints = {.ai_flags = flags, .ai_family = AF_UNSPEC, .ai_socktype = SOCK_DGRAM};
    struct addrinfo *answers = NULL;
    if (getaddrinfo(server->host, port, &hints, &answers) != 0) {
        return list;
    }
    for (const struct addrinfo *answer = answers; answer; answer = answer->ai_next) {
        ls_udp_address address = {.size = (socklen_t)answer->ai_addrlen};
        bool internet = answer->ai_family == AF_INET || answer->ai_family == AF_INET6;
        if (internet && (size_t)answer->ai_addrlen <= sizeof address.as) {
            memcpy(&address.as, answer->ai_addr, (size_t)answer->ai_addrlen);
            add_address(&list, &address);
        }
    }
    freeaddrinfo(answers);
    return list;
}

static void release(ls_look_up *look_up) {
    if (ls_atomic_add(&look_up->holders, -1) == 0) {
        free(look_up);
    }
}

static void run_look_up(ls_task *task) {
    ls_look_up *look_up = LS_OWNER(task, ls_look_up, task);
    if (ls_network_start()) { /* the socket may stop its own use of the network at any moment */
        look_up->found = find_addresses(&look_up->server, 0);
        ls_network_stop();
    }
    release(look_up);
}

static ls_look_up *start_look_up(const ls_host_port *server) {
    ls_look_up *look_up = malloc(sizeof *look_up);
    if (!look_up) {
        return NULL;
    }
    *look_up = (ls_look_up){.task = {run_look_up}, .holders = 2, .server = *server};
    if (!ls_task_start(&look_up->task)) {
        free(look_up);
        return NULL;
    }
    return look_up;
}

bool ls_resolver_init(ls_resolver *resolver, const ls_host_port *server) {
    *resolver = (ls_resolver){.server = *server, .known = find_addresses(server, AI_NUMERICHOST)};
    resolver->due_ns = resolver->known.count > 0 ? LS_NEVER : 0;
    return resolver->known.count > 0 || !strchr(server->host, ':');
}

void ls_resolver_free(ls_resolver *resolver) {
    if (resolver->running) {
        release(resolver->running);
        resolver->running = NULL;
    }
}

static bool conclude(ls_resolver *resolver, uint64_t now_ns, bool succeeded) {
    ls_resolver_free(resolver);
    resolver->failed = !succeeded;
    resolver->due_ns = succeeded ? LS_NEVER : now_ns + RETRY_PAUSE_NS;
    return succeeded;
}

bool ls_resolver_run(ls_resolver *resolver, uint64_t now_ns) {
    if (!resolver->running) {
        if (now_ns < resolver->due_ns) {
            return false;
        }
        resolver->started_ns = now_ns;
        resolver->running = start_look_up(&resolver->server);
        if (!resolver->running) {
            return conclude(resolver, now_ns, false);
        }
    }
    if (ls_atomic_add(&resolver->running->holders, 0) > 1) {
        resolver->due_ns = now_ns + ls_clamp((now_ns - resolver->started_ns) / 8, CHECK_MIN_NS, CHECK_MAX_NS);
        return false;
    }
    bool succeeded = resolver->running->found.count > 0;
    if (succeeded) {
        resolver->known = resolver->running->found;
    }
    return conclude(resolver, now_ns, succeeded);
}

void ls_resolver_refresh(ls_resolver *resolver) {
    if (!resolver->running) {
        resolver->due_ns = 0;
    }
}

void ls_resolver_cancel_retry(ls_resolver *resolver) {
    if (!resolver->running) {
        resolver->due_ns = LS_NEVER;
    }
}
