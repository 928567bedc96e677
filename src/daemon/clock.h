#ifndef LS_DAEMON_CLOCK_H
#define LS_DAEMON_CLOCK_H

#include <time.h>

#include "base/numbers.h"

/* Reads one of the clocks of clock_gettime(). */
static inline uint64_t ls_read_clock_ns(clockid_t clock) {
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * LS_SECOND + (uint64_t)time.tv_nsec;
}

#endif
