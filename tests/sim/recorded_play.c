#include "freedoom.h"
#include "sim/world.h"

void sim_read_recorded_play(ls_buffer *play) {
    char problem[BENCH_FREEDOOM_PROBLEM_SIZE];
    if (!bench_freedoom_read(play, problem)) {
        fail_msg("%s", problem);
    }
}
