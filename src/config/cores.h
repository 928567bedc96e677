#ifndef LS_CONFIG_CORES_H
#define LS_CONFIG_CORES_H

#include <stdint.h>

/* Those that the process may run on, or as many whole ones as its container's quota pays for. At least 1. */
uint64_t ls_usable_cores(void);

#endif
