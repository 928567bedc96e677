#include "client/feed.h"

#include <string.h>

#include "base/limits.h"
#include "base/text.h"

void ls_feed_init(ls_feed *feed) {
    *feed = (ls_feed){0};
    ls_receiver_init(&feed->log, 0, LS_LOG_WINDOW);
}

void ls_feed_free(ls_feed *feed) {
    ls_receiver_free(&feed->log);
    ls_arena_free(&feed->scan_arena);
    ls_arena_free(&feed->match_arena);
    ls_buffer_free(&feed->players);
    ls_frame_reader_free(&feed->reader);
}

static bool start_valid(const ls_pb_start *start) {
    for (size_t i = 0; i < start->n_players; i++) {
        if (!ls_player_valid(start->players[i]) || start->players[i]->seat >= start->seats) {
            return false;
        }
    }
    return start->match_id.len == LOCKSTEP_MATCH_ID_SIZE && start->tick_rate >= 1 &&
           start->tick_rate <= LOCKSTEP_TICK_RATE_MAX && start->seats <= LOCKSTEP_SEATS_MAX &&
           start->n_players <= start->seats && ls_label_valid(start->room, strlen(start->room)) &&
           ls_label_valid(start->game_version, strlen(start->game_version));
}

static lockstep_reason scan_start(ls_feed *feed, ls_bytes body) {
    if (!ls_arena_reset_for_record(&feed->match_arena, body.size)) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    const ls_pb_start *start = LS_DECODE(start, &feed->match_arena, body);
    if (!start || !start_valid(start)) {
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
    };
    memcpy(feed->match.id, start->match_id.data, LOCKSTEP_MATCH_ID_SIZE);
    feed->started = true;
    return LOCKSTEP_REASON_NONE;
}

/* Games index arrays by seat. */
static bool seat_exists(const ls_feed *feed, uint32_t seat) {
    return seat < feed->match.seats || seat == LOCKSTEP_SEAT_SERVER;
}

static bool seats_exist(const ls_feed *feed, const ls_pb_frame *frame) {
    bool all = true;
    for (size_t i = 0; i < frame->seats.len; i++) {
        all = all && seat_exists(feed, frame->seats.data[i]);
    }
    for (size_t i = 0; i < frame->n_events; i++) {
        const ls_pb_event *event = frame->events[i];
        all = all && seat_exists(feed, event->seat) && (!event->player || event->player->seat == event->seat);
    }
    return all;
}

static lockstep_reason scan_frame(ls_feed *feed, ls_bytes body, int32_t own_seat) {
    const ls_pb_frame *frame = NULL;
    lockstep_reason failure = ls_frame_decode(&feed->scan_arena, body, &frame);
    if (failure) {
        return failure;
    }
    if (!seats_exist(feed, frame)) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    for (size_t i = 0; i < frame->seats.len; i++) {
        feed->own_inputs += frame->seats.data[i] == own_seat;
    }
    feed->frames_scanned++;
    return LOCKSTEP_REASON_NONE;
}

static lockstep_reason scan_end(ls_feed *feed, ls_bytes body) {
    if (!ls_arena_reset_for_record(&feed->scan_arena, body.size)) {
        return LOCKSTEP_REASON_OUT_OF_MEMORY;
    }
    const ls_pb_end *end = LS_DECODE(end, &feed->scan_arena, body);
    if (!end || end->frames != feed->frames_scanned) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    feed->ended = true;
    feed->end_cause = (uint32_t)end->cause;
    return LOCKSTEP_REASON_NONE;
}

static lockstep_reason scan_record(ls_feed *feed, const ls_record *record, int32_t own_seat) {
    if (feed->started == (record->kind == LS_RECORD(START))) {
        return LOCKSTEP_REASON_PROTOCOL_ERROR;
    }
    switch (record->kind) {
    case LS_RECORD(START):
        return scan_start(feed, record->body);
    case LS_RECORD(FRAME):
        return scan_frame(feed, record->body, own_seat);
    case LS_RECORD(END):
        return scan_end(feed, record->body);
    default:
        return LOCKSTEP_REASON_NONE;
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
        feed->scanned += record.size;
        if (ls_feed_frames_ready(feed) == 0) {
            ls_receiver_consume(&feed->log, (size_t)(feed->scanned - feed->log.consumed));
        }
    }
    return result == LS_MALFORMED ? LOCKSTEP_REASON_PROTOCOL_ERROR : LOCKSTEP_REASON_NONE;
}

uint32_t ls_feed_frames_ready(const ls_feed *feed) {
    return feed->frames_scanned - feed->reader.next_number;
}

const lockstep_frame *ls_feed_next(ls_feed *feed) {
    ls_record record;
    while (ls_feed_frames_ready(feed) > 0 &&
           ls_receiver_peek(&feed->log, feed->log.consumed, &record) == LS_PARSED) {
        bool is_frame = record.kind == LS_RECORD(FRAME);
        if (is_frame && ls_frame_reader_next(&feed->reader, record.body) != LOCKSTEP_REASON_NONE) {
            return NULL;
        }
        ls_receiver_consume(&feed->log, record.size);
        if (is_frame) {
            return &feed->reader.frame;
        }
    }
    return NULL;
}
