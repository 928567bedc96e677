#include "port.h"

#include <errno.h>
#include <lockstep/api.h>
#include <netinet/udp.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#define BATCH 64
#define TRAIN_SIZE_MAX 60000

typedef struct batch {
    struct mmsghdr messages[BATCH];
    struct iovec vectors[BATCH];
    uint8_t data[BATCH][LOCKSTEP_DATAGRAM_MAX];
} batch;

/* All ports share these two batches, so that they stay in the cache. */
static batch arriving;
static batch leaving;
static bench_port *leaving_by;
static const struct addrinfo *leaving_to;
static unsigned leaving_count;
static bool has_trains = true;

static void prepare(batch *self) {
    for (size_t i = 0; i < BATCH; i++) {
        self->vectors[i] = (struct iovec){self->data[i], sizeof self->data[i]};
        self->messages[i].msg_hdr = (struct msghdr){.msg_iov = &self->vectors[i], .msg_iovlen = 1};
    }
}

bool bench_port_open(bench_port *port, const struct addrinfo *server) {
    prepare(&arriving);
    prepare(&leaving);
    port->descriptor = socket(server->ai_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    port->server = server;
    return port->descriptor >= 0 || bench_fail("cannot open a socket: %s", strerror(errno));
}

void bench_port_close(bench_port *port) {
    close(port->descriptor);
}

typedef struct train_control {
    _Alignas(struct cmsghdr) uint8_t bytes[CMSG_SPACE(sizeof(uint16_t))];
} train_control;

/* Moves the datagrams that have the same size as the first next to it, and returns their count. */
static unsigned gather_train(struct iovec *vectors, unsigned count) {
    unsigned length = 1;
    for (unsigned i = 1; has_trains && i < count && (length + 1) * vectors->iov_len <= TRAIN_SIZE_MAX; i++) {
        struct iovec found = vectors[i];
        if (found.iov_len == vectors->iov_len) {
            memmove(&vectors[length + 1], &vectors[length], (i - length) * sizeof found);
            vectors[length++] = found;
        }
    }
    return length;
}

static struct msghdr train_of(struct iovec *vectors, unsigned length, train_control *control) {
    struct msghdr message = {.msg_name = leaving_to->ai_addr,
                             .msg_namelen = leaving_to->ai_addrlen,
                             .msg_iov = vectors,
                             .msg_iovlen = length};
    if (length > 1) {
        uint16_t size = (uint16_t)vectors->iov_len;
        message.msg_control = control->bytes;
        message.msg_controllen = sizeof control->bytes;
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        *header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof size), .cmsg_level = SOL_UDP, .cmsg_type = UDP_SEGMENT};
        memcpy(CMSG_DATA(header), &size, sizeof size);
    }
    return message;
}

/* Datagrams of one size go through the kernel as one "train" (UDP GSO), which is split up on delivery. A
 * datagram that cannot be sent is lost, as on any network. */
static void send_batch(void) {
    struct iovec vectors[BATCH];
    struct mmsghdr trains[BATCH];
    train_control controls[BATCH];
    unsigned count = 0;
    memcpy(vectors, leaving.vectors, leaving_count * sizeof *vectors);
    for (unsigned at = 0, length = 0; at < leaving_count; at += length, count++) {
        length = gather_train(&vectors[at], leaving_count - at);
        trains[count].msg_hdr = train_of(&vectors[at], length, &controls[count]);
    }
    for (unsigned done = 0; done < count;) {
        int sent = sendmmsg(leaving_by->descriptor, trains + done, count - done, 0);
        /* Some devices lack GSO. */
        has_trains = has_trains && (sent > 0 || (errno != EIO && errno != EINVAL));
        done += sent > 0 ? (unsigned)sent : 1;
    }
    leaving_count = 0;
}

void bench_port_flush(bench_port *port) {
    if (port == leaving_by) {
        send_batch();
    }
}

void bench_port_send(bench_port *port, const struct addrinfo *to, const void *datagram, size_t size) {
    to = to ? to : port->server;
    if (port != leaving_by || to != leaving_to || leaving_count == BATCH) {
        send_batch();
    }
    leaving_by = port;
    leaving_to = to;
    port->has_output = true;
    memcpy(leaving.data[leaving_count], datagram, size);
    leaving.vectors[leaving_count++].iov_len = size;
    bench_port_count_traffic(port, false, 1, size);
}

void bench_port_receive(bench_port *port, uint64_t now_ns, bench_datagram_handler *take) {
    int count = recvmmsg(port->descriptor, arriving.messages, BATCH, 0, NULL);
    for (int i = 0; i < count; i++) {
        bench_port_count_traffic(port, true, 1, arriving.messages[i].msg_len);
        take(port, now_ns, arriving.data[i], arriving.messages[i].msg_len);
    }
}

void bench_member_set_key(bench_member *member, uint32_t key) {
    member->port->keys[member - member->port->members] = key;
}

/* wmemchr() compares many keys at once, which a loop with an early exit is not compiled to do. */
bench_member *bench_port_find(bench_port *port, uint32_t key) {
    _Static_assert(sizeof(wchar_t) == sizeof key, "a key is searched for as a wide character");
    const wchar_t *keys = (const wchar_t *)port->keys;
    const wchar_t *found = wmemchr(keys, (wchar_t)key, port->count);
    return found && port->members[found - keys].self ? &port->members[found - keys] : NULL;
}
