/* Finds the nearest of several relays, by timing the COOKIE that answers a KNOCK. */
#include <lockstep/socket.h>

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "client/socket/paths.h"
#include "transport/datagram.h"

#define REGION_KNOCK_COPIES 3 /* so that one loss does not hand the choice to a farther relay */
#define REGION_REPEAT_NS (200 * LS_MS)
#define REGION_OPENING_WAIT_NS (500 * LS_MS) /* from the first answer, for a look-up or a connection */
#define REGION_TIMEOUT_NS (3 * LS_SECOND)
#define PROBES_MAX (REGION_TIMEOUT_NS / REGION_REPEAT_NS)
#define DRAIN_DATAGRAMS_MAX 64 /* from each port */

_Static_assert(LOCKSTEP_REGIONS_MAX <= LS_WAIT_HANDLES_MAX / LS_ADDRESSES_MAX, "one wait covers every path");

typedef struct probe {
    uint8_t echo[LS_ECHO_SIZE];
    uint64_t sent_ns;
} probe;

typedef struct region {
    ls_resolver resolver;
    ls_paths paths;
    probe probes[PROBES_MAX];
    size_t probe_count;
    uint64_t round_trip_ns; /* the shortest; LS_NEVER without an answer */
} region;

struct lockstep_regions {
    lockstep_status status;
    uint64_t give_up_ns;     /* LS_NEVER before the first pump */
    uint64_t names_until_ns; /* LS_NEVER before the first answer */
    uint32_t nearest;
    uint32_t count;
    region items[];
};

/* ---- One relay ---- */

static uint64_t probe_due(const region *self) {
    if (self->resolver.known.count == 0 || self->probe_count == PROBES_MAX) {
        return LS_NEVER;
    }
    return self->probe_count > 0 ? self->probes[self->probe_count - 1].sent_ns + REGION_REPEAT_NS : 0;
}

static void send_probe(region *self, uint64_t now_ns) {
    probe *next = &self->probes[self->probe_count++];
    randombytes_buf(next->echo, sizeof next->echo);
    next->sent_ns = now_ns;
    uint8_t knock[LS_KNOCK_SIZE];
    /* A random route spreads the probes over a relay's workers. */
    ls_knock_write(knock, randombytes_random(), next->echo, sizeof knock);
    for (int i = 0; i < REGION_KNOCK_COPIES; i++) {
        ls_paths_send(&self->paths, now_ns, knock, sizeof knock);
    }
}

static void ask(region *self, uint64_t now_ns) {
    if (self->paths.has_no_route && self->resolver.started_ns == 0) {
        ls_resolver_refresh(&self->resolver);
    }
    if (ls_resolver_run(&self->resolver, now_ns)) {
        ls_paths_aim(&self->paths, &self->resolver.known);
        self->probe_count = 0; /* any earlier probes had no route */
    }
    if (now_ns >= probe_due(self)) {
        send_probe(self, now_ns);
    }
}

static void take_answer(region *self, uint64_t now_ns, ls_bytes datagram) {
    for (size_t i = 0; datagram.size >= LS_COOKIE_DATAGRAM_MIN && i < self->probe_count; i++) {
        uint8_t expected[LS_ANSWER_SIZE];
        ls_answer_write(expected, LS_COOKIE, self->probes[i].echo);
        if (memcmp(datagram.data, expected, sizeof expected) == 0) {
            self->round_trip_ns = ls_min(self->round_trip_ns, now_ns - self->probes[i].sent_ns);
        }
    }
}

static void drain(region *self, ls_path *path, uint64_t now_ns) {
    uint8_t data[LOCKSTEP_DATAGRAM_MAX + 1];
    for (size_t i = 0; i < DRAIN_DATAGRAMS_MAX; i++) {
        size_t size = 0;
        ls_udp_result result = ls_path_receive(path, now_ns, data, &size);
        if (result == LS_UDP_DONE) {
            take_answer(self, now_ns, (ls_bytes){data, size});
        } else if (result != LS_UDP_LOST) {
            return;
        }
    }
}

/* ---- The choice ---- */

static bool has_answer(const lockstep_regions *regions) {
    return regions->items[regions->nearest].round_trip_ns != LS_NEVER;
}

/* When no other relay can turn out to be nearer than the nearest so far. */
static uint64_t decision_due(const lockstep_regions *regions) {
    if (!has_answer(regions)) {
        return regions->give_up_ns;
    }
    uint64_t best_ns = regions->items[regions->nearest].round_trip_ns;
    uint64_t due_ns = 0;
    for (const region *other = regions->items; other < regions->items + regions->count; other++) {
        if (other->resolver.running && !other->resolver.failed) {
            due_ns = ls_max(due_ns, regions->names_until_ns);
        } else if (other->probe_count > 0) {
            due_ns = ls_max(due_ns, other->probes[0].sent_ns + best_ns);
        }
    }
    return ls_min(due_ns, regions->give_up_ns);
}

static void measure(lockstep_regions *regions, uint64_t now_ns) {
    regions->give_up_ns = ls_min(regions->give_up_ns, now_ns + REGION_TIMEOUT_NS);
    regions->nearest = 0;
    for (uint32_t i = 0; i < regions->count; i++) {
        region *self = &regions->items[i];
        for (size_t slot = 0; slot < LS_PATH_SLOTS; slot++) {
            drain(self, &self->paths.slots[slot], now_ns);
        }
        ask(self, now_ns);
        if (self->round_trip_ns < regions->items[regions->nearest].round_trip_ns) {
            regions->nearest = i;
        }
    }
    if (has_answer(regions)) {
        regions->names_until_ns = ls_min(regions->names_until_ns, now_ns + REGION_OPENING_WAIT_NS);
    }
    if (now_ns >= decision_due(regions)) {
        regions->status = has_answer(regions) ? LOCKSTEP_OK : LOCKSTEP_ERROR_HOST_NOT_FOUND;
    }
}

/* ---- The public functions ---- */

static bool region_init(region *self, const char *address) {
    ls_host_port server;
    if (!address || !ls_host_port_parse(address, LOCKSTEP_DEFAULT_PORT, &server) || server.port == 0 ||
        !ls_resolver_init(&self->resolver, &server)) {
        return false;
    }
    ls_paths_aim(&self->paths, &self->resolver.known);
    self->round_trip_ns = LS_NEVER;
    return true;
}

lockstep_status lockstep_regions_open(const char *const *addresses, uint32_t count,
                                      lockstep_regions **regions) {
    if (regions) {
        *regions = NULL;
    }
    if (!addresses || count == 0 || count > LOCKSTEP_REGIONS_MAX || !regions) {
        return LOCKSTEP_ERROR_ARGUMENT;
    }
    if (sodium_init() < 0 || !ls_network_start()) {
        return LOCKSTEP_ERROR_SYSTEM;
    }
    lockstep_regions *opened = calloc(1, sizeof *opened + count * sizeof(region));
    if (!opened) {
        ls_network_stop();
        return LOCKSTEP_ERROR_MEMORY;
    }
    opened->status = LOCKSTEP_TRY_LATER;
    opened->give_up_ns = opened->names_until_ns = LS_NEVER;
    for (; opened->count < count; opened->count++) {
        if (!region_init(&opened->items[opened->count], addresses[opened->count])) {
            lockstep_regions_close(opened);
            return LOCKSTEP_ERROR_ADDRESS;
        }
    }
    *regions = opened;
    return LOCKSTEP_OK;
}

void lockstep_regions_close(lockstep_regions *regions) {
    if (!regions) {
        return;
    }
    for (uint32_t i = 0; i < regions->count; i++) {
        ls_paths_free(&regions->items[i].paths);
        ls_resolver_free(&regions->items[i].resolver);
    }
    ls_network_stop();
    free(regions);
}

lockstep_status lockstep_regions_pump(lockstep_regions *regions, uint32_t *nearest) {
    if (regions->status == LOCKSTEP_TRY_LATER) {
        measure(regions, lockstep_now_ns());
    }
    if (regions->status == LOCKSTEP_OK) {
        *nearest = regions->nearest;
    }
    return regions->status;
}

void lockstep_regions_wait(lockstep_regions *regions, uint64_t timeout_ns) {
    intptr_t handles[LS_WAIT_HANDLES_MAX];
    size_t count = 0;
    uint64_t due_ns = decision_due(regions);
    for (const region *self = regions->items; self < regions->items + regions->count; self++) {
        count += ls_paths_handles(&self->paths, handles + count);
        due_ns = ls_min(due_ns, ls_min(probe_due(self), self->resolver.due_ns));
    }
    ls_handle_wait(handles, count, ls_min(timeout_ns, ls_excess(due_ns, lockstep_now_ns())));
}

uint64_t lockstep_regions_round_trip_ns(const lockstep_regions *regions, uint32_t index) {
    return index < regions->count ? regions->items[index].round_trip_ns : LOCKSTEP_NEVER;
}
