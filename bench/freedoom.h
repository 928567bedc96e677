/* People's recorded play: the demos in Debian's package freedoom, which the Freedoom project recorded. */
#ifndef BENCH_FREEDOOM_H
#define BENCH_FREEDOOM_H

#include "base/buffer.h"

#define BENCH_TIC_SIZE 4
#define BENCH_FREEDOOM_PROBLEM_SIZE 512

/* Appends the tics of all demos, from the package's folder or from $LOCKSTEP_FREEDOOM_DIR. If it returns
 * false, `problem` says why and names the package. The caller frees `tics` either way. */
bool bench_freedoom_read(ls_buffer *tics, char problem[BENCH_FREEDOOM_PROBLEM_SIZE]);

#endif
