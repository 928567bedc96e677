/* Which room a join request leads to, and opening a lobby where it leads to none. */
#ifndef LS_RELAY_SESSION_LOOKUP_H
#define LS_RELAY_SESSION_LOOKUP_H

#include "relay/session/member.h"

/* Sets *room to the one that the request means, or to NULL if a lobby would be opened, and says whether the
 * request may go on. A match that exists answers by its own settings, whatever the config has become. */
ls_refusal ls_lookup_room(const ls_shard *shard, const ls_join_request *request, ls_room **room);

/* The same for a search: sets *rule to the room that has the request's queue. */
ls_refusal ls_lookup_queue(const ls_shard *shard, const ls_join_request *request,
                           const ls_room_settings **rule);

/* For a request that ls_lookup_room() has just let go on without a room. The origin gives a queue's code and
 * attributes. */
ls_refusal ls_lookup_open(ls_shard *shard, const ls_join_request *request, const ls_room_settings *settings,
                          ls_match_origin origin, ls_room **room);

/* Whether the client's game is the one that is expected. */
ls_refusal ls_lookup_check_version(const ls_join_request *request, const char *expected);

/* Whether one more member fits. Ended matches that nobody is connected to give way, oldest first, all but
 * `spared`. */
bool ls_lookup_make_space(ls_shard *shard, const ls_room *spared, const ls_join_request *request);

/* In a cluster, where the room is for a connection whose claim has that epoch. */
ls_whereabouts ls_lookup_locate(const ls_connection *connection, uint32_t epoch, ls_relay_address *relay);

#endif
