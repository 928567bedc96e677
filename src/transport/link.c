#include "transport/link.h"

#define ACK_DELAY_IDLE_NS (50 * LS_MS)
#define ACK_DELAY_MIN_NS (20 * LS_MS)
#define ACK_DELAY_MAX_NS (200 * LS_MS)
#define KEEP_ALIVE_NS (100 * LS_MS)
#define QUIET_NS LS_SECOND /* a peer that has been silent this long gets only keep-alives */
#define EXTRA_SPACING_NS (8 * LS_MS)
#define TIMEOUT_UNKNOWN_NS LS_SECOND
#define ACK_COPIES 3
#define PROMPT_ACK_SIZE (2 * LS_SEGMENT_MAX) /* ack at once: the peer's backlog waits for our acks */
#define REPEAT_ALLOWANCE_MAX (4 * LS_SEGMENT_MAX)
#define SMALL_DATAGRAM (LOCKSTEP_DATAGRAM_MAX / 4)
#define PROBE_SPACING_NS (LS_SILENCE_NS / 2) /* so that the peer does not start a resume */
#define SILENT_REPAIR_SIZE 64
#define BLACK_HOLE_LOSSES 3
/* While the game's stream has only small chunks, one in this many of its acks carries the window. */
#define WINDOW_SPACING 8
#define BULK_CHUNK_SIZE 512

/* Why the next datagram leaves, in order of priority. */
typedef enum purpose {
    ROUND,
    OVERFLOW_OF_ROUND,
    EXTRA_COPY,
    PROBE,
    BACKLOG,
    PURPOSE_COUNT
} purpose;

void ls_link_init(ls_link *link, ls_channel *channel, uint64_t now_ns, uint64_t max_bandwidth) {
    *link = (ls_link){
        .channel = channel,
        .max_ack_delay_ns = ACK_DELAY_IDLE_NS,
        .heard_ns = now_ns,
        .acked_ns = now_ns,
        .datagram_max = LOCKSTEP_DATAGRAM_MAX,
        .round_ns = now_ns,
        .round_due_ns = now_ns,
    };
    ls_estimator_init(&link->estimator);
    ls_pacer_init(&link->pacer, max_bandwidth);
}

void ls_link_free(ls_link *link) {
    for (size_t i = 0; i < LS_STREAM_COUNT; i++) {
        ls_sender_free(&link->senders[i]);
    }
}

void ls_link_set_period(ls_link *link, uint64_t period_ns) {
    link->max_ack_delay_ns =
        period_ns ? ls_clamp(period_ns * 3 / 2, ACK_DELAY_MIN_NS, ACK_DELAY_MAX_NS) : ACK_DELAY_IDLE_NS;
}

void ls_link_wake(ls_link *link, uint64_t when_ns) {
    link->round_due_ns = ls_min(link->round_due_ns, when_ns);
}

void ls_link_offer(ls_link *link, uint64_t now_ns, ls_stream stream, uint64_t end) {
    ls_sender *sender = &link->senders[stream];
    if (end > sender->end) {
        ls_sender_offer(sender, end);
        ls_link_wake(link, now_ns);
    }
}

void ls_link_offer_backlog(ls_link *link, ls_stream stream, uint64_t end) {
    link->senders[stream].end = ls_max(link->senders[stream].end, end);
}

void ls_link_revive(ls_link *link, uint64_t now_ns) {
    link->heard_ns = now_ns;
    ls_link_wake(link, now_ns);
    for (size_t i = 0; i < LS_STREAM_COUNT && !link->is_reliable; i++) {
        ls_sender_expire(&link->senders[i], UINT32_MAX, LS_NEVER, LS_SEGMENT_MAX);
    }
}

static void owe_ack(ls_link *link, size_t index) {
    link->acks_owed[index] = !link->has_received[index] ? 0 : link->is_reliable ? 1 : ACK_COPIES;
}

void ls_link_move(ls_link *link, uint64_t now_ns, bool is_reliable) {
    link->is_reliable = is_reliable;
    link->extras_left = 0;
    link->heard_ns = link->acked_ns = now_ns;
    link->datagram_max = LOCKSTEP_DATAGRAM_MAX;
    ls_link_wake(link, now_ns);
    ls_estimator_forget_min_rtt(&link->estimator);
    for (size_t i = 0; i < LS_STREAM_COUNT; i++) {
        ls_sender_expire_all(&link->senders[i]);
        owe_ack(link, i);
    }
}

/* ---- Receiving ---- */

static bool accept_ack(ls_link *link, const ls_pb_ack *ack, uint32_t latest_packet, uint64_t sent_before_ns) {
    uint32_t index = ack->stream % LS_STREAM_STRIDE;
    return index >= LS_STREAM_COUNT || link->senders[index].stream != ack->stream ||
           ls_sender_acknowledge(&link->senders[index], ack, latest_packet, sent_before_ns);
}

static bool accept_acks(ls_link *link, uint64_t now_ns, const ls_pb_packet *packet) {
    const ls_estimator *estimator = &link->estimator;
    /* Allow for reordering: a packet that a later one overtook is lost only after a little more than one
     * RTT. */
    uint64_t grace_ns = estimator->round_trip_ns + ls_max(2 * estimator->jitter_ns, LS_MS);
    uint64_t sent_before_ns = link->is_moving     ? 0
                              : link->is_reliable ? LS_NEVER
                                                  : ls_excess(now_ns, grace_ns);
    ls_pb_ack short_ack = {.stream = LS_STREAM_GAME, .received = packet->game_received};
    bool is_possible =
        !short_ack.received || accept_ack(link, &short_ack, packet->latest_packet, sent_before_ns);
    for (size_t i = 0; is_possible && i < packet->n_receipts; i++) {
        is_possible = accept_ack(link, packet->receipts[i], packet->latest_packet, sent_before_ns);
    }
    return is_possible;
}

static void accept_chunk(ls_link *link, uint64_t now_ns, uint32_t stream, uint64_t offset, ls_bytes data) {
    uint32_t index = stream % LS_STREAM_STRIDE;
    ls_receiver *receiver = index < LS_STREAM_COUNT ? link->receivers[index] : NULL;
    if (!receiver || receiver->restarts != stream / LS_STREAM_STRIDE) {
        return;
    }
    uint64_t received = receiver->received;
    if (ls_receiver_add(receiver, offset, data)) {
        link->unacknowledged_size += offset + data.size - ls_max(offset, received);
    }
    link->has_received[index] = true;
    if (data.size == 0 || data.size >= BULK_CHUNK_SIZE) {
        link->game_acks = 0; /* the peer is at the end of the window, or may soon be */
    }
    owe_ack(link, index);
    ls_link_wake(link,
                 link->unacknowledged_size >= PROMPT_ACK_SIZE ? now_ns : now_ns + link->max_ack_delay_ns);
}

static void accept_chunks(ls_link *link, uint64_t now_ns, const ls_pb_packet *packet) {
    if (packet->game_data.len > 0) {
        accept_chunk(link, now_ns, LS_STREAM_GAME, packet->game_offset, ls_bytes_of(packet->game_data));
    }
    for (size_t i = 0; i < packet->n_chunks; i++) {
        const ls_pb_chunk *chunk = packet->chunks[i];
        accept_chunk(link, now_ns, chunk->stream, chunk->offset, ls_bytes_of(chunk->data));
    }
}

bool ls_link_accept(ls_link *link, uint64_t now_ns, const ls_pb_packet *packet) {
    bool ends_silence = now_ns - link->heard_ns >= LS_SILENCE_NS;
    bool is_short = packet->latest_packet > 0 && packet->packets_received == 0;
    ls_packet_report report = {
        .latest = packet->latest_packet,
        .received = is_short ? packet->latest_packet - packet->packets_missing : packet->packets_received,
        .delay_us = packet->ack_delay_us,
        .peer_us = packet->clock ? packet->clock->monotonic_us : 0,
    };
    link->is_compact |= is_short;
    link->heard_ns = now_ns;
    ls_loss_update(&link->estimator.loss_in, link->channel->latest_received, link->channel->received_count);
    link->acked_ns = packet->latest_packet > link->estimator.loss_out.latest ? now_ns : link->acked_ns;
    uint64_t round_trip_ns = ls_estimator_acknowledged(&link->estimator, now_ns, report);
    if (round_trip_ns > 0) {
        ls_pacer_observe(&link->pacer, &link->estimator, now_ns, round_trip_ns);
    }
    accept_chunks(link, now_ns, packet);
    bool is_possible = accept_acks(link, now_ns, packet);
    if (ends_silence) {
        ls_link_revive(link, now_ns);
    }
    return is_possible;
}

/* ---- Deciding when to send ---- */

static bool any_repeat(const ls_link *link, uint32_t first_packet) {
    ls_repeat_rule rule = {first_packet, link->repeat.copies};
    for (size_t i = 0; i < LS_STREAM_COUNT; i++) {
        if (!ls_sender_is_idle(&link->senders[i]) && ls_sender_has_repeat(&link->senders[i], &rule)) {
            return true;
        }
    }
    return false;
}

static bool window_open(const ls_link *link) {
    uint64_t in_flight = 0;
    for (size_t i = 0; i < LS_STREAM_COUNT; i++) {
        in_flight += link->senders[i].paced_in_flight;
    }
    return in_flight < link->pacer.window;
}

static bool is_peer_quiet(const ls_link *link) {
    return link->round_ns >= link->heard_ns + QUIET_NS;
}

static bool is_unacked_for_long(const ls_link *link, uint64_t now_ns) {
    return now_ns >= link->acked_ns + LS_SILENCE_NS;
}

/* Rounds are further apart while the path has a long queue or sends no acks, because headers are then most of
 * the traffic. */
static uint64_t next_round_ns(const ls_link *link, uint64_t wanted_ns) {
    bool is_stalled = is_unacked_for_long(link, link->round_ns) && link->heard_ns < link->round_ns;
    return ls_max(wanted_ns,
                  link->round_ns + (is_stalled ? KEEP_ALIVE_NS : link->pacer.congestion.spacing_ns));
}

static void plan(const ls_link *link, uint64_t due_ns[PURPOSE_COUNT]) {
    due_ns[ROUND] = link->round_ns + ls_max(KEEP_ALIVE_NS, link->max_ack_delay_ns);
    due_ns[OVERFLOW_OF_ROUND] = due_ns[EXTRA_COPY] = due_ns[BACKLOG] = LS_NEVER;
    due_ns[PROBE] = link->is_reliable ? LS_NEVER : ls_max(link->acked_ns, link->small_ns) + PROBE_SPACING_NS;
    if (is_peer_quiet(link)) {
        return;
    }
    due_ns[ROUND] = ls_min(due_ns[ROUND], next_round_ns(link, link->round_due_ns));
    if (any_repeat(link, UINT32_MAX)) {
        due_ns[EXTRA_COPY] = link->extras_left > 0 ? link->extra_due_ns : LS_NEVER;
        due_ns[ROUND] = ls_min(due_ns[ROUND], next_round_ns(link, link->round_ns + link->max_ack_delay_ns));
    }
    if (link->is_blocked) {
        return;
    }
    if (link->repeat_allowance > 0 && any_repeat(link, link->repeat.first_packet)) {
        due_ns[OVERFLOW_OF_ROUND] = link->round_ns;
    }
    for (size_t i = 0; i < LS_STREAM_COUNT; i++) {
        const ls_sender *sender = &link->senders[i];
        if (ls_sender_is_idle(sender)) {
            continue;
        }
        if (ls_sender_has_live(sender)) {
            due_ns[OVERFLOW_OF_ROUND] = ls_min(due_ns[OVERFLOW_OF_ROUND], next_round_ns(link, 0));
        } else if (sender->lost_count > 0 || (ls_sender_has_new(sender) && window_open(link))) {
            due_ns[BACKLOG] =
                ls_max(ls_pacer_pace_open_at(&link->pacer, &link->estimator), link->backlog_turn_ns);
        }
    }
}

uint64_t ls_link_due(const ls_link *link) {
    uint64_t due_ns[PURPOSE_COUNT];
    plan(link, due_ns);
    uint64_t earliest_ns = LS_NEVER;
    for (size_t i = 0; i < PURPOSE_COUNT; i++) {
        earliest_ns = ls_min(earliest_ns, due_ns[i]);
    }
    return ls_max(earliest_ns, ls_pacer_cap_open_at(&link->pacer));
}

/* The common case, which is decided without calling plan(). */
static bool is_round_asked_for(const ls_link *link, uint64_t now_ns) {
    return next_round_ns(link, link->round_due_ns) <= now_ns && !is_peer_quiet(link);
}

bool ls_link_is_due(const ls_link *link, uint64_t now_ns) {
    return (is_round_asked_for(link, now_ns) ? ls_pacer_cap_open_at(&link->pacer) : ls_link_due(link)) <=
           now_ns;
}

static purpose choose_purpose(const ls_link *link, uint64_t now_ns) {
    purpose why = ROUND;
    if (!is_round_asked_for(link, now_ns)) {
        uint64_t due_ns[PURPOSE_COUNT];
        plan(link, due_ns);
        while (why < BACKLOG && due_ns[why] > now_ns) {
            why++;
        }
    }
    return why;
}

/* ---- Sending ---- */

static void add_acks(ls_link *link, uint64_t now_ns, ls_packet_builder *builder) {
    const ls_channel *channel = link->channel;
    if (channel->latest_received > 0) {
        builder->packet.latest_packet = channel->latest_received;
        builder->packet.packets_received = link->is_compact ? 0 : channel->received_count;
        builder->packet.packets_missing =
            link->is_compact ? channel->latest_received - channel->received_count : 0;
        builder->packet.ack_delay_us = ls_saturate32((now_ns - channel->latest_received_ns) / LS_US);
    }
    for (ls_stream stream = 0; stream < LS_STREAM_COUNT; stream++) {
        const ls_receiver *receiver = link->receivers[stream];
        if (receiver && link->acks_owed[stream] > 0) {
            ls_pb_ack *ack = ls_packet_builder_add_ack(builder, stream);
            link->acks_owed[stream]--;
            ack->stream += receiver->restarts * LS_STREAM_STRIDE;
            ls_receiver_describe(receiver, ack);
            if (stream == LS_STREAM_GAME && link->game_acks++ % WINDOW_SPACING != 0) {
                ack->window = 0;
            }
        }
    }
}

static ls_redundancy redundancy(const ls_link *link, uint64_t now_ns) {
    /* Without acks the path is down or stalled, and copies would only lengthen the queue that follows. */
    return link->is_reliable || is_unacked_for_long(link, now_ns)
               ? (ls_redundancy){.copies = 1}
               : ls_pacer_redundancy(&link->pacer, &link->estimator, now_ns, link->live_size);
}

static void allow_repeats(ls_link *link, uint8_t copies) {
    link->repeat = (ls_repeat_rule){link->channel->last_sent + 1, copies};
    link->repeat_allowance = ls_min(2 * link->live_size, REPEAT_ALLOWANCE_MAX);
}

static void start_round(ls_link *link, uint64_t now_ns) {
    const ls_estimator *estimator = &link->estimator;
    uint64_t timeout_ns = estimator->round_trip_ns ? estimator->round_trip_ns + 4 * estimator->jitter_ns +
                                                         link->max_ack_delay_ns + ACK_DELAY_MIN_NS
                                                   : TIMEOUT_UNKNOWN_NS;
    /* While acks still advance, a packet numbered above the latest is in a queue and not lost, however old.
     * Once acks stop, each round retransmits the oldest few bytes. More would lengthen the queue after the
     * outage. With fewer, a datagram from a new address would be smaller than the server's path challenge,
     * which the server could then not send. */
    bool is_silent = is_unacked_for_long(link, now_ns) && !link->is_reliable;
    for (size_t i = 0; i < LS_STREAM_COUNT; i++) {
        if (is_silent) {
            ls_sender_expire(&link->senders[i], UINT32_MAX, LS_NEVER, SILENT_REPAIR_SIZE);
        } else if (!ls_sender_is_idle(&link->senders[i])) {
            ls_sender_expire(&link->senders[i], estimator->loss_out.latest, ls_excess(now_ns, timeout_ns),
                             LS_SEGMENT_MAX);
        }
    }
    allow_repeats(link, redundancy(link, now_ns).copies);
    link->round_ns = now_ns;
    link->round_due_ns = LS_NEVER;
    link->round_has_live = false;
    link->unacknowledged_size = 0;
}

static void start_extra_copy(ls_link *link, uint64_t now_ns) {
    allow_repeats(link, link->repeat.copies);
    link->extras_left--;
    link->extra_due_ns = now_ns + EXTRA_SPACING_NS;
}

static void detect_black_hole(ls_link *link, ls_stall *stall) {
    if (stall->losses < BLACK_HOLE_LOSSES) {
        return;
    }
    uint64_t half = link->datagram_max / 2;
    if (!link->is_reliable && half >= SMALL_DATAGRAM &&
        stall->arrived < link->datagram_max - LS_SEGMENT_MARGIN &&
        ls_estimator_sent_size(&link->estimator, stall->packet) > half + LS_IP_OVERHEAD) {
        link->datagram_max = half;
        for (size_t i = 0; i < LS_STREAM_COUNT; i++) {
            ls_sender_expire_all(&link->senders[i]);
            link->senders[i].stall = (ls_stall){0};
        }
    }
    *stall = (ls_stall){0};
}

static void note_live(ls_link *link, uint64_t now_ns, size_t size) {
    link->live_size = (link->round_has_live ? link->live_size : 0) + size;
    link->round_has_live = true;
    link->extras_left = redundancy(link, now_ns).extras;
    link->extra_due_ns = now_ns + EXTRA_SPACING_NS;
}

/* Returns the bytes that were retransmitted, which count against the pacing budget. */
static size_t fill_round(ls_link *link, const ls_sending *sending) {
    bool may_repair = ls_pacer_pace_open_at(&link->pacer, &link->estimator) <= sending->now_ns;
    size_t repaired = 0;
    for (size_t i = 0; i < LS_STREAM_COUNT; i++) {
        ls_sender *sender = &link->senders[i];
        if (ls_sender_is_idle(sender)) {
            continue;
        }
        repaired += may_repair ? ls_sender_add_lost(sender, sending) : 0;
        if (ls_sender_has_live(sender)) {
            note_live(link, sending->now_ns, ls_sender_add_new(sender, sending));
        }
        ls_sender_add_probe(sender, sending);
    }
    for (size_t i = 0; i < LS_STREAM_COUNT; i++) {
        ls_sender *sender = &link->senders[i];
        size_t size = ls_sender_is_idle(sender) ? 0 : ls_sender_add_repeats(sender, sending, &link->repeat);
        link->repeat_allowance = ls_excess(link->repeat_allowance, size);
    }
    return repaired;
}

static size_t fill_backlog(ls_link *link, ls_sending *sending) {
    size_t size = 0;
    for (size_t i = 0; i < LS_STREAM_COUNT; i++) {
        ls_sender *sender = &link->senders[i];
        /* A retransmission on a stream with no backlog is as urgent as live bytes, so it is repeated like
         * them and does not count against the window. */
        sending->paced = sender->paced_in_flight > 0 || sender->sent < sender->end;
        size_t added = ls_sender_add_lost(sender, sending);
        added += window_open(link) ? ls_sender_add_new(sender, sending) : 0;
        if (added > 0 && sending->paced && link->shared_backlog) {
            /* Charging after the send puts this link behind the others that share the budget, so they take
             * turns. */
            ls_budget_spend(link->shared_backlog, sending->now_ns, added * LS_SECOND / LS_BACKLOG_BANDWIDTH);
            link->backlog_turn_ns = ls_budget_open_at(link->shared_backlog, LS_MS);
        }
        size += added;
    }
    return size;
}

static size_t encrypt(ls_link *link, uint64_t now_ns, ls_packet_builder *builder, size_t paced_size,
                      uint8_t *out) {
    uint8_t *data = builder->data;
    for (size_t i = 0; i < builder->packet.n_chunks; i++) {
        ls_pb_chunk *chunk = &builder->chunks[i];
        const ls_byte_log *log = link->senders[chunk->stream % LS_STREAM_STRIDE].log;
        chunk->data =
            ls_pb_bytes(ls_byte_log_view(log, chunk->offset, data, chunk->data.len), chunk->data.len);
        data += chunk->data.len;
    }
    bool has_chunks = builder->packet.n_chunks > 0;
    if (link->is_compact) {
        ls_packet_builder_shorten(builder);
    }
    size_t size = ls_channel_encrypt(link->channel, &builder->packet, out);
    link->small_ns = size <= SMALL_DATAGRAM || !has_chunks ? now_ns : link->small_ns;
    ls_estimator_sent(&link->estimator, now_ns, link->channel->last_sent, size);
    ls_pacer_spend(&link->pacer, &link->estimator, now_ns, size, paced_size);
    return size;
}

size_t ls_link_transmit(ls_link *link, uint64_t now_ns, ls_packet_builder *builder,
                        uint8_t out[LOCKSTEP_DATAGRAM_MAX]) {
    purpose why = choose_purpose(link, now_ns);
    if (why == PROBE) {
        for (size_t i = 0; i < LS_STREAM_COUNT; i++) {
            owe_ack(link, i); /* the earlier copies may all have been in large datagrams */
        }
        return ls_link_transmit_acks(link, now_ns, builder, LOCKSTEP_DATAGRAM_MAX, out);
    }
    if (why == ROUND) {
        start_round(link, now_ns);
    } else if (why == EXTRA_COPY) {
        start_extra_copy(link, now_ns);
    }
    if (why == ROUND || builder->packet.clock) { /* a clock measures the queue only beside a report */
        add_acks(link, now_ns, builder);
    }
    for (size_t i = 0; i < LS_STREAM_COUNT; i++) {
        detect_black_hole(link, &link->senders[i].stall);
    }
    builder->datagram_max = (size_t)link->datagram_max;
    ls_packet_builder_measure(builder);
    ls_sending sending = {.builder = builder, .now_ns = now_ns, .packet = link->channel->last_sent + 1};
    size_t paced_size = why == BACKLOG ? fill_backlog(link, &sending) : fill_round(link, &sending);
    link->is_blocked = why != ROUND;
    for (size_t i = 0; i < builder->packet.n_chunks; i++) {
        link->is_blocked &= builder->chunks[i].data.len == 0;
    }
    return encrypt(link, now_ns, builder, paced_size, out);
}

size_t ls_link_transmit_acks(ls_link *link, uint64_t now_ns, ls_packet_builder *builder, size_t size_max,
                             uint8_t out[LOCKSTEP_DATAGRAM_MAX]) {
    ls_pb_packet bare = builder->packet;
    add_acks(link, now_ns, builder);
    if (ls_packet_builder_measure(builder) > size_max) {
        builder->packet = bare;
    }
    return ls_packet_builder_measure(builder) <= size_max ? encrypt(link, now_ns, builder, 0, out) : 0;
}
