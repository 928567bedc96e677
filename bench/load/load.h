/* The command line and the report of a load, whatever its protocol. */
#ifndef BENCH_LOAD_H
#define BENCH_LOAD_H

#include "crowd.h"

/* Returns the exit status. */
int bench_load(const bench_protocol *protocol, int argc, char **argv);

#endif
