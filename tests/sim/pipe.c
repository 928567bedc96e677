#include "sim/pipe.h"

#include "base/seeded.h"

#define IPV4_UDP_HEADERS 28

bool sim_chance(uint64_t *random, double probability) {
    return probability > 0 && seeded_32(random) < probability * 4294967296.0;
}

bool sim_pipe_fits(const sim_pipe *pipe, size_t size) {
    return pipe->mtu == 0 || size + IPV4_UDP_HEADERS <= pipe->mtu;
}

/* When the datagram has passed the bottleneck, or LS_NEVER if that is full. */
static uint64_t pass_bottleneck(sim_pipe *pipe, uint64_t now_ns, uint64_t size) {
    if (pipe->bandwidth == 0) {
        return now_ns;
    }
    uint64_t done_ns = ls_max(pipe->busy_until_ns, now_ns) + size * LS_SECOND / pipe->bandwidth;
    if (done_ns - now_ns > pipe->queue_size * LS_SECOND / pipe->bandwidth) {
        return LS_NEVER;
    }
    pipe->busy_until_ns = done_ns;
    return pipe->polices ? now_ns : done_ns;
}

size_t sim_pipe_carry(sim_pipe *pipe, uint64_t *random, uint64_t now_ns, size_t size,
                      uint64_t arrivals_ns[2]) {
    pipe->datagrams++;
    pipe->bytes += size + IPV4_UDP_HEADERS;
    pipe->in_burst = pipe->in_burst ? pipe->burst_start > 0 && !sim_chance(random, pipe->burst_end)
                                    : sim_chance(random, pipe->burst_start);
    uint64_t passed_ns = pipe->down ? LS_NEVER
                                    : pass_bottleneck(pipe->bottleneck ? pipe->bottleneck : pipe, now_ns,
                                                      size + IPV4_UDP_HEADERS);
    if (passed_ns == LS_NEVER || pipe->in_burst || sim_chance(random, pipe->loss)) {
        return 0;
    }
    size_t copies = sim_chance(random, pipe->duplication) ? 2 : 1;
    for (size_t i = 0; i < copies; i++) {
        arrivals_ns[i] = passed_ns + pipe->delay_ns + seeded_below(random, pipe->jitter_ns + 1) +
                         (sim_chance(random, pipe->straggling) ? seeded_below(random, LS_SECOND) : 0);
        arrivals_ns[i] = ls_max(arrivals_ns[i], pipe->held_until_ns);
    }
    return copies;
}
