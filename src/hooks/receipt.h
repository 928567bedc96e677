/* Tells a relay that a settled match is in safe hands, so that its state file may go. Every call is the
 * loop's. A receipt that is given to free() instead leaves the match to be announced by the next process. */
#ifndef LS_HOOKS_RECEIPT_H
#define LS_HOOKS_RECEIPT_H

#include "daemon/daemon.h"

typedef struct ls_receipt ls_receipt;

/* NULL if the notice needs none, or if out of memory. */
ls_receipt *ls_receipt_make(ls_daemon *daemon, const ls_notice *notice);

/* Sends *receipt, if there is one and the daemon has not stopped, and leaves it NULL. */
void ls_receipt_send(ls_receipt **receipt);

#endif
