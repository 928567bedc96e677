/* What a match keeps of the order that created it. */
#ifndef LS_RELAY_ORDER_H
#define LS_RELAY_ORDER_H

#include "relay/commands.h"

#define LS_ORDER_DIGEST_SIZE 32

typedef struct ls_order {
    uint8_t digest[LS_ORDER_DIGEST_SIZE]; /* tells a repeat from another order */
    size_t roster_count;
    ls_reservation roster[];
} ls_order;

/* With a roster of zeros to fill in. NULL if out of memory; free() it. */
ls_order *ls_order_create(size_t roster_count);

/* NULL, or a static sentence that says what is wrong with it. */
const char *ls_roster_problem(const ls_reservation *roster, size_t count, uint32_t seats);

/* These accept NULL, the order of a match that a join opened. */
size_t ls_order_roster_count(const ls_order *order);
const ls_reservation *ls_order_find_player(const ls_order *order, const char *player);
const ls_reservation *ls_order_find_seat(const ls_order *order, uint32_t seat);

#endif
