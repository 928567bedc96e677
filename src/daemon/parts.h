/* The parts of lockstepd. Each lives in a folder of its own, and only main.c names them all. */
#ifndef LS_DAEMON_PARTS_H
#define LS_DAEMON_PARTS_H

#include "daemon/daemon.h"

extern const ls_part ls_systemd_part;   /* daemon/ */
extern const ls_part ls_outcomes_part;  /* hooks/: verifiers and webhooks */
extern const ls_part ls_agones_part;    /* hooks/ */
extern const ls_part ls_websocket_part; /* websocket/ */
extern const ls_part ls_admin_part;     /* admin/ */
extern const ls_part ls_reload_part;    /* reload/ */

#endif
