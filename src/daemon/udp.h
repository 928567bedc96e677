/* One UDP socket, read and written in batches. libuv's own UDP cannot choose the source address, and fails a
 * whole batch for one bad datagram. */
#ifndef LS_DAEMON_UDP_H
#define LS_DAEMON_UDP_H

#include <sys/socket.h>

#include "base/host_port.h"
#include "relay/shard.h"

#define LS_UDP_BATCH 32

typedef struct ls_udp ls_udp;

typedef struct ls_udp_counters {
    uint64_t kernel_drops; /* arrived at a full receive buffer; known once the next one is read */
    uint64_t send_failures;
} ls_udp_counters;

/* Binds the address. `index` goes into every path. NULL, with errno, on failure. */
ls_udp *ls_udp_open(const struct sockaddr *address, socklen_t size, uint16_t index, uint64_t buffer_size);
/* Opens one more of `count` sockets on the same address. The kernel then picks a socket by the datagram's
 * route modulo `count`: 0 is `first`, 1 is the first socket added, and so on. NULL, with errno, on failure.
 */
ls_udp *ls_udp_open_beside(ls_udp *first, uint32_t count, uint64_t buffer_size);

void ls_udp_close(ls_udp *udp);

int ls_udp_descriptor(const ls_udp *udp);
ls_host_port ls_udp_address(const ls_udp *udp);

/* The smaller of the two buffers that the kernel granted, in the units asked for. */
uint64_t ls_udp_buffer_size(const ls_udp *udp);
ls_udp_counters ls_udp_counters_of(const ls_udp *udp);

/* Reads up to LS_UDP_BATCH datagrams and returns their count. */
size_t ls_udp_receive(ls_udp *udp);

/* Returns one of those datagrams, valid until the next read. An oversized one has LOCKSTEP_DATAGRAM_MAX + 1
 * bytes. */
ls_bytes ls_udp_received(ls_udp *udp, size_t index, ls_path *path);

/* Copies the datagram; it leaves with the next full batch, or flush. */
void ls_udp_send(ls_udp *udp, const ls_path *path, ls_bytes datagram);

/* Where the next datagram will be queued. One that is built there is not copied. NULL if the queue is full.
 */
uint8_t *ls_udp_send_buffer(ls_udp *udp);

/* False if some must wait until the socket is writable. One that the kernel refuses is skipped. */
bool ls_udp_flush(ls_udp *udp);

/* A path with only its remote end. */
ls_path ls_path_from(const struct sockaddr_storage *remote);
ls_host_port ls_path_remote(const ls_path *path);

#endif
