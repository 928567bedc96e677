/* Sending and receiving in batches, for the protocols that leave their sockets to the crowd. */
#ifndef BENCH_PORT_H
#define BENCH_PORT_H

#include "crowd.h"

typedef void bench_datagram_handler(bench_port *port, uint64_t now_ns, const uint8_t *datagram, size_t size);

/* These three can be used as a bench_protocol's callbacks. */
bool bench_port_open(bench_port *port, const struct addrinfo *server);
void bench_port_flush(bench_port *port);
void bench_port_close(bench_port *port);

/* Queues a datagram, which leaves with the next flush or when the batch is full. `to` must stay valid until
 * then; NULL stands for the server that the port was opened for. */
void bench_port_send(bench_port *port, const struct addrinfo *to, const void *datagram, size_t size);

void bench_port_receive(bench_port *port, uint64_t now_ns, bench_datagram_handler *take);

/* Sets the number that identifies a member's datagrams on its port, and finds a member by that number. */
void bench_member_set_key(bench_member *member, uint32_t key);
bench_member *bench_port_find(bench_port *port, uint32_t key);

#endif
