#include "transport/sender.h"

#include <assert.h>

/* Enough for the largest input and its frame. Bytes offered at once beyond this are paced as backlog. */
#define LIVE_MAX (18 * LS_KIB)

typedef enum segment_state {
    FLYING,
    FLYING_PACED,
    LOST,
    ARRIVED
} segment_state;

typedef struct segment {
    uint64_t offset;
    uint64_t sent_ns; /* when its last copy was sent */
    uint32_t packet;  /* the packet that carried that copy */
    uint16_t size;
    uint8_t copies;
    uint8_t state;
} segment;

static size_t segment_count(const ls_sender *sender) {
    return LS_ITEM_COUNT(&sender->segments, segment);
}

static segment *segment_at(const ls_sender *sender, size_t index) {
    return &LS_ITEMS(&sender->segments, segment)[index];
}

static bool is_overdue(const segment *run, uint32_t latest_packet, uint64_t sent_before_ns) {
    return (run->state == FLYING || run->state == FLYING_PACED) && run->packet <= latest_packet &&
           run->sent_ns < sent_before_ns;
}

static void set_state(ls_sender *sender, segment *run, segment_state state) {
    sender->paced_in_flight -= run->state == FLYING_PACED ? run->size : 0;
    sender->lost_count -= run->state == LOST;
    run->state = (uint8_t)state;
    sender->paced_in_flight += state == FLYING_PACED ? run->size : 0;
    sender->lost_count += state == LOST;
}

static void mark_lost(ls_sender *sender, segment *run, uint32_t latest_packet) {
    set_state(sender, run, LOST);
    if (run->offset == sender->acked && latest_packet != UINT32_MAX) {
        sender->stall.losses++;
        sender->stall.packet = run->packet;
    }
}

void ls_sender_init(ls_sender *sender, uint32_t stream, const ls_byte_log *log, uint64_t offset) {
    *sender = (ls_sender){
        .log = log,
        .stream = stream,
        .acked = offset,
        .sent = offset,
        .live_end = offset,
        .end = offset,
        .limit = offset + LS_STREAM_INITIAL_WINDOW,
    };
}

void ls_sender_free(ls_sender *sender) {
    ls_buffer_free(&sender->segments);
    *sender = (ls_sender){0};
}

void ls_sender_offer(ls_sender *sender, uint64_t end) {
    assert(end >= sender->end);
    if (ls_max(sender->sent, sender->live_end) == sender->end) {
        sender->live_end = ls_min(end, sender->sent + LIVE_MAX);
    }
    sender->end = end;
}

void ls_sender_withdraw(ls_sender *sender) {
    sender->end = sender->live_end = sender->sent;
}

static bool ack_possible(const ls_sender *sender, const ls_pb_ack *ack) {
    if (ack->received > sender->sent || ack->n_ranges % 2 != 0) {
        return false;
    }
    uint64_t end = ack->received;
    for (size_t i = 0; i < ack->n_ranges; i++) {
        end += ack->ranges[i];
    }
    return end <= sender->sent;
}

bool ls_sender_acknowledge(ls_sender *sender, const ls_pb_ack *ack, uint32_t latest_packet,
                           uint64_t sent_before_ns) {
    if (!ack_possible(sender, ack)) {
        return false;
    }
    sender->limit = ls_max(sender->limit, ack->received + ack->window);
    uint64_t held_start = 0;
    uint64_t held_end = ack->received;
    for (size_t i = 0, next = 0; i < segment_count(sender); i++) {
        segment *run = segment_at(sender, i);
        for (; run->offset + run->size > held_end && next < ack->n_ranges; next += 2) {
            held_start = held_end + ack->ranges[next];
            held_end = held_start + ack->ranges[next + 1];
        }
        if (run->offset >= held_start && run->offset + run->size <= held_end) {
            if (run->state != ARRIVED) {
                sender->stall.arrived = (uint16_t)ls_max(sender->stall.arrived, run->size);
            }
            set_state(sender, run, ARRIVED);
        } else if (is_overdue(run, latest_packet, sent_before_ns)) {
            mark_lost(sender, run, latest_packet);
        }
    }
    while (segment_count(sender) > 0 && segment_at(sender, 0)->state == ARRIVED) {
        sender->acked += segment_at(sender, 0)->size;
        sender->stall = (ls_stall){0};
        ls_buffer_consume(&sender->segments, sizeof(segment));
    }
    return true;
}

void ls_sender_expire(ls_sender *sender, uint32_t latest_packet, uint64_t sent_before_ns, size_t size_max) {
    for (size_t i = 0, size = 0; i < segment_count(sender) && size < size_max; i++) {
        segment *run = segment_at(sender, i);
        size += run->state == ARRIVED ? 0 : run->size;
        if (is_overdue(run, latest_packet, sent_before_ns)) {
            mark_lost(sender, run, latest_packet);
        }
    }
}

void ls_sender_expire_all(ls_sender *sender) {
    for (size_t i = 0; i < segment_count(sender); i++) {
        segment *run = segment_at(sender, i);
        if (run->state != ARRIVED) {
            set_state(sender, run, LOST);
        }
    }
}

bool ls_sender_has_new(const ls_sender *sender) {
    return sender->sent < ls_min(sender->end, sender->limit) &&
           segment_count(sender) < LS_STREAM_SEGMENTS_MAX;
}

bool ls_sender_has_live(const ls_sender *sender) {
    return sender->sent < sender->live_end && ls_sender_has_new(sender);
}

static bool deserves_repeat(const segment *run, const ls_repeat_rule *rule) {
    return run->state == FLYING && run->copies < rule->copies && run->packet < rule->first_packet;
}

bool ls_sender_has_repeat(const ls_sender *sender, const ls_repeat_rule *rule) {
    for (size_t i = segment_count(sender); i-- > 0;) {
        if (deserves_repeat(segment_at(sender, i), rule)) {
            return true;
        }
    }
    return false;
}

static bool carry(ls_sender *sender, const ls_sending *sending, segment *run) {
    if (!ls_packet_builder_add_bytes(sending->builder, sender->stream, run->offset, run->size)) {
        return false;
    }
    run->sent_ns = sending->now_ns;
    run->packet = sending->packet;
    set_state(sender, run, sending->paced ? FLYING_PACED : FLYING);
    return true;
}

static uint16_t segment_max(const ls_sending *sending) {
    return (uint16_t)(sending->builder->datagram_max - LS_SEGMENT_MARGIN);
}

/* Cuts a lost segment in two, and returns the first part. NULL if out of memory. */
static segment *split(ls_sender *sender, size_t index, uint16_t size) {
    segment rest = *segment_at(sender, index);
    rest.offset += size;
    rest.size -= size;
    if (!ls_buffer_insert(&sender->segments, index + 1, &rest, sizeof rest)) {
        return NULL;
    }
    segment *run = segment_at(sender, index);
    run->size = size;
    sender->lost_count++;
    return run;
}

size_t ls_sender_add_lost(ls_sender *sender, const ls_sending *sending) {
    size_t size = 0;
    for (size_t i = 0; sender->lost_count > 0 && i < segment_count(sender); i++) {
        segment *run = segment_at(sender, i);
        if (run->state != LOST) {
            continue;
        }
        run = run->size > segment_max(sending) ? split(sender, i, segment_max(sending)) : run;
        if (!run || !carry(sender, sending, run)) {
            break;
        }
        run->copies = 1;
        size += run->size;
    }
    return size;
}

size_t ls_sender_add_new(ls_sender *sender, const ls_sending *sending) {
    if (!ls_sender_has_new(sender)) {
        return 0;
    }
    uint64_t wanted = ls_min(ls_min(sender->end, sender->limit) - sender->sent, segment_max(sending));
    size_t size =
        (size_t)ls_min(wanted, ls_packet_builder_space(sending->builder, sender->stream, sender->sent));
    segment *run = size > 0 ? ls_buffer_grow(&sender->segments, sizeof(segment)) : NULL;
    if (!run) {
        return 0;
    }
    *run = (segment){.offset = sender->sent, .size = (uint16_t)size, .copies = 1, .state = FLYING};
    carry(sender, sending, run);
    sender->sent += size;
    return size;
}

/* Repeats the newest segments first, because they have had the fewest copies. */
size_t ls_sender_add_repeats(ls_sender *sender, const ls_sending *sending, const ls_repeat_rule *rule) {
    size_t size = 0;
    for (size_t i = segment_count(sender); i-- > 0;) {
        segment *run = segment_at(sender, i);
        if (!deserves_repeat(run, rule)) {
            continue;
        }
        if (!carry(sender, sending, run)) {
            break;
        }
        run->copies++;
        size += run->size;
    }
    return size;
}

void ls_sender_add_probe(ls_sender *sender, const ls_sending *sending) {
    if (sender->sent < sender->end && sender->sent >= sender->limit) {
        ls_packet_builder_add_bytes(sending->builder, sender->stream, sender->sent, 0);
    }
}
