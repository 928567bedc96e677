/* Shares the matchmaker's directory. A room's listing goes to the store with its next put, and each shard
 * reads the changes to the listings of rooms that it would own, and hands them to its relay's matchmaker. */
#ifndef LS_RELAY_CLUSTER_GAMES_FEED_H
#define LS_RELAY_CLUSTER_GAMES_FEED_H

#include "relay/cluster/node.h"

/* The arguments are those of ls_matchmaker_publish(). A NULL listing withdraws the room. False if out of
 * memory. */
bool ls_games_feed_share(ls_room *room, const ls_listing *listing, ls_bytes seated, ls_bytes banned,
                         ls_bytes summary);

/* Each takes the fields of a reply's record. */
void ls_games_feed_take_game(ls_shard *shard, const ls_bytes *fields);
void ls_games_feed_take_end(ls_shard *shard, const ls_bytes *fields);

/* Withdraws all other relays' games, and reads the feed from its start. */
void ls_games_feed_start_over(ls_shard *shard);

#endif
