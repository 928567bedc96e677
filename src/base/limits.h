/* Every fixed limit of the protocol, the relay and the client. Those that a game sees are in
 * <lockstep/api.h>; those that an operator sets are in relay/settings.h. */
#ifndef LS_BASE_LIMITS_H
#define LS_BASE_LIMITS_H

#include "base/numbers.h"

/* ---- Wire ---- */
#define LS_REPLAY_WINDOW 1024                    /* packets of reordering that are tolerated */
#define LS_PACKET_ARENA_SIZE (16 * LS_KIB)       /* memory for decoding one datagram */
#define LS_STREAM_INITIAL_WINDOW (20 * LS_KIB)   /* before the first ack */
#define LS_STREAM_RANGES_MAX 32                  /* separate runs of bytes held beyond a gap */
#define LS_STREAM_SEGMENTS_MAX 1024              /* unacknowledged runs of bytes */
#define LS_STREAM_OFFSET_MAX (UINT64_C(1) << 53) /* exact in JavaScript */
#define LS_CONTROL_WINDOW LS_STREAM_INITIAL_WINDOW
#define LS_INPUT_WINDOW (64 * LS_KIB) /* a player's queue on the server */
#define LS_LOG_WINDOW (4 * LS_MIB)    /* frames held by a client; the largest frame is about 2.3 MiB */
#define LS_SNAPSHOT_FRAMING_MAX (256 * LS_KIB) /* beside its data: the Start record, and counts */
#define LS_DETAIL_MAX 200                      /* bytes of a refusal's phrase */
#define LS_PASS_MAX 160                        /* bytes that lead from a search's answer into its room */
#define LS_REFERENCE_MAX 256                   /* bytes of an input that the next is compressed against */
#define LS_COMPRESSED_INPUTS_MAX 1024          /* what a compressed frame may expand to */
#define LS_COMPRESSED_DATA_MAX (16 * LS_KIB)

/* ---- Secrets ---- */
#define LS_SECRET_MIN 32
#define LS_SECRET_MAX 1024
#define LS_TOKEN_SECRETS_MAX 4 /* each costs a failed handshake one more attempt */

/* ---- The state folder ---- */
#define LS_STEM_SIZE 96 /* the name of a match's files, without a suffix */

/* ---- Verifiers ---- */
#define LS_ARGUMENTS_SIZE 1024
#define LS_ARGUMENTS_MAX 32

/* ---- Relay: connections ---- */
#define LS_WORKERS_MAX 64
#define LS_COOKIE_EPOCH_NS (30 * LS_SECOND) /* a cookie is valid for one or two epochs */
#define LS_UNCLAIMED_MAX 4096               /* connections not yet joined; the oldest is evicted */
#define LS_UNCLAIMED_LIFE_NS (15 * LS_SECOND)
#define LS_HANDSHAKE_QUEUE_NS (250 * LS_MS) /* the longest wait for the handshake budget */
#define LS_REFUSALS_PER_SECOND 10000        /* unencrypted refusals, server-wide */
#define LS_PACKETS_PER_SECOND 5000         /* from one connection; a status or a request counts as one more */
#define LS_PACKET_BURST_NS (200 * LS_MS)   /* the burst allowed above that rate */
#define LS_BACKLOG_BANDWIDTH (24 * LS_MIB) /* bytes a second, for all who are catching up together */
#define LS_CLOCK_SPACING_NS (250 * LS_MS)

/* ---- Relay: matches ---- */
#define LS_STALL_NS (250 * LS_MS)   /* a tick this late restarts the schedule */
#define LS_AIM_MAX_NS (500 * LS_MS) /* the longest that an input is held for its frame */
#define LS_DRAIN_NS LS_MS           /* a tick's wait for datagrams already in the kernel */
#define LS_FRAME_EVENTS_MAX (4 * LOCKSTEP_SEATS_MAX)
#define LS_FRAME_BUDGET_INPUTS_MAX 256
#define LS_SPECTATORS_MAX 1000
#define LS_SERVER_INPUTS_MAX 256 /* waiting for a frame, within LS_INPUT_WINDOW bytes */
/* Rate limits on reconnects, new members and changes of speed, each of which costs a checkpoint on the
 * disk. */
#define LS_CHANGE_SPACING_NS (500 * LS_MS)
#define LS_CHANGE_BURST_NS (10 * LS_SECOND)
#define LS_BANS_MAX 256                     /* kicked players remembered by one match */
#define LS_SPENT_ROOM_S (24 * 3600)         /* a used token room stays closed at least this long */
#define LS_MESSAGE_BURST_NS (2 * LS_SECOND) /* the burst allowed above the room's rate */
#define LS_MESSAGE_QUEUE_MAX (16 * LS_KIB)  /* unacknowledged by one member; more is dropped */

/* ---- Relay: matchmaking ---- */
#define LS_CODE_LENGTH 6
#define LS_ROOM_SUFFIX_LENGTH 12             /* the random part of the name of a queue's room */
#define LS_QUEUE_GRACE_NS (10 * LS_SECOND)   /* a queue's start_timeout, unless it sets one */
#define LS_HOLD_NS (5 * LS_SECOND)           /* a seat is kept this long for a player who was sent there */
#define LS_PASS_LIFE_S 60                    /* how long an answer's pass leads into its room */
#define LS_GUESS_SPACING_NS (10 * LS_SECOND) /* between one address's wrong codes, after a burst */
#define LS_GUESS_BURST_NS (90 * LS_SECOND)
#define LS_PAGE_SCAN_MAX 512 /* open games that are looked at for one page of the list */

/* ---- Relay: hashes and snapshots ---- */
#define LS_BALLOT_WAIT_NS (3 * LS_SECOND)   /* from a frame's first hash to the vote */
#define LS_REFEREE_WAIT_NS (15 * LS_SECOND) /* the same, if a dispute awaits the referee */
#define LS_BALLOT_KEEP_S 20                 /* how late a hash may be and still count */
#define LS_BALLOTS_MAX 1024
#define LS_DESYNC_NOTICE_NS LS_MINUTE /* between a match's desync notices, after a burst */
#define LS_DESYNC_BURST_NS (10 * LS_MINUTE)
#define LS_EVIDENCE_WAIT_NS (3 * LS_SECOND) /* a kick's or end's wait for desync snapshots */
#define LS_EVIDENCE_MIB_NS LS_MINUTE        /* the server saves a MiB of desync snapshots in this time */
#define LS_EVIDENCE_BURST_NS LS_HOUR
#define LS_SNAPSHOT_OFFER_NS (5 * LS_MINUTE) /* a member's time to download and answer one */
#define LS_REJECTION_SPACING_NS LS_MINUTE /* between rejections, after a burst of LS_SNAPSHOT_SOURCES_MAX */
#define LS_SNAPSHOT_SOURCES_MAX 3         /* snapshot uploaders tried for one member */

/* ---- Relay: the disk ---- */
#define LS_SEEK_SPACING (32 * LS_KIB)      /* bytes of log between two entries of the seek index */
#define LS_TAIL_SIZE (64 * LS_KIB)         /* the newest bytes of a recorded log that stay in memory */
#define LS_WAL_SYNC_NS LS_SECOND           /* between syncs of a write-ahead log: what a power cut can take */
#define LS_WAL_APPLY_NS (5 * LS_SECOND)    /* between copies from it into replays and state files */
#define LS_WAL_SEGMENT_NS (30 * LS_SECOND) /* a segment of it takes appends for this long */
#define LS_WAL_SEGMENT_SIZE (64 * LS_MIB)  /* or up to this size */
#define LS_WAL_OVERDUE_NS (10 * LS_SECOND) /* one file that refuses writes for this long is left behind */
#define LS_WAL_STUCK_NS (3 * LS_SECOND)    /* a disk that hangs or fails for this long cannot record */

/* ---- A cluster ---- */
#define LS_RELAY_ADDRESS_MAX 200             /* bytes of an advertised address, or URL */
#define LS_RELAYS_MAX 4                      /* other relays that a client is told of */
#define LS_COPY_MAX (64 * LS_MIB)            /* a match with a larger replay is no longer copied */
#define LS_DELIVERY_WAIT_NS (10 * LS_MINUTE) /* Redis keeps an ended match this long for its webhook */
/* The most bytes of a replay in one exchange with Redis, and in memory while Redis is behind. */
#define LS_COPY_PIECE_SIZE (256 * LS_KIB)

/* ---- Client ---- */
#define LS_SILENCE_NS (500 * LS_MS)    /* silence for this long starts a resume */
#define LS_NEW_PATH_NS (2 * LS_SECOND) /* without an ack (plus two RTTs) before trying a new port */
#define LS_DEAD_NS (5 * LS_SECOND)     /* silence before an unencrypted refusal is believed */
#define LS_HANDSHAKE_RETRY_NS (200 * LS_MS)
#define LS_RELIABLE_RETRY_NS LS_SECOND  /* the same on a reliable path, where only a busy server drops one */
#define LS_INPUT_SPACING_NS (4 * LS_MS) /* the least time between datagrams sent for inputs */
#define LS_SEARCH_RETRIES_MAX 8         /* refusals in a row, after which a quick match gives up */
#define LS_FAREWELL_NS LS_SECOND        /* the wait (plus two RTTs) for the server to confirm a leave */

#endif
