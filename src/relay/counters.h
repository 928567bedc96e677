/* What a shard counts. */
#ifndef LS_RELAY_COUNTERS_H
#define LS_RELAY_COUNTERS_H

#include <lockstep/matchmaking.h>

#include "base/histogram.h"
#include "transport/datagram.h"

#define LS_END_CAUSE_COUNT (LOCKSTEP_END_OPERATOR + 1)
#define LS_WIRE_REASON_COUNT (LOCKSTEP_REASON_CLUSTER_UNAVAILABLE + 1)
#define LS_SEARCH_KIND_COUNT (LOCKSTEP_SEARCH_LIST + 1)

typedef struct ls_relay_counters {
    uint64_t received[LS_REJECT_COUNT]; /* datagrams, by what became of them */
    uint64_t sent;
    uint64_t received_bytes;
    uint64_t sent_bytes;
    uint64_t refused[LS_WIRE_REASON_COUNT]; /* joins */
    uint64_t started;                       /* matches */
    uint64_t ended[LS_END_CAUSE_COUNT];     /* 0 is for those that were cut off */
    uint64_t frames;
    uint64_t inputs;
    uint64_t stalls; /* ticks that came so late that their match set a new anchor */
    uint64_t desyncs;
    uint64_t unrecorded; /* matches whose recording was given up */
    uint64_t searches[LS_SEARCH_KIND_COUNT];
    uint64_t requeued; /* players who were sent to a fuller lobby */
    uint64_t moved;    /* matches that were handed to another relay */
    uint64_t taken;    /* matches that came from one, by a move or a takeover */
    uint64_t fenced;   /* matches that another relay turned out to have taken over */
    uint64_t store_failures;
    uint64_t takeovers; /* of `taken`, those that their owner did not hand over */

    ls_histogram input_lateness; /* frames from an input's client_frame to the frame that holds it */
    ls_histogram tick_lateness;  /* nanoseconds */
    ls_histogram round_trip;     /* nanoseconds; this and the losses take each player about once a second */
    ls_histogram loss_up;        /* thousandths */
    ls_histogram loss_down;

    /* The rest are present counts. */
    uint64_t rooms; /* lobbies and running matches */
    uint64_t lobbies;
    uint64_t members;    /* of those */
    uint64_t spectators; /* of the members */
    uint64_t places;     /* members of ended matches too: what max_members limits */
    uint64_t waiting;    /* players in the lobbies that strangers may join */
    uint64_t connections;
    uint64_t backlog_size;   /* bytes of the write-ahead log that are not yet in their files */
    uint64_t exposed_size;   /* bytes that members may have seen, and that the kernel does not have yet */
    uint64_t stuck_workers;  /* 1 if the write-ahead log gets nowhere */
    uint64_t copy_lag_size;  /* bytes of matches that the cluster's store lacks */
    uint64_t behind_workers; /* 1 if frames do not wait for that store */
} ls_relay_counters;

extern const ls_bounds ls_input_lateness_bounds;
extern const ls_bounds ls_tick_lateness_bounds;
extern const ls_bounds ls_round_trip_bounds;
extern const ls_bounds ls_loss_bounds;

void ls_counters_merge(ls_relay_counters *into, const ls_relay_counters *from);

#endif
