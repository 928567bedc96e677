/* Reliable streams over one channel, the same at both ends. A link decides when a datagram leaves and what is
 * in it.
 *
 * Sending goes in rounds. A round is one datagram with acks, retransmissions, new bytes, and repeats:
 * redundant copies of recent bytes, sent without waiting for a loss. More datagrams follow only if live bytes
 * (see sender.h) or their repeats did not fit. The owner starts a round with each tick or input, and the link
 * starts one itself after `max_ack_delay_ns`. Between rounds the link sends extra copies, on a lossy path,
 * and the backlog, as fast as the pacer allows.
 *
 * A reliable path, such as a WebSocket, keeps order and loses a datagram only when a queue at either end is
 * full. Silence on it means a stall, so bytes are retransmitted only once a later packet has been acked
 * without them.
 *
 * A black hole is a path that silently drops large datagrams. While nothing is acked, the link sends a small
 * probe now and then. If the probes arrive and large datagrams do not, it halves the size of its datagrams.
 */
#ifndef LS_TRANSPORT_LINK_H
#define LS_TRANSPORT_LINK_H

#include "transport/pacer.h"
#include "transport/receiver.h"
#include "transport/sender.h"

typedef struct ls_link {
    ls_channel *channel;
    ls_sender senders[LS_STREAM_COUNT];
    ls_receiver *receivers[LS_STREAM_COUNT]; /* not owned: a client's outlive its connections */
    uint8_t acks_owed[LS_STREAM_COUNT];
    uint8_t game_acks;                  /* sent for the game's stream; at 0 the next one has the window */
    bool has_received[LS_STREAM_COUNT]; /* whether a chunk has arrived on this connection */
    ls_pacer pacer;
    ls_budget *shared_backlog; /* one backlog budget for all of the owner's links; may be NULL */
    uint64_t backlog_turn_ns;  /* when `shared_backlog` next lets this link send */

    bool is_reliable; /* set after ls_link_init(); change with ls_link_move() */
    bool is_moving;   /* the latest packet came from a new address, so repairs wait for ls_link_move() */
    bool is_compact;  /* the peer reads a packet's short forms: it has said so, or sent one */

    uint64_t max_ack_delay_ns; /* how long an ack or a repeat waits for a packet that leaves anyway */
    uint64_t heard_ns;
    uint64_t acked_ns;     /* when the peer last reported a new packet */
    uint64_t small_ns;     /* when a datagram last left that passes any path */
    uint64_t datagram_max; /* lowered for a black hole, until the path changes */
    uint64_t round_ns;     /* when the last round started */
    uint64_t round_due_ns; /* when the next round must start, not counting keep-alives */
    uint64_t extra_due_ns;
    uint8_t extras_left;
    uint64_t unacknowledged_size; /* new bytes received since the last round */

    ls_repeat_rule repeat;
    uint64_t repeat_allowance; /* bytes of repeats for which this round may still send more datagrams */
    uint64_t live_size;        /* live bytes in the last round that had any */
    bool is_blocked; /* the latest datagram had no space for the due bytes, which now wait for a round */
    bool round_has_live;

    ls_estimator estimator; /* last, since most of it is a ring that is seldom in the cache */
} ls_link;

/* The owner then sets up `senders` and `receivers`. */
void ls_link_init(ls_link *link, ls_channel *channel, uint64_t now_ns, uint64_t max_bandwidth);
void ls_link_free(ls_link *link);

/* Sets how often the owner or the peer will start a round, or 0 for never. The max ack delay follows it. */
void ls_link_set_period(ls_link *link, uint64_t period_ns);

/* Makes the next round start no later than the given time. */
void ls_link_wake(ls_link *link, uint64_t when_ns);

/* Allows a stream to be sent up to `end`, and starts a round if that adds bytes. */
void ls_link_offer(ls_link *link, uint64_t now_ns, ls_stream stream, uint64_t end);

/* Like ls_link_offer() for bytes that are not urgent: they are all paced, and start no round. */
void ls_link_offer_backlog(ls_link *link, ls_stream stream, uint64_t end);

/* Call when the path works again after a silence. Starts a round, and retransmits the oldest unacked
 * bytes. */
void ls_link_revive(ls_link *link, uint64_t now_ns);

/* Call when the path has changed. Starts a round, and retransmits all unacked bytes. */
void ls_link_move(ls_link *link, uint64_t now_ns, bool is_reliable);

/* Takes a decrypted packet. False if it acknowledges bytes that were never sent. */
bool ls_link_accept(ls_link *link, uint64_t now_ns, const ls_pb_packet *packet);

/* When the next datagram should leave. */
uint64_t ls_link_due(const ls_link *link);

/* Whether ls_link_due() has been reached. Cheaper than that call when the answer is yes. */
bool ls_link_is_due(const ls_link *link, uint64_t now_ns);

/* Call when the link is due. Adds acks and chunks to the builder's packet, encrypts it, and returns the
 * datagram's size as ls_channel_encrypt() does. */
size_t ls_link_transmit(ls_link *link, uint64_t now_ns, ls_packet_builder *builder,
                        uint8_t out[LOCKSTEP_DATAGRAM_MAX]);

/* May be called at any time. Encrypts the builder's packet with no chunks, and with acks if they fit. Returns
 * 0 if the datagram would exceed `size_max` even without them. */
size_t ls_link_transmit_acks(ls_link *link, uint64_t now_ns, ls_packet_builder *builder, size_t size_max,
                             uint8_t out[LOCKSTEP_DATAGRAM_MAX]);

#endif
