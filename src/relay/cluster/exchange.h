/* The shard's exchanges with the store, one at a time. Each confirms all that the write-ahead log had when it
 * left. Commits wait for that at the log's gate, unless the store misses the deadline: it is then "behind",
 * and the players' quorum alone keeps a match from forking until it has caught up. */
#ifndef LS_RELAY_CLUSTER_EXCHANGE_H
#define LS_RELAY_CLUSTER_EXCHANGE_H

#include "relay/cluster/node.h"

/* Each does nothing outside a cluster. The first starts an exchange if one is due, and watches the deadline.
 */
void ls_exchange_run(ls_shard *shard);
void ls_exchange_finish(ls_shard *shard, const ls_bytes *reply);
void ls_exchange_free(ls_shard *shard);

#endif
