/* One direction of a simulated link: decides whether, how often and when a datagram arrives. */
#ifndef TESTS_SIM_PIPE_H
#define TESTS_SIM_PIPE_H

#include "base/numbers.h"

/* All zeros is a perfect link. A test may change the conditions at any time. */
typedef struct sim_pipe {
    uint64_t delay_ns;
    uint64_t jitter_ns; /* a further 0 to this much, which also reorders */
    double loss;
    double burst_start; /* the chance that a datagram starts a run of losses */
    double burst_end;
    double duplication;
    double straggling; /* the chance of up to a second more */
    bool down;
    size_t mtu;                  /* a larger IP packet vanishes, except on a WebSocket; 0 for no limit */
    uint64_t held_until_ns;      /* nothing arrives earlier, as while TCP repairs a loss */
    uint64_t bandwidth;          /* bytes a second; 0 for no limit */
    uint64_t queue_size;         /* bytes that may wait for it */
    bool polices;                /* the queue is a token bucket: it drops, and never delays */
    struct sim_pipe *bottleneck; /* if set, that pipe's bandwidth and queue are shared in place of these */

    bool in_burst;
    uint64_t busy_until_ns;
    uint64_t datagrams; /* offered */
    uint64_t bytes;     /* with IPv4 and UDP headers */
} sim_pipe;

bool sim_chance(uint64_t *random, double probability);

/* Returns the count of copies that arrive. */
size_t sim_pipe_carry(sim_pipe *pipe, uint64_t *random, uint64_t now_ns, size_t size,
                      uint64_t arrivals_ns[2]);

bool sim_pipe_fits(const sim_pipe *pipe, size_t size);

#endif
