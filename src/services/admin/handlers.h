/* The handlers that routes.c lists. */
#ifndef LS_SERVICES_ADMIN_HANDLERS_H
#define LS_SERVICES_ADMIN_HANDLERS_H

#include "services/admin/exchange.h"

ls_handler ls_serve_health, ls_serve_readiness, ls_serve_status, ls_serve_drain,
    ls_serve_reload;                                             /* status.c */
ls_handler ls_serve_metrics;                                     /* metrics.c */
ls_handler ls_serve_description, ls_serve_dashboard;             /* assets.c */
ls_handler ls_serve_rooms, ls_serve_room;                        /* rooms.c */
ls_handler ls_serve_creation;                                    /* create.c */
ls_handler ls_serve_command;                                     /* commands.c */
ls_handler ls_serve_move;                                        /* move.c */
ls_handler ls_serve_relays;                                      /* relays.c */
ls_handler ls_serve_token;                                       /* tokens.c */
ls_handler ls_serve_replays, ls_serve_replay, ls_serve_download; /* replays.c */

#endif
