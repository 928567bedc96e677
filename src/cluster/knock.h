/* Asks another relay whether it runs, as a player would. */
#ifndef LS_CLUSTER_KNOCK_H
#define LS_CLUSTER_KNOCK_H

#include <stdbool.h>

/* `address` is HOST:PORT. Blocks for a second at most, after the name is looked up. */
bool ls_relay_answers(const char *address);

#endif
