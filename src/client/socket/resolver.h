/* Resolves a host without blocking: a numeric address at once, and a name on a thread of its own. A refresh
 * looks up a numeric address too, since on an IPv6-only network the system answers with a NAT64 address. */
#ifndef LS_CLIENT_SOCKET_RESOLVER_H
#define LS_CLIENT_SOCKET_RESOLVER_H

#include "base/host_port.h"
#include "client/socket/platform.h"

/* The current and the previous paths together must fit in LOCKSTEP_SOCKET_HANDLES_MAX handles. */
#define LS_ADDRESSES_MAX (LOCKSTEP_SOCKET_HANDLES_MAX / 2)

typedef struct ls_addresses {
    ls_udp_address items[LS_ADDRESSES_MAX]; /* distinct, in the system's order of preference */
    size_t count;
} ls_addresses;

typedef struct ls_resolver {
    ls_host_port server;
    ls_addresses known; /* from the last look-up that succeeded */
    bool failed;        /* the last look-up failed */
    struct ls_look_up *running;
    uint64_t started_ns; /* of the last look-up; 0 before the first */
    uint64_t due_ns;     /* when to check the running look-up, or else to start one */
} ls_resolver;

bool ls_udp_address_equal(const ls_udp_address *a, const ls_udp_address *b);

/* False if the host is neither a number nor a possible name. A name's first look-up is due at once. */
bool ls_resolver_init(ls_resolver *resolver, const ls_host_port *server);

/* A running look-up is left to finish and to free itself. */
void ls_resolver_free(ls_resolver *resolver);

/* Starts or collects a look-up; call it by `due_ns`. Returns whether `known` was just renewed. */
bool ls_resolver_run(ls_resolver *resolver, uint64_t now_ns);

/* Asks for a new look-up, unless one is running: a name server that hangs must not pile up threads. */
void ls_resolver_refresh(ls_resolver *resolver);

/* Calls off the retry of a failed look-up, because a known address works. */
void ls_resolver_cancel_retry(ls_resolver *resolver);

#endif
