/* The sending end of a stream: a cursor into a log that the caller owns, and the state of each segment (range
 * of bytes) sent from it. Broadcast, retransmission and catching up all use this one cursor.
 *
 * Bytes offered while the cursor is at the end of the log are "live": they leave at once, and are repeated
 * without waiting for a loss. All other bytes are "backlog", which the link paces. */
#ifndef LS_TRANSPORT_SENDER_H
#define LS_TRANSPORT_SENDER_H

#include "transport/packet_builder.h"

/* A segment leaves this much of a datagram free, so that it always fits beside a Claim or a Clock. */
#define LS_SEGMENT_MARGIN 112
#define LS_SEGMENT_MAX (LOCKSTEP_DATAGRAM_MAX - LS_SEGMENT_MARGIN)

/* What has happened since the oldest unacked segment became the oldest. */
typedef struct ls_stall {
    uint32_t packet;  /* the last packet that lost it */
    uint16_t losses;  /* how often it was lost while later packets arrived */
    uint16_t arrived; /* the size of the largest later segment that has arrived */
} ls_stall;

/* All zeros is a stream with nothing to send. */
typedef struct ls_sender {
    const ls_byte_log *log;
    uint32_t stream; /* its number on the wire */
    uint64_t acked;  /* the log must still hold everything from here on */
    uint64_t sent;
    uint64_t live_end;
    uint64_t end;   /* the end of the bytes offered so far */
    uint64_t limit; /* the end of the receiver's window */
    uint64_t paced_in_flight;
    uint32_t lost_count;
    ls_stall stall;
    ls_buffer segments; /* from `acked` to `sent` */
} ls_sender;

/* The datagram being filled. */
typedef struct ls_sending {
    ls_packet_builder *builder;
    uint64_t now_ns;
    uint32_t packet;
    bool paced; /* the bytes count against the pacer's window, and get no repeats */
} ls_sending;

/* Selects the segments that get another redundant copy. */
typedef struct ls_repeat_rule {
    uint32_t first_packet; /* of the round or the extra copy, in which no segment goes twice */
    uint8_t copies;        /* only segments that were sent fewer times than this */
} ls_repeat_rule;

void ls_sender_init(ls_sender *sender, uint32_t stream, const ls_byte_log *log, uint64_t offset);
void ls_sender_free(ls_sender *sender);

/* Allows the log to be sent up to `end`. */
void ls_sender_offer(ls_sender *sender, uint64_t end);

/* Takes back what was offered and not yet sent. */
void ls_sender_withdraw(ls_sender *sender);

/* Applies an ack. A segment that the ack does not cover is marked lost if its last copy was in or before
 * `latest_packet` and left before `sent_before_ns`. False if the ack covers bytes that were never sent. */
bool ls_sender_acknowledge(ls_sender *sender, const ls_pb_ack *ack, uint32_t latest_packet,
                           uint64_t sent_before_ns);

/* The retransmission time-out: marks segments lost by the same rule, without an ack. Looks only at the
 * segments that start within the oldest `size_max` unacked bytes. `latest_packet` is UINT32_MAX if the peer
 * has stopped acking. */
void ls_sender_expire(ls_sender *sender, uint32_t latest_packet, uint64_t sent_before_ns, size_t size_max);

/* Marks every unacked segment as lost. */
void ls_sender_expire_all(ls_sender *sender);

/* Whether every offered byte has been acked, as is true of most streams most of the time. */
static inline bool ls_sender_is_idle(const ls_sender *sender) {
    return sender->acked == sender->end;
}

bool ls_sender_has_new(const ls_sender *sender);
bool ls_sender_has_live(const ls_sender *sender);
bool ls_sender_has_repeat(const ls_sender *sender, const ls_repeat_rule *rule);

/* Each adds what fits to the datagram and returns its size in bytes. Only the first splits a segment that was
 * made for larger datagrams. */
size_t ls_sender_add_lost(ls_sender *sender, const ls_sending *sending);
size_t ls_sender_add_new(ls_sender *sender, const ls_sending *sending);
size_t ls_sender_add_repeats(ls_sender *sender, const ls_sending *sending, const ls_repeat_rule *rule);

/* If the receiver's window blocks the stream, adds an empty chunk, which the receiver must answer with an
 * ack. */
void ls_sender_add_probe(ls_sender *sender, const ls_sending *sending);

#endif
