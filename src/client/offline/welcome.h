/* What a replay and a local match both tell their client in the server's place. */
#ifndef LS_CLIENT_OFFLINE_WELCOME_H
#define LS_CLIENT_OFFLINE_WELCOME_H

#include "client/core.h"

/* Each closes the client if memory is short. A player gets seat 0. */
void ls_offline_admit(lockstep_client *client, const ls_pb_start *start, ls_role role);
void ls_offline_show_seat(lockstep_client *client, ls_pb_player *player, bool ready, uint32_t progress);
void ls_offline_deny(lockstep_client *client, ls_request_type type, const char *detail);

/* The last step of making a client: serves it once or, after a failure, destroys it and keeps errno. */
lockstep_status ls_offline_opened(lockstep_status status, lockstep_client **client);

#endif
