#ifndef BENCH_ADDRESS_H
#define BENCH_ADDRESS_H

#include <netdb.h>

/* Resolves HOST:PORT or [IPV6]:PORT, IPv4 first; free the result with freeaddrinfo(). On failure, prints the
 * reason and returns NULL. */
struct addrinfo *bench_look_up(const char *address);

/* The same for a relay of a cluster, which is looked up once. The result lasts as long as the process. */
const struct addrinfo *bench_look_up_relay(const char *address);

#endif
