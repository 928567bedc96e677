#ifndef BENCH_ADDRESS_H
#define BENCH_ADDRESS_H

#include <netdb.h>

/* HOST:PORT or [IPV6]:PORT, for freeaddrinfo(). IPv4 comes first. NULL, having said why, on failure. */
struct addrinfo *bench_look_up(const char *address);

#endif
