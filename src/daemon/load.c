#include "daemon/load.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/clock.h"

#define SPAN_NS (200 * LS_MS)
#define WAIT_FACTOR_MAX 3

/* The time that the thread has spent runnable but without a core: the second number in schedstat. */
static uint64_t read_wait_ns(const ls_load *load) {
    char text[96] = "";
    const char *space = pread(load->descriptor, text, sizeof text - 1, 0) > 0 ? strchr(text, ' ') : NULL;
    return space ? strtoull(space, NULL, 10) : 0;
}

void ls_load_open(ls_load *load, uint64_t now_ns) {
    *load = (ls_load){.descriptor = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC),
                      .since_ns = now_ns,
                      .run_ns = ls_read_clock_ns(CLOCK_THREAD_CPUTIME_ID)};
    load->wait_ns = read_wait_ns(load);
}

void ls_load_close(ls_load *load) {
    if (load->descriptor >= 0) {
        close(load->descriptor);
    }
}

/* Time spent waiting for a core counts as load. Otherwise a worker that shares its core would never look
 * full. The wait is capped in proportion to the time run, so that an idle worker on a busy machine does not
 * look full either. */
bool ls_load_update(ls_load *load, uint64_t now_ns) {
    uint64_t span_ns = now_ns - load->since_ns;
    if (span_ns < SPAN_NS) {
        return false;
    }
    uint64_t ran_ns = ls_read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - load->run_ns;
    uint64_t waited_ns = ls_excess(read_wait_ns(load), load->wait_ns);
    uint64_t needed_ns = ran_ns + ls_min(waited_ns, WAIT_FACTOR_MAX * ran_ns);
    load->since_ns = now_ns;
    load->run_ns += ran_ns;
    load->wait_ns += waited_ns;
    load->thousandths = (uint32_t)ls_min((needed_ns * 1000 + span_ns - 1) / span_ns, 1000);
    return true;
}
