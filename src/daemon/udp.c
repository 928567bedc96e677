#include "daemon/udp.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/filter.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SEND_BATCH 64
#define SEND_QUEUE 1024 /* a tick of the largest room, while the kernel's buffer is full */
#define IPV4_AT 12      /* within a mapped address */

static const uint8_t mapped_prefix[IPV4_AT] = {[10] = 0xff, [11] = 0xff};

typedef union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} socket_address;

/* What one struct msghdr points to. */
typedef struct slot {
    socket_address address;
    struct iovec vector;
    _Alignas(struct cmsghdr)
        uint8_t control[CMSG_SPACE(sizeof(struct in6_pktinfo)) + CMSG_SPACE(sizeof(uint32_t))];
    uint8_t data[LOCKSTEP_DATAGRAM_MAX + 1];
} slot;

struct ls_udp {
    int descriptor;
    uint16_t index;
    socket_address bound;
    bool is_wildcard;
    ls_udp_counters counters;
    size_t received_count;
    size_t send_start;
    size_t send_end;
    bool blocked;
    struct mmsghdr in[LS_UDP_BATCH];
    slot in_slots[LS_UDP_BATCH];
    struct mmsghdr out[SEND_QUEUE];
    slot out_slots[SEND_QUEUE];
};

static bool is_ipv6(const ls_udp *udp) {
    return udp->bound.any.sa_family == AF_INET6;
}

static void map_ipv4(uint8_t out[16], struct in_addr address) {
    memcpy(out, mapped_prefix, IPV4_AT);
    memcpy(out + IPV4_AT, &address, sizeof address);
}

static ls_path path_from(const socket_address *remote) {
    ls_path path = {0};
    if (remote->any.sa_family == AF_INET6) {
        memcpy(path.remote, &remote->v6.sin6_addr, sizeof path.remote);
        path.remote_port = ntohs(remote->v6.sin6_port);
        path.scope = remote->v6.sin6_scope_id;
    } else {
        map_ipv4(path.remote, remote->v4.sin_addr);
        path.remote_port = ntohs(remote->v4.sin_port);
    }
    return path;
}

ls_path ls_path_from(const struct sockaddr_storage *remote) {
    socket_address address;
    memcpy(&address, remote, sizeof address);
    return path_from(&address);
}

ls_host_port ls_path_remote(const ls_path *path) {
    ls_host_port address = {.port = path->remote_port};
    bool is_mapped = memcmp(path->remote, mapped_prefix, IPV4_AT) == 0;
    inet_ntop(is_mapped ? AF_INET : AF_INET6, path->remote + (is_mapped ? IPV4_AT : 0), address.host,
              sizeof address.host);
    return address;
}

/* ---- Opening ---- */

static bool set_option(const ls_udp *udp, int level, int name, int value) {
    return setsockopt(udp->descriptor, level, name, &value, sizeof value) == 0;
}

static bool configure(ls_udp *udp, uint64_t buffer_size) {
    udp->is_wildcard = is_ipv6(udp) ? IN6_IS_ADDR_UNSPECIFIED(&udp->bound.v6.sin6_addr)
                                    : udp->bound.v4.sin_addr.s_addr == htonl(INADDR_ANY);
    set_option(udp, SOL_SOCKET, SO_RCVBUF, (int)buffer_size);
    set_option(udp, SOL_SOCKET, SO_SNDBUF, (int)buffer_size);
    set_option(udp, SOL_SOCKET, SO_RXQ_OVFL, 1);
    if (is_ipv6(udp)) {
        return set_option(udp, IPPROTO_IPV6, IPV6_V6ONLY, 0) &&
               set_option(udp, IPPROTO_IPV6, IPV6_RECVPKTINFO, udp->is_wildcard);
    }
    return set_option(udp, IPPROTO_IP, IP_PKTINFO, udp->is_wildcard);
}

/* Keeps errno. */
static ls_udp *abandon(ls_udp *udp) {
    int cause = errno;
    ls_udp_close(udp);
    errno = cause;
    return NULL;
}

static ls_udp *open_socket(const struct sockaddr *address, socklen_t size, uint16_t index,
                           uint64_t buffer_size, bool is_shared) {
    ls_udp *udp = calloc(1, sizeof *udp);
    if (!udp) {
        return NULL;
    }
    memcpy(&udp->bound, address, (size_t)ls_min(size, sizeof udp->bound));
    udp->index = index;
    udp->received_count = LS_UDP_BATCH;
    udp->descriptor = socket(address->sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (udp->descriptor < 0 || !configure(udp, buffer_size) ||
        (is_shared && !set_option(udp, SOL_SOCKET, SO_REUSEPORT, 1)) ||
        bind(udp->descriptor, address, size) != 0 ||
        getsockname(udp->descriptor, &udp->bound.any, &size) != 0) {
        return abandon(udp);
    }
    return udp;
}

ls_udp *ls_udp_open(const struct sockaddr *address, socklen_t size, uint16_t index, uint64_t buffer_size) {
    return open_socket(address, size, index, buffer_size, false);
}

/* `first` gets SO_REUSEPORT only now, after its bind(). A second daemon, whose first socket also binds
 * without the option, therefore still finds the port taken. */
ls_udp *ls_udp_open_beside(ls_udp *first, uint32_t count, uint64_t buffer_size) {
    struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, LS_ROUTE_OFFSET),
                                  BPF_STMT(BPF_ALU | BPF_MOD | BPF_K, count), BPF_STMT(BPF_RET | BPF_A, 0)};
    struct sock_fprog program = {.len = LS_COUNT(steps), .filter = steps};
    ls_udp *udp = set_option(first, SOL_SOCKET, SO_REUSEPORT, 1)
                      ? open_socket(&first->bound.any, sizeof first->bound, first->index, buffer_size, true)
                      : NULL;
    if (udp &&
        setsockopt(udp->descriptor, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &program, sizeof program) != 0) {
        return abandon(udp);
    }
    return udp;
}

void ls_udp_close(ls_udp *udp) {
    if (udp->descriptor >= 0) {
        close(udp->descriptor);
    }
    free(udp);
}

int ls_udp_descriptor(const ls_udp *udp) {
    return udp->descriptor;
}

ls_host_port ls_udp_address(const ls_udp *udp) {
    ls_path path = path_from(&udp->bound);
    return ls_path_remote(&path);
}

/* Linux reports twice what it granted, the rest being its own overhead. */
static uint64_t granted(const ls_udp *udp, int name) {
    int value = 0;
    getsockopt(udp->descriptor, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return (uint64_t)value / 2;
}

uint64_t ls_udp_buffer_size(const ls_udp *udp) {
    return ls_min(granted(udp, SO_RCVBUF), granted(udp, SO_SNDBUF));
}

ls_udp_counters ls_udp_counters_of(const ls_udp *udp) {
    return udp->counters;
}

/* ---- Receiving ---- */

static struct msghdr message_for(slot *storage, size_t size) {
    storage->vector = (struct iovec){storage->data, size};
    return (struct msghdr){
        .msg_name = &storage->address,
        .msg_namelen = sizeof storage->address,
        .msg_iov = &storage->vector,
        .msg_iovlen = 1,
        .msg_control = storage->control,
        .msg_controllen = sizeof storage->control,
    };
}

size_t ls_udp_receive(ls_udp *udp) {
    for (size_t i = 0; i < udp->received_count; i++) {
        udp->in[i].msg_hdr = message_for(&udp->in_slots[i], sizeof udp->in_slots[i].data);
    }
    int count = recvmmsg(udp->descriptor, udp->in, LS_UDP_BATCH, 0, NULL);
    udp->received_count = count > 0 ? (size_t)count : 0;
    return udp->received_count;
}

static void read_control(ls_udp *udp, const struct cmsghdr *control, ls_path *path) {
    if (control->cmsg_level == IPPROTO_IPV6 && control->cmsg_type == IPV6_PKTINFO) {
        memcpy(path->local, CMSG_DATA(control) + offsetof(struct in6_pktinfo, ipi6_addr), sizeof path->local);
    } else if (control->cmsg_level == IPPROTO_IP && control->cmsg_type == IP_PKTINFO) {
        struct in_pktinfo info;
        memcpy(&info, CMSG_DATA(control), sizeof info);
        map_ipv4(path->local, info.ipi_spec_dst);
    } else if (control->cmsg_level == SOL_SOCKET && control->cmsg_type == SO_RXQ_OVFL) {
        uint32_t total = 0;
        memcpy(&total, CMSG_DATA(control), sizeof total);
        udp->counters.kernel_drops += (uint32_t)(total - udp->counters.kernel_drops);
    }
}

ls_bytes ls_udp_received(ls_udp *udp, size_t index, ls_path *path) {
    struct msghdr *message = &udp->in[index].msg_hdr;
    *path = path_from(&udp->in_slots[index].address);
    path->socket = udp->index;
    for (struct cmsghdr *control = CMSG_FIRSTHDR(message); control; control = CMSG_NXTHDR(message, control)) {
        read_control(udp, control, path);
    }
    return (ls_bytes){udp->in_slots[index].data, udp->in[index].msg_len};
}

/* ---- Sending ---- */

static void write_control(struct msghdr *message, int level, int type, const void *data, size_t size) {
    struct cmsghdr *control = message->msg_control;
    *control = (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = level, .cmsg_type = type};
    memcpy(CMSG_DATA(control), data, size);
    message->msg_controllen = CMSG_LEN(size);
}

/* A wildcard socket must answer from the address that the client sent to, or the client drops the answer. */
static void address_message(const ls_udp *udp, const ls_path *path, slot *storage, struct msghdr *message) {
    if (is_ipv6(udp)) {
        struct in6_pktinfo info = {0};
        storage->address.v6 = (struct sockaddr_in6){
            .sin6_family = AF_INET6, .sin6_port = htons(path->remote_port), .sin6_scope_id = path->scope};
        memcpy(&storage->address.v6.sin6_addr, path->remote, sizeof path->remote);
        memcpy(&info.ipi6_addr, path->local, sizeof path->local);
        write_control(message, IPPROTO_IPV6, IPV6_PKTINFO, &info, sizeof info);
    } else {
        struct in_pktinfo info = {0};
        storage->address.v4 =
            (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(path->remote_port)};
        memcpy(&storage->address.v4.sin_addr, path->remote + IPV4_AT, sizeof(struct in_addr));
        memcpy(&info.ipi_spec_dst, path->local + IPV4_AT, sizeof(struct in_addr));
        write_control(message, IPPROTO_IP, IP_PKTINFO, &info, sizeof info);
    }
    message->msg_controllen = udp->is_wildcard ? message->msg_controllen : 0;
}

uint8_t *ls_udp_send_buffer(ls_udp *udp) {
    return udp->send_end - udp->send_start < SEND_QUEUE ? udp->out_slots[udp->send_end % SEND_QUEUE].data
                                                        : NULL;
}

void ls_udp_send(ls_udp *udp, const ls_path *path, ls_bytes datagram) {
    if (!ls_udp_send_buffer(udp)) {
        udp->counters.send_failures++;
        return;
    }
    size_t at = udp->send_end++ % SEND_QUEUE;
    slot *storage = &udp->out_slots[at];
    if (datagram.data != storage->data) {
        memcpy(storage->data, datagram.data, datagram.size);
    }
    udp->out[at].msg_hdr = message_for(storage, datagram.size);
    address_message(udp, path, storage, &udp->out[at].msg_hdr);
    if (!udp->blocked && udp->send_end - udp->send_start >= SEND_BATCH) {
        ls_udp_flush(udp);
    }
}

bool ls_udp_flush(ls_udp *udp) {
    while (udp->send_start < udp->send_end) {
        size_t at = udp->send_start % SEND_QUEUE;
        unsigned count = (unsigned)ls_min(udp->send_end - udp->send_start, SEND_QUEUE - at);
        int sent = sendmmsg(udp->descriptor, &udp->out[at], count, 0);
        if (sent > 0) {
            udp->send_start += (size_t)sent;
        } else if (errno == EAGAIN) {
            udp->blocked = true;
            return false;
        } else if (errno != EINTR) {
            udp->counters.send_failures++;
            udp->send_start++;
        }
    }
    udp->send_start = udp->send_end = 0;
    udp->blocked = false;
    return true;
}
