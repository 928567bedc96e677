/* The answers to a KNOCK, for a client that looks for the nearest region and for a relay that looks for a
 * match's owner. This file stands in for send(), recv() and poll(), so no datagram leaves.
 *
 *   input = (echoes:1 piece(datagram))...     An odd `echoes` gives the datagram the latest KNOCK's echo. */
#include <errno.h>
#include <lockstep/socket.h>
#include <poll.h>
#include <string.h>
#include <sys/types.h>

#include "base/numbers.h"
#include "cluster/knock.h"
#include "fuzz/fuzz.h"
#include "transport/datagram.h"

#define PUMPS 3

static ls_bytes input;
static uint8_t echo[LS_ECHO_SIZE];
static bool has_echoed;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
ssize_t __wrap_send(int descriptor, const void *data, size_t size, int flags);
ssize_t __wrap_recv(int descriptor, void *data, size_t capacity, int flags);
int __wrap_poll(struct pollfd *watched, nfds_t count, int timeout_ms);

ssize_t __wrap_send(int descriptor, const void *data, size_t size, int flags) {
    (void)descriptor, (void)flags;
    memcpy(echo, ls_echo_of((ls_bytes){data, size}), sizeof echo);
    return (ssize_t)size;
}

ssize_t __wrap_recv(int descriptor, void *data, size_t capacity, int flags) {
    (void)descriptor, (void)flags;
    if (input.size == 0) {
        errno = EAGAIN;
        return -1;
    }
    bool echoes = fuzz_take_number(&input, 1) % 2;
    ls_bytes datagram = fuzz_take_piece(&input);
    size_t size = ls_min(datagram.size, capacity);
    memcpy(data, datagram.data, size);
    if (echoes && size >= LS_ANSWER_SIZE) {
        memcpy((uint8_t *)data + 2, echo, sizeof echo);
        has_echoed = true;
    }
    return (ssize_t)size;
}

int __wrap_poll(struct pollfd *watched, nfds_t count, int timeout_ms) {
    (void)watched, (void)timeout_ms;
    return (int)count;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */

/* Neither may believe a datagram without the echo. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const addresses[] = {"127.0.0.1:1", "127.0.0.1:2"};
    input = (ls_bytes){data, size};
    has_echoed = false;
    lockstep_regions *regions = NULL;
    FUZZ_CHECK(lockstep_regions_open(addresses, LS_COUNT(addresses), &regions) == LOCKSTEP_OK);
    for (int i = 0; i < PUMPS; i++) {
        uint32_t nearest = 0;
        FUZZ_CHECK(lockstep_regions_pump(regions, &nearest) != LOCKSTEP_OK ||
                   (has_echoed && nearest < LS_COUNT(addresses)));
    }
    lockstep_regions_close(regions);

    input = (ls_bytes){data, size};
    has_echoed = false;
    FUZZ_CHECK(!ls_relay_answers(addresses[0]) || has_echoed);
    return 0;
}
