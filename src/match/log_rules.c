#include "match/log_rules.h"

#include <lockstep/match.h>
#include <string.h>

#include "base/limits.h"
#include "base/text.h"

static bool is_label(const char *text) {
    return ls_label_valid(text, strlen(text));
}

bool ls_player_valid(const ls_pb_player *player) {
    return player && player->seat < LOCKSTEP_SEATS_MAX && is_label(player->name);
}

bool ls_speed_valid(uint32_t speed) {
    return speed >= LOCKSTEP_SPEED_MIN && speed <= LOCKSTEP_SPEED_MAX;
}

const char *ls_start_problem(const ls_pb_start *start) {
    if (start->match_id.len != LOCKSTEP_MATCH_ID_SIZE || start->tick_rate < 1 ||
        start->tick_rate > LOCKSTEP_TICK_RATE_MAX || start->seats < 1 || start->seats > LOCKSTEP_SEATS_MAX) {
        return "the start has an impossible id, tick rate or count of seats";
    }
    if (!is_label(start->room) || !is_label(start->game_version) || !is_label(start->queue) ||
        strlen(start->metadata) > LOCKSTEP_METADATA_MAX ||
        strlen(start->attributes) > LOCKSTEP_ATTRIBUTES_MAX) {
        return "the start has an impossible room, game version, metadata or attributes";
    }
    for (size_t i = 0; i < start->n_players; i++) {
        const ls_pb_player *player = start->players[i];
        if (!ls_player_valid(player) || player->seat >= start->seats ||
            (i > 0 && player->seat <= start->players[i - 1]->seat)) {
            return "the start has an impossible player";
        }
    }
    return NULL;
}

static bool event_valid(const ls_pb_event *event, uint32_t seat_count) {
    uint32_t type = (uint32_t)event->type;
    bool is_of_player = type >= LOCKSTEP_FRAME_JOINED && type <= LOCKSTEP_FRAME_KICKED;
    if (type == LOCKSTEP_FRAME_SPEED && !ls_speed_valid(event->value)) {
        return false;
    }
    const ls_pb_player *player = event->player;
    if (player ? !ls_player_valid(player) || player->seat != event->seat : type == LOCKSTEP_FRAME_JOINED) {
        return false;
    }
    return event->seat < seat_count ||
           (!is_of_player && (event->seat == LOCKSTEP_SEAT_REFEREE || event->seat == LOCKSTEP_SEAT_SERVER));
}

const char *ls_frame_problem(const ls_pb_frame *frame, uint32_t seat_count, uint32_t frames) {
    const uint8_t *seats = frame->seats.data;
    uint64_t data_size = 0;
    if (frame->n_sizes != frame->seats.len || frame->n_lags != frame->seats.len) {
        return "a frame's columns differ in length";
    }
    for (size_t i = 0; i < frame->n_sizes; i++) {
        bool exists = seats[i] < seat_count || seats[i] == LOCKSTEP_SEAT_SERVER;
        if (!exists || (i > 0 && seats[i] < seats[i - 1]) || frame->sizes[i] > LOCKSTEP_INPUT_MAX) {
            return "a frame has an input that is too large, out of order or from no seat";
        }
        data_size += frame->sizes[i];
    }
    if (data_size != frame->data.len) {
        return "a frame's sizes do not add up to its data";
    }
    if (frame->n_events > LS_FRAME_EVENTS_MAX) {
        return "a frame has too many events";
    }
    for (size_t i = 0; i < frame->n_events; i++) {
        if (!event_valid(frame->events[i], seat_count)) {
            return "a frame has an impossible event";
        }
    }
    return frames >= UINT32_MAX - 1 ? "there are too many frames" : NULL;
}

const char *ls_desync_problem(const ls_pb_desync *desync, uint32_t seat_count, uint32_t frames) {
    bool valid = desync->frame < frames && desync->seats.len <= seat_count;
    for (size_t i = 0; valid && i < desync->seats.len; i++) {
        valid = desync->seats.data[i] < seat_count;
    }
    return valid ? NULL : "a desync names a frame or a seat that does not exist";
}

const char *ls_end_problem(const ls_pb_end *end, uint32_t seat_count, uint32_t frames) {
    bool valid = end->n_reports <= seat_count + 1 && end->result.len <= LOCKSTEP_RESULT_MAX;
    for (size_t i = 0; valid && i < end->n_reports; i++) {
        uint32_t seat = end->reports[i]->seat;
        valid = (seat < seat_count || seat == LOCKSTEP_SEAT_REFEREE) &&
                end->reports[i]->data.len <= LOCKSTEP_RESULT_MAX;
    }
    if (!valid) {
        return "the end has an impossible result";
    }
    return end->frames == frames ? NULL : "the end's count of frames is not the file's";
}
