/* Asks the store where a room is. Everybody who asks for one room or match shares an entry. If the answer is
 * that this node is the match's heir, the entry also gathers the copy. */
#ifndef LS_RELAY_CLUSTER_INQUIRIES_H
#define LS_RELAY_CLUSTER_INQUIRIES_H

#include "relay/cluster/node.h"

/* A match as the store has it. */
typedef struct ls_inheritance {
    uint8_t match_id[LOCKSTEP_MATCH_ID_SIZE];
    ls_stamp stamp;
    uint64_t epoch;
    char name[LS_STEM_SIZE];
    ls_bytes state;
    ls_buffer replay;
} ls_inheritance;

/* See ls_shard_locate(). */
ls_whereabouts ls_inquire(ls_shard *shard, ls_inquiry *inquiry);

/* Adds the open questions to the request. */
void ls_inquiries_ask(ls_shard *shard);

/* Each takes the fields of a reply's record. The second gives true when a whole copy has arrived, and the
 * caller then frees its replay. */
void ls_inquiries_take_answer(ls_shard *shard, const ls_bytes *fields);
bool ls_inquiries_take_piece(ls_shard *shard, const ls_bytes *fields, ls_inheritance *whole);
void ls_inquiries_take_orphan(ls_shard *shard, const ls_bytes *fields);

void ls_inquiries_free(ls_shard *shard);

#endif
