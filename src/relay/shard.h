/* A shard is one worker's rooms, as a state machine. Datagrams and time go in. Datagrams, notices, jobs for
 * the disk and a deadline come out. It does no I/O, reads no clock and belongs to one thread. */
#ifndef LS_RELAY_SHARD_H
#define LS_RELAY_SHARD_H

#include <stdatomic.h>

#include "crypto/random.h"
#include "log/recovery.h"
#include "match/ballots.h"
#include "matchmaker/matchmaker.h"
#include "relay/counters.h"
#include "relay/settings.h"
#include "transport/datagram.h"
#include "transport/messages.h"

typedef struct ls_shard ls_shard;

/* In place of a UDP socket's index: the path is a WebSocket, which loses and reorders nothing while it lasts.
 */
#define LS_SOCKET_STREAM UINT16_MAX

/* Both ends of a datagram. IPv4 addresses are mapped into IPv6. It has no padding, so it compares as bytes.
 */
typedef struct ls_path {
    uint8_t remote[16];
    uint8_t local[16];
    uint32_t scope; /* the interface of a link-local address, or the number of a WebSocket */
    uint16_t remote_port;
    uint16_t socket;
} ls_path;

typedef enum ls_notice_type {
    LS_NOTICE_REFUSED,
    LS_NOTICE_JOINED,
    LS_NOTICE_REJOINED, /* by a new connection */
    LS_NOTICE_MOVED,    /* to a new address */
    LS_NOTICE_DISCONNECTED,
    LS_NOTICE_RECONNECTED,
    LS_NOTICE_LEFT,
    LS_NOTICE_MATCH_RESTORED,
    LS_NOTICE_UNRECORDED,   /* `detail` says why */
    LS_NOTICE_UNCOPIED,     /* it has outgrown its copy in the cluster's store */
    LS_NOTICE_MATCH_MOVED,  /* to the relay in `detail` */
    LS_NOTICE_MATCH_TAKEN,  /* from the relay in `detail`, which may be empty */
    LS_NOTICE_MATCH_FENCED, /* another relay has taken it over */

    /* The rest may become webhooks. Each comes only once what it tells of would outlast a power cut. */
    LS_NOTICE_MATCH_STARTED,
    LS_NOTICE_MATCH_ENDED,
    /* Follows the end once the replay's file is whole, or at once if there is none. The match's state file
     * stays until ls_shard_acknowledge(), so that this notice comes again after a crash. */
    LS_NOTICE_MATCH_SETTLED,
    LS_NOTICE_MATCH_FAILED, /* also a lobby that was closed */
    LS_NOTICE_DESYNC,
    LS_NOTICE_COUNT
} ls_notice_type;

/* Something that an operator may want to know. What does not apply is NULL or 0. Texts are valid labels. */
typedef struct ls_notice {
    ls_notice_type type;
    const char *room;
    const uint8_t *match_id;
    const char *player;
    const char *platform;
    ls_role role;
    uint32_t seat;
    const ls_path *path;
    lockstep_reason reason;
    const char *detail;
    lockstep_end_cause cause;
    lockstep_outcome outcome; /* with a cause */
    const ls_desync *desync;
    const char *replay; /* the name of the match's files, once it has a replay */
    uint32_t frames;
    const ls_room_settings *settings; /* the match's own */
    ls_bytes start;                   /* its whole Start record, once it has one */
    ls_bytes end;                     /* when settled, its whole End record; empty if it was restored so */
    bool is_recorded;                 /* `replay` holds all of it so far, but for what a power cut took */
} ls_notice;

/* None of these may call the shard, or keep a pointer. */
typedef struct ls_shard_output {
    void *context;
    void (*send)(void *context, const ls_path *path, ls_bytes datagram);
    void (*notice)(void *context, const ls_notice *notice);
    /* Answer with ls_shard_complete(). False if the job could not even be queued. */
    bool (*submit)(void *context, const ls_job *job);
    /* Where to build the next datagram for this path, so that send() need not copy it. It may be NULL, or
     * give NULL. */
    uint8_t *(*send_buffer)(void *context, const ls_path *path);
} ls_shard_output;

/* The settings and the secrets must outlive the shard. NULL if out of memory. */
ls_shard *ls_shard_create(const ls_relay_settings *settings, const ls_secrets *secrets,
                          const uint8_t seed[LS_SEED_SIZE], ls_shard_output output);

/* What the shards of one server hold together. All zeros at first. */
typedef struct ls_occupancy {
    _Atomic uint64_t rooms;
    _Atomic uint64_t members;
} ls_occupancy;

/* A shard has the rooms whose route, divided by `count`, leaves `index`. Shards that admit at the same moment
 * may pass max_rooms or max_members by what each admits in that moment. */
typedef struct ls_partition {
    uint32_t index;
    uint32_t count;
    ls_occupancy *occupancy;
    ls_matchmaker *matchmaker; /* must outlive the shard; if NULL, the shard uses one of its own */
} ls_partition;

/* For one shard of several, before any other call. */
void ls_shard_set_partition(ls_shard *shard, ls_partition partition);

/* The thousandths of a core that the shard needs. Past max_load it opens no lobby. */
void ls_shard_set_load(ls_shard *shard, uint32_t load);

/* While the disk is full, the shard opens no lobby that would be recorded. */
void ls_shard_set_disk_full(ls_shard *shard, ls_instant now, bool is_full);

/* Sends nothing. Accepts NULL. */
void ls_shard_destroy(ls_shard *shard);

/* Optional: these datagrams are about to be received, so their memory is fetched together. */
void ls_shard_prefetch(const ls_shard *shard, const ls_bytes *datagrams, size_t count);

/* Never seals a frame, so that the caller can drain its sockets first. */
void ls_shard_receive(ls_shard *shard, ls_instant now, const ls_path *from, ls_bytes datagram);

/* Does all that is due. */
void ls_shard_run(ls_shard *shard, ls_instant now);

/* When ls_shard_run() next has work, or LS_NEVER. */
uint64_t ls_shard_deadline(const ls_shard *shard);

/* The job is as it was submitted, but that a read has its `data`. */
void ls_shard_complete(ls_shard *shard, ls_instant now, const ls_job *job, bool succeeded);

/* Answers LS_NOTICE_MATCH_SETTLED: what has to be done about the match no longer depends on its state file.
 */
void ls_shard_acknowledge(ls_shard *shard, const uint8_t match_id[LOCKSTEP_MATCH_ID_SIZE]);

/* Before the first datagram: each file of spent rooms, the oldest first, and then each saved match.
 * The first gives false if the file was damaged or is of a later release, or memory ran out; what could be
 * read is kept. */
bool ls_shard_restore_spent_rooms(ls_shard *shard, ls_instant now, ls_bytes file);
ls_restore_result ls_shard_restore(ls_shard *shard, ls_instant now, const ls_saved_match *saved);

/* Appends its spent rooms to their file, which it starts if that is empty. False if out of memory. */
bool ls_shard_export_spent_rooms(ls_shard *shard, ls_buffer *file);

/* Has all that the shard has logged so far put into its files and synced, and its write-ahead log deleted.
 * Go on running the shard and completing its jobs until the second function gives true. */
void ls_shard_flush(ls_shard *shard);
bool ls_shard_is_flushed(const ls_shard *shard);

/* Tells the members of unrecorded matches that the server stops, leaves recorded ones to be restored, and
 * flushes. From then on the shard does nothing but finish that flush. */
void ls_shard_stop(ls_shard *shard, ls_instant now);

ls_relay_counters ls_shard_counters(const ls_shard *shard);

#endif
