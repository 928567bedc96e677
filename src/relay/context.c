#include "relay/context.h"

#include <sodium.h>
#include <string.h>

#include "relay/cluster/node.h"

uint64_t ls_shard_deadline(const ls_shard *shard) {
    uint64_t due_ns = ls_wal_deadline(&shard->wal, shard->settings->write_deadline_ns);
    due_ns = shard->cluster ? ls_min(due_ns, ls_cluster_deadline(shard)) : due_ns;
    for (size_t kind = 0; kind < LS_TIMER_KINDS && !shard->is_stopping; kind++) {
        due_ns = ls_min(due_ns, ls_timers_next(&shard->timers[kind]));
    }
    return due_ns;
}

void ls_shard_set_time(ls_shard *shard, ls_instant now) {
    if (ls_excess(now.ns, shard->now.ns) > LS_STALL_NS) {
        uint64_t late_ns = ls_excess(now.ns, ls_max(ls_shard_deadline(shard), shard->now.ns));
        shard->stalled_ns += late_ns > LS_STALL_NS ? late_ns : 0;
    }
    shard->now = now;
}

uint64_t ls_shard_hash(const ls_shard *shard, const void *data, size_t size) {
    uint8_t hash[crypto_shorthash_BYTES];
    crypto_shorthash(hash, data, size, shard->hash_key);
    return ls_get_be(hash, sizeof hash);
}

uint64_t ls_shard_room_key(const ls_shard *shard, const char *room) {
    return ls_shard_hash(shard, room, strlen(room));
}

static bool is_ipv4(const ls_path *path) {
    static const uint8_t prefix[12] = {[10] = 0xff, [11] = 0xff};
    return memcmp(path->remote, prefix, sizeof prefix) == 0;
}

uint64_t ls_address_key(const ls_shard *shard, const ls_path *path) {
    return ls_shard_hash(shard, path->remote, is_ipv4(path) ? 16 : 8);
}

bool ls_address_is_loopback(const ls_path *path) {
    static const uint8_t ipv6[16] = {[15] = 1};
    return is_ipv4(path) ? path->remote[12] == 127 : memcmp(path->remote, ipv6, sizeof ipv6) == 0;
}

bool ls_shard_owns_room(const ls_shard *shard, const char *room) {
    return shard->partition.count <= 1 || ls_route(room) % shard->partition.count == shard->partition.index;
}

void ls_shard_send(ls_shard *shard, const ls_path *path, const uint8_t *datagram, size_t size) {
    if (size > 0) {
        shard->counters.sent++;
        shard->counters.sent_bytes += size;
        shard->output.send(shard->output.context, path, (ls_bytes){datagram, size});
    }
}

void ls_shard_notify(ls_shard *shard, const ls_notice *notice) {
    if (notice->type == LS_NOTICE_REFUSED && notice->reason < LS_WIRE_REASON_COUNT) {
        shard->counters.refused[notice->reason]++;
    }
    shard->output.notice(shard->output.context, notice);
}

bool ls_shard_submit(ls_shard *shard, const ls_job *job) {
    return shard->output.submit(shard->output.context, job);
}
