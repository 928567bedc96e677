#include "client/feed.h"

#include <string.h>

#include "base/crc32.h"
#include "base/limits.h"
#include "match/log_rules.h"

#define DESYNCS_MAX 64 /* unreported desyncs; later ones are dropped, as the first matter most */

void ls_feed_init(ls_feed *feed) {
    *feed = (ls_feed){0};
    ls_receiver_init(&feed->log, 0, LS_LOG_WINDOW);
}

void ls_feed_free(ls_feed *feed) {
    ls_receiver_free(&feed->log);
    ls_arena_free(&feed->scan_arena);
    ls_decompressor_free(&feed->scan_decompressor);
    ls_arena_free(&feed->match_arena);
    ls_buffer_free(&feed->players);
    ls_buffer_free(&feed->desyncs);
    ls_buffer_free(&feed->reports);
    ls_frame_reader_free(&feed->reader);
}

static lockstep_reason scan_start(ls_feed *feed, ls_bytes body) {
    if (!ls_arena_reset_for_record(&feed->match_arena, body.size)) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    const ls_pb_start *start = LS_DECODE(start, &feed->match_arena, body);
    if (!start || ls_start_problem(start)) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    lockstep_player *players = ls_buffer_grow(&feed->players, start->n_players * sizeof *players);
    if (!players) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < start->n_players; i++) {
        players[i] = ls_player_view(start->players[i]);
    }
    feed->match = (lockstep_match){
        .seed = start->seed,
        .tick_rate = start->tick_rate,
        .seats = start->seats,
        .players = players,
        .player_count = (uint32_t)start->n_players,
        .room = start->room,
        .game_version = start->game_version,
        .metadata = start->metadata,
        .hash_interval = start->hash_interval,
        .attributes = start->attributes,
    };
    for (uint32_t seat = 0, taken = 0; seat < start->seats; seat++) {
        if (taken < start->n_players && players[taken].seat == seat) {
            taken++;
        } else {
            feed->match.empty_seats[feed->match.empty_seat_count++] = (uint8_t)seat;
        }
    }
    memcpy(feed->match.id, start->match_id.data, LOCKSTEP_MATCH_ID_SIZE);
    feed->started = true;
    return LOCKSTEP_REASON_NONE;
}

static lockstep_reason scan_frame(ls_feed *feed, ls_bytes body, int32_t own_seat) {
    ls_pb_frame frame;
    /* The stack is in the cache; with many clients in one process, `scan_arena` is not. */
    LS_STACK_ARENA(stack_arena, LS_PACKET_ARENA_SIZE);
    bool fits = ls_arena_size_for_record(body.size) <= stack_arena.capacity;
    lockstep_reason failure =
        ls_frame_decode(fits ? &stack_arena : &feed->scan_arena, &feed->scan_decompressor, body, &frame);
    if (failure) {
        return failure;
    }
    if (ls_frame_problem(&frame, feed->match.seats, feed->frames_scanned)) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    if (!ls_input_history_follow(&feed->scan_decompressor.history, &frame)) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < frame.seats.len; i++) {
        feed->own_inputs += frame.seats.data[i] == own_seat;
    }
    ls_speed_state_follow(&feed->speed_state, &frame);
    feed->frames_scanned++;
    return LOCKSTEP_REASON_NONE;
}

static lockstep_reason scan_desync(ls_feed *feed, ls_bytes body) {
    const ls_pb_desync *message = LS_DECODE(desync, &feed->scan_arena, body);
    if (!message || ls_desync_problem(message, feed->match.seats, feed->frames_scanned)) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    lockstep_desync desync = {
        message->frame, message->undecided, message->by_referee, (uint32_t)message->seats.len, {0}};
    for (size_t i = 0; i < desync.seat_count; i++) {
        desync.seats[i] = message->seats.data[i];
    }
    if (feed->scanned < feed->desyncs_offset ||
        LS_ITEM_COUNT(&feed->desyncs, lockstep_desync) == DESYNCS_MAX) {
        return LOCKSTEP_REASON_NONE;
    }
    feed->desyncs_offset = feed->scanned + 1;
    return ls_buffer_append(&feed->desyncs, &desync, sizeof desync) ? LOCKSTEP_REASON_NONE
                                                                    : LOCKSTEP_REASON_OUT_OF_MEMORY;
}

static lockstep_reason scan_end(ls_feed *feed, ls_bytes body) {
    const ls_pb_end *end = LS_DECODE(end, &feed->scan_arena, body);
    if (!end || ls_end_problem(end, feed->match.seats, feed->frames_scanned)) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    lockstep_report *reports = ls_buffer_grow(&feed->reports, end->n_reports * sizeof *reports);
    if (!reports) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < end->n_reports; i++) {
        ls_bytes data = ls_bytes_of(end->reports[i]->data);
        reports[i] =
            (lockstep_report){.data = data.data, .size = (uint32_t)data.size, .seat = end->reports[i]->seat};
    }
    feed->end = (lockstep_end){
        .cause = (uint32_t)end->cause,
        .outcome = (uint32_t)end->outcome,
        .frames = end->frames,
        .result = end->has_result ? ls_bytes_of(end->result).data : NULL,
        .result_size = end->has_result ? (uint32_t)end->result.len : 0,
        .reports = reports,
        .report_count = (uint32_t)end->n_reports,
    };
    feed->ended = true;
    return LOCKSTEP_REASON_NONE;
}

static lockstep_reason scan_record(ls_feed *feed, const ls_record *record, int32_t own_seat) {
    if ((feed->scanned == 0) != (record->kind == LS_RECORD(START))) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    if (!ls_arena_reset_for_record(&feed->scan_arena, record->body.size)) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    switch (record->kind) {
    case LS_RECORD(START):
        return feed->started ? LOCKSTEP_REASON_NONE : scan_start(feed, record->body);
    case LS_RECORD(FRAME):
        return scan_frame(feed, record->body, own_seat);
    case LS_RECORD(DESYNC):
        return scan_desync(feed, record->body);
    case LS_RECORD(END):
        return scan_end(feed, record->body);
    default:
        return LOCKSTEP_REASON_NONE;
    }
}

/* With no frame waiting, drops the scanned records, which would otherwise fill the receive window. */
static void drop_if_idle(ls_feed *feed) {
    if (ls_feed_frames_ready(feed) == 0) {
        ls_receiver_consume(&feed->log, (size_t)(feed->scanned - feed->log.consumed));
    }
}

lockstep_reason ls_feed_scan(ls_feed *feed, int32_t own_seat) {
    ls_record record;
    ls_parse_result result = LS_PARSED;
    while (!feed->ended && (result = ls_receiver_peek(&feed->log, feed->scanned, &record)) == LS_PARSED) {
        lockstep_reason failure = scan_record(feed, &record, own_seat);
        if (failure) {
            return failure;
        }
        feed->checksum = ls_crc32(feed->checksum, ls_record_bytes(&record).data, record.size);
        feed->scanned += record.size;
        drop_if_idle(feed);
    }
    return result == LS_MALFORMED ? LOCKSTEP_REASON_PROTOCOL_ERROR : LOCKSTEP_REASON_NONE;
}

lockstep_reason ls_feed_check_snapshot(ls_feed *feed, const ls_pb_snapshot *snapshot) {
    ls_record start;
    if (ls_record_parse(ls_bytes_of(snapshot->start), snapshot->start.len, &start) != LS_PARSED ||
        snapshot->log_offset == 0 || snapshot->log_offset > LS_STREAM_OFFSET_MAX ||
        !ls_speed_valid(snapshot->speed)) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    lockstep_reason failure = feed->started ? LOCKSTEP_REASON_NONE : scan_start(feed, start.body);
    return failure || snapshot->n_sequences == feed->match.seats ? failure : LOCKSTEP_REASON_PROTOCOL_ERROR;
}

void ls_feed_jump(ls_feed *feed, const ls_pb_snapshot *snapshot, int32_t own_seat) {
    ls_frame_reader *reader = &feed->reader;
    uint32_t restarts = feed->log.restarts + 1;
    ls_receiver_free(&feed->log);
    ls_receiver_init(&feed->log, snapshot->log_offset, LS_LOG_WINDOW);
    feed->log.restarts = restarts;
    feed->jumps++;
    ls_input_history_clear(&feed->scan_decompressor.history);
    ls_input_history_clear(&reader->decompressor.history);
    feed->scanned = snapshot->log_offset;
    feed->checksum = snapshot->log_checksum;
    feed->frames_scanned = reader->next_number = snapshot->frame + 1;
    feed->speed_state = reader->speed_state = (ls_speed_state){snapshot->speed, snapshot->paused};
    for (size_t seat = 0; seat < snapshot->n_sequences; seat++) {
        reader->sequences[seat] = snapshot->sequences[seat];
    }
    reader->sequences[LOCKSTEP_SEAT_SERVER] = snapshot->server_sequence;
    feed->own_inputs = own_seat >= 0 ? reader->sequences[own_seat] : 0;
}

bool ls_feed_take_desync(ls_feed *feed, lockstep_desync *desync) {
    const lockstep_desync *first = LS_ITEMS(&feed->desyncs, lockstep_desync);
    if (feed->desyncs.size == 0 || first->frame >= feed->reader.next_number) {
        return false;
    }
    *desync = *first;
    ls_buffer_consume(&feed->desyncs, sizeof *desync);
    return true;
}

uint32_t ls_feed_frames_ready(const ls_feed *feed) {
    return feed->frames_scanned - feed->reader.next_number;
}

lockstep_frame *ls_feed_next(ls_feed *feed) {
    ls_record record;
    while (ls_feed_frames_ready(feed) > 0 &&
           ls_receiver_peek(&feed->log, feed->log.consumed, &record) == LS_PARSED) {
        bool is_frame = record.kind == LS_RECORD(FRAME);
        if (is_frame && ls_frame_reader_next(&feed->reader, record.body) != LOCKSTEP_REASON_NONE) {
            return NULL;
        }
        ls_receiver_consume(&feed->log, record.size);
        if (is_frame) {
            drop_if_idle(feed);
            return &feed->reader.frame;
        }
    }
    return NULL;
}
