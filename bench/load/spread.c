#include "spread.h"

void bench_spread_add(bench_spread *spread, uint64_t duration_ns) {
    uint64_t step = duration_ns / BENCH_SPREAD_STEP_NS;
    spread->steps[step < BENCH_SPREAD_STEPS ? step : BENCH_SPREAD_STEPS - 1]++;
    spread->max_ns = duration_ns > spread->max_ns ? duration_ns : spread->max_ns;
    spread->count++;
}

double bench_spread_ms(const bench_spread *spread, unsigned percent) {
    uint64_t rank = (spread->count * percent + 99) / 100;
    uint64_t step = 0;
    for (uint64_t seen = 0; seen < rank; step++) {
        seen += spread->steps[step];
    }
    uint64_t top_ns = step * BENCH_SPREAD_STEP_NS;
    return (double)(step == BENCH_SPREAD_STEPS || top_ns > spread->max_ns ? spread->max_ns : top_ns) / 1e6;
}
